"""Answers a prompt that looks back."""

from __future__ import annotations

from ..session.hook import Hook

DEED = "recalled"


def on_prompt(hook: Hook) -> None:
    from ..recall import turns

    turns.recall(hook)
