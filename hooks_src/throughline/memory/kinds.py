"""Each kind of record and where it lives."""

from __future__ import annotations

import os

from ..base import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .project import Project

_ADR_FOLDERS = ("doc/adr", "docs/adr", "docs/decisions", "docs/architecture/decisions")


class Kind:
    """`ledger` is a file of many records, `folder` holds a file each. The first status is usual."""

    def __init__(self, name: str, prefix: str, ledger: str, folder: str, statuses: str) -> None:
        self.name, self.prefix, self.ledger, self.folder = name, prefix, ledger, folder
        self.statuses = statuses.split()


KINDS = {
    row[0]: Kind(*row)
    for row in (
        ("decision", "DEC", "DECISIONS.md", "decisions", "active proposed rejected superseded"),
        ("requirement", "REQ", "REQUIREMENTS.md", "requirements", "active satisfied superseded"),
        ("failure", "FAIL", "FAILURE_REGISTRY.md", "failures", "open monitoring fixed superseded"),
        ("lesson", "LES", "LESSONS.md", "lessons", "active proposed rejected superseded"),
        ("fact", "", "", "facts", "active"),
        ("runbook", "", "", "runbooks", "active"),
        ("plan", "", "", "plans", "active planned paused done dropped"),
        ("flow", "", "FLOW.md", "", "active"),
        ("journal", "", "PROJECT_LOG.md", "archive", "active"),
        ("handoff", "", "", "handoffs", "parked resumed"),
        ("change", "", "", "changes", "active"),
        ("run", "", "", "runs", "active"),
    )
}
RULE_KINDS = ("decision", "lesson")


def adr_folders(project: Project) -> list[str]:
    """Where the project may keep ADRs, relative to its root."""
    pointer = files.read_text(os.path.join(project.root, ".adr-dir")).strip().replace("\\", "/")
    named = [pointer.removeprefix("./").rstrip("/")] if pointer else []
    own = f"{project.memory_dir}/decisions"
    return [folder for folder in dict.fromkeys([*named, *_ADR_FOLDERS]) if folder != own]
