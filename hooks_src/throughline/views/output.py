"""The one way in which a view is written."""

from __future__ import annotations

from ..base import files
from ..project.project import Project

REPORT = "report.html"
WITH_TRANSCRIPT = '<meta name="transcript" content="included">'


def write(project: Project, name: str, content: str) -> None:
    """A file that would not change is left as it is."""
    path, data = project.path(name), content.encode("utf-8", "replace")
    if not data or files.read_from(path, 0) != data:
        files.write(path, data)


def locked(project: Project) -> files.Locked:
    """The lock on the timeline, and on the views of the tree that are drawn with it."""
    return files.Locked(project.path(".cache/views.lock"), wait=5)
