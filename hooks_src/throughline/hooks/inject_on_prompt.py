"""Gives the rules that are new, or that bear on the prompt."""

from __future__ import annotations

from ..session.hook import Hook


def on_prompt(hook: Hook) -> None:
    from ..rules import reminders

    reminders.announce(hook)
    reminders.remind(hook)
