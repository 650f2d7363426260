"""Notices rules that were added, changed or ended during the session."""

from __future__ import annotations

from ..session.hook import Hook


def on_start(hook: Hook) -> None:
    from ..rules import index

    index.watch(hook)


def on_prompt(hook: Hook) -> None:
    from ..rules import index

    index.watch(hook)


def after_tool(hook: Hook) -> None:
    if hook.event.edits or hook.verbs:
        from ..rules import index

        index.note_new_rules(hook)
