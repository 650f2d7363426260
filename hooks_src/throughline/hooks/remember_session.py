"""Keeps what happened in the turn."""

from __future__ import annotations

from ..session.hook import Hook


def on_stop(hook: Hook) -> None:
    from ..recall import turns

    turns.note_episode(hook)
