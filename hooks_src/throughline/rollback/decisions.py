"""Which decisions a rollback undoes, and the record of the dead end that supersedes them."""

from __future__ import annotations

import re
from collections.abc import Iterable
from datetime import date

from ..base import Refusal
from ..base.text import clip, size
from ..history.transcript import Transcript
from ..project.kinds import KINDS
from ..project.project import Project
from ..records import store, writer
from ..records.record import Record, unsaved
from .repo import Repo

#: For each decision that a rollback supersedes, the older rules that it had replaced.
Replaced = dict[Record, list[Record]]

#: The field that makes a decision the note of a rollback. It holds the rollback's mark.
MARK = "rollback"
#: Bytes that a note may spend on links. Beside its id, each link costs a separator and a uid.
_ROOM_FOR_LINKS, _LINK_COST = writer.MAX_RECORD // 2, 12
_MOST_REJECTED = 3
#: Clocks are up to 26 hours apart, so dates as close as this do not tell which came first.
_TIME_ZONE_DAYS = 2
#: A squash indents the messages that it joins, or makes a list of them.
_TRAILER = re.compile(r"(?im)^[ \t*-]*decisions?[ \t]*:(.+)")


def chosen(project: Project, name: str, message: int | None) -> list[Record]:
    """The decision of that name, or those that one of this clone's messages produced."""
    if message is not None:
        clones = ("", Transcript(project).tag())
        if found := [r for r in _own(project) if r.msg == message and r.clone in clones]:
            return found
        raise Refusal(f"Message {message} produced no decision in this clone. `tree` shows all.")
    record = store.load(project).get(name)
    if record.kind != "decision":
        raise Refusal(f"{record.id} is a {record.kind}. Name a decision: `tree` shows them.")
    if record.personal or record.pack:
        whose = "is personal" if record.personal else f"belongs to the pack {record.pack}"
        raise Refusal(f"{record.id} {whose}, and no rollback ends it. Name one of the project's.")
    return [record]


def named_by(repo: Repo, commit: str, message: str) -> list[Record]:
    """The decisions that a commit names in a `Decision:` trailer."""
    found = []
    # A trailer is read as a record's field of links is, in every spelling that this allows.
    for name in unsaved("decision", {"parent": _TRAILER.findall(message)}).links("parent"):
        # Two clones may have taken one id, and `check --fix` may have renumbered one since.
        holders = store.load(repo.project).named(name) + repo.by_former_id.get(name, [])
        if len(holders) > 1:
            lines = _search_memory(repo, commit, "-iwF", "-e", name)
            headings = "\n".join(re.findall("(?m)^#.*", lines))
            holders = [record for record in holders if record.title in headings] or holders
        found += holders
    return found


def family(project: Project, roots: list[Record]) -> set[Record]:
    """These decisions, and all their descendants."""
    targets = store.load(project).targets
    return _reachable(roots, [(p, r) for r in _own(project) for p in targets(r, "parent")])


def later(repo: Repo, first: Record, base: str) -> set[Record]:
    """The decisions that go when the code returns to `base`, the commit before `first`'s work.

    As with the code, those go that `base` does not have. But a decision is committed only after it
    is recorded, so among those that came in with `first`, the ones recorded before it stay.
    """
    decisions = {record for record in _own(repo.project) if not record.foreign}
    at_base, own_commit = _present(repo, base, decisions), repo.commit(first.commit)
    if first in at_base:
        together = at_base
    elif own_commit != base and not repo.holds(own_commit):
        # The work of all that were squashed with it is undone, whichever came first.
        together = set()
    else:
        together = decisions - _present(repo, repo.head, decisions)
        if commit := arrival(repo, first, f"{base}..{repo.head}"):
            together |= _present(repo, commit, decisions) - _present(repo, f"{commit}^", decisions)
    # An import brings in old decisions, whose work was done long before.
    old = {r for r in decisions if not r.commit and _days_after(r, first) < -_TIME_ZONE_DAYS}
    came_since = decisions - together - at_base - old - {first}
    return came_since | {record for record in together if _is_after(record, first)}


def arrival(repo: Repo, record: Record, commits: str) -> str:
    """The oldest of these commits that added the record to the memory, or ""."""
    sought = f"-Suid {record.uid}" if record.uid else f"-S{record.title}"
    found = repo.log(
        "--full-history", sought, commits, "--", *_homes(repo, repo.project.memory_dir)
    )
    return found[-1].id if found else ""


