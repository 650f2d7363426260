"""Everything that `check` looks for, and that `check --fix` mends, in order."""

from __future__ import annotations

from ..project.project import Project
from ..records import adr_doubts, conflicts, doubts, renumber, store
from ..records.codebase import Codebase
from ..records.record import Finding
from ..rules import audit, rulebooks
from . import documents, moved_files, plans, records, references, rewritten, setup


def findings(project: Project) -> list[Finding]:
    code = Codebase(project)
    lost = moved_files.lost_patterns(code, moved_files.patterns(project))
    return [
        *setup.findings(project),
        *records.findings(project),
        *audit.findings(project),
        *rulebooks.findings(code, store.load(project).of()),
        *(each.finding() for each in lost),
        *references.findings(code),
        *documents.findings(code),
        *rewritten.findings(code),
        *plans.findings(project),
        *adr_doubts.unread(project),
    ]


def warnings(project: Project) -> list[Finding]:
    """What may well be wrong, and only a person can judge. It never fails a check."""
    found = setup.warnings(project) + adr_doubts.in_doubt(project)
    return [*found, *doubts.tagged_titles(store.load(project).own("decision", "lesson"))]


def fix(project: Project) -> list[str]:
    """Mend what is mechanical, deleting nothing, and say what was done."""
    fixes = (
        conflicts.resolve,
        setup.fix,
        renumber.renumber_clashes,
        rulebooks.fix,
        moved_files.fix,
        plans.fix,
    )
    return [done for mend in fixes for done in mend(project)]
