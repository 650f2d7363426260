"""At a prompt: the user's word allows a retry, and a background test may report."""

from __future__ import annotations

from .marks import note_change
from .rules import watch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..agents import Event, Reply
    from ..memory.project import Project
    from ..memory.session import Session


def note_news(event: Event, project: Project, session: Session, reply: Reply) -> None:
    note_change(session)
    turn = session.turn
    if event.exit_code == 0 and (started := turn.get("testing", {}).get(event.call)):
        turn["passed"] = max(started, turn.get("passed", 0))


STEPS = (note_news, watch)
