"""Do the records hold together, and do they still say what they said when they were committed?"""

from __future__ import annotations

import re

from ..base.secrets import redact
from ..base.text import clip, words
from ..memory import fields, reader
from ..memory.kinds import BLOCKING, KINDS, RULE_KINDS
from ..memory.markdown import visible
from ..memory.record import ID, LINKS, Finding, status_word
from . import ledgers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..memory.codebase import Codebase
    from ..memory.kinds import Kind
    from ..memory.project import Project
    from ..memory.record import Record

#: These may name something that is not a record, such as "the release".
_MAY_BE_PROSE = ("blocks", "relates to", "caused by", "depends on", "implements")
#: These tell what happened, and may quote a rule.
_HISTORY_KINDS = ("journal", "handoff", "change", "run")
#: The fields of a decision that may be added to, but not changed.
_SUBSTANCE = ("why", "chosen", "rejected", *BLOCKING)
#: The only symbols that count as words. A `>` that opens a line is a quotation mark.
_COMPARISON = r"[<>=!]=|(?<=\w )[<>](?= ?\d)"
#: A line of `git diff --numstat` for a Markdown file that lost at least one line.
_SHORTENED = r"(?m)^\d+\t[1-9]\d*\t(.*\.md)$"
_MOST_COMMITS = 1000
_MOST_VERSIONS = 30


def unread_or_clashing(code: Codebase, records: list[Record]) -> list[Finding]:
    """What the reader could not read, and each record whose id an earlier one has."""
    found = code.project.records.problems()
    first: dict[tuple[str, str], Record] = {}
    for record in records:
        twin = first.setdefault((record.kind, record.id), record)
        if twin is not record and record.kind != "journal":
            remedy = "Run `check --fix` to renumber one" if record.number else "Rename one"
            found.append(record.finding(f"is also the id at {twin.path}:{twin.line}", remedy))
    return found


def unsound(code: Codebase, records: list[Record]) -> list[Finding]:
    """Links that lead nowhere, missing fields, and statuses or successors that conflict."""
    found = []
    for record in records:
        if not record.foreign:
            found += _unresolved(code.project, record)
            found += _incomplete(record)
            found += _two_statuses(record)
            found += _perhaps_ended(record)
        found += _misplaced_rules(record)
        if record.successors:
            found += _succession(record)
    return found


def rewritten(code: Codebase, records: list[Record]) -> list[Finding]:
    """Committed decisions that were changed or removed, where they should have been superseded."""
    originals = _originals(code)
    if not originals:
        return []
    now: dict[str, list[Record]] = {}
    for record in records:
        if record.kind == "decision" and not (record.personal or record.pack):
            for key in {record.uid, record.id, _plain(record.title)} - {""}:
                now.setdefault(key, []).append(record)
    found, removed = [], {}
    for original in originals:
        old = original.record
        same = now.get(old.uid) or now.get(old.id, []) + now.get(_plain(old.title), [])
        lost = [_lost_part(old, record) for record in same]
        source = f"`git show {original.version}:./{old.path}`"
        if not same and not original.reverted:
            removed[old] = source
        elif same and all(lost) and not same[0].all("amended"):
            problem = f"was rewritten, not superseded: its {lost[0]} changed"
            remedy = f"Restore it from {source} and supersede it; for a typo, add `- Amended: why`"
            found.append(same[0].finding(problem, remedy))
    unwanted = ledgers.unwanted(code, list(removed))
    for old, source in removed.items():
        if old not in unwanted:
            problem = f'{old.id} "{clip(redact(old.title), 80)}" was removed, not superseded'
            found.append(Finding(old.path, 1, problem, f"Restore it from {source}"))
    return found


def _unresolved(project: Project, record: Record) -> list[Finding]:
    found = []
    for field in (*LINKS, "superseded by"):
        if field not in record.fields:
            continue
        for name in record.links(field):
            targets = project.records.named(name)
            if targets and not record.personal and all(target.personal for target in targets):
                problem = f"links to {name}, which is personal and so missing for everyone else"
                found.append(record.finding(problem, "Remove the link", field))
            elif not targets and (field not in _MAY_BE_PROSE or ID.fullmatch(name)):
                problem = f'links to "{name}", which is no record'
                found.append(record.finding(problem, "Correct or remove the link", field))
    return found


def _misplaced_rules(record: Record) -> list[Finding]:
    """A rule's fields in a record that cannot block."""
    if record.foreign and record.is_rule:
        lines = [""] * (record.line - 1) + visible(record.text)
        return fields.stray_rules(record.path, lines, list(range(len(lines))))[:1]
    # `Require` is an everyday word, which other kinds of record may use as they like.
    typed = [name for name in record.fields if name in BLOCKING and name != "require"]
    if not typed or record.kind in (*RULE_KINDS, *_HISTORY_KINDS):
        return []
    problem = f"has a `{typed[0].capitalize()}`, but only a decision or a lesson blocks"
    return [record.finding(problem, "Move it to one", typed[0])]


