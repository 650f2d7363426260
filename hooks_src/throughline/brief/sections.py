"""The sections of the brief that follow from the memory's files alone, and so can be cached."""

from __future__ import annotations

import re
from typing import Any

from ..base.secrets import redact
from ..base.text import clip, one_line, slug
from ..memory import facts, journal, plans
from ..memory.codebase import mentions
from ..memory.plans import STATE, State
from ..memory.project import Project
from ..memory.record import Finding, Record
from ..rules.compiler import line, ranked
from .layout import BUDGET, Section


def sections(project: Project) -> list[Section]:
    records, rules = project.records, ranked(project)
    failures = [r for r in records.of("failure") if r.status in ("open", "monitoring")]
    requirements = [r for r in records.of("requirement") if r.status == "active"]
    problems = records.problems()
    try:
        state = _state(project)
    except OSError as error:
        state = []
        problems.insert(0, Finding(f"{project.memory_dir}/{STATE}", 1, str(error), "Mend it"))
    unread = [f"- {clip(f'{p.path}:{p.line}: {p.problem}', 200)}" for p in problems]
    return [
        *state,
        _rules("Pinned rules:", [rule for rule in rules if rule.pinned], 30, BUDGET),
        Section("Memory that could not be read in full:", unread, 35, 300, "check"),
        _rules("Active rules:", [rule for rule in rules if not rule.pinned], 40, 1400),
        Section("Open failures:", _lines(failures, "symptom"), 50, 400, "list failure"),
        Section("Open requirements:", _lines(requirements, "accept"), 60, 400, "list requirement"),
    ]


def _state(project: Project) -> list[Section]:
    state, home = State(project), f"{project.memory_dir}/{STATE}"
    ask = f"Not set. Ask the user for it in one sentence, and write it in {home}."
    verified = [clip(text, 300) for text in state.verified.split("\n") if text.strip()]
    focus = [clip(one_line(state.focus), 400)] if state.focus else []
    return [
        Section("ROOT goal:", [clip(one_line(state.goal), 600) or ask], 0, 700),
        Section("Focus:", focus, 5, 500),
        Section(f"Verified now ({home}):", verified, 65, 300),
    ]


def _rules(title: str, rules: list[Record], rank: int, share: int) -> Section:
    top = rules[:150]
    digests = [rule.digest for rule in top]
    return Section(title, list(map(line, top)), rank, share, "list rules", digests, len(rules))


def _lines(records: list[Record], detail: str) -> list[str]:
    """Blockers first, then the newest. A detail too long to give whole is left to `show`."""
    lines = []
    for record in sorted(records, key=lambda record: bool(record.links("blocks")))[::-1]:
        parts = [
            f"{name}: {record.get(name)}"
            for name in (detail, "blocks")
            if 0 < len(record.get(name)) <= 250
        ]
        lines.append(" | ".join([f"- {record.id} {clip(record.title, 300)}", *parts]))
    return lines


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
        plan = plans.top(project)
    except OSError:
        # `check` names a tracker that cannot be read.
        return []
    if not plan:
        return []
    items = plans.items(plan)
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
    plan = plans.top(project)
    typed = redact(plan.get("model")) if plan else ""
    models = re.split(r"[—–(,;]| - | because ", typed)[0].strip()
    if not plan or models.lower() in ("", "-", "none", "any"):
        return {}
    reason = f" ({clip(redact(plan.get('why')), 250)})" if plan.all("why") else ""
    said = f'The top plan, "{clip(redact(plan.title), 100)}", pins the model {clip(typed, 250)}'
    return {"pin": (models.split(" or "), said + reason)}
