"""A session or a subagent starts, or a context has been compacted."""

from __future__ import annotations

from ..briefing import brief
from ..continuity import start as continuity
from ..guard import start as guard

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..agents import Event, Reply
    from ..base.layout import Section
    from ..memory.project import Project
    from ..memory.session import Session


def keep_private(event: Event, project: Project, session: Session, reply: Reply) -> None:
    session.data.pop("ended", None)
    project.keep_untracked()


def give_brief(event: Event, project: Project, session: Session, reply: Reply) -> None:
    try:
        live = continuity.live_sections(event, project, session)
    except Exception:
        project.log_error("finding parked work")
        live = []
    brief.give(event, project, session, reply, _standing, live)


def _standing(project: Project) -> list[Section]:
    from ..briefing import standing
    from ..continuity import sections

    return standing.sections(project) + sections.standing(project)


STEPS = (keep_private, give_brief, *guard.STEPS)
