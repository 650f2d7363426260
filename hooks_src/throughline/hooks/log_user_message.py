"""Adds each message of yours to the private transcript, numbered and with secrets replaced.

Your answer to one of the agent's questions, which arrives after a tool, is logged too and goes
into the inbox, as it is often a decision. It has nothing to do with `transcript: off`, or for a
prompt that the client or another agent wrote.

Once any branch has said `off`, that holds for the whole clone. At a start on a branch that says
otherwise, it is lifted if that branch turned it on again, and else you are told.
"""

from __future__ import annotations

from ..base import files
from ..history import transcript
from ..project.project import SETTINGS
from ..session.hook import Hook


def on_start(hook: Hook) -> None:
    project = hook.project
    if project.keeps_transcript or not project.asks_for_transcript or hook.event.agent:
        return
    from ..base import git

    changes = ("log", "-1", "--format=%H", "-i", '-G"transcript": *"off"')
    latest = git.ask(project.root, *changes, "--all", "--", SETTINGS)
    if latest and latest == git.ask(project.root, *changes, "--", SETTINGS):
        files.remove(project.transcript_off)
        project.keeps_transcript = True
    else:
        hook.reply.tell_user(
            "Throughline keeps no transcript, though this branch asks for one, as it was turned "
            f"off in this clone. To keep one again, delete {project.transcript_off}."
        )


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
