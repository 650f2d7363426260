"""The verbs for blocking rules."""

from __future__ import annotations

import argparse
import time

from ..base import Refusal, UsageError
from ..base.secrets import redact
from ..base.text import clip, one_line
from ..memory import session
from ..memory.project import Project
from ..memory.writer import rewrite
from ..rules import compiler
from ..rules.index import ALLOWANCES
from . import Result, Verb

_ALLOWANCES_HEAD = "# Allowances\n\nRules lifted with `allow`, each for one session only.\n\n"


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
        if not (rule.is_rule and compiler.blocks(rule)):
            cause = "has no `Forbid` line" if rule.is_rule else f"is a {rule.kind}, {rule.status}"
            raise Refusal(f"{rule.id} {cause}, so it blocks nothing and there is nothing to lift.")
        session_id = session.current_id() or _latest_session(project)
        _add_allowance(project, rule.id, session_id, args.why)
        path = f"{project.memory_dir}/{ALLOWANCES}"
        text = f"Lifted {rule.id} ({rule.title}) for session {session_id} only. Recorded in {path}."
        return Result(text, {"id": rule.id, "session": session_id, "path": path})


def _add_allowance(project: Project, rule_id: str, session_id: str, why: str) -> None:
    """Add a line for `index.read_allowances` to read."""
    when = time.strftime("%Y-%m-%d %H:%M:%S")
    line = f"- {when} · {rule_id} · session {session_id} · {clip(one_line(redact(why)), 500)}\n"

    def with_line(text: str) -> str:
        if not text:
            return _ALLOWANCES_HEAD + line
        return text.rstrip("\n") + "\n" + line

    rewrite(project, ALLOWANCES, with_line)


def _latest_session(project: Project) -> str:
    """The session that a person at a terminal means: the last one active in this checkout."""
    for found in session.recent(project):
        if found.peek().root == project.root and not found.ended:
            return found.id
    raise Refusal("No session is running here. Start one first, or supersede the rule for good.")
