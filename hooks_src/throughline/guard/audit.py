"""What `check` asks of the rules and the evidence."""

from __future__ import annotations

from ..memory.project import Project
from ..memory.record import Finding


def findings(project: Project) -> list[Finding]:
    return []


def diff_findings(project: Project, ref: str) -> list[Finding]:
    return []
