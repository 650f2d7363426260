"""The graph of the records' links: `GRAPH.md`, `CATALOG.md` and the report's diagram."""

from __future__ import annotations

import functools
import os
import re
from html import escape

from ..base import files
from ..base.secrets import redact
from ..base.text import clip, one_line
from ..project.kinds import CATALOG, GRAPH, GRAPH_KINDS, NO_LINT
from ..records import store
from .tree import plain, wrap

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ..project.project import Project
    from ..records.record import Record
    from ..records.store import Edge

    #: A table's row, by its columns' headings or JSON keys.
    Row = dict[str, str]

_DERIVED = (
    f"Derived from the records and redrawn when they change. Edit them, not this file. {NO_LINT}"
)
#: What the graph calls the links and the kinds that the records name otherwise.
_LINK_NAMES = {"parent": "depends-on", "restores": "relates-to"}
_TYPE_NAMES = {"plan": "task"}
_CATALOG_COLUMNS = ("Entity", "Where", "Summary", "Tags", "Last touched")
#: The date of a gotcha, or of a fact's last check.
_DATED_LINE = re.compile(r"(?m)^- (?:Checked: )?(\d{4}-\d\d-\d\d)\b")
_ESCAPES = str.maketrans({"\\": "\\\\", "|": "\\|", "[": "\\[", "`": "\\`", "<": "&lt;"})
_LONGEST_CELL = 200

_MOST_NODES = 40
#: In pixels: the height of a name in the diagram, and where the column of dots stands.
_ROW, _SPINE = 26, 110
_ARROW_HEAD = (
    '<marker id="arrow-head" viewBox="0 0 6 6" refX="5" refY="3" markerWidth="5" markerHeight="5" '
    'orient="auto"><path d="M0 0L6 3L0 6z"/></marker>'
)


def draw(project: Project) -> dict[str, list[Row]]:
    """Write both pages, and return the graph's nodes and links."""
    records, links = store.load(project).of(*GRAPH_KINDS), store.load(project).edges()
    graph = {
        "nodes": nodes(project, records, links),
        "links": [link(project, edge) for edge in links],
    }
    parts = [
        "# Graph",
        _DERIVED,
        "## Nodes",
        _table(("Node", "Type", "Title", "Status"), graph["nodes"]),
        "## Links",
        _table(("From", "Link", "To"), graph["links"]),
    ]
    files.write(project.path(GRAPH), "\n\n".join(parts) + "\n")
    rows = _named_rows(links) + _record_rows(project, records, links)
    rows.sort(key=lambda row: row["Last touched"])
    catalogue = _table(_CATALOG_COLUMNS, rows[::-1])
    files.write(project.path(CATALOG), f"# Catalogue\n\n{_DERIVED}\n\n{catalogue}\n")
    return graph


def nodes(project: Project, records: list[Record], links: list[Edge]) -> list[Row]:
    """The records, and whatever is at either end of a link."""
    ends = [end for edge in links for end in (edge.source, edge.record) if end]
    found = [
        (_name(project, r), _TYPE_NAMES.get(r.kind, r.kind), r.title, r.status)
        for r in dict.fromkeys(records + ends)
    ]
    found += [(edge.target, edge.kind, "", "") for edge in links if not edge.record]
    return [
        {"id": name, "type": kind, "title": title, "status": status}
        for name, kind, title, status in dict.fromkeys(found)
    ]


def link(project: Project, edge: Edge) -> Row:
    source = _name(project, edge.source)
    target = _name(project, edge.record) if edge.record else edge.target
    return {"from": source, "link": _LINK_NAMES.get(edge.link, edge.link), "to": target}


def _name(project: Project, record: Record) -> str:
    """A plan and a flow are often called alike; commands then take `kind:name`."""
    if record.number:
        return record.id
    namesakes = store.load(project).named(record.id)
    clash = any(other.kind != record.kind and other.id == record.id for other in namesakes)
    return f"{record.kind}:{record.id}" if clash else record.id


