"""Is the memory still true of the code?"""

from __future__ import annotations

from ..memory.project import Project
from ..memory.record import Finding


def findings(project: Project) -> list[Finding]:
    return []


def fix(project: Project) -> list[str]:
    """Mend what is mechanical, deleting nothing, and say what was done."""
    return []
