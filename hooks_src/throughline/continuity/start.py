"""The sections of the brief that depend on the moment."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..agents import Event
    from ..base.layout import Section
    from ..memory.project import Project
    from ..memory.session import Session


def live_sections(event: Event, project: Project, session: Session) -> list[Section]:
    return []
