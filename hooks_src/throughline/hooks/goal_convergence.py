"""Warns when the work drifts from the goal."""

from __future__ import annotations

from ..session.hook import Hook


def on_stop(hook: Hook) -> None:
    from ..proof import goal

    goal.weigh_turn(hook)
