"""A session or a subagent starts, or a context has been compacted."""

from __future__ import annotations

from ..briefing import brief
from ..continuity import start as continuity
from ..continuity.model import mind_model
from ..guard import start as guard

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..agents import Event, Reply
    from ..base.layout import Section
    from ..memory.project import Project
    from ..memory.session import Session


def keep_private(event: Event, project: Project, session: Session, reply: Reply) -> None:
    session.data.pop("ended", None)
    project.keep_untracked()


def give_brief(event: Event, project: Project, session: Session, reply: Reply) -> None:
    live: list[Section] = []
    for find in (continuity.parked, continuity.died, _health):
        try:
            live += find(event, project, session)
        except Exception:
            project.log_error(f"{event.name}: {find.__name__}")
    brief.give(event, project, session, reply, _standing, live)


def _health(event: Event, project: Project, session: Session) -> list[Section]:
    def audit(project: Project) -> dict[str, Any]:
        from .survey import survey

        return survey(project)

    return continuity.health(project, audit)


def _standing(project: Project) -> list[Section]:
    from ..briefing import standing
    from ..continuity import sections

    return standing.sections(project) + sections.standing(project)


STEPS = (keep_private, mind_model, give_brief, *guard.STEPS)
