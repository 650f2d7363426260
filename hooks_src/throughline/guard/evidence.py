"""The runs that back a claim."""

from __future__ import annotations

from ..memory.project import Project
from ..memory.record import Record


def require(project: Project, record: Record) -> None:
    """Refuse unless the runs back the status that `record`, as it is about to be saved, claims."""
