"""What an update needs in order to mend the faults that `check` finds in the set-up."""

from __future__ import annotations

import re
from pathlib import Path

from . import text
from .layout import RULEBOOKS, VENDORED
from .plan import Plan
from .source import Answers, Files
from .vendored import CLIENTS, Finding, Project, Refusal, setup


def findings(root: Path) -> list[Finding]:
    """What `check` says of the set-up. Settings that it cannot read are left to `reconcile`."""
    try:
        return list(setup.findings(Project(str(root))))
    except Refusal:
        return []


def overwritten_rulebooks(plan: Plan, faulty: set[str], answers: Answers) -> list[str]:
    """Rulebooks of ours that another tool has written anew. They are the project's from now on."""
    ours = [name for name in RULEBOOKS if name in faulty and name not in answers["own_files"]]
    found = {name: plan.read(name) for name in ours}
    return [
        name
        for name, content in found.items()
        if content is not None and text.is_utf8(content) and VENDORED.encode() not in content
    ]


def rule_files(faulty: set[str]) -> set[str]:
    """`check` names a client's rulebook when the rule file that stood in for it is gone."""
    return {client["rule_file"] for client in CLIENTS.values() if client["rulebook"] in faulty}


def mend_texts(plan: Plan, faulty: set[str], new: Files) -> None:
    """Put back only the part that is lost, so that the user's edits stay."""
    for name in faulty & new.keys():
        mine = plan.outcome(name) or b""
        content = text.lf(mine)
        # mdformat takes a skill's front matter for a rule and a heading.
        ruined = re.match(rb"_{3,}\n+## name: .*\n", content)
        if ruined and (front := re.match(rb"(?s)---\n.*?\n---\n", new[name])):
            plan.write(name, text.ending_like(mine, front[0] + content[ruined.end() :]), "mend")
        elif b"\n/_raw/\n" in new[name] and b"/_raw/\n" not in content and text.is_utf8(mine):
            plan.write(name, text.ending_like(mine, content + b"\n/_raw/\n"), "mend")
