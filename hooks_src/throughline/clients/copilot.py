"""GitHub Copilot CLI. It has Claude Code's names for events and tools, but its own fields."""

from __future__ import annotations

import time

from ..base import jsonio
from . import Event, Reply, home, part, required, string
from .hook_json import (
    HookJsonClient,
    continue_turn,
    latest_entries,
    marked,
    newly_logged,
    note_answers,
    pass_over_echo,
    read_patch,
    read_search,
    valid,
    with_end,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from ..session.state import Session

_COMPACTED = b'{"type":"session.compaction_complete"'
#: What the client puts before a prompt, around a skill, and in a prompt of its own.
_PLAN_MODE = "[[PLAN]] "
_SKILL_OPENS, _SKILL_CLOSES = 'The user explicitly invoked the "', "</skill-context>"
_AUTOPILOT = "You have not yet marked the task as complete using the task_complete tool."
#: The log is written about a tenth of a second late. An event waits at most these seconds for it.
_LOG_WAIT = 0.5


class Copilot(HookJsonClient):
    name = "copilot"
    can_ask = True
    shows_notices = False
    read_tool, write_tool, replace_tool = "Read", "Write", "Edit"
    content_key, new_key, old_key = "file_text", "new_str", "old_str"
    path_key = "path"
    # Its start and its first prompt run at once, and a first start has every table to build.
    patience = 6.0

    def decode(self, payload: dict[str, Any]) -> Event:
        if "agentName" in payload and "hook_event_name" not in payload:
            payload = {**payload, "hook_event_name": "SubagentStart"}
        event = super().decode(payload)
        if event.agent:
            # A subagent has a session id of its own, and a Stop that ends no turn of the user's.
            event.session = string(payload, "parent_agent_id") or event.session
            if event.kind == "stop":
                event.kind = ""
        if event.source == "new":
            event.source = "startup"
        if event.kind == "prompt":
            event.text = _as_typed(event.text.removeprefix(_PLAN_MODE))
            event.from_user = event.from_user and not event.text.startswith(_AUTOPILOT)
            _read_notification(event)
        elif event.name == "PostToolUseFailure":
            # The tool could not run. A command that ran and failed is a PostToolUse.
            event.kind = "aside"
        else:
            _read_tool(event, payload)
        return event

    def follow(self, event: Event, session: Session) -> None:
        if event.agent:
            return
        log = event.log or f"{home(self.name)}/session-state/{session.id}/events.jsonl"
        pass_over_echo(event, session)
        if event.kind == "prompt" and session.last_kind == "stop" and _is_reason(event.text, log):
            continue_turn(event, session)
        _start_once(event, session)
        if event.kind == "stop":
            # It is worth a wait only where a claim, or a promise to remember, is to be expected.
            turn = session.turn
            is_awaited = turn.edited or turn.spans or turn.nudged
            event.text = _last_words(log, _LOG_WAIT if is_awaited else 0)
        elif event.takes_context and _was_compacted(newly_logged(log, session)):
            session.context.start_due = session.context.start_due or "compact"

    def encode(self, event: Event, reply: Reply) -> dict[str, Any]:
        """Everything goes at the top level: nested context is dropped."""
        if event.kind == "stop":
            return {"decision": "block", "reason": marked(reply.block)} if reply.block else {}
        if reply.block:
            # A denied tool has no result for context to follow.
            reason = valid("\n".join([reply.block, *reply.context]))
            return {"permissionDecision": "deny", "permissionDecisionReason": reason}
        answer: dict[str, Any] = {}
        if reply.question:
            answer.update(permissionDecision="ask", permissionDecisionReason=valid(reply.question))
        if reply.context:
            answer["additionalContext"] = valid("\n".join(reply.context))
        return answer


CLIENT = Copilot()


def _as_typed(prompt: str) -> str:
    """`/skill words` arrives as the skill's whole text, with the words at its end."""
    if not (prompt.startswith(_SKILL_OPENS) and prompt.endswith(_SKILL_CLOSES)):
        return prompt
    name = prompt.removeprefix(_SKILL_OPENS).partition('"')[0]
    _, has_words, words = prompt.removesuffix(_SKILL_CLOSES).rpartition("\nARGUMENTS: ")
    return f"{name} {words.strip()}" if has_words else name


def _read_tool(event: Event, payload: dict[str, Any]) -> None:
    tool, given = string(payload, "tool_name"), payload.get("tool_input")
    result = string(payload.get("tool_result"), "text_result_for_llm")
    if tool == "Bash":
        event.command = required(given, "command")
        _read_outcome(event, result)
        if event.exit_code is None and _shell_id(result):
            # After half a minute the agent gets its turn back. The output so far proves nothing.
            event.call, event.output = _shell_id(result), ""
    elif tool in ("read_bash", "read_powershell"):
        _read_outcome(event, result)
        if event.exit_code is not None:
            event.call = _shell_id(result)
    elif tool == "AskUserQuestion" and result.startswith(("User responded:", "User selected:")):
        question = string(given, "question") or string(given, "message")
        note_answers(event, [(question, result.partition(":")[2].strip())])
    elif tool == "Grep":
        read_search(event, "files_with_matches")
    elif tool == "Edit" and isinstance(given, str):
        event.edits = read_patch(given, event)
    else:
        CLIENT.read_file_tool(event, tool)


def _read_outcome(event: Event, result: str) -> None:
    """The last line has the exit code, and a number that differs from one run to the next."""
    output, _, last = result.rstrip().rpartition("\n")
    code = last.partition(" completed with exit code ")[2].removesuffix(">")
    if last.startswith("<shellId: ") and code.removeprefix("-").isdecimal():
        event.output, event.exit_code = output, int(code)
    else:
        event.output = result
    if result.startswith("Output too large to read at once"):
        # Only a preview follows the name of the file that has it all.
        saved = result.partition("\n")[0].partition(" Saved to: ")[2]
        if "copilot-tool-output" in saved:
            event.output = with_end(event.output.partition(" chars):\n")[2], saved)


def _read_notification(event: Event) -> None:
    """The end of a command that went on, if the agent has not asked for it, comes as a prompt."""
    if not event.from_user and event.text.startswith("<system_notification>\nShell command "):
        event.call = _shell_id(event.text)
        if event.text.endswith(") has completed successfully.\n</system_notification>"):
            event.exit_code = 0


def _shell_id(text: str) -> str:
    _, found, rest = text.rpartition("shellId: ")
    return rest.partition(" ")[0].rstrip(">)") if found else ""


def _start_once(event: Event, session: Session) -> None:
    """Whichever comes first, the start or the first prompt, starts the session."""
    notes = session.client_notes
    if event.kind == "start":
        if notes.get("started_by") == "prompt":
            event.kind, event.takes_context = "aside", False
        notes["started_by"] = "start"
    elif event.kind == "prompt" and "started_by" not in notes:
        if session.ended and not event.from_user:
            # Without a terminal, each turn ends the session, and autopilot goes on with no start.
            session.ended = ""
        else:
            session.context.start_due = "resume" if session.ended else "startup"
        notes["started_by"] = "prompt"
    elif event.kind == "end":
        notes.pop("started_by", None)


def _last_words(log: str, seconds: float) -> str:
    """Only the log has them. It has caught up once it ends in them, or in this Stop."""
    for latest in _await_entries(log, seconds):
        if _is_stop(latest):
            latest = next((entry for entry in _turn_entries(log) if not _is_stop(entry)), None)
            return string(part(latest, "data"), "content")
        data = part(latest, "data")
        if latest["type"] == "assistant.message" and not part(data, "toolRequests"):
            return string(data, "content")
    return ""


def _is_reason(prompt: str, log: str) -> bool:
    """Whether the prompt is what another tool's hook answered at the Stop just before it."""
    if next(_turn_entries(log), None) is None:
        return False
    for latest in _await_entries(log, _LOG_WAIT):
        if latest["type"] == "hook.end":
            reason = string(part(part(latest, "data"), "output"), "reason")
            return bool(reason) and reason in prompt
    return False


def _await_entries(log: str, seconds: float) -> Iterator[Any]:
    """The log's last entry, read again and again for at most this long."""
    deadline = time.monotonic() + seconds
    while True:
        if latest := next(_turn_entries(log), None):
            yield latest
        if time.monotonic() >= deadline:
            return
        time.sleep(0.01)


def _turn_entries(log: str) -> Iterator[Any]:
    """The main agent's messages and Stops, the last first."""
    messages = ("user.message", "assistant.turn_start", "assistant.message")
    for entry in latest_entries(log, '"type"'):
        if (string(entry, "type") in messages or _is_stop(entry)) and not entry.get("agentId"):
            yield entry


def _is_stop(entry: Any) -> bool:
    return string(part(entry, "data"), "hookType") == "agentStop"


def _was_compacted(logged: bytes) -> bool:
    """No event follows a compaction, but the log has a line for it."""
    if _COMPACTED not in logged:
        return False
    lines = [line for line in logged.split(b"\n") if line.startswith(_COMPACTED)]
    entries = [jsonio.loads(line.decode("utf-8", "replace")) for line in lines]
    return any(part(e.get("data"), "success") and not e.get("agentId") for e in entries)
