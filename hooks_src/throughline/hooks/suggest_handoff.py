"""Tells the agent what the word "handoff" means here."""

from __future__ import annotations

from ..session.hook import Hook


def on_prompt(hook: Hook) -> None:
    if "hand" in hook.event.text.lower():
        from ..brief import notices

        notices.nudge_handoff(hook)
