"""At a start, tells you if a package, an image or a site built here would take your private files.

The answer is kept until a build tool's files change. It has nothing to do for a subagent, or after
a compaction.
"""

from __future__ import annotations

import os
import time

from ..base import files
from ..base.text import fingerprint
from ..project.project import Project
from ..project.table import Derived
from ..session.hook import Hook

#: One of these is in the name of each file that may start or stop a leak.
_BUILD_FILES = (
    "ocker",
    "ontainer",
    "compose",
    "ignore",
    "MANIFEST",
    ".toml",
    ".yml",
    "package.json",
)
_MOST_SUBFOLDERS = 100


def on_start(hook: Hook) -> None:
    if hook.event.agent or hook.event.source == "compact":
        return
    project = hook.project
    for leak in Derived(project, "leaks", _stamp(project), _find_leaks).get("leaks"):
        hook.reply.tell_user(f"Throughline: {leak}")


def _stamp(project: Project) -> str:
    """Folders further down are too many to list at each start, so they are looked at daily."""
    root = project.root
    above = [f"{root}{'/..' * up}" for up in range(project.prefix.count("/") + 1)]
    below = [entry.path for entry in os.scandir(root) if entry.is_dir() and entry.name[0] != "."]
    paths = [
        f"{folder}/{name}"
        for folder in [*above, project.path(), *sorted(below)[:_MOST_SUBFOLDERS]]
        if os.access(folder, os.R_OK)
        for name in os.listdir(folder)
        if any(part in name for part in _BUILD_FILES)
    ]
    return fingerprint(time.strftime("%j"), project.command, str(files.state_of(paths)))


def _find_leaks(project: Project) -> dict[str, list[str]]:
    from pathlib import Path

    from ..check import packaging

    found = packaging.leaks(Path(project.root), project.memory_dir, project.command)
    return {"leaks": [f"{name} {problem}. {remedy}." for name, problem, remedy in found]}
