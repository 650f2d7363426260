"""Writing every view of the tree, and keeping the text that it replaces."""

from __future__ import annotations

import os
import time

from ..base import files
from ..memory.ids import LEGACY_LOG
from ..memory.project import Project
from ..memory.transcript import Transcript
from . import picture, text, timeline
from .refresh import TREE
from .tree import Tree

HISTORY = "decision_tree_history"
_MOST_FILES, _MOST_BYTES = 40, 4_000_000
#: Of a longer view, a snapshot keeps the end.
_LARGEST_SNAPSHOT = 500_000


def redraw(project: Project, status: str) -> tuple[int, int, list[int]]:
    """Return the end and the number of the last message drawn, and the numbers that are cited."""
    tree = Tree(project)
    drawing, cited = text.drawing(tree, status), tree.by_message()
    if os.path.exists(project.path(TREE)) and files.read_text(project.path(TREE)) != drawing:
        _snapshot(project)
    lines, end, last = [timeline.TITLE], 0, 0
    for message in Transcript(project).messages():
        lines.append(timeline.line(message, [n.id for n in cited.get(message.number, ())]))
        end, last = message.end, message.number
    _update(project, timeline.NAME, "".join(lines))
    for number, nodes in cited.items():
        _update(project, f"decision_tree/msg_{number}.svg", picture.svg(tree, number, nodes))
    # A legacy project's file of this name is a source, until `import legacy` has moved it.
    logged = files.read_text(project.path(LEGACY_LOG)).splitlines()
    if not logged or all('"drawn_by": "throughline"' in line for line in logged if line[:1] == "{"):
        _update(project, LEGACY_LOG, text.json_lines(tree))
    _update(project, TREE, drawing)
    return end, last, list(cited)


def _update(project: Project, name: str, content: str) -> None:
    path, data = project.path(name), content.encode("utf-8", "replace")
    if os.path.exists(path) and os.path.getsize(path) == len(data):
        with open(path, "rb") as file:
            if file.read() == data:
                return
    files.write(path, data)


def _snapshot(project: Project) -> None:
    now = time.time()
    moment = time.strftime("%Y-%m-%d_%H%M%S", time.localtime(now)) + f"{now % 1:.6f}"[1:5]
    for name in filter(lambda name: os.path.exists(project.path(name)), (TREE, timeline.NAME)):
        with open(project.path(name), "rb") as file:
            if os.path.getsize(file.name) > _LARGEST_SNAPSHOT:
                file.seek(-_LARGEST_SNAPSHOT, os.SEEK_END)
                file.readline()
            files.write(project.path(f"{HISTORY}/{moment}_{name}"), file.read())
    ours = [
        name
        for name in files.names(project.path(HISTORY))
        if name.endswith((f"_{TREE}", f"_{timeline.NAME}"))
    ]
    total = 0
    for count, name in enumerate(reversed(ours), 1):
        total += os.path.getsize(project.path(f"{HISTORY}/{name}"))
        if count > _MOST_FILES or total > _MOST_BYTES:
            files.remove(project.path(f"{HISTORY}/{name}"))
