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
from ..proof import evidence, goal, process, regressions, runs, verdict
from ..proof.output import COLOUR, reading_of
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
    """Run a command, and record its exit code, the commit and the state of the files.

    With --for, the run is kept in runs/ as evidence for that record. A command given as one quoted
    argument goes to the shell. With --json, all that the command prints goes to standard error.
    """

    example = "run --for REQ-002 --level E3 -- pytest tests/checkout"

    def configure(self, parser: argparse.ArgumentParser) -> None:
        add, level = parser.add_argument, evidence.DEFAULT_LEVEL
        add("--for", dest="ids", action="append", metavar="ID", help="repeatable")
        add("--level", type=str.upper, choices=_LEVELS, default=level, help=f"default {level}")
        add("--keep-output", action="store_true", help="commit its last lines, not just a summary")
        add("command", nargs=argparse.REMAINDER, metavar="-- COMMAND")

    def run(self, args: argparse.Namespace, project: Project) -> Result:
        words = args.command[1:] if args.command[:1] == ["--"] else args.command
        if not words or not words[0].strip():
            raise UsageError("Nothing to run. Put the command after `--`.")
        targets = [store.load(project).get(name) for name in args.ids or ()]
        line, code, output = process.execute(words, sys.stderr if args.json else sys.stdout)

        is_powershell = len(words) == 1 and process.uses_powershell()
        effects, snapshot = Effects(calls(line, is_powershell), os.getcwd()), Snapshot(project)
        doubt = _doubt(effects, code, output, is_offered=bool(targets))
        if targets and doubt:
            _say(f"This is no evidence, as {doubt}.")
        run: dict[str, Any] = {
            "command": clip(redact_strictly(line), 2000),
            "exit": code,
            "level": args.level,
            "at": time.time(),
            "checks": not doubt,
            "masked": bool(targets and doubt),
            "commit": "",
            "files": snapshot.digest(),
            "tail": _tail(output if args.keep_output else "\n".join(reading_of(output).summary)),
        }
        # The snapshot has already warned of a git that fails.
        with contextlib.suppress(git.GitError):
            run["commit"] = git.head(project.root)

        paths = []
        try:
            if not (code or doubt):
                runs.note_pass(project)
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


def _doubt(effects: Effects, code: int, output: str, is_offered: bool) -> str:
    """Why an exit code of 0 says nothing of the code, if it does not."""
    if code:
        return ""
    verdicts = {each for _, each in verdict.outcomes(effects, code, output)}
    if verdict.NOTHING_RAN in verdicts or (reading_of(output).none_ran and not verdicts):
        return "no test ran"
    if verdict.FAILED in verdicts:
        return "its output shows a failure"
    # Whatever is offered as evidence counts as a check. In `app | grep ok`, that is the `grep`.
    is_plain = is_offered and not any(call.masked for call in effects.calls)
    asks = is_offered and any(is_question(call) and not call.masked for call in effects.calls[-1:])
    if is_plain or asks or effects.is_telling:
        return ""
    return "the line hides the exit code. Run it with no pipe, `;` or `||` after it"


def _record(project: Project, run: dict[str, Any], target: Record, snapshot: Snapshot) -> str:
    """Keep a run as evidence for `target`, and return its path."""
    # Patterns that match no file would never go stale, so the run then covers all code.
    covers = target.globs() if snapshot.covered(*target.globs()) else []
    ended = datetime.fromtimestamp(run["at"], timezone.utc)
    fields = {
        "for": [target.id],
        # The id can change when two branches have both used it.
        "for uid": [target.uid],
        **{name: [str(run[name])] for name in ("command", "exit", "level")},
        "files": [snapshot.digest(*covers)],
        "masked": ["yes"] if run["masked"] else [],
        "covers": [", ".join(covers)],
        "finished": [ended.isoformat(timespec="milliseconds").replace("+00:00", "Z")],
        "overrules": [each.id for each in evidence.from_the_future(project, target)],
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
