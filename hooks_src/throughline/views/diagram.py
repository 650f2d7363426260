"""The graph as the report shows it: a column of names, with an arc for each link."""

from __future__ import annotations

from collections.abc import Callable
from html import escape

from ..records.record import Record
from ..records.store import Edge
from .text import plain, wrap

_MOST_NODES = 40
#: In pixels: the height of a name, and where the column of dots stands.
_ROW, _SPINE = 26, 110


def diagram(edges: list[Edge], address: Callable[[Record], str]) -> str:
    rows: dict[Record | str, int] = {}
    shapes, kinds = [], set()
    for edge in sorted(edges, key=_interest, reverse=True):
        ends = (edge.source, edge.record or f"{edge.kind} {edge.target}")
        if len(rows.keys() | ends) <= _MOST_NODES:
            start, end = (rows.setdefault(each, _ROW * len(rows) + _ROW // 2) for each in ends)
            x, bulge = _SPINE - 6, _SPINE - min(141, 28 + abs(end - start) // 3)
            says = escape(plain(f"{edge.source.id} {edge.link} {edge.target}"))
            curve = f"M{x} {start}C{bulge} {start} {bulge} {end} {x} {end}"
            shapes.append(f'<path class="{edge.link}" d="{curve}"><title>{says}</title></path>')
            kinds.add(edge.link)
    if not rows:
        return "<p>No record links to another, or to a file.</p>"
    legend = " ".join(f'<span class="key {link}">{link}</span>' for link in sorted(kinds))
    if len(shapes) < len(edges):
        legend += f" Showing {len(shapes)} of {len(edges)} links; each record lists all of its own."
    for node, y in rows.items():
        name, *more = wrap(plain(node if isinstance(node, str) else f"{node.id} {node.title}"), 62)
        text = f'<text x="{_SPINE + 12}" y="{y + 5}">{escape(name)}{"..." if more else ""}</text>'
        label = f'<circle cx="{_SPINE}" cy="{y}" r="4"/>{text}'
        shapes.append(label if isinstance(node, str) else f'<a href="{address(node)}">{label}</a>')
    return (
        f'<p>{legend}</p><div class="graph" tabindex="0">'
        f'<svg width="640" height="{_ROW * len(rows)}" aria-label="Links between records">'
        '<marker id="arrow-head" viewBox="0 0 6 6" refX="5" refY="3" markerWidth="5" '
        f'markerHeight="5" orient="auto"><path d="M0 0L6 3L0 6z"/></marker>{"".join(shapes)}'
        "</svg></div>"
    )


def _interest(edge: Edge) -> tuple[bool, bool, str, int]:
    """The newest links between records come first. Parents are in the tree already."""
    return edge.link != "parent", bool(edge.record), edge.source.date, edge.source.number
