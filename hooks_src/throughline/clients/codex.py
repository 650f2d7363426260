"""Codex: its payloads, and why its hooks may not fire."""

from __future__ import annotations

import os

from ..base import VENDORED, files, jsonio
from ..base.checkout import find_checkout
from . import Event, home, part, required, string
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
        tool, result = string(payload, "tool_name"), string(payload, "tool_response")
        if tool == "apply_patch":
            failed = result.startswith("Exit code: ") and not result.startswith("Exit code: 0")
            event.edits = [] if failed else read_patch(required(event.raw_input, "command"), event)
        elif tool == "Bash":
            event.command = required(event.raw_input, "command")
            if event.kind == "after_tool":
                event.output = result
                event.exit_code = _exit_code(event.log, event.call)
        return event

    def diagnose(self, root: str, main_root: str, sessions: set[str]) -> list[str]:
        """Codex skips untrusted hooks in silence. Hooks and trust are the main checkout's."""
        from ..base import toml

        root = os.path.realpath(main_root)
        config = toml.settings(files.read_text(os.path.join(home("codex"), "config.toml")))
        causes = []
        if config.get("features.hooks") == ["false"]:
            causes.append(
                "Hooks are not firing: Codex's config.toml turns `hooks` off. Remove that."
            )
        checkout = find_checkout(root)
        tops = {root, checkout.main if checkout else root}
        if ["trusted"] not in (config.get(f"projects.{top}.trust_level") for top in tops):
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


def _untrusted_hooks(path: str, config: dict[str, list[str]]) -> list[str]:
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
                key = f"hooks.state.{path}:{snake_case}:{at}:{place}"
                trusted = "".join(config.get(f"{key}.trusted_hash", []))
                is_off = config.get(f"{key}.enabled") == ["false"]
                if is_off or _hash(snake_case, group, handler) not in trusted:
                    untrusted.append(event)
    if not untrusted:
        return []
    return [
        f"Hooks are not firing: {', '.join(untrusted)} are untrusted, changed or off in Codex. "
        "Run `/hooks` there and trust them."
    ]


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
