"""Paths and functions that records name and the code no longer has.

A record may name what is yet to be written, so a path counts as gone only if git once had it.
But a flow or a fact describes the code as it is, so a source file that it names must be there.
"""

from __future__ import annotations

import os
import re

from ..base import globs
from ..memory.codebase import Codebase, mentions
from ..memory.record import Finding, Record

_LIVING = ("decision", "lesson", "requirement", "fact", "runbook", "flow")
_DESCRIPTIVE = ("fact", "runbook", "flow")
_SOURCE = re.compile(r"\.(?:py|[cm]?[jt]sx?|go|rs|rb|java|kt|swift|c|cc|cpp|h|cs|php|sh|exs?|vue)$")


def findings(code: Codebase) -> list[Finding]:
    found = []
    for record in code.project.records.of(*_LIVING):
        if record.status == "active" and not record.foreign:
            for name, line in _gone(code, record).items():
                problem = f"{record.id} names {name}, which no longer exists"
                remedy = "Correct the record, or retire it"
                found.append(Finding(record.path, line, problem, remedy))
    return found


def _gone(code: Codebase, record: Record) -> dict[str, int]:
    gone, root = {}, code.project.root
    for pattern in record.globs():
        if pattern[0] == "!" or ".." in pattern.split("/"):
            continue
        there = next(iter(code.present.covered(pattern)), "")
        was = "" if there else next(iter(code.former.covered(pattern)), "")
        code.sought.add(there or was)
        if was and not _meant_gone(code, record, was):
            gone[pattern] = record.lines["affects"][0]
    for path, function, line in mentions(record):
        if path in gone or ".." in path or not (function or record.kind in _DESCRIPTIVE):
            continue
        files = code.present.named(path)[:10]
        code.sought.update(files or [path])
        # With no function, only a folder of this project tells that the file is meant to be here.
        ours = function or os.path.isdir(os.path.join(root, path.partition("/")[0]))
        certain = record.kind in ("flow", "fact") and ours and _SOURCE.search(path)
        if not files and not os.path.exists(os.path.join(root, path)):
            if path in code.former.all:
                if record.kind == "flow" or not _meant_gone(code, record, path):
                    gone.setdefault(path, line)
            elif certain and not code.git("check-ignore", "--", path):
                gone.setdefault(path, line)
        elif files and function:
            name = re.split(r"\.|::", function)[-1]
            word = re.compile(rb"(?<![\w$])%b(?![\w$])" % re.escape(name.encode()))
            if not any(word.search(code.read(file)) for file in files) and (
                certain or code.git("log", "-1", "--format=%h", f"-S{name}", "--", *files)
            ):
                gone[f"{path}:{function}"] = line
    return gone


def _meant_gone(code: Codebase, record: Record, path: str) -> bool:
    """Whether the record forbids the file, or was written after it had gone."""
    if globs.covers(record.globs("forbid path"), path):
        return True
    if not record.commit:
        return False
    named = ("--", f":(literal){path}")
    untouched = code.git("rev-list", "--count", f"{record.commit}..HEAD", *named) == "0"
    return untouched and not code.git("ls-tree", "HEAD", *named)
