"""Telling the user that a script has failed, why, and what to do."""

from __future__ import annotations

from ..base import RESTORE, git
from .hook import Hook


def tell_once(hook: Hook) -> None:
    """Once in a session. Where its state cannot be saved, only the start can be sure of that."""
    session = hook.session
    # A lock that is busy now will be free at the next event.
    lasting = [error for error in hook.failures if not isinstance(error, TimeoutError)]
    if not lasting or session.told_of_failure:
        return
    if hook.event.kind != "start" and not session.can_save:
        return
    session.told_of_failure = True
    error = lasting[0]
    if isinstance(error, (ImportError, SyntaxError)):
        cause, remedy = f"its code is damaged ({error})", f"{RESTORE}."
    elif isinstance(error, git.GitError):
        cause, remedy = str(error), "Until git works, what has changed is not checked."
    else:
        cause, remedy = type(error).__name__, f"`{hook.project.command} doctor` has the details."
    hook.reply.tell_user(f"Throughline had to skip a script: {cause}. The others ran. {remedy}")
