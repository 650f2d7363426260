"""The agent ends its turn."""

from __future__ import annotations

from ..continuity import stop as continuity
from ..guard import goal
from ..guard import stop as guard
from ..recall import stop as recall
from ..views.refresh import refresh

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..agents import Event, Reply
    from ..memory.project import Project
    from ..memory.session import Session


def refresh_views(event: Event, project: Project, session: Session, reply: Reply) -> None:
    refresh(project, goal.assess(project)[0])


def end_turn(event: Event, project: Project, session: Session, reply: Reply) -> None:
    session.turn["open"] = bool(reply.block) and not event.continued


STEPS = (*guard.STEPS, *recall.STEPS, refresh_views, *continuity.STEPS, end_turn)
