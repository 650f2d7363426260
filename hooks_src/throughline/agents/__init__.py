"""The neutral event and reply. One module a client translates its payloads to and from these."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_KINDS = {
    "SessionStart": "start",
    "SubagentStart": "start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before_tool",
    "PostToolUse": "after_tool",
    "PostToolUseFailure": "after_tool",
    "Stop": "stop",
    "SessionEnd": "end",
}


class Edit:
    """A change to one file. With `whole`, `added` replaces whatever the file held."""

    def __init__(self, path: str, added: str = "", removed: str = "", whole: bool = False) -> None:
        self.path, self.added, self.removed, self.whole = path, added, removed, whole
        self.deleted = False
        self.moved_to = ""


class Event:
    """What happened, in terms that hold for every client. Paths are absolute."""

    #: The user's words at a prompt, or their answers to a question; the agent's last words at Stop.
    text = ""
    from_user = False
    #: A shell line that is about to run or has run, and "sh" or "powershell".
    command = ""
    dialect = "sh"
    #: A file that the tool reads.
    read = ""
    #: After a command: what it printed, and its exit code, which is None where it is not known.
    output = ""
    exit_code: int | None = None
    #: How many seconds it ran, without any wait for the user's approval; None if not known.
    duration: float | None = None
    #: Whether a compaction's start event can follow a resume's within one and the same context.
    queues_starts = False

    def __init__(self, client: str, payload: dict[str, Any]) -> None:
        self.client = client
        self.name = string(payload, "hook_event_name")
        self.kind = _KINDS.get(self.name, "")
        self.session = string(payload, "session_id")
        self.agent = string(payload, "agent_id")
        self.cwd = string(payload, "cwd") or os.getcwd()
        self.model = string(payload, "model")
        self.turn = string(payload, "prompt_id") or string(payload, "turn_id")
        self.tool = string(payload, "tool_name")
        self.call = string(payload, "tool_use_id")
        #: Why a session starts or ends.
        self.source = string(payload, "source") or string(payload, "reason")
        #: At Stop: a hook has already sent the agent back in this turn.
        self.continued = bool(payload.get("stop_hook_active"))
        self.edits: list[Edit] = []
        #: The folder that the session works in, where that can differ from the hook's own.
        self.workspace = ""
        if self.kind == "prompt":
            self.text = string(payload, "prompt")
            self.from_user = not self.agent
        elif self.kind == "stop":
            self.text = string(payload, "last_assistant_message")

    def absolute(self, path: str) -> str:
        return os.path.normpath(os.path.join(self.cwd, path))


class Reply:
    """What a hook has to say. It starts silent."""

    def __init__(self, budget: int) -> None:
        #: Bytes of context that may still be added.
        self.room = budget
        self.context: list[str] = []
        self.notices: list[str] = []
        #: Before a tool, why it is denied; at Stop, why the agent must go on.
        self.block = ""
        #: How many items did not fit, for the receipt.
        self.left_out = 0

    def tell_agent(self, text: str) -> bool:
        """Add context if it fits whole, and say whether it did."""
        cost = len(text.encode("utf-8", "replace")) + 1
        if cost > self.room:
            self.left_out += 1
            return False
        self.room -= cost
        self.context.append(text)
        return True

    def tell_user(self, text: str) -> None:
        self.notices.append(text)


def string(mapping: Any, key: str) -> str:
    """A text field of a payload; "" where it is absent or of another type."""
    value = mapping.get(key) if isinstance(mapping, dict) else None
    return value if isinstance(value, str) else ""


def encode(event: Event, reply: Reply) -> dict[str, Any]:
    """The JSON that both clients accept. Codex discards a reply that has any other field."""
    answer: dict[str, Any] = {}
    specific = {}
    if reply.context and event.kind not in ("stop", "end"):
        specific["additionalContext"] = _valid("\n".join(reply.context))
    if reply.block and event.kind == "before_tool":
        specific.update(permissionDecision="deny", permissionDecisionReason=_valid(reply.block))
    elif reply.block and event.kind == "stop" and not event.continued:
        answer.update(decision="block", reason=_valid(reply.block))
    if specific:
        answer["hookSpecificOutput"] = {"hookEventName": event.name, **specific}
    if reply.notices:
        answer["systemMessage"] = _valid("\n".join(reply.notices))
    return answer


def _valid(text: str) -> str:
    # One lone surrogate would make a client reject the whole reply.
    return text.encode("utf-8", "replace").decode()
