"""At your prompt, gives the agent the rules that bear on what you asked.

A rule is given once in a context, and again only when it has faded and is the prompt's topic. It
has nothing to do when no rule matches, or with `reminders: always`, which `announce_rules` serves.
"""

from __future__ import annotations

from ..base.text import size
from ..rules import index, known
from ..rules.bearing import Bearing
from ..rules.reminders import Reminded, Reminder
from ..session.hook import Hook

#: A rule that was given so many prompts ago has faded.
_FADED_AFTER = 8
#: A weak match may be chance. Such hints draw on a budget of bytes that grows with each prompt,
#: so that they cannot become noise.
_MOST_HINTS, _HINT_BUDGET, _HINT_BUDGET_PER_PROMPT = 2, 1200, 25


def on_prompt(hook: Hook) -> None:
    if not hook.event.from_user or hook.project.reminders == "always":
        return
    state, prompts = hook.context.state(Reminded), hook.context.prompts
    bearing = Bearing(hook.event.text, hook.project, index.current(hook))
    faded = [rule for rule in bearing.topics if prompts - state.at.get(rule, 0) >= _FADED_AFTER]
    due = known.unseen(hook.session, bearing.sure) + faded
    hints = [rule for rule in known.unseen(hook.session, bearing.hints) if rule not in due]
    has_budget = state.hinted < _HINT_BUDGET + _HINT_BUDGET_PER_PROMPT * prompts
    reminder = Reminder(hook, due + hints[: _MOST_HINTS if has_budget else 0])
    reminder.tell()
    if reminder.given and not due:
        state.hinted += size(reminder.text)
