"""What follows for a session when the rules change under it."""

from __future__ import annotations

import time

from ..base import files, jsonio
from ..session.hook import Hook
from .index import RuleIndex, id_of
from .known import GivenRules, KnownRules, note_given

_MOST_ENDED_NAMED = 10


def catch_up(hook: Hook, rules: RuleIndex, known: KnownRules) -> None:
    """Compare the rules with those that the session knew, and pass each difference on."""
    is_first_look, known.stamp = not known.stamp, rules.stamp
    digests, blocking = rules.row("digests"), rules.row("blocking")
    # The lists can be long, so they are not in the state that every event reads.
    path = hook.session.file("rules")
    before = {} if is_first_look else jsonio.loads_object(files.read_text(path))
    old_digests, old_blocking = before.get("digests", []), before.get("blocking", [])

    announced = set(old_digests).difference(known.changed)
    known.changed = [digest for digest in digests if digest not in announced]
    _forget_outdated(hook, set(digests))
    if hook.project.enforcement != "off":
        _tell_of_ended(hook, rules, sorted(set(old_blocking).difference(blocking)))
    if before and hook.event.kind == "after_tool":
        # A rule that the agent has just recorded cannot have been broken earlier in the turn.
        known.recorded.update(dict.fromkeys(set(blocking).difference(old_blocking), time.time()))
        if "add" in hook.verbs:
            # And what it has just typed need not be read back to it.
            old_ids = set(map(id_of, old_digests))
            note_given(hook.session, [each for each in digests if id_of(each) not in old_ids])
    if hook.session.can_save:
        files.write(path, jsonio.dumps({"digests": digests, "blocking": blocking}))


def _forget_outdated(hook: Hook, digests: set[str]) -> None:
    ids = set(map(id_of, digests))
    for context in hook.session.contexts.values():
        given = context.state(GivenRules)
        given.ended = sorted({*map(id_of, given.seen), *given.ended} - ids)
        given.seen = [digest for digest in given.seen if digest in digests]


def _tell_of_ended(hook: Hook, rules: RuleIndex, ended: list[str]) -> None:
    for rule_id in ended[:_MOST_ENDED_NAMED]:
        how = rules.row(f"ended {rule_id}") or f"{rule_id} or its blocking lines were removed"
        hook.reply.tell_user(f"Throughline: {how}, so it no longer blocks anything.")
    if len(ended) > _MOST_ENDED_NAMED:
        hook.reply.tell_user(f"The same goes for {len(ended) - _MOST_ENDED_NAMED} more rules.")
