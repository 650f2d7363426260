"""Keeps a worktree's handoffs where they outlast it."""

from __future__ import annotations

from ..session.hook import Hook


def on_stop(hook: Hook) -> None:
    if hook.project.root != hook.project.main_root:
        from ..handoff import parking

        parking.keep_handoffs(hook)
