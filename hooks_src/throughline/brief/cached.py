"""The brief's sections that come from records, read from tables so that a start parses none."""

from __future__ import annotations

from ..handoff import places
from ..project.derived import stamp
from ..project.kinds import KINDS
from ..project.project import Project
from ..project.section import Section
from ..project.table import Derived
from ..proof.runs import FAILED
from ..session.hook import Hook


def records(hook: Hook) -> list[Section]:
    """The goal, the top plan, the rules, open work, the journal and the runbooks."""
    pages = ("CURRENT_STATE.md", "BUILD_TRACKER.md", FAILED)
    return _sections(hook.project, "records", stamp(hook.project, tuple(KINDS), pages))


def facts(hook: Hook) -> list[Section]:
    return _sections(hook.project, "facts", stamp(hook.project, ("fact",)))


def parked_work(hook: Hook) -> list[Section]:
    version = "" if hook.event.agent else places.stamp(hook.project)
    return _sections(hook.project, "parked", version) if version else []


def _sections(project: Project, name: str, version: str) -> list[Section]:
    table = Derived(project, f"brief_{name}", version, f"brief.sections:{name}_table")
    return [Section(**row) for row in table.get("sections", ())]
