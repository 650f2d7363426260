"""What the hooks remember of one session between events. Losing it costs a repeated reminder."""

from __future__ import annotations

import os
import time

from ..base import files, jsonio

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .project import Project

FOLDER = ".cache/sessions"


class Session:
    """Three plain dicts, in which each feature keeps its own keys.

    `data` lasts for the session. `context` is what one agent, the main one or a subagent, has in
    front of it, and is emptied by a compaction. `turn` runs from a prompt to its Stop, with `id`,
    `started`, `open`, `msg` (the user's message, if any), `edits` (relative paths) and `commands`
    (dicts of `command`, `exit`, which is None if unknown, and `at`).
    """

    def __init__(self, project: Project, session_id: str, agent: str = "") -> None:
        self.id = safe_id(session_id)
        self.data: dict[str, Any] = {}
        self._project, self._agent = project, agent
        self._fd: int | None = None

    @property
    def context(self) -> dict[str, Any]:
        found: dict[str, Any] = self.data.setdefault("contexts", {}).setdefault(self._agent, {})
        return found

    @property
    def turn(self) -> dict[str, Any]:
        if "turn" not in self.data:
            self.begin_turn("")
        found: dict[str, Any] = self.data["turn"]
        return found

    def begin_turn(self, turn_id: str) -> None:
        fresh = {"id": turn_id, "started": time.time(), "open": True, "msg": None}
        self.data["turn"] = {**fresh, "edits": [], "commands": []}

    def file(self, suffix: str) -> str:
        """The path of a file that belongs to this session and is pruned with it."""
        return self._project.shared(f"{FOLDER}/{self.id}.{suffix}")

    def open(self) -> Session:
        """Take the state for this event. Parallel hooks take turns, or go on without saving."""
        try:
            self._fd = files.lock(self.file("state"), wait=0.5)
        except OSError:
            self._project.log_error("opening the session state")
        return self.peek()

    def peek(self) -> Session:
        """Read the state with no lock, as commands do."""
        try:
            length, _, state = files.read_text(self.file("state")).partition(" ")
            # The length in front shows a file that was cut short or is not ours.
            self.data = dict(jsonio.loads(state)) if int(length) == len(state) else {}
        except (OSError, ValueError, TypeError):
            self.data = {}
        return self

    def save(self) -> None:
        # In place: replacing a file makes some file systems flush it, which costs milliseconds.
        if self._fd is not None:
            state = jsonio.dumps(self.data)
            os.ftruncate(self._fd, os.write(self._fd, f"{len(state)} {state}".encode()))
            os.close(self._fd)
            self._fd = None


def safe_id(session_id: str) -> str:
    kept = (c if c.isascii() and (c.isalnum() or c in "-_") else "_" for c in session_id[:80])
    return "".join(kept) or "unknown"


def current_id() -> str:
    """The session whose agent is running this command; "" for a person at a terminal."""
    found = os.environ.get("CODEX_SESSION_ID") or os.environ.get("CLAUDE_CODE_SESSION_ID")
    return safe_id(found) if found else ""


def recent(project: Project) -> list[Session]:
    """The clone's sessions, the last active first, not yet read."""
    folder = project.shared(FOLDER)
    found = files.names(folder, ".state")
    found.sort(key=lambda name: -os.lstat(os.path.join(folder, name)).st_mtime)
    return [Session(project, name.removesuffix(".state")) for name in found]


def prune(project: Project, days: int = 30) -> None:
    folder = project.shared(FOLDER)
    for name in files.names(folder):
        if os.lstat(os.path.join(folder, name)).st_mtime < time.time() - days * 86400:
            files.remove(os.path.join(folder, name))
