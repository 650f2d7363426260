"""Before a tool: deny what a rule forbids, and a blind retry."""

from __future__ import annotations

import time

from . import rules as rulebook
from .marks import head_log, mark

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..agents import Event, Reply
    from ..memory.project import Project
    from ..memory.session import Session
    from ..memory.table import Table


def hold_to_rules(event: Event, project: Project, session: Session, reply: Reply) -> None:
    if project.enforcement == "off" or not (event.command or event.edits):
        return
    rules = rulebook.current(project, session, reply)
    broken = _broken(event, project, rules)
    if broken := [(rule, what) for rule, what in broken if not rulebook.is_lifted(session, rule)]:
        from .wording import refuse

        refuse(dict(broken), rules, project, reply)
    if event.command and session.context.get("stuck"):
        from .strikes import check_retry

        check_retry(event, project, session, reply)
    if event.command and not reply.block:
        _note_start(event, project, session, rules)


def _broken(event: Event, project: Project, rules: Table) -> list[tuple[str, str]]:
    """Each rule that the tool would break, with what the rule forbids."""
    if event.edits and rules.raw("tops") != b"[]\n":
        from .edits import broken_by

        return [found for edit in event.edits for found in broken_by(edit, rules, project)]
    line = event.command.lower()
    if not any(name in line for name in rules.get("programs", ())):
        return []
    from .matching import broken_by_line

    return broken_by_line(event.command, event.dialect == "powershell", rules)


def _note_start(event: Event, project: Project, session: Session, rules: Table) -> None:
    """What Stop will need, to tell this command's changes from anyone else's."""
    start = {"at": time.time(), "cwd": event.cwd, "log": head_log(project)[1]}
    session.turn.setdefault("running", {})[mark(event.agent, event.command)] = start
    if texts := rules.get("texts"):
        from .edits import note_texts

        note_texts(event, project, session, texts)


STEPS = (hold_to_rules,)
