"""Keeps a settled question settled.

At a prompt that proposes an option which a decision rejected, a dead end, or a choice that was
later reversed, it gives the agent that record and its reason, once in a context. It blocks nothing,
and has nothing to do where no decision has ruled anything out.
"""

from __future__ import annotations

from ..recall import settled
from ..session.hook import Hook

DEED = "recalled"
_HEADING = (
    "Throughline, background only. The prompt may propose something that was ruled out. If so, "
    "tell the user why before you go on; they may still choose it:"
)
_MOST_RECORDS = 2


class Raised:
    """The lines that the agent has been given."""

    def __init__(self) -> None:
        self.lines: list[str] = []


def on_prompt(hook: Hook) -> None:
    if not hook.event.from_user:
        return
    # One line for a record, though the prompt may match several ways of naming its option.
    best: dict[str, str] = {}
    for option in settled.proposed(hook.project, hook.event.text):
        best.setdefault(option["id"], option["line"])
    raised = hook.context.state(Raised)
    first = list(best.items())[:_MOST_RECORDS]
    due = {record: line for record, line in first if line not in raised.lines}
    while due:
        if hook.reply.tell_agent("\n- ".join([_HEADING, *due.values()]), list(due)):
            raised.lines += due.values()
            return
        due.popitem()
