"""The automatic note: what a session was doing when it died in the middle of a turn."""

from __future__ import annotations

import os
import time

from ..base import files
from ..base.text import clip, one_line
from ..memory.session import recent
from ..memory.transcript import FORGOTTEN, Transcript

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..agents import Event
    from ..memory.project import Project
    from ..memory.session import Session

#: Where the process cannot be looked up, a session this long silent is taken to be dead.
_IDLE = 24 * 3600
_MOST_SESSIONS = 12


def notes(event: Event, project: Project, session: Session) -> list[str]:
    lines: list[str] = []
    if event.source == "compact":
        return lines
    # A resumed session runs in a new process, and has its own history.
    session.data.pop("process", None)
    if "turn" in session.data:
        session.turn["open"] = False
    for other in recent(project)[:_MOST_SESSIONS]:
        data = other.peek().data if other.id != session.id else {}
        if "process" not in data or not other.turn["open"] or len(lines) == 2:
            continue
        told = other.file(f"told-{other.turn['started']:.3f}")
        elsewhere = data["root"] != project.root and os.path.isdir(data["root"])
        if elsewhere or os.path.exists(told):
            continue
        from . import process

        if event.source == "clear":
            # What the user has cleared away must not come back when this client exits.
            if data["process"] == process.client():
                files.write(told, "")
        elif _died(other, process.is_running(data["process"])):
            files.write(told, "")
            lines.append(_note(project, other))
    return lines


def _died(other: Session, running: bool | None) -> bool:
    if "ended" in other.data:
        # A client whose terminal is closed has time to say so, and gives no reason.
        return bool(other.data["ended"] == "other")
    return running is False or (running is None and time.time() - other.data["last"][2] > _IDLE)


def _note(project: Project, other: Session) -> str:
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(other.data["last"][2]))
    parts = [f"- {other.data['client']}, {when}"]
    number, edits = other.turn["msg"], other.turn["edits"]
    message = Transcript(project).get(number) if number and project.keeps_transcript else None
    if message and message.text != FORGOTTEN:
        parts.append(f'last request (msg {number}): "{clip(one_line(message.text), 450)}"')
    parts.append(f"files touched ({len(edits)}): {clip(', '.join(edits), 300) or 'none'}")
    return " | ".join(parts)
