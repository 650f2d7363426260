"""Keeps the generated views in the memory folder up to date, when the agent ends a turn.

    decision_tree.txt, decision_tree/, _raw/decisions.jsonl   if a decision or the goal changed
    decision_tree_FULL.txt                                    a line for each new message
    GRAPH.md, CATALOG.md                                      if a record changed

A view that was deleted is drawn again. A file of yours with a view's name is left alone, and you
are told of it once. After a turn that changed no record, it adds one line to one file.
"""

from __future__ import annotations

from ..base.text import fingerprint
from ..project.table import Derived
from ..proof import goal
from ..session.hook import Hook
from ..views.output import in_the_way
from ..views.refresh import refresh, refresh_graph


def on_stop(hook: Hook) -> None:
    project = hook.project
    status, _reason = goal.assess(project)
    refresh(project, status)
    refresh_graph(project)

    def tell_user(_: object) -> dict[str, object]:
        hook.reply.tell_user(f"Throughline: {notice}")
        return {}

    if notice := " ".join(in_the_way(project)):
        # A table is built once for each stamp, so the same notice is not given again.
        Derived(project, "in_the_way", fingerprint(notice), tell_user)