def _named_rows(links: list[Edge]) -> list[Row]:
    """The files and entities. Each was last touched by the newest record that names it."""
    named: dict[tuple[str, str], list[Record]] = {}
    for edge in links:
        if not edge.record:
            named.setdefault((edge.target, edge.kind), []).append(edge.source)
    rows = []
    for (name, kind), sources in named.items():
        last = max(reversed(sources), key=lambda source: source.date)
        tags = dict.fromkeys(tag for source in sources for tag in source.items("tags"))
        rows.append(
            {
                "Entity": name,
                "Where": name if kind == "file" else last.path,
                "Summary": f"{kind} named by {', '.join(source.id for source in sources)}",
                "Tags": ", ".join(tags),
                "Last touched": last.date,
            }
        )
    return rows


def _record_rows(project: Project, records: list[Record], links: list[Edge]) -> list[Row]:
    """A record is touched by its own dates, and by a record that links to it."""
    touched = {record: max([record.date, *_DATED_LINE.findall(record.text)]) for record in records}
    for edge in links:
        if edge.record in touched:
            touched[edge.record] = max(touched[edge.record], edge.source.date)
    # Within one day, the file saved last comes first.
    paths = {record.path for record in records}
    saved = {path: os.path.getmtime(f"{project.root}/{path}") for path in paths}
    return [
        {
            "Entity": _name(project, record),
            "Where": f"{record.path}:{record.line}",
            "Summary": _summary(record),
            "Tags": ", ".join(record.items("tags")),
            "Last touched": touched[record],
        }
        for record in sorted(records, key=lambda record: saved[record.path])
    ]


def _summary(record: Record) -> str:
    if record.kind != "fact":
        return record.title
    from ..records import facts

    return facts.description(record)


def _table(columns: tuple[str, ...], rows: list[Row]) -> str:
    lines = [f"| {' | '.join(columns)} |", "|---" * len(columns) + "|"]
    lines += [f"| {' | '.join(map(_cell, row.values()))} |" for row in rows]
    return "\n".join(lines)


@functools.lru_cache(maxsize=4096)
def _cell(text: str) -> str:
    return clip(redact(one_line(text)), _LONGEST_CELL).translate(_ESCAPES)


def diagram(edges: list[Edge], address: Callable[[Record], str]) -> str:
    """The graph as the report shows it: a column of names, with an arc for each link."""
    # The newest links between records come first. Parents are in the tree already.
    ranked = sorted(
        edges,
        key=lambda e: (e.link != "parent", bool(e.record), e.source.date, e.source.number),
        reverse=True,
    )
    rows: dict[Record | str, int] = {}
    arcs, links = [], set()
    for edge in ranked:
        ends = (edge.source, edge.record or f"{edge.kind} {edge.target}")
        if len(rows) + sum(end not in rows for end in ends) <= _MOST_NODES:
            for end in ends:
                rows.setdefault(end, _ROW * len(rows) + _ROW // 2)
            arcs.append(_arc(edge, rows[ends[0]], rows[ends[1]]))
            links.add(edge.link)
    if not rows:
        return "<p>No record links to another, or to a file.</p>"
    labels = [_label(node, y, address) for node, y in rows.items()]
    legend = " ".join(f'<span class="key {link}">{link}</span>' for link in sorted(links))
    if len(arcs) < len(edges):
        legend += f" Showing {len(arcs)} of {len(edges)} links; each record lists all of its own."
    return (
        f'<p>{legend}</p><div class="graph" tabindex="0">'
        f'<svg width="640" height="{_ROW * len(rows)}" aria-label="Links between records">'
        f"{_ARROW_HEAD}{''.join(arcs + labels)}</svg></div>"
    )


def _arc(edge: Edge, start: int, end: int) -> str:
    x = _SPINE - 6
    bulge = x - min(135, 22 + abs(end - start) // 3)
    says = escape(plain(f"{edge.source.id} {edge.link} {edge.target}"))
    shape = f"M{x} {start}C{bulge} {start} {bulge} {end} {x} {end}"
    return f'<path class="{edge.link}" d="{shape}"><title>{says}</title></path>'


def _label(node: Record | str, y: int, address: Callable[[Record], str]) -> str:
    first, *more = wrap(plain(node if isinstance(node, str) else f"{node.id} {node.title}"), 62)
    name = escape(f"{first}…" if more else first)
    dot = f'<circle cx="{_SPINE}" cy="{y}" r="4"/>'
    label = f'{dot}<text x="{_SPINE + 12}" y="{y + 5}">{name}</text>'
    return label if isinstance(node, str) else f'<a href="{address(node)}">{label}</a>'
