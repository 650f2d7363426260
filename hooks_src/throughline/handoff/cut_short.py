"""The automatic note: what a session was doing when it died in the middle of a turn."""

from __future__ import annotations

import os
import sys
import time

from ..base import files
from ..base.text import clip, one_line
from ..memory.session import recent
from ..memory.transcript import FORGOTTEN, Transcript

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..clients import Event
    from ..memory.project import Project
    from ..memory.session import Session
    from ..step import Hook


#: Where the process cannot be looked up, a session this long silent is taken to be dead.
_IDLE = 24 * 3600
_MOST_SESSIONS = 12


def notes(event: Event, project: Project, session: Session) -> list[str]:
    lines: list[str] = []
    if event.source == "compact":
        return lines
    # A resumed session runs in a new process, and has its own history.
    session.process = None
    session.turn.open = False
    for other in recent(project)[:_MOST_SESSIONS]:
        other.peek()
        if (
            other.id == session.id
            or other.process is None
            or not other.turn.open
            or len(lines) == 2
        ):
            continue
        told = other.file(f"told-{other.turn.started:.3f}")
        elsewhere = other.root != project.root and os.path.isdir(other.root)
        if elsewhere or os.path.exists(told):
            continue

        if event.source == "clear":
            # What the user has cleared away must not come back when this client exits.
            if other.process == client_process():
                files.write(told, "")
        elif _died(other, is_running(other.process)):
            files.write(told, "")
            lines.append(_note(project, other))
    return lines


def _died(other: Session, running: bool | None) -> bool:
    if other.ended:
        # A client whose terminal is closed has time to say so, and gives no reason.
        return other.ended == "other"
    return running is False or (running is None and time.time() - other.last_at > _IDLE)


def _note(project: Project, other: Session) -> str:
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(other.last_at))
    parts = [f"- {other.client}, {when}"]
    number, edits = other.turn.message, other.turn.edited
    message = Transcript(project).get(number) if number and project.keeps_transcript else None
    if message and message.text != FORGOTTEN:
        parts.append(f'last request (msg {number}): "{clip(one_line(message.text), 450)}"')
    parts.append(f"files touched ({len(edits)}): {clip(', '.join(edits), 300) or 'none'}")
    return " | ".join(parts)


_LAUNCHERS = ("sh", "bash", "dash", "ash", "zsh", "ksh", "fish", "busybox", "env", "timeout")


def client_process() -> list[str]:
    """Where it runs, its id and its start time; nothing where that cannot be known."""
    pid = str(os.getppid())
    while _place() and (found := _describe(pid)):
        name, parent, started = found
        if name not in _LAUNCHERS:
            return [_place(), pid, started]
        pid = parent
    return []


def is_running(process: list[str]) -> bool | None:
    """None for a process of another machine or container. An id may have been used again."""
    if not process or process[0] != _place() or not process[1].isdecimal():
        return None
    return _describe(process[1])[2:] == process[2:]


def _place() -> str:
    if sys.platform == "win32":
        return ""
    space = "/proc/self/ns/pid"
    return f"{os.uname().nodename} {os.readlink(space) if os.path.islink(space) else ''}"


def _describe(pid: str) -> list[str]:
    """A live process's name, parent and start time."""
    if not os.path.exists("/proc/self/stat"):
        return _ask_ps(pid)
    try:
        with open(f"/proc/{pid}/stat", encoding="utf-8", errors="replace") as file:
            name, _, rest = file.read().partition("(")[2].rpartition(")")
    except (FileNotFoundError, ProcessLookupError):
        return []
    fields = rest.split()
    return [] if fields[0] == "Z" else [name, fields[1], fields[19]]


def _ask_ps(pid: str) -> list[str]:
    import subprocess

    command = ["/bin/ps", "-o", "state=", "-o", "ppid=", "-o", "lstart=", "-o", "comm=", "-p", pid]
    done = subprocess.run(
        command, check=False, capture_output=True, env={"LC_ALL": "C", "TZ": "UTC"}
    )
    fields = done.stdout.decode("utf-8", "replace").strip().split(None, 7)
    if not fields or fields[0][0] == "Z":
        return []
    return [os.path.basename(fields[7]).lstrip("-"), fields[1], " ".join(fields[2:7])]


def note_client(hook: Hook) -> None:
    if hook.session.process is None:
        hook.session.process = client_process()
