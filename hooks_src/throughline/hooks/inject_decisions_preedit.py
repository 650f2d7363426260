"""Gives the rules over a file that the agent is about to use."""

from __future__ import annotations

from ..session.hook import Hook


def before_tool(hook: Hook) -> None:
    from ..rules import reminders

    reminders.remind_of_files(hook)
