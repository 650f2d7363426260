"""OpenCode's tools. `opencode.js` sends the events, in the protocol that the others have."""

from __future__ import annotations

from . import Event, part, required, string
from .hook_json import HookJsonClient, note_answers, read_patch, read_search

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class OpenCode(HookJsonClient):
    name = "opencode"
    shows_notices = False
    read_tool, write_tool, replace_tool = "read", "write", "edit"
    new_key, old_key = "newString", "oldString"
    path_key, everywhere_key = "filePath", "replaceAll"
    # A subagent's own tools each have their events.
    harmless_tools = (
        *("glob", "grep", "list", "lsp", "skill", "todowrite", "webfetch", "websearch"),
        *("task", "subagent"),
    )

    def decode(self, payload: dict[str, Any]) -> Event:
        event = super().decode(payload)
        if event.kind == "before_tool":
            event.takes_context = False
        # Version 2 has renamed `bash` and `filePath`.
        tool, given = string(payload, "tool_name"), payload.get("tool_input")
        result = payload.get("tool_response")
        if tool in ("bash", "shell"):
            event.command = required(given, "command")
            event.cwd = event.absolute(string(given, "workdir"))
            code = part(result, "exit")
            event.output = string(result, "output")
            event.exit_code = code if isinstance(code, int) else None
        elif tool == "question" and part(result, "answers"):
            asked = [string(question, "question") for question in part(given, "questions")]
            note_answers(event, zip(asked, map(", ".join, part(result, "answers"))))
        elif tool == "grep":
            read_search(event)
        elif patch := string(given, "patchText"):
            event.edits = read_patch(patch, event)
        else:
            self.read_file_tool(event, tool)
        return event


CLIENT = OpenCode()
