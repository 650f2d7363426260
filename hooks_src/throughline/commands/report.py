"""Write report.html: one page with the goal status, the tree, the graph and every record."""

from __future__ import annotations

import argparse

from ..base import files
from ..guard import evidence, goal
from ..memory.project import Project
from ..memory.transcript import Transcript
from ..views.forgetting import REPORT
from ..views.report import Report
from . import Result

EXAMPLE = "report"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--with-transcript", action="store_true", help="include your messages")


def run(args: argparse.Namespace, project: Project) -> Result:
    private = args.with_transcript and Transcript(project).size() > 0
    page = Report(project, evidence.for_record).page(*goal.assess(project), private)
    files.write(project.path(REPORT), page.encode("utf-8", "replace"))
    path = f"{project.memory_dir}/{REPORT}"
    warning = " It holds your messages, so do not share it." * private
    return Result(f"Wrote {path}.{warning}", {"path": path, "transcript": private})
