"""The user's own words in the files that the clients keep of past sessions.

No format is a stable interface, so whatever is not recognised is passed over.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from datetime import datetime, timezone
from itertools import chain
from pathlib import Path
from typing import Any

from ..base import files
from . import home, part, string
from .hook_json import SENT_BACK, is_typed, without_additions, without_context

#: An ISO time, the session, and the text.
Said = tuple[str, str, str]
Entries = Iterable[dict[str, Any]]
#: Whether a session that began in this folder is wanted.
IsOurs = Callable[[str], bool]

_FOLDERS = {
    "claude": ("projects",),
    "codex": ("sessions", "archived_sessions"),
    "copilot": ("session-state",),
    "gemini": ("tmp",),
}
#: Codex compresses old sessions, in a format that Python reads only from 3.14.
_COMPRESSED = ".jsonl.zst"
_DATABASE = "opencode.db"
#: Only a line with one of these is worth parsing.
_WANTED = (
    *('"user', '"UserMessage"', '"session_meta"', '"queued_command"'),
    *('"session.start"', '"agentStop"', '"projectHash"', '"$set"', '"$patch"'),
)
#: What Claude Code itself writes in the user's name.
_NOT_TYPED = re.compile(
    r"\s*(?:<(?:task-notification|local-command-\w+|bash-\w+|system-reminder|ide_\w+|hook_prompt)\b"
    r"|\[Request interrupted|<command-name>)"
)
_SKILL = re.compile(
    r"(?s)<command-message>.*?<command-name>(.*?)</command-name>(?:\s*<command-args>(.*)</command-args>)?"
)
#: By the table that shows the version. The file also holds credentials, which are never read.
_OPENCODE_QUERIES = {
    "part": """
        SELECT s.directory, s.id, m.time_created, p.data FROM session s
        JOIN message m ON m.session_id = s.id JOIN part p ON p.message_id = m.id
        WHERE s.parent_id IS NULL AND json_extract(m.data, '$.role') = 'user'
        ORDER BY m.id, p.id""",
    "session_v2": """
        SELECT s.directory, s.id, m.time_created, m.data FROM session_v2 s
        JOIN session_message m ON m.session_id = s.id
        WHERE s.parent_id IS NULL AND m.type = 'user' ORDER BY m.id""",
}


def logs(path: str | None) -> list[str]:
    """The session files at a path or under it, or else all that the clients keep."""
    if path:
        places = [path]
    else:
        places = [os.path.join(home(name), sub) for name, subs in _FOLDERS.items() for sub in subs]
        data = os.environ.get("XDG_DATA_HOME")
        places.append(os.path.join(f"{data}/opencode" if data else home("opencode"), _DATABASE))
    found = [place for place in places if os.path.isfile(place)]
    for place in places:
        for folder, _, names in os.walk(place):
            wanted = (name for name in names if name.endswith((".jsonl", _COMPRESSED, _DATABASE)))
            found += [os.path.join(folder, name) for name in wanted]
    return sorted(found)


def read(path: str, ours: IsOurs) -> Iterator[Said]:
    """The messages of a file's sessions. OSError, with the cause, if it cannot be read."""
    if path.endswith(_COMPRESSED):
        raise OSError("compressed; unpack it with `zstd -d`")
    for when, session, sent in (_opencode if path.endswith(".db") else _lines)(path, ours):
        text = without_context(sent)
        if text.strip() and is_typed(text) and f"\n{SENT_BACK}\n" not in f"\n{text}":
            yield when, session, text


def _lines(path: str, ours: IsOurs) -> Iterator[Said]:
    entries = _entries(path)
    first = next(entries, {})
    if first.get("type") == "session.start":
        return _copilot(first.get("data"), entries, ours)
    if "projectHash" in first:
        return _gemini(path, first, entries, ours)
    return _claude_or_codex(chain([first], entries), ours)


def _entries(path: str) -> Iterator[dict[str, Any]]:
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        for line in file:
            if any(text in line for text in _WANTED):
                try:
                    entry = json.loads(line)
                except (ValueError, RecursionError):
                    continue
                if isinstance(entry, dict):
                    yield entry


def _claude_or_codex(entries: Entries, ours: IsOurs) -> Iterator[Said]:
    session = ""
    for entry in entries:
        payload = entry.get("payload")
        if not session and (folder := string(entry, "cwd") or string(payload, "cwd")):
            # A Codex subagent's `source` is an object, and its "user" is the parent agent.
            if not ours(folder) or isinstance(part(payload, "source"), dict):
                return
            session = string(entry, "sessionId") or string(payload, "id") or "unknown"
        text = _codex_text(payload) if entry.get("type") == "event_msg" else _claude_text(entry)
        if session:
            yield string(entry, "timestamp"), session, text


def _texts(content: Any) -> list[str]:
    blocks = content if isinstance(content, list) else [{"type": "text", "text": content}]
    return [string(block, "text") for block in blocks if string(block, "type") == "text"]


