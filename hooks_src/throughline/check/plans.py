"""Do the plans and the tracker agree?"""

from __future__ import annotations

from collections.abc import Iterator

from ..base import files
from ..project.project import Project
from ..records import checklist, plans, store, writer
from ..records.plans import TRACKER
from ..records.record import Finding, Record

_RUN_FIX = "Run `check --fix`"


def findings(project: Project) -> Iterator[Finding]:
    tracker = f"{project.memory_dir}/{TRACKER}"
    try:
        lines = files.read_text(project.path(TRACKER)).split("\n")
    except OSError:
        return  # It is named with the other documents that cannot be read.
    for number, line in enumerate(lines, 1):
        if line.startswith("<<<<<<< "):
            yield Finding(tracker, number, "a merge conflict", _RUN_FIX)
    for number, (plan, listed) in plans.rows(project).items():
        if listed == "active" and _has_ended(plan):
            problem = f"{plan.id} is finished but listed as in progress"
            yield Finding(tracker, number, problem, _RUN_FIX)
    for plan in _unlisted(project):
        yield plan.finding(f"is not listed in {TRACKER}", _RUN_FIX)
    for plan in store.load(project).of("plan"):
        if plan.status == "active" and not checklist.items(plan):
            yield plan.finding("has no checkable item", "Write each as `- [ ] ...`")


def fix(project: Project) -> Iterator[str]:
    for plan, listed in plans.rows(project).values():
        if listed == "active" and _has_ended(plan):
            status = "dropped" if plan.status == "dropped" else "done"
            plans.note(project, writer.update(project, plan, {"status": [status]}))
            yield f"Marked {plan.id} as {status} in {TRACKER}."
    for plan in _unlisted(project):
        plans.note(project, plan)
        yield f"Listed {plan.id} in {TRACKER}."


def _has_ended(plan: Record) -> bool:
    return plan.status == "dropped" or checklist.finished(plan)


def _unlisted(project: Project) -> list[Record]:
    """A plan that has ended may leave the tracker."""
    listed = dict(plans.rows(project).values())
    return [p for p in store.load(project).of("plan") if p not in listed and not _has_ended(p)]
