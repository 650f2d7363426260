"""Claude Code's payloads."""

from __future__ import annotations

from . import Edit, Event, string

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def decode(payload: dict[str, Any]) -> Event:
    event = Event("claude", payload)
    # After EnterWorktree the main checkout's hook goes on running, for the worktree's records.
    event.workspace = event.cwd
    given = payload.get("tool_input")
    if event.kind == "prompt":
        text = event.text.strip()
        if text.startswith("<task-notification>") and text.endswith("</task-notification>"):
            event.from_user = False
    elif event.tool in ("Bash", "PowerShell", "Monitor"):
        event.command = string(given, "command")
        event.dialect = "powershell" if event.tool == "PowerShell" else "sh"
        if event.kind == "after_tool":
            _read_outcome(event, payload)
    elif event.tool == "Read":
        event.read = event.absolute(string(given, "file_path"))
    elif event.tool == "AskUserQuestion" and event.kind == "after_tool":
        answers = payload["tool_response"].get("answers") or {}
        event.text = "\n".join(f"[asked: {ask}] {answer}" for ask, answer in answers.items())
        event.from_user = bool(answers)
    elif path := string(given, "file_path") or string(given, "notebook_path"):
        event.edits = _edits(event.tool, event.absolute(path), given)
    return event


def _edits(tool: str, path: str, given: Any) -> list[Edit]:
    if tool == "Write":
        return [Edit(path, string(given, "content"), whole=True)]
    if tool == "NotebookEdit":
        return [Edit(path, string(given, "new_source"))]
    if tool in ("Edit", "MultiEdit"):
        parts = given.get("edits") or [given]
        return [Edit(path, string(p, "new_string"), string(p, "old_string")) for p in parts]
    return []


def _read_outcome(event: Event, payload: dict[str, Any]) -> None:
    """There is no exit-code field: a failure is another event, and some successes are not real."""
    if event.name == "PostToolUseFailure":
        first, _, event.output = string(payload, "error").partition("\n")
        code = first.removeprefix("Exit code ")
        if code.isdecimal() and not payload.get("is_interrupt"):
            event.exit_code = int(code)
        return
    result = payload.get("tool_response")
    if isinstance(result, dict):
        event.output = string(result, "stdout") + string(result, "stderr")
        doubts = ("backgroundTaskId", "interrupted", "returnCodeInterpretation", "exitMeaning")
        if event.tool != "Monitor" and not any(result.get(doubt) for doubt in doubts):
            event.exit_code = 0
