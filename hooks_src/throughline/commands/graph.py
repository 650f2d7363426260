"""Redraw GRAPH.md and CATALOG.md. With ID, show what is one link from a record, file or entity."""

from __future__ import annotations

import argparse

from ..base import Refusal, globs
from ..continuity import graph
from ..memory.graph import Edge, edges
from ..memory.project import Project
from . import Result

EXAMPLE = "graph REQ-002"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", nargs="?", metavar="ID", help="an id, a name, a path or an entity")


def run(args: argparse.Namespace, project: Project) -> Result:
    whole = graph.draw(project)
    if args.id is None:
        counts = f"{len(whole['nodes'])} nodes and {len(whole['links'])} links"
        return Result(f"Drew {counts} in {project.memory_dir}/GRAPH.md and CATALOG.md.", whole)
    records = project.records.named(args.id)

    def touches(edge: Edge) -> bool:
        if edge.source in records or edge.record:
            return edge.source in records or edge.record in records
        covers = edge.kind == "file" and not records and globs.covers([edge.target], args.id)
        return covers or edge.target.lower() == args.id.lower()

    near = list(filter(touches, edges(project)))
    if not records and not near:
        raise Refusal(f'Nothing is called "{args.id}". GRAPH.md lists every node.')
    nodes, links = graph.nodes(project, records, near), [graph.link(project, edge) for edge in near]
    lines = [f"{node['id']} ({node['type']}) {node['title']}".rstrip() for node in nodes]
    lines += ["", *([" ".join(link.values()) for link in links] or ["No links."])]
    return Result("\n".join(lines), {"nodes": nodes, "links": links})
