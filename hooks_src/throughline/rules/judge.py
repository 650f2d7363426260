"""The one judge of what breaks a rule: for a tool about to run, at Stop and in `check --diff`."""

from __future__ import annotations

import os

from ..base import files
from ..base.text import clip, size
from .index import id_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..memory.project import Project
    from ..shell.programs import Call
    from .index import FileRule, RuleIndex


#: git takes a file for binary if there is a NUL this near its start.
_BINARY_PROBE = 8000
#: Bytes for one rule's explanation, and for two together, so that a reply keeps to its budget.
_ROOM_FOR_ONE, _ROOM_FOR_TWO = 620, 550


class Change:
    """What happens to one file. A new file has no `old_path`, and a deleted one no `path`.

    `before` and `after` are its text, and need filling in only where `needs_text` says so.
    """

    def __init__(self, old_path: str, path: str, before: str = "", after: str = "") -> None:
        self.old_path = old_path
        self.path = path
        self.before = before
        self.after = after
        #: Copies of each forbidden text that it is known to have had, where `before` has fewer.
        self.counted: dict[str, int] = {}


class Verdict:
    """A rule that is broken, what it forbids, and the way forward."""

    def __init__(self, key: str, what: str, path: str = "", text: str = "") -> None:
        self.key = key
        self.rule_id = id_of(key)
        self.what = what
        #: For a rule on files: the file, and the forbidden text if that is what broke it.
        self.path = path
        self.text = text

    def way_forward(self, project: Project) -> str:
        return (
            f"If the user has changed their mind, record a decision that supersedes {self.rule_id};"
            " for an exception that they agree to, run "
            f"`{project.command} allow {self.rule_id} --why REASON`."
        )


def broken_by_calls(calls: list[Call], rules: RuleIndex) -> list[Verdict]:
    from .matching import forbidden

    return [
        Verdict(rule["key"], f"`{' '.join(rule['words'])[:120]}`")
        for rule in forbidden(calls, rules)
    ]


def broken_by_changes(changes: list[Change], rules: RuleIndex) -> list[Verdict]:
    """The changes are judged together, since a deletion and a new file may be one move."""
    freed = _held_by_deleted(changes, rules)
    verdicts = []
    for change in changes:
        old_rules = rules.on_file(change.old_path)
        new_rules = old_rules if change.path == change.old_path else rules.on_file(change.path)
        for rule in old_rules:
            if not rule["text"]:
                verdicts.append(_file_verdict(rule, change.old_path))
        for rule in new_rules:
            was_covered = rule in old_rules
            if rule["text"]:
                is_broken = _gains_text(change, rule, was_covered, freed)
            else:
                is_broken = not was_covered
            if is_broken:
                verdicts.append(_file_verdict(rule, change.path))
    return verdicts


def needs_text(rules: RuleIndex, *paths: str) -> bool:
    """Whether any text is forbidden in any of these files."""
    return any(rule["text"] for path in set(paths) for rule in rules.on_file(path))


def content(path: str, limit: int = files.MAX_FILE) -> str:
    """What a regular file holds; nothing for any other."""
    try:
        return files.read_text(path, limit) if os.path.isfile(path) else ""
    except OSError:
        return ""


def explain(verdicts: list[Verdict], rules: RuleIndex) -> str:
    """The reasons of as many rules as a reply has room for, and the ids of the rest."""
    first_of_rule: dict[str, Verdict] = {}
    for verdict in verdicts:
        first_of_rule.setdefault(verdict.key, verdict)
    keys = list(first_of_rule)
    lines = [f"{rules.reason(key)} It forbids {first_of_rule[key].what}." for key in keys[:2]]
    if size("".join(lines)) >= _ROOM_FOR_TWO:
        lines = [clip(lines[0], _ROOM_FOR_ONE)]
    if others := keys[len(lines) :]:
        lines.append(clip(f"Also: {', '.join(others)}.", 80))
    return "\n".join(lines)


def cited(verdicts: list[Verdict]) -> list[str]:
    return list(dict.fromkeys(verdict.rule_id for verdict in verdicts))


def _held_by_deleted(changes: list[Change], rules: RuleIndex) -> dict[tuple[str, str], int]:
    """By a rule's key and text, how many copies were in the files that are deleted."""
    freed: dict[tuple[str, str], int] = {}
    for change in changes:
        if change.path:
            continue
        for rule in rules.on_file(change.old_path):
            if text := rule["text"]:
                name = (rule["key"], text)
                freed[name] = freed.get(name, 0) + change.before.count(text)
    return freed


def _gains_text(
    change: Change, rule: FileRule, was_covered: bool, freed: dict[tuple[str, str], int]
) -> bool:
    """Whether a file has more copies of the text than it had. It may use up some of `freed`."""
    text = rule["text"]
    copies = change.after.count(text)
    # A move brings all that the file holds under a rule that did not cover it before.
    had = change.before.count(text) if was_covered else 0
    if copies <= max(had, change.counted.get(text, 0)) or "\0" in change.after[:_BINARY_PROBE]:
        return False
    name = (rule["key"], text)
    if not change.old_path and copies <= freed.get(name, 0):
        freed[name] -= copies
        return False
    return True


def _file_verdict(rule: FileRule, path: str) -> Verdict:
    if rule["text"]:
        what = f"adding `{clip(rule['text'], 80)}` to {clip(path, 120)}"
    else:
        what = f"changing {clip(path, 120)}"
    return Verdict(rule["key"], what, path, rule["text"])
