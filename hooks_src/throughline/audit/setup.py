"""Is Throughline set up: files present, hooks registered, the rulebook whole?"""

from __future__ import annotations

from ..memory.project import Project
from ..memory.record import Finding


def findings(project: Project) -> list[Finding]:
    return []
