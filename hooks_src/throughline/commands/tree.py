"""Redraw the views of the decision tree, and print it."""

from __future__ import annotations

import argparse
import sys

from ..guard import goal
from ..memory.project import Project
from ..views import refresh, text
from ..views.tree import Tree
from . import Result

EXAMPLE = "tree --mermaid"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--mermaid", action="store_true", help="print it for a pull request")


def run(args: argparse.Namespace, project: Project) -> Result:
    status, tree = goal.assess(project)[0], Tree(project)
    try:
        refresh.refresh(project, status, force=True)
    except OSError as error:
        print(f"The files were not redrawn: {error}.", file=sys.stderr)
    drawn = text.mermaid(tree) if args.mermaid else text.drawing(tree, status).rstrip("\n")
    data = {"goal": tree.goal, "status": status, "decisions": text.rows(tree), "text": drawn}
    return Result(drawn, data)
