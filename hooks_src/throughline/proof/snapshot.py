"""The content of the project's own files at one moment, by which evidence is known to be stale."""

from __future__ import annotations

import functools
import hashlib
import os
import sys

from ..base import files, git
from ..project.project import Project
from ..project.sources import is_code, is_project_work, walk
from ..records.codebase import Paths

#: The digest where git would not list the files. It stands for no content.
UNKNOWN = "unknown"


class Snapshot:
    def __init__(self, project: Project) -> None:
        self._project, self._is_known = project, True
        try:
            self._ids = _file_ids(project)
        except git.GitError as error:
            print(f"Warning: all evidence counts as stale, as {error}", file=sys.stderr)
            self._ids, self._is_known = {}, False
        self._paths = Paths(self._ids)
        #: It takes patterns, and changes with any file that they cover.
        self.digest = functools.cache(self._digest)

    def covered(self, *patterns: str) -> list[str]:
        """The files that these patterns cover; with no pattern, all code."""
        if not patterns:
            return sorted(path for path in self._ids if is_code(self._project, path))
        return sorted(self._paths.covered(*patterns))

    def _digest(self, *patterns: str) -> str:
        """Runs store it, so its recipe must stay as it is."""
        listing = ascii([(path, self._ids[path]) for path in self.covered(*patterns)])
        return hashlib.sha256(listing.encode()).hexdigest()[:16] if self._is_known else UNKNOWN


def _file_ids(project: Project) -> dict[str, str]:
    if project.checkout:
        return git.file_ids(project.root, lambda path: is_project_work(project, path))
    return {path: _file_digest(f"{project.root}/{path}") for path in walk(project, [""])}


def _file_digest(path: str) -> str:
    try:
        content = files.read_text(path) if os.path.isfile(path) else ""
    except OSError:
        # It is too large or may not be read.
        return str(os.path.getsize(path))
    return hashlib.sha256(content.encode("utf-8", "surrogateescape")).hexdigest()
