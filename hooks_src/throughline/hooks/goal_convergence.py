"""Keeps GOAL_STATUS.md, and warns the user when the work drifts from the plan or is blocked.

At Stop it compares the turn's words with those of the goal, the focus, the active plans and the
requirements. It tells the user only of a change of status, and never holds up the agent.
"""

from __future__ import annotations

from ..base import files
from ..proof import goal
from ..session.hook import Hook
from ..views import output


class GoalTurn:
    def __init__(self) -> None:
        #: A turn that is sent back stops twice, and counts once.
        self.is_counted = False


def on_stop(hook: Hook) -> None:
    project, turn = hook.project, hook.turn.state(GoalTurn)
    progress = goal.Progress(project)
    had_warned = progress.drift.warned
    if not turn.is_counted:
        turn.is_counted = True
        progress.count_turn(hook)
    status, reason = progress.status()
    # Work strays from a goal of one sentence all the time, and rightly. From a plan it should not.
    if status == "DRIFTING" and progress.under_way and hook.turn.from_user:
        progress.drift.warned = True
    progress.save()

    page = f"# Goal status: {status}\n\n{reason}\n\n{goal.CAVEAT}\n"
    is_ours = output.is_ours(project, goal.NAME)
    old_page = files.read_text(project.path(goal.NAME)) if is_ours else page
    output.write(project, goal.NAME, page)

    was_blocked = old_page.startswith("# Goal status: BLOCKED")
    is_news = progress.drift.warned != had_warned or was_blocked != (status == "BLOCKED")
    if is_news and project.enforcement != "off":
        if status == "DRIFTING" and not progress.drift.warned:
            status, reason = "unblocked", "No blocker is open."
        hook.reply.tell_user(f"Throughline goal status, an early warning: {status}. {reason}")
