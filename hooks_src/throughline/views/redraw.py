"""Writing the views of the tree that have changed, and keeping the text that they replace."""

from __future__ import annotations

import json
import os
import re
import zlib
from datetime import datetime

from ..base import files
from ..history.transcript import FORGOTTEN, Message
from ..project.kinds import LEGACY_LOG, is_legacy_log
from ..project.project import Project
from ..project.table import Built, Table
from . import picture, timeline
from .output import REPORT, WITH_TRANSCRIPT, is_ours, locked, write
from .timeline import TIMELINE
from .tree import Node, Tree, drawing, row

_TREE, _PICTURES, _HISTORY = "decision_tree.txt", "decision_tree", "decision_tree_history"
#: Files in the history, and the bytes of each. Of a longer view, a snapshot keeps the end.
_MOST_SNAPSHOTS, _LARGEST_SNAPSHOT = 40, 200_000
_SNAPSHOT = r"\d{4}-.*_decision_tree(_FULL)?\.txt"


def redraw(project: Project, status: str) -> Built:
    """The rows give the decisions by a message's number, and `drawn` a checksum of each picture."""
    tree = Tree(project)
    text = drawing(tree, status)
    if is_ours(project, _TREE) and files.read_text(project.path(_TREE)) not in ("", text):
        _take_snapshot(project)
    cited: dict[int, list[Node]] = {}
    for node in tree.nodes:
        if node.msg is not None:
            cited.setdefault(node.msg, []).append(node)
    tags = {str(number): ", ".join(node.id for node in nodes) for number, nodes in cited.items()}

    # Message 0 stands for a drawing of which nothing is known.
    before, drawn = Table(project, "tree").get("drawn", {"0": 0}), {}
    present = set(files.names(project.path(_PICTURES)))
    for number, nodes in cited.items():
        key, name, rows = str(number), f"msg_{number}.svg", picture.rows(tree.goal, nodes)
        drawn[key] = zlib.crc32(ascii(rows).encode())
        if name not in present or drawn[key] != before.get(key):
            write(project, f"{_PICTURES}/{name}", picture.svg(number, rows))
    changed = (int(key) for key, _ in drawn.items() ^ before.items())
    timeline.update(project, tags.get, min(changed, default=None))

    # A legacy project's file of this name is a source, until `import legacy` has moved it.
    if not is_legacy_log(files.read_text(project.path(LEGACY_LOG))):
        encode = json.JSONEncoder(ensure_ascii=False).encode
        lines = "".join(f"{encode(row(node))}\n" for node in tree.nodes)
        files.write(project.path(LEGACY_LOG), lines)
    write(project, _TREE, text)
    views = (_TREE, LEGACY_LOG, f"{_PICTURES}/msg_{max(cited, default=0)}.svg")
    return Built({**tags, "drawn": drawn}, sought=[f"{project.memory_dir}/{v}" for v in views])


def forget(project: Project, message: Message) -> None:
    """Take a message out of every worktree's views, with the snapshots that may quote it."""
    its_line = re.compile(rb"(?m)^msg %d .*\n" % message.number)
    for place in map(Project, project.roots()):
        for name in files.names(place.path(_HISTORY)):
            if "FULL" in name:
                files.remove(place.path(f"{_HISTORY}/{name}"))
        if WITH_TRANSCRIPT.encode() in files.read_from(place.path(REPORT), 0):
            files.remove(place.path(REPORT))
        if os.path.isfile(path := place.path(TIMELINE)) and is_ours(place, TIMELINE):
            blank = timeline.line(Message(message.number, message.when, "", FORGOTTEN))
            with locked(place):
                files.write(path, its_line.sub(blank, files.read_from(path, 0)))


def _take_snapshot(project: Project) -> None:
    moment = datetime.now().strftime("%Y-%m-%d_%H%M%S.%f")[:-3]
    for name in (_TREE, TIMELINE):
        end = files.read_from(project.path(name), -_LARGEST_SNAPSHOT)
        files.write(project.path(f"{_HISTORY}/{moment}_{name}"), end)
    names = [n for n in files.names(project.path(_HISTORY)) if re.match(_SNAPSHOT, n)]
    for name in names[:-_MOST_SNAPSHOTS]:
        files.remove(project.path(f"{_HISTORY}/{name}"))
