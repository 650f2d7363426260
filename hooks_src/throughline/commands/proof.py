"""`run` and `status`: the verbs that gather evidence and show it."""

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
from typing import IO, TYPE_CHECKING, Any

from ..base import UsageError, git
from ..base.secrets import redact_strictly
from ..base.text import clip, one_line
from ..project.project import Project
from ..proof import evidence, goal, runs
from ..proof.evidence import Snapshot
from ..records import store
from ..records.plans import State
from ..records.record import Record
from ..shell.effects import Effects, is_question
from ..shell.programs import assignments, calls
from . import Result, Verb

if TYPE_CHECKING:
    from ..proof.runs import Run

_LEVELS = ("E0", "E1", "E2", "E3", "E4", "E5")
#: How much of a command's output is held while it runs, and how much of that is recorded.
_HELD_BYTES = 64_000
_TAIL_LINES = 30
#: Seconds to wait for more output: a server that the command left running never closes its pipes.
_LAST_OUTPUT_WAIT = 3
_STDOUT, _STDERR = 1, 2
#: Exit codes as a shell gives them.
_CANNOT_START, _NOT_FOUND, _KILLED_BY_SIGNAL = 126, 127, 128
_COLOURS_AND_CONTROLS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\0-\x08\x0e-\x1f]")


class RunVerb(Verb):
    """Run a command, and record its exit code, the commit, the state of the files and its last
    lines.

    With --for, the run is kept in runs/ as evidence for that record. A command given as one quoted
    argument goes to the shell. With --json, all that the command prints goes to standard error.
    """

    example = "run --for REQ-002 --level E3 -- pytest tests/checkout"

    def configure(self, parser: argparse.ArgumentParser) -> None:
        level = evidence.DEFAULT_LEVEL
        parser.add_argument("--for", dest="ids", action="append", metavar="ID", help="repeatable")
        parser.add_argument(
            "--level", type=str.upper, choices=_LEVELS, default=level, help=f"default {level}"
        )
        parser.add_argument("command", nargs=argparse.REMAINDER, metavar="-- COMMAND")

    def run(self, args: argparse.Namespace, project: Project) -> Result:
        words = args.command[1:] if args.command[:1] == ["--"] else args.command
        if not words or not words[0].strip():
            raise UsageError("Nothing to run. Put the command after `--`.")
        targets = [store.load(project).get(name) for name in args.ids or ()]

        line, exit_code, output = _execute(words, _STDERR if args.json else _STDOUT)
        ended = time.time()

        effects = Effects(calls(line), os.getcwd())
        # Whatever is offered as evidence counts as a check, unless its exit code is hidden.
        offered = bool(targets) and not any(call.masked for call in effects.calls)
        checks = offered or effects.is_telling
        masked = bool(targets) and exit_code == 0 and not (checks or _ends_in_question(effects))
        if masked:
            remedy = "Run it with no pipe, `;` or `||` after it"
            _say(f"This is no evidence, as the line hides the exit code. {remedy}.")
        snapshot = Snapshot(project)
        run: Run = {
            "command": clip(redact_strictly(line), 2000),
            "exit": exit_code,
            "level": args.level,
            "at": ended,
            "checks": checks,
            "masked": masked,
            "commit": git.head(project.root),
            "files": snapshot.digest([]),
            "tail": _tail(output),
        }
        paths = _keep(project, run, targets, snapshot)
        with contextlib.suppress(OSError):
            runs.note_evidence(project, effects, exit_code, output)
        data = {**run, "for": [target.id for target in targets], "paths": paths}
        return Result("", data, exit_code)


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
            rows = [_status_row(project, record) for record in records]
            data[f"{kind}s"] = rows
            if rows:
                lines += ["", f"{kind.capitalize()}s:"]
                lines += [_describe(row) for row in rows]
        return Result("\n".join(lines), data)


def _execute(words: list[str], output_to: int) -> tuple[str, int, str]:
    """Run the words. Return them as a shell line, the exit code, and the end of the output."""
    program_at = assignments(words[:-1])
    # Python would hold its output back, as it is writing to a pipe.
    env = {"PYTHONUNBUFFERED": "1", **os.environ}
    for assignment in words[:program_at]:
        name, _, value = assignment.partition("=")
        env[name] = value
    program, *arguments = words[program_at:]
    found = shutil.which(program, path=env.get("PATH"))
    if len(words) == 1 and " " in program and not found:
        # It is a whole line in quotes, for the shell.
        return (program, *_stream(_in_shell(program), env, output_to))
    return (shlex.join(words), *_stream([found or program, *arguments], env, output_to))


