"""Claude Code: its payloads, and why its hooks may not fire."""

from __future__ import annotations

import os

from ..base import VENDORED, files, jsonio
from . import Edit, Event, home, required, string
from .hook_json import HookJsonClient, note_answers, read_search, with_end

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Claude(HookJsonClient):
    name = "claude"
    can_ask = True
    read_tool, write_tool, replace_tool = "Read", "Write", "Edit"

    def borrower(self, payload: dict[str, Any]) -> str:
        """Told by the payload: a client started inside another inherits that one's variables."""
        if "cursor_version" in payload or "conversation_id" in payload:
            return "cursor"
        if not payload and "CURSOR_VERSION" in os.environ:
            return "cursor"
        # Claude Code sends no time, and names a log that is called after the session.
        log = os.path.basename(string(payload, "transcript_path"))
        return "copilot" if "timestamp" in payload and log in ("", "events.jsonl") else ""

    def decode(self, payload: dict[str, Any]) -> Event:
        event = super().decode(payload)
        # After EnterWorktree the main checkout's hook goes on running, for the worktree's records.
        event.workspace = event.cwd
        tool, given = string(payload, "tool_name"), payload.get("tool_input")
        if event.kind == "prompt":
            _read_notification(event)
        elif tool in ("Bash", "PowerShell", "Monitor"):
            # A monitor may watch a socket instead.
            event.command = (string if tool == "Monitor" else required)(given, "command")
            event.dialect = "powershell" if tool == "PowerShell" else "sh"
            event.waits = tool == "Monitor"
            if event.kind == "after_tool":
                _read_outcome(event, payload)
        elif tool == "AskUserQuestion" and event.kind == "after_tool":
            note_answers(event, (payload["tool_response"].get("answers") or {}).items())
        elif tool == "Grep":
            read_search(event, "files_with_matches")
        elif tool == "NotebookEdit":
            event.edits = [_notebook_edit(event.absolute(string(given, "notebook_path")), given)]
        else:
            self.read_file_tool(event, tool.removeprefix("Multi"))
        return event

    def diagnose(self, root: str, main_root: str, sessions: set[str]) -> list[str]:
        return _switched_off(root) + _started_in_subfolder(root, sessions)


CLIENT = Claude()


def _read_notification(event: Event) -> None:
    """A background command's outcome arrives only as a prompt, which is not the user's."""
    text = event.text.strip()
    if text.startswith("<task-notification>") and not event.from_user:
        event.call = text.partition("<tool-use-id>")[2].partition("<")[0]
        if text.partition("</summary>")[0].endswith("completed (exit code 0)"):
            event.exit_code = 0


def _notebook_edit(path: str, given: Any) -> Edit:
    mode = string(given, "edit_mode")
    old = "" if mode == "insert" else _cell(path, string(given, "cell_id"))
    return Edit(path, "" if mode == "delete" else string(given, "new_source"), old)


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
        if saved := string(result, "persistedOutputPath"):
            event.output = with_end(event.output, saved)
        doubts = ("backgroundTaskId", "interrupted", "returnCodeInterpretation", "exitMeaning")
        if not event.waits and not any(result.get(doubt) for doubt in doubts):
            event.exit_code = 0


def _switched_off(root: str) -> list[str]:
    import re

    paths = [
        os.path.join(root, ".claude", "settings.json"),
        os.path.join(root, ".claude", "settings.local.json"),
        os.path.join(home("claude"), "settings.json"),
    ]
    return [
        f"Hooks are not firing: disableAllHooks is set in {path}. Remove it."
        for path in paths
        if re.search(r'"disableAllHooks"\s*:\s*true', files.read_text(path))
    ]


def _started_in_subfolder(root: str, sessions: set[str]) -> list[str]:
    """Claude Code files each session's log under the folder that it was started in."""
    import glob
    import re

    real = os.path.realpath(root)
    folders = re.sub(r"[^A-Za-z0-9]", "-", real) + "*"
    logs = glob.glob(os.path.join(glob.escape(home("claude")), "projects", folders, "*.jsonl"))
    for log in sorted(logs, key=os.path.getmtime, reverse=True)[:20]:
        with open(log, encoding="utf-8", errors="replace") as file:
            found = re.search(r'"cwd": ?("(?:[^"\\]|\\.)*")', file.read(200_000))
        started = jsonio.loads(found[1]) if found else ""
        if not started or not files.within(real, started):
            continue
        fired = os.path.basename(log).removesuffix(".jsonl") in sessions
        if fired or os.path.isdir(f"{started}/{VENDORED}"):
            return []
        return [
            "Hooks were not firing in Claude Code's last session: it was started in the "
            f"subfolder {started}. Start it in {root}."
        ]
    return []
