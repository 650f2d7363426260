"""One small SVG for a message: each decision that it produced, from its parent to its options."""

from __future__ import annotations

from html import escape

from .text import wrap
from .tree import Node, Tree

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
