"""The sections of the brief that depend on the moment: on other worktrees, sessions or the code."""

from __future__ import annotations

import os

from ..base import files, jsonio
from ..base.layout import Section
from ..memory.kinds import KINDS, stamp
from ..memory.project import UNTRACKED
from ..memory.table import Table
from . import cut_short, places

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ..agents import Event
    from ..memory.project import Project
    from ..memory.session import Session

_HEALTH = ".cache/health.json"


def parked(event: Event, project: Project, session: Session) -> list[Section]:
    if event.agent:
        return []

    def build(project: Project) -> dict[str, Any]:
        from . import parking

        return {"lines": parking.describe(parking.parked(project))}

    version = places.stamp(project)
    lines = Table(project, "parked", version, build).get("lines") if version else []
    title = "Parked work (`resume NAME` prints the note and unparks it):"
    return [Section(title, lines, 15, 1500, "resume --list")]


def died(event: Event, project: Project, session: Session) -> list[Section]:
    title = "Automatic note, not a handoff: an earlier session ended in the middle of a turn."
    return (
        [] if event.agent else [Section(title, cut_short.notes(event, project, session), 18, 900)]
    )


def health(project: Project, audit: Callable[[Project], dict[str, Any]]) -> list[Section]:
    """The facts, and a line if `check` has findings. `audit` runs only when its inputs change."""
    derived = tuple(pattern.rstrip("*/") for pattern in UNTRACKED)
    written = tuple(name for name in files.names(project.path()) if not name.startswith(derived))
    version = stamp(project, tuple(KINDS), written)
    try:
        known = jsonio.loads(files.read_text(project.path(_HEALTH)))
        current = known["version"] == version and known["seen"] == _look(project, known)
    except (OSError, ValueError, LookupError, TypeError):
        current = False
    if not current:
        known = audit(project)
        known.update(version=version, seen=_look(project, known))
        try:
            files.write(project.path(_HEALTH), jsonio.dumps(known))
        except OSError:
            project.log_error(f"saving {_HEALTH}")
    count = known["findings"]
    line = f"The memory has {count} finding{'s' * (count > 1)}: run `{project.command} check`."
    return [Section(**known["facts"]), Section("Audit:", [line] * bool(count), 25, 400)]


def _look(project: Project, known: dict[str, Any]) -> str:
    root = project.root
    there = tuple(os.access(f"{root}/{path}", os.F_OK) for path in known["sought"])
    opened = [os.path.join(root, path) for path in known["opened"]]
    return f"{files.mark(opened, there):x}"
