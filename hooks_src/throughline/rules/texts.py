"""Forbidden texts: where they are in a file, and what a turn's tools have to do with them.

git cannot say what an uncommitted file held before the turn, and that is not the agent's doing. So
the copies are counted before a command that names the file, for the review at Stop.
"""

from __future__ import annotations

import os

from ..base import files
from ..session.hook import Hook
from .index import Rule, RuleIndex, current, has_any

#: What one of these files spells out may end up in the files that it changes.
_SCRIPTS = (".py", ".sh", ".patch", ".diff")
_LONGEST_SCANNED_LINE, _MOST_COUNTED_FILES, _LARGEST_COUNTED_FILE = 2000, 12, 200_000


class TextsInTurn:
    def __init__(self) -> None:
        #: By file, how often it had each forbidden text before a command named it.
        self.before: dict[str, dict[str, int]] = {}
        #: The forbidden texts that a tool was given, or that a script which it ran holds.
        self.given: list[str] = []


def note_command(hook: Hook) -> None:
    """Before a command: the forbidden texts in it, and in the files that it names."""
    line, rules, before = hook.event.command, current(hook), hook.turn.state(TextsInTurn).before
    note_given(hook, line)
    # Cutting at spaces also finds the names inside a quoted script.
    words = [
        word.strip("'\"();|&<") for word in line[:_LONGEST_SCANNED_LINE].replace(">", " ").split()
    ]
    names = [word for word in words if set(word) & set("./") and not set(word) & set("$*\0")]
    for place in map(hook.event.absolute, names[:_MOST_COUNTED_FILES]):
        path = hook.project.relative(place)
        if not path or path in before:
            continue
        held = content(place, _LARGEST_COUNTED_FILE)
        if held or not os.path.exists(place):
            found = {r.text: len(places_of(r, held, rules)) for r in rules.on_file(path) if r.text}
            before[path] = {text: count for text, count in found.items() if count}
        if path.endswith(_SCRIPTS):
            note_given(hook, held)


def note_given(hook: Hook, script: str) -> None:
    """A regular expression counts as given if a telling word of it is, and not if it has none."""
    state, rules = hook.turn.state(TextsInTurn), current(hook).of("texts")
    found = [rule.text for rule in rules if all(rule.literals) and may_hold(script, rule)]
    state.given = sorted({*state.given, *found})


def may_hold(text: str, rule: Rule) -> bool:
    """False if the forbidden text is surely not there. No regular expression is tried."""
    return has_any(text, rule.literals) if rule.literals else rule.text in text


def places_of(rule: Rule, within: str, rules: RuleIndex) -> list[int]:
    """Where each copy of a forbidden text starts."""
    if rule.literals:
        return [start for start, _ in rules.search(rule, within.replace("\r\n", "\n"), True)]
    found, at = [], within.find(rule.text)
    while at >= 0:
        found.append(at)
        at = within.find(rule.text, at + len(rule.text))
    return found


def content(path: str, limit: int = files.MAX_FILE) -> str:
    """What a regular file holds; nothing for any other."""
    try:
        return files.read_text(path, limit) if os.path.isfile(path) else ""
    except OSError:
        return ""
