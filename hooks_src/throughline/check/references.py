"""Does the code still have the files and functions that the records' prose names?"""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..base.text import clip
from ..records import facts, store
from ..records.codebase import Codebase, gone_from_file, mentions
from ..records.record import Finding, Record
from .moved_files import LIVING_KINDS, is_meant_to_be_gone

#: The kinds in which any path is a claim. A decision may name one before the work exists.
_DESCRIPTIVE = ("fact", "runbook", "flow")
_SOURCE = re.compile(r"\.(?:py|[cm]?[jt]sx?|go|rs|rb|java|kt|swift|c|cc|cpp|h|cs|php|sh|exs?|vue)$")


def findings(code: Codebase) -> Iterator[Finding]:
    for record in store.load(code.project).of(*LIVING_KINDS):
        # An ADR, a pack and a rulebook are mended where they come from.
        if (
            record.status != "active"
            or record.foreign
            or record.pack
            or record.all("imported from")
        ):
            continue
        for path, function, line in mentions(record):
            is_claim = function or (record.kind in _DESCRIPTIVE and path not in record.globs())
            if is_claim and (name := _missing(code, record, path, function)):
                problem = f"{record.id} names {name}, which no longer exists"
                yield Finding(record.path, line, problem, "Correct the record, or retire it")
    for fact, paths in facts.stale(code).items():
        problem = f"is stale: {clip(' or '.join(paths), 150)} changed after it was written"
        remedy = f"Edit it, `forget` it or, if it still holds, `set {fact.id} --status active`"
        yield fact.finding(problem, remedy)


def _missing(code: Codebase, record: Record, path: str, function: str) -> str:
    """The path, or `path:function`, if that is gone; otherwise ""."""
    # A flow or a fact describes this project's source as it is, whatever git's history says.
    must_exist = record.kind in ("flow", "fact") and _SOURCE.search(path)
    if found := code.files_named(path):
        name = re.split(r"\.|::", function)[-1]
        is_lacking = must_exist and name and not code.has_symbol(name, found)
        return f"{path}:{function}" if is_lacking or gone_from_file(code, path, function) else ""
    if path in code.removed_by:
        return "" if record.kind != "flow" and is_meant_to_be_gone(code, record, path) else path
    # With no function, only a folder of this project tells that the file is meant to be here.
    is_ours = must_exist and (function or code.exists(path.partition("/")[0]))
    return path if is_ours and not code.git("check-ignore", "--", path) else ""
