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
    from ..shell.effects import Effects, Scope
    from ..shell.programs import Call

    class Failed(TypedDict):
        """A command that backs a claim, as it last failed."""

        program: str
        scope: Scope | None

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


#: The exit code of a command that was stopped with Ctrl-C.
INTERRUPTED = 130
#: These say nothing of the code: the command timed out, could not start, or was stopped.
UNFINISHED = (124, 126, 127, INTERRUPTED, 137, 143)
_LOG = ".cache/runs.jsonl"
_MOST_LOGGED = 100
#: Runs are only ever added, which their folder shows without a look at each.
FOLDER = "runs"
#: The commands that back a claim and failed when they were last run, by `name_of`.
FAILED = ".cache/failing.json"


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


def note_evidence(project: Project, effects: Effects, exit_code: int | None, output: str) -> None:
    """Keep track of the commands that back a claim, as they fail and pass outside `run --for`."""
    from ..shell.effects import does_work

    before = failed(project)
    may_have_failed = bool(exit_code or effects.checks) and not effects.switches
    if not (before or may_have_failed) or exit_code in UNFINISHED:
        return
    from .verdict import MOST_CALLS, passed

    after = dict(before)
    for call, folder in list(zip(effects.calls, effects.folders))[-MOST_CALLS:]:
        if not does_work(call):
            continue
        verdict = passed(call, effects.calls, exit_code, output)
        if verdict and after:
            name, run = name_of(project, call, folder), _describe(project, call, folder)
            after = {key: old for key, old in after.items() if key != name and not _has(run, old)}
        elif verdict is False and may_have_failed:
            name = name_of(project, call, folder)
            if _backs_a_claim(project, name):
                after[name] = _describe(project, call, folder)
    if after != before:
        files.write(project.path(FAILED), jsonio.dumps(after))


def failed(project: Project) -> dict[str, Failed]:
    try:
        return dict(jsonio.loads(files.read_text(project.path(FAILED)) or "{}"))
    except (ValueError, TypeError):
        return {}


def name_of(project: Project, call: Call, folder: str) -> str:
    """The same for `pytest a.py` and `python -m pytest -q ./a.py`, if run in the same folder."""
    from ..shell.effects import launched
    from ..work.activity import fingerprint

    operands = [word.removeprefix("./").rstrip("/") for word in launched(call) if word[:1] != "-"]
    return fingerprint(project.relative(folder), *operands)


def _describe(project: Project, call: Call, folder: str) -> Failed:
    from ..shell.effects import check_of

    check = check_of(call)
    if not (check and check.tests):
        return {"program": "", "scope": None}
    return {"program": f"{project.relative(folder)} {check.runner}", "scope": check.scope}


def _has(wide: Failed, narrow: Failed) -> bool:
    """Whether one run of a test runner has all the tests of another."""
    from ..shell.effects import covers

    if not (wide["scope"] and narrow["scope"]) or wide["program"] != narrow["program"]:
        return False
    return covers(wide["scope"], narrow["scope"]) and not wide["scope"]["picked"]


def _backs_a_claim(project: Project, name: str) -> bool:
    from ..memory.derived import Derived, stamp

    sources = stamp(project, ("requirement", "failure"), (FOLDER,))
    return bool(Derived(project, "proofs", sources, "proof.evidence:commands_table").raw(name))


def _outcome(run: Run) -> str:
    if run["exit"] != 0:
        return "failed"
    return "unproven" if run["masked"] else "passed"
