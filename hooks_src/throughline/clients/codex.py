"""Codex: its payloads, and why its hooks may not fire."""

from __future__ import annotations

import os

from ..base import VENDORED, files, jsonio
from ..base.checkout import find_checkout
from . import Event, home, part, string
from .hook_json import HookJsonClient, latest_entries, read_patch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Codex(HookJsonClient):
    name = "codex"
    queues_starts = True
    harmless_tools = ("update_plan", "view_image", "spawn_agent", "wait_agent")

    def decode(self, payload: dict[str, Any]) -> Event:
        event = super().decode(payload)
        tool, command = string(payload, "tool_name"), string(payload.get("tool_input"), "command")
        result = string(payload, "tool_response")
        if tool == "apply_patch":
            failed = result.startswith("Exit code: ") and not result.startswith("Exit code: 0")
            event.edits = [] if failed else read_patch(command, event)
        elif tool == "Bash":
            event.command = command
            if event.kind == "after_tool":
                event.output = result
                event.exit_code = _exit_code(event.log, event.call)
        return event

    def diagnose(self, root: str, main_root: str, sessions: set[str]) -> list[str]:
        """Codex skips untrusted hooks in silence. Hooks and trust are the main checkout's."""
        import re

        root = os.path.realpath(main_root)
        config = _tables(files.read_text(os.path.join(home("codex"), "config.toml")))
        causes = []
        off_in_table = re.search(r"(?m)^\s*hooks\s*=\s*false", config.get("features", ""))
        if off_in_table or re.search(r"(?m)^\s*features\.hooks\s*=\s*false", config[""]):
            causes.append(
                "Hooks are not firing: Codex's config.toml turns `hooks` off. Remove that."
            )
        checkout = find_checkout(root)
        tops = {root, checkout.main if checkout else root}
        if not any(re.search("[\"']trusted", config.get(f"projects.{top}", "")) for top in tops):
            causes.append(
                "Hooks are not firing: Codex does not trust this project. Start `codex` at the "
                "root and trust the folder."
            )
        return causes + _untrusted_hooks(os.path.join(root, ".codex", "hooks.json"), config)


CLIENT = Codex()


def _exit_code(rollout: str, call: str) -> int | None:
    """Only Codex's own log has the code."""
    for entry in latest_entries(rollout, call, '"CommandExecution"'):
        item = part(part(entry, "payload"), "item")
        code = part(item, "exit_code")
        if part(item, "id") == call and isinstance(code, int):
            return code
    return None


def _untrusted_hooks(path: str, config: dict[str, str]) -> list[str]:
    import re

    try:
        entries = jsonio.loads(files.read_text(path))["hooks"]
    except (ValueError, KeyError, TypeError):
        return [f"Hooks are not firing: {path} is missing or unreadable. See `check`."]
    untrusted = []
    for event, groups in entries.items():
        snake_case = re.sub(r"(?<=.)([A-Z])", r"_\1", event).lower()
        for at, group in enumerate(groups):
            for place, handler in enumerate(group.get("hooks", [])):
                if VENDORED not in handler.get("command", ""):
                    continue
                state = config.get(f"hooks.state.{path}:{snake_case}:{at}:{place}", "")
                disabled = re.search(r"enabled\s*=\s*false", state)
                if disabled or _hash(snake_case, group, handler) not in state:
                    untrusted.append(event)
    if not untrusted:
        return []
    return [
        f"Hooks are not firing: {', '.join(untrusted)} are untrusted, changed or off in Codex. "
        "Run `/hooks` there and trust them."
    ]


def _tables(toml: str) -> dict[str, str]:
    """The text of each table, by its unquoted name. `tomllib` came only with Python 3.11."""
    import re

    top, *parts = re.split(r"(?m)^[ \t]*\[(.+)\][ \t]*(?:#.*)?$", toml)
    names = (
        re.sub(r"\.[\"'](.*)[\"']$", r".\1", name).replace("\\\\", "\\") for name in parts[::2]
    )
    return {"": top, **dict(zip(names, parts[1::2]))}


def _hash(event: str, group: dict[str, Any], handler: dict[str, Any]) -> str:
    """The hash under which Codex remembers that it trusts a hook."""
    import hashlib
    import json

    command = handler.get("commandWindows") if os.name == "nt" else None
    hook = {"type": "command", "command": command or handler["command"], "async": False}
    hook["timeout"] = handler.get("timeout", 600)
    hook.update(
        {key: handler[key] for key in ("statusMessage", "additionalContextLimit") if key in handler}
    )
    identity = {"event_name": event, "hooks": [hook]}
    identity.update({key: group[key] for key in ("matcher",) if key in group})
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return hashlib.sha256(text.encode()).hexdigest()
