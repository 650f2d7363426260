"""Writing the views of the tree that have changed, and keeping the text that they replace."""

from __future__ import annotations

import json
import os
import zlib
from datetime import datetime

from ..base import files
from ..base.text import one_line
from ..history.transcript import FORGOTTEN, Message
from ..project.kinds import LEGACY_LOG, is_legacy_log
from ..project.project import Project
from ..project.table import Built, Table
from . import picture, timeline
from .output import REPORT, WITH_TRANSCRIPT, locked, write
from .timeline import TIMELINE
from .tree import Node, Tree, drawing, row

_TREE, _PICTURES, _HISTORY = "decision_tree.txt", "decision_tree", "decision_tree_history"
#: The history's limits, in files and bytes. Of a longer view, a snapshot keeps the end.
_MOST_SNAPSHOTS, _MOST_HISTORY_BYTES, _LARGEST_SNAPSHOT = 40, 4_000_000, 500_000
#: A legacy project's views quote this many characters of a message, in a form of their own.
_LEGACY_QUOTE = 40


def redraw(project: Project, status: str) -> Built:
    """The rows give the decisions by a message's number, and `drawn` a checksum of each picture."""
    tree = Tree(project)
    text = drawing(tree, status)
    if files.read_text(project.path(_TREE)) not in ("", text):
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
        key, name, cards = str(number), f"msg_{number}.svg", picture.cards(tree.goal, nodes)
        drawn[key] = zlib.crc32(ascii((cards, tags[key])).encode())
        if name not in present or drawn[key] != before.get(key):
            write(project, f"{_PICTURES}/{name}", picture.svg(number, cards))
    changed = (int(key) for key, _ in drawn.items() ^ before.items())
    timeline.update(project, tags.get, min(changed, default=None))

    # A legacy project's file of this name is a source, until `import legacy` has moved it.
    if not is_legacy_log(files.read_text(project.path(LEGACY_LOG))):
        encode = json.JSONEncoder(ensure_ascii=False).encode
        write(project, LEGACY_LOG, "".join(f"{encode(row(node))}\n" for node in tree.nodes))
    write(project, _TREE, text)
    views = (_TREE, LEGACY_LOG, f"{_PICTURES}/msg_{max(cited, default=0)}.svg")
    return Built({**tags, "drawn": drawn}, sought=[f"{project.memory_dir}/{v}" for v in views])


def forget(project: Project, message: Message) -> None:
    """Take a message out of every worktree's views. It is as it was before it was blanked."""
    blank = timeline.line(Message(message.number, message.when, "", FORGOTTEN))
    quote = one_line(message.text)[:_LEGACY_QUOTE]

    def shows_it(line: bytes) -> bool:
        if line.startswith(b"msg "):
            return line.startswith(b"msg %d " % message.number)
        return len(quote) == _LEGACY_QUOTE and quote in line.decode(errors="replace")

    for place in map(Project, project.roots()):
        snapshots = [f"{_HISTORY}/{n}" for n in files.names(place.path(_HISTORY)) if "FULL" in n]
        for path in filter(os.path.isfile, map(place.path, (TIMELINE, *snapshots))):
            with locked(place):
                lines = files.read_from(path, 0).splitlines(keepends=True)
                if any(map(shows_it, lines)):
                    files.write(path, b"".join(blank if shows_it(each) else each for each in lines))
        if WITH_TRANSCRIPT.encode() in files.read_from(place.path(REPORT), 0):
            files.remove(place.path(REPORT))


def _take_snapshot(project: Project) -> None:
    moment = datetime.now().strftime("%Y-%m-%d_%H%M%S.%f")[:-3]
    for name in (_TREE, TIMELINE):
        if end := files.read_from(project.path(name), -_LARGEST_SNAPSHOT):
            whole_lines = end.partition(b"\n")[2] if len(end) == _LARGEST_SNAPSHOT else end
            files.write(project.path(f"{_HISTORY}/{moment}_{name}"), whole_lines)
    names = [n for n in files.names(project.path(_HISTORY)) if n.endswith((_TREE, TIMELINE))]
    total = 0
    for count, name in enumerate(reversed(names), 1):
        path = project.path(f"{_HISTORY}/{name}")
        total += os.path.getsize(path)
        if count > _MOST_SNAPSHOTS or total > _MOST_HISTORY_BYTES:
            files.remove(path)
