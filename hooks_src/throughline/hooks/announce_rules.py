"""At your prompt, tells the agent which rules are new, changed or ended, whatever you asked.

Pinned rules are repeated every 20 prompts. With `reminders: always`, each prompt gets as many of
the rules as fit. It has nothing to do when no rule has changed and none is due.
"""

from __future__ import annotations

from ..rules import index, known
from ..rules.bearing import Bearing
from ..rules.reminders import OPENING, Reminder
from ..session.hook import Hook

DEED = "briefed"
_PINNED_EVERY = 20
_MOST_ENDED_NAMED = 20
#: How many changed rules that did not fit wait for the next prompt.
_MOST_WAITING = 10


def on_prompt(hook: Hook) -> None:
    if not hook.event.from_user:
        return
    hook.context.prompts += 1
    _name_ended(hook)
    rules, state = index.current(hook), hook.session.state(known.KnownRules)
    changed = known.unseen(hook.session, state.changed)
    due = rules.pinned() if hook.context.prompts % _PINNED_EVERY == 0 else []
    if hook.project.reminders == "always":
        bearing = Bearing(hook.event.text, hook.project, rules)
        due = [*rules.pinned(), *bearing.sure, *bearing.hints, *rules.most_important()]
    Reminder(hook, changed + due).tell()
    state.changed = known.unseen(hook.session, changed)[:_MOST_WAITING]


def _name_ended(hook: Hook) -> None:
    state = hook.context.state(known.GivenRules)
    named, more = state.ended[:_MOST_ENDED_NAMED], len(state.ended) - _MOST_ENDED_NAMED
    state.ended = []
    if named:
        listed = ", ".join(named) + (f" and {more} more" if more > 0 else "")
        hook.reply.tell_agent(f"{OPENING}. No longer in force: {listed}.", named)
