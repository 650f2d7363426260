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
            views = [
                TREE,
                "_raw/decisions.jsonl",
                *[f"decision_tree/msg_{cited}.svg"] * bool(cited),
            ]
            whole = all(os.path.exists(f"{project.path()}/{name}") for name in views)
            current = was == version and follows and whole and os.path.getsize(full) == size
        except (OSError, ValueError, TypeError):
            current = False
        if force or not current:
            from .redraw import redraw

            offset, number, cited = redraw(project, status)
            size = os.path.getsize(full)
        elif new:
            added = "".join(timeline.line(message, []) for message in new).encode()
            files.append(full, added)
            offset, number, size = new[-1].end, new[-1].number, size + len(added)
        else:
            return
        files.write(project.path(DRAWN), jsonio.dumps([version, offset, number, cited, size]))


def locked(project: Project) -> files.Locked:
    return files.Locked(project.path(".cache/views.lock"), wait=5)