def _codex_text(payload: Any) -> str:
    if string(payload, "type") == "user_message":
        return string(payload, "message")
    item = part(payload, "item")
    return "\n".join(_texts(item.get("content"))) if string(item, "type") == "UserMessage" else ""


def _claude_text(entry: dict[str, Any]) -> str:
    if any(entry.get(flag) for flag in ("isSidechain", "isMeta", "isCompactSummary")):
        return ""
    if isinstance(answers := part(entry.get("toolUseResult"), "answers"), dict):
        return "\n".join(f"[asked: {ask}] {answer}" for ask, answer in answers.items())
    content = part(entry.get("message"), "content") if entry.get("type") == "user" else None
    if string(entry.get("attachment"), "type") == "queued_command":
        content = entry["attachment"].get("prompt")
    text = "\n".join(block for block in _texts(content) if not _NOT_TYPED.match(block))
    skill = _SKILL.match(text)
    return f"{skill[1]} {skill[2] or ''}".strip() if skill else text


def _copilot(start: Any, entries: Entries, ours: IsOurs) -> Iterator[Said]:
    folder = string(part(start, "context"), "cwd")
    if not (folder and ours(folder)):
        return
    reason = ""
    for entry in entries:
        data = entry.get("data")
        if entry.get("agentId"):
            continue
        if entry.get("type") == "hook.end":
            # Any hook's reason for a send-back is logged again, as the next message.
            reason = string(part(data, "output"), "reason") or reason
        elif entry.get("type") == "user.message" and part(data, "source") in (None, "user"):
            text = string(data, "content")
            if not (reason and reason in text):
                yield string(entry, "timestamp"), string(start, "sessionId"), text
            reason = ""


def _gemini(path: str, header: dict[str, Any], entries: Entries, ours: IsOurs) -> Iterator[Said]:
    if header.get("kind", "main") != "main":
        return
    messages = _gemini_messages(entries)
    folder = files.read_text(os.path.join(os.path.dirname(path), "..", ".project_root")).strip()
    last_shown = last_sent = ""
    for message in messages:
        shown = _first_text(message.get("displayContent"))
        sent = without_additions(_first_text(message.get("content")))
        if shown and shown == last_shown and sent != last_sent:
            # A hook's reason for a send-back is shown as the prompt that began its turn.
            continue
        text = shown or sent
        if text:
            last_shown, last_sent = text, sent
        if text.startswith("<session_context>"):
            # For a file that was copied from its place.
            named = re.search(r"Workspace Directories:\*\*\s+- (.+)", text)
            folder = folder or (named[1] if named else "")
        elif folder and ours(folder) and not text.startswith("System: Potential loop detected"):
            session = string(header, "sessionId")
            yield string(message, "timestamp"), session, without_additions(text)


def _first_text(parts: Any) -> str:
    return string(parts[0], "text") if parts and isinstance(parts, list) else ""


def _gemini_messages(entries: Entries) -> list[dict[str, Any]]:
    """A message may be logged many times, and a compaction logs those that it keeps anew."""
    by_id: dict[str, dict[str, Any]] = {}
    # The messages since the history was last begun again, while no other line has followed.
    rewritten: list[str] | None = None
    for entry in entries:
        name = string(entry, "id")
        if "$set" in entry:
            rewritten = [] if part(entry["$set"], "sessionId") else None
        elif "$patch" in entry:
            if rewritten and part(entry["$patch"], "removeIds"):
                by_id = {key: message for key, message in by_id.items() if key not in rewritten}
            rewritten = None
        elif entry.get("type") == "user" and name not in by_id:
            by_id[name] = entry
            if rewritten is not None:
                rewritten.append(name)
    return list(by_id.values())


def _opencode(path: str, ours: IsOurs) -> Iterator[Said]:
    import sqlite3

    texts: dict[tuple[str, str], list[str]] = {}
    try:
        with closing(sqlite3.connect(f"{Path(path).resolve().as_uri()}?mode=ro", uri=True)) as db:
            tables = {name for (name,) in db.execute("SELECT name FROM sqlite_master")}
            queries = [query for table, query in _OPENCODE_QUERIES.items() if table in tables]
            for folder, session, milliseconds, data in chain(*map(db.execute, queries)):
                piece = json.loads(data)
                if (text := _opencode_text(piece)) and ours(folder):
                    when = datetime.fromtimestamp(milliseconds // 1000, timezone.utc)
                    when = when.replace(microsecond=milliseconds % 1000 * 1000)
                    texts.setdefault((when.isoformat(), session), []).append(text)
    except (sqlite3.Error, ValueError, TypeError) as error:
        raise OSError(f"not a database that can be read: {error}") from error
    for (stamp, session), pieces in texts.items():
        # A database that version 2 has taken over has each old message in both forms.
        yield stamp, session, "\n".join(dict.fromkeys(pieces))


def _opencode_text(piece: Any) -> str:
    """For a command, our plugin has noted what was typed. Without it, only a skill is known."""
    text = string(piece, "text")
    if part(piece, "synthetic"):
        return ""
    if typed := string(part(piece, "metadata"), "typed"):
        return typed
    return "" if "\nBase directory for this skill: " in text else text
