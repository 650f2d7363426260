"""What follows for a session when the rules change under it."""

from __future__ import annotations

import time

from ..base import files, jsonio
from ..base.text import clip
from ..session.hook import Hook
from .index import RuleIndex, id_of
from .known import GivenRules, KnownRules, note_given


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
    seen_ids = set(map(id_of, hook.context.state(GivenRules).seen))
    _forget_outdated(hook, set(digests))
    ended = sorted(set(old_blocking).difference(blocking))
    if ended and hook.project.enforcement != "off":
        how = "; ".join(rules.row(f"ended {each}") or f"{each} blocks nothing" for each in ended)
        hook.reply.tell_user(f"Throughline no longer enforces a rule: {clip(how, 1000)}.")
    if before:
        # A rule that has just appeared cannot have been broken earlier in the turn.
        known.recorded.update(dict.fromkeys(set(blocking).difference(old_blocking), time.time()))
    by_verb = hook.event.kind == "after_tool" and {"add", "set"}.intersection(hook.verbs)
    if before and (by_verb or any(map(hook.project.in_memory, hook.turn.edited))):
        # What the agent has just typed, or changed in a rule that it had, needs no reading back.
        strange = set(map(id_of, old_digests)) - seen_ids
        new = set(digests).difference(old_digests)
        note_given(hook.session, [each for each in new if id_of(each) not in strange])
    if hook.session.can_save:
        files.write(path, jsonio.dumps({"digests": digests, "blocking": blocking}))


def _forget_outdated(hook: Hook, digests: set[str]) -> None:
    ids = set(map(id_of, digests))
    for context in hook.session.contexts.values():
        given = context.state(GivenRules)
        given.ended = sorted({*map(id_of, given.seen), *given.ended} - ids)
        given.seen = [digest for digest in given.seen if digest in digests]
