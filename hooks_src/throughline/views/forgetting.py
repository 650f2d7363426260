"""Removing a forgotten message from the views that quote it, in every worktree."""

from __future__ import annotations

import os

from ..base import files
from ..base.text import one_line
from ..memory.project import Project
from ..memory.transcript import FORGOTTEN, Message
from . import refresh, timeline
from .redraw import HISTORY

REPORT = "report.html"
WITH_TRANSCRIPT = '<meta name="transcript" content="included">'


def forget(project: Project, message: Message) -> None:
    """`message` is what the transcript held before it was blanked."""
    for place in map(Project, project.roots()):
        if os.path.exists(place.path(timeline.NAME)) or os.path.exists(place.path(REPORT)):
            with refresh.locked(place):
                _clear(place, message)


def _clear(project: Project, message: Message) -> None:
    blank = timeline.line(Message(message.number, message.when, "", FORGOTTEN), [])
    # A legacy project's views quote the start of a message in a form of their own.
    opening, start = timeline.opening(message.number), one_line(message.text)[:40]
    snapshots = files.names(project.path(HISTORY), ".txt")
    for name in (timeline.NAME, *(f"{HISTORY}/{name}" for name in snapshots if "FULL" in name)):
        before = files.read_text(project.path(name), limit=2**31).splitlines(keepends=True)
        after = [
            blank
            if line.startswith(opening)
            or (start in line and line[:4] != "msg " and len(start) == 40)
            else line
            for line in before
        ]
        if after != before:
            files.write(project.path(name), "".join(after))
    files.remove(project.path(refresh.DRAWN))
    if WITH_TRANSCRIPT in files.read_text(project.path(REPORT), limit=2**31)[:1000]:
        files.remove(project.path(REPORT))
