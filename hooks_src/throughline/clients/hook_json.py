"""The hook protocol that Claude Code began, as far as the clients that adopted it agree."""

from __future__ import annotations

from . import Client, Event, Reply, string

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_KINDS = {
    "SessionStart": "start",
    "SubagentStart": "start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before_tool",
    "PostToolUse": "after_tool",
    "PostToolUseFailure": "after_tool",
    "Stop": "stop",
    "SessionEnd": "end",
}


class HookJsonClient(Client):
    def decode(self, payload: dict[str, Any]) -> Event:
        """All but what a tool does, since each client has tools of its own."""
        name = string(payload, "hook_event_name")
        event = Event(_KINDS.get(name, ""), string(payload, "session_id"), string(payload, "cwd"))
        event.name = name
        event.agent = string(payload, "agent_id")
        event.model = string(payload, "model")
        event.turn = string(payload, "prompt_id") or string(payload, "turn_id")
        event.call = string(payload, "tool_use_id")
        event.source = string(payload, "source") or string(payload, "reason")
        event.continued = bool(payload.get("stop_hook_active"))
        if event.kind == "prompt":
            event.text = string(payload, "prompt")
            event.from_user = not event.agent
        elif event.kind == "stop":
            event.text = string(payload, "last_assistant_message")
        return event

    def encode(self, event: Event, reply: Reply) -> dict[str, Any]:
        """Only these fields: Codex discards a reply that has any other."""
        answer: dict[str, Any] = {}
        specific = {}
        if reply.context and event.kind not in ("stop", "end"):
            specific["additionalContext"] = _valid("\n".join(reply.context))
        if reply.block and event.kind == "before_tool":
            specific.update(permissionDecision="deny", permissionDecisionReason=_valid(reply.block))
        elif reply.question and event.kind == "before_tool":
            question = _valid(reply.question)
            specific.update(permissionDecision="ask", permissionDecisionReason=question)
        elif reply.block and event.kind == "stop" and not event.continued:
            answer.update(decision="block", reason=_valid(reply.block))
        if specific:
            answer["hookSpecificOutput"] = {"hookEventName": event.name, **specific}
        if reply.notices:
            answer["systemMessage"] = _valid("\n".join(reply.notices))
        return answer


def _valid(text: str) -> str:
    # One lone surrogate would make a client reject the whole reply.
    return text.encode("utf-8", "replace").decode()
