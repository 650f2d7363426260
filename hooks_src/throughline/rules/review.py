"""At Stop: the rules that the turn's commands broke, and what it has left undone."""

from __future__ import annotations

import os

from ..work.changes import Changes, is_in_scope, walk
from . import index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..step import Hook
    from .index import FileRule, RuleIndex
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
    turn, changes = hook.session.turn, Changes(hook)
    if rules.guarded() and (turn.windows or _someone_else_wrote(hook, rules, changes)):
        paths = [path for path in changes.paths()[:_MOST_REVIEWED] if rules.on_file(path)]
        if paths:
            _review(hook, rules, changes, paths)
    if turn.edited or turn.windows:
        _ask_for_the_rest(hook, rules, changes)
    index.tell_of_slow_patterns(hook)


def _ask_for_the_rest(hook: Hook, rules: RuleIndex, changes: Changes) -> None:
    """Send the agent back for a change or a command that its own changes call for."""
    required = [each for each in rules.requirements() if "done" in each["before"]]
    if required:
        from ..proof.claims import claims_done

        required = required if claims_done(hook.event.text) else []
    if not (required or rules.companions()):
        return
    from .judge import broken_by_omission, cited, explain, unmet

    project, session, changed = hook.project, hook.session, changes.made_by_agent()
    verdicts = broken_by_omission(project, rules, changed, changes.paths())
    if verdicts:
        # An entry in the changelog that an earlier turn wrote still goes with this work.
        earlier = changes.uncommitted_since(session.began)
        verdicts = broken_by_omission(project, rules, changed, changes.paths() + earlier)
    for requirement in required:
        from .steps import has_passed

        is_due = any(is_in_scope(project, requirement["patterns"], path) for path in changed)
        if is_due and not has_passed(project, requirement):
            verdicts.append(unmet(requirement, "the work is called done"))
    if verdicts := [each for each in verdicts if each.rule_id not in session.lifted]:
        remedy = f"{verdicts[0].remedy} If that cannot be done, tell the user why."
        hook.object(f"This turn falls short of {explain(verdicts, rules)}", remedy, cited(verdicts))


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
        if any(_may_hold(after, rule) for rule in rules.on_file(path) if rule["text"]):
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


def _may_hold(content: str, rule: FileRule) -> bool:
    return index.has_any(content, rule["needles"]) if rule["needles"] else rule["text"] in content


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
    if not verdict.text_rule:
        return True
    text = verdict.text_rule["text"]
    return text in turn.spelled or verdict.path in turn.texts_before or text in moved


def _mark(verdict: Verdict) -> str:
    return f"{verdict.key} {verdict.path}"
