"""Lines that a union merge dropped: of two typed records that end alike, one loses its end."""

from __future__ import annotations

from ..base.secrets import redact
from ..base.text import clip
from ..memory import reader
from ..memory.codebase import Codebase
from ..memory.kinds import KINDS, Kind
from ..memory.record import Finding, Record

_MOST_MERGES = 5


def findings(code: Codebase) -> list[Finding]:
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
                    found += _lost(was, merged[record.title], record, merge)
    return found


def _version(code: Codebase, kind: Kind, path: str, commit: str) -> dict[str, Record]:
    """By title, as an id may have been renumbered since."""
    return {r.title: r for r in reader.read_ledger(code.committed(commit, path), kind, path)[0]}


def _lost(was: Record, merged: Record, now: Record, merge: str) -> list[Finding]:
    lines = [
        f"`{name.capitalize()}: {clip(redact(value), 80)}`"
        for name, values in was.fields.items()
        for value in values
        if value not in merged.all(name) and now.all(name) == merged.all(name)
    ]
    problem = f"{now.id} lost {', '.join(lines)} in merge {merge}"
    remedy = "Put that back. Records made with `add` always merge whole"
    return [Finding(now.path, now.line, problem, remedy)] if lines else []
