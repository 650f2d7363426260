"""Bringing this project's past sessions into the transcript."""

from __future__ import annotations

import os
from collections import Counter
from contextlib import suppress
from datetime import datetime
from typing import Any

from ..base import Refusal, files
from ..base.files import within
from ..base.secrets import redact
from ..base.text import Bar
from ..clients import history
from ..memory.project import Project
from ..memory.session import safe_id
from ..memory.transcript import FORGOTTEN, MAX_MESSAGE, Transcript

_TIME = "%Y-%m-%d %H:%M:%S"
#: A time, the sessions whose files hold the message, and its text.
_Entry = tuple[str, tuple[str, ...], str]


def run(project: Project, path: str | None) -> dict[str, Any]:
    """Import from a session file or a folder of them, or else from the clients' own."""
    if not project.keeps_transcript:
        raise Refusal("This project keeps no transcript (`transcript: off`), so none is imported.")
    found = [path] if path and os.path.isfile(path) else _session_files(path)
    roots = [os.path.realpath(root) for root in project.roots()]
    said: dict[tuple[str, str], list[str]] = {}
    bar, unreadable = Bar("Reading sessions"), []
    for done, name in enumerate(found, 1):
        try:
            for when, session, text in history.read(
                name, lambda f: any(within(r, f) for r in roots)
            ):
                # A resumed or forked session repeats the earlier messages, with their times.
                said.setdefault((when, text), []).append(safe_id(session))
        except OSError:
            unreadable.append(name)
        bar(done, len(found))
    if path and not said:
        raise Refusal(f"{path} holds no Claude Code or Codex session that began in {project.root}.")
    entries = [
        (when, tuple(sessions), redact(_bounded(text)))
        for (stamp, text), sessions in sorted(said.items(), key=lambda item: item[0][0])
        if (when := _local(stamp))
    ]
    with files.Locked(project.shared("_raw/.import.lock"), 60):
        missing = _not_yet_logged(Transcript(project), entries)
        new = [(when, sessions[0], text) for when, sessions, text in missing]
        if new:
            Transcript(project).extend(new)
    return {
        "added": len(new),
        "sessions": len({session for _, session, _ in new}),
        "known": len(entries) - len(new),
        "unreadable": unreadable,
    }


def _session_files(path: str | None) -> list[str]:
    walked = (step for top in ([path] if path else history.folders()) for step in os.walk(top))
    found = (os.path.join(folder, name) for folder, _, names in walked for name in names)
    return sorted(name for name in found if name.endswith(".jsonl"))


def _local(stamp: str) -> str:
    with suppress(ValueError, OverflowError):
        return datetime.fromisoformat(stamp.replace("Z", "+00:00")).astimezone().strftime(_TIME)
    return ""


def _bounded(text: str) -> str:
    return text if len(text) <= MAX_MESSAGE else text[:20_000].rpartition(" ")[0]


def _not_yet_logged(transcript: Transcript, entries: list[_Entry]) -> list[_Entry]:
    """A message is known by its session and text; a forgotten one by its session and time."""
    logged: Counter[tuple[str, str]] = Counter()
    forgotten = []
    for message in transcript.messages():
        logged[message.session, _gist(message.text)] += 1
        if message.text == FORGOTTEN:
            forgotten.append(message)
    new = []
    for entry in entries:
        key = max(((session, _gist(entry[2])) for session in entry[1]), key=logged.__getitem__)
        logged[key] -= 1
        new += [entry] * (logged[key] < 0)
    for message in forgotten:
        at = datetime.fromisoformat(message.when)
        apart = {e: abs(datetime.fromisoformat(e[0]) - at) for e in new if message.session in e[1]}
        # Several messages within one second cannot be told apart, so none of them comes back.
        nearest = min(apart.values(), default=None)
        new = [entry for entry in new if entry not in apart or apart[entry] != nearest]
    return new


def _gist(text: str) -> str:
    return " ".join(text[:10_000].split())
