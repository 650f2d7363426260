"""Keeps a second copy of your private files in git's folder, and restores them from it.

`git clean -x` and `git stash -a` remove ignored files, and the transcript and your personal rules
with them. This runs before other scripts read those files and again after they have written to
them, and tells you when it has put something back. Outside git it has nothing to do.
"""

from __future__ import annotations

from ..history import backup
from ..session.hook import Hook

#: Seconds to wait for the lock. The next event does what this one had to leave.
_WAIT = 0.1


def sync(hook: Hook) -> None:
    if news := backup.sync(hook.project, _WAIT):
        hook.reply.tell_user(news)


on_start = on_prompt = after_tool = on_stop = sync
