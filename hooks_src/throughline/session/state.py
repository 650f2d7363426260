"""What the hooks remember of one session between events. Losing it costs a repeated reminder."""

from __future__ import annotations

import os
import time

from ..base import files, jsonio
from ..project.project import STATE, Project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypedDict, TypeVar

    State = TypeVar("State")

    class Started(TypedDict):
        """A command that is running: since when, where, and the size of git's log of HEAD."""

        at: float
        cwd: str
        log_size: int

    class Ran(TypedDict):
        """A command that has run. `exit` is None where the client did not say."""

        command: str
        exit: int | None
        at: float
        #: The Throughline verbs in it.
        verbs: list[str]
        #: The worst verdict of its checks, which the exit code may hide; "" if all passed.
        verdict: str

    class Span(TypedDict):
        """The time in which a command may have changed files."""

        start: float
        end: float
        #: Whether a change to any file would be its own doing, and the files that it names.
        writes: bool
        targets: list[str]
        #: Whether it wrote only through formatters, linters and builds.
        tidies: bool
        #: The size of git's log of HEAD, which grows with every commit, pull and checkout.
        log_before: int
        log_after: int


FOLDER = f"{STATE}/sessions"
#: State of another version is dropped. Adding a field needs no new version.
_VERSION = 3


class Scope:
    """A stretch of a session, within which each job may keep a state of its own."""

    def __init__(self) -> None:
        self.jobs: dict[str, dict[str, Any]] = {}

    def state(self, kind: type[State]) -> State:
        """A job's state: a plain class whose `__init__` sets defaults that JSON can hold.

        What is assigned to its attributes is saved. The class's name must be its alone.
        """
        state = kind()
        kept = self.jobs.setdefault(kind.__name__, {})
        for name, default in vars(state).items():
            kept.setdefault(name, default)
        state.__dict__ = kept
        return state


class Turn(Scope):
    """From a prompt to its Stop. Paths are relative to the project's root."""

    def __init__(self, turn_id: str = "") -> None:
        super().__init__()
        self.id = turn_id
        self.started = time.time()
        self.open = True
        #: The user began it, and not the client or another agent.
        self.from_user = False
        #: The numbers of the user's messages. There are several if they typed as the agent worked.
        self.messages: list[int] = []
        #: When an edit tool last changed each file.
        self.edited: dict[str, float] = {}
        self.running: dict[str, Started] = {}
        self.commands: list[Ran] = []
        self.spans: list[Span] = []
        self.sent_back = False
        #: The agent was asked whether the prompt states a rule.
        self.nudged = False
        #: A message was forgotten while it ran.
        self.forgot = False

    @property
    def message(self) -> int | None:
        """The number of the user's latest message."""
        return self.messages[-1] if self.messages else None


class Context(Scope):
    """What one agent, the main one or a subagent, has in front of it until a compaction."""

    def __init__(self) -> None:
        super().__init__()
        self.prompts = 0
        #: The source of a start whose scripts wait for an event that can carry the brief.
        self.start_due = ""


class Session(Scope):
    """Every public attribute is saved. `context` is that of the agent whose event this is."""

    def __init__(self, project: Project, session_id: str, agent: str = "") -> None:
        super().__init__()
        self._project, self._agent = project, agent
        self._fd: int | None = None
        self.id = safe_id(session_id)
        self.client = ""
        self.root = ""
        #: When each event last fired, by the client's name for it.
        self.fired: dict[str, float] = {}
        self.last_kind = ""
        self.last_source = ""
        self.last_at = 0.0
        #: Why the session ended; "" while it has not.
        self.ended = ""
        self.began = time.time()
        self.told_of_failure = False
        self.turn = Turn()
        self.contexts: dict[str, Context] = {}
        #: By agent: each text, with its ids, that waits for an event that can carry it.
        self.waiting: dict[str, list[tuple[str, list[str]]]] = {}
        #: Whatever the client's adapter has to remember.
        self.client_notes: dict[str, Any] = {}

    @property
    def context(self) -> Context:
        if self._agent not in self.contexts:
            self.clear_context()
        return self.contexts[self._agent]

    def clear_context(self) -> None:
        self.contexts[self._agent] = Context()

    def note_event(self, kind: str, source: str) -> None:
        self.last_kind, self.last_source, self.last_at = kind, source, time.time()

    def file(self, suffix: str) -> str:
        """The path of a file that belongs to this session and is pruned with it."""
        return self._project.shared(f"{FOLDER}/{self.id}.{suffix}")

    def open(self, wait: float = 0.5) -> Session:
        """Take the state for this event. Parallel hooks take turns, or go on without saving."""
        try:
            self._fd = files.lock(self.file("state"), wait)
        except OSError:
            self._project.log_error("opening the session state")
        return self.peek()

    @property
    def can_save(self) -> bool:
        return self._fd is not None

    def peek(self) -> Session:
        """Read the state with no lock, as commands do. State that is damaged is left out."""
        try:
            length, _, text = files.read_text(self.file("state")).partition(" ")
            # The length in front shows a file that was cut short or is not ours.
            if int(length) == len(text):
                self.restore(jsonio.loads(text))
        except (OSError, ValueError, TypeError, LookupError, AttributeError):
            pass
        return self

    def restore(self, stored: dict[str, Any]) -> None:
        if stored["version"] != _VERSION:
            return
        turn, contexts = Turn(), {agent: Context() for agent in stored["contexts"]}
        _fill(turn, stored["turn"])
        for agent, context in contexts.items():
            _fill(context, stored["contexts"][agent])
        _fill(self, {**stored, "id": self.id, "turn": turn, "contexts": contexts})

    def dumps(self) -> str:
        public = {name: value for name, value in vars(self).items() if name[0] != "_"}
        return jsonio.dumps({"version": _VERSION, **public})

    def save(self) -> None:
        # In place: replacing a file makes some file systems flush it, which costs milliseconds.
        if self._fd is not None:
            text = self.dumps()
            os.ftruncate(self._fd, os.write(self._fd, f"{len(text)} {text}".encode()))
            os.close(self._fd)
            self._fd = None


def _fill(state: object, stored: dict[str, Any]) -> None:
    """Set the attributes that the class declares. The others keep their defaults."""
    for name in vars(state):
        if name in stored and name[0] != "_":
            setattr(state, name, stored[name])


def safe_id(session_id: str) -> str:
    kept = (c if c.isascii() and (c.isalnum() or c in "-_") else "_" for c in session_id[:80])
    return "".join(kept) or "unknown"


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
