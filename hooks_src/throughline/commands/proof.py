"""`run` and `status`: the verbs that gather evidence and show it."""

from __future__ import annotations

import argparse
import contextlib
import os
import re
import sys
import time
from datetime import datetime, timezone
from typing import Any

from ..base import UsageError, git
from ..base.secrets import redact_strictly
from ..base.text import clip, one_line
from ..project.project import Project
from ..proof import evidence, goal, process, regressions, runs
from ..proof.output import COLOUR
from ..proof.snapshot import Snapshot
from ..records import store, writer
from ..records.plans import State
from ..records.record import Record
from ..shell.effects import Effects, is_question
from ..shell.programs import calls
from . import Result, Verb

_LEVELS = ("E0", "E1", "E2", "E3", "E4", "E5")
_TAIL_LINES = 30


class RunVerb(Verb):
    """Run a command, and record its exit code, the commit, the state of the files and its last
    lines.

    With --for, the run is kept in runs/ as evidence for that record. A command given as one quoted
    argument goes to the shell. With --json, all that the command prints goes to standard error.
    """

    example = "run --for REQ-002 --level E3 -- pytest tests/checkout"

    def configure(self, parser: argparse.ArgumentParser) -> None:
        add, level = parser.add_argument, evidence.DEFAULT_LEVEL
        add("--for", dest="ids", action="append", metavar="ID", help="repeatable")
        add("--level", type=str.upper, choices=_LEVELS, default=level, help=f"default {level}")
        add("command", nargs=argparse.REMAINDER, metavar="-- COMMAND")

    def run(self, args: argparse.Namespace, project: Project) -> Result:
        words = args.command[1:] if args.command[:1] == ["--"] else args.command
        if not words or not words[0].strip():
            raise UsageError("Nothing to run. Put the command after `--`.")
        targets = [store.load(project).get(name) for name in args.ids or ()]
        line, code, output = process.execute(words, sys.stderr if args.json else sys.stdout)

        run: dict[str, Any] = {"exit": code, "level": args.level, "at": time.time(), "commit": ""}
        effects, snapshot = Effects(calls(line), os.getcwd()), Snapshot(project)
        # Whatever is offered as evidence counts as a check, unless its exit code is hidden.
        is_offered = bool(targets) and not any(call.masked for call in effects.calls)
        run["checks"] = is_offered or effects.is_telling
        # In `app | grep ok`, the last command is the check.
        asks = any(is_question(call) and not call.masked for call in effects.calls[-1:])
        run["masked"] = bool(targets) and code == 0 and not (run["checks"] or asks)
        if run["masked"]:
            remedy = "Run it with no pipe, `;` or `||` after it"
            _say(f"This is no evidence, as the line hides the exit code. {remedy}.")
        run |= {"command": clip(redact_strictly(line), 2000), "tail": _tail(output)}
        run["files"] = snapshot.digest()
        # The snapshot has already warned of a git that fails.
        with contextlib.suppress(git.GitError):
            run["commit"] = git.head(project.root)

        paths = []
        try:
            runs.log(project, run)
            regressions.note_outcome(project, effects, code, output)
            paths = [_record(project, run, target, snapshot) for target in targets]
        except OSError as error:
            _say(f"throughline run: the command ran, but was not recorded: {error}")
        return Result("", {**run, "for": [target.id for target in targets], "paths": paths}, code)


class StatusVerb(Verb):
    """The goal status, and each requirement with its evidence."""

    example = "status"

    def run(self, args: argparse.Namespace, project: Project) -> Result:
        status, reason = goal.assess(project)
        root = one_line(State(project).goal)
        lines = [f"{status}: {reason}", goal.CAVEAT, "", f"ROOT goal: {root or 'not set'}"]
        data: dict[str, Any] = {"status": status, "reason": reason, "goal": root}
        for kind in ("requirement", "failure"):
            records = [r for r in store.load(project).of(kind) if r.status != "superseded"]
            data[f"{kind}s"] = rows = [_status_row(project, record) for record in records]
            lines += ["", f"{kind.capitalize()}s:", *map(_describe, rows)] if rows else []
        return Result("\n".join(lines), data)


def _record(project: Project, run: dict[str, Any], target: Record, snapshot: Snapshot) -> str:
    """Keep a run as evidence for `target`, and return its path."""
    # Patterns that match no file would never go stale, so the run then covers all code.
    covers = target.globs() if snapshot.covered(*target.globs()) else []
    ended = datetime.fromtimestamp(run["at"], timezone.utc)
    # The id can change when two branches have both used it, and the uid cannot.
    fields = {"for": [target.id], "for uid": [target.uid]}
    fields |= {name: [str(run[name])] for name in ("command", "exit", "level")}
    fields |= {"files": [snapshot.digest(*covers)], "masked": ["yes"] if run["masked"] else []}
    fields |= {
        "covers": [", ".join(covers)],
        "finished": [f"{ended:%Y-%m-%dT%H:%M:%S.%f}"[:-3] + "Z"],
    }
    outcome = "failed" if run["exit"] else "unproven" if run["masked"] else "passed"
    name = f"{ended:%Y%m%d%H%M%S} {os.urandom(2).hex()} {target.id}"
    # As a quotation, no line of the output can pass for a heading or a field.
    tail = "\n".join(f"> {line}".rstrip() for line in run["tail"].splitlines())
    record = writer.add(
        project, "run", f"{target.id} {outcome} at {run['level']}", fields, tail, name
    )
    _say(f"Recorded in {record.path}: {record.title}")
    return record.path


def _tail(output: str) -> str:
    lines = redact_strictly(re.sub(r"[\0-\x08\x0e-\x1f]", "", COLOUR.sub("", output))).splitlines()
    return "\n".join(clip(line, 300) for line in lines[-_TAIL_LINES:])


def _say(text: str) -> None:
    """Standard output belongs to the command."""
    print(text, file=sys.stderr)


def _status_row(project: Project, record: Record) -> dict[str, Any]:
    """Its evidence is the run that backs it or, where none does, the newest."""
    all_runs, backing = evidence.for_record(project, record), evidence.backing(project, record)
    shown = next((run for run in all_runs if not backing or run["id"] == backing.id), None)
    row = {"id": record.id, "title": record.title, "status": record.status, "runs": all_runs}
    failing = evidence.failing(project, record)
    return {**row, "failing": failing, "needs": evidence.needed(record), "evidence": shown}


def _describe(row: dict[str, Any]) -> str:
    status = f"FAILING, though marked {row['status']}" if row["failing"] else row["status"]
    heading = f"  {row['id']} {row['title']} ({status}, needs {row['needs']})"
    if row["failing"]:
        heading += f"\n    failed when last run: {clip(row['failing'], 80)}"
    if not (run := row["evidence"]):
        return f"{heading}\n    no run yet"
    outcome = "passed" if run["exit"] == 0 else f"failed with exit code {run['exit']}"
    stale = "; STALE: its files have changed since" if run["stale"] else ""
    detail = f"{run['level']} {outcome} on {run['date']}: {clip(run['command'], 80)}"
    return f"{heading}\n    {detail}{stale}"
