"""Codex's payloads."""

from __future__ import annotations

import os

from ..base import jsonio
from . import Edit, Event, string

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_ROLLOUT_TAILS = (200_000, 4_000_000)


def decode(payload: dict[str, Any]) -> Event:
    event = Event("codex", payload)
    event.queues_starts = True
    command = string(payload.get("tool_input"), "command")
    if event.tool == "apply_patch":
        result = string(payload, "tool_response")
        failed = result.startswith("Exit code: ") and not result.startswith("Exit code: 0")
        event.edits = [] if failed else read_patch(command, event)
    elif event.tool == "Bash":
        event.command = command
        event.dialect = "powershell" if os.name == "nt" else "sh"
        if event.kind == "after_tool":
            event.output = string(payload, "tool_response")
            event.exit_code = _exit_code(string(payload, "transcript_path"), event.call)
    return event


def read_patch(patch: str, event: Event) -> list[Edit]:
    """One edit for each file that a patch adds, updates, moves or deletes."""
    found: list[tuple[Edit, list[str], list[str]]] = []
    for line in patch.split("\n"):
        action, _, path = line.rstrip().partition(": ")
        if path and action in ("*** Add File", "*** Update File", "*** Delete File"):
            edit = Edit(event.absolute(path.strip()), whole=action != "*** Update File")
            edit.deleted = action == "*** Delete File"
            found.append((edit, [], []))
        elif found and action == "*** Move to":
            found[-1][0].moved_to = event.absolute(path.strip())
        elif found and line[:1] in ("+", "-"):
            _, added, removed = found[-1]
            (added if line[0] == "+" else removed).append(line[1:])
    for edit, added, removed in found:
        edit.added, edit.removed = "\n".join(added), "\n".join(removed)
    return [edit for edit, _, _ in found]


def _exit_code(rollout: str, call: str) -> int | None:
    """Only Codex's own log has the code. Its format is not stable, so a miss means "unknown"."""
    try:
        with open(rollout, "rb") as file:
            end = file.seek(0, os.SEEK_END)
            for tail in _ROLLOUT_TAILS:
                file.seek(max(0, end - tail))
                for line in reversed(file.read().split(b"\n")[end > tail :]):
                    if call.encode() in line and b'"CommandExecution"' in line:
                        item = jsonio.loads(line.decode())["payload"]["item"]
                        if item["id"] == call and isinstance(item["exit_code"], int):
                            return item["exit_code"]
    except (OSError, ValueError, LookupError, TypeError):
        pass
    return None
