"""The decisions that one message produced, as an SVG of cards from the top down."""

from __future__ import annotations

from html import escape

from .text import wrap
from .tree import Node

#: A style, a depth and a text.
Card = tuple[str, int, str]

_MOST_DECISIONS, _MOST_OPTIONS, _MOST_LINES = 5, 6, 3
#: In pixels. The font is monospaced, so that the width of a line is known without measuring it.
_WIDTH, _MARGIN, _INDENT, _LINE, _PAD, _COLUMN = 560, 16, 32, 18, 11, 7.9
_STYLE = (
    "text{font:13px ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace;fill:#1f2933}"
    "rect{fill:#fff;stroke:#9aa5b1}path{fill:none;stroke:#9aa5b1;stroke-width:1.5}"
    ".page{fill:#f8fafc;stroke:none}.first{font-weight:700}.dim text{fill:#52606d}"
    ".dim rect,.ended rect{stroke-dasharray:4 3}.fork rect{stroke:#2563eb;stroke-width:1.5}"
    ".chosen rect{fill:#e3f9e5;stroke:#207227}.chosen path{stroke:#207227}"
)


def cards(goal: str, nodes: list[Node]) -> list[Card]:
    """All that the picture of these decisions shows."""
    found = []
    for node in nodes[:_MOST_DECISIONS]:
        above = f"{node.parent.id} {node.parent.title}" if node.parent else f"ROOT {goal}"
        style, state = ("ended", f" ({node.state})") if node.state else ("fork", "")
        found += [("root", 0, above), (style, 1, f"{node.id} {node.title}{state}")]
        if node.chosen:
            found.append(("chosen", 2, f"\N{CHECK MARK} {node.chosen}"))
        found += [("dim", 2, f"\N{BALLOT X} {option}") for option in node.rejected[:_MOST_OPTIONS]]
    if len(nodes) > _MOST_DECISIONS or any(node.rejected[_MOST_OPTIONS:] for node in nodes):
        found.append(("dim", 0, "decision_tree.txt has more"))
    return found


def svg(number: int, shown: list[Card]) -> str:
    parts, y = [f'<text class="first" x="{_MARGIN}" y="28">msg {number}</text>'], 42
    #: By depth, where the latest card ends. One that is deeper hangs from there.
    ends = {}
    for style, depth, text in shown:
        x = _MARGIN + _INDENT * depth
        width = _WIDTH - _MARGIN - x
        lines = wrap(text, int((width - 2 * _PAD) / _COLUMN) - 1)
        if lines[_MOST_LINES:]:
            lines[_MOST_LINES - 1 :] = [lines[_MOST_LINES - 1] + "\N{HORIZONTAL ELLIPSIS}"]
        ends[depth] = y + len(lines) * _LINE + 14
        parts.append(f'<g class="{style}">')
        if depth:
            parts.append(f'<path d="M{x - _INDENT // 2} {ends[depth - 1]}V{y + 10}q0 6 6 6h10"/>')
        parts.append(f'<rect x="{x}" y="{y}" width="{width}" height="{ends[depth] - y}" rx="6"/>')
        for at, line in enumerate(lines):
            parts.append(f'<text x="{x + _PAD}" y="{y + 21 + at * _LINE}">{escape(line)}</text>')
        parts.append("</g>")
        y = ends[depth] + _PAD
    size = f'width="{_WIDTH}" height="{y}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {_WIDTH} {y}">'
    head = f"<title>Decisions from message {number}</title><style>{_STYLE}</style>"
    return "\n".join([opening + head, f'<rect class="page" {size} rx="10"/>', *parts, "</svg>\n"])
