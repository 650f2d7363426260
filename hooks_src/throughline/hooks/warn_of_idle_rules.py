"""Names the rules that guard nothing, when a session starts.

That is a rule whose files were renamed or removed, or one with a line that cannot be used. The
agent is told of the first few, and the user too if one is meant to block. The answer is kept until
a rule changes or its files come or go, so an ordinary start reads no record and asks git nothing.

It has nothing to do for a subagent, after a compaction, or while every rule has its files.
"""

from __future__ import annotations

from ..project.derived import stamp
from ..project.kinds import RULE_KINDS
from ..project.table import Derived
from ..session.hook import Hook

_MOST_NAMED = 2


def on_start(hook: Hook) -> None:
    project = hook.project
    if hook.event.agent or hook.event.source == "compact":
        return
    table = Derived(project, "idle_rules", stamp(project, RULE_KINDS), "check.idle_rules:table")
    idle = table.get("idle")
    if not idle:
        return
    ids, faults, blocking = zip(*idle[:_MOST_NAMED])
    more = f" `check` names {len(idle) - len(ids)} more." if len(idle) > len(ids) else ""
    notice = f"Throughline: a rule guards nothing. {' '.join(faults)}{more}"
    hook.reply.tell_agent(notice)
    if any(blocking) and project.enforcement != "off":
        hook.reply.tell_user(notice)
