"""Where handoff notes may be: in any worktree of the clone. Every start loads this."""

from __future__ import annotations

import os

from ..base import Refusal, files
from ..project.project import Project

NOTES = "handoffs"
#: Private copies, which outlive a note's worktree or branch and tell all that it was resumed.
COPIES = "_raw/handoffs"


def worktrees(project: Project) -> list[Project]:
    """The project in each of the clone's worktrees, this one first."""
    found = [project]
    for root in project.roots():
        try:
            if not os.path.samefile(root, project.root):
                other = Project(root)
                other.memory_dir = project.memory_dir
                # Each of these raises if a link leads out of that worktree's memory.
                other.path(NOTES)
                other.path(COPIES)
                found.append(other)
        except (OSError, Refusal):
            continue
    return found


def stamp(project: Project) -> str:
    """A value that changes with any note or branch; "" if there has never been a note."""
    notes, heads = [], []
    for worktree in worktrees(project):
        folder, copies = worktree.path(NOTES), worktree.path(COPIES)
        notes += [f"{folder}/{name}" for name in files.names(folder, ".md")]
        notes += [copies] if os.path.isdir(copies) else []
        heads += worktree.checkout.head_files() if worktree.checkout else []
    return f"{files.state_of(notes + heads):x}" if notes else ""


def branch(project: Project) -> str:
    """The branch that is checked out; "" outside git."""
    if not project.checkout:
        return ""
    return project.checkout.branch() or f"detached in {os.path.basename(project.checkout.top)}"
