"""Write report.html: one page with the goal status, the tree, the graph and every record."""

from __future__ import annotations

import argparse

from ..base import files
from ..guard import evidence, goal
from ..memory.project import Project
from ..views.forgetting import REPORT
from ..views.report import Report
from . import Result

EXAMPLE = "report"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--with-transcript", action="store_true", help="include your messages")


def run(args: argparse.Namespace, project: Project) -> Result:
    page = Report(project, evidence.for_record).page(*goal.assess(project), args.with_transcript)
    files.write(project.path(REPORT), page.encode("utf-8", "replace"))
    path = f"{project.memory_dir}/{REPORT}"
    warning = " It holds your messages, so do not share it." * args.with_transcript
    return Result(f"Wrote {path}.{warning}", {"path": path, "transcript": args.with_transcript})
