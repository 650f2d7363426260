"""`ALLOWANCES.md`: one line for each time that a rule was lifted, and for which session."""

from __future__ import annotations

import time

from ..base.secrets import redact
from ..base.text import clip, one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .project import Project

NAME = "ALLOWANCES.md"
_HEAD = "# Allowances\n\nRules lifted with `allow`, each for one session only.\n\n"


def add(project: Project, rule_id: str, session_id: str, why: str) -> None:
    from .writer import rewrite

    when, why = time.strftime("%Y-%m-%d %H:%M:%S"), clip(one_line(redact(why)), 500)
    line = f"- {when} · {rule_id} · session {session_id} · {why}\n"
    rewrite(project, NAME, lambda text: (text.rstrip("\n") + "\n" if text else _HEAD) + line)


def read(text: str) -> list[tuple[str, str, str]]:
    """The rule, the session and the reason of each line."""
    rows = (line.split(" · ", 3) for line in text.splitlines())
    return [(row[1], row[2].removeprefix("session "), row[3]) for row in rows if len(row) == 4]
