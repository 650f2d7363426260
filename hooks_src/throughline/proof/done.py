"""At Stop: work that is called done needs a passing test."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..memory.project import Project
    from ..memory.session import Session
    from ..step import Hook


def ask_for_tests(hook: Hook) -> None:
    project, turn = hook.project, hook.session.turn
    if project.enforcement == "off" or not hook.may_send_back:
        return
    if not (turn.edited or turn.windows):
        return
    from ..work.changes import Changes, needs_test
    from .claims import claims_done

    edited = {path: at for path, at in turn.edited.items() if needs_test(project, path)}
    if not (edited or turn.windows) or not claims_done(hook.event.text):
        return
    # A test that passed after the last command has covered whatever the commands changed.
    if turn.windows and turn.passed < turn.windows[-1]["end"]:
        changes = Changes(hook)
        for path in changes.paths():
            if needs_test(project, path) and changes.is_ours(path):
                # A save by the user after the last command is not the agent's to test.
                changed = min(changes.time(path), turn.windows[-1]["end"])
                edited[path] = max(edited.get(path, 0), changed)
    # A scratch file that was written and then removed is no change.
    named = {path for window in turn.windows for path in window["targets"]}
    for path in named.difference(hook.changed_paths or ()):
        if not os.path.lexists(f"{project.root}/{path}"):
            edited.pop(path, None)
    for fact, remedy in _untested(edited, project, hook.session):
        hook.object(fact, remedy)


def _untested(
    edited: dict[str, float], project: Project, session: Session
) -> list[tuple[str, str]]:
    if not edited or session.turn.passed >= max(edited.values()):
        return []
    from ..proof import runs

    # `run` knows the true exit code, even behind a pipe or in the background.
    passed = [run for run in runs.logged(project) if run["exit"] == 0 and run["checks"]]
    if any(run["at"] >= max(edited.values()) for run in passed):
        return []
    last = max(edited, key=edited.__getitem__)[:120]
    example = f", such as `{passed[-1]['command'][:100]}`" if passed else ""
    return [
        (
            f"The work is called done, but no test has passed since {last} changed.",
            (
                f"Run the tests{example}, with no pipe to hide the exit code, or through "
                f"`{project.command} run -- COMMAND`. If you cannot, state that it is unverified."
            ),
        )
    ]
