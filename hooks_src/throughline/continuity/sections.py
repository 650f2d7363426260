"""The sections of the brief that follow from the files alone."""

from __future__ import annotations

from ..base.layout import Section
from ..memory.project import Project


def standing(project: Project) -> list[Section]:
    return []
