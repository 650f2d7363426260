"""Work that is called done needs a check that has passed since the last change."""

from __future__ import annotations

import os
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..memory.project import Project
    from ..shell.effects import Check
    from ..step import Hook

_MOST_FAILING = 10
_MOST_PATHS = 20
#: Characters of a command that a message shows. More are searched for secrets.
_COMMAND_SHOWN, _COMMAND_SEARCHED = 120, 2000
#: A project is taken to have tests if none is found among this many files.
_MOST_FILES_SEARCHED = 20_000
_MOST_OTHER_SESSIONS = 8
#: Tests that no file's name shows: how a name ends, and what the file then holds.
_TESTS_WITHIN = {
    ".rs": "#[test]",
    "package.json": '"test"',
    "Makefile": "\ntest",
    "pyproject.toml": "pytest",
}
#: What `npm init` puts in place of a test script.
_NO_TEST_SCRIPT = "no test specified"


def note_test(hook: Hook) -> None:
    """After a command: how its tests, builds and linters ended. It sets `hook.failed_a_check`."""
    event, effects = hook.event, hook.effects
    if not (hook.started and effects):
        return
    from ..shell.effects import does_work

    if not any(map(does_work, effects.calls)):
        return
    from . import runs

    runs.note_evidence(hook.project, effects, event.exit_code, event.output)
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
            if not effects.switches and event.exit_code not in runs.UNFINISHED:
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


def ask_for_tests(hook: Hook) -> None:
    project, turn = hook.project, hook.session.turn
    if project.enforcement == "off" or not hook.may_send_back:
        return
    if not (turn.edited or turn.windows):
        return
    from . import claims

    claim = claims.claim(hook.event.text)
    if claim == claims.ALL_TESTS_PASS and _object_to_failure(hook, since=0):
        return
    changed = _changed_code(hook) if claim else {}
    if not changed:
        return
    last = max(changed, key=lambda path: changed[path])
    since = changed[last]
    passed = max(turn.passed, _last_good_run(project))
    if _object_to_failure(hook, max(since, passed)) or passed >= since:
        return
    if claim < claims.TESTS_PASS:
        if turn.built >= since and turn.built >= turn.broke:
            return
        if turn.broke < since and not _has_tests(hook):
            return
        fact, wanted = "The work is called done", "the tests, a build or a linter"
    else:
        fact, wanted = "The tests are said to pass", "the tests"
    example = f", such as `{hook.session.last_test}`" if hook.session.last_test else ""
    hook.object(
        f"{fact}, but no test has passed since {last[:120]} changed.",
        f"Run {wanted}{example}. Any other check counts through `{project.command} run -- "
        "COMMAND`. If you cannot, state that it is unverified.",
    )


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


def _object_to_failure(hook: Hook, since: float) -> bool:
    """Send the agent back if tests have failed since that time, and say whether any has."""
    from .claims import owns_a_failure

    session = hook.session
    failing = [run for run in session.failing if run["at"] >= since]
    if not failing:
        return False
    # Each failure is raised once. After that the user has heard of it, and may not care.
    session.failing = [run for run in session.failing if run not in failing]
    if not owns_a_failure(hook.event.text):
        hook.object(
            f"`{failing[0]['command']}` failed, and has not passed since.",
            "Run it again, whole. If it still fails, fix it or say so.",
        )
    return True


def _last_good_run(project: Project) -> float:
    """`run` knows the true exit code of any check, even behind a pipe or in the background."""
    from . import runs

    good = [run["at"] for run in runs.logged(project) if run["exit"] == 0 and run["checks"]]
    return max(good, default=0)


def _has_tests(hook: Hook) -> bool:
    from ..memory.session import recent
    from ..work.changes import walk

    project, session = hook.project, hook.session
    if session.last_test or any(_holds_tests(project, path) for path in session.turn.edited):
        return True
    for count, path in enumerate(walk(project, [""])):
        if count >= _MOST_FILES_SEARCHED or _holds_tests(project, path):
            return True
    return any(other.peek().last_test for other in recent(project)[:_MOST_OTHER_SESSIONS])


def _holds_tests(project: Project, path: str) -> bool:
    from ..base import files
    from ..shell.effects import is_named_for_tests
    from ..work.changes import is_code

    if not is_code(project, path):
        return False
    if is_named_for_tests(path) or "Test" in path:
        return True
    for ending, sign in _TESTS_WITHIN.items():
        if path.endswith(ending):
            try:
                text = files.read_text(f"{project.root}/{path}")
            except OSError:
                return False
            return sign in text and _NO_TEST_SCRIPT not in text
    return False


def _changed_code(hook: Hook) -> dict[str, float]:
    """When the agent last changed each file that needs a test."""
    from ..work.changes import Changes, needs_test

    project, turn = hook.project, hook.session.turn
    changed = {path: at for path, at in turn.edited.items() if needs_test(project, path)}
    # What a formatter or a build rewrites needs no test of its own.
    working = [window for window in turn.windows if window["targets"] or not window.get("tidies")]
    # A test that passed after the last command has covered whatever the commands changed.
    if working and turn.passed < working[-1]["end"]:
        changes = Changes(hook)
        for path in changes.paths():
            if needs_test(project, path) and changes.is_ours(path):
                # A save by the user after the last command is not the agent's to test.
                at = min(changes.changed_at(path), working[-1]["end"])
                changed[path] = max(changed.get(path, 0), at)
    # A scratch file that was written and then removed is no change.
    named = {path for window in turn.windows for path in window["targets"]}
    for path in named.difference(hook.changed_paths or ()):
        if not os.path.lexists(f"{project.root}/{path}"):
            changed.pop(path, None)
    return changed
