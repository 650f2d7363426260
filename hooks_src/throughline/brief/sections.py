"""What the brief says of the records. It is loaded only when they have changed: see `cached.py`."""

from __future__ import annotations

from typing import Any

from ..base import git
from ..base.secrets import redact
from ..base.text import clip, one_line, slug
from ..handoff import parking
from ..project.project import Project
from ..project.section import MOST_LINES, Section
from ..project.table import Built
from ..records import checklist, facts, plans, store
from ..records.codebase import Codebase
from ..records.record import Finding, Outage, Record
from ..rules import compiler

#: Bytes of each part of a journal entry.
_ENTRY_PARTS = {"moved": 130, "runs": 70, "next": 150, "open": 80}
_LATEST_ENTRIES = 2
_LONGEST_DETAIL = 250
#: This many stale facts lead the list, to be mended. More would crowd out the rest.
_LEADING_STALE = 3


def records_table(project: Project) -> dict[str, Any]:
    """`sections`: all that follows from the memory's files alone. `outages` are for the user."""
    records = store.load(project)
    problems = records.problems()
    try:
        state = _state(project)
    except OSError as error:
        state = []
        problems.insert(0, Finding(f"{project.memory_dir}/{plans.STATE}", 1, str(error), "Mend it"))
    unread = [f"- {clip(f'{p.path}:{p.line}: {p.problem}', 200)}" for p in problems]
    # The client loads a rulebook itself, so what was imported from one is not said twice.
    rules = [r for r in compiler.ranked(project) if r.pinned or not r.all("imported from")]
    pinned = [rule for rule in rules if rule.pinned]
    unpinned = [rule for rule in rules if not rule.pinned]
    failures = [r for r in records.of("failure") if r.status in ("open", "monitoring")]
    requirements = [r for r in records.of("requirement") if r.status == "active"]
    entries = [_entry(entry) for entry in reversed(records.of("journal")[-_LATEST_ENTRIES:])]
    runbooks = [clip(runbook.id, 120) for runbook in reversed(records.of("runbook"))]
    sections = [
        *state,
        Section("Top plan:", _top_plan(project), rank=20, share=900, verb="list plan"),
        Section(
            "Marked as done, but failing:", _failing(project), rank=22, share=400, verb="status"
        ),
        _rules("Pinned rules:", pinned, rank=30, share=6000),
        Section("Memory that could not be read in full:", unread, rank=35, share=300, verb="check"),
        _rules("Active rules:", unpinned, rank=40, share=1400),
        Section("Journal, latest entries:", entries, rank=45, share=1100, verb="list journal"),
        _open_work("failure", failures, detail="symptom", rank=50),
        _open_work("requirement", requirements, detail="accept", rank=60),
        Section(
            "Runbooks (`show NAME` before such a task):",
            runbooks,
            rank=68,
            share=700,
            verb="list runbook",
        ),
    ]
    outages = [clip(redact(str(each)), 300) for each in problems if isinstance(each, Outage)]
    return {"sections": sections, "outages": outages[:2]}


def parked_table(project: Project) -> dict[str, Any]:
    title = "Parked work (`resume NAME` prints the note and unparks it):"
    lines = parking.describe(parking.parked(project))
    return {"sections": [Section(title, lines, rank=15, share=1500, verb="resume --list")]}


def facts_table(project: Project) -> Built:
    if not store.load(project).of("fact"):
        return Built({})
    code = Codebase(project)
    try:
        stale = list(facts.stale(code))
    except git.GitError:
        # The facts are still worth giving, though it is not known which are stale.
        return Built({"sections": [_facts(project, [])]}, complete=False)
    return Built({"sections": [_facts(project, stale)]}, code.opened, code.sought)


def _state(project: Project) -> list[Section]:
    state, home = plans.State(project), f"{project.memory_dir}/{plans.STATE}"
    goal = clip(one_line(state.goal), 600)
    if not goal:
        goal = f"Not set. Ask the user for it in one sentence, and write it in {home}."
    focus = [clip(one_line(state.focus), 400)] if state.focus else []
    verified = [clip(text, 300) for text in state.verified.split("\n") if text.strip()]
    return [
        Section("ROOT goal:", [goal], rank=0, share=700),
        Section("Focus:", focus, rank=5, share=500),
        Section(f"Verified now ({home}):", verified, rank=65, share=300),
    ]


