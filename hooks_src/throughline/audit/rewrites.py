"""Decisions whose substance differs from what git first saw: rewritten, and not superseded."""

from __future__ import annotations

import re

from ..base.secrets import redact
from ..base.text import clip, words
from ..memory import reader
from ..memory.codebase import Codebase
from ..memory.kinds import KINDS
from ..memory.record import FORBIDS, ID, Finding, Record

_SUBSTANCE = ("why", "chosen", "rejected", *FORBIDS)
#: The only symbols that count as words. A `>` that opens a line is a quotation mark.
_COMPARISON = re.compile(r"[<>=!]=|(?<=\w )[<>](?= ?\d)")
_MOST_COMMITS, _MOST_VERSIONS = 1000, 30


def findings(code: Codebase) -> list[Finding]:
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
