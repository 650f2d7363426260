"""A prompt arrives: from the user, or from the client on behalf of a task or a parent agent."""

from __future__ import annotations

from ..briefing.reminders import remind
from ..continuity import prompt as continuity
from ..guard import prompt as guard
from ..memory.transcript import MAX_MESSAGE, Transcript
from ..recall import prompt as recall

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..agents import Event, Reply
    from ..memory.project import Project
    from ..memory.session import Session


def begin_turn(event: Event, project: Project, session: Session, reply: Reply) -> None:
    # A message typed while the agent works joins the turn under way.
    joins = event.turn and session.turn["open"] and session.turn["id"] == event.turn
    if not event.agent and not joins:
        session.begin_turn(event.turn)


def log_message(event: Event, project: Project, session: Session, reply: Reply) -> None:
    if not (event.from_user and event.text and project.keeps_transcript):
        return
    text = event.text
    if len(text) > MAX_MESSAGE:
        note = f"{len(text):,} characters, over the limit of {MAX_MESSAGE:,}"
        text = f"{text[:20_000].rpartition(' ')[0]}\n[only the start is kept: {note}]"
        reply.tell_user(f"Throughline logged only the start of this message: {note}.")
    session.turn["msg"] = Transcript(project).log(text, session.id)
    project.keep_untracked()


STEPS = (begin_turn, log_message, *guard.STEPS, *recall.STEPS, remind, *continuity.STEPS)
