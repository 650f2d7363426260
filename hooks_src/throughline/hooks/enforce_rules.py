"""Denies a command, an edit or a read that a rule forbids, before it happens.

Under `Ask command` it has the client ask the user. Where the client cannot, the command is denied
until the user has next spoken. With `enforcement` at `warn` it only tells, and at `off` it does
nothing. For a tool that is nowhere near a rule, which most are, the judge is not even loaded.

It also takes the notes that later verdicts rest on: which required commands have passed, and which
forbidden texts a tool was given.
"""

from __future__ import annotations

from ..base import files
from ..session.hook import Hook

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..rules.index import RuleIndex
    from ..rules.verdict import Verdict

#: Programs that change no file, unless the line redirects their output or goes on to another.
_ONLY_LOOKING = ("cat", "grep", "rg", "head", "tail", "ls", "wc", "pytest")


class Enforcing:
    def __init__(self) -> None:
        #: The keys of the rules on which the agent must ask, and of those the user has answered.
        self.asked: list[str] = []
        self.answered: list[str] = []
        #: A command with none of these words is no required one. "" is in all.
        self.required_cues = [""]
        #: By tool call in the background: the files to write, with their text, if it passes.
        self.awaited: dict[str, dict[str, str]] = {}


def before_tool(hook: Hook) -> None:
    from ..rules import index

    event, rules = hook.event, index.current(hook)
    if hook.project.enforcement == "off":
        return
    if event.edits and rules.row("guards files"):
        from ..rules.on_files import broken_by_edits

        _answer(hook, rules, broken_by_edits(rules, event.edits))
    elif event.search and rules.row("forbid read"):
        from ..rules.named_files import broken_by_search

        _answer(hook, rules, broken_by_search(rules, event.search, event.cwd))
    elif event.read and rules.row("forbid read"):
        from ..rules.on_files import broken_by_read

        _answer(hook, rules, broken_by_read(rules, event.read))
    elif event.command and rules.may_bear_on(event.command, event.cwd):
        from ..rules.judge import broken_by_calls

        _answer(hook, rules, broken_by_calls(rules, hook.calls, event.cwd))

    # This spares most commands a second look at the rules when they have run.
    hook.session.state(Enforcing).required_cues = rules.row("required cues")
    if rules.row("texts") and _may_write(event.command) and not hook.reply.block:
        from ..rules import texts

        texts.note_command(hook)


def after_tool(hook: Hook) -> None:
    event, state = hook.event, hook.session.state(Enforcing)
    _note_news(hook)
    if hook.project.enforcement == "off":
        return
    if event.given:
        from ..rules import texts

        texts.note_given(hook, event.given)
    elif hook.started and any(cue in event.command.lower() for cue in state.required_cues):
        from ..rules import index

        if index.current(hook).row("require"):
            from ..rules.required import note_outcomes

            ending = (hook.started["cwd"], event.exit_code, event.output)
            if awaited := note_outcomes(index.current(hook), hook.calls, *ending):
                state.awaited[event.call] = awaited


def on_prompt(hook: Hook) -> None:
    _note_news(hook)


def _note_news(hook: Hook) -> None:
    """The user may have spoken, or a command in the background may have ended."""
    event, state = hook.event, hook.session.state(Enforcing)
    if event.from_user:
        # What was denied for the user to decide can now run, until they next speak.
        state.answered, state.asked = state.asked, []
    for path, text in state.awaited.pop(event.call, {}).items():
        if event.call and event.exit_code == 0:
            files.write(path, text)


def _answer(hook: Hook, rules: RuleIndex, verdicts: list[Verdict]) -> None:
    from ..rules.verdict import cited, explain, not_lifted

    state, reply = hook.session.state(Enforcing), hook.reply
    verdicts = not_lifted(hook, verdicts)
    breaches = [each for each in verdicts if not each.asks]
    verdicts = breaches or [each for each in verdicts if each.key not in state.answered]
    if not verdicts:
        return
    reasons, ids = explain(verdicts, rules), cited(verdicts)
    # An agent may take the first half of `a && b` for done.
    blocked = f"Blocked by {reasons}\n" + ("Nothing in this line ran. " if hook.calls[1:] else "")
    if hook.project.enforcement == "warn":
        advice = "Undo it if you can, or tell the user."
        reply.tell_agent(f"Warning: this breaks {reasons}\n{advice}", ids)
        reply.tell_user(f"Throughline warning: this breaks {reasons}")
    elif breaches:
        remedy = breaches[0].remedy or "Keep to the rule, or ask."
        reply.deny(f"{blocked}{remedy} {breaches[0].way_forward(hook.project)}", ids)
    elif hook.client.can_ask:
        reply.ask(f"Throughline asks because of {reasons}", ids)
    else:
        state.asked = sorted({*state.asked, *(each.key for each in verdicts)})
        advice = "Ask the user, and end your turn. Once they have answered, it can run."
        reply.deny(blocked + advice, ids)


def _may_write(line: str) -> bool:
    return line.lstrip().partition(" ")[0] not in ("", *_ONLY_LOOKING) or bool(
        {*line} & {*">|&;\n"}
    )
