"""The links between records, and from records to files and entities, from their own fields."""

from __future__ import annotations

from .codebase import mentions
from .project import Project
from .record import LINKS, Record


class Edge:
    """`target` is a record's id, a path pattern or a name; `record` is set if it is a record."""

    def __init__(
        self, source: Record, link: str, target: str, kind: str, record: Record | None = None
    ) -> None:
        self.source, self.link, self.target, self.kind, self.record = (
            source,
            link,
            target,
            kind,
            record,
        )


def edges(project: Project) -> list[Edge]:
    found = []
    for source in project.records.of():
        for field in LINKS:
            link = field.replace(" ", "-")
            for record in project.records.targets(source, field):
                found.append(Edge(source, link, record.id, record.kind, record))
            loose = (name for name in source.links(field) if not project.records.named(name))
            found += [Edge(source, link, name, "entity") for name in loose]
        paths = [path for path in source.globs() if " " not in path]
        if source.kind == "flow":
            paths += [path for path, function, _ in mentions(source) if function or "/" in path]
        found += [Edge(source, "relates-to", path, "file") for path in dict.fromkeys(paths)]
        found += [Edge(source, "relates-to", name, "entity") for name in source.items("entity")]
    return found
