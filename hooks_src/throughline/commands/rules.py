"""The verbs for blocking rules."""

from __future__ import annotations

import argparse

from ..base import Refusal, UsageError
from ..memory import session
from ..memory.project import Project
from ..memory.record import FORBIDS
from ..rules import index
from . import Result, Verb


class AllowVerb(Verb):
    """Lift one blocking rule for this session. It goes on the record, and the user is told."""

    example = 'allow DEC-004 --why "the user wants one npm install, to reproduce a bug"'

    def configure(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("id", metavar="ID")
        parser.add_argument("--why", required=True, metavar="TEXT", help="the user's reason")

    def run(self, args: argparse.Namespace, project: Project) -> Result:
        if not args.why.strip():
            raise UsageError("--why is empty. Say why the user lifts the rule.")
        rule = project.records.get(args.id)
        if not (rule.is_rule and any(map(rule.all, FORBIDS))):
            cause = "has no `Forbid` line" if rule.is_rule else f"is a {rule.kind}, {rule.status}"
            raise Refusal(f"{rule.id} {cause}, so it blocks nothing and there is nothing to lift.")
        session_id = session.current_id() or _latest(project)
        index.add_allowance(project, rule.id, session_id, args.why)
        path = f"{project.memory_dir}/{index.ALLOWANCES}"
        text = f"Lifted {rule.id} ({rule.title}) for session {session_id} only. Recorded in {path}."
        return Result(text, {"id": rule.id, "session": session_id, "path": path})


def _latest(project: Project) -> str:
    """The session that a person at a terminal means: the last one active in this checkout."""
    for found in session.recent(project):
        if found.peek().root == project.root and not found.ended:
            return found.id
    raise Refusal("No session is running here. Start one first, or supersede the rule for good.")
