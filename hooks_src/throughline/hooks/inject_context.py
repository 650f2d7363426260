"""Gives the agent its brief when a context starts, or starts again after a compaction.

The brief is made of the sections in `SOURCES`, fitted into 6,000 bytes. To add something to it,
write a function that returns sections, and list it there.

When a session ends, this reads whatever it changed, so that the next one starts at once.
"""

from __future__ import annotations

import time

from ..base.text import size
from ..brief import cached, offer, unconfirmed
from ..brief.opening import opening
from ..brief.page import Page, shorten
from ..project import derived
from ..project.section import Section
from ..remember import compaction, last_session, wrong_commands
from ..rules.index import RuleIndex
from ..rules.known import KnownRules, note_given
from ..session.hook import Hook

#: What a compaction took from the agent.
AFTER_COMPACTION = (compaction.after_compaction,)
#: What nobody recorded. It is less sure than a record, so together these get only so many bytes.
UNRECORDED = (last_session.last_session, wrong_commands.wrong_commands, unconfirmed.inbox)
_UNRECORDED_BYTES = 2100
SOURCES = (
    *AFTER_COMPACTION,
    cached.records,
    cached.parked_work,
    *UNRECORDED,
    cached.facts,
    offer.import_rules,
)
#: Seconds within which a resume and a compaction count as one start.
_SAME_START = 60


def on_start(hook: Hook) -> None:
    if _was_just_briefed(hook):
        heading, sources = "Throughline, after a compaction.", list(AFTER_COMPACTION)
    else:
        heading, sources = opening(hook), list(SOURCES)
        if hook.event.source != "resume":
            hook.session.clear_context()
        if not hook.event.agent:
            hook.session.state(KnownRules).changed = []
    sections: list[Section] = []
    unrecorded: list[Section] = []
    for source in sources:
        # A source that fails makes the brief shorter, and no more.
        with hook.guard(source.__name__):
            (unrecorded if source in UNRECORDED else sections).extend(source(hook))
    shorten(unrecorded, _UNRECORDED_BYTES)
    _give(hook, f"{heading}\n\n", sections + unrecorded)


def on_end(hook: Hook) -> None:
    # The client would not wait for a large one.
    if not derived.is_large(hook.project):
        cached.records(hook)
        RuleIndex(hook.project).prepare()
        cached.facts(hook)


def _was_just_briefed(hook: Hook) -> bool:
    """A resume and a compaction can come back to back, for one and the same context."""
    session = hook.session
    if session.last_kind != "start" or time.time() - session.last_at > _SAME_START:
        return False
    sources = (session.last_source, hook.event.source)
    if sources == ("resume", "compact"):
        return hook.client.queues_starts
    return sources == ("compact", "resume")


def _give(hook: Hook, heading: str, sections: list[Section]) -> None:
    reply = hook.reply
    page = Page(sections, reply.room - size(heading) - 1, hook.project.command)
    reply.left_out += page.left_out
    text = page.text
    if text and reply.tell_agent(heading + text, ids=page.ids):
        note_given(hook.session, page.keys)
