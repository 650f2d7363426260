"""What in a turn calls for a test, and whether the project has any to run."""

from __future__ import annotations

import os
from itertools import chain

from ..base import files
from ..project.project import Project
from ..project.sources import is_code, needs_test, walk
from ..session.changes import changes_of, other_sessions
from ..session.hook import Hook
from ..shell.checks import is_named_for_tests
from .checks import Checks

#: A project is taken to have tests if none is found among this many files.
_MOST_FILES_SEARCHED = 20_000
#: Tests that no file's name shows: how a name ends, and what the file then holds.
_TESTS_WITHIN = {
    ".rs": "#[test]",
    "package.json": '"test"',
    "Makefile": "\ntest",
    "pyproject.toml": "pytest",
}
#: What `npm init` puts in place of a test script.
_NO_TEST_SCRIPT = "no test specified"


def last_change(hook: Hook) -> tuple[str, float]:
    """The file of code that the agent changed last in this turn, and when; else "" and 0."""
    project, turn = hook.project, hook.turn
    # A scratch file that was written and then removed is no change.
    named = {path for span in turn.spans for path in span["targets"]}
    gone = {path for path in named if not os.path.lexists(f"{project.root}/{path}")}
    changed = {path: at for path, at in turn.edited.items() if path not in gone}
    # What a formatter or a build rewrites needs no test of its own.
    ends = [span["end"] for span in turn.spans if span["targets"] or not span["tidies"]]
    # A test that passed after the last command has covered whatever the commands changed.
    if ends and hook.session.state(Checks).tested < ends[-1]:
        changes = changes_of(hook)
        for path in changes.paths():
            if needs_test(project, path) and changes.is_ours(path):
                # A save by the user after the last command is not the agent's to test.
                at = min(changes.changed_at(path), ends[-1])
                changed[path] = max(changed.get(path, 0), at)
    code = [(path, at) for path, at in changed.items() if needs_test(project, path)]
    return max(code, key=lambda change: change[1], default=("", 0))


def has_tests(hook: Hook) -> bool:
    if hook.session.state(Checks).test_command:
        return True
    for count, path in enumerate(chain(hook.turn.edited, walk(hook.project, [""]))):
        if count >= _MOST_FILES_SEARCHED or _holds_tests(hook.project, path):
            return True
    return any(other.state(Checks).test_command for other in other_sessions(hook))


def _holds_tests(project: Project, path: str) -> bool:
    if is_named_for_tests(path) or "Test" in path:
        return is_code(project, path)
    signs = [sign for ending, sign in _TESTS_WITHIN.items() if path.endswith(ending)]
    try:
        text = files.read_text(f"{project.root}/{path}") if signs else ""
    except OSError:
        return False
    return any(sign in text for sign in signs) and _NO_TEST_SCRIPT not in text
