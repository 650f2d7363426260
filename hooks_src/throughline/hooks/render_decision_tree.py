"""Keeps the generated views in the memory folder up to date, when the agent ends a turn.

    decision_tree.txt, decision_tree/, _raw/decisions.jsonl   if a decision or the goal changed
    decision_tree_FULL.txt                                    a line for each new message
    GRAPH.md, CATALOG.md                                      if a record changed

A view that was deleted is drawn again. git ignores them all, and nothing is said to the agent.
After a turn that changed no record, it adds one line to one file and reads no record.
"""

from __future__ import annotations

from ..proof import goal
from ..session.hook import Hook
from ..views.refresh import refresh, refresh_graph


def on_stop(hook: Hook) -> None:
    status, _reason = goal.assess(hook.project)
    refresh(hook.project, status)
    refresh_graph(hook.project)
