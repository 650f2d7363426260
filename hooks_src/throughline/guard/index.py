"""Building the table of blocking rules, and saying why one cannot be used."""

from __future__ import annotations

from typing import Any

from ..base import globs
from ..base.text import clip, one_line
from ..memory.kinds import RULE_KINDS
from ..memory.project import Project
from ..memory.record import FORBIDS, Record
from . import programs, shell

#: What people type to leave a field empty.
_FILLER = ("", "-", "none", "n/a", "N/A")
_EVERYWHERE = ("all", "all files", "all code", "everything", "everywhere", "the whole project")


def build(project: Project) -> dict[str, Any]:
    """`run PROGRAM`: [id, words] pairs. `path ANCHOR`: [id, patterns, text, home] rows, with no
    text for a path rule. `about ID`: its reason. `ended ID`: why it no longer holds."""
    rows: dict[str, Any] = {}
    ids, names, texts = [], set(), set()
    tops: set[str] = set()
    for rule in project.records.of(*RULE_KINDS):
        if not any(map(rule.all, FORBIDS)):
            continue
        name = f"{rule.id} ({clip(rule.title, 120)})"
        if not rule.is_rule:
            by = f" by {rule.successors[-1].id}" if rule.successors else ""
            rows["ended " + rule.id] = f"{name} is {rule.status}{by}"
            continue
        # Two branches may have given one id to two rules, and each must show its own reason.
        key = f"{rule.id}#{rule.uid or rule.line}" if "about " + rule.id in rows else rule.id
        why = clip(one_line(rule.get("why") or rule.body), 300).rstrip(".") or "no reason is given"
        chosen = clip(rule.get("chosen"), 150).rstrip(".")
        rows["about " + key] = f"{name}: {why}." + (f" Chosen: {chosen}." if chosen else "")
        ids.append(rule.id)
        for words in filter(None, map(_words, _commands(rule))):
            names.add(programs.program(words[0]))
            rows.setdefault("run " + programs.program(words[0]), []).append((key, words))
        scopes = [(_scope(rule), text) for text in rule.all("forbid text") if text not in _FILLER]
        for patterns, text in [(rule.globs("forbid path"), ""), *scopes]:
            wanted = [pattern for pattern in patterns if _reaches(pattern)]
            texts.add(text)
            tops.update(map(_top, wanted))
            for anchor in set(map(globs.anchor, wanted)):
                rows.setdefault("path " + anchor, []).append((key, patterns, text, rule.path))
    lists = {"programs": sorted(names), "texts": sorted(texts - {""}), "tops": sorted(tops)}
    return {**rows, **lists, "ids": ids}


def flaws(rule: Record) -> list[tuple[str, str, str]]:
    """For each `Forbid` line that can match nothing: its field, the problem and the remedy."""
    found = [
        (name, f"its `{name.capitalize()}` is empty", "Fill it in, or remove the line")
        for name in FORBIDS
        if name in rule.fields and "".join(rule.all(name)).strip() in _FILLER
    ]
    for name in rule.fields:
        if name.partition(" ")[0] == "forbid" and name not in FORBIDS and rule.get(name):
            remedy = "Write `Forbid command`, `Forbid path` or `Forbid text`"
            found.append((name, f"`{name.capitalize()}` is no kind of rule", remedy))
    for text in _commands(rule):
        if not (words := _words(text)):
            remedy = "Give one program and its arguments, with no pipe, list or redirection"
            found.append(("forbid command", f'"{clip(text, 60)}" is not one command', remedy))
        elif _is_pattern(words):
            remedy = "Leave the wildcard out: a rule already covers any further arguments"
            found.append(("forbid command", f'"{clip(text, 60)}" is read as typed', remedy))
    remedy = "Give a gitignore pattern from the project's root, such as `src/**`"
    paths = rule.globs("forbid path")
    lost = [path for path in paths if path[0] != "!" and not _reaches(path)]
    if lost or (rule.items("forbid path") and not any(map(_reaches, paths))):
        named = clip(lost[0] if lost else rule.get("forbid path"), 60)
        found.append(("forbid path", f'"{named}" can match no file in the project', remedy))
    if rule.all("forbid text") and not any(map(_reaches, _scope(rule))):
        found.append(("affects", "its `Affects` names no file for `Forbid text`", remedy))
    return found


def _is_pattern(words: list[str]) -> bool:
    """`npm *` and `push.*--force` are; `rm *` and `git add *` are what people really type."""
    anything = words[1:] == ["*"] and words[0] not in ("rm", "del", "shred", "cat")
    return anything or any(".*-" in word for word in words)


def _commands(rule: Record) -> list[str]:
    texts = rule.all("forbid command")
    return [part for text in texts for part in text.split(", ") if part.strip()]


def _words(text: str) -> list[str]:
    """The one simple command that a rule names, or nothing."""
    # People add a remark after it, or a full stop.
    text = text.partition(" (")[0].partition(" — ")[0].partition(" – ")[0].strip()
    if text[-2:-1].isalpha() or text.endswith("`."):
        text = text.removesuffix(".")
    if text[:1] == text[-1:] == "`":
        text = text[1:-1]
    try:
        (command,) = shell.read(text.removeprefix("$ "))
    except ValueError:
        return []
    words = command.words[0].split() if len(command.words) == 1 else command.words
    usable = words and not command.writes and words[0][:1] not in "-$*" and "=" not in words[0]
    return words if usable and programs.program(words[0]) else []


def _scope(rule: Record) -> list[str]:
    """The files in which a rule's text is forbidden."""
    if not rule.items("affects") or rule.get("affects").lower().strip(". ") in _EVERYWHERE:
        return ["*"]
    patterns = rule.globs()
    return ["*", *patterns] if patterns and all(p[:1] == "!" for p in patterns) else patterns


def _reaches(pattern: str) -> bool:
    outside = ".." in pattern.split("/") or pattern[:1] == "~" or pattern[1:3] in (":/", ":\\")
    return bool(pattern.strip("./")) and pattern[0] != "!" and not outside


def _top(pattern: str) -> str:
    """The folder or file that holds all that a pattern covers; "" for the whole project."""
    parts = pattern.removeprefix("./").strip("/").split("/") if "/" in pattern.rstrip("/") else []
    wild = (at for at, part in enumerate(parts) if any(mark in part for mark in "*?[\\"))
    return "/".join(parts[: next(wild, len(parts))])
