"""The session ends. Clients allow this event about a second."""

from __future__ import annotations

import time

from ..briefing import rules
from ..memory.session import prune
from . import start

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..agents import Event, Reply
    from ..memory.project import Project
    from ..memory.session import Session


def end_session(event: Event, project: Project, session: Session, reply: Reply) -> None:
    session.data["ended"] = event.source or "other"
    session.data["last"] = (event.kind, event.source, time.time())
    # Now, since the client may not wait for what follows.
    session.save()
    prune(project)


def prepare_brief(event: Event, project: Project, session: Session, reply: Reply) -> None:
    """Read what this session changed while nobody waits, so that the next one starts at once."""
    start.standing(event, project, session)
    start.health(event, project, session)
    rules.table(project)


STEPS = (end_session, prepare_brief)
