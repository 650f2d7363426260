"""The automatic note: what a session was doing when it died in the middle of a turn."""

from __future__ import annotations

import os
import sys
import time

from ..base import files
from ..base.text import clip, one_line
from ..memory.session import recent

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    from ..clients import Event
    from ..memory.project import Project
    from ..memory.session import Session
    from ..step import Hook

    class Process(TypedDict):
        name: str
        parent: str
        started: str


#: Where the process cannot be looked up, a session that is silent for a day is taken to be dead.
_IDLE_SECONDS = 24 * 3600
_MOST_SESSIONS = 12
_MOST_NOTES = 2
#: Programs that may stand between a client and its hook.
_LAUNCHERS = ("sh", "bash", "dash", "ash", "zsh", "ksh", "fish", "busybox", "env", "timeout")
#: The state of a process that has ended, and whose parent has not yet noticed.
_ZOMBIE = "Z"
#: In /proc/PID/stat, where the start time is among the fields that follow the name.
_START_TIME_FIELD = 19


def note_client(hook: Hook) -> None:
    """At the first prompt: which process to look for later, to see whether the session lives."""
    if hook.session.process is None:
        hook.session.process = _client_process()


def notes(event: Event, project: Project, session: Session) -> list[str]:
    """At a start: a line for each session that died mid-turn. Each is told of only once."""
    if event.source == "compact":
        return []
    # A resumed session runs in a new process, and its own history shows what it was doing.
    session.process = None
    session.turn.open = False
    lines = []
    for other in recent(project)[:_MOST_SESSIONS]:
        if other.id == session.id or not _is_mid_turn_here(other.peek(), project):
            continue
        told = other.file(f"told-{other.turn.started:.3f}")
        if os.path.exists(told):
            continue
        if event.source == "clear":
            # What the user has cleared away must not come back when this client exits.
            if other.process == _client_process():
                files.write(told, "")
        elif _has_died(other):
            files.write(told, "")
            lines.append(_describe(project, other))
            if len(lines) == _MOST_NOTES:
                break
    return lines


def _is_mid_turn_here(other: Session, project: Project) -> bool:
    """A session of a worktree that has since been removed counts as one of this checkout."""
    has_had_a_prompt = other.process is not None
    is_elsewhere = other.root != project.root and os.path.isdir(other.root)
    return has_had_a_prompt and other.turn.open and not is_elsewhere


def _has_died(other: Session) -> bool:
    if other.ended:
        # A client whose terminal is closed has time to say that it ends, but gives no reason.
        return other.ended == "other"
    if other.process:
        machine, pid, started = other.process
        if machine == _machine() and pid.isdecimal():
            process = _look_up(pid)
            # With another start time, the id has been given to a new process.
            return process is None or process["started"] != started
    return time.time() - other.last_at > _IDLE_SECONDS


def _describe(project: Project, other: Session) -> str:
    from ..memory.transcript import FORGOTTEN, Transcript

    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(other.last_at))
    parts = [f"- {other.client}, {when}"]
    number = other.turn.message
    if number and project.keeps_transcript:
        message = Transcript(project).get(number)
        if message and message.text != FORGOTTEN:
            parts.append(f'last request (msg {number}): "{clip(one_line(message.text), 450)}"')
    edited = other.turn.edited
    parts.append(f"files touched ({len(edited)}): {clip(', '.join(edited), 300) or 'none'}")
    return " | ".join(parts)


def _client_process() -> list[str]:
    """Its machine, its id and its start time; nothing where these cannot be known."""
    machine = _machine()
    if not machine:
        return []
    pid = str(os.getppid())
    while process := _look_up(pid):
        if process["name"] not in _LAUNCHERS:
            return [machine, pid, process["started"]]
        pid = process["parent"]
    return []


def _machine() -> str:
    """The host and the container, within which a process id has its meaning."""
    if sys.platform == "win32":
        return ""
    link = "/proc/self/ns/pid"
    namespace = os.readlink(link) if os.path.islink(link) else ""
    return f"{os.uname().nodename} {namespace}"


def _look_up(pid: str) -> Process | None:
    """The live process with this id."""
    return _read_proc(pid) if os.path.exists("/proc/self/stat") else _ask_ps(pid)


def _read_proc(pid: str) -> Process | None:
    try:
        with open(f"/proc/{pid}/stat", encoding="utf-8", errors="replace") as file:
            line = file.read()
    except (FileNotFoundError, ProcessLookupError):
        return None
    # The line is "PID (NAME) STATE PARENT ...", and the name may itself hold brackets.
    name, _, rest = line.partition("(")[2].rpartition(")")
    fields = rest.split()
    state, parent = fields[:2]
    if state == _ZOMBIE:
        return None
    return {"name": name, "parent": parent, "started": fields[_START_TIME_FIELD]}


def _ask_ps(pid: str) -> Process | None:
    import subprocess

    command = ["/bin/ps", "-o", "state=", "-o", "ppid=", "-o", "lstart=", "-o", "comm=", "-p", pid]
    env = {"LC_ALL": "C", "TZ": "UTC"}
    output = subprocess.run(command, check=False, capture_output=True, env=env).stdout
    line = output.decode("utf-8", "replace").strip()
    if not line or line.startswith(_ZOMBIE):
        return None
    # The start time is five words, and the program's path may hold spaces.
    _, parent, *started, program = line.split(maxsplit=7)
    # A login shell has a dash before its name.
    name = os.path.basename(program).lstrip("-")
    return {"name": name, "parent": parent, "started": " ".join(started)}
