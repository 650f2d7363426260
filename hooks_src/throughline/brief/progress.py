"""The tables for what the brief says of an old focus and an unticked plan. They ask git."""

from __future__ import annotations

from ..base.git import GitError
from ..base.secrets import redact
from ..project.project import Project
from ..project.table import Built
from ..records import plans, progress


def focus_table(project: Project) -> Built:
    try:
        return Built({"changed": progress.focus_changed(project)})
    except GitError:
        return Built({}, complete=False)


def plan_table(project: Project) -> Built:
    plan = plans.top(project)
    if not plan:
        return Built({})
    try:
        reason = progress.overtaken(project, plan)
    except GitError:
        return Built({}, complete=False)
    watched = project.checkout.head_files() if project.checkout else ()
    return Built({"reason": redact(reason)}, watched)
