"""The verbs that draw the records."""

from __future__ import annotations

import argparse
import sys

from ..base import Refusal, files, globs
from ..history.transcript import Transcript
from ..project.project import Project
from ..proof import goal
from ..records import store
from ..records.store import Edge
from ..views import graph, refresh
from ..views.redraw import REPORT
from ..views.report import Report
from ..views.tree import Tree, drawing, mermaid, rows
from . import Result, Verb


class TreeVerb(Verb):
    """Redraw the views of the decision tree, and print it."""

    example = "tree --mermaid"

    def configure(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--mermaid", action="store_true", help="print it for a pull request")

    def run(self, args: argparse.Namespace, project: Project) -> Result:
        status, _ = goal.assess(project)
        tree = Tree(project)
        try:
            refresh.refresh(project, status, force=True)
        except OSError as error:
            print(f"The files were not redrawn: {error}.", file=sys.stderr)
        drawn = mermaid(tree) if args.mermaid else drawing(tree, status).rstrip("\n")
        data = {"goal": tree.goal, "status": status, "decisions": rows(tree), "text": drawn}
        return Result(drawn, data)


class ReportVerb(Verb):
    """Write report.html: one page with the goal status, the rules, the tree and every record."""

    example = "report"

    def configure(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--with-transcript", action="store_true", help="include your messages")

    def run(self, args: argparse.Namespace, project: Project) -> Result:
        private = args.with_transcript and Transcript(project).size() > 0
        report = Report(project)
        page = report.page(*goal.assess(project), private)
        files.write(project.path(REPORT), page.encode("utf-8", "replace"))
        path = f"{project.memory_dir}/{REPORT}"
        text = f"Wrote {path}."
        if private or report.quoting:
            text += f" {report.privacy(private)}"
        return Result(text, {"path": path, "transcript": private, "quotes": report.quoting})


class GraphVerb(Verb):
    """Redraw GRAPH.md and CATALOG.md. With ID, show what is one link from a record, file or
    entity.
    """

    example = "graph REQ-002"

    def configure(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            "id", nargs="?", metavar="ID", help="an id, a name, a path or an entity"
        )

    def run(self, args: argparse.Namespace, project: Project) -> Result:
        whole = graph.draw(project)
        # Note that it is drawn, or the next turn's end would do it again.
        refresh.keep_graph(project, draw=lambda _: None)
        if args.id is None:
            counts = f"{len(whole['nodes'])} nodes and {len(whole['links'])} links"
            return Result(f"Drew {counts} in {project.memory_dir}/GRAPH.md and CATALOG.md.", whole)
        records = store.load(project).named(args.id)

        def touches(edge: Edge) -> bool:
            if edge.source in records or edge.record:
                return edge.source in records or edge.record in records
            covers = edge.kind == "file" and not records and globs.covers([edge.target], args.id)
            return covers or edge.target.lower() == args.id.lower()

        near = list(filter(touches, store.load(project).edges()))
        if not records and not near:
            raise Refusal(f'Nothing is called "{args.id}". GRAPH.md lists every node.')
        nodes = graph.nodes(project, records, near)
        links = [graph.link(project, edge) for edge in near]
        lines = [f"{node['id']} ({node['type']}) {node['title']}".rstrip() for node in nodes]
        lines.append("")
        lines += [" ".join(link.values()) for link in links] or ["No links."]
        return Result("\n".join(lines), {"nodes": nodes, "links": links})
