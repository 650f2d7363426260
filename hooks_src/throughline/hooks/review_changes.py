"""At Stop, reviews what the turn's commands did to the files that rules cover.

No hook can foresee what a script or an MCP tool will write. The agent is sent back for a breach
that is tied to one of its tools, and the user is told once of any other. Round each tool it notes
which forbidden texts were there already, and which the tool was given. It has nothing to do without
a rule on files, or in a turn whose tools could write nothing.
"""

from __future__ import annotations

from ..session.hook import Hook

#: Programs that change no file, unless the line redirects their output or goes on to another.
_ONLY_LOOKING = ("cat", "grep", "rg", "head", "tail", "ls", "wc", "pytest")
#: How many of someone else's breaches are remembered, so as not to show them again.
_MOST_REMEMBERED = 200
_UNDO = "Undo what your command changed there and keep the user's own edits, or tell the user."


def before_tool(hook: Hook) -> None:
    line = hook.event.command
    only_looks = line.lstrip().partition(" ")[0] in _ONLY_LOOKING and set(line).isdisjoint(">|&;\n")
    if line and not (only_looks or hook.reply.block) and _has_rules(hook, "texts"):
        from ..rules import texts

        texts.note_command(hook)


def after_tool(hook: Hook) -> None:
    """No event tells of the start of a tool that names no file, such as an MCP server's."""
    if hook.event.given and _has_rules(hook, "texts"):
        from ..rules import texts

        texts.note_given(hook, hook.event.given)


def on_stop(hook: Hook) -> None:
    if not (hook.turn.spans and _has_rules(hook, "guards files")):
        return
    from ..rules import index, review
    from ..rules.known import KnownRules
    from ..rules.verdict import cited, explain

    rules, known = index.current(hook), hook.session.state(KnownRules)
    ours, others = review.breaches(hook)
    untold = {f"{each.key} {each.path}": each for each in others}
    if untold := {name: each for name, each in untold.items() if name not in known.told}:
        known.told = [*known.told, *untold][-_MOST_REMEMBERED:]
        opening = "Throughline: a change that cannot be tied to this session's tools breaks"
        hook.reply.tell_user(f"{opening} {explain(list(untold.values()), rules)}")
    if ours:
        fact = f"A command in this turn broke {explain(ours, rules)}"
        hook.object(fact, f"{_UNDO} {ours[0].way_forward(hook.project)}", cited(ours))


def _has_rules(hook: Hook, row: str) -> bool:
    from ..rules import index

    return hook.project.enforcement != "off" and bool(index.current(hook).row(row))
