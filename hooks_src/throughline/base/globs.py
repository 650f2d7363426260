"""Globs with gitignore's rules, matched without `re` and without exponential backtracking."""

from __future__ import annotations

_WILDCARDS = frozenset("*?[\\{")
_MOST_EXPANDED = 100


def covers(patterns: list[str], path: str) -> bool:
    """Whether `path`, relative and with forward slashes, is covered. The last match decides."""
    for pattern in reversed(patterns):
        if any(_matches(each, path.split("/")) for each in expand(pattern.removeprefix("!"))):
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
    parts = [part for part in pattern.split("/") if part not in ("", ".")]
    literals = [part for part in parts if _is_literal(part)]
    _, dot, extension = pattern.rstrip("/").rpartition("/")[2].rpartition(".")
    if literals:
        return literals[-1]
    return f"*.{extension}" if dot and _is_literal(extension) and "]" not in extension else "*"


def anchors(path: str) -> list[str]:
    """The keys under which a pattern that covers this path may be filed, the closest first."""
    parts = path.split("/")
    extensions = ["*." + part.rpartition(".")[2] for part in parts if "." in part]
    return list(dict.fromkeys([*reversed(parts), *extensions, "*"]))


def top(pattern: str) -> str:
    """The folder or file that holds all that a pattern covers; "" for the whole project."""
    parts = pattern.removeprefix("./").strip("/").split("/") if "/" in pattern.rstrip("/") else []
    return "/".join(parts[: [*map(_is_literal, parts), False].index(False)])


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
    in_pattern = in_name = 0
    # After a mismatch, only the latest `*` is tried again, with one more character.
    after_star: int | None = None
    star_reach = 0
    while in_name < len(name):
        if pattern.startswith("*", in_pattern):
            in_pattern += 1
            after_star, star_reach = in_pattern, in_name
        elif width := _match_character(pattern, in_pattern, name[in_name]):
            in_pattern += width
            in_name += 1
        elif after_star is not None:
            star_reach += 1
            in_pattern, in_name = after_star, star_reach
        else:
            return False
    return not pattern[in_pattern:].strip("*")


def _match_character(pattern: str, at: int, char: str) -> int:
    """How much of the pattern is used up in matching one character; 0 for no match."""
    if pattern.startswith("\\", at):
        return 2 if pattern.startswith(char, at + 1) else 0
    if pattern.startswith("[", at):
        negated = pattern.startswith(("!", "^"), at + 1)
        first = at + 2 if negated else at + 1
        # A `]` that comes first is a member, and does not close the class.
        end = pattern.find("]", first + 1)
        if end > 0:
            return end + 1 - at if _in_class(pattern[first:end], char) != negated else 0
    return 1 if pattern.startswith(("?", char), at) else 0


def _in_class(members: str, char: str) -> bool:
    ranges = zip(members, members[1:], members[2:])
    is_listed = char in members if char != "-" else "-" in (members[0], members[-1])
    return is_listed or any(dash == "-" and low <= char <= high for low, dash, high in ranges)
