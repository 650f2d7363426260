"""After a turn: redraw if the decisions have changed, and otherwise only add the new messages."""

from __future__ import annotations

import os
import sys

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
            drawn = jsonio.loads(files.read_text(project.path(DRAWN)))
            was, offset, number, cited, awaited, size = drawn
            new = list(transcript.messages(offset))
            # Only an append to the transcript leaves the next message where the last one ended.
            follows = (
                new[0].start == offset and number < new[0].number and new[-1].number < awaited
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

            offset, number, numbers = redraw(project, status)
            cited = max(numbers, default=0)
            # A record may cite a message that is yet to come, whose line must then be tagged.
            awaited = min((n for n in numbers if n > number), default=sys.maxsize)
            size = os.path.getsize(full)
        elif new:
            added = "".join(timeline.line(message, []) for message in new).encode()
            files.append(full, added)
            offset, number, size = new[-1].end, new[-1].number, size + len(added)
        else:
            return
        drawn = [version, offset, number, cited, awaited, size]
        files.write(project.path(DRAWN), jsonio.dumps(drawn))


def locked(project: Project) -> files.Locked:
    return files.Locked(project.path(".cache/views.lock"), wait=5)
