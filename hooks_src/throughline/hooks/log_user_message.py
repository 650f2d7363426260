"""Adds the user's message, or their answer to a question, to the transcript."""

from __future__ import annotations

from ..session.hook import Hook


def on_prompt(hook: Hook) -> None:
    from ..session import activity

    activity.log_message(hook)


def after_tool(hook: Hook) -> None:
    from ..session import activity

    activity.log_message(hook)
