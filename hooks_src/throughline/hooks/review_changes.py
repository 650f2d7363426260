"""At Stop, reviews what the turn's commands did to the files that rules cover.

No hook can foresee what a script or an MCP tool will write. The agent is sent back for a breach
that is tied to one of its tools, and the user is told once of any other. It has nothing to do
without a rule on files, or in a turn whose tools could write nothing.
"""

from __future__ import annotations

from ..rules import index
from ..session.hook import Hook

#: How many of someone else's breaches are remembered, so as not to show them again.
_MOST_REMEMBERED = 200
_UNDO = "Undo what your command changed there and keep the user's own edits, or tell the user."


def on_stop(hook: Hook) -> None:
    rules = index.current(hook)
    if hook.project.enforcement == "off" or not (hook.turn.spans and rules.row("guards files")):
        return
    from ..rules import review
    from ..rules.known import KnownRules
    from ..rules.verdict import cited, explain

    known = hook.session.state(KnownRules)
    ours, others = review.breaches(hook)
    untold = {f"{each.key} {each.path}": each for each in others}
    if untold := {name: each for name, each in untold.items() if name not in known.told}:
        known.told = [*known.told, *untold][-_MOST_REMEMBERED:]
        opening = "Throughline: a change that cannot be tied to this session's tools breaks"
        hook.reply.tell_user(f"{opening} {explain(list(untold.values()), rules)}")
    if ours:
        fact = f"A command in this turn broke {explain(ours, rules)}"
        hook.object(fact, f"{_UNDO} {ours[0].way_forward(hook.project)}", cited(ours))
