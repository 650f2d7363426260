"""Bringing the user's words from past sessions into the transcript."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable
from datetime import datetime
from typing import Any

from ..base import Refusal, files
from ..base.secrets import redact
from ..memory import session as sessions
from ..memory.project import Project
from ..memory.transcript import FORGOTTEN, Transcript, within_limit
from . import embedding, index


class _PastMessage:
    """It may have several sessions, as a resumed or forked one repeats the earlier messages."""

    def __init__(self, when: str, session_ids: list[str], text: str) -> None:
        self.when, self.session_ids = when, session_ids
        self.text = redact(within_limit(text))


def import_sessions(
    project: Project, path: str | None, progress: Callable[[int, int], None]
) -> dict[str, Any]:
    """Add to the transcript from a session file or a folder of them, or else the clients' own."""
    from ..clients import history

    if not project.keeps_transcript:
        raise Refusal("This project keeps no transcript (`transcript: off`), so none is imported.")
    roots = [os.path.realpath(root) for root in project.roots()]

    def is_ours(folder: str) -> bool:
        return any(files.within(root, folder) for root in roots)

    logs = history.logs(path)
    sessions_of: dict[tuple[str, str], list[str]] = {}
    unreadable: dict[str, str] = {}
    for done, log in enumerate(logs, 1):
        try:
            for stamp, session, text in history.read(log, is_ours):
                sessions_of.setdefault((stamp, text), []).append(sessions.safe_id(session))
        except OSError as error:
            unreadable[log] = error.strerror or str(error)
        progress(done, len(logs))
    if path and not (sessions_of or unreadable):
        raise Refusal(f"{path} holds no agent's session that began in {project.root}.")
    said = [
        _PastMessage(when, sessions_of[stamp, text], text)
        for stamp, text in sorted(sessions_of, key=lambda stamp_and_text: stamp_and_text[0])
        if (when := _local_time(stamp))
    ]
    transcript = Transcript(project)
    with files.Locked(project.shared("_raw/.import.lock"), 60):
        new = _not_yet_logged(transcript, said)
        if new:
            transcript.extend([(past.when, past.session_ids[0], past.text) for past in new])
    return {
        "added": len(new),
        "sessions": len({past.session_ids[0] for past in new}),
        "known": len(said) - len(new),
        "unreadable": list(unreadable),
        "causes": unreadable,
    }


def health(project: Project) -> list[tuple[bool, str]]:
    return [index.health(project), embedding.health(project)]


def _local_time(stamp: str) -> str:
    try:
        moment = datetime.fromisoformat(stamp.replace("Z", "+00:00")).astimezone()
    except (ValueError, OverflowError):
        return ""
    return moment.strftime("%Y-%m-%d %H:%M:%S")


def _not_yet_logged(transcript: Transcript, said: list[_PastMessage]) -> list[_PastMessage]:
    """A message is known by its session and text; a forgotten one by its session and time."""
    unmatched: Counter[tuple[str, str]] = Counter()
    forgotten = []
    for message in transcript.messages():
        unmatched[message.session, _comparable(message.text)] += 1
        if message.text == FORGOTTEN:
            forgotten.append(message)
    new = []
    for past in said:
        keys = [(session, _comparable(past.text)) for session in past.session_ids]
        logged_as = max(keys, key=lambda key: unmatched[key])
        if unmatched[logged_as] > 0:
            unmatched[logged_as] -= 1
        else:
            new.append(past)
    for message in forgotten:
        at = datetime.fromisoformat(message.when)
        same_session = (past for past in new if message.session in past.session_ids)
        apart = {past: abs(datetime.fromisoformat(past.when) - at) for past in same_session}
        # Several messages within one second cannot be told apart, so none of them comes back.
        nearest = min(apart.values(), default=None)
        new = [past for past in new if past not in apart or apart[past] != nearest]
    return new


def _comparable(text: str) -> str:
    return " ".join(text[:10_000].split())
