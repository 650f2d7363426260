"""Claude Code's payloads."""

from __future__ import annotations

from ..base import files, jsonio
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
            # A background command's outcome arrives only here.
            event.call = text.partition("<tool-use-id>")[2].partition("<")[0]
            if text.partition("</summary>")[0].endswith("completed (exit code 0)"):
                event.exit_code = 0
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
        mode = string(given, "edit_mode")
        old = "" if mode == "insert" else _cell(path, string(given, "cell_id"))
        return [Edit(path, "" if mode == "delete" else string(given, "new_source"), old)]
    if tool in ("Edit", "MultiEdit"):
        parts = given.get("edits") or [given]
        return [Edit(path, string(p, "new_string"), string(p, "old_string")) for p in parts]
    return []


def _cell(path: str, name: str) -> str:
    """The source of a notebook's cell, which the payload leaves out."""
    try:
        cells = enumerate(jsonio.loads(files.read_text(path))["cells"])
        return "".join(next(c["source"] for at, c in cells if name in (c.get("id"), f"cell-{at}")))
    except (OSError, ValueError, LookupError, TypeError, AttributeError, StopIteration):
        return ""


def _read_outcome(event: Event, payload: dict[str, Any]) -> None:
    """There is no exit-code field: a failure is another event, and some successes are not real."""
    if isinstance(payload.get("duration_ms"), int):
        event.duration = payload["duration_ms"] / 1000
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
