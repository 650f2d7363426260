"""Moving the numbered records between their ledger and a file for each, word for word."""

from __future__ import annotations

import os

from ..base import Refusal, files
from ..base.text import slug
from . import reader, writer
from .kinds import KINDS, Kind
from .markdown import LINT_OFF
from .project import Project
from .record import Record


def move(project: Project) -> tuple[list[Record], list[Record]]:
    """Move records to where `record_layout` puts new ones. Gives those moved, and those left.

    A record is left where it is if it would not read the same after the move. Each is written
    before it is removed, so a kill leaves it in both places, and a second run finishes the job.
    """
    to_files = project.settings.get("record_layout") == "files"
    moved: list[Record] = []
    left: list[Record] = []
    with writer.all_or_none(project):
        project.reload()
        before = set(map(_content, project.records.of()))
        for kind in (kind for kind in KINDS.values() if kind.prefix):
            records = [record for record in project.records.own(kind.name) if not record.foreign]
            in_ledger = [r for r in records if writer.home_of(project, r) == kind.ledger]
            in_files = [r for r in records if writer.home_of(project, r).startswith(kind.folder)]
            if to_files:
                waiting, done = in_ledger, _to_files(project, kind, in_ledger, in_files)
            else:
                waiting, done = in_files, _to_ledger(project, kind, in_files, in_ledger)
            moved += done
            left += sorted(set(waiting) - set(done), key=lambda record: (record.path, record.line))
        if set(map(_content, project.records.of())) != before:
            raise Refusal(
                "Nothing was moved, as a record would have read differently. Give each typed "
                "record a heading of the form `## DEC-012 — Title`, and its own `Status`."
            )
    return moved, left


def _to_files(
    project: Project, kind: Kind, records: list[Record], there: list[Record]
) -> list[Record]:
    lines = files.read_text(project.path(kind.ledger)).split("\n")
    already = set(map(_content, there))
    moved: list[Record] = []
    emptied: set[int] = set()
    for record in records:
        text = "\n".join(writer.without_marks(lines[record.line - 1 : record.end], record.uid))
        if _content(record) not in already:
            if not _reads_the_same(text, kind, record):
                continue
            _write_file(project, kind, record, text)
        moved.append(record)
        emptied.update(range(writer.start_with_mark(lines, record.line - 1), record.end))
        if record.end < len(lines) and not lines[record.end]:
            emptied.add(record.end)
    if moved:
        kept = "\n".join(line for at, line in enumerate(lines) if at not in emptied)
        writer.rewrite(project, kind.ledger, lambda _: kept.rstrip("\n") + "\n")
    return moved


def _to_ledger(
    project: Project, kind: Kind, records: list[Record], there: list[Record]
) -> list[Record]:
    already = set(map(_content, there))
    moved, blocks = [], []
    for record in reversed(records):
        text = files.read_text(project.path(writer.home_of(project, record)))
        own = text.split("\n")[record.line - 1 : record.end]
        is_whole_file = "\n".join(own).strip() == text.removeprefix(LINT_OFF).strip()
        block = "\n".join(writer.with_marks(own, record.uid)).strip("\n")
        # Without an id in its heading, it could pass for a part of the record above it.
        below_another = f"## {kind.prefix}-000 — Above\n\n- Why: -\n\n{block}"
        if is_whole_file and _reads_the_same(below_another, kind, record, skip=1):
            moved.append(record)
            if _content(record) not in already:
                blocks.append(block)
    if blocks:
        new = "\n\n".join(blocks).split("\n")
        writer.rewrite(
            project, kind.ledger, lambda text: writer.with_record_on_top(text, kind, new)
        )
    for record in moved:
        writer.remove(project, writer.home_of(project, record))
    return moved


def _content(record: Record) -> tuple[str, ...]:
    # `implied` also stands for a successor that is missing, which only the whole memory shows.
    status = "" if "superseded by" in record.fields else record.written_status
    return record.digest, record.kind, record.date, status


def _reads_the_same(text: str, kind: Kind, record: Record, skip: int = 0) -> bool:
    found, _ = reader.read_ledger(text, kind, "")
    return list(map(_content, found[skip:])) == [_content(record)]


def _write_file(project: Project, kind: Kind, record: Record, text: str) -> None:
    stem = record.id if record.number else f"{kind.name}-{slug(record.id)}"
    name = f"{kind.folder}/{stem}-{record.uid or writer.new_uid()}.md"
    while os.path.lexists(project.path(name)):
        name = f"{kind.folder}/{stem}-{writer.new_uid()}.md"
    writer.rewrite(project, name, lambda _: text + "\n")
