"""The session ends. Clients allow this event about a second."""

from __future__ import annotations

from ..memory.session import prune

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..agents import Event, Reply
    from ..memory.project import Project
    from ..memory.session import Session


def end_session(event: Event, project: Project, session: Session, reply: Reply) -> None:
    session.data["ended"] = event.source or "other"
    prune(project)


STEPS = (end_session,)
