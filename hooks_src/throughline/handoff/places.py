"""Where handoff notes can be, in any worktree of the clone, and whether any has changed."""

from __future__ import annotations

import os

from ..base import Refusal, files
from ..base.git import Checkout
from ..memory.project import Project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..step import Hook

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
                # Each raises if a link leads out.
                other.path(NOTES), other.path(COPIES)
                found.append(other)
        except (OSError, Refusal):
            continue
    return found


def branch(checkout: Checkout | None) -> str:
    if not checkout:
        return ""
    head = files.read_text(os.path.join(checkout.git_dir, "HEAD")).strip()
    _, attached, name = head.partition("refs/heads/")
    return name if attached else f"detached in {os.path.basename(checkout.top)}"


def stamp(project: Project) -> str:
    """A value that changes with any note or branch; "" if there has never been a note."""
    trees, paths = worktrees(project), []
    for tree in trees:
        folder = tree.path(NOTES)
        paths += [f"{folder}/{name}" for name in files.names(folder, ".md")]
        paths += filter(os.path.isdir, [tree.path(COPIES)])
    heads = [f"{tree.checkout.git_dir}/HEAD" for tree in trees if tree.checkout]
    return f"{files.state_of(paths + heads):x}" if paths else ""


def keep_handoffs(hook: Hook) -> None:
    """From a worktree, a sandboxed verb cannot write the main checkout. A hook can."""
    project = hook.project
    ran = hook.session.turn.commands if project.root != project.main_root else ()
    if any(entry["verbs"] for entry in ran):
        from .parking import keep_copies

        keep_copies(project)
