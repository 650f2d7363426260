"""The graph of the records' links, as `GRAPH.md` and `CATALOG.md`."""

from __future__ import annotations

import re
from collections import Counter

from ..project.kinds import CATALOG, GRAPH, GRAPH_KINDS, NO_LINT
from ..project.project import Project
from ..records import store
from ..records.record import Record
from ..records.store import Edge
from .output import write
from .text import plain_by_text

#: A table's row. The JSON has the same cells, under these keys.
Row = tuple[str, ...]
NODE_KEYS, LINK_KEYS = ("id", "type", "title", "status"), ("from", "link", "to")

_DERIVED = "Derived from the records and redrawn when they change. Edit them, not this file."
#: What the graph calls the links and the kinds that the records name otherwise.
_RENAMED = {"parent": "depends-on", "restores": "relates-to", "plan": "task"}
#: The date of a gotcha, or of a fact's last check.
_DATED_LINE = re.compile(r"\n- (?:Checked: )?(\d{4}-\d\d-\d\d)\b")
_ESCAPES = (("\\", "\\\\"), ("|", "\\|"), ("[", "\\["), ("`", "\\`"), ("<", "&lt;"))
_LONGEST_CELL = 200


class Graph:
    def __init__(self, project: Project) -> None:
        self._project, everything = project, store.load(project)
        # A site may publish these pages, so personal rules stay out of them.
        self.records = [record for record in everything.of(*GRAPH_KINDS) if not record.personal]
        self.edges = [edge for edge in everything.edges() if not edge.source.personal]
        # A plan and a flow are often called alike; commands then take `kind:name`.
        kinds = Counter(name for name, _ in {(r.id, r.kind) for r in everything.of()})
        self._names = {r: f"{r.kind}:{r.id}" if kinds[r.id] > 1 else r.id for r in everything.of()}

    def nodes(self, records: list[Record], edges: list[Edge]) -> list[Row]:
        """These records, and whatever is at either end of these links."""
        ends = [end for edge in edges for end in (edge.source, edge.record) if end]
        named = dict.fromkeys(records + ends)
        found = [(self._names[r], _RENAMED.get(r.kind, r.kind), r.title, r.status) for r in named]
        return [*found, *dict.fromkeys((e.target, e.kind, "", "") for e in edges if not e.record)]

    def link(self, edge: Edge) -> Row:
        target = self._names[edge.record] if edge.record else edge.target
        return self._names[edge.source], _RENAMED.get(edge.link, edge.link), target

    def catalogue(self) -> list[Row]:
        """Newest first. A thing is touched by its own dates, and by a record that links to it."""
        touched = {r: max([r.date, *_DATED_LINE.findall(r.text)]) for r in self.records}
        naming: dict[tuple[str, str], list[Record]] = {}
        for edge in self.edges:
            if edge.record in touched:
                touched[edge.record] = max(touched[edge.record], edge.source.date)
            elif not edge.record:
                naming.setdefault((edge.target, edge.kind), []).append(edge.source)
        rows: list[Row] = []
        for (name, kind), sources in naming.items():
            last = max(reversed(sources), key=lambda source: source.date)
            summary = f"{kind} named by {', '.join(source.id for source in sources)}"
            where = name if kind == "file" else last.path
            rows.append((name, where, summary, _tags(sources), last.date))
        for r in self.records:
            summary = r.get("description") or r.title
            rows.append((self._names[r], f"{r.path}:{r.line}", summary, _tags([r]), touched[r]))
        return sorted(rows, key=lambda row: row[-1])[::-1]


def draw(project: Project) -> None:
    graph, note = Graph(project), f"{_DERIVED} {NO_LINT}"
    nodes = _table(("Node", "Type", "Title", "Status"), graph.nodes(graph.records, graph.edges))
    links = _table(("From", "Link", "To"), list(map(graph.link, graph.edges)))
    write(project, GRAPH, f"# Graph\n\n{note}\n\n## Nodes\n\n{nodes}\n## Links\n\n{links}")
    catalogue = _table(("Entity", "Where", "Summary", "Tags", "Last touched"), graph.catalogue())
    write(project, CATALOG, f"# Catalogue\n\n{note}\n\n{catalogue}")


def _tags(records: list[Record]) -> str:
    return ", ".join(dict.fromkeys(tag for record in records for tag in record.items("tags")))


def _table(columns: Row, rows: list[Row]) -> str:
    shown = plain_by_text((cell for row in rows for cell in row), _LONGEST_CELL)
    # No cell has a tab left in it, so tabs hold the places of the bars while the rest is escaped.
    body = "".join("\t".join(["", *map(shown.__getitem__, row), "\n"]) for row in rows)
    for sign, escaped in _ESCAPES:
        body = body.replace(sign, escaped)
    body = f"\n{body}".replace("\n\t", "\n| ").replace("\t\n", " |\n").replace("\t", " | ")
    return f"| {' | '.join(columns)} |\n{'|---' * len(columns)}|{body}"
