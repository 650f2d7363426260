"""Notes when a session and a turn begin and end, and what each tool did.

It never speaks. Other scripts read what it keeps in `hook.turn`: the files that were edited, the
commands that ran, and when each of them may have changed a file.
"""

from __future__ import annotations

from ..session.hook import Hook
from ..session.state import Turn, prune


def on_start(hook: Hook) -> None:
    hook.session.ended = ""
    hook.project.keep_untracked()


def on_prompt(hook: Hook) -> None:
    event, turn = hook.event, hook.turn
    # A message typed while the agent works joins the turn under way.
    joins = event.turn and turn.open and turn.id == event.turn
    if not event.agent and not joins:
        hook.session.turn = Turn(event.turn)
    if event.from_user:
        hook.turn.from_user = True


def before_tool(hook: Hook) -> None:
    if hook.event.command and not hook.reply.block:
        hook.turn.running[hook.command_key] = hook.starting_now()


def after_tool(hook: Hook) -> None:
    from ..session import activity

    event = hook.event
    if event.command:
        activity.note_command(hook)
    elif event.edits:
        activity.note_edits(hook)
    else:
        activity.note_unknown_tool(hook)


def on_stop(hook: Hook) -> None:
    """The turn stays open if the agent is being sent back."""
    turn = hook.turn
    turn.open = bool(hook.reply.block) and not hook.event.continued
    if turn.open:
        turn.sent_back = True


def on_end(hook: Hook) -> None:
    event, session = hook.event, hook.session
    session.ended = event.source or "other"
    session.note_event(event.kind, event.source)
    # Saved at once, since the client may not wait for the scripts that follow.
    session.save()
    prune(hook.project)
