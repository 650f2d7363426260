"""At a prompt: answer it from the memory, if it looks back."""

from __future__ import annotations

from .gate import looks_back

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..agents import Event, Reply
    from ..memory.project import Project
    from ..memory.session import Session


def recall(event: Event, project: Project, session: Session, reply: Reply) -> None:
    if not event.from_user:
        return
    # A message typed while the agent works takes over `msg`; the episode is of them all.
    session.turn["msgs"] = [*session.turn.get("msgs", [])[:4], session.turn["msg"]]
    if shape := looks_back(event.text):
        from .answer import give

        give(event.text, shape, project, session, reply)


STEPS = (recall,)
