"""`GRAPH.md` and `CATALOG.md`, derived from the records' own fields."""

from __future__ import annotations

import os
import re

from ..base import files
from ..base.secrets import redact
from ..base.text import clip, one_line
from ..memory import facts
from ..memory.project import Project
from ..memory.record import Record
from ..memory.store import Edge, edges
from .refresh import GRAPH_KINDS

_DERIVED = "Derived from the records and redrawn when they change. Edit them, not this file."
_LINKS = {"parent": "depends-on", "restores": "relates-to"}


def _type(kind: str) -> str:
    return "task" if kind == "plan" else kind


def _name(project: Project, record: Record) -> str:
    """A plan and a flow are often called alike; commands then take `kind:name`."""
    namesakes = () if record.number else project.records.named(record.id)
    clash = any(other.kind != record.kind and other.id == record.id for other in namesakes)
    return f"{record.kind}:{record.id}" if clash else record.id


def link(project: Project, edge: Edge) -> dict[str, str]:
    source = _name(project, edge.source)
    target = _name(project, edge.record) if edge.record else edge.target
    return {"from": source, "link": _LINKS.get(edge.link, edge.link), "to": target}


def nodes(project: Project, records: list[Record], links: list[Edge]) -> list[dict[str, str]]:
    """The records, and whatever is at either end of a link."""
    ends = [end for edge in links for end in (edge.source, edge.record) if end]
    found = [(_name(project, r), _type(r.kind), r.title, r.status) for r in records + ends]
    found += [(edge.target, edge.kind, "", "") for edge in links if not edge.record]
    return [dict(zip(("id", "type", "title", "status"), node)) for node in dict.fromkeys(found)]


def draw(project: Project) -> dict[str, list[dict[str, str]]]:
    records, links = project.records.of(*GRAPH_KINDS), edges(project)
    graph = {
        "nodes": nodes(project, records, links),
        "links": [link(project, edge) for edge in links],
    }
    drawn = [
        *("# Graph", _DERIVED, "## Nodes"),
        _table("Node | Type | Title | Status", [list(node.values()) for node in graph["nodes"]]),
        "## Links",
        _table("From | Link | To", [list(found.values()) for found in graph["links"]]),
    ]
    files.write(project.path("GRAPH.md"), "\n\n".join(drawn) + "\n")
    heading = "Entity | Where | Summary | Tags | Last touched"
    catalogue = _table(heading, _catalogue(project, records, links))
    files.write(project.path("CATALOG.md"), f"# Catalogue\n\n{_DERIVED}\n\n{catalogue}\n")
    return graph


def _catalogue(project: Project, records: list[Record], links: list[Edge]) -> list[list[str]]:
    """A record is touched by its own dates, and anything is by a record that links to it."""
    touched = {}
    for record in records:
        dated = re.findall(r"(?m)^- (?:Checked: )?(\d{4}-\d\d-\d\d)\b", record.text)
        touched[record] = max([record.date, *dated])
    named: dict[tuple[str, str], list[Record]] = {}
    for edge in links:
        if not edge.record:
            named.setdefault((edge.target, edge.kind), []).append(edge.source)
        elif edge.record in touched:
            touched[edge.record] = max(touched[edge.record], edge.source.date)
    rows = []
    for (name, kind), sources in named.items():
        last = max(reversed(sources), key=lambda source: source.date)
        tags = ", ".join(dict.fromkeys(tag for source in sources for tag in source.items("tags")))
        summary = f"{kind} named by {', '.join(source.id for source in sources)}"
        rows.append([name, name if kind == "file" else last.path, summary, tags, last.date])
    # Within one day, the file saved last comes first.
    for record in sorted(records, key=lambda r: os.path.getmtime(f"{project.root}/{r.path}")):
        summary = facts.description(record) if record.kind == "fact" else record.title
        where, tags = f"{record.path}:{record.line}", ", ".join(record.items("tags"))
        rows.append([_name(project, record), where, summary, tags, touched[record]])
    return sorted(rows, key=lambda row: row[-1])[::-1]


def _table(heading: str, rows: list[list[str]]) -> str:
    def cell(text: str) -> str:
        return re.sub(r"([\\|\[`])", r"\\\1", clip(redact(one_line(text)), 200)).replace(
            "<", "&lt;"
        )

    lines = [f"| {' | '.join(map(cell, row))} |" for row in rows]
    return "\n".join([f"| {heading} |", "|---" * (heading.count("|") + 1) + "|", *lines])
