"""The verbs that draw the records."""

from __future__ import annotations

import argparse
import sys

from ..base import Refusal, globs
from ..history.transcript import Transcript
from ..project.project import Project
from ..proof import goal
from ..records import store
from ..records.record import Record
from ..views import output, refresh
from ..views.graph import LINK_KEYS, NODE_KEYS, Graph
from ..views.report import Report
from ..views.tree import Tree, drawing, mermaid, row
from . import Result, Verb


class TreeVerb(Verb):
    """Redraw the views of the decision tree, and print it."""

    example = "tree --mermaid"

    def configure(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--mermaid", action="store_true", help="print it for a pull request")

    def run(self, args: argparse.Namespace, project: Project) -> Result:
        status, tree = goal.assess(project)[0], Tree(project)
        try:
            refresh.refresh(project, status, force=True)
        except OSError as error:
            print(f"The files were not redrawn: {error}.", file=sys.stderr)
        _name_files_in_the_way(project)
        text = mermaid(tree) if args.mermaid else drawing(tree, status).rstrip("\n")
        rows = list(map(row, tree.nodes))
        return Result(text, {"goal": tree.goal, "status": status, "decisions": rows, "text": text})


class ReportVerb(Verb):
    """Write report.html: one page with the goal status, the rules, the tree and every record."""

    example = "report"

    def configure(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--with-transcript", action="store_true", help="include your messages")

    def run(self, args: argparse.Namespace, project: Project) -> Result:
        private = args.with_transcript and Transcript(project).size() > 0
        report, path = Report(project, private), f"{project.memory_dir}/{output.REPORT}"
        if not output.is_ours(project, output.REPORT):
            raise Refusal(f"{path} is not Throughline's, and is left alone. Rename it first.")
        output.write(project, output.REPORT, report.page())
        text = f"Wrote {path}. {report.privacy()}"
        return Result(text, {"path": path, "transcript": private, "quotes": report.quoting})


class GraphVerb(Verb):
    """Redraw GRAPH.md and CATALOG.md. With ID, show what is one link from a record, file or
    entity.
    """

    example = "graph REQ-002"

    def configure(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("id", nargs="?", metavar="ID", help="an id, name, path or entity")

    def run(self, args: argparse.Namespace, project: Project) -> Result:
        refresh.refresh_graph(project, force=True)
        _name_files_in_the_way(project)
        graph = Graph(project)
        records, edges = graph.records, graph.edges
        if args.id is not None:
            records = store.load(project).named(args.id)
            edges = [edge for edge in edges if _touches(edge, args.id, records)]
            if not records and not edges:
                raise Refusal(f'Nothing is called "{args.id}". GRAPH.md lists every node.')
        nodes = [dict(zip(NODE_KEYS, node)) for node in graph.nodes(records, edges)]
        links = [dict(zip(LINK_KEYS, graph.link(edge))) for edge in edges]
        counts = f"{len(nodes)} nodes and {len(links)} links"
        lines = [f"Drew {counts} in {project.memory_dir}/GRAPH.md and CATALOG.md."]
        if args.id is not None:
            lines = ["{id} ({type}) {title}".format(**node).rstrip() for node in nodes] + [""]
            lines += [" ".join(link.values()) for link in links] or ["No links."]
        return Result("\n".join(lines), {"nodes": nodes, "links": links})


def _name_files_in_the_way(project: Project) -> None:
    for notice in output.in_the_way(project):
        print(notice, file=sys.stderr)


def _touches(edge: store.Edge, name: str, records: list[Record]) -> bool:
    if edge.source in records or edge.record:
        return edge.source in records or edge.record in records
    is_covered = edge.kind == "file" and not records and globs.covers([edge.target], name)
    return is_covered or edge.target.lower() == name.lower()