def _incomplete(record: Record) -> list[Finding]:
    needed = record.missing_field
    if not needed or record.all("context") or record.body or record.pack:
        return []
    if record.status in ("superseded", "retired"):
        return []
    return [record.finding(f"has no `{needed.capitalize()}`", f"Add `- {needed.capitalize()}: …`")]


def _two_statuses(record: Record) -> list[Finding]:
    """A union merge keeps the lines of both branches, and people mend one place of two."""
    if record.is_overruled and not record.successors and "superseded by" not in record.fields:
        problem = f"is marked as {record.status}, which counts, but its `Status` says active"
        remedy = f"Choose with `set {record.id} --status {record.status}`, or `--status active`"
        return [record.finding(problem, remedy, "status")]
    said = dict.fromkeys(status_word(record.kind, typed) for typed in record.all("status"))
    if len(said) < 2 or not KINDS[record.kind].prefix:
        return []
    remedy = f"The last counts. Choose with `set {record.id} --status STATUS`"
    return [record.finding(f"has several statuses, {' and '.join(said)}", remedy, "status")]


def _perhaps_ended(record: Record) -> list[Finding]:
    if record.pack or record.fields.keys().isdisjoint(BLOCKING) or not record.is_rule:
        return []
    sign = fields.sign_of_ending(record)
    if not sign:
        return []
    problem = f'still blocks, though "{clip(redact(sign), 60)}" suggests that it has ended'
    remedy = f"Choose with `set {record.id} --status retired`, or `--status active`"
    return [record.finding(problem, remedy, "status")]


def _succession(record: Record) -> list[Finding]:
    standing = [later for later in dict.fromkeys(record.successors) if not later.successors]
    if len(standing) > 1:
        names = " and ".join(later.id for later in standing)
        remedy = "Record one decision that supersedes both, or let one supersede the other"
        return [record.finding(f"has two successors in force, {names}", remedy)]
    reached = set()
    waiting = list(record.successors)
    while waiting:
        later = waiting.pop()
        if later is record:
            return [record.finding("supersedes its own successor", "Remove one `Supersedes` line")]
        if later not in reached:
            reached.add(later)
            waiting += later.successors
    return []


class _Original:
    """A decision as it first stood, at the commit `version`."""

    def __init__(self, record: Record, version: str) -> None:
        self.record = record
        self.version = version
        #: The last change to its file that found it there was a `git revert`.
        self.reverted = False


def _originals(code: Codebase) -> list[_Original]:
    """Only a change that takes lines away can rewrite a decision, so only those are read."""
    kind, memory = KINDS["decision"], code.project.memory_dir
    homes = ("--", f":(literal){memory}/{kind.ledger}", f":(literal){memory}/{kind.folder}")
    counts = ("--numstat", "--no-renames", "--relative")
    # Each change is the version before it and its subject, then a line for each file.
    uncommitted = "HEAD \n" + code.git("diff", *counts, "HEAD", *homes)
    log = code.git("log", "--format=%x00%h^ %s", f"-{_MOST_COMMITS}", *counts, *homes)
    changes = [uncommitted, *log.split("\0")[1:]]
    shortened = [(change, path) for change in changes for path in re.findall(_SHORTENED, change)]

    originals: dict[str, _Original] = {}
    for change, path in reversed(shortened[:_MOST_VERSIONS]):
        is_adr = path.rpartition("/")[2][:3].isdecimal()
        if is_adr:
            continue
        version, _, subject = change.partition(" ")
        for record in _committed(code, kind, path, version):
            # Two `Recorded` lines are two records that a merge ran together.
            sound = record.kind == "decision" and len(record.all("recorded")) < 2
            if sound and record.written_status != "proposed":
                original = originals.setdefault(record.uid or record.id, _Original(record, version))
                original.reverted = subject.startswith("Revert")
    return list(originals.values())


def _lost_part(old: Record, new: Record) -> str:
    """The first part of `old` that `new` no longer says. Adding to a decision is no rewrite."""
    if _drops_any([old.title], [new.title]):
        return "title"
    for name in _SUBSTANCE:
        if _drops_any(old.all(name), new.all(name)):
            return f"`{name.capitalize()}`"
    if not old.body:
        return ""
    said = _plain(new.text)
    prose = (line for line in old.body.split("\n") if redact(line) == line)
    return "text" if any(_plain(line) not in said for line in prose) else ""


def _drops_any(before: list[str], after: list[str]) -> bool:
    """A value that held a secret may go."""
    if before == after:
        return False
    kept = {"", *map(_plain, after)}
    return any(_plain(text) not in kept for text in before if redact(text) == text)


def _plain(text: str) -> str:
    """Without what a formatter, a renumbering or the removal of a secret changes."""
    text = ID.sub("", redact(text))
    # `words` drops symbols, so a comparison is spelled in hex to count as a word.
    text = re.sub(_COMPARISON, lambda sign: f" {sign[0].encode().hex()} ", text)
    return " ".join(words(text))


def _committed(code: Codebase, kind: Kind, path: str, commit: str) -> list[Record]:
    records, _ = reader.read_ledger(code.committed(commit, path), kind, path)
    return records
