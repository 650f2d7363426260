"""The judge of rules on files: for a tool about to run, at Stop and in `check --diff`."""

from __future__ import annotations

import os

from ..base import globs
from ..base.text import clip
from ..clients import Edit
from .index import Rule, RuleIndex
from .texts import content, places_of
from .verdict import Verdict

#: git takes a file for binary if there is a NUL this near its start.
_BINARY_PROBE = 8000
#: By a rule's key and text, how many copies were in the files that are deleted.
_Copies = dict[tuple[str, str], int]


class Change:
    """What happens to one file. A new file has no `old_path`, and a deleted one no `path`.

    `before` and `after` are its text, and need filling in only where `needs_text` says so.
    """

    def __init__(self, old_path: str, path: str, after: str = "") -> None:
        self.old_path, self.path, self.before, self.after = old_path, path, "", after
        #: Counts of forbidden texts that it may have had, where `before` shows fewer.
        self.counted: list[dict[str, int]] = []

    def needs_text(self, rules: RuleIndex) -> bool:
        return any(rule.text for path in {self.old_path, self.path} for rule in rules.on_file(path))

    def apply(self, edit: Edit) -> None:
        if edit.whole:
            self.after = edit.added
        elif edit.removed and edit.removed in self.after:
            # In place, since what stands round the edit may complete a forbidden text.
            self.after = self.after.replace(edit.removed, edit.added, -1 if edit.everywhere else 1)
        else:
            # A patch's lines are scattered over the file. Their order does not matter here.
            lines = self.after.split("\n")
            for removed in edit.removed.split("\n"):
                if removed in lines:
                    lines.remove(removed)
                else:
                    # The file holds it in another form, as a notebook does.
                    self.before += f"\n{removed}"
            self.after = "\n".join([*lines, edit.added])


def broken_by_edits(rules: RuleIndex, edits: list[Edit]) -> list[Verdict]:
    """An edit tool's changes, with all of its edits to one file taken together."""
    changes = []
    for source in dict.fromkeys(edit.path for edit in edits):
        own = [edit for edit in edits if edit.path == source]
        target = "" if own[-1].deleted else own[-1].moved_to or source
        is_new = own[0].whole and target and not os.path.lexists(source)
        for old, new in dict.fromkeys(zip(_names(rules, source), _names(rules, target))):
            change = Change("" if is_new else old, new)
            if change.needs_text(rules):
                change.before = change.after = content(source)
                for edit in own:
                    change.apply(edit)
            changes.append(change)
    return broken_by_changes(rules, changes) + edited_by_hand(rules, [c.path for c in changes])


def broken_by_changes(rules: RuleIndex, changes: list[Change]) -> list[Verdict]:
    """The changes are judged together, since a deletion and a new file may be one move."""
    freed: _Copies = {}
    for change in changes:
        for rule in () if change.path else rules.on_file(change.old_path):
            copies = len(places_of(rule, change.before, rules)) if rule.text else 0
            freed[rule.key, rule.text] = freed.get((rule.key, rule.text), 0) + copies
    verdicts = []
    for change in changes:
        old_rules = rules.on_file(change.old_path)
        verdicts += [_changing(rule, change.old_path) for rule in old_rules if not rule.text]
        for rule in old_rules if change.path == change.old_path else rules.on_file(change.path):
            if rule.text and _gains_text(rules, change, rule, rule in old_rules, freed):
                kind = "text that matches " if rule.literals else ""
                what = f"forbids adding {kind}`{clip(rule.text, 80)}` to {clip(change.path, 120)}"
                verdicts.append(Verdict(rule, what, change.path))
            elif not rule.text and rule not in old_rules:
                verdicts.append(_changing(rule, change.path))
    return verdicts


def edited_by_hand(rules: RuleIndex, paths: list[str]) -> list[Verdict]:
    """`Forbid edit`, for changes that no program makes which may be the files' generator."""
    return [
        Verdict(rule, f"forbids editing {clip(path, 120)} by hand", path)
        for rule in rules.of("forbid edit")
        for path in paths
        if path and globs.covers(rule.patterns, path)
    ]


def broken_by_read(rules: RuleIndex, place: str) -> list[Verdict]:
    """`place` is an absolute path. A folder counts as read where all that it holds is covered."""
    home, verdicts = os.path.expanduser("~") + os.sep, []
    for name in dict.fromkeys([place, os.path.realpath(place)]):
        inside = rules.name_of(name)
        path = inside or name.replace(home, "~/", 1).replace(os.sep, "/")
        for rule in rules.of("forbid read"):
            # Outside the project, only a pattern that starts at the user's home holds.
            patterns = [each for each in rule.patterns if inside or each.lstrip("!")[:2] == "~/"]
            if globs.covers(patterns, f"{path}/\0" if os.path.isdir(name) else path):
                verdicts.append(Verdict(rule, f"forbids reading {clip(path, 120)}"))
    return verdicts


def _names(rules: RuleIndex, place: str) -> list[str]:
    """A rule holds for a file by its own name, and by the name that a link leads to."""
    return [place and rules.name_of(name) for name in (place, os.path.realpath(place))]


def _changing(rule: Rule, path: str) -> Verdict:
    return Verdict(rule, f"forbids changing {clip(path, 120)}", path)


def _gains_text(
    rules: RuleIndex, change: Change, rule: Rule, was_covered: bool, freed: _Copies
) -> bool:
    """Whether a file has more copies of the text than it had. It may use up some of `freed`."""
    is_binary = "\0" in change.after[:_BINARY_PROBE]
    copies = 0 if is_binary else len(places_of(rule, change.after, rules))
    if copies <= sum(counts.get(rule.text, 0) for counts in change.counted):
        return False
    # A move brings all that the file holds under a rule that did not cover it before.
    had = len(places_of(rule, change.before, rules)) if was_covered else 0
    name = (rule.key, rule.text)
    if not change.old_path and copies <= freed.get(name, 0):
        freed[name] -= copies
        return False
    return copies > had and rule.text not in rules.too_slow()
