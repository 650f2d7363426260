"""A tool has run, well or badly."""

from __future__ import annotations

import time

from ..base.secrets import redact
from ..continuity import after_tool as continuity
from ..guard import after_tool as guard

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..agents import Event, Reply
    from ..memory.project import Project
    from ..memory.session import Session


def note_work(event: Event, project: Project, session: Session, reply: Reply) -> None:
    turn = session.turn
    paths = [project.relative(p) for edit in event.edits for p in (edit.path, edit.moved_to) if p]
    turn["edits"] = list(dict.fromkeys(turn["edits"] + [path for path in paths if path]))[-300:]
    if event.command:
        # A command such as `add --quote` repeats the user's words.
        quoting = "throughline" in event.command and not project.keeps_transcript
        command = "throughline" if quoting else redact(event.command[:2000])[:200]
        entry = {"command": command, "exit": event.exit_code, "at": time.time()}
        turn["commands"] = [*turn["commands"][-29:], entry]


def note_own_records(event: Event, project: Project, session: Session, reply: Reply) -> None:
    """A rule that the agent has just recorded is already in its context."""
    if "throughline" in event.command and " add " in event.command:
        lines = event.output[:4000].split("\n")
        added = [line.split()[1] for line in lines if line.startswith(("Recorded D", "Recorded L"))]
        session.context["own"] = session.context.get("own", []) + added


def log_answers(event: Event, project: Project, session: Session, reply: Reply) -> None:
    """An answer to the agent's question is the user's word too, but fires no prompt event."""
    if event.from_user:
        from .prompt import log_message

        log_message(event, project, session, reply)


STEPS = (note_work, note_own_records, log_answers, *guard.STEPS, *continuity.STEPS)
