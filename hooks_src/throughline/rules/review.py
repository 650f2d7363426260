"""At Stop: the rules that the turn's commands broke."""

from __future__ import annotations

import os

from ..work.changes import Changes, walk
from . import index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..step import Hook
    from .index import RuleIndex
    from .judge import Verdict


#: How many files are looked at for someone else's changes, in a turn whose commands made none.
_MOST_GLANCED_AT = 200
_MOST_REVIEWED = 2000
#: How many of someone else's breaches are remembered, so as not to show them again.
_MOST_REMEMBERED = 200
_UNDO = "Undo what your command changed there and keep the user's own edits, or tell the user."


def review_changes(hook: Hook) -> None:
    if hook.project.enforcement == "off":
        return
    rules = index.current(hook)
    if not rules.guarded():
        return
    changes = Changes(hook)
    if not (hook.session.turn.windows or _someone_else_wrote(hook, rules, changes)):
        return
    paths = [path for path in changes.paths()[:_MOST_REVIEWED] if rules.on_file(path)]
    if paths:
        _review(hook, rules, changes, paths)


def _someone_else_wrote(hook: Hook, rules: RuleIndex, changes: Changes) -> bool:
    """A glance at the files' times, which spares most turns the cost of asking git."""
    edited = hook.session.turn.edited
    for looked_at, path in enumerate(walk(hook.project, rules.guarded())):
        if looked_at == _MOST_GLANCED_AT:
            break
        if path not in edited and changes.changed_at(path) and rules.on_file(path):
            return True
    return False


def _review(hook: Hook, rules: RuleIndex, changes: Changes, paths: list[str]) -> None:
    """Send the agent back for its own breaches, and tell the user once of any others."""
    from .judge import cited, explain

    session, turn = hook.session, hook.session.turn
    moved = _copies_moved(hook, rules)
    ours, others = [], []
    for verdict in _verdicts(hook, rules, changes, paths, moved):
        if verdict.rule_id in session.lifted:
            continue
        if _is_surely_new(hook, verdict, moved) and changes.is_ours(verdict.path):
            recorded_at = turn.recorded.get(verdict.rule_id)
            if recorded_at is None or changes.is_ours(verdict.path, since=recorded_at):
                ours.append(verdict)
        elif verdict.path not in turn.edited and _mark(verdict) not in session.shown:
            others.append(verdict)

    if others:
        session.shown = [*session.shown, *map(_mark, others)][-_MOST_REMEMBERED:]
        opening = "Throughline: a change that cannot be tied to this session's tools breaks"
        hook.reply.tell_user(f"{opening} {explain(others, rules)}")
    if ours:
        fact = f"A command in this turn broke {explain(ours, rules)}"
        hook.object(fact, f"{_UNDO} {ours[0].way_forward(hook.project)}", cited(ours))


def _verdicts(
    hook: Hook, rules: RuleIndex, changes: Changes, paths: list[str], moved: dict[str, int]
) -> list[Verdict]:
    from .judge import Change, broken_by_changes, content, needs_text

    texts = rules.texts()
    judged, doubtful = [], {}
    for path in paths:
        place = os.path.join(hook.project.root, path)
        change = Change(old_path=path, path=path if os.path.lexists(place) else "")
        judged.append(change)
        if not needs_text(rules, path):
            continue
        after = content(place)
        if any(text in after for text in texts):
            counts = hook.session.turn.texts_before.get(path, {})
            change.after = after
            change.counted = {text: counts.get(text, 0) + moved.get(text, 0) for text in texts}
            doubtful[path] = change

    # Only where a forbidden text is there now does it matter what was there before.
    if doubtful:
        deleted = {change.old_path: change for change in judged if not change.path}
        old_texts = changes.old_texts([*doubtful, *deleted])
        for path, change in {**doubtful, **deleted}.items():
            change.before = old_texts.get(path, "")
            if change.path and path not in old_texts:
                change.old_path = ""
    return broken_by_changes(judged, rules)


def _copies_moved(hook: Hook, rules: RuleIndex) -> dict[str, int]:
    """The copies of each forbidden text in files that a command named, and that are now gone."""
    moved: dict[str, int] = {}
    for path, counts in hook.session.turn.texts_before.items():
        if os.path.lexists(os.path.join(hook.project.root, path)):
            continue
        for text in {rule["text"] for rule in rules.on_file(path)}.intersection(counts):
            moved[text] = moved.get(text, 0) + counts[text]
    return moved


def _is_surely_new(hook: Hook, verdict: Verdict, moved: dict[str, int]) -> bool:
    """Text that is not in the last commit may still be older than the turn."""
    turn = hook.session.turn
    if not verdict.text or verdict.text in turn.spelled:
        return True
    return verdict.path in turn.texts_before or verdict.text in moved


def _mark(verdict: Verdict) -> str:
    return f"{verdict.key} {verdict.path}"
