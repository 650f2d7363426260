"""Which decisions a rollback undoes, and the record of the dead end that supersedes them."""

from __future__ import annotations

import re
from collections.abc import Iterable
from datetime import date
from typing import NamedTuple

from ..base import Refusal
from ..base.text import clip, size
from ..history.transcript import Transcript
from ..project.kinds import KINDS
from ..project.project import Project
from ..records import store, writer
from ..records.record import Record
from .repo import Repo

#: The field that makes a decision the note of a rollback. It holds the rollback's mark.
MARK = "rollback"
#: Bytes that a note may spend on links. Beside its id, each link costs a separator and a uid.
_ROOM_FOR_LINKS = writer.MAX_RECORD // 2
_LINK_COST = 12
_MOST_REJECTED = 3
#: Clocks are up to 26 hours apart, so dates as close as this do not tell which came first.
_TIME_ZONE_DAYS = 2
#: The lines as they are, whatever the user has configured.
_GREP = ("grep", "-h", "--no-color", "--no-line-number", "--no-column")
#: A squash indents the messages that it joins, or makes a list of them.
_TRAILER = re.compile(r"(?im)^[ \t*-]*decisions?[ \t]*:(.+)")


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
        self._records = store.load(repo.project)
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
        lines = self._repo.ask(*_GREP, "-iwF", "-e", name, commit, "--", memory).splitlines()
        headings = "\n".join(line for line in lines if line.startswith("#"))
        return [record for record in holders if record.title in headings] or holders


def named(project: Project, name: str) -> Record:
    record = store.load(project).get(name)
    if record.kind != "decision":
        raise Refusal(f"{record.id} is a {record.kind}. Name a decision: `tree` shows them.")
    if _is_apart(record):
        whose = "is personal" if record.personal else f"belongs to the pack {record.pack}"
        raise Refusal(f"{record.id} {whose}, and no rollback ends it. Name one of the project's.")
    return record


def of_message(project: Project, number: int) -> list[Record]:
    """The decisions that one of this clone's messages produced."""
    citing = [record for record in own(project) if record.msg == number]
    this_clone = Transcript(project).tag()
    if ours := [record for record in citing if record.clone in ("", this_clone)]:
        return ours
    other = f" {citing[0].id} cites message {number} of another clone." if citing else ""
    raise Refusal(f"Message {number} produced no decision here.{other} `tree` shows them all.")


def with_mark(project: Project, mark: str) -> list[Record]:
    """The notes that one rollback wrote."""
    return [record for record in store.load(project).of("decision") if record.get(MARK) == mark]


def family(project: Project, roots: list[Record]) -> set[Record]:
    """These decisions, and all their descendants."""
    children: dict[Record, list[Record]] = {}
    for record in own(project):
        for parent in store.load(project).targets(record, "parent"):
            children.setdefault(parent, []).append(record)
    return _reachable(roots, children)


def own(project: Project) -> list[Record]:
    """The decisions that a rollback may end: not this person's private ones, and no pack's."""
    return [record for record in store.load(project).of("decision") if not _is_apart(record)]


def later(repo: Repo, first: Record, base: str) -> set[Record]:
    """The decisions that go when the code returns to `base`, the commit before `first`'s work.

    As with the code, those go that `base` does not have. But a decision is committed only after it
    is recorded, so among those that came in with `first`, the ones recorded before it stay.
    """
    decisions = [record for record in own(repo.project) if not record.foreign]
    at_base = _present(repo, base, decisions)
    if first in at_base:
        together = at_base
    elif repo.commit(first.commit) != base and not repo.holds(repo.commit(first.commit)):
        # The work of all that were squashed with it is undone, whichever came first.
        together = set()
    else:
        together = set(decisions) - _present(repo, repo.head, decisions)
        if commit := arrival(repo, first, f"{base}..{repo.head}"):
            together |= _present(repo, commit, decisions) - _present(repo, f"{commit}^", decisions)

    typed = [r for r in decisions if r.date and not r.number and r.path == first.path]
    # A ledger has its newest record at the top, unless its typed records show otherwise.
    newest_last = bool(typed) and typed[0].date < typed[-1].date and typed[0].line < typed[-1].line
    found = set()
    for record in decisions:
        if record in together:
            goes = _is_after(record, first, newest_last)
        else:
            # An import brings in old decisions, whose work was done long before.
            is_old = not record.commit and _days_between(record, first) > _TIME_ZONE_DAYS
            goes = record not in at_base and not is_old
        if goes and record is not first:
            found.add(record)
    return found


