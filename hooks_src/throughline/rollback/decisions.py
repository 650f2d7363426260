"""Which decisions a rollback undoes, and the record of the dead end that supersedes them."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from ..base import Refusal
from ..base.text import clip, size
from ..memory import writer
from ..memory.project import Project
from ..memory.record import Record
from ..memory.transcript import Transcript
from .repo import Repo

#: The field that makes a decision the note of a rollback. It holds the rollback's mark.
MARK = "rollback"
#: Bytes that a note may spend on links. Beside its id, each link costs a separator and a uid.
_ROOM_FOR_LINKS = writer.MAX_RECORD // 2
_LINK_COST = 12
_MOST_REJECTED = 3
_TRAILER = re.compile(r"(?im)^decisions?[ \t]*:(.+)")


class DeadEnd(NamedTuple):
    """A note that is yet to be written. The journal stores it as a pair."""

    title: str
    fields: dict[str, list[str]]


class Trailers:
    """The decisions that commits name in a `Decision:` trailer.

    Two clones may have taken one id, and `check --fix` may have renumbered one since.
    """

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._records = repo.project.records
        self._by_former_id: dict[str, list[Record]] = {}
        for record in self._records.of("decision"):
            for name in record.links("formerly"):
                self._by_former_id.setdefault(name, []).append(record)

    def named_by(self, commit: str, message: str) -> list[Record]:
        # A trailer is read as a record's field of links is, in every spelling that this allows.
        draft = Record("", "", "", "", 0)
        draft.fields["names"] = _TRAILER.findall(message)
        return [record for name in draft.links("names") for record in self._holders(commit, name)]

    def _holders(self, commit: str, name: str) -> list[Record]:
        """All that have held the name, unless the commit's own memory shows which it was."""
        holders = self._records.named(name) + self._by_former_id.get(name, [])
        if len(holders) < 2:
            return holders
        project = self._repo.project
        memory = f":(literal){project.prefix}{project.memory_dir}"
        lines = self._repo.ask("grep", "-hiwF", "-e", name, commit, "--", memory).splitlines()
        headings = "\n".join(line for line in lines if line.startswith("#"))
        return [record for record in holders if record.title in headings] or holders


def named(project: Project, name: str) -> Record:
    record = project.records.get(name)
    if record.kind != "decision":
        raise Refusal(f"{record.id} is a {record.kind}. Name a decision: `tree` shows them.")
    return record


def of_message(project: Project, number: int) -> list[Record]:
    """The decisions that one of this clone's messages produced."""
    citing = [record for record in project.records.of("decision") if record.msg == number]
    this_clone = Transcript(project).tag()
    if own := [record for record in citing if record.clone in ("", this_clone)]:
        return own
    other = f" {citing[0].id} cites message {number} of another clone." if citing else ""
    raise Refusal(f"Message {number} produced no decision here.{other} `tree` shows them all.")


def with_mark(project: Project, mark: str) -> list[Record]:
    """The notes that one rollback wrote."""
    return [record for record in project.records.of("decision") if record.get(MARK) == mark]


def family(project: Project, roots: list[Record]) -> set[Record]:
    """These decisions, and all their descendants."""
    children: dict[Record, list[Record]] = {}
    for record in project.records.of("decision"):
        for parent in project.records.targets(record, "parent"):
            children.setdefault(parent, []).append(record)
    return _reachable(roots, children)


def later(project: Project, first: Record) -> set[Record]:
    """The decisions that were recorded after `first`."""
    decisions = [record for record in project.records.of("decision") if not record.foreign]
    typed = [r for r in decisions if r.date and not r.number and r.path == first.path]
    # A ledger has its newest record at the top, unless its typed records show otherwise.
    newest_last = bool(typed) and typed[0].date < typed[-1].date and typed[0].line < typed[-1].line
    return {r for r in decisions if r is not first and _is_after(r, first, newest_last)}


