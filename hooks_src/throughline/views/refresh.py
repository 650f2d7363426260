"""After a turn: redraw if the decisions have changed, and otherwise only add the new messages."""

from __future__ import annotations

import os

from ..base import files, jsonio
from ..memory.kinds import RULE_KINDS, stamp
from ..memory.transcript import Transcript
from . import timeline

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..memory.project import Project

TREE = "decision_tree.txt"
DRAWN = ".cache/views.json"


def refresh(project: Project, status: str, force: bool = False) -> None:
    """`status` is the goal status, with which the tree ends."""
    with locked(project):
        transcript, full = Transcript(project), project.path(timeline.NAME)
        version = f"{status} {stamp(project, RULE_KINDS, ('CURRENT_STATE.md',))}"
        try:
            was, offset, number, cited, size = jsonio.loads(files.read_text(project.path(DRAWN)))
            new = list(transcript.messages(offset))
            # Only an append to the transcript leaves the next message where the last one ended.
            follows = (
                new[0].start == offset and new[0].number > max(number, cited)
                if new
                else offset == transcript.size()
            )
            current = was == version and follows and os.path.getsize(full) == size
        except (OSError, ValueError, TypeError):
            current = False
        if force or not current or not os.path.exists(project.path(TREE)):
            from .redraw import redraw

            offset, number, cited = redraw(project, status)
        elif new:
            files.append(full, "".join(timeline.line(message, []) for message in new).encode())
            offset, number = new[-1].end, new[-1].number
        else:
            return
        files.write(
            project.path(DRAWN),
            jsonio.dumps([version, offset, number, cited, os.path.getsize(full)]),
        )


def locked(project: Project) -> files.Locked:
    return files.Locked(project.path(".cache/views.lock"), wait=5)
