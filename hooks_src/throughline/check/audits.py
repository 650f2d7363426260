"""The one list of audits, as `check`, `check --fix` and the brief run it."""

from __future__ import annotations

import zlib

from ..base.secrets import redact_record
from ..project import derived
from ..project.derived import Built, Table
from ..records import adr, store
from ..records.codebase import Codebase
from . import drift, records

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ..project.project import Project
    from ..records.record import Finding, Record

#: With more new records than this, all are audited again.
_MOST_ADDED = 20


class Audit:
    """`find` takes the code and the records to look at. `fix` says what it has mended.

    A `quick` audit reads neither the code nor its history, so the brief runs it at any size.
    One that is `by_record` looks only at the records given, so it can run on new ones alone.
    """

    def __init__(
        self,
        find: Callable[[Codebase, list[Record]], list[Finding]],
        fix: Callable[[Project], list[str]] | None = None,
        quick: bool = False,
        by_record: bool = False,
    ) -> None:
        self.find = find
        self.fix = fix
        self.quick = quick
        self.by_record = by_record


# These import on use, as the start that follows an `add` needs none of them.


def _setup(code: Codebase, _: list[Record]) -> list[Finding]:
    from . import setup

    code.opened.update(setup.watched(code.project))
    return setup.findings(code.project)


def _fix_setup(project: Project) -> list[str]:
    from . import setup

    return setup.fix(project)


def _renumber(project: Project) -> list[str]:
    from ..records import moves

    return moves.renumber_clashes(project)


def _parent_cycles(code: Codebase, _: list[Record]) -> list[Finding]:
    from ..views import tree

    return tree.findings(code.project)


def _rules_and_evidence(code: Codebase, _: list[Record]) -> list[Finding]:
    from ..rules import diff

    return diff.findings(code.project)


def _imported_rules(code: Codebase, audited: list[Record]) -> list[Finding]:
    if not any(record.get("imported from") for record in audited):
        return []
    from ..rules import rulebooks

    return rulebooks.findings(code, audited)


def _follow_rulebooks(project: Project) -> list[str]:
    from ..rules import rulebooks

    return rulebooks.fix(project)


_STALE_FACTS = Audit(drift.stale_facts)
AUDITS = (
    Audit(_setup, _fix_setup, quick=True),
    Audit(records.unread_or_clashing, _renumber, quick=True),
    Audit(records.unsound, quick=True, by_record=True),
    Audit(_parent_cycles, quick=True),
    Audit(_rules_and_evidence),
    Audit(_imported_rules, _follow_rulebooks, quick=True, by_record=True),
    Audit(drift.dead_references, by_record=True),
    Audit(drift.documents, drift.fix_documents),
    Audit(records.rewritten),
    Audit(records.lost_in_merges),
    Audit(records.leftovers, records.end_leftovers),
    _STALE_FACTS,
    Audit(drift.near_duplicates, by_record=True),
    Audit(drift.undated_entries, quick=True, by_record=True),
    Audit(drift.plans, drift.fix_plans, quick=True),
)


def findings(project: Project) -> list[Finding]:
    code, everything = Codebase(project), store.load(project).of()
    found = [finding for audit in AUDITS for finding in audit.find(code, everything)]
    # This one lists the whole repository, so it is no part of the brief's count.
    return found + adr.unread(project)


def warnings(project: Project) -> list[Finding]:
    """What may well be wrong, and only a person can judge. It never fails a check."""
    from ..rules import diff
    from . import setup

    found = diff.conflicts(project)
    found += setup.warnings(project)
    return found + records.ended_by_title(store.load(project).own("decision", "lesson"))


def fix(project: Project) -> list[str]:
    """Mend what is mechanical, deleting nothing, and say what was done."""
    return [done for audit in AUDITS if audit.fix for done in audit.fix(project)]


def count_for_brief(project: Project, last: Table, pages: str) -> Built:
    """The rows of the brief's audit table, of which `last` is the previous version.

    `findings` is the count, without the stale facts, which the brief finds as it lists the facts.
    `carried` is true if only new records were audited. `pages` is the stamp of the memory's files
    that hold no records.
    """
    code, everything = Codebase(project), store.load(project).of()
    audits = [audit for audit in AUDITS if audit is not _STALE_FACTS]
    if derived.is_large(project) or derived.has_large_repository(project):
        audits = [audit for audit in audits if audit.quick]

    watched = last.watched()
    added = _added_since(project, last, pages) if watched else []
    if watched and added:
        code.opened.update(watched.opened)
        code.sought.update(watched.sought)
        replaced = [old for new in added for old in store.load(project).targets(new, "supersedes")]
        count = last.get("findings")
        count += sum(len(audit.find(code, added + replaced)) for audit in audits if audit.by_record)
    else:
        count = sum(len(audit.find(code, everything)) for audit in audits)

    rows = {
        "findings": count,
        "carried": bool(added),
        "pages": pages,
        "uids": [record.uid for record in everything if record.uid],
        "checksum": _checksum(project, everything),
    }
    built = Built(rows, code.opened, code.sought)
    if project.checkout and count:
        # A commit alone can end a finding.
        built.opened += project.checkout.head_files()
    return built


def _added_since(project: Project, last: Table, pages: str) -> list[Record]:
    """The records that `add` has made since the last audit, if that is all that has happened."""
    try:
        if last.get("pages") != pages:
            return []
        known = set(last.get("uids", ()))
        checksum, had_findings = last.get("checksum"), last.get("findings")
    except ValueError:
        return []
    added, others = [], []
    for record in store.load(project).of():
        if record.uid and record.uid not in known:
            added.append(record)
        else:
            others.append(record)
    if len(added) > _MOST_ADDED or _checksum(project, others) != checksum:
        return []
    if any(_needs_whole_audit(project, record) for record in added):
        return []
    # A successor, or new evidence, may have ended a finding about another record.
    if had_findings and any(record.links("supersedes") or record.kind == "run" for record in added):
        return []
    return added


def _needs_whole_audit(project: Project, record: Record) -> bool:
    """Whether a new record holds something that only an audit of the whole memory looks at."""
    shares_id = bool(record.number) and len(store.load(project).named(record.id)) > 1
    has_link = "](" in record.text or "[[" in record.text
    return shares_id or has_link or redact_record(record.text) != record.text


def _checksum(project: Project, audited: list[Record]) -> int:
    texts = [record.text for record in audited]
    texts += [problem.problem for problem in store.load(project).problems()]
    return zlib.crc32("\0".join(texts).encode("utf-8", "replace"))
