"""The sections of the brief that follow from the files alone, and the tables that hooks consult."""

from __future__ import annotations

import re
from typing import Any

from ..base.layout import Section
from ..base.secrets import redact
from ..base.text import clip, one_line, slug
from ..memory import facts, journal, tracker
from ..memory.codebase import mentions
from ..memory.project import Project
from ..memory.record import Record


def standing(project: Project) -> list[Section]:
    entries = [_entry(entry) for entry in project.records.of("journal")[:-3:-1]]
    runbooks = [clip(runbook.id, 120) for runbook in reversed(project.records.of("runbook"))]
    return [
        Section("Top plan:", _plan(project), 20, 900, "list plan"),
        Section("Journal, latest entries:", entries, 45, 1100, "list journal"),
        Section("Runbooks (`show NAME` before such a task):", runbooks, 68, 700, "list runbook"),
    ]


def _plan(project: Project) -> list[str]:
    try:
        plan = tracker.top(project)
    except OSError:
        # `check` names a tracker that cannot be read.
        return []
    if not plan:
        return []
    items = tracker.items(plan)
    left = [redact(text) for ticked, text in items if not ticked]
    done = f"{len(items) - len(left)} of {len(items)} done"
    parts = [f"- {clip(redact(plan.title), 150)} ({plan.path}, {done})"]
    parts += [f"next item: {clip(text, 350)}" for text in left[:1]]
    parts += [f"model: {clip(redact(model), 100)}" for model in plan.all("model")[:1]]
    return [" | ".join(parts)]


def _entry(entry: Record) -> str:
    limits = {"moved": 130, "runs": 70, "next": 150, "open": 80}
    said = {name: clip(journal.part(entry, name), limit) for name, limit in limits.items()}
    parts = [f"{name}: {text}" for name, text in said.items() if text not in ("", "none")]
    parts = parts or [clip(redact(one_line(entry.text.partition("\n")[2])), 400)]
    return " | ".join([f"- {entry.date} {clip(redact(entry.title), 70)}".rstrip(), *parts])


def fact_section(project: Project, stale: list[Record]) -> Section:
    """The newest first. A few stale ones lead, to be mended, but do not crowd out the rest."""
    newest = project.records.of("fact")[::-1]
    lines = []
    for fact in dict.fromkeys([*stale[:3], *(f for f in newest if f not in stale), *stale]):
        said = facts.description(fact)
        name = "" if slug(said) == fact.id else f"{fact.id}: "
        lines.append(f"- {name}{clip(said, 200)}" + " (STALE: its files changed)" * (fact in stale))
    return Section("Facts (`show NAME` for the detail):", lines, 70, 900, "list fact")


def flow_table(project: Project) -> dict[str, Any]:
    """By a file's name: each path with that name in a flow, and the flow's title."""
    rows: dict[str, Any] = {}
    for flow in project.records.of("flow"):
        for path in dict.fromkeys(path for path, _, _ in mentions(flow)):
            rows.setdefault(path.rpartition("/")[2], []).append((path, clip(flow.title, 120)))
    return rows


def model_table(project: Project) -> dict[str, Any]:
    """`pin`: the models that the top plan accepts, and how to say so."""
    plan = tracker.top(project)
    typed = redact(plan.get("model")) if plan else ""
    models = re.split(r"[—–(,;]| - | because ", typed)[0].strip()
    if not plan or models.lower() in ("", "-", "none", "any"):
        return {}
    reason = f" ({clip(redact(plan.get('why')), 250)})" if plan.all("why") else ""
    said = f'The top plan, "{clip(redact(plan.title), 100)}", pins the model {clip(typed, 250)}'
    return {"pin": (models.split(" or "), said + reason)}
