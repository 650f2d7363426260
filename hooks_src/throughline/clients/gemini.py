"""Gemini CLI: its payloads, and what only its log tells."""

from __future__ import annotations

import os

from ..base import jsonio
from . import Event, Reply, part, required, string
from .hook_json import (
    HookJsonClient,
    continue_turn,
    latest_entries,
    log_tail,
    marked,
    newly_logged,
    note_answers,
    pass_over_echo,
    read_search,
    start_unannounced,
    valid,
    without_additions,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..session.state import Session

_KINDS = {
    "SessionStart": "start",
    "BeforeAgent": "prompt",
    "BeforeTool": "before_tool",
    "AfterTool": "after_tool",
    "AfterAgent": "stop",
    "SessionEnd": "end",
}
#: In the log: a message, the two ways in which messages are dropped, and a compaction's start.
_MESSAGE = b'{"id":"'
_REWIND, _REMOVAL = b'{"$rewindTo"', b'"removeIds":['
_COMPACTION = b'{"$set":{"sessionId"'
_BRIEF = b"<hook_context>Throughline: this project's memory"
#: Bytes that are read from the end of the list of what the user has typed.
_TYPED_TAIL = 100_000


class Gemini(HookJsonClient):
    name = "gemini"
    kinds = _KINDS
    read_tool, write_tool, replace_tool = "read_file", "write_file", "replace"
    everywhere_key = "allow_multiple"
    # `stop_hook_active` is false again once the agent that was sent back has used a tool.
    marks_continued = False

    def decode(self, payload: dict[str, Any]) -> Event:
        event = super().decode(payload)
        failed = bool(part(payload.get("tool_response"), "error"))
        # Context at a start would cost the first prompt its place in a resumed history.
        event.takes_context = event.kind in ("prompt", "after_tool") and not failed
        if event.kind == "prompt":
            event.text = without_additions(event.text)
        elif event.kind == "stop":
            event.text = _last_words(event.log, string(payload, "prompt_response"))
        else:
            _read_tool(event, payload, failed)
        return event

    def follow(self, event: Event, session: Session) -> None:
        start_unannounced(event, session, "startup")
        pass_over_echo(event, session)
        if event.kind == "prompt":
            _compare_with_typed(event, session)
        if not event.takes_context:
            return
        # No event follows a compaction, a rewind, or a prompt that failed and was taken back.
        logged = newly_logged(event.log, session)
        if (_REWIND in logged or _REMOVAL in logged) and not _holds_brief(log_tail(event.log)):
            source = "compact" if _COMPACTION in logged else "clear"
            session.context.start_due = session.context.start_due or source

    def encode(self, event: Event, reply: Reply) -> dict[str, Any]:
        answer: dict[str, Any] = {}
        if reply.block and event.kind == "stop":
            answer.update(decision="block", reason=marked(reply.block))
        elif reply.block:
            answer.update(decision="deny", reason=valid(reply.block))
        if reply.context:
            context = {"additionalContext": valid("\n".join(reply.context))}
            answer["hookSpecificOutput"] = {"hookEventName": event.name, **context}
        if reply.notices:
            answer["systemMessage"] = valid("\n".join(reply.notices))
        return answer


CLIENT = Gemini()


def _read_tool(event: Event, payload: dict[str, Any], failed: bool) -> None:
    tool, given = string(payload, "tool_name"), payload.get("tool_input")
    if tool == "run_shell_command":
        event.command = required(given, "command")
        event.cwd = event.absolute(string(given, "dir_path"))
        if event.kind == "after_tool":
            _read_outcome(event, payload.get("tool_response"), failed)
    elif tool == "ask_user":
        _read_answers(event, given, string(payload.get("tool_response"), "llmContent"))
    elif failed:
        event.kind = "aside"
    elif tool in ("grep_search", "search_file_content", "read_many_files"):
        read_search(event, any_case=not part(event.raw_input, "case_sensitive"))
    else:
        CLIENT.read_file_tool(event, tool)


def _read_outcome(event: Event, result: Any, failed: bool) -> None:
    """The exit code is a line after the output, and only a failure has that line."""
    text = required(result, "llmContent").removeprefix("<untrusted_context>\n")
    event.output = text = text.partition("\n</untrusted_context>")[0]
    if not text.startswith("Output: "):
        return
    lines = text.removeprefix("Output: ").split("\n")
    while lines[1:] and lines[-1].startswith(("Process Group PGID: ", "Background PIDs: ")):
        lines.pop()
    label, _, value = lines[-1].partition(": ")
    # The command may itself have printed such a line.
    twice = len(lines) > 1 and lines[-2].endswith(lines[-1])
    if label not in ("Exit Code", "Signal") or (_shown(result).endswith(lines[-1]) and not twice):
        event.exit_code = None if failed else 0
    elif lines.pop().startswith("Exit Code") and value.removeprefix("-").isdecimal():
        event.exit_code = int(value)
    event.output = "" if lines == ["(empty)"] else "\n".join(lines)


def _shown(result: Any) -> str:
    """The bare output. In a terminal it is the screen, as lines of styled pieces."""
    shown = part(result, "returnDisplay") or ""
    if isinstance(shown, list):
        shown = "".join(string(piece, "text") for line in shown for piece in line)
    return str(shown).rstrip()


def _read_answers(event: Event, given: Any, result: str) -> None:
    if result.startswith('{"answers"'):
        answers = jsonio.loads(result)["answers"]
        asked = [string(question, "question") for question in given["questions"]]
        note_answers(event, [(ask, string(answers, str(at))) for at, ask in enumerate(asked)])


def _compare_with_typed(event: Event, session: Session) -> None:
    """The terminal lists each line that is typed, before it expands or sends it.

    A run with no terminal lists nothing, and there a prompt is taken as it comes.
    """
    listing = os.path.join(os.path.dirname(os.path.dirname(event.log)), "logs.json")
    _, found, rest = log_tail(listing, _TYPED_TAIL).rpartition(b"\n  {\n")
    try:
        typed = jsonio.loads((b"[" + found + rest).decode())[0]
    except (ValueError, IndexError):
        return
    notes, line, when = session.client_notes, string(typed, "message"), string(typed, "timestamp")
    if when == notes.get("typed_at") and session.last_kind == "stop":
        # Nothing has been typed since the turn began, so another tool's hook sent this.
        continue_turn(event, session)
        return
    # Told by the time, since after `/clear` lines are still listed under the old session's id.
    is_new = os.path.getmtime(listing) > session.last_at
    if is_new and line.startswith("/"):
        event.text = line
    notes["typed_at"] = when if is_new and line == event.text.strip() else None


def _last_words(log: str, whole_turn: str) -> str:
    """The payload has all that the agent said in the turn. The log has its last message."""
    for entry in latest_entries(log, '"type":"gemini"'):
        last = string(entry, "content").strip()
        return last if last and whole_turn.rstrip().endswith(last) else whole_turn
    return whole_turn


def _holds_brief(log: bytes) -> bool:
    """Whether a message with the brief is left, after all that the log says was dropped."""
    has_brief: dict[str, bool] = {}
    for line in log.split(b"\n"):
        if line.startswith(_MESSAGE):
            name = line[len(_MESSAGE) : line.find(b'"', len(_MESSAGE))].decode()
            has_brief[name] = _BRIEF in line
        elif line.startswith(_REWIND):
            first_dropped = string(jsonio.loads(line.decode()), "$rewindTo")
            while has_brief and has_brief.popitem()[0] != first_dropped:
                pass
        elif line.startswith(b'{"$patch"') and _REMOVAL in line:
            for name in jsonio.loads(line.decode())["$patch"].get("removeIds", ()):
                has_brief.pop(name, None)
    return any(has_brief.values())
