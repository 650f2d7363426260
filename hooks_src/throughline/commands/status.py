"""The goal status, and each requirement with its evidence."""

from __future__ import annotations

import argparse
from typing import Any

from ..base.text import clip, one_line
from ..guard import evidence, goal
from ..memory.project import Project
from ..memory.record import Record
from ..memory.state import State
from . import Result

EXAMPLE = "status"


def configure(parser: argparse.ArgumentParser) -> None:
    pass


def run(args: argparse.Namespace, project: Project) -> Result:
    status, reason = goal.assess(project)
    root = one_line(State(project).goal)
    lines = [f"{status}: {reason}", goal.CAVEAT, "", f"ROOT goal: {root or 'not set'}"]
    data: dict[str, Any] = {"status": status, "reason": reason, "goal": root}
    for kind in ("requirement", "failure"):
        records = [r for r in project.records.of(kind) if r.status != "superseded"]
        data[f"{kind}s"] = rows = [_row(project, record) for record in records]
        lines += ["", f"{kind.capitalize()}s:", *map(_describe, rows)] if rows else []
    return Result("\n".join(lines), data)


def _row(project: Project, record: Record) -> dict[str, Any]:
    runs, backing = evidence.for_record(project, record), evidence.backing(project, record)
    shown = next((run for run in runs if not backing or run["id"] == backing.id), None)
    facts = {name: getattr(record, name) for name in ("id", "title", "status")}
    return {**facts, "needs": evidence.needed(record), "evidence": shown, "runs": runs}


def _describe(row: dict[str, Any]) -> str:
    head, run = (
        f"  {row['id']} {row['title']} ({row['status']}, needs {row['needs']})",
        row["evidence"],
    )
    if not run:
        return f"{head}\n    no run yet"
    outcome = "passed" if run["exit"] == 0 else f"failed with exit code {run['exit']}"
    stale = "; STALE: its files have changed since" * run["stale"]
    return (
        f"{head}\n    {run['level']} {outcome} on {run['date']}: {clip(run['command'], 80)}{stale}"
    )
