"""The audit behind the brief: the facts, how many findings `check` has, and what that rests on."""

from __future__ import annotations

import os
import threading
from typing import Any

from ..brief.sections import fact_section
from ..memory import facts
from ..memory.codebase import Codebase
from ..memory.project import Project
from ..memory.record import Record
from ..rules import diff
from ..views import tree
from . import drift, records, setup

#: Seconds. In a huge repository git may need longer than the client waits for the whole brief.
_PATIENCE = 4
_MOST_WATCHED = 1000
_SET_UP = (
    *("CLAUDE.md", "AGENTS.md", "START_HERE.md", ".claude/rules/throughline.md"),
    *(".claude/settings.json", ".codex/hooks.json"),
)


def survey(project: Project) -> dict[str, Any]:
    project.records.of()
    code, counts = Codebase(project), [0]
    stale: dict[Record, list[str]] = {}

    def audit() -> None:
        try:
            stale.update(facts.stale(code))
            counts.extend(len(part.findings(project)) for part in (setup, records, tree, diff))
            counts.append(len(drift.findings_in(code, stale)))
        except Exception:  # noqa: BLE001
            project.log_error("auditing for the brief")

    worker = threading.Thread(target=audit, daemon=True)
    worker.start()
    worker.join(_PATIENCE)
    opened = [*_SET_UP, f"{project.memory_dir}/.gitignore", *sorted(code.opened)[:_MOST_WATCHED]]
    if project.checkout and sum(counts):
        # A commit alone can end a finding.
        opened.append(os.path.join(project.checkout.git_dir, "logs", "HEAD"))
    return {
        "facts": vars(fact_section(project, list(stale))),
        "findings": sum(counts),
        "opened": opened,
        "sought": sorted(code.sought)[:_MOST_WATCHED],
    }
