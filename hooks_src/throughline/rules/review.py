"""The rules on files that a turn has broken, and by whose doing."""

from __future__ import annotations

import os

from ..session.changes import Changes, changes_of
from ..session.hook import Hook
from .index import RuleIndex, current
from .known import KnownRules
from .on_files import Change, broken_by_changes
from .texts import TextsInTurn, content, may_hold
from .verdict import Verdict, not_lifted

_MOST_REVIEWED = 2000


def breaches(hook: Hook) -> tuple[list[Verdict], list[Verdict]]:
    """Those that are tied to the agent's commands, and those that may be anyone's."""
    rules, changes, texts = current(hook), changes_of(hook), hook.turn.state(TextsInTurn)
    recorded = hook.session.state(KnownRules).recorded
    ours, others = [], []
    for each in not_lifted(hook, broken_by_changes(rules, _changes(rules, changes, texts))):
        # Text that is not in the last commit may still be older than the turn.
        is_new = each.rule.text in ("", *texts.given) or each.path in texts.before
        if is_new and changes.is_ours(each.path):
            if changes.is_ours(each.path, since=recorded.get(each.rule_id, 0)):
                ours.append(each)
        elif each.path not in hook.turn.edited:
            others.append(each)
    return ours, others


def _changes(rules: RuleIndex, changes: Changes, texts: TextsInTurn) -> list[Change]:
    root = rules.project.root
    # What a file held that a command named, and that is gone, may have moved to any other.
    moved = [each for path, each in texts.before.items() if not os.path.lexists(f"{root}/{path}")]
    found = []
    for path in filter(rules.on_file, changes.paths()[:_MOST_REVIEWED]):
        change = Change(path, path if os.path.lexists(f"{root}/{path}") else "")
        on_text = [rule for rule in rules.on_file(path) if rule.text]
        after = content(f"{root}/{path}") if on_text else ""
        if any(may_hold(after, rule) for rule in on_text):
            change.after, change.counted = after, [texts.before.get(path, {}), *moved]
        found.append(change)

    # Only where a forbidden text is there now does it matter what was there before.
    if any(change.after for change in found):
        doubtful = [change for change in found if change.after or not change.path]
        old_texts = changes.old_texts([change.old_path for change in doubtful])
        for change in doubtful:
            change.before = old_texts.get(change.old_path, "")
            if change.path and change.path not in old_texts:
                change.old_path = ""
    return found
