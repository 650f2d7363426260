"""Add a dated gotcha to a runbook."""

from __future__ import annotations

import argparse

from ..base import Refusal, UsageError
from ..continuity import homes
from ..memory.project import Project
from . import Result, flags

EXAMPLE = 'gotcha deploy "the migration needs the workers stopped first"'
MAX_GOTCHA = 2000


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runbook", metavar="RUNBOOK", help="its name or its title")
    parser.add_argument("text", metavar="TEXT")


def run(args: argparse.Namespace, project: Project) -> Result:
    if not 0 < len(args.text.strip()) <= MAX_GOTCHA:
        raise UsageError(f"A gotcha is a sentence or two: 1 to {MAX_GOTCHA:,} characters.")
    if not project.records.named(f"runbook:{args.runbook}"):
        raise Refusal(f'No runbook is called "{args.runbook}". `list runbook` shows them.')
    runbook = project.records.get(f"runbook:{args.runbook}")
    flags.warn_of_secrets({"text": [args.text]})
    entry = homes.add_gotcha(project, runbook, args.text)
    data = {"id": runbook.id, "path": runbook.path, "gotcha": entry[2:]}
    return Result(f"Added to {runbook.path}:\n{entry}", data)