def arrival(repo: Repo, record: Record, *commits: str) -> str:
    """The oldest of these commits that added the record to the memory, or ""."""
    sought = f"uid {record.uid}" if record.uid else record.title
    options = (
        "--topo-order",
        "--no-show-signature",
        "--full-history",
        "--format=%H",
        f"-S{sought}",
    )
    found = repo.ask("log", *options, *commits, "--", *_homes(repo, repo.project.memory_dir))
    return found.rpartition("\n")[2]


def to_supersede(project: Project, reached: set[Record]) -> list[Record]:
    """Of the decisions that a rollback reaches, those that its note must supersede.

    An earlier dead end stays true. A decision that was replaced by one outside the rollback's
    reach is left alone too, as it has ended already and stays ended.
    """
    reached = {r for r in reached if not r.get(MARK) and r.written_status != "rejected"}
    outside = [
        record
        for record in store.load(project).of("decision", "lesson")
        if record not in reached and not _is_apart(record)
    ]
    predecessors: dict[Record, list[Record]] = {}
    for record in reached:
        for successor in record.successors:
            predecessors.setdefault(successor, []).append(record)
    settled = _reachable(outside, predecessors)
    return [r for r in store.load(project).of("decision") if r in reached and r not in settled]


def replaced_by(project: Project, superseded: list[Record]) -> dict[Record, list[Record]]:
    """For each decision that the rollback supersedes, the older rules that it had replaced."""
    found: dict[Record, list[Record]] = {record: [] for record in superseded}
    for older in store.load(project).of("decision", "lesson"):
        if older in found or older.personal:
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
        title, parents = f"Dead end: {what}", store.load(project).targets(subject, "parent")[:1]
    # Later decisions on other matters end with the code, but were not found wanting.
    kin = family(project, [subject])
    tried = [r for r in superseded if r is subject or (r in kin and not r.successors)]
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
    names = dict.fromkeys(store.load(project).unique_name(record) for record in records)
    return [", ".join(names)]


def _is_apart(record: Record) -> bool:
    return record.personal or bool(record.pack)


def _homes(repo: Repo, memory: str) -> list[str]:
    """Where decisions are written, as git's pathspecs."""
    kind = KINDS["decision"]
    return [
        f":(literal){repo.project.prefix}{memory}/{name}" for name in (kind.ledger, kind.folder)
    ]


def _present(repo: Repo, commit: str, decisions: list[Record]) -> set[Record]:
    """Those that a commit's memory has. One typed by hand is known by its id or its title."""
    homes = _homes(repo, repo.memory_at(commit) or repo.project.memory_dir)
    text = repo.ask(*_GREP, "-e", "", commit, "--", *homes)
    uids = set(re.findall(r"uid (\w+)", text))
    ids = set(re.findall(r"(?m)^#+\W*([A-Z]+-\d+)", text))
    return {
        r for r in decisions if r.uid in uids or (not r.uid and (r.id in ids or r.title in text))
    }


def _days_between(earlier: Record, later: Record) -> int:
    """0 unless both have a date."""
    try:
        return (date.fromisoformat(later.date) - date.fromisoformat(earlier.date)).days
    except ValueError:
        return 0


def _is_after(record: Record, other: Record, newest_last: bool) -> bool:
    """Typed records may lack a date or a number, or share one. Then the next clue decides."""
    days = _days_between(other, record)
    if abs(days) > _TIME_ZONE_DAYS:
        return days > 0
    if record.number and other.number and record.number != other.number:
        return record.number > other.number
    if record.msg and other.msg and record.msg != other.msg and record.clone == other.clone:
        return record.msg > other.msg
    if days:
        return days > 0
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
