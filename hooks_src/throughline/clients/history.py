"""The user's own words in the files that the clients keep of past sessions.

Neither format is a stable interface, so whatever is not recognised is passed over.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from . import home, string

#: What Claude Code itself writes in the user's name.
_NOT_TYPED = re.compile(
    r"\s*(?:<(?:task-notification|local-command-\w+|bash-\w+|system-reminder|ide_\w+|hook_prompt)\b"
    r"|\[Request interrupted|<command-name>)"
)
_SKILL = re.compile(
    r"(?s)<command-message>.*?<command-name>(.*?)</command-name>(?:\s*<command-args>(.*)</command-args>)?"
)


def folders() -> list[str]:
    claude, codex = home("claude"), home("codex")
    return [f"{claude}/projects", f"{codex}/sessions", f"{codex}/archived_sessions"]


def read(path: str, ours: Callable[[str], bool]) -> Iterator[tuple[str, str, str]]:
    """(ISO time, session, text) for each message, if the session's first folder is `ours`."""
    session = ""
    for entry in _entries(path):
        payload = entry.get("payload")
        if not session and (folder := string(entry, "cwd") or string(payload, "cwd")):
            # A Codex subagent's `source` is an object, and its "user" is the parent agent.
            if not ours(folder) or isinstance((payload or {}).get("source"), dict):
                return
            session = string(entry, "sessionId") or string(payload, "id") or "unknown"
        text = _codex(payload) if entry.get("type") == "event_msg" else _claude(entry)
        if session and text.strip():
            yield string(entry, "timestamp"), session, text


def _entries(path: str) -> Iterator[dict[str, Any]]:
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        for line in file:
            if any(
                mark in line
                for mark in ('"user', '"UserMessage"', '"session_meta"', '"queued_command"')
            ):
                try:
                    entry = json.loads(line)
                except (ValueError, RecursionError):
                    continue
                if isinstance(entry, dict):
                    yield entry


def _texts(content: Any) -> list[str]:
    blocks = content if isinstance(content, list) else [{"type": "text", "text": content}]
    return [string(block, "text") for block in blocks if string(block, "type") == "text"]


def _part(mapping: Any, key: str) -> Any:
    return mapping.get(key) if isinstance(mapping, dict) else None


def _codex(payload: Any) -> str:
    if string(payload, "type") == "user_message":
        return string(payload, "message")
    item = _part(payload, "item")
    return "\n".join(_texts(item.get("content"))) if string(item, "type") == "UserMessage" else ""


def _claude(entry: dict[str, Any]) -> str:
    if any(entry.get(flag) for flag in ("isSidechain", "isMeta", "isCompactSummary")):
        return ""
    if isinstance(answers := _part(entry.get("toolUseResult"), "answers"), dict):
        return "\n".join(f"[asked: {ask}] {answer}" for ask, answer in answers.items())
    content = _part(entry.get("message"), "content") if entry.get("type") == "user" else None
    if string(entry.get("attachment"), "type") == "queued_command":
        content = entry["attachment"].get("prompt")
    text = "\n".join(part for part in _texts(content) if not _NOT_TYPED.match(part))
    skill = _SKILL.match(text)
    return f"{skill[1]} {skill[2] or ''}".strip() if skill else text
