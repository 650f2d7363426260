"""Copies a worktree's handoff notes to the main checkout, where they outlast the worktree.

`handoff` and `resume` do that themselves, unless a sandbox holds them to the worktree. So it acts
at Stop, and only in a worktree, after a turn that ran one of Throughline's verbs.
"""

from __future__ import annotations

from ..session.hook import Hook


def on_stop(hook: Hook) -> None:
    project = hook.project
    if project.root != project.main_root and any(ran["verbs"] for ran in hook.turn.commands):
        from ..handoff import parking

        parking.keep_copies(project)
