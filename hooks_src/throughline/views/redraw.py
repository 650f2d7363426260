"""Writing the views of the tree that have changed, and keeping the text that they replace."""

from __future__ import annotations

import os
import time
import zlib
from html import escape

from ..base import files
from ..base.text import one_line
from ..history.transcript import FORGOTTEN, Message
from ..project.derived import Built, Table
from ..project.kinds import LEGACY_LOG, is_legacy_log
from ..project.project import Project
from .timeline import TIMELINE, Timeline, locked, timeline_line, timeline_opening
from .tree import Node, Tree, drawing, json_lines, wrap

TREE = "decision_tree.txt"
HISTORY = "decision_tree_history"
REPORT = "report.html"
WITH_TRANSCRIPT = '<meta name="transcript" content="included">'
_PICTURES = "decision_tree"

_MOST_SNAPSHOTS = 40
_MOST_HISTORY_BYTES = 4_000_000
#: Of a longer view, a snapshot keeps the end.
_LARGEST_SNAPSHOT = 500_000
#: A view is read whole to take a message out of it, however large it is.
_ANY_SIZE = 2**31
#: A legacy project's views quote this many characters of a message, in a form of their own.
_LEGACY_QUOTE = 40

_MOST_DECISIONS = 5
_MOST_OPTIONS = 6
_MOST_ROWS = 3
# A picture's measures, in pixels.
_WIDTH = 560
_MARGIN = 16
_INDENT = 32
_LINE = 18
_PAD = 11
_GAP = 10
#: A monospaced font, so that the width of a line is known without measuring it.
_COLUMN = 7.9
_STYLE = (
    "text{font:13px ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace;fill:#1f2933}"
    "rect{fill:#fff;stroke:#9aa5b1}path{fill:none;stroke:#9aa5b1;stroke-width:1.5}"
    ".page{fill:#f8fafc;stroke:none}.first{font-weight:700}.dim text{fill:#52606d}"
    ".dim rect,.ended rect{stroke-dasharray:4 3}.fork rect{stroke:#2563eb;stroke-width:1.5}"
    ".chosen rect{fill:#e3f9e5;stroke:#207227}.chosen path{stroke:#207227}"
)


def redraw(project: Project, status: str, timeline: Timeline, most_pictures: int | None) -> Built:
    """Draw the tree's views, and cut the timeline back to the first line whose tag has changed.

    The rows are `tags` and `pictures`, which give each cited message's decisions and a checksum
    of what its picture shows, and `last cited`.
    """
    tree = Tree(project)
    text, cited = drawing(tree, status), tree.by_message()
    if os.path.exists(project.path(TREE)) and files.read_text(project.path(TREE)) != text:
        _snapshot(project)

    last = Table(project, "tree")
    try:
        old_tags, old_pictures = last.get("tags"), last.get("pictures", {})
    except ValueError:
        old_tags, old_pictures = None, {}
    # If this is cut short, the next redraw must not trust what the table says is drawn.
    last.discard()
    tags = {str(number): ", ".join(node.id for node in nodes) for number, nodes in cited.items()}
    if old_tags is None:
        timeline.discard()
    elif retagged := tags.items() ^ old_tags.items():
        timeline.rewind(min(int(number) for number, _ in retagged), old_tags)

    pictures = _draw_pictures(project, tree, cited, old_pictures, most_pictures)
    # A legacy project's file of this name is a source, until `import legacy` has moved it.
    if not is_legacy_log(files.read_text(project.path(LEGACY_LOG))):
        _update(project, LEGACY_LOG, json_lines(tree))
    _update(project, TREE, text)

    views = [TREE, LEGACY_LOG]
    if cited:
        views.append(f"{_PICTURES}/msg_{max(cited)}.svg")
    rows = {"tags": tags, "pictures": pictures, "last cited": max(cited, default=0)}
    return Built(rows, sought=[f"{project.memory_dir}/{name}" for name in views])


def forget(project: Project, message: Message) -> None:
    """Take a message out of every worktree's views. It is as it was before it was blanked."""
    for place in map(Project, project.roots()):
        if os.path.exists(place.path(TIMELINE)) or os.path.exists(place.path(REPORT)):
            with locked(place):
                _clear(place, message)


def _update(project: Project, name: str, content: str) -> None:
    path, data = project.path(name), content.encode("utf-8", "replace")
    if os.path.exists(path) and os.path.getsize(path) == len(data):
        with open(path, "rb") as file:
            if file.read() == data:
                return
    files.write(path, data)


def _snapshot(project: Project) -> None:
    now = time.time()
    moment = time.strftime("%Y-%m-%d_%H%M%S", time.localtime(now))
    moment += f".{int(now % 1 * 1000):03}"
    for name in (TREE, TIMELINE):
        if not os.path.exists(project.path(name)):
            continue
        with open(project.path(name), "rb") as file:
            if os.path.getsize(file.name) > _LARGEST_SNAPSHOT:
                file.seek(-_LARGEST_SNAPSHOT, os.SEEK_END)
                file.readline()
            files.write(project.path(f"{HISTORY}/{moment}_{name}"), file.read())
    _prune_history(project)


