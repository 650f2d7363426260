"""The brief's sections that come from records, read from tables so that a start parses none."""

from __future__ import annotations

import time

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
    table = _table(hook.project, "records", stamp(hook.project, tuple(KINDS), pages))
    if hook.event.kind == "start" and not hook.event.agent and (outages := table.get("outages")):
        effect = "Throughline cannot read all of the memory, so a rule may be off."
        hook.reply.tell_user(" ".join([effect, *outages]))
    sections = _sections(table)
    for section in sections:
        if section.lines and section.title == "Focus:":
            section.title = f"Focus{_age_of_focus(hook.project)}:"
        elif section.lines and section.title == "Top plan:":
            section.lines += _doubt_about_plan(hook.project)
            section.total = len(section.lines)
    return sections


def _age_of_focus(project: Project) -> str:
    version = stamp(project, (), ("CURRENT_STATE.md",))
    changed = Derived(project, "brief_focus", version, "brief.progress:focus_table").get("changed")
    if not changed:
        return ""
    days = max(0, int((time.time() - changed) // 86400))
    return f" (written {('today', 'yesterday')[days] if days < 2 else f'{days} days ago'})"


def _doubt_about_plan(project: Project) -> list[str]:
    version = stamp(project, ("plan", "requirement", "failure"), ("BUILD_TRACKER.md",))
    reason = Derived(project, "brief_plan", version, "brief.progress:plan_table").get("reason")
    return [f"- It may be out of date: {reason}. Look, and tick what is done."] if reason else []


def facts(hook: Hook) -> list[Section]:
    return _sections(_table(hook.project, "facts", stamp(hook.project, ("fact",))))


def parked_work(hook: Hook) -> list[Section]:
    version = "" if hook.event.agent else places.stamp(hook.project)
    return _sections(_table(hook.project, "parked", version)) if version else []


def _table(project: Project, name: str, version: str) -> Derived:
    return Derived(project, f"brief_{name}", version, f"brief.sections:{name}_table")


def _sections(table: Derived) -> list[Section]:
    return [Section(**row) for row in table.get("sections", ())]
