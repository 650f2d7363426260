"""At Stop: redraw the graph if a record changed, and keep a copy of a handoff just made."""

from __future__ import annotations

import os

from ..base import files
from ..memory.kinds import KINDS, stamp
from .model import mind_model

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..agents import Event, Reply
    from ..memory.project import Project
    from ..memory.session import Session

DRAWN = tuple(kind for kind in KINDS if kind not in ("journal", "handoff", "run"))


def redraw(event: Event, project: Project, session: Session, reply: Reply) -> None:
    version, kept = stamp(project, DRAWN), project.path(".cache/graph.stamp")
    there = all(os.path.exists(project.path(name)) for name in ("GRAPH.md", "CATALOG.md"))
    if not there or files.read_text(kept) != version:
        from .graph import draw

        draw(project)
        files.write(kept, version)


def keep_handoffs(event: Event, project: Project, session: Session, reply: Reply) -> None:
    """From a worktree, a sandboxed verb cannot write the main checkout. A hook can."""
    ran = session.turn["commands"] if project.root != project.main_root else ()
    if any("throughline" in entry["command"] for entry in ran):
        from .parking import keep_copies

        keep_copies(project)


STEPS = (mind_model, redraw, keep_handoffs)
