"""Keeps track of the steps that rules require, and asks for those that a turn has left out.

After a command it notes whether one that `Require` names has passed; `enforce_rules` goes by that
before a commit or a push. At Stop it sends the agent back for a `Require` that is due before the
work is called done, and for a missing `Also change`. It has nothing to do without such rules.
"""

from __future__ import annotations

from ..base import files
from ..session.hook import Hook


class RequiredSteps:
    def __init__(self) -> None:
        #: A command with none of these words is not required. "" is in all.
        self.cues = [""]
        #: By tool call in the background: the files to write, and their text, if it passes.
        self.awaited: dict[str, dict[str, str]] = {}


def before_tool(hook: Hook) -> None:
    """The index is open now. This spares most commands a second look when they have run."""
    from ..rules import index

    hook.session.state(RequiredSteps).cues = index.current(hook).row("required cues")


def after_tool(hook: Hook) -> None:
    event, steps = hook.event, hook.session.state(RequiredSteps)
    on_prompt(hook)
    if not (hook.started and any(cue in event.command.lower() for cue in steps.cues)):
        return
    from ..rules import index, required

    rules, cwd = index.current(hook), hook.started["cwd"]
    awaited = required.note_outcomes(rules, hook.calls, cwd, event.exit_code, event.output)
    if awaited and event.call:
        steps.awaited[event.call] = awaited


def on_prompt(hook: Hook) -> None:
    """A prompt, like a later tool, may tell how a command in the background has ended."""
    for path, text in hook.session.state(RequiredSteps).awaited.pop(hook.event.call, {}).items():
        if hook.event.exit_code == 0:
            files.write(path, text)


def on_stop(hook: Hook) -> None:
    from ..rules import index

    project, rules = hook.project, index.current(hook)
    due = [rule for rule in rules.of("require") if "done" in rule.before]
    has_worked = hook.turn.edited or hook.turn.spans
    if project.enforcement == "off" or not has_worked or not (due or rules.row("also change")):
        return
    from ..proof.done import claims_done
    from ..rules import required
    from ..rules.verdict import cited, explain, not_lifted
    from ..session.changes import Changes

    changes = Changes(hook)
    changed = changes.made_by_agent()
    verdicts = required.left_unchanged(rules, changed, changes.paths())
    if verdicts:
        # An entry in the changelog that an earlier turn wrote still goes with this work.
        earlier = changes.uncommitted_since(hook.session.began)
        verdicts = required.left_unchanged(rules, changed, changes.paths() + earlier)
    for rule in due if claims_done(hook.event.text) else ():
        if required.in_scope(project, rule, changed) and not required.has_passed(project, rule):
            verdicts.append(required.unmet(rule, "the work is called done"))
    if verdicts := not_lifted(hook, verdicts):
        remedy = f"{verdicts[0].remedy} If that cannot be done, tell the user why."
        hook.object(f"This turn falls short of {explain(verdicts, rules)}", remedy, cited(verdicts))
