"""The verbs for evidence."""

from __future__ import annotations

import argparse
import contextlib
import os
import re
import shlex
import shutil
import subprocess
import sys
import threading
import time
from typing import IO, Any

from ..base import UsageError, git
from ..base.secrets import redact
from ..base.text import clip, one_line
from ..memory.plans import State
from ..memory.project import Project
from ..memory.record import Record
from ..proof import evidence, goal, runs
from ..proof.evidence import Snapshot
from ..shell.effects import ASKS, Effects
from ..shell.programs import assignments, calls
from . import Result, Verb

_HELD_BYTES, _TAIL_LINES = 64_000, 30


class RunVerb(Verb):
    """Run a command, and record its exit code, the commit, the state of the files and its last
    lines.

    With --for, the run is kept in runs/ as evidence for that record. A command given as one quoted
    argument goes to the shell. With --json, all that the command prints goes to standard error.
    """

    example = "run --for REQ-002 --level E3 -- pytest tests/checkout"

    def configure(self, parser: argparse.ArgumentParser) -> None:
        levels = [f"E{level}" for level in range(6)]
        parser.add_argument("--for", dest="ids", action="append", metavar="ID", help="repeatable")
        parser.add_argument(
            "--level", type=str.upper, choices=levels, default="E2", help="default E2"
        )
        parser.add_argument("command", nargs=argparse.REMAINDER, metavar="-- COMMAND")

    def run(self, args: argparse.Namespace, project: Project) -> Result:
        words = args.command[args.command[:1] == ["--"] :]
        if not "".join(words[:1]).strip():
            raise UsageError("Nothing to run. Put the command after `--`.")
        targets = [project.records.get(name) for name in args.ids or ()]
        start = assignments(words[:-1])
        # Python holds its output back when it writes to a pipe.
        env = {
            "PYTHONUNBUFFERED": "1",
            **os.environ,
            **dict(w.split("=", 1) for w in words[:start]),
        }
        program = shutil.which(words[start], path=env.get("PATH"))
        line = words[0] if len(words) == 1 and not program and " " in words[0] else ""
        code, output = _stream(
            line or [program or words[start], *words[start + 1 :]], env, args.json
        )
        command = clip(redact(line or shlex.join(words)), 2000)
        result = {"command": command, "exit": code, "level": args.level, "at": time.time()}
        # A bare `run -- true` checks nothing, and neither does a test whose exit code the line
        # hides.
        effects = Effects(calls(line or shlex.join(words)), os.getcwd())
        offered = bool(targets) and not any(call.masked for call in effects.calls)
        result["checks"] = offered or effects.checks
        # In `app | grep ok`, the last command is the check.
        asks = any(call.name in ASKS.split() and not call.masked for call in effects.calls[-1:])
        result["masked"] = bool(targets) and not (code or result["checks"] or asks)
        if result["masked"]:
            remedy = "Run it with no pipe, `;` or `||` after it"
            print(
                f"This is no evidence, as the line hides the exit code. {remedy}.", file=sys.stderr
            )
        now = Snapshot(project)
        result.update(commit=git.head(project.root), files=now.mark([]), tail=_tail(output))
        paths = []
        try:
            runs.log(project, result)
            for target in targets:
                covers = target.globs() if now.covered(target.globs()) else []
                kept = runs.record(project, {**result, "files": now.mark(covers)}, target, covers)
                paths.append(kept.path)
                print(f"Recorded in {kept.path}: {kept.title}", file=sys.stderr)
        except OSError as error:
            print(
                f"throughline run: the command ran, but was not recorded: {error}", file=sys.stderr
            )
        return Result(
            "", {**result, "for": [target.id for target in targets], "paths": paths}, code
        )


def _stream(command: str | list[str], env: dict[str, str], quiet: bool) -> tuple[int, str]:
    """Pass the output on as it comes. Return the exit code, as a shell gives it, and the end."""
    pipe, held = subprocess.PIPE, bytearray()
    shell = isinstance(command, str)
    try:
        child = subprocess.Popen(command, shell=shell, env=env, stdout=pipe, stderr=pipe)
    except OSError as error:
        print(f"throughline run: cannot start {command[0]}: {error.strerror}", file=sys.stderr)
        return 127 if isinstance(error, FileNotFoundError) else 126, str(error)

    def pump(source: IO[bytes], sink: int) -> None:
        while chunk := os.read(source.fileno(), 1 << 16):
            held.extend(chunk)
            del held[:-_HELD_BYTES]
            # A reader such as `head` may leave early, and must not change the outcome.
            with contextlib.suppress(OSError):
                while chunk:
                    chunk = chunk[os.write(sink, chunk) :]

    routes = ((child.stdout, 2 if quiet else 1), (child.stderr, 2))
    pumps = [threading.Thread(target=pump, args=route, daemon=True) for route in routes]
    for thread in pumps:
        thread.start()
    code = child.wait()
    # A server that the command left running holds the pipes open for good.
    deadline = time.monotonic() + 3
    for thread in pumps:
        thread.join(max(0, deadline - time.monotonic()))
    return 128 - code if code < 0 else code, held.decode("utf-8", "replace")


def _tail(output: str) -> str:
    plain = re.sub(r"\x1b\[[0-9;?]*[A-Za-z]|[\0-\x08\x0e-\x1f]", "", output)
    return "\n".join(clip(line, 300) for line in redact(plain).splitlines()[-_TAIL_LINES:])


class StatusVerb(Verb):
    """The goal status, and each requirement with its evidence."""

    example = "status"

    def run(self, args: argparse.Namespace, project: Project) -> Result:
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
