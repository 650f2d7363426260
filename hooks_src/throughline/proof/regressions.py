"""Keeping track of the commands that back a requirement, as they fail and pass outside `run`."""

from __future__ import annotations

from ..base import files, jsonio
from ..shell.checks import check_of, covers
from ..shell.effects import Effects, does_work
from . import verdict
from .runs import FAILED, FOLDER, failed, name_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..project.project import Project


def note_outcome(project: Project, effects: Effects, exit_code: int | None, output: str) -> None:
    before = failed(project)
    may_have_failed = bool(exit_code or effects.checks) and not effects.switches
    if not (before or may_have_failed) or exit_code in verdict.UNFINISHED:
        return
    after = dict(before)
    for call in filter(does_work, effects.calls[-verdict.MOST_CALLS :]):
        outcome = verdict.verdict(call, effects.calls, exit_code, output)
        name, check, folder = name_of(project, call), check_of(call), project.relative(call.folder)
        tests = [f"{folder} {check.runner}", check.scope] if check and check.tests else []
        if outcome == verdict.PASSED:
            after = {key: old for key, old in after.items() if key != name and not _has(tests, old)}
        elif outcome == verdict.FAILED and may_have_failed and _backs_a_claim(project, name):
            after[name] = tests
    if after != before:
        files.write(project.path(FAILED), jsonio.dumps(after))


def _has(wide: list[Any], narrow: list[Any]) -> bool:
    """Whether one run has all the tests of another. Each is a runner and a scope."""
    is_same_runner = bool(wide) and wide[:1] == narrow[:1]
    return is_same_runner and covers(wide[1], narrow[1]) and not wide[1]["picked"]


def _backs_a_claim(project: Project, name: str) -> bool:
    from ..project.derived import stamp
    from ..project.table import Derived

    sources = stamp(project, ("requirement", "failure"), (FOLDER,))
    return bool(Derived(project, "proofs", sources, _commands_table).raw(name))


def _commands_table(project: Project) -> dict[str, Any]:
    from .evidence import backing_commands

    return dict.fromkeys(backing_commands(project), 1)
