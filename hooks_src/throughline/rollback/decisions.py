"""Which decisions a rollback undoes, and the record of the dead end that supersedes them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable

from ..base import Refusal
from ..base.text import clip, size
from ..memory import writer
from ..memory.project import Project
from ..memory.record import Record
from ..memory.transcript import Transcript
from .repo import Repo

#: The field that makes a decision the note of a rollback. It holds the rollback's mark.
MARK = "rollback"
#: Beside its id, a linked record costs a separator and a uid.
_LINK_COST, _ROOM = 12, writer.MAX_RECORD // 2


def named(project: Project, name: str) -> Record:
    record = project.records.get(name)
    if record.kind != "decision":
        raise Refusal(f"{record.id} is a {record.kind}. Name a decision: `tree` shows them.")
    return record


def of_message(project: Project, number: int) -> list[Record]:
    citing = [record for record in project.records.of("decision") if record.msg == number]
    tag = Transcript(project).tag()
    if own := [record for record in citing if record.clone in ("", tag)]:
        return own
    other = f" {citing[0].id} cites message {number} of another clone." if citing else ""
    raise Refusal(f"Message {number} produced no decision here.{other} `tree` shows them all.")


def _reach(start: Iterable[Record], step: Callable[[Record], list[Record]]) -> set[Record]:
    reached, queue = set(), list(start)
    while queue:
        if (record := queue.pop()) not in reached:
            reached.add(record)
            queue += step(record)
    return reached


def family(project: Project, roots: list[Record]) -> set[Record]:
    children: dict[Record, list[Record]] = {}
    for record in project.records.of("decision"):
        for parent in project.records.targets(record, "parent"):
            children.setdefault(parent, []).append(record)
    return _reach(roots, lambda record: children.get(record, []))


def later(project: Project, first: Record) -> set[Record]:
    """Those recorded after `first`. Typed records may lack a date or a number, or share one."""
    decisions = [record for record in project.records.of("decision") if not record.foreign]
    dated = [r for r in decisions if r.date and not r.number and r.path == first.path]
    downwards = bool(dated) and dated[0].date < dated[-1].date and dated[0].line < dated[-1].line

    def after(record: Record) -> bool:
        if record.date and first.date and record.date != first.date:
            return record.date > first.date
        if record.number and first.number and record.number != first.number:
            return record.number > first.number
        if record.msg and first.msg and record.msg != first.msg and record.clone == first.clone:
            return record.msg > first.msg
        return record.path == first.path and (record.line > first.line) == downwards

    return {record for record in decisions if record is not first and after(record)}


def undone(project: Project, reached: set[Record]) -> list[Record]:
    """Of those that a rollback reaches, the ones that its note must supersede.

    An earlier dead end stays true. So does whatever stands outside, with all that it replaced.
    """
    reached = {r for r in reached if not r.get(MARK) and r.written_status != "rejected"}
    outside = [r for r in project.records.of("decision", "lesson") if r not in reached]
    replaced: dict[Record, list[Record]] = {}
    for record in reached:
        for successor in record.successors:
            replaced.setdefault(successor, []).append(record)
    settled = _reach(outside, lambda record: replaced.get(record, []))
    return [r for r in project.records.of("decision") if r in reached and r not in settled]


def restored(project: Project, gone: list[Record]) -> dict[Record, list[Record]]:
    """For each undone decision, the older rules that it had replaced."""
    found: dict[Record, list[Record]] = {record: [] for record in gone}
    for old in project.records.of("decision", "lesson"):
        for successor in old.successors if old not in found else ():
            if successor in found:
                found[successor].append(old)
    return found


def notes(
    project: Project, subject: Record, gone: list[Record], keep: bool, why: str
) -> list[tuple[str, dict[str, list[str]]]]:
    """The dead end's title and fields: short enough for the brief, and split if it has to be."""

    def names(records: Iterable[Record]) -> list[str]:
        """An id that two records share would take in both."""
        return [", ".join(dict.fromkeys(map(project.records.unique_name, records)))]

    what = f"{clip(subject.id, 60)} ({clip(subject.title, 120)})"
    title = f"Dead end: the work after {what}" if keep else f"Dead end: {what}"
    # Later decisions on other matters end with the code, but were not found wanting.
    own = family(project, [subject])
    tried = [r for r in gone if r is subject or (r in own and not r.successors)][:3]
    parents = [subject] if keep else project.records.targets(subject, "parent")[:1]
    fields = {
        "why": [why or "It was tried, and the user rolled it back."],
        "chosen": ["Do not propose it again unless the user asks."],
        "rejected": [f"{clip(r.get('chosen') or r.title, 70)} — rolled back" for r in tried],
        "parent": names(parents),
    }
    back, room = restored(project, gone), _ROOM
    parts: list[list[Record]] = [[]]
    for record in gone:
        cost = sum(size(linked.id) + _LINK_COST for linked in (record, *back[record]))
        if cost > room:
            parts.append([])
            room = _ROOM
        parts[-1].append(record)
        room -= cost
    return [
        (
            title + f", part {number}" * (number > 1),
            {**fields, "supersedes": names(p), "restores": names(o for r in p for o in back[r])},
        )
        for number, p in enumerate(parts, 1)
    ]


def marked(project: Project, mark: str) -> list[Record]:
    return [record for record in project.records.of("decision") if record.get(MARK) == mark]


_TRAILER = re.compile(r"(?im)^decisions?[ \t]*:(.+)")


class Trailers:
    """Two clones may have taken one id, and `check --fix` may have renumbered one since."""

    def __init__(self, repo: Repo) -> None:
        self._repo, self._records = repo, repo.project.records
        self._formerly: dict[str, list[Record]] = {}
        for record in self._records.of("decision"):
            for name in record.links("formerly"):
                self._formerly.setdefault(name, []).append(record)

    def meant(self, commit: str, message: str) -> list[Record]:
        draft = Record("", "", "", "", 0)
        draft.fields["names"] = _TRAILER.findall(message)
        return [record for name in draft.links("names") for record in self._one(commit, name)]

    def _one(self, commit: str, name: str) -> list[Record]:
        """All that have held the name, unless the commit's own memory shows which it was."""
        holders = self._records.named(name) + self._formerly.get(name, [])
        if len(holders) < 2:
            return holders
        memory = f":(literal){self._repo.project.prefix}{self._repo.project.memory_dir}"
        headings = self._repo.ask("grep", "-hiwF", "-e", name, commit, "--", memory).splitlines()
        known = [r for r in holders if any(h[:1] == "#" and r.title in h for h in headings)]
        return known or holders
