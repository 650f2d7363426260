"""Do the records hold together: readable, uniquely named, with links that resolve?"""

from __future__ import annotations

import re

from ..base.secrets import redact
from ..base.text import clip, words
from ..memory import reader
from ..memory.codebase import Codebase
from ..memory.kinds import KINDS, Kind
from ..memory.project import Project
from ..memory.record import FORBIDS, ID, LINKS, Finding, Record, status_word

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


_MOST_MERGES = 5


def lost_in_merges(code: Codebase) -> list[Finding]:
    found = []
    for kind in (kind for kind in KINDS.values() if kind.prefix):
        path = f"{code.project.memory_dir}/{kind.ledger}"
        # The writer's own records carry marks that rule this out.
        typed = [r for r in code.project.records.of(kind.name) if r.path == path and not r.uid]
        limits = ("--merges", f"-{_MOST_MERGES}", "--", f":(literal){path}")
        for line in code.git("log", "--format=%h %p", *limits).splitlines() if typed else ():
            merge, *parents = line.split()
            merged, ours, theirs = (_version(code, kind, path, c) for c in (merge, *parents[:2]))
            for record in typed:
                added = ours.get(record.title), theirs.get(record.title)
                if record.title in merged and not all(added) and (was := added[0] or added[1]):
                    found += _lost_lines(was, merged[record.title], record, merge)
    return found


def _version(code: Codebase, kind: Kind, path: str, commit: str) -> dict[str, Record]:
    """By title, as an id may have been renumbered since."""
    return {r.title: r for r in reader.read_ledger(code.committed(commit, path), kind, path)[0]}


def _lost_lines(was: Record, merged: Record, now: Record, merge: str) -> list[Finding]:
    lines = [
        f"`{name.capitalize()}: {clip(redact(value), 80)}`"
        for name, values in was.fields.items()
        for value in values
        if value not in merged.all(name) and now.all(name) == merged.all(name)
    ]
    problem = f"{now.id} lost {', '.join(lines)} in merge {merge}"
    remedy = "Put that back. Records made with `add` always merge whole"
    return [Finding(now.path, now.line, problem, remedy)] if lines else []


_SUBSTANCE = ("why", "chosen", "rejected", *FORBIDS)
#: The only symbols that count as words. A `>` that opens a line is a quotation mark.
_COMPARISON = re.compile(r"[<>=!]=|(?<=\w )[<>](?= ?\d)")
_MOST_COMMITS, _MOST_VERSIONS = 1000, 30


def rewritten(code: Codebase) -> list[Finding]:
    now: dict[str, list[Record]] = {}
    for record in code.project.records.of("decision"):
        for key in {record.uid, record.id, _plain(record.title)} - {""}:
            now.setdefault(key, []).append(record)
    found = []
    for old, version, reverted in _first_versions(code):
        same = now.get(old.uid) or now.get(old.id, []) + now.get(_plain(old.title), [])
        lost = [_lost(old, record) for record in same]
        source = f"`git show {version}:./{old.path}`"
        if not same and not reverted:
            problem = f'{old.id} "{clip(redact(old.title), 80)}" was removed, not superseded'
            found.append(Finding(old.path, 1, problem, f"Restore it from {source}"))
        elif same and all(lost) and not same[0].all("amended"):
            problem = f"{same[0].id} was rewritten, not superseded: its {lost[0]} changed"
            remedy = f"Restore it from {source} and supersede it; for a typo, add `- Amended: why`"
            found.append(Finding(same[0].path, same[0].line, problem, remedy))
    return found


def _first_versions(code: Codebase) -> list[tuple[Record, str, bool]]:
    """Each decision as it first stood. Only a change that takes lines away can rewrite one."""
    kind, memory = KINDS["decision"], code.project.memory_dir
    homes = ("--", f":(literal){memory}/{kind.ledger}", f":(literal){memory}/{kind.folder}")
    counts = ("--numstat", "--no-renames", "--relative")
    log = code.git("log", "--format=%x00%h^ %s", f"-{_MOST_COMMITS}", *counts, *homes)
    changes = ["HEAD \n" + code.git("diff", *counts, "HEAD", *homes), *log.split("\0")[1:]]
    versions = [
        (change.partition(" ")[0], path, change.partition(" ")[2].startswith("Revert"))
        for change in changes
        for path in re.findall(r"(?m)^\d+\t[1-9]\d*\t(.*\.md)$", change)
    ]
    first: dict[str, tuple[Record, str]] = {}
    undone: dict[str, bool] = {}
    for version, path, reverted in reversed(versions[:_MOST_VERSIONS]):
        text = code.committed(version, path)
        adr = path.rpartition("/")[2][:3].isdecimal()
        for record in [] if adr else reader.read_ledger(text, kind, path)[0]:
            sound = record.kind == "decision" and len(record.all("recorded")) < 2
            if sound and record.written_status != "proposed":
                first.setdefault(record.uid or record.id, (record, version))
                undone[record.uid or record.id] = reverted
    return [(record, version, undone[key]) for key, (record, version) in first.items()]


def _plain(text: str) -> str:
    """Without what a formatter, a renumbering or the removal of a secret changes."""
    text = _COMPARISON.sub(lambda sign: f" {sign[0].encode().hex()} ", ID.sub("", redact(text)))
    return " ".join(words(text))


def _lost(old: Record, new: Record) -> str:
    """The first part of `old` that `new` no longer says. Adding to a decision is no rewrite."""
    parts = {"title": ([old.title], [new.title])}
    parts.update({f"`{name.capitalize()}`": (old.all(name), new.all(name)) for name in _SUBSTANCE})
    for name, (before, after) in parts.items():
        kept = {"", *map(_plain, after)} if before != after else set()
        if kept and any(_plain(text) not in kept for text in before if redact(text) == text):
            return name
    said = _plain(new.text) if old.body else ""
    prose = (line for line in old.body.split("\n") if redact(line) == line)
    return "text" if any(_plain(line) not in said for line in prose) else ""
