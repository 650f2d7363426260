"""Runs of a command: an untracked log of all, and a record in `runs/` where one backs a claim."""

from __future__ import annotations

import os
import time

from ..base import files, jsonio

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    from ..memory.project import Project
    from ..memory.record import Record

    class Run(TypedDict):
        command: str
        exit: int
        level: str
        #: When it ended.
        at: float
        #: Whether its success says anything of the code.
        checks: bool
        #: It was offered as evidence, but the line hides the exit code.
        masked: bool
        commit: str
        #: The digest of the files that it covers.
        files: str
        #: The last lines that it printed.
        tail: str


_LOG = ".cache/runs.jsonl"
_MOST_LOGGED = 100


def log(project: Project, run: Run) -> None:
    with project.writing():
        lines = files.read_text(project.path(_LOG)).splitlines()
        lines.append(jsonio.dumps(run))
        files.write(project.path(_LOG), "\n".join(lines[-_MOST_LOGGED:]) + "\n")


def logged(project: Project) -> list[Run]:
    """Oldest first."""
    try:
        return [jsonio.loads(line) for line in files.read_text(project.path(_LOG)).splitlines()]
    except ValueError:
        return []


def record(project: Project, run: Run, target: Record, covers: list[str]) -> Record:
    """Keep a run as evidence for `target`. `covers` are the patterns of the files in its digest."""
    from ..memory import writer

    moment = time.gmtime(run["at"])
    milliseconds = int(run["at"] % 1 * 1000)
    fields = {
        "for": [target.id],
        # The id can change when two branches have both used it.
        "for uid": [target.uid],
        "command": [run["command"]],
        "exit": [str(run["exit"])],
        "level": [run["level"]],
        "files": [run["files"]],
        "masked": ["yes"] if run["masked"] else [],
        "covers": [", ".join(covers)],
        "finished": [f"{time.strftime('%Y-%m-%dT%H:%M:%S', moment)}.{milliseconds:03}Z"],
    }
    title = f"{target.id} {_outcome(run)} at {run['level']}"
    name = f"{time.strftime('%Y%m%d%H%M%S', moment)} {os.urandom(2).hex()} {target.id}"
    # As a quotation, no line of the output can pass for a heading or a field.
    tail = "\n".join(f"> {line}".rstrip() for line in run["tail"].splitlines())
    return writer.add(project, "run", title, fields, tail, name)


def _outcome(run: Run) -> str:
    if run["exit"] != 0:
        return "failed"
    return "unproven" if run["masked"] else "passed"
