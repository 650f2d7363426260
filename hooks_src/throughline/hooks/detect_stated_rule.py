"""Asks the agent to record a rule that the user has stated."""

from __future__ import annotations

from ..session.hook import Hook


def on_prompt(hook: Hook) -> None:
    from ..rules import stated

    stated.hear(hook)


def on_stop(hook: Hook) -> None:
    from ..rules import stated

    stated.hold_to_promise(hook)
