"""The graph as an arc diagram: one column of names, which suits a phone and needs no layout."""

from __future__ import annotations

from collections.abc import Callable
from html import escape

from ..memory.graph import Edge
from ..memory.record import Record
from .text import wrap
from .tree import plain

_MOST_NODES, _ROW, _SPINE = 80, 26, 110


def diagram(edges: list[Edge], anchor: Callable[[Record], str]) -> str:
    """The newest links between records first; parents are in the tree already."""
    ranked = sorted(
        edges,
        key=lambda e: (e.link != "parent", bool(e.record), e.source.date, e.source.number),
        reverse=True,
    )
    rows: dict[Record | str, int] = {}
    arcs, links = [], set()
    for edge in ranked:
        ends = (edge.source, edge.record or f"{edge.kind} {edge.target}")
        if len(rows) + sum(end not in rows for end in ends) > _MOST_NODES:
            continue
        start, end = (_ROW * rows.setdefault(end, len(rows)) + 14 for end in ends)
        bulge = _SPINE - 6 - min(135, 22 + abs(end - start) // 3)
        says = escape(plain(f"{edge.source.id} {edge.link} {edge.target}"))
        shape = f"M{_SPINE - 6} {start}C{bulge} {start} {bulge} {end} {_SPINE - 6} {end}"
        arcs.append(f'<path class="{edge.link}" d="{shape}"><title>{says}</title></path>')
        links.add(edge.link)
    if not rows:
        return "<p>No record links to another, or to a file.</p>"
    labels = []
    for node, row in rows.items():
        lines = wrap(plain(node if isinstance(node, str) else f"{node.id} {node.title}"), 62)
        y, name = _ROW * row + 14, escape(lines[0]) + "…" * (len(lines) > 1)
        label = f'<circle cx="{_SPINE}" cy="{y}" r="4"/>'
        label += f'<text x="{_SPINE + 12}" y="{y + 5}">{name}</text>'
        labels.append(label if isinstance(node, str) else f'<a href="#{anchor(node)}">{label}</a>')
    legend = " ".join(f'<span class="key {link}">{link}</span>' for link in sorted(links))
    left = f" Showing {len(arcs)} of {len(edges)} links; each record lists all of its own."
    head = '<marker id="head" viewBox="0 0 6 6" refX="5" refY="3" markerWidth="5" markerHeight="5" '
    head += 'orient="auto"><path d="M0 0L6 3L0 6z"/></marker>'
    return (
        f"<p>{legend}{left * (len(arcs) < len(edges))}</p>"
        f'<div class="graph" tabindex="0"><svg width="640" height="{_ROW * len(rows) + 4}" '
        f'aria-label="Links between records">{head}{"".join(arcs + labels)}</svg></div>'
    )
