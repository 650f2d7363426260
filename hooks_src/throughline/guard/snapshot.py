"""The state of the files as one short mark, which committing or cloning them does not change."""

from __future__ import annotations

import hashlib
import os

from ..base import files, git
from ..memory.codebase import Paths
from ..memory.project import Project
from . import tree


class Snapshot:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._blobs = _blobs(project)
        self._marks: dict[tuple[str, ...], str] = {}
        self._paths = Paths(self._blobs)

    def covered(self, patterns: list[str]) -> list[str]:
        """The files that these patterns cover; with no pattern, all code."""
        if not patterns:
            return sorted(path for path in self._blobs if tree.is_code(self._project, path))
        return sorted(self._paths.covered(*patterns))

    def mark(self, patterns: list[str]) -> str:
        if tuple(patterns) not in self._marks:
            listing = ascii([(path, self._blobs[path]) for path in self.covered(patterns)])
            self._marks[tuple(patterns)] = hashlib.sha256(listing.encode()).hexdigest()[:16]
        return self._marks[tuple(patterns)]


def _blobs(project: Project) -> dict[str, str]:
    """Each file's id in git, which already knows those of the files that have not changed."""
    root = project.root
    if not project.checkout:
        return {path: _digest(f"{root}/{path}") for path in tree.walk(project, [""])}
    staged = (row.partition("\t") for row in git.ask(root, "ls-files", "-sz").split("\0") if row)
    blobs = {path: facts.split()[1] for facts, _, path in staged if tree.is_own(project, path)}
    changed = []
    for path in git.ask(root, "ls-files", "-moz", "--exclude-standard").split("\0"):
        if not os.path.lexists(f"{root}/{path}"):
            blobs.pop(path, None)
        elif tree.is_own(project, path) and os.path.isfile(f"{root}/{path}") and path.isprintable():
            changed.append(path)
    listed = "".join(f"{root}/{path}\n" for path in changed)
    hashed = git.ask(root, "hash-object", "--stdin-paths", stdin=listed) if changed else ""
    return {**blobs, **dict(zip(changed, hashed.split()))}


def _digest(path: str) -> str:
    try:
        content = files.read_text(path) if os.path.isfile(path) else ""
    except OSError:
        return str(os.path.getsize(path))
    return hashlib.sha256(content.encode("utf-8", "surrogateescape")).hexdigest()
