"""Denies a command, an edit or a read that a rule forbids, before it happens.

Under `Ask command` it has the client ask the user. Where the client cannot, the command is denied
until the user has next spoken. With `enforcement` at `warn` it only tells, and at `off` it does
nothing. For a tool that is nowhere near a rule, which most are, the judge is not even loaded.
"""

from __future__ import annotations

from ..rules import index
from ..session.hook import Hook

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..rules.verdict import Verdict


class Approvals:
    """The keys of the rules on which the agent must ask, and of those the user has answered."""

    def __init__(self) -> None:
        self.asked: list[str] = []
        self.answered: list[str] = []


def before_tool(hook: Hook) -> None:
    if hook.project.enforcement == "off" or (verdicts := _judge(hook)) is None:
        return
    from ..rules.verdict import cited, explain, not_lifted

    approvals, reply = hook.session.state(Approvals), hook.reply
    verdicts = not_lifted(hook, verdicts)
    breaches = [each for each in verdicts if not each.asks]
    verdicts = breaches or [each for each in verdicts if each.key not in approvals.answered]
    if not verdicts:
        return
    reasons, ids = explain(verdicts, index.current(hook)), cited(verdicts)
    if hook.project.enforcement == "warn":
        advice = "Undo it if you can, or tell the user."
        reply.tell_agent(f"Warning: this breaks {reasons}\n{advice}", ids)
        reply.tell_user(f"Throughline warning: this breaks {reasons}")
    elif breaches:
        remedy = breaches[0].remedy or "Keep to the rule, or ask."
        reply.deny(f"Blocked by {reasons}\n{remedy} {breaches[0].way_forward(hook.project)}", ids)
    elif hook.client.can_ask:
        reply.ask(f"Throughline asks because of {reasons}", ids)
    else:
        approvals.asked = sorted({*approvals.asked, *(each.key for each in verdicts)})
        advice = "Ask the user, and end your turn. Once they have answered, it can run."
        reply.deny(f"Blocked by {reasons}\n{advice}", ids)


def on_prompt(hook: Hook) -> None:
    """Once the user has spoken, what was denied for them to decide can run, until they next do."""
    if hook.event.from_user:
        approvals = hook.session.state(Approvals)
        approvals.answered, approvals.asked = approvals.asked, []


# The user's answer to the agent's question arrives as the outcome of a tool.
after_tool = on_prompt


def _judge(hook: Hook) -> list[Verdict] | None:
    """What the tool would break; None if no rule is near."""
    event, rules = hook.event, index.current(hook)
    if event.edits and rules.row("guards files") or event.read and rules.row("forbid read"):
        from ..rules.on_files import broken_by_edits, broken_by_read

        if event.edits:
            return broken_by_edits(rules, event.edits)
        return broken_by_read(rules, event.read)
    if event.command and rules.may_bear_on(event.command, event.cwd):
        from ..rules.judge import broken_by_calls

        return broken_by_calls(rules, hook.calls, event.cwd)
    return None
