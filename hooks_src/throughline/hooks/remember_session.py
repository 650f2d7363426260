"""Keeps what happened in each turn, so that later sessions are told of it unasked.

At Stop it writes the turn as an episode: the request, the files, the checks, the commands that
went wrong, the branch and the agent's last words. A turn that never gets a Stop is written at the
next prompt, at the session's end or, if its client was killed, at any session's start.

It never speaks: `inject_context` and `recall` read the episodes. After a tool it has nothing to do
unless a command failed, follows one that did, or opened a pull request.
"""

from __future__ import annotations

from ..session.hook import Hook


def on_start(hook: Hook) -> None:
    from ..remember import turns

    if not hook.event.agent:
        turns.keep_if_unfinished(hook.project, hook.session)
        turns.keep_those_of_other_sessions(hook.project, hook.session)


def on_prompt(hook: Hook) -> None:
    """It runs before `track_turn`, which replaces the turn that may have been interrupted."""
    from ..remember import turns

    if not hook.event.agent:
        turns.keep_if_unfinished(hook.project, hook.session)
        turns.mark_under_way(hook.project, hook.session)


def after_tool(hook: Hook) -> None:
    # What a command printed is as private as the user's words, which our own verbs may quote.
    if hook.event.command and hook.project.keeps_transcript and not hook.verbs:
        from ..remember import attempts

        attempts.note(hook)


def on_stop(hook: Hook) -> None:
    from ..remember import turns

    turns.note_place(hook.project, hook.session)
    turns.keep(hook.project, hook.session, closing=hook.event.text)
    if not hook.reply.block:
        turns.unmark(hook.project, hook.session.id)


def on_end(hook: Hook) -> None:
    from ..remember import turns

    turns.keep_if_unfinished(hook.project, hook.session)
    turns.unmark(hook.project, hook.session.id)
