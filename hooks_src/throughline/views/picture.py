"""The decisions that one message produced, as an SVG."""

from __future__ import annotations

from html import escape

from .text import wrap
from .tree import Node

#: A style, which is a class below, and a text.
Row = tuple[str, str]

_COLUMNS, _LINE_HEIGHT = 60, 20
_INDENTS = {"above": 16, "decision": 40, "chosen": 64, "rejected": 64}
_STYLE = (
    "text{font:13px ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace;fill:#52606d}"
    "rect{fill:#f8fafc}.decision{font-weight:700;fill:#1d56c9}.chosen{fill:#17692b}"
)


def rows(goal: str, nodes: list[Node]) -> list[Row]:
    """All that the picture of these decisions shows."""
    found = []
    for node in nodes:
        above = f"{node.parent.id} {node.parent.title}" if node.parent else f"ROOT {goal}"
        state = node.state and f" ({node.state})"
        found += [("above", above), ("decision", f"{node.id} {node.title}{state}")]
        if node.chosen:
            found.append(("chosen", f"\N{CHECK MARK} {node.chosen}"))
        found += [("rejected", f"\N{BALLOT X} {option}") for option in node.rejected]
    return found


def svg(number: int, shown: list[Row]) -> str:
    y, texts = 30, f'<text x="16" y="24">msg {number}</text>\n'
    for style, text in shown:
        for line in wrap(text, _COLUMNS):
            y += _LINE_HEIGHT
            texts += f'<text class="{style}" x="{_INDENTS[style]}" y="{y}">{escape(line)}</text>\n'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="560" height="{y + 16}">'
        f"<title>Decisions from message {number}</title><style>{_STYLE}</style>"
        f'<rect width="100%" height="100%" rx="10"/>\n{texts}</svg>\n'
    )
