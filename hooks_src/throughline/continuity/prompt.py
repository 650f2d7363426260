"""At a prompt: note which process the client is, and answer the bare word "handoff"."""

from __future__ import annotations

from .model import mind_model

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..agents import Event, Reply
    from ..memory.project import Project
    from ..memory.session import Session

_WORDS = ("handoff", "handover")


def note_client(event: Event, project: Project, session: Session, reply: Reply) -> None:
    if "process" not in session.data:
        from .process import client

        session.data["process"] = client()


def nudge_handoff(event: Event, project: Project, session: Session, reply: Reply) -> None:
    if not event.from_user or len(event.text) > 40 or event.text.lstrip()[:1] in "/$":
        return
    said = "".join(filter(str.isalpha, event.text.lower())).replace("please", "")
    if said.removeprefix("ok").removesuffix("now") in _WORDS:
        reply.tell_agent(
            "Throughline: the user wants this work parked. Use the handoff skill, or run "
            f"`{project.command} handoff --stopped WHERE --why REASON --next ONE_ACTION "
            "[--open QUESTION] [--runs JOBS]` and show the block that it prints."
        )


STEPS = (note_client, nudge_handoff, mind_model)
