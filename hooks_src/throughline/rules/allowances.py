"""The lists of rules that `allow` has lifted, each for one session."""

from __future__ import annotations

from ..base import files
from ..session.hook import Hook
from .known import KnownRules

ALLOWANCES = "ALLOWANCES.md"
#: Those of personal rules, which git must not see.
PRIVATE_ALLOWANCES = "_raw/allowances.txt"
#: A line is "- TIME", the rule's id, "session ID" and the reason, with this between them.
SEPARATOR = " \u00b7 "


def read_allowances(text: str) -> list[dict[str, str]]:
    """The "rule", the "session" and the "why" of each line."""
    rows = [line.split(SEPARATOR, 3) for line in text.splitlines()]
    return [
        {"rule": row[1], "session": row[2].removeprefix("session "), "why": row[3]}
        for row in rows
        if len(row) == 4
    ]


def note_lifted(hook: Hook) -> list[str]:
    """The ids of the rules that are lifted for this session. The user hears once of each."""
    lifted = hook.session.state(KnownRules).lifted
    paths = (hook.project.path(ALLOWANCES), hook.project.shared(PRIVATE_ALLOWANCES))
    own = [text for text in map(files.read_text, paths) if f"session {hook.session.id} " in text]
    for each in read_allowances("\n".join(own)):
        if each["session"] == hook.session.id and each["rule"] not in lifted:
            lifted.append(each["rule"])
            why = each["why"][:500]
            hook.reply.tell_user(f"Throughline: {each['rule']} is lifted for this session: {why}")
    return lifted
