"""Is the memory still true of the code, and of itself?"""

from __future__ import annotations

from ..base import files
from ..base.dates import split_date
from ..base.text import clip
from ..memory import facts, likeness, tracker, writer
from ..memory.codebase import Codebase
from ..memory.project import Project
from ..memory.record import Finding, Record
from . import documents, merges, references, rewrites

_COMPARED = ("fact", "runbook", "decision", "lesson", "requirement")


def findings(project: Project) -> list[Finding]:
    code = Codebase(project)
    return findings_in(code, facts.stale(code))


def findings_in(code: Codebase, stale: dict[Record, list[str]]) -> list[Finding]:
    project = code.project
    found = references.findings(code) + documents.findings(code) + rewrites.findings(code)
    found += merges.findings(code)
    for fact, paths in stale.items():
        problem = f"is stale: {clip(' or '.join(paths), 150)} changed after it was written"
        remedy = f"Edit it, `forget` it or, if it still holds, `set {fact.id} --status active`"
        found.append(fact.finding(problem, remedy))
    for kind in _COMPARED:
        standing = [r for r in project.records.of(kind) if r.status == "active" and not r.foreign]
        for later, first in likeness.twins(standing):
            remedy = f"Keep one or, if both are needed, `set {later.id} --relates-to {first.id}`"
            found.append(later.finding(f"is a near-duplicate of {first.id}", remedy))
    for entry in project.records.of("journal"):
        heading = entry.text.partition("\n")[0].strip("# ")
        # The reader has already named a date that is there but cannot be read.
        if not entry.date and entry.fields and split_date(heading)[0] == "":
            found.append(entry.finding("has no date", "Head it `## 2026-12-31 — Title`"))
    try:
        return found + _plans(project)
    except OSError:
        # `documents` has named the tracker.
        return found


def fix(project: Project) -> list[str]:
    """Mend what is mechanical, deleting nothing, and say what was done."""
    done = []
    for row in _overdue(tracker.rows(project)):
        if row.plan:
            status = "dropped" if row.plan.status == "dropped" else "done"
            tracker.note(project, writer.update(project, row.plan, {"status": [status]}))
            done.append(f"Marked {row.plan.id} as {status} in {tracker.NAME}.")
    for plan in _unlisted(project, tracker.rows(project)):
        tracker.note(project, plan)
        done.append(f"Listed {plan.id} in {tracker.NAME}.")
    return done + documents.fix(project)


def _overdue(rows: list[tracker.Row]) -> list[tracker.Row]:
    listed = (row for row in rows if row.status == "active")
    return [
        r for r in listed if r.plan and (tracker.finished(r.plan) or r.plan.status == "dropped")
    ]


def _unlisted(project: Project, rows: list[tracker.Row]) -> list[Record]:
    """A plan that has ended may leave the board."""
    listed = {row.plan for row in rows}
    plans = (plan for plan in project.records.of("plan") if plan not in listed)
    return [plan for plan in plans if plan.status != "dropped" and not tracker.finished(plan)]


def _plans(project: Project) -> list[Finding]:
    board, mend = f"{project.memory_dir}/{tracker.NAME}", "Run `check --fix`"
    rows = tracker.rows(project)
    found = [
        Finding(board, row.line, f"{row.plan.id} is finished but listed as in progress", mend)
        for row in _overdue(rows)
        if row.plan
    ]
    found += [
        Finding(board, row.line, "this line names no plan's file", "Link it, or use `add plan`")
        for row in rows
        if not row.plan and row.status == "active" and not row.linked
    ]
    lines = enumerate(files.read_text(project.path(tracker.NAME)).split("\n"), 1)
    found += [
        Finding(board, number, "a merge conflict", "Keep both sides, unmarked")
        for number, line in lines
        if line.startswith("<<<<<<< ")
    ]
    found += [
        plan.finding(f"is not listed in {tracker.NAME}", mend) for plan in _unlisted(project, rows)
    ]
    for plan in project.records.of("plan"):
        if plan.status == "active" and not tracker.items(plan):
            found.append(plan.finding("has no checkable item", "Write each as `- [ ] …`"))
    return found
