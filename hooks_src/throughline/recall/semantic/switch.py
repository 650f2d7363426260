"""Whether search by meaning is on. That is kept in the user's cache folder, never in the project:
it names a program for hooks to run, and the agent or a pull request can write the project."""

from __future__ import annotations

import os
import sys
import zlib

from ...base import files, jsonio

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ...memory.project import Project


VECTORS = ".cache/vectors.db"
LOCK = ".cache/vectors.lock"


def cache(*names: str) -> str:
    usual = {"win32": "~/AppData/Local", "darwin": "~/Library/Caches"}.get(sys.platform, "~/.cache")
    chosen = (os.environ.get(name, "") for name in ("XDG_CACHE_HOME", "LOCALAPPDATA"))
    folder = next(filter(os.path.isabs, chosen), os.path.expanduser(usual))
    return os.path.join(folder, "throughline", *names)


def python() -> str:
    return cache(
        "minilm", "env", *(("Scripts", "python.exe") if os.name == "nt" else ("bin", "python"))
    )


def setting_path(project: Project) -> str:
    root = os.fsencode(os.path.realpath(project.main_root))
    return cache("projects", f"{zlib.crc32(root):08x}{zlib.adler32(root):08x}.json")


def setting(project: Project) -> dict[str, Any]:
    """`model`; for Ollama also `host`, `port` and `floor`, the cosine of unrelated texts."""
    try:
        return dict(jsonio.loads(files.read_text(setting_path(project)) or "{}"))
    except (OSError, ValueError, TypeError):
        return {"model": "", "broken": "its setting cannot be read; run `semantic enable` again"}
