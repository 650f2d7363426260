"""Runs of a command: a record in `runs/` where one backs a claim, and an untracked log of all."""

from __future__ import annotations

import os
import time

from ..base import files, jsonio

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..memory.project import Project
    from ..memory.record import Record


LOG = ".cache/runs.jsonl"
_KEPT = 100


def log(project: Project, run: dict[str, Any]) -> None:
    with project.writing():
        lines = files.read_text(project.path(LOG)).splitlines()[1 - _KEPT :]
        files.write(project.path(LOG), "\n".join([*lines, jsonio.dumps(run), ""]))


def logged(project: Project) -> list[dict[str, Any]]:
    try:
        return [jsonio.loads(line) for line in files.read_text(project.path(LOG)).splitlines()]
    except ValueError:
        return []


def record(project: Project, run: dict[str, Any], target: Record, covers: list[str]) -> Record:
    from ..memory import writer

    moment = time.gmtime(run["at"])
    fields = {
        "for": [target.id],
        # The id can change when two branches have both used it.
        "for uid": [target.uid],
        **{name: [str(run[name])] for name in ("command", "exit", "level", "files")},
        "masked": ["yes"] * run["masked"],
        "covers": [", ".join(covers)],
        "finished": [
            f"{time.strftime('%Y-%m-%dT%H:%M:%S', moment)}.{int(run['at'] % 1 * 1000):03}Z"
        ],
    }
    outcome = "failed" if run["exit"] else "unproven" if run["masked"] else "passed"
    title = f"{target.id} {outcome} at {run['level']}"
    name = f"{time.strftime('%Y%m%d%H%M%S', moment)} {os.urandom(2).hex()} {target.id}"
    # As a quotation, no line of the output can pass for a heading or a field.
    tail = "\n".join(f"> {line}".rstrip() for line in run["tail"].splitlines())
    return writer.add(project, "run", title, fields, tail, name)
