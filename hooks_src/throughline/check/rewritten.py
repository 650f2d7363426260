"""Committed decisions that were changed or removed, where they should have been superseded."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..base.secrets import redact
from ..base.text import clip
from ..project.derived import homes
from ..project.kinds import BLOCKING, KINDS
from ..records import reader, store
from ..records.codebase import Codebase
from ..records.record import ID, Finding, Record

#: The fields of a decision that may be added to, but not changed.
_SUBSTANCE = ("why", "chosen", "rejected", *BLOCKING)
#: Words, and comparisons. A `>` that opens a line is a quotation mark.
_MEANINGFUL = re.compile(r"[^\W_]+|[<>=!]=|(?<=\w )[<>](?= ?\d)")
#: A line of `git diff --numstat` for a file that lost a line. An ADR's name starts with a number.
_SHORTENED = re.compile(r"(?m)^\d+\t[1-9]\d*\t(.*/(?!\d{3})[^/\n]*\.md)$")
_MOST_COMMITS, _MOST_VERSIONS = 1000, 30


def findings(code: Codebase) -> Iterator[Finding]:
    now: dict[str, list[Record]] = {}
    for record in store.load(code.project).own("decision"):
        for key in {record.uid, record.id, _plain(record.title)} - {""}:
            now.setdefault(key, []).append(record)
    for old, version, is_reverted in _originals(code):
        same = now.get(old.uid) or now.get(old.id, []) + now.get(_plain(old.title), [])
        lost = [_lost_part(old, record) for record in same]
        restore = f"Restore it from `git show {version}:./{old.path}`"
        if not same and not is_reverted:
            problem = f'{old.id} "{clip(redact(old.title), 80)}" was removed, not superseded'
            yield Finding(old.path, 1, problem, restore)
        elif same and all(lost) and not same[0].all("amended"):
            remedy = f"{restore} and supersede it; for a typo, add `- Amended: why`"
            yield same[0].finding(f"was rewritten, not superseded: its {lost[0]} changed", remedy)


def _originals(code: Codebase) -> list[tuple[Record, str, bool]]:
    """Each decision as it first stood, that commit, and whether a revert last cut its file.

    Only a change that takes lines away can rewrite a decision, so only those are read.
    """
    places = [f":(literal){home}" for home in homes(code.project, ("decision",))]
    # Nothing can be said of a file that is in the middle of a conflict.
    if code.git("ls-files", "--unmerged", "--", *places):
        return []
    counts = ("--numstat", "--no-renames", "--relative", "HEAD", "--", *places)
    # Each change is the version before it and its subject, then a line for each file.
    doing = "Revert" if code.git("rev-parse", "--verify", "--quiet", "REVERT_HEAD") else ""
    log = code.git("log", "--format=%x00%h^ %s", f"-{_MOST_COMMITS}", *counts)
    changes = [f"HEAD {doing}\n{code.git('diff', *counts)}", *log.split("\0")[1:]]
    shortened = [(change, path) for change in changes for path in _SHORTENED.findall(change)]

    originals: dict[str, tuple[Record, str, bool]] = {}
    for change, path in reversed(shortened[:_MOST_VERSIONS]):
        version, _, subject = change.partition(" ")
        text = code.git("cat-file", "blob", f"{version}:./{path}")
        text = text.replace("\r\n", "\n").removeprefix("\ufeff")
        for record in reader.read_ledger(text, KINDS["decision"], path)[0]:
            # Two `Recorded` lines are two records that a merge ran together.
            is_sound = record.kind == "decision" and len(record.all("recorded")) < 2
            if is_sound and record.written_status != "proposed":
                key = record.uid or record.id
                first, since, _ = originals.get(key, (record, version, False))
                originals[key] = first, since, subject.startswith("Revert")
    return list(originals.values())


def _lost_part(old: Record, new: Record) -> str:
    """The first part of `old` that `new` no longer says. Adding to a decision is no rewrite."""
    if old.text == new.text:
        return ""
    # `[SUPERSEDED]` beside the title ends a decision, and does not rewrite it.
    is_tagged = new.is_marked_as_ended and _plain(old.title) in _plain(new.title)
    if not is_tagged and not _meanings([old.title]) <= {_plain(new.title)}:
        return "title"
    for name in _SUBSTANCE:
        if not _meanings(old.all(name)) <= set(map(_plain, new.all(name))):
            return f"`{name.capitalize()}`"
    said = _plain(new.text)
    return "" if all(line in said for line in _meanings(old.body.split("\n"))) else "text"


def _meanings(texts: list[str]) -> set[str]:
    """A text that held a secret may go."""
    return {_plain(text) for text in texts if redact(text) == text} - {""}


def _plain(text: str) -> str:
    """Without what a formatter or a renumbering changes."""
    return " ".join(_MEANINGFUL.findall(ID.sub("", text).lower()))
