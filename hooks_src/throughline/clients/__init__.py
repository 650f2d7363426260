"""The seam between Throughline and a coding agent's client.

A client's module turns its payloads into an `Event`, and a `Reply` into what it reads. Nothing
outside this folder knows a payload, or names a client.
"""

from __future__ import annotations

import os

from ..base import VENDORED, files, jsonio

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..session.state import Session


class Edit:
    """A change to one file. With `whole`, `added` replaces whatever the file held."""

    def __init__(self, path: str, added: str = "", removed: str = "", whole: bool = False) -> None:
        self.path, self.added, self.removed, self.whole = path, added, removed, whole
        self.deleted = False
        self.moved_to = ""
        #: Whether `added` replaces every copy of `removed`, and not only the first.
        self.everywhere = False


class Event:
    """What happened, in terms that hold for every client. Paths are absolute."""

    def __init__(self, kind: str, session: str, cwd: str) -> None:
        #: "start", "prompt", "before_tool", "after_tool", "stop", "end" or "aside";
        #: "" for an event that is of no interest.
        self.kind = kind
        #: The client's own name for the event, which is only ever shown or echoed.
        self.name = kind
        self.session = session
        #: The subagent that the event belongs to; "" for the main agent.
        self.agent = ""
        self.turn = ""
        self.cwd = os.path.normpath(files.native(cwd)) if cwd else os.getcwd()
        #: The folder that the session works in, where that can differ from the hook's own.
        self.workspace = ""
        #: Why a session starts ("startup", "resume", "clear" or "compact") or ends.
        self.source = ""
        #: Whether context that is given in reply reaches the model. If not, it waits.
        self.takes_context = kind in ("start", "prompt", "before_tool", "after_tool")
        #: The file in which the client logs the session.
        self.log = ""

        #: A prompt, the user's answers to a question, or the agent's last words at Stop.
        self.text = ""
        self.from_user = False
        #: At Stop: a hook has already sent the agent back in this turn.
        self.continued = False

        #: The id that ties a tool's outcome to its start.
        self.call = ""
        self.edits: list[Edit] = []
        #: A file that the tool reads.
        self.read = ""
        #: For a search tool that is about to print what files hold: the words of the same `rg`.
        self.search: list[str] = []
        #: A shell line that is about to run or has run, and "sh" or "powershell".
        self.command = ""
        self.dialect = "powershell" if os.name == "nt" else "sh"
        #: The command only waits for something, and no event will tell how it ended.
        self.waits = False
        #: After a command: what it printed, and its exit code, which is None where it is not known.
        self.output = ""
        self.exit_code: int | None = None
        #: How many seconds it ran, without any wait for the user's approval; None if not known.
        self.duration: float | None = None
        #: The tool's input as the client sent it. Scripts read `given`.
        self.raw_input: Any = None

    @property
    def given(self) -> str:
        """For a tool that is no command, edit or read: every text in its input, one a line."""
        if self.command or self.edits or self.read:
            return ""
        texts, pending = [], [self.raw_input]
        while pending:
            value = pending.pop()
            if isinstance(value, str):
                texts.append(value)
            elif isinstance(value, (dict, list)):
                pending.extend(reversed(value.values() if isinstance(value, dict) else value))
        return "\n".join(texts)

    def absolute(self, path: str) -> str:
        return os.path.normpath(os.path.join(self.cwd, files.native(path)))


