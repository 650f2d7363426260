"""Sees to it that a rule which you state is not lost to an agent that records nothing.

At a prompt that may state a rule, the agent gets one line that asks it to record it. A plain
request to remember, and an instruction that you have given in other sessions too, go into the
inbox, which later briefs quote.

At Stop, if you asked or the agent promised to remember something and nothing was recorded, the
agent is sent back once. It has nothing to do for a subagent.
"""

from __future__ import annotations

import os

from ..history.transcript import Transcript
from ..project import derived
from ..rules import stated
from ..session.hook import Hook

#: A longer prompt is mostly pasted text, in which only a plain request to remember counts.
_LONGEST_TYPED = 1200


class Remembering:
    """A turn's state: who wants something remembered, in the words of the send-back."""

    def __init__(self) -> None:
        self.who = ""


def on_prompt(hook: Hook) -> None:
    event, turn = hook.event, hook.turn
    if not event.from_user or event.agent:
        return
    requests = stated.requests(event.text)
    if requests:
        turn.state(Remembering).who = "The user asked you"
    if requests or (len(event.text) <= _LONGEST_TYPED and stated.likely_rules(event.text)):
        turn.nudged = hook.reply.tell_agent(
            f"Throughline: if that states a lasting rule, record it: `{hook.project.command} add "
            "decision TITLE --quote WORDS`. Ignore this for a one-off."
        )
    if turn.message:
        from ..history.inbox import Inbox

        inbox = Inbox(hook.project)
        for request in requests:
            inbox.add(turn.message, request, "asked")
        inbox.add_repeats(turn.message, hook.session.id, event.text)


def on_stop(hook: Hook) -> None:
    project, turn = hook.project, hook.turn
    if hook.event.agent:
        return
    state, is_users_turn = turn.state(Remembering), turn.message or not project.keeps_transcript
    is_new_promise = (
        not state.who and is_users_turn and stated.promises_to_remember(hook.event.text)
    )
    if is_new_promise:
        state.who = "You promised"
    if not state.who or _is_dealt_with(hook):
        return
    if is_new_promise and turn.message and (said := Transcript(project).get(turn.message)):
        from ..history.inbox import Inbox

        for rule in stated.likely_rules(said.text) or [said.text]:
            Inbox(project).add(said.number, rule, "promised")
    if hook.may_send_back and project.enforcement == "block":
        way_out = f", run `dismiss {turn.message}` and" if turn.message else ","
        hook.reply.send_back(
            f"{state.who} to remember something, and nothing was recorded: the next session will "
            f"not know it.\nRecord it with `{project.command} add decision TITLE --quote WORDS`. "
            f"If it is on record already, or was meant only for this task{way_out} say so."
        )


def _is_dealt_with(hook: Hook) -> bool:
    """Whether the turn recorded or dismissed anything. What it recorded leaves the inbox."""
    from ..base import files, globs
    from ..history.inbox import RECORDING_KINDS, Inbox
    from ..records import store

    project, turn = hook.project, hook.turn
    written = [*turn.edited, *(path for span in turn.spans for path in span["targets"])]
    rulebooks = stated.rulebook_patterns()
    books = [path for path in written if globs.covers(rulebooks, path.replace(".local.", "."))]
    paths = [path for kind in RECORDING_KINDS for path in derived.files_of(project, kind)]
    in_records = any(os.path.exists(p) and os.path.getmtime(p) >= turn.started for p in paths)
    if books or in_records:
        texts = [files.read_text(f"{project.root}/{path}") for path in books]
        texts += [
            r.text for r in store.load(project).of(*RECORDING_KINDS) if r.msg in turn.messages
        ]
        # Before a send-back, a record may well be about the turn's other work.
        Inbox(project).close_recorded(turn.messages, " ".join(texts), bool(books) or turn.sent_back)
    verbs = {verb for ran in turn.commands for verb in ran["verbs"]}
    return in_records or bool(books or verbs & {"dismiss", "forget"})
