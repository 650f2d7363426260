"""`import transcripts`: add the user's words from the clients' own logs to the transcript."""

from __future__ import annotations

import contextlib
import os
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime

from ..base import Refusal, files
from ..base.secrets import redact
from ..base.text import one_line
from ..clients import history
from ..history.transcript import FORGOTTEN, Transcript, within_limit
from ..project.project import Project
from ..session.state import safe_id
from . import ProgressBar, Result

_LONGEST_COMPARED = 10_000


@dataclass(eq=False)
class _PastMessage:
    when: datetime
    #: A resumed or forked session repeats the earlier messages, so there may be several.
    sessions: list[str]
    text: str


def import_transcripts(project: Project, path: str | None) -> Result:
    """`path` is a session's file or a folder of them; without it, the clients' own are read."""
    if not project.keeps_transcript:
        raise Refusal("This project keeps no transcript (`transcript: off`), so none is imported.")
    said, causes = _read_logs(project, path)
    if path and not (said or causes):
        raise Refusal(f"{path} holds no agent's session that began in {project.root}.")
    transcript = Transcript(project)
    with files.Locked(project.shared("_raw/.import.lock"), 60):
        if new := _not_yet_logged(transcript, said):
            transcript.extend([(f"{m.when:%Y-%m-%d %H:%M:%S}", m.sessions[0], m.text) for m in new])
    sessions = len({past.sessions[0] for past in new})
    lines = [f"Imported {len(new)} messages from {sessions} sessions."]
    lines += [f"Could not read {name}: {cause}" for name, cause in causes.items()]
    counts = {"added": len(new), "sessions": sessions, "known": len(said) - len(new)}
    return Result("\n".join(lines), {**counts, "unreadable": list(causes), "causes": causes})


def _read_logs(project: Project, path: str | None) -> tuple[list[_PastMessage], dict[str, str]]:
    """The messages in order of time, and why each log that could not be read was not."""
    roots = [os.path.realpath(root) for root in project.roots()]

    def is_ours(folder: str) -> bool:
        return any(files.within(root, folder) for root in roots)

    logs, progress = history.logs(path), ProgressBar("Reading sessions")
    sessions_of, causes = defaultdict(list), {}
    for done, log in enumerate(logs, 1):
        try:
            for stamp, session, text in history.read(log, is_ours):
                sessions_of[stamp, text].append(safe_id(session))
        except OSError as error:
            causes[log] = error.strerror or str(error)
        progress(done, len(logs))
    said = []
    for (stamp, text), sessions in sessions_of.items():
        # A message with no readable time has no place in the transcript.
        with contextlib.suppress(ValueError, OverflowError):
            when = datetime.fromisoformat(stamp.replace("Z", "+00:00")).astimezone()
            said.append(_PastMessage(when, sessions, redact(within_limit(text))))
    return sorted(said, key=lambda past: past.when), causes


def _not_yet_logged(transcript: Transcript, said: list[_PastMessage]) -> list[_PastMessage]:
    """A message is known by its session and text; a forgotten one by its session and time."""
    logged = list(transcript.messages())
    unmatched = Counter((each.session, one_line(each.text[:_LONGEST_COMPARED])) for each in logged)
    new = []
    for past in said:
        keys = [(session, one_line(past.text[:_LONGEST_COMPARED])) for session in past.sessions]
        if logged_as := next((key for key in keys if unmatched[key]), None):
            unmatched[logged_as] -= 1
        else:
            new.append(past)
    for message in (each for each in logged if each.text == FORGOTTEN):
        at = datetime.fromisoformat(message.when).astimezone()
        same_session = (past for past in new if message.session in past.sessions)
        apart = {past: abs(past.when.replace(microsecond=0) - at) for past in same_session}
        # Several messages within one second cannot be told apart, so none of them comes back.
        nearest = min(apart.values(), default=None)
        new = [past for past in new if past not in apart or apart[past] != nearest]
    return new
