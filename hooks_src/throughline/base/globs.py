"""Patterns by gitignore's rules, matched without `re` and without exponential backtracking."""

from __future__ import annotations


def covers(patterns: list[str], path: str) -> bool:
    """Whether `path`, relative and with forward slashes, is covered. The last match decides."""
    for pattern in reversed(patterns):
        if _matches(pattern.removeprefix("!"), path.split("/")):
            return not pattern.startswith("!")
    return False


def anchor(pattern: str) -> str:
    """A key to file the pattern under: every path that it covers has it among its `anchors`."""
    parts = [part for part in pattern.removeprefix("./").split("/") if part]
    for part in reversed(parts):
        if _is_literal(part):
            return part
    suffix = "." + parts[-1].rpartition(".")[2] if parts and "." in parts[-1] else "*"
    return "*" + suffix if _is_literal(suffix) and "]" not in suffix else "*"


def anchors(path: str) -> list[str]:
    parts = path.split("/")
    suffixes = ["*." + part.rpartition(".")[2] for part in parts if "." in part]
    return list(dict.fromkeys([*reversed(parts), *suffixes, "*"]))


def _is_literal(part: str) -> bool:
    return not any(mark in part for mark in "*?[\\")


def _matches(pattern: str, parts: list[str]) -> bool:
    folder_only = pattern.endswith("/")
    pattern = pattern.rstrip("/")
    wanted = [part for part in pattern.split("/") if part not in ("", ".")]
    if not wanted:
        return False
    if "/" not in pattern:
        wanted.insert(0, "**")
    if wanted[-1] == "**":
        wanted[-1] = "*"
    reached = {0}
    for part in wanted:
        if part == "**":
            reached = set(range(min(reached), len(parts) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(parts) and _fits(part, parts[at])}
        if not reached:
            return False
    # Matching a folder covers all that is in it.
    return not folder_only or min(reached) < len(parts)


def _fits(pattern: str, name: str) -> bool:
    # The literal reading comes first: `[id]` is a common folder name in web projects.
    if pattern == name or _is_literal(pattern):
        return pattern == name
    at = done = 0
    star = resume = -1
    while done < len(name):
        if pattern[at : at + 1] == "*":
            at += 1
            star, resume = at, done
        elif at < len(pattern) and (width := _one(pattern, at, name[done])):
            at, done = at + width, done + 1
        elif star >= 0:
            resume += 1
            at, done = star, resume
        else:
            return False
    return not pattern[at:].strip("*")


def _one(pattern: str, at: int, char: str) -> int:
    """How much of the pattern is used up in matching one character; 0 for no match."""
    if pattern[at] == "\\":
        return 2 if pattern[at + 1 : at + 2] == char else 0
    negated = pattern[at + 1 : at + 2] in ("!", "^")
    if pattern[at] == "[" and (end := pattern.find("]", at + 2 + negated)) > 0:
        members = pattern[at + 1 + negated : end]
        spans = [i for i in range(1, len(members) - 1) if members[i] == "-"]
        found = any(members[i - 1] <= char <= members[i + 1] for i in spans) or any(
            member == char for i, member in enumerate(members) if i not in spans
        )
        return end + 1 - at if found != negated else 0
    return int(pattern[at] in ("?", char))
