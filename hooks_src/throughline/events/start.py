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
    sections: list[Section] = []
    for find in (standing, continuity.parked, continuity.died, health):
        try:
            sections += find(event, project, session)
        except Exception:  # noqa: BLE001
            project.log_error(f"{event.name}: {find.__name__}")
    brief.give(event, project, session, reply, sections)


def health(event: Event, project: Project, session: Session) -> list[Section]:
    def audit(project: Project) -> dict[str, Any]:
        from .survey import survey

        return survey(project)

    return continuity.health(project, audit)


def standing(event: Event, project: Project, session: Session) -> list[Section]:
    def make(project: Project) -> list[Section]:
        from ..briefing.standing import sections
        from ..continuity.sections import standing

        return sections(project) + standing(project)

    return brief.cached(project, make)


STEPS = (keep_private, mind_model, give_brief, *guard.STEPS)
