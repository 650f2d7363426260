"""At a session's start, tells you what keeps Throughline from working, and how to mend it.

That is code that is damaged or was changed, a git that does not run, and a setting that turns the
rules or the transcript off. It says nothing while all is well.
"""

from __future__ import annotations

from ..base import RESTORE, files
from ..base.git import GitError
from ..check import manifest
from ..project import derived
from ..project.project import SETTINGS, STATE
from ..rules import index
from ..session.hook import Hook

_CHANGES_TOLD = f"{STATE}/changed-code"


def on_start(hook: Hook) -> None:
    if hook.event.agent or hook.event.source == "compact":
        return
    # A script that has failed already is named by its error boundary.
    if not hook.failures:
        _warn_of_code(hook)
    _warn_of_settings(hook)
    if problem := derived.adr_places(hook.project).get("git failed"):
        raise GitError(problem)


def _warn_of_code(hook: Hook) -> None:
    code = manifest.findings(hook.project)
    changed, told = code.get("changed"), hook.project.path(_CHANGES_TOLD)
    if damaged := code.get("damaged"):
        problem = f"is damaged ({_some(damaged)}), so parts of it are off"
    elif changed and files.read_text(told) != "\n".join(changed):
        # Once is enough, since you may have meant the change.
        files.write(told, "\n".join(changed))
        problem = f"was changed ({_some(changed)}), as by a fixer or half an update"
    else:
        return
    hook.reply.tell_user(f"Throughline's code {problem}. {RESTORE}.")


def _warn_of_settings(hook: Hook) -> None:
    project = hook.project
    if project.enforcement == "off" and index.current(hook).row("blocking"):
        hook.reply.tell_user(
            "Throughline: no rule blocks, as `enforcement` is off. To turn it on, run `throughline "
            "update --data enforcement=block`, and unset THROUGHLINE_ENFORCEMENT."
        )
    if str(project.settings.get("transcript", "off")).lower() not in ("private", "off"):
        hook.reply.tell_user(
            f'Throughline logs no message: `transcript` in {SETTINGS} must be "private" or "off".'
        )


def _some(names: list[str]) -> str:
    return f"{names[0]} and {len(names) - 1} more" if len(names) > 1 else names[0]