def to_supersede(project: Project, reached: set[Record]) -> list[Record]:
    """Of the decisions that a rollback reaches, those that its note must supersede.

    An earlier dead end stays true. A decision that was replaced by one outside the rollback's
    reach is left alone too, as it has ended already and stays ended.
    """
    reached = {r for r in reached if not r.get(MARK) and r.written_status != "rejected"}
    outside = [r for r in project.records.of("decision", "lesson") if r not in reached]
    predecessors: dict[Record, list[Record]] = {}
    for record in reached:
        for successor in record.successors:
            predecessors.setdefault(successor, []).append(record)
    settled = _reachable(outside, predecessors)
    return [r for r in project.records.of("decision") if r in reached and r not in settled]


def replaced_by(project: Project, superseded: list[Record]) -> dict[Record, list[Record]]:
    """For each decision that the rollback supersedes, the older rules that it had replaced."""
    found: dict[Record, list[Record]] = {record: [] for record in superseded}
    for older in project.records.of("decision", "lesson"):
        if older in found:
            continue
        for successor in older.successors:
            if successor in found:
                found[successor].append(older)
    return found


def back_in_force(project: Project, superseded: list[Record]) -> list[Record]:
    """The older rules that nothing replaces any more, once these are superseded."""
    replaced = replaced_by(project, superseded)
    older = dict.fromkeys(record for records in replaced.values() for record in records)
    return [
        record
        for record in older
        if record.written_status == "active"
        and all(successor in replaced for successor in record.successors)
    ]


def dead_ends(
    project: Project, subject: Record, superseded: list[Record], keep: bool, why: str
) -> list[DeadEnd]:
    """The note of the dead end: short enough for the brief, and in parts if it has to be."""
    what = f"{clip(subject.id, 60)} ({clip(subject.title, 120)})"
    if keep:
        title, parents = f"Dead end: the work after {what}", [subject]
    else:
        title, parents = f"Dead end: {what}", project.records.targets(subject, "parent")[:1]
    # Later decisions on other matters end with the code, but were not found wanting.
    own = family(project, [subject])
    tried = [r for r in superseded if r is subject or (r in own and not r.successors)]
    common = {
        "why": [why or "It was tried, and the user rolled it back."],
        "chosen": ["Do not propose it again unless the user asks."],
        "rejected": [
            f"{clip(record.get('chosen') or record.title, 70)} — rolled back"
            for record in tried[:_MOST_REJECTED]
        ],
        "parent": _links(project, parents),
    }
    replaced = replaced_by(project, superseded)
    notes = []
    for number, part in enumerate(_in_parts(replaced), 1):
        restored = [older for record in part for older in replaced[record]]
        links = {"supersedes": _links(project, part), "restores": _links(project, restored)}
        notes.append(DeadEnd(title if number == 1 else f"{title}, part {number}", common | links))
    return notes


def _in_parts(replaced: dict[Record, list[Record]]) -> list[list[Record]]:
    """The superseded decisions, in groups whose links fit into one note."""
    parts: list[list[Record]] = [[]]
    room = _ROOM_FOR_LINKS
    for record, older in replaced.items():
        cost = sum(size(linked.id) + _LINK_COST for linked in (record, *older))
        if cost > room:
            parts.append([])
            room = _ROOM_FOR_LINKS
        parts[-1].append(record)
        room -= cost
    return parts


def _links(project: Project, records: list[Record]) -> list[str]:
    # A bare id that two records share would link to both.
    names = dict.fromkeys(project.records.unique_name(record) for record in records)
    return [", ".join(names)]


def _is_after(record: Record, other: Record, newest_last: bool) -> bool:
    """Typed records may lack a date or a number, or share one. Then the next clue decides."""
    if record.date and other.date and record.date != other.date:
        return record.date > other.date
    if record.number and other.number and record.number != other.number:
        return record.number > other.number
    if record.msg and other.msg and record.msg != other.msg and record.clone == other.clone:
        return record.msg > other.msg
    if record.path != other.path:
        return False
    return record.line > other.line if newest_last else record.line < other.line


def _reachable(start: Iterable[Record], edges: dict[Record, list[Record]]) -> set[Record]:
    reached = set()
    queue = list(start)
    while queue:
        record = queue.pop()
        if record not in reached:
            reached.add(record)
            queue += edges.get(record, [])
    return reached
