"""Is the vendored code as it was generated? Every session's start asks, so this stays light."""

from __future__ import annotations

import os

from ..base import VENDORED, files, jsonio
from ..project.project import Project
from ..project.table import Derived

MANIFEST = f"{VENDORED}/manifest.json"


def hashes(project: Project) -> dict[str, str]:
    """The SHA-256 of each file, by its path from the root. Empty if the manifest is unreadable."""
    listed = jsonio.loads_object(files.read_text(os.path.join(project.root, MANIFEST)))
    return {f"{VENDORED}/{name}": digest for name, digest in listed.items()}


def altered(project: Project) -> list[str]:
    """The listed files that are missing or changed. A checkout with CRLF is no change."""
    import hashlib

    found = []
    for name, digest in hashes(project).items():
        content = _content(project, name)
        if content is None or hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest() != digest:
            found.append(name)
    return found


def findings(project: Project) -> Derived:
    """Its rows name the files that are "changed", and those that are missing or "damaged"."""
    paths = [f"{project.root}/{name}" for name in (MANIFEST, *hashes(project))]
    return Derived(project, "code", f"{files.state_of(paths):x}", _compare)


def _compare(project: Project) -> dict[str, list[str]]:
    changed = altered(project)
    damaged = [name for name in changed if name.endswith(".py") and not _compiles(project, name)]
    return {"changed": changed, "damaged": damaged if hashes(project) else [MANIFEST]}


def _compiles(project: Project, name: str) -> bool:
    content = _content(project, name)
    if not content:
        return False
    try:
        compile(content, name, "exec", dont_inherit=True)
    except (SyntaxError, ValueError):
        return False
    return True


def _content(project: Project, name: str) -> bytes | None:
    path = os.path.join(project.root, name)
    if not os.path.isfile(path):
        return None
    with open(path, "rb") as file:
        return file.read(files.MAX_FILE)
