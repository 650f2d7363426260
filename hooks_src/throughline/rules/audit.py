"""For `check`: rules that cannot be used, and claims without evidence."""

from __future__ import annotations

import sys

from ..base.searcher import Searcher
from ..project.project import Project
from ..proof import evidence
from ..records import store
from ..records.record import Finding
from .flaws import flaws


def findings(project: Project) -> list[Finding]:
    # Any number of slow patterns must cost only seconds.
    searcher = Searcher()
    unusable = [
        rule.finding(f"cannot be used: {flaw.problem}", flaw.remedy, flaw.field)
        for rule in store.load(project).rules()
        for flaw in flaws(rule, searcher)
    ]
    unbacked = []
    for record in store.load(project).of("requirement", "failure"):
        if missing := evidence.lack(project, record):
            lack, remedy = missing
            problem = f"is marked {record.status}, but has {lack}"
            unbacked.append(record.finding(problem, remedy, "status"))
    return unusable + as_enforced(project.enforcement, unbacked)


def as_enforced(enforcement: str, found: list[Finding]) -> list[Finding]:
    """Under `warn` these are only printed, and under `off` dropped."""
    for finding in found if enforcement == "warn" else ():
        print(f"Warning: {finding}", file=sys.stderr)
    return found if enforcement == "block" else []
