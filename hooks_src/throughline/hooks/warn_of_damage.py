"""At a session's start, tells the user if the vendored code is damaged or git does not work.

A module that only a later event imports would otherwise fail unseen until then. It says nothing
while all is well.
"""

from __future__ import annotations

from ..base import RESTORE
from ..base.git import GitError
from ..check import manifest
from ..project import derived
from ..session.hook import Hook


def on_start(hook: Hook) -> None:
    # A script that has failed already is named by its error boundary.
    if hook.event.agent or hook.failures:
        return
    if problem := derived.adr_places(hook.project).get("git failed"):
        raise GitError(problem)
    if damaged := manifest.damaged(hook.project):
        more = f" and {len(damaged) - 1} more" if len(damaged) > 1 else ""
        problem = f"Throughline's code is damaged ({damaged[0]}{more}), so parts of it are off"
        hook.reply.tell_user(f"{problem}. {RESTORE}.")
