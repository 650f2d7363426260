"""Small marks that session state keeps in place of a text, or of git's history."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..memory.project import Project
    from ..memory.session import Session


def mark(*parts: str) -> str:
    # A remainder by a prime is stable between processes, and needs no import.
    data = " ".join(" ".join(parts).split()).encode("utf-8", "replace")
    return f"{int.from_bytes(data, 'big') % (2**64 - 59):x}"


def head_log(project: Project) -> tuple[str, int]:
    """The log of HEAD and its size, which grows with every commit, pull and checkout."""
    path = f"{project.checkout.git_dir}/logs/HEAD" if project.checkout else ""
    return path, os.path.getsize(path) if os.path.isfile(path) else 0


def note_change(session: Session) -> None:
    """Something has happened that may mend a failing command, whichever agent runs it."""
    for context in session.data.get("contexts", {}).values():
        context.pop("stuck", None)
