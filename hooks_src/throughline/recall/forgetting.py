"""Removing a forgotten message from what was derived from it."""

from __future__ import annotations

from ..memory.project import Project
from ..memory.transcript import Message


def forget(project: Project, message: Message) -> None:
    """`message` is what the transcript held before it was blanked."""
