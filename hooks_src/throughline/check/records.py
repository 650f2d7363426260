"""Can each record be read, and do its fields, links and statuses agree with the others'?"""

from __future__ import annotations

from collections.abc import Iterator

from ..base.secrets import redact
from ..base.text import clip
from ..project.kinds import BLOCKING, KINDS, RULE_KINDS
from ..project.project import Project
from ..records import doubts, store
from ..records.markdown import visible
from ..records.record import ID, LINKS, Finding, Record
from ..records.status import status_word
from ..views.tree import Tree

#: These may name something that is not a record, such as "the release".
_MAY_BE_PROSE = ("blocks", "relates to", "caused by", "depends on", "implements")
#: These tell what happened, and may quote a rule.
_HISTORY_KINDS = ("journal", "handoff", "change", "run")


def findings(project: Project) -> Iterator[Finding]:
    records = store.load(project)
    yield from records.problems()
    first: dict[tuple[str, str], Record] = {}
    for record in records.of():
        twin = first.setdefault((record.kind, record.id), record)
        if twin is not record and record.kind != "journal":
            remedy = "Run `check --fix` to renumber one" if record.number else "Rename one"
            yield record.finding(f"is also the id at {twin.path}:{twin.line}", remedy)
        if not record.foreign:
            yield from _broken_links(records, record)
            yield from _missing_parts(record)
            yield from _unclear_status(records, record)
        yield from _misplaced_rules(record)
        yield from _unclear_successor(record)
    for node in Tree(project).cycles:
        problem = f"is its own ancestor ({node.note})"
        yield node.record.finding(problem, "Remove one `Parent` line", "parent")


def _broken_links(records: store.Records, record: Record) -> Iterator[Finding]:
    for field in (*LINKS, "superseded by"):
        for name in record.links(field):
            targets = records.named(name)
            if targets and not record.personal and all(target.personal for target in targets):
                problem = f"links to {name}, which is personal and so missing for everyone else"
                yield record.finding(problem, "Remove the link", field)
            elif not targets and (field not in _MAY_BE_PROSE or ID.fullmatch(name)):
                problem = f'links to "{name}", which is no record'
                yield record.finding(problem, "Correct or remove the link", field)


def _missing_parts(record: Record) -> Iterator[Finding]:
    needed = record.missing_field.capitalize()
    is_explained = record.all("context") or record.body or record.pack
    if needed and not is_explained and record.status not in ("superseded", "retired"):
        yield record.finding(f"has no `{needed}`", f"Add `- {needed}: ...`")


def _unclear_status(records: store.Records, record: Record) -> Iterator[Finding]:
    """People mend one place of two."""
    said = dict.fromkeys(status_word(record.kind, typed) for typed in record.all("status"))
    blocks = record.is_rule and not record.pack and not record.fields.keys().isdisjoint(BLOCKING)
    if record.is_overruled and not record.successors and "superseded by" not in record.fields:
        problem = f"is marked as {record.status}, which counts, but its `Status` says active"
    elif len(said) > 1 and KINDS[record.kind].prefix:
        problem = f"has several statuses, {' and '.join(said)}, of which the last counts"
    elif blocks and (sign := doubts.perhaps_ended(record)):
        problem = f'still blocks, though "{clip(redact(sign), 60)}" suggests that it has ended'
    else:
        return
    yield record.finding(problem, f"Choose with `set {record.id} --status STATUS`", "status")


def _misplaced_rules(record: Record) -> list[Finding]:
    """A rule's fields in a record that cannot block."""
    if record.foreign and record.is_rule:
        lines = [""] * (record.line - 1) + visible(record.text)
        return doubts.stray_rules(record.path, lines, list(range(len(lines))))[:1]
    # `Require` is an everyday word, which other kinds of record may use as they like.
    typed = [name for name in record.fields if name in BLOCKING and name != "require"]
    if not typed or record.kind in (*RULE_KINDS, *_HISTORY_KINDS):
        return []
    problem = f"has a `{typed[0].capitalize()}`, but only a decision or a lesson blocks"
    return [record.finding(problem, "Move it to one", typed[0])]


def _unclear_successor(record: Record) -> Iterator[Finding]:
    standing = [later.id for later in dict.fromkeys(record.successors) if not later.successors]
    if len(standing) > 1:
        remedy = "Record one decision that supersedes both, or let one supersede the other"
        yield record.finding(f"has two successors in force, {' and '.join(standing)}", remedy)
    reached: set[Record] = set()
    newest = set(record.successors)
    while newest:
        reached |= newest
        newest = {later for one in newest for later in one.successors} - reached
    if record in reached:
        yield record.finding("supersedes its own successor", "Remove one `Supersedes` line")
