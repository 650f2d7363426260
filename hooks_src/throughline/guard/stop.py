"""At Stop: review the turn, and refresh the goal status."""

from __future__ import annotations

from ..memory.transcript import Transcript
from . import goal
from . import rules as rulebook

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..agents import Event, Reply
    from ..memory.project import Project
    from ..memory.session import Session


def review_turn(event: Event, project: Project, session: Session, reply: Reply) -> None:
    if project.enforcement == "off":
        return
    rules = rulebook.current(project, session, reply)
    if session.turn.get("windows") or session.turn.get("edited") or rules.get("tops"):
        from .review import review

        review(event, project, session, reply, rules)


def refresh_goal(event: Event, project: Project, session: Session, reply: Reply) -> None:
    turn = session.turn
    asked = [m.text for m in Transcript(project).latest(session.id)] if turn["msg"] else []
    edits = [path for path in turn["edits"] if not project.in_memory(path)]
    news = goal.note_turn(project, "".join(asked), event.text, None if "weighed" in turn else edits)
    turn["weighed"] = True
    if news and project.enforcement != "off":
        reply.tell_user(f"Throughline goal status, an early warning: {news}")


STEPS = (review_turn, refresh_goal)
