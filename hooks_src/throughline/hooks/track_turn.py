"""Notes when a turn begins and ends, and what each tool did in it."""

from __future__ import annotations

from ..session.hook import Hook


def on_start(hook: Hook) -> None:
    from ..session import activity

    activity.open_session(hook)


def on_prompt(hook: Hook) -> None:
    from ..session import activity

    activity.begin_turn(hook)


def before_tool(hook: Hook) -> None:
    from ..session import activity

    activity.note_start(hook)


def after_tool(hook: Hook) -> None:
    from ..session import activity

    activity.note_work(hook)
    activity.note_window(hook)


def on_stop(hook: Hook) -> None:
    from ..session import activity

    activity.end_turn(hook)


def on_end(hook: Hook) -> None:
    from ..session import activity

    activity.close_session(hook)
