"""The lists of rules that `allow` has lifted, each for one session."""

from __future__ import annotations

ALLOWANCES = "ALLOWANCES.md"
#: Those of personal rules, which git must not see.
PRIVATE_ALLOWANCES = "_raw/allowances.md"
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
