"""Do the records hold together: readable, uniquely named, with links that resolve?"""

from __future__ import annotations

from ..memory.kinds import KINDS
from ..memory.project import Project
from ..memory.record import ID, LINKS, Finding, Record, status_word

#: These may name something that is not a record, such as "the release".
_MAY_BE_PROSE = ("blocks", "relates to", "caused by", "depends on", "implements")


def findings(project: Project) -> list[Finding]:
    found = project.records.problems()
    first: dict[tuple[str, str], Record] = {}
    for record in project.records.of():
        twin = first.setdefault((record.kind, record.id), record)
        if twin is not record and record.kind != "journal":
            remedy = "Run `check --fix` to renumber one" if record.number else "Rename one"
            found.append(record.finding(f"is also the id at {twin.path}:{twin.line}", remedy))
        if not record.foreign:
            found += _unresolved(project, record) + _incomplete(record) + _two_statuses(record)
        if KINDS[record.kind].prefix:
            found += _succession(record)
    return found


def _unresolved(project: Project, record: Record) -> list[Finding]:
    return [
        record.finding(
            f'links to "{name}", which is no record', "Correct or remove the link", field
        )
        for field in LINKS
        for name in record.links(field)
        if (ID.fullmatch(name) or field not in _MAY_BE_PROSE) and not project.records.named(name)
    ]


def _incomplete(record: Record) -> list[Finding]:
    needed = {"decision": "why", "requirement": "accept", "failure": "symptom"}.get(record.kind)
    if (
        not needed
        or record.all(needed)
        or record.all("context")
        or record.body
        or record.status == "superseded"
    ):
        return []
    return [record.finding(f"has no `{needed.capitalize()}`", f"Add `- {needed.capitalize()}: …`")]


def _two_statuses(record: Record) -> list[Finding]:
    """A union merge keeps the lines of both branches."""
    said = dict.fromkeys(status_word(record.kind, typed) for typed in record.all("status"))
    if len(said) < 2 or not KINDS[record.kind].prefix:
        return []
    remedy = f"The last counts. Choose with `set {record.id} --status STATUS`"
    return [record.finding(f"has several statuses, {' and '.join(said)}", remedy, "status")]


def _succession(record: Record) -> list[Finding]:
    standing = [later for later in dict.fromkeys(record.successors) if not later.successors]
    if len(standing) > 1:
        names = " and ".join(later.id for later in standing)
        remedy = "Record one decision that supersedes both, or let one supersede the other"
        return [record.finding(f"has two successors in force, {names}", remedy)]
    reached, queue = set(), list(record.successors)
    while queue:
        later = queue.pop()
        if later is record:
            return [record.finding("supersedes its own successor", "Remove one `Supersedes` line")]
        if later not in reached:
            reached.add(later)
            queue += later.successors
    return []