def to_supersede(project: Project, reached: set[Record]) -> Replaced:
    """Of the decisions that a rollback reaches, those that its note must supersede.

    An earlier dead end stays true. A decision that was replaced by one outside the rollback's
    reach is left alone too, as it has ended already and stays ended.
    """
    reached = {r for r in reached if not r.get(MARK) and r.written_status != "rejected"}
    rules = [
        record for record in store.load(project).of("decision", "lesson") if not record.personal
    ]
    outside = [record for record in rules if record not in reached and not record.pack]
    settled = _reachable(outside, [(newer, r) for r in reached for newer in r.successors])
    replaced: Replaced = {r: [] for r in rules if r in reached and r not in settled}
    for older in rules:
        for newer in older.successors:
            if newer in replaced and older not in replaced:
                replaced[newer].append(older)
    return replaced


def back_in_force(replaced: Replaced) -> list[Record]:
    """The older rules that nothing replaces any more."""
    older = dict.fromkeys(record for records in replaced.values() for record in records)
    active = [record for record in older if record.written_status == "active"]
    return [record for record in active if all(newer in replaced for newer in record.successors)]


def dead_ends(
    project: Project, subject: Record, replaced: Replaced, keep: bool, why: str
) -> list[tuple[str, dict[str, list[str]]]]:
    """The note of the dead end: short enough for the brief, and in parts if it has to be."""
    records, kin = store.load(project), family(project, [subject])

    def links(linked: Iterable[Record]) -> list[str]:
        # A bare id that two records share would link to both.
        return [", ".join(dict.fromkeys(map(records.unique_name, linked)))]

    what = f"{clip(subject.id, 60)} ({clip(subject.title, 120)})"
    title = f"Dead end: the work after {what}" if keep else f"Dead end: {what}"
    # Later decisions on other matters end with the code, but were not found wanting.
    tried = [r for r in replaced if r is subject or (r in kin and not r.successors)]
    options = [clip(record.get("chosen") or record.title, 70) for record in tried[:_MOST_REJECTED]]
    common = {
        "why": [why or "It was tried, and the user rolled it back."],
        "chosen": ["Do not propose it again unless the user asks."],
        "rejected": [f"{option} \u2014 rolled back" for option in options],
        "parent": links([subject] if keep else records.targets(subject, "parent")[:1]),
    }
    parts: dict[int, list[Record]] = {1: []}
    spent = 0
    for record, older in replaced.items():
        spent += sum(size(linked.id) + _LINK_COST for linked in (record, *older))
        parts.setdefault(1 + spent // _ROOM_FOR_LINKS, []).append(record)
    notes = []
    for number, part in parts.items():
        restored = links(older for record in part for older in replaced[record])
        fields = {**common, "supersedes": links(part), "restores": restored}
        notes.append((title if number == 1 else f"{title}, part {number}", fields))
    return notes


def _own(project: Project) -> list[Record]:
    """The decisions that a rollback may end: not this person's private ones, and no pack's."""
    return [r for r in store.load(project).of("decision") if not (r.personal or r.pack)]


def _homes(repo: Repo, memory: str) -> list[str]:
    """Where decisions are written, as git's pathspecs."""
    names = (KINDS["decision"].ledger, KINDS["decision"].folder)
    return [f":(literal){repo.project.prefix}{memory}/{name}" for name in names]


def _search_memory(repo: Repo, commit: str, *pattern: str) -> str:
    """The lines of a commit's decisions as they are, whatever the user has configured."""
    homes = _homes(repo, repo.memory_at(commit) or repo.project.memory_dir)
    plainly = ("-h", "--no-color", "--no-line-number", "--no-column")
    return repo.ask("grep", *plainly, *pattern, commit, "--", *homes)


def _present(repo: Repo, commit: str, decisions: set[Record]) -> set[Record]:
    """Those that a commit's memory has. One typed by hand is known by its id or its title."""
    text = _search_memory(repo, commit, "-e", "")
    uids = set(re.findall(r"uid (\w+)", text))
    ids = set(re.findall(r"(?m)^#+\W*([A-Z]+-\d+)", text))
    return {r for r in decisions if (r.uid in uids if r.uid else r.id in ids or r.title in text)}


def _days_after(record: Record, other: Record) -> int:
    """0 unless both have a date."""
    try:
        return (date.fromisoformat(record.date) - date.fromisoformat(other.date)).days
    except ValueError:
        return 0


def _is_after(record: Record, other: Record) -> bool:
    """Where neither their numbers nor their dates tell, it is not, and so it stays in force."""
    days = _days_after(record, other)
    numbers_tell = record.number and other.number and record.number != other.number
    if numbers_tell and abs(days) <= _TIME_ZONE_DAYS:
        return record.number > other.number
    return days > 0


def _reachable(start: Iterable[Record], edges: list[tuple[Record, Record]]) -> set[Record]:
    following: dict[Record, list[Record]] = {}
    for source, target in edges:
        following.setdefault(source, []).append(target)
    queue = list(start)
    for record in queue:
        queue += following.pop(record, [])
    return set(queue)
