"""Moving numbered records, word for word, between their ledger and a file for each."""

from __future__ import annotations

import os

from ..base import Refusal
from ..base.text import slug
from ..project.kinds import KINDS, NUMBERED, Kind
from ..project.project import Project
from . import cutting, reader, render, store, writer
from .markdown import LINT_OFF
from .record import Record


def to_layout(project: Project) -> tuple[list[Record], list[Record]]:
    """Move records to where `record_layout` puts new ones. Gives those moved, and those left.

    A record is left where it is if it would not read the same after the move. Each is written
    before it is removed, so a kill leaves it in both places, and a second run finishes the job.
    """
    to_files = project.settings.get("record_layout") == "files"
    waiting, moved = [], []
    with writer.all_or_none(project):
        project.reload()
        before = set(map(_content, store.load(project).of()))
        for kind in (KINDS[name] for name in NUMBERED):
            homes = {r: writer.home_of(project, r) for r in store.load(project).own(kind.name)}
            in_ledger = [r for r in homes if homes[r] == kind.ledger]
            in_files = [r for r in homes if homes[r].startswith(kind.folder) and not r.foreign]
            records, there = (in_ledger, in_files) if to_files else (in_files, in_ledger)
            move = _to_files if to_files else _to_ledger
            moved += move(project, kind, records, set(map(_content, there)))
            waiting += records
        if set(map(_content, store.load(project).of())) != before:
            raise Refusal(
                "Nothing was moved, as a record would have read differently. Give each typed "
                "record a heading of the form `## DEC-012 \u2014 Title`, and its own `Status`."
            )
    return moved, sorted(set(waiting) - set(moved), key=lambda record: (record.path, record.line))


def _to_files(project: Project, kind: Kind, records: list[Record], there: set[str]) -> list[Record]:
    lines, moved = cutting.lines_of(project, kind.ledger), []
    for record in records:
        text = cutting.text_of(lines, record)
        if _reads_as(text, kind) != [_content(record)]:
            continue
        moved.append(record)
        stem = record.id if record.number else f"{kind.name}-{slug(record.id)}"
        name = f"{kind.folder}/{stem}-{record.uid or writer.new_uid()}.md"
        while os.path.lexists(project.path(name)):
            name = f"{kind.folder}/{stem}-{writer.new_uid()}.md"
        if _content(record) not in there:
            writer.create(project, name, text)
    if moved:
        writer.rewrite(project, kind.ledger, lambda _: cutting.without(lines, moved))
    return moved


def _to_ledger(
    project: Project, kind: Kind, records: list[Record], there: set[str]
) -> list[Record]:
    moved = {}
    for record in reversed(records):
        lines = cutting.lines_of(project, writer.home_of(project, record))
        text = cutting.text_of(lines, record)
        is_whole_file = text == "\n".join(lines).removeprefix(LINT_OFF).strip("\n")
        # Without an id in its heading, it could pass for a part of the record above it.
        below_another = f"## {kind.prefix}-000 - Above\n\n- Why: -\n\n{text}"
        if is_whole_file and _reads_as(below_another, kind)[1:] == [_content(record)]:
            moved[record] = text
    if new := "\n\n".join(text for record, text in moved.items() if _content(record) not in there):
        writer.rewrite(project, kind.ledger, lambda ledger: render.on_top(ledger, kind, new))
    for record in moved:
        writer.remove(project, writer.home_of(project, record))
    return list(moved)


def _content(record: Record) -> str:
    # `implied` also stands for a successor that is missing, which only the whole memory shows.
    status = "" if "superseded by" in record.fields else record.written_status
    return f"{record.digest} {record.kind} {record.date} {status}"


def _reads_as(text: str, kind: Kind) -> list[str]:
    return list(map(_content, reader.read_ledger(text, kind, "")[0]))
