"""When the user's whole prompt is "handoff", tells the agent how work is parked here.

It has nothing to do at any other prompt.
"""

from __future__ import annotations

from ..base.words import words
from ..session.hook import Hook

_REQUESTS = ("handoff", "handover")
_COURTESIES = ("please", "ok", "now")
#: A longer prompt says more than the word.
_LONGEST = 40


def on_prompt(hook: Hook) -> None:
    text = hook.event.text.strip()
    # `/handoff` and `$handoff` start the skill itself.
    if not hook.event.from_user or len(text) > _LONGEST or text.startswith(("/", "$")):
        return
    if "".join(word for word in words(text) if word not in _COURTESIES) in _REQUESTS:
        hook.reply.tell_agent(
            "Throughline: the user wants this work parked. Use the handoff skill, or run "
            f"`{hook.project.command} handoff --stopped WHERE --why REASON --next ONE_ACTION "
            "[--open QUESTION] [--runs JOBS]` and show the block that it prints."
        )