class Reply:
    """What a hook has to say. It starts silent. `ids` are the records that a text cites."""

    def __init__(self, budget: int) -> None:
        #: Bytes of context that may still be added.
        self.room = budget
        self.context: list[str] = []
        self.notices: list[str] = []
        #: Before a tool, why it is denied; at Stop, why the agent must go on.
        self.block = ""
        #: Before a tool: why the user must approve it first. A denial outranks it.
        self.question = ""
        #: For the receipt: the records that were cited, and how many items did not fit.
        self.cited: list[str] = []
        self.left_out = 0
        self._context_ids: list[list[str]] = []

    def tell_agent(self, text: str, ids: list[str] | None = None) -> bool:
        """Add context if it fits whole, and say whether it did."""
        cost = len(text.encode("utf-8", "replace")) + 1
        if cost > self.room:
            self.left_out += 1
            return False
        self.room -= cost
        self.context.append(text)
        self._context_ids.append(ids or [])
        self.cited += ids or []
        return True

    def take_back_context(self) -> list[tuple[str, list[str]]]:
        """Each text with its ids. The reply then neither gives nor cites them."""
        taken = list(zip(self.context, self._context_ids))
        for _, ids in taken:
            for record_id in ids:
                self.cited.remove(record_id)
        self.context, self._context_ids = [], []
        return taken

    def tell_user(self, text: str) -> None:
        self.notices.append(text)

    def deny(self, reason: str, ids: list[str] | None = None) -> None:
        """Before a tool: it must not run. The first reason stands."""
        if not self.block:
            self.block = reason
            self.cited += ids or []

    def ask(self, reason: str, ids: list[str] | None = None) -> None:
        """Before a tool: the user decides whether it runs. Only where `Client.can_ask`."""
        if not (self.block or self.question):
            self.question = reason
            self.cited += ids or []

    def send_back(self, reason: str, ids: list[str] | None = None) -> None:
        """At Stop: the agent must go on. It hears every reason."""
        self.block = f"{self.block}\n{reason}" if self.block else reason
        self.cited += ids or []


class Client:
    """What one client does differently. Its plain facts are its row in `clients.json`."""

    name = ""
    #: Whether a compaction's start event can follow a resume's within one and the same context.
    queues_starts = False
    #: Whether a hook can have the client ask the user before a tool runs.
    can_ask = False
    #: Whether a hook can show the user a notice. If not, the agent is asked to pass it on.
    shows_notices = True
    #: Whether `Event.continued` can be relied on. If not, only the saved turn prevents a loop.
    marks_continued = True
    #: Seconds that an event waits for another of its session to end.
    patience = 0.5
    #: What a hook prints when it has nothing to say.
    silence = ""

    def borrower(self, payload: dict[str, Any]) -> str:
        """The name of another client that has run this one's entries, or ""."""
        return ""

    def decode(self, payload: dict[str, Any]) -> Event:
        raise NotImplementedError

    def follow(self, event: Event, session: Session) -> None:
        """Work out what the payload does not say, from what has gone before in the session."""

    def encode(self, event: Event, reply: Reply) -> dict[str, Any]:
        raise NotImplementedError

    def diagnose(self, root: str, main_root: str, sessions: set[str]) -> list[str]:
        """For `doctor`: why the hooks do not fire. `sessions` are those in which they have."""
        return []


def load(name: str) -> Client:
    """The client of this name. ImportError if the project was not set up for it."""
    if not name.isidentifier():
        raise ImportError(f'"{name}" is not the name of a client')
    client: Client = __import__(f"{__name__}.{name}", fromlist=["CLIENT"]).CLIENT
    return client


def sender(name: str, payload: dict[str, Any]) -> Client:
    """The client that sent a payload to the entries of the client of this name."""
    client = load(name)
    borrower = client.borrower(payload)
    return load(borrower) if borrower else client


def has_own_entries(name: str, root: str) -> bool:
    entries = files.read_text(os.path.join(root, facts()[name]["settings"]))
    return f"{VENDORED}/hook.py" in entries


def facts() -> dict[str, dict[str, Any]]:
    """Each client's row, whether or not the project has chosen it."""
    path = os.path.join(os.path.dirname(__file__), "clients.json")
    rows: dict[str, dict[str, Any]] = jsonio.loads(files.read_text(path))
    return rows


def chosen(settings: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """The rows of the clients that a project's settings choose."""
    return {name: row for name, row in facts().items() if name in settings.get("clients", ())}


def home(name: str) -> str:
    """The folder in which a client keeps its settings and its logs for this user."""
    row = facts()[name]
    usual = os.path.expanduser(f"~/{row['home']}")
    return os.environ.get(row["home_variable"] or "") or usual


def string(mapping: Any, key: str) -> str:
    """A text field of a payload; "" where it is absent or of another type."""
    value = mapping.get(key) if isinstance(mapping, dict) else None
    return value if isinstance(value, str) else ""


def required(mapping: Any, key: str) -> str:
    """A text field without which the event cannot be understood."""
    value = part(mapping, key)
    if not isinstance(value, str):
        raise ValueError(f'its "{key}" is missing, or is not text')
    return value


def part(mapping: Any, key: str) -> Any:
    """Any field of a payload; None where it is absent."""
    return mapping.get(key) if isinstance(mapping, dict) else None
