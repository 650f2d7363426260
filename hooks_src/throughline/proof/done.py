"""Work that is called done needs a test that has passed since the last change."""

from __future__ import annotations

import os
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..step import Hook


def note_test(hook: Hook) -> None:
    """After a command: a test that passed, or one that goes on in the background."""
    if not (hook.started and hook.effects and hook.effects.tests):
        return
    event, turn = hook.event, hook.session.turn
    if event.exit_code == 0:
        turn.passed = time.time()
    elif event.exit_code is None:
        turn.testing[event.call] = hook.started["at"]


def note_background_test(hook: Hook) -> None:
    """At a prompt that tells of a background test's end: it covers what preceded its start."""
    event, turn = hook.event, hook.session.turn
    if event.exit_code == 0 and event.call in turn.testing:
        turn.passed = max(turn.passed, turn.testing[event.call])


def ask_for_tests(hook: Hook) -> None:
    project, turn = hook.project, hook.session.turn
    if project.enforcement == "off" or not hook.may_send_back:
        return
    if not (turn.edited or turn.windows):
        return
    from .claims import claims_done

    if not claims_done(hook.event.text):
        return
    changed = _changed_code(hook)
    if not changed:
        return
    last = max(changed, key=lambda path: changed[path])
    if turn.passed >= changed[last]:
        return
    from . import runs

    # `run` knows the true exit code, even behind a pipe or in the background.
    passed = [run for run in runs.logged(project) if run["exit"] == 0 and run["checks"]]
    if any(run["at"] >= changed[last] for run in passed):
        return
    example = f", such as `{passed[-1]['command'][:100]}`" if passed else ""
    hook.object(
        f"The work is called done, but no test has passed since {last[:120]} changed.",
        f"Run the tests{example}, with no pipe to hide the exit code, or through "
        f"`{project.command} run -- COMMAND`. If you cannot, state that it is unverified.",
    )


def _changed_code(hook: Hook) -> dict[str, float]:
    """When the agent last changed each file that needs a test."""
    from ..work.changes import Changes, needs_test

    project, turn = hook.project, hook.session.turn
    changed = {path: at for path, at in turn.edited.items() if needs_test(project, path)}
    # A test that passed after the last command has covered whatever the commands changed.
    if turn.windows and turn.passed < turn.windows[-1]["end"]:
        changes = Changes(hook)
        for path in changes.paths():
            if needs_test(project, path) and changes.is_ours(path):
                # A save by the user after the last command is not the agent's to test.
                at = min(changes.changed_at(path), turn.windows[-1]["end"])
                changed[path] = max(changed.get(path, 0), at)
    # A scratch file that was written and then removed is no change.
    named = {path for window in turn.windows for path in window["targets"]}
    for path in named.difference(hook.changed_paths or ()):
        if not os.path.lexists(f"{project.root}/{path}"):
            changed.pop(path, None)
    return changed
