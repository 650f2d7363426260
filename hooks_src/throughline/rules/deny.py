"""Before a tool: deny what a rule forbids, and a blind retry."""

from __future__ import annotations

import time

from ..work.activity import fingerprint, head_log
from . import index as rulebook

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..clients import Event
    from ..memory.derived import Derived
    from ..memory.project import Project
    from ..memory.session import Session, Started
    from ..step import Hook


def hold_to_rules(hook: Hook) -> None:
    event, project, session, reply = hook.event, hook.project, hook.session, hook.reply
    if project.enforcement == "off" or not (event.command or event.edits):
        return
    rules = rulebook.current(project, session, reply)
    broken = _broken(event, project, rules)
    if broken := [(rule, what) for rule, what in broken if not rulebook.is_lifted(session, rule)]:
        from .judge import refuse

        refuse(dict(broken), rules, project, reply)
    if event.command and session.context.stuck:
        from ..proof.strikes import check_retry

        check_retry(hook)
    if event.command and not reply.block:
        _note_start(event, project, session, rules)


def _broken(event: Event, project: Project, rules: Derived) -> list[tuple[str, str]]:
    """Each rule that the tool would break, with what the rule forbids."""
    if event.edits and rules.raw("tops") != b"[]\n":
        from .judge import broken_by

        return [found for edit in event.edits for found in broken_by(edit, rules, project)]
    line = event.command.lower()
    if not any(name in line for name in rules.get("programs", ())):
        return []
    from .matching import broken_by_line

    return broken_by_line(event.command, event.dialect == "powershell", rules)


def _note_start(event: Event, project: Project, session: Session, rules: Derived) -> None:
    """What Stop will need, to tell this command's changes from anyone else's."""
    start: Started = {"at": time.time(), "cwd": event.cwd, "log_size": head_log(project)[1]}
    session.turn.running[fingerprint(event.agent, event.command)] = start
    if texts := rules.get("texts"):
        from .judge import note_texts

        note_texts(event, project, session, texts)
