"""Writing every view of the tree, and keeping the text that it replaces."""

from __future__ import annotations

import os
import time
from html import escape

from ..base import files
from ..base.text import one_line
from ..memory.project import Project
from ..memory.transcript import FORGOTTEN, Message, Transcript
from ..memory.writer import LEGACY_LOG
from . import refresh
from . import tree as text
from .refresh import TREE
from .tree import Node, Tree, wrap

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
    lines, end, last = [refresh.TIMELINE_TITLE], 0, 0
    for message in Transcript(project).messages():
        lines.append(refresh.timeline_line(message, [n.id for n in cited.get(message.number, ())]))
        end, last = message.end, message.number
    _update(project, refresh.TIMELINE, "".join(lines))
    for number, nodes in cited.items():
        _update(project, f"decision_tree/msg_{number}.svg", svg(tree, number, nodes))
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
    for name in filter(lambda name: os.path.exists(project.path(name)), (TREE, refresh.TIMELINE)):
        with open(project.path(name), "rb") as file:
            if os.path.getsize(file.name) > _LARGEST_SNAPSHOT:
                file.seek(-_LARGEST_SNAPSHOT, os.SEEK_END)
                file.readline()
            files.write(project.path(f"{HISTORY}/{moment}_{name}"), file.read())
    ours = [
        name
        for name in files.names(project.path(HISTORY))
        if name.endswith((f"_{TREE}", f"_{refresh.TIMELINE}"))
    ]
    total = 0
    for count, name in enumerate(reversed(ours), 1):
        total += os.path.getsize(project.path(f"{HISTORY}/{name}"))
        if count > _MOST_FILES or total > _MOST_BYTES:
            files.remove(project.path(f"{HISTORY}/{name}"))


_MOST_DECISIONS, _MOST_OPTIONS = 5, 6
_LINE, _PAD, _GAP = 18, 11, 10
#: A monospaced font, so that the width of a line is known without measuring it.
_COLUMN = 7.9
_STYLE = (
    "text{font:13px ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace;fill:#1f2933}"
    "rect{fill:#fff;stroke:#9aa5b1}path{fill:none;stroke:#9aa5b1;stroke-width:1.5}"
    ".page{fill:#f8fafc;stroke:none}.first{font-weight:700}.dim text{fill:#52606d}"
    ".dim rect,.ended rect{stroke-dasharray:4 3}.fork rect{stroke:#2563eb;stroke-width:1.5}"
    ".chosen rect{fill:#e3f9e5;stroke:#207227}.chosen path{stroke:#207227}"
)


def svg(tree: Tree, number: int, nodes: list[Node]) -> str:
    parts, y = [f'<text class="first" x="16" y="28">msg {number}</text>'], 42
    for node in nodes[:_MOST_DECISIONS]:
        y = _decision(parts, tree, node, y) + _GAP
    if (more := len(nodes) - _MOST_DECISIONS) > 0:
        parts.append(f'<text x="16" y="{y + 10}">and {more} more in decision_tree.txt</text>')
        y += 28
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="560" height="{y}" viewBox="0 0 560 {y}">'
        f"<title>Decisions from message {number}</title><style>{_STYLE}</style>"
        f'<rect class="page" width="560" height="{y}" rx="10"/>\n' + "\n".join(parts) + "\n</svg>\n"
    )


def _decision(parts: list[str], tree: Tree, node: Node, y: int) -> int:
    above = f"{node.parent.id} {node.parent.title}" if node.parent else f"ROOT {tree.goal}"
    y = _card(parts, "root", 0, y, 0, [above])
    rows = [f"{node.id} {node.title}", *([node.state] if node.state else [])]
    y = stem = _card(parts, "ended" if node.state else "fork", 1, y + _GAP, y, rows)
    for option, chosen in node.options[:_MOST_OPTIONS]:
        text = ("✓ " if chosen else "✗ ") + option
        y = _card(parts, "chosen" if chosen else "dim", 2, y + _GAP, stem, [text])
    if (more := len(node.options) - _MOST_OPTIONS) > 0:
        y = _card(parts, "dim", 2, y + _GAP, stem, [f"and {more} more"])
    return y + _GAP


def _card(parts: list[str], style: str, depth: int, y: int, stem: int, rows: list[str]) -> int:
    """Add a box, joined to the one that ends at `stem`, and return where it ends."""
    x = 16 + 32 * depth
    columns, lines = int((544 - x - 2 * _PAD) / _COLUMN) - 1, []
    for row in rows:
        wrapped = wrap(row, columns)
        lines += wrapped[:2] + [text + "…" * (len(wrapped) > 3) for text in wrapped[2:3]]
    height = len(lines) * _LINE + 14
    parts.append(f'<g class="{style}">')
    if stem:
        parts.append(f'<path d="M{x - 16} {stem}V{y + 10}q0 6 6 6h10"/>')
    parts.append(f'<rect x="{x}" y="{y}" width="{544 - x}" height="{height}" rx="6"/>')
    for at, line in enumerate(lines):
        parts.append(f'<text x="{x + _PAD}" y="{y + 21 + at * _LINE}">{escape(line)}</text>')
    parts.append("</g>")
    return y + height


REPORT = "report.html"
WITH_TRANSCRIPT = '<meta name="transcript" content="included">'


def forget(project: Project, message: Message) -> None:
    """`message` is what the transcript held before it was blanked."""
    for place in map(Project, project.roots()):
        if os.path.exists(place.path(refresh.TIMELINE)) or os.path.exists(place.path(REPORT)):
            with refresh.locked(place):
                _clear(place, message)


def _clear(project: Project, message: Message) -> None:
    blank = refresh.timeline_line(Message(message.number, message.when, "", FORGOTTEN), [])
    # A legacy project's views quote the start of a message in a form of their own.
    opening, start = refresh.timeline_opening(message.number), one_line(message.text)[:40]
    snapshots = files.names(project.path(HISTORY), ".txt")
    for name in (refresh.TIMELINE, *(f"{HISTORY}/{name}" for name in snapshots if "FULL" in name)):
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
