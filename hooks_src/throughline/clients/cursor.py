"""Cursor, from its documentation and others' reports: it cannot be run without an account."""

from __future__ import annotations

from ..base import jsonio
from . import Edit, Event, Reply, part, required, string
from .hook_json import (
    KINDS,
    HookJsonClient,
    latest_entries,
    marked,
    pass_over_echo,
    read_patch,
    read_search,
    start_unannounced,
    valid,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..session.state import Session

_KINDS = {
    "sessionStart": "start",
    "beforeSubmitPrompt": "prompt",
    "preToolUse": "before_tool",
    "postToolUse": "after_tool",
    "postToolUseFailure": "after_tool",
    "afterAgentResponse": "aside",
    "preCompact": "aside",
    "stop": "stop",
    "sessionEnd": "end",
}
#: Characters of the agent's last message that wait for Stop.
_WORDS_KEPT = 20_000
_NO_PAYLOAD = (
    "none arrived. Cursor's CLI and its app on Windows need entries of their own: "
    "run `throughline update` with cursor among the clients"
)


class Cursor(HookJsonClient):
    name = "cursor"
    # Its documentation does not say whose names the events have when it runs Claude Code's entries.
    kinds = KINDS | _KINDS
    shows_notices = False
    # `Write` may also stand for any other tool that edits.
    read_tool, write_tool, replace_tool = "Read", "Write", "StrReplace"
    harmless_tools = ("Grep", "WebFetch", "WebSearch")
    # `loop_count` may count across turns, and would then stop every send-back after the first.
    marks_continued = False
    # The first prompt does not wait for the start.
    patience = 6.0
    # Some versions are reported to deny a tool when its hook prints no JSON. This allows nothing.
    silence = "{}"

    def decode(self, payload: dict[str, Any]) -> Event:
        if not payload:
            raise ValueError(_NO_PAYLOAD)
        event = super().decode(payload)
        event.session = string(payload, "conversation_id") or event.session
        event.takes_context = self.kinds.get(event.name) in ("start", "after_tool")
        if isinstance(payload.get("duration"), (int, float)):
            event.duration = payload["duration"] / 1000
        if event.kind == "start":
            event.source = "startup"
        elif event.kind == "aside":
            event.text = string(payload, "text")
        elif event.kind == "stop" and string(payload, "status") in ("aborted", "error"):
            # The user has stopped the agent, or it broke down: it must not be sent back.
            event.continued = True
        elif string(payload, "failure_type") == "permission_denied":
            # The tool never ran.
            event.kind = "aside"
        else:
            _read_tool(event, payload)
        return event

    def follow(self, event: Event, session: Session) -> None:
        notes = session.client_notes
        # A cloud agent has no start. Its brief follows its prompt, as after a compaction.
        start_unannounced(event, session, "compact")
        if event.name == "preCompact":
            session.context.start_due = "compact"
        if event.name == "afterAgentResponse":
            from ..base.secrets import redact

            notes["last_words"] = redact(event.text[-_WORDS_KEPT:])
        elif event.kind == "stop":
            event.text = notes.pop("last_words", "") or _last_words(event.log)
        elif event.kind == "prompt":
            notes.pop("last_words", None)
            pass_over_echo(event, session)

    def encode(self, event: Event, reply: Reply) -> dict[str, Any]:
        """Only the fields that each event documents: any other answer may block the tool."""
        if reply.block and event.kind == "stop":
            return {"followup_message": marked(reply.block)}
        if reply.block:
            reason = valid(reply.block)
            return {"permission": "deny", "agent_message": reason, "user_message": reason}
        return {"additional_context": valid("\n".join(reply.context))} if reply.context else {}


CLIENT = Cursor()


def _read_tool(event: Event, payload: dict[str, Any]) -> None:
    tool, given = string(payload, "tool_name"), payload.get("tool_input")
    failed = event.name.endswith("Failure")
    path = string(given, "file_path") or string(given, "path")
    if tool == "Shell":
        event.command = required(given, "command")
        event.cwd = event.absolute(string(given, "working_directory") or string(given, "cwd"))
        if failed:
            _read_failure(event, payload)
        else:
            _read_outcome(event, string(payload, "tool_output"))
    elif failed:
        return
    elif tool == "Grep":
        read_search(event)
    elif tool in ("ApplyPatch", "Write") and not path and "*** Begin Patch" in event.given:
        event.edits = read_patch(event.given, event)
    elif tool == "Delete" and path:
        event.edits = [Edit(event.absolute(path), whole=True)]
        event.edits[0].deleted = True
    elif path and string(given, "contents"):
        event.edits = [Edit(event.absolute(path), string(given, "contents"), whole=True)]
    else:
        CLIENT.read_file_tool(event, tool)


def _read_outcome(event: Event, output: str) -> None:
    try:
        result = jsonio.loads(output)
    except ValueError:
        event.output = output
        return
    event.output = "".join(string(result, key) for key in ("output", "stdout", "stderr"))
    code = part(result, "exitCode")
    event.exit_code = code if isinstance(code, int) else None


def _read_failure(event: Event, payload: dict[str, Any]) -> None:
    """It gives no exit code, so any failure of the command's own counts as 1."""
    event.output = string(payload, "error_message")
    if string(payload, "failure_type") == "error" and not payload.get("is_interrupt"):
        event.exit_code = 1


def _last_words(log: str) -> str:
    """Claude Code's entries have no event that brings the agent's message."""
    for entry in latest_entries(log, '"role"'):
        blocks = part(part(entry, "message"), "content")
        if string(entry, "role") == "assistant" and isinstance(blocks, list):
            return "\n".join(string(block, "text") for block in blocks)
        break
    return ""