def _in_shell(line: str) -> str | list[str]:
    """Agents write for bash, or for the user's zsh. A line as such goes to the system's shell."""
    if sys.platform == "win32" and "MSYSTEM" not in os.environ:
        # Outside Git Bash, Windows' own `bash` would start another machine's.
        return line
    own = os.environ.get("SHELL", "")
    shell = shutil.which(own if os.path.basename(own) in ("bash", "zsh") else "bash")
    return [shell, "-c", line] if shell else line


def _stream(command: str | list[str], env: dict[str, str], output_to: int) -> tuple[int, str]:
    """Pass the output on as it comes. Return the exit code and the end of the output."""
    try:
        child = subprocess.Popen(
            command,
            shell=isinstance(command, str),
            env=env,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
    except OSError as error:
        _say(f"throughline run: cannot start {command[0]}: {error.strerror}")
        exit_code = _NOT_FOUND if isinstance(error, FileNotFoundError) else _CANNOT_START
        return exit_code, str(error)

    held = bytearray()
    threads = [
        threading.Thread(target=_pass_on, args=(child.stdout, output_to, held), daemon=True),
        threading.Thread(target=_pass_on, args=(child.stderr, _STDERR, held), daemon=True),
    ]
    for thread in threads:
        thread.start()
    exit_code = child.wait()
    if exit_code < 0:
        exit_code = _KILLED_BY_SIGNAL + abs(exit_code)
    deadline = time.monotonic() + _LAST_OUTPUT_WAIT
    for thread in threads:
        thread.join(max(0, deadline - time.monotonic()))
    return exit_code, held.decode("utf-8", "replace")


def _pass_on(source: IO[bytes], descriptor: int, held: bytearray) -> None:
    while chunk := os.read(source.fileno(), _HELD_BYTES):
        held.extend(chunk)
        del held[:-_HELD_BYTES]
        # A reader such as `head` may leave early, and must not change the outcome.
        with contextlib.suppress(OSError):
            while chunk:
                written = os.write(descriptor, chunk)
                chunk = chunk[written:]


def _ends_in_question(effects: Effects) -> bool:
    """In `app | grep ok`, the last command is the check."""
    return any(is_question(call) and not call.masked for call in effects.calls[-1:])


def _tail(output: str) -> str:
    lines = redact_strictly(_COLOURS_AND_CONTROLS.sub("", output)).splitlines()
    return "\n".join(clip(line, 300) for line in lines[-_TAIL_LINES:])


def _keep(project: Project, run: Run, targets: list[Record], snapshot: Snapshot) -> list[str]:
    """Log the run, and record it for each target. Return the paths of the records."""
    paths = []
    try:
        runs.log(project, run)
        for target in targets:
            # Patterns that match no file would never go stale, so the run then covers all code.
            covers = target.globs() if snapshot.covered(target.globs()) else []
            for_target = run.copy()
            for_target["files"] = snapshot.digest(covers)
            record = runs.record(project, for_target, target, covers)
            paths.append(record.path)
            _say(f"Recorded in {record.path}: {record.title}")
    except OSError as error:
        _say(f"throughline run: the command ran, but was not recorded: {error}")
    return paths


def _say(text: str) -> None:
    """Standard output belongs to the command."""
    print(text, file=sys.stderr)


def _status_row(project: Project, record: Record) -> dict[str, Any]:
    """Its evidence is the run that backs it or, where none does, the newest."""
    all_runs = evidence.for_record(project, record)
    shown = all_runs
    if backing := evidence.backing(project, record):
        shown = [run for run in all_runs if run["id"] == backing.id]
    return {
        "id": record.id,
        "title": record.title,
        "status": record.status,
        "failing": evidence.failing(project, record),
        "needs": evidence.needed(record),
        "evidence": shown[0] if shown else None,
        "runs": all_runs,
    }


def _describe(row: dict[str, Any]) -> str:
    status = f"FAILING, though marked {row['status']}" if row["failing"] else row["status"]
    heading = f"  {row['id']} {row['title']} ({status}, needs {row['needs']})"
    if row["failing"]:
        heading += f"\n    failed when last run: {clip(row['failing'], 80)}"
    run = row["evidence"]
    if not run:
        return f"{heading}\n    no run yet"
    outcome = "passed" if run["exit"] == 0 else f"failed with exit code {run['exit']}"
    detail = f"{run['level']} {outcome} on {run['date']}: {clip(run['command'], 80)}"
    if run["stale"]:
        detail += "; STALE: its files have changed since"
    return f"{heading}\n    {detail}"