def _prune_history(project: Project) -> None:
    names = files.names(project.path(HISTORY))
    ours = [name for name in names if name.endswith((f"_{TREE}", f"_{TIMELINE}"))]
    total = 0
    for count, name in enumerate(reversed(ours), 1):
        path = project.path(f"{HISTORY}/{name}")
        total += os.path.getsize(path)
        if count > _MOST_SNAPSHOTS or total > _MOST_HISTORY_BYTES:
            files.remove(path)


def _clear(project: Project, message: Message) -> None:
    blank = timeline_line(Message(message.number, message.when, "", FORGOTTEN))
    opening = timeline_opening(message.number)
    quote = one_line(message.text)[:_LEGACY_QUOTE]

    def shows_message(line: str) -> bool:
        if line.startswith("msg "):
            return line.startswith(opening)
        return len(quote) == _LEGACY_QUOTE and quote in line

    snapshots = [name for name in files.names(project.path(HISTORY), ".txt") if "FULL" in name]
    for name in (TIMELINE, *(f"{HISTORY}/{snapshot}" for snapshot in snapshots)):
        before = files.read_text(project.path(name), limit=_ANY_SIZE).splitlines(keepends=True)
        after = [blank if shows_message(line) else line for line in before]
        if after != before:
            files.write(project.path(name), "".join(after))
    Timeline(project).discard()
    if WITH_TRANSCRIPT in files.read_text(project.path(REPORT), limit=_ANY_SIZE)[:1000]:
        files.remove(project.path(REPORT))


def _draw_pictures(
    project: Project,
    tree: Tree,
    cited: dict[int, list[Node]],
    drawn: dict[str, int],
    most: int | None,
) -> dict[str, int]:
    """Draw what is missing or would differ, the newest first. Return the checksums of all drawn."""
    present = set(files.names(project.path(_PICTURES)))
    checksums, count = {}, 0
    for number, nodes in sorted(cited.items(), reverse=True):
        shown = [(_above(tree, n), n.id, n.title, n.state, n.chosen, n.rejected) for n in nodes]
        checksum = zlib.crc32(ascii(shown).encode())
        name = f"msg_{number}.svg"
        if name not in present or drawn.get(str(number)) != checksum:
            if count == most:
                continue
            count += 1
            _update(project, f"{_PICTURES}/{name}", _Picture(tree, number, nodes).svg())
        checksums[str(number)] = checksum
    return checksums


def _above(tree: Tree, node: Node) -> str:
    return f"{node.parent.id} {node.parent.title}" if node.parent else f"ROOT {tree.goal}"


class _Picture:
    """The decisions that one message produced, as cards from the top down."""

    def __init__(self, tree: Tree, number: int, nodes: list[Node]) -> None:
        self._number = number
        self._parts = [f'<text class="first" x="{_MARGIN}" y="28">msg {number}</text>']
        #: Where the next card goes.
        self._y = 42
        for node in nodes[:_MOST_DECISIONS]:
            self._decision(_above(tree, node), node)
        if len(nodes) > _MOST_DECISIONS:
            more = f"and {len(nodes) - _MOST_DECISIONS} more in {TREE}"
            self._parts.append(f'<text x="{_MARGIN}" y="{self._y + _GAP}">{more}</text>')
            self._y += _GAP + _LINE

    def svg(self) -> str:
        size = f'width="{_WIDTH}" height="{self._y}"'
        opening = (
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {_WIDTH} {self._y}">'
            f"<title>Decisions from message {self._number}</title><style>{_STYLE}</style>"
            f'<rect class="page" {size} rx="10"/>'
        )
        return "\n".join([opening, *self._parts, "</svg>\n"])

    def _decision(self, above: str, node: Node) -> None:
        stem = self._card("root", [above], depth=0, stem=0)
        heading = f"{node.id} {node.title}"
        if node.state:
            stem = self._card("ended", [heading, node.state], depth=1, stem=stem)
        else:
            stem = self._card("fork", [heading], depth=1, stem=stem)
        for option, chosen in node.options[:_MOST_OPTIONS]:
            style, mark = ("chosen", "✓") if chosen else ("dim", "✗")
            self._card(style, [f"{mark} {option}"], depth=2, stem=stem)
        if len(node.options) > _MOST_OPTIONS:
            self._card("dim", [f"and {len(node.options) - _MOST_OPTIONS} more"], depth=2, stem=stem)
        self._y += _GAP

    def _card(self, style: str, rows: list[str], depth: int, stem: int) -> int:
        """Add a box, joined to the one that ends at `stem`, and return where it ends."""
        x, y = _MARGIN + _INDENT * depth, self._y
        width = _WIDTH - _MARGIN - x
        columns = int((width - 2 * _PAD) / _COLUMN) - 1
        lines = []
        for row in rows:
            wrapped = wrap(row, columns)
            lines += wrapped[:_MOST_ROWS]
            if len(wrapped) > _MOST_ROWS:
                lines[-1] += "…"
        height = len(lines) * _LINE + 14
        parts = self._parts
        parts.append(f'<g class="{style}">')
        if stem:
            parts.append(f'<path d="M{x - _INDENT // 2} {stem}V{y + 10}q0 6 6 6h10"/>')
        parts.append(f'<rect x="{x}" y="{y}" width="{width}" height="{height}" rx="6"/>')
        for at, line in enumerate(lines):
            parts.append(f'<text x="{x + _PAD}" y="{y + 21 + at * _LINE}">{escape(line)}</text>')
        parts.append("</g>")
        self._y = y + height + _GAP
        return y + height
