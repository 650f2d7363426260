"""The sections of the brief that follow from the memory's files alone, and so can be cached."""

from __future__ import annotations

from ..base.layout import BUDGET, Section
from ..base.text import clip, one_line
from ..memory.project import Project
from ..memory.record import Finding, Record
from ..memory.state import NAME, State
from .index import line, ranked


def sections(project: Project) -> list[Section]:
    records, rules = project.records, ranked(project)
    failures = [r for r in records.of("failure") if r.status in ("open", "monitoring")]
    requirements = [r for r in records.of("requirement") if r.status == "active"]
    problems = records.problems()
    try:
        state = _state(project)
    except OSError as error:
        state = []
        problems.insert(0, Finding(f"{project.memory_dir}/{NAME}", 1, str(error), "Mend it"))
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
    state, home = State(project), f"{project.memory_dir}/{NAME}"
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
