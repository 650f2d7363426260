"""Whether search by meaning is on, and with which model.

The choice is kept in the user's cache folder, never in the project: it names a program for hooks
to run, and the agent or a pull request can write the project.
"""

from __future__ import annotations

import os
import sys
import zlib

from ..project.project import Project

_CACHE_FOLDERS = {"win32": "~/AppData/Local", "darwin": "~/Library/Caches"}


def cache(*names: str) -> str:
    """A path in Throughline's part of the user's cache folder."""
    folder = os.path.expanduser(_CACHE_FOLDERS.get(sys.platform, "~/.cache"))
    chosen = (os.environ.get(name, "") for name in ("XDG_CACHE_HOME", "LOCALAPPDATA"))
    return os.path.join(next(filter(os.path.isabs, chosen), folder), "throughline", *names)


def path(project: Project) -> str:
    """The file of this project's choice, which is there only while search by meaning is on."""
    root = os.fsencode(os.path.realpath(project.main_root))
    return cache("projects", f"{zlib.crc32(root):08x}{zlib.adler32(root):08x}.json")
