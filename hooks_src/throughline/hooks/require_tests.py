"""Sends the agent back if it calls edited code done without a passing check."""

from __future__ import annotations

from ..session.hook import Hook


def on_prompt(hook: Hook) -> None:
    if hook.event.call:
        from ..proof import runs

        runs.note_background_test(hook)


def after_tool(hook: Hook) -> None:
    from ..proof import runs

    runs.note_test(hook)


def on_stop(hook: Hook) -> None:
    if hook.turn.edited or hook.turn.windows:
        from ..proof import done

        done.ask_for_tests(hook)