def _rules(title: str, rules: list[Record], rank: int, share: int) -> Section:
    top = rules[:MOST_LINES]
    lines = [compiler.line(rule) for rule in top]
    digests = [rule.digest for rule in top]
    ids = [rule.id for rule in top]
    return Section(title, lines, rank, share, "list rules", keys=digests, ids=ids, total=len(rules))


def _open_work(kind: str, records: list[Record], detail: str, rank: int) -> Section:
    """Blockers first, then the newest. A detail too long to give whole is left to `show`."""
    ordered = list(reversed(records))
    ordered.sort(key=lambda record: not record.links("blocks"))
    lines = []
    for record in ordered:
        parts = [f"- {record.id} {clip(record.title, 300)}"]
        for name in (detail, "blocks"):
            if 0 < len(record.get(name)) <= _LONGEST_DETAIL:
                parts.append(f"{name}: {record.get(name)}")
        lines.append(" | ".join(parts))
    ids = [record.id for record in ordered]
    return Section(f"Open {kind}s:", lines, rank, share=400, verb=f"list {kind}", ids=ids)


def _failing(project: Project) -> list[str]:
    claims = store.load(project).of("requirement", "failure")
    if not any(record.status in ("satisfied", "fixed") for record in claims):
        return []
    from ..proof import evidence

    lines = []
    for record in reversed(claims):
        if command := evidence.failing(project, record):
            last_run = f"`{clip(one_line(command), 120)}` failed when it last ran"
            lines.append(f"- {record.id} {clip(record.title, 150)}: {last_run}")
    return lines


def _top_plan(project: Project) -> list[str]:
    try:
        plan = plans.top(project)
    except OSError:
        # `check` names a tracker that cannot be read.
        return []
    if not plan:
        return []
    items = checklist.items(plan)
    left = [text for ticked, text in items if not ticked]
    done = f"{len(items) - len(left)} of {len(items)} done"
    parts = [f"- {clip(redact(plan.title), 150)} ({plan.path}, {done})"]
    if left:
        parts.append(f"next item: {clip(redact(left[0]), 350)}")
    model = plan.get("model")
    if model.lower() not in ("", "-", "none", "any"):
        advice = "if you are another, ask the user whether to switch or go on"
        parts.append(f"meant for the model {clip(redact(model), 150)}; {advice}")
    return [" | ".join(parts)]


def _entry(entry: Record) -> str:
    parts = []
    # What a handoff leaves to do is shown as parked work, and only until it is resumed.
    names = ["moved"] if entry.title.startswith(parking.ENTRY_TITLE) else list(_ENTRY_PARTS)
    for name in names:
        text = clip(plans.entry_part(entry, name), _ENTRY_PARTS[name])
        if text not in ("", "none"):
            parts.append(f"{name}: {text}")
    if not parts:
        below_heading = entry.text.partition("\n")[2]
        parts.append(clip(redact(one_line(below_heading)), 400))
    heading = f"- {entry.date} {clip(redact(entry.title), 70)}".rstrip()
    return " | ".join([heading, *parts])


def _facts(project: Project, stale: list[Record]) -> Section:
    """A few stale facts, then the others from the newest, then the rest of the stale."""
    fresh = [fact for fact in reversed(store.load(project).of("fact")) if fact not in stale]
    lines = []
    for fact in (*stale[:_LEADING_STALE], *fresh, *stale[_LEADING_STALE:]):
        said = facts.description(fact)
        name = "" if slug(said) == fact.id else f"{fact.id}: "
        mark = " (STALE: its files changed)" if fact in stale else ""
        lines.append(f"- {name}{clip(said, 200)}{mark}")
    title = "Facts (`show NAME` for the detail):"
    return Section(title, lines, rank=70, share=900, verb="list fact")
