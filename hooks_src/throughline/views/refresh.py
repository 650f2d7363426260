"""After a turn: redraw the views whose records have changed, and add the new messages."""

from __future__ import annotations

import os
import sys

from ..base import files, jsonio
from ..base.text import clip, one_line
from ..memory.derived import stamp
from ..memory.kinds import KINDS, RULE_KINDS
from ..memory.transcript import Transcript
from ..proof import goal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..memory.project import Project
    from ..memory.transcript import Message
    from ..step import Hook


TIMELINE = "decision_tree_FULL.txt"
TIMELINE_TITLE = (
    "Every user message in order, with its decisions. `show --msg N` prints one whole.\n\n"
)


def timeline_opening(number: int) -> str:
    return f"msg {number:<5} "


def timeline_line(message: Message, decisions: list[str]) -> str:
    tag = f"[{', '.join(decisions)}]" if decisions else "(no decision)"
    text = clip(one_line(message.text[:2000]), 400)
    if not text.isprintable():
        text = "".join(filter(str.isprintable, text))
    return f"{timeline_opening(message.number)}{message.when[:16]}  {tag:13}  {text}\n"


TREE = "decision_tree.txt"
DRAWN = ".cache/views.json"


def refresh_views(hook: Hook) -> None:
    refresh(hook.project, goal.assess(hook.project)[0])


def refresh(project: Project, status: str, force: bool = False) -> None:
    """`status` is the goal status, with which the tree ends."""
    with locked(project):
        transcript, full = Transcript(project), project.path(TIMELINE)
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
            added = "".join(timeline_line(message, []) for message in new).encode()
            files.append(full, added)
            offset, number, size = new[-1].end, new[-1].number, size + len(added)
        else:
            return
        drawn = [version, offset, number, cited, awaited, size]
        files.write(project.path(DRAWN), jsonio.dumps(drawn))


def locked(project: Project) -> files.Locked:
    return files.Locked(project.path(".cache/views.lock"), wait=5)


GRAPH_KINDS = tuple(kind for kind in KINDS if kind not in ("journal", "handoff", "run"))


def refresh_graph(hook: Hook) -> None:
    project = hook.project
    version, kept = stamp(project, GRAPH_KINDS), project.path(".cache/graph.stamp")
    there = all(os.path.exists(project.path(name)) for name in ("GRAPH.md", "CATALOG.md"))
    if not there or files.read_text(kept) != version:
        from .graph import draw

        draw(project)
        files.write(kept, version)
