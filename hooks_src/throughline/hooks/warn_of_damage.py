"""At a session's start, tells the user if any of the vendored code is missing or cannot be loaded.

A module that only a later event imports would otherwise fail unseen until then. It says nothing
while the code is whole.
"""

from __future__ import annotations

from ..base import RESTORE
from ..check import manifest
from ..session.hook import Hook


def on_start(hook: Hook) -> None:
    # A script that has failed already is named by its error boundary.
    if hook.event.agent or hook.failures:
        return
    if damaged := manifest.damaged(hook.project):
        more = f" and {len(damaged) - 1} more" if len(damaged) > 1 else ""
        problem = f"Throughline's code is damaged ({damaged[0]}{more}), so parts of it are off"
        hook.reply.tell_user(f"{problem}. {RESTORE}.")
