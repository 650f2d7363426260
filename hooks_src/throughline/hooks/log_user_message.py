"""Adds each message of yours to the private transcript, numbered and with secrets replaced.

Your answer to one of the agent's questions, which arrives after a tool, is logged too and goes
into the inbox, as it is often a decision. It has nothing to do with `transcript: off`, or for a
prompt that the client or another agent wrote.
"""

from __future__ import annotations

from ..history import transcript
from ..session.hook import Hook


def log_message(hook: Hook) -> None:
    event, project = hook.event, hook.project
    if not (event.from_user and event.text and project.keeps_transcript):
        return
    if len(event.text) > transcript.MAX_MESSAGE:
        excess = transcript.excess(event.text)
        hook.reply.tell_user(f"Throughline logged only the start of this message: {excess}.")
    text = transcript.within_limit(event.text)
    number = transcript.Transcript(project).log(text, hook.session.id)
    hook.turn.messages.append(number)
    project.keep_untracked()
    if event.kind == "after_tool":
        from ..history.inbox import Inbox

        Inbox(project).add_answers(number, text)


on_prompt = after_tool = log_message
