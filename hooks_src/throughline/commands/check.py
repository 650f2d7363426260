"""Verify the set-up and the memory. Each finding names its file, its line and a remedy."""

from __future__ import annotations

import argparse

from ..audit import drift, governance, renumber, setup
from ..guard import audit as guard
from ..memory.project import Project
from ..views import tree
from . import Result

EXAMPLE = "check --diff origin/main"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--fix", action="store_true", help="mend what is mechanical first")
    parser.add_argument(
        "--diff", metavar="REF", help="also hold the changes since REF to the rules"
    )


def run(args: argparse.Namespace, project: Project) -> Result:
    fixed = renumber.fix(project) + drift.fix(project) if args.fix else []
    findings = [] if args.diff is None else guard.diff_findings(project, args.diff)
    audits = (setup, governance, tree, guard, drift)
    audited = [finding for audit in audits for finding in audit.findings(project)]
    findings += audited if args.diff is None else guard.being_committed(project, audited)
    summary = f"{len(findings)} to mend." if findings else "All checks passed."
    data = {"ok": not findings, "findings": findings, "fixed": fixed}
    return Result("\n".join([*fixed, *map(str, findings), summary]), data, int(bool(findings)))
