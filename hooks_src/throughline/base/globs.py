"""Globs with gitignore's rules, matched without exponential backtracking."""

from __future__ import annotations

import sys

_WILDCARDS = frozenset("*?[\\{")
_MOST_EXPANDED = 100


def covers(patterns: list[str], path: str) -> bool:
    """Whether `path`, relative and with forward slashes, is covered. The last match decides."""
    names = _folded(path).split("/")
    for pattern in reversed(patterns):
        if any(_matches(each, names) for each in expand(_folded(pattern).removeprefix("!"))):
            return not pattern.startswith("!")
    return False


def expand(pattern: str) -> list[str]:
    """`*.{ts,tsx}` as `*.ts` and `*.tsx`. Braces that hold no comma are part of a name."""
    if "," not in pattern:
        return [pattern]
    done: list[str] = []
    waiting = [pattern]
    while waiting and len(done) + len(waiting) < _MOST_EXPANDED:
        pattern = waiting.pop(0)
        head, _, tail = pattern.partition(",")
        before, opened, first = head.rpartition("{")
        if not opened or "}" not in tail:
            done.append(pattern)
            continue
        others, _, after = tail.partition("}")
        waiting += [before + choice.strip() + after for choice in (first, *others.split(","))]
    return done + waiting


def literal(pattern: str) -> str:
    """The longest text, in lower case, that every path which the pattern covers must hold."""
    plain = pattern.partition("[")[0].lower()
    for sign in "*?\\":
        plain = plain.replace(sign, "/")
    return max(plain.split("/"), key=len)


def anchor(pattern: str) -> str:
    """A key to file the pattern under: every path that it covers has it among its `anchors`."""
    pattern = _folded(pattern)
    parts = [part for part in pattern.split("/") if part not in ("", ".")]
    literals = [part for part in parts if _is_literal(part)]
    _, dot, extension = pattern.rstrip("/").rpartition("/")[2].rpartition(".")
    if literals:
        return literals[-1]
    return f"*.{extension}" if dot and _is_literal(extension) and "]" not in extension else "*"


def anchors(path: str) -> list[str]:
    """The keys under which a pattern that covers this path may be filed, the closest first."""
    parts = _folded(path).split("/")
    extensions = ["*." + part.rpartition(".")[2] for part in parts if "." in part]
    return list(dict.fromkeys([*reversed(parts), *extensions, "*"]))


def top(pattern: str) -> str:
    """The folder or file that holds all that a pattern covers; "" for the whole project."""
    parts = pattern.removeprefix("./").strip("/").split("/") if "/" in pattern.rstrip("/") else []
    return "/".join(parts[: [*map(_is_literal, parts), False].index(False)])


def _folded(text: str) -> str:
    """Windows and macOS take `.ENV` for `.env`."""
    return text.lower() if sys.platform in ("win32", "darwin") else text


def _is_literal(part: str) -> bool:
    return _WILDCARDS.isdisjoint(part)


def _matches(pattern: str, names: list[str]) -> bool:
    if pattern == "*":
        return True
    parts = [part for part in pattern.split("/") if part not in ("", ".")]
    if not parts:
        return False
    if "/" not in pattern.rstrip("/"):
        parts.insert(0, "**")
    if parts[-1] == "**":
        parts[-1] = "*"
    # Each number of the path's leading names that the pattern's parts so far can account for.
    reached = {0}
    for part in parts:
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(names) and _fits(part, names[at])}
        if not reached:
            return False
    # Names may be left over, since matching a folder covers all that is in it.
    return not pattern.endswith("/") or min(reached) < len(names)


def _fits(pattern: str, name: str) -> bool:
    # The literal reading comes first: `[id]` is a common folder name in web projects.
    if pattern in (name, "*") or _is_literal(pattern):
        return pattern in (name, "*")
    if not _is_literal(pattern.replace("*", "")):
        # These load `re`, which the common forms spare a tool event.
        import fnmatch
        import re

        return fnmatch.fnmatchcase(name, re.sub(r"\\(.)", r"[\1]", pattern.replace("[^", "[!")))
    first, *middle, last = pattern.split("*")
    rest = name[len(first) :]
    for piece in filter(None, middle):
        _, found, rest = rest.partition(piece)
        if not found:
            return False
    return name.startswith(first) and rest.endswith(last)
