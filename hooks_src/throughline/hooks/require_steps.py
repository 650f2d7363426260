"""At Stop, sends the agent back for a step that a rule requires and the turn has left out.

That is a missing `Also change`, or a `Require` that is due before the work is called done. It has
nothing to do without such rules, or in a turn that changed no file.
"""

from __future__ import annotations

from ..rules import index
from ..session.hook import Hook


def on_stop(hook: Hook) -> None:
    project, rules = hook.project, index.current(hook)
    due = [rule for rule in rules.of("require") if "done" in rule.before]
    has_worked = hook.turn.edited or hook.turn.spans
    if project.enforcement == "off" or not has_worked or not (due or rules.row("also change")):
        return
    from ..proof.claims import claim
    from ..rules import required
    from ..rules.verdict import cited, explain, not_lifted
    from ..session.changes import changes_of

    changes = changes_of(hook)
    changed = changes.made_by_agent()
    verdicts = required.left_unchanged(rules, changed, changes.paths())
    if verdicts:
        # An entry in the changelog that an earlier turn wrote still goes with this work.
        earlier = changes.uncommitted_since(hook.session.began)
        verdicts = required.left_unchanged(rules, changed, changes.paths() + earlier)
    for rule in due if claim(hook.event.text) else ():
        if required.in_scope(project, rule, changed) and not required.has_passed(project, rule):
            verdicts.append(required.unmet(rule, "the work is called done"))
    if verdicts := not_lifted(hook, verdicts):
        remedy = f"{verdicts[0].remedy} If that cannot be done, tell the user why."
        hook.object(f"This turn falls short of {explain(verdicts, rules)}", remedy, cited(verdicts))
