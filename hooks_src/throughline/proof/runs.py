"""What is kept of a run: in the session, in an untracked log, and in `runs/` as evidence."""

from __future__ import annotations

import os
import time

from ..base import files, jsonio

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    from ..project.project import Project
    from ..records.record import Record
    from ..session.hook import Hook
    from ..shell.effects import Check, Effects, Scope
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
_MOST_FAILING = 10
_MOST_PATHS = 20
#: Characters of a command that a message shows. More are searched for secrets.
_COMMAND_SHOWN, _COMMAND_SEARCHED = 120, 2000


def note_test(hook: Hook) -> None:
    """After a command: how its tests, builds and linters ended. It sets `hook.failed_a_check`."""
    event, effects = hook.event, hook.effects
    if not (hook.started and effects):
        return
    from ..shell.effects import does_work

    if not any(map(does_work, effects.calls)):
        return
    note_evidence(hook.project, effects, event.exit_code, event.output)
    if not (effects.checks or effects.writes):
        return
    from .verdict import outcomes

    for check, passed in outcomes(effects, event.exit_code, event.output):
        # With no verdict, only an exit code that is hidden earns the benefit of the doubt.
        # Tests that follow a failed build may never have begun.
        is_believed = check.call.masked and not (event.exit_code and hook.failed_a_check)
        is_in_doubt = passed is None and check.tests and not is_believed
        if passed is False:
            hook.failed_a_check = True
            # After `git stash`, it is the old code that fails.
            if not effects.switches and event.exit_code not in UNFINISHED:
                _note_failure(hook, check)
        elif is_in_doubt and event.exit_code is None and not event.output:
            hook.session.turn.testing[event.call] = hook.started["at"]
        elif not (is_in_doubt and event.exit_code):
            _note_pass(hook, check, is_certain=bool(passed))


def note_background_test(hook: Hook) -> None:
    """At a prompt that tells of a background test's end: it covers what preceded its start."""
    event, turn = hook.event, hook.session.turn
    if event.exit_code == 0 and event.call in turn.testing:
        started = turn.testing[event.call]
        turn.passed = max(turn.passed, started)
        hook.session.failing = [run for run in hook.session.failing if run["at"] > started]


def log(project: Project, run: Run) -> None:
    with project.writing():
        lines = files.read_text(project.path(_LOG)).splitlines()
        lines.append(jsonio.dumps(run))
        files.write(project.path(_LOG), "\n".join(lines[-_MOST_LOGGED:]) + "\n")


def logged(project: Project) -> list[Run]:
    """Oldest first. A damaged log gives none, as the run that is lost may have failed."""
    try:
        return [jsonio.loads(line) for line in files.read_text(project.path(_LOG)).splitlines()]
    except ValueError:
        return []


def record(project: Project, run: Run, target: Record, covers: list[str]) -> Record:
    """Keep a run as evidence for `target`. `covers` are the patterns of the files in its digest."""
    from ..records import writer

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
    return dict(jsonio.loads_object(files.read_text(project.path(FAILED))))


def name_of(project: Project, call: Call, folder: str) -> str:
    """The same for `pytest a.py` and `python -m pytest -q ./a.py`, if run in the same folder."""
    from ..session.activity import fingerprint
    from ..shell.effects import launched

    operands = [word.removeprefix("./").rstrip("/") for word in launched(call) if word[:1] != "-"]
    return fingerprint(project.relative(folder), *operands)


def _note_failure(hook: Hook, check: Check) -> None:
    from ..base.secrets import redact

    session = hook.session
    if not check.tests:
        session.turn.broke = time.time()
        return
    scope = check.scope
    scope["paths"] = [redact(path[:_COMMAND_SEARCHED]) for path in scope["paths"][:_MOST_PATHS]]
    kept = [run for run in session.failing if run["scope"] != scope][1 - _MOST_FAILING :]
    session.failing = [*kept, {"command": _shown(check), "scope": scope, "at": time.time()}]


def _note_pass(hook: Hook, check: Check, is_certain: bool) -> None:
    """Where neither the exit code nor the output shows a failure, the agent is believed."""
    from ..shell.effects import covers

    session = hook.session
    if not check.tests:
        session.turn.built = time.time()
        return
    session.turn.passed = time.time()
    scope = check.scope
    session.failing = [run for run in session.failing if not covers(scope, run["scope"])]
    if is_certain and not (session.last_test and (scope["paths"] or scope["picked"])):
        session.last_test = _shown(check)


def _shown(check: Check) -> str:
    from ..base.secrets import redact

    return redact(" ".join(check.call.words)[:_COMMAND_SEARCHED])[:_COMMAND_SHOWN]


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
    from ..project.derived import Derived, stamp

    sources = stamp(project, ("requirement", "failure"), (FOLDER,))
    return bool(Derived(project, "proofs", sources, "proof.evidence:commands_table").raw(name))


def _outcome(run: Run) -> str:
    if run["exit"] != 0:
        return "failed"
    return "unproven" if run["masked"] else "passed"
