"""The one way in which a view is written: never over a file that someone else has made."""

from __future__ import annotations

import os

from ..base import files
from ..project.project import Project

REPORT = "report.html"
WITH_TRANSCRIPT = '<meta name="transcript" content="included">'
_OF_THE_GRAPH = ("Derived from the records and redrawn when", "The memory is too large for this")
#: For each view, words of which one is near its start in every release.
_SIGNATURES = {
    "decision_tree.txt": ("\u2510 \u2502 ROOT goal",),
    "decision_tree_FULL.txt": ("Every user message in order, with its decisions.",),
    "GOAL_STATUS.md": ("This is an early warning from",),
    "GRAPH.md": _OF_THE_GRAPH,
    "CATALOG.md": _OF_THE_GRAPH,
    REPORT: (": project memory</title>",),
}
_OF_A_PICTURE = ("<title>Decisions from message",)
_START = 4000


def is_ours(project: Project, name: str) -> bool:
    """Whether a view's place is free, or holds a view. A formatter may have wrapped its lines."""
    path = project.path(name)
    if not os.path.isfile(path):
        return not os.path.exists(path)
    with open(path, "rb") as file:
        start = " ".join(file.read(_START).decode(errors="replace").split())
    return not start or any(words in start for words in _SIGNATURES.get(name, _OF_A_PICTURE))


def in_the_way(project: Project) -> list[str]:
    """What to tell the user of each file of theirs that has a view's name."""
    return [
        f"{project.memory_dir}/{name} is not Throughline's, so that view is not drawn. Rename the "
        f"file, or see that {project.memory_dir}/.gitignore has `!/{name}`, as git may ignore it."
        for name in _SIGNATURES
        if not is_ours(project, name)
    ]


def write(project: Project, name: str, content: str) -> None:
    """A file that would not change is left as it is."""
    path, data = project.path(name), content.encode("utf-8", "replace")
    if is_ours(project, name) and files.read_from(path, 0) != data:
        files.write(path, data)


def locked(project: Project) -> files.Locked:
    """The lock on the timeline, and on the views of the tree that are drawn with it."""
    return files.Locked(project.path(".cache/views.lock"), wait=5)
