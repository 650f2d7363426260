"""Keeps a second copy of the private files, and restores them from it."""

from __future__ import annotations

from ..session.hook import Hook


def on_start(hook: Hook) -> None:
    from ..history import backup

    backup.mind(hook)


def on_prompt(hook: Hook) -> None:
    from ..history import backup

    backup.mind(hook)


def after_tool(hook: Hook) -> None:
    from ..history import backup

    backup.mind(hook)


def on_stop(hook: Hook) -> None:
    from ..history import backup

    backup.mind(hook)
