"""Moving records without changing what they say: to the other layout, the archive or a new id."""

from __future__ import annotations

import os
import re
import time
from functools import partial

from ..base import Refusal, files, git
from ..base.secrets import redact
from ..base.text import slug
from ..project.kinds import KINDS, Kind
from ..project.project import Project
from . import reader, store, writer
from .markdown import LINT_OFF, visible
from .record import ID, Record, canonical_id

_JOURNAL = KINDS["journal"]
#: A comment of one line that is not the next record's mark.
_REMARK = r" *<!--(?! [0-9a-f]{6} -->).*--> *"
#: The user's pages that cite records and hold none.
_PAGES = ("CURRENT_STATE.md", "BUILD_TRACKER.md", "STATECHART.md")


# Between a ledger and a file for each record


def to_layout(project: Project) -> tuple[list[Record], list[Record]]:
    """Move records to where `record_layout` puts new ones. Gives those moved, and those left.

    A record is left where it is if it would not read the same after the move. Each is written
    before it is removed, so a kill leaves it in both places, and a second run finishes the job.
    """
    to_files = project.settings.get("record_layout") == "files"
    moved: list[Record] = []
    left: list[Record] = []
    with writer.all_or_none(project):
        project.reload()
        before = set(map(_content, store.load(project).of()))
        for kind in (kind for kind in KINDS.values() if kind.prefix):
            records = [
                record for record in store.load(project).own(kind.name) if not record.foreign
            ]
            in_ledger = [r for r in records if writer.home_of(project, r) == kind.ledger]
            in_files = [r for r in records if writer.home_of(project, r).startswith(kind.folder)]
            if to_files:
                waiting, done = in_ledger, _to_files(project, kind, in_ledger, in_files)
            else:
                waiting, done = in_files, _to_ledger(project, kind, in_files, in_ledger)
            moved += done
            left += sorted(set(waiting) - set(done), key=lambda record: (record.path, record.line))
        if set(map(_content, store.load(project).of())) != before:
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
    for record in records:
        text = "\n".join(writer.without_marks(_own_lines(lines, record), record.uid))
        if _content(record) not in already:
            if not _reads_the_same(text, kind, record):
                continue
            _write_file(project, kind, record, text)
        moved.append(record)
    if moved:
        writer.rewrite(project, kind.ledger, lambda _: _without(lines, moved))
    return moved


def _to_ledger(
    project: Project, kind: Kind, records: list[Record], there: list[Record]
) -> list[Record]:
    already = set(map(_content, there))
    moved, blocks = [], []
    for record in reversed(records):
        text = files.read_text(project.path(writer.home_of(project, record)))
        own = _own_lines(text.split("\n"), record)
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


def _own_lines(lines: list[str], record: Record) -> list[str]:
    return lines[record.line - 1 : _end_with_comments(lines, record)]


def _end_with_comments(lines: list[str], record: Record) -> int:
    """The index after a record, and after the remarks that follow it with no blank line."""
    end = record.end
    while end < len(lines) and re.fullmatch(_REMARK, lines[end]):
        end += 1
    return end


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


def _without(lines: list[str], records: list[Record]) -> str:
    """A ledger's text without these records, their marks and the blank line after each."""
    gone: set[int] = set()
    for record in records:
        end = _end_with_comments(lines, record)
        gone.update(range(writer.start_with_mark(lines, record.line - 1), end))
        if end < len(lines) and not lines[end]:
            gone.add(end)
    return "\n".join(line for at, line in enumerate(lines) if at not in gone).rstrip("\n") + "\n"


# The journal's past years


def archive(project: Project) -> dict[str, int]:
    """Move each past year's entries to its own file, and count them by file."""
    counts: dict[str, int] = {}

    def move_out(text: str) -> str:
        project.reload()
        lines = text.split("\n")
        by_year: dict[str, list[str]] = {}
        entries = _entries_of_past_years(project)
        for entry in reversed(entries):
            start = writer.start_with_mark(lines, entry.line - 1)
            block = redact("\n".join(lines[start : _end_with_comments(lines, entry)]))
            by_year.setdefault(entry.date[:4], []).append(block)
        # The archives come first, so that a kill leaves an entry in two places and not in none.
        for year, blocks in by_year.items():
            home = f"{_JOURNAL.folder}/PROJECT_LOG-{year}.md"
            writer.rewrite(project, home, partial(_with_entries, year, blocks))
            counts[home] = len(blocks)
        return _without(lines, entries)

    if _entries_of_past_years(project):
        writer.rewrite(project, _JOURNAL.ledger, move_out)
    return counts


def _entries_of_past_years(project: Project) -> list[Record]:
    """Those that are still in the journal itself."""
    journal, this_year = f"{project.memory_dir}/{_JOURNAL.ledger}", time.strftime("%Y")
    entries = store.load(project).of("journal")
    dated = [entry for entry in entries if entry.path == journal and entry.date]
    return [entry for entry in dated if entry.date[:4] < this_year]


def _with_entries(year: str, blocks: list[str], text: str) -> str:
    """A year's archive, with the entries that it lacks added on top."""
    title = f"# Project log, {year}\n\n"
    new = "".join(f"{block}\n\n" for block in blocks if f"\n{block}\n" not in f"\n{text}")
    older = text.removeprefix(LINT_OFF).removeprefix(title)
    return (LINT_OFF + title + new + older).rstrip("\n") + "\n"


# One of two records that took the same id in different clones


def renumber_clashes(project: Project) -> list[str]:
    """Renumber the later of each pair, and the references that are known to mean it."""
    done: list[str] = []
    while _clash(project):
        with project.writing():
            project.reload()
            if pair := _clash(project):
                done.append(renumber(project, pair[1], kept=pair[0]))
    return done


def _clash(project: Project) -> tuple[Record, Record] | None:
    first: dict[str, Record] = {}
    for record in store.load(project).of(*(name for name in KINDS if KINDS[name].prefix)):
        if record.number and first.setdefault(record.id, record) is not record:
            return first[record.id], record
    return None


def renumber(project: Project, moved: Record, kept: Record | None = None, above: int = 0) -> str:
    """`kept` is the record that shares its id. With none, every mention means `moved`."""
    kind = KINDS[moved.kind]
    number = (
        max(above, writer.highest_here(project, kind), writer.highest_elsewhere(project, kind)) + 1
    )
    new_id = f"{kind.prefix}-{number:03}"
    lines: dict[str, set[int]] = {}
    unsure = []

    def cites(text: str) -> bool:
        return any(canonical_id(match[0]) == moved.id for match in ID.finditer(text))

    for page in _PAGES:
        for at, line in enumerate(visible(files.read_text(project.path(page))), 1):
            if cites(line) and kept:
                unsure.append(f"{project.memory_dir}/{page}:{at}")
            elif cites(line):
                lines.setdefault(page, set()).add(at)
    for record in store.load(project).of():
        if (
            record.foreign
            or record.pack
            or record is kept
            or not (cites(record.text) or record is moved)
        ):
            continue
        if record is moved or not kept or _means(project, record, moved, kept):
            home = writer.home_of(project, record)
            lines.setdefault(home, set()).update(range(record.line, record.end + 1))
        elif not _means(project, record, kept, moved):
            unsure.append(f"{record.path}:{record.line}")

    def renamed(match: re.Match[str]) -> str:
        return new_id if canonical_id(match[0]) == moved.id else match[0]

    for home, numbers in lines.items():

        def change(text: str, numbers: set[int] = numbers) -> str:
            rows = enumerate(text.split("\n"), 1)
            return "\n".join(ID.sub(renamed, row) if n in numbers else row for n, row in rows)

        writer.rewrite(project, home, change)
    folder, _, name = writer.home_of(project, moved).rpartition("/")
    if ID.match(name):
        renamed_file = project.path(f"{folder}/{ID.sub(renamed, name, count=1)}")
        files.replace(project.path(f"{folder}/{name}"), renamed_file)
    project.reload()
    if moved.kind == "decision":
        # Commits name it by the old id, which `rollback --only` must still find.
        former = [", ".join([*moved.links("formerly"), moved.id])]
        writer.update(project, store.load(project).get(new_id), {"formerly": former})
    note = f" Not changed, as either could be meant: {', '.join(unsure)}." if unsure else ""
    return f'Renumbered {moved.id} "{moved.title}" as {new_id}.{note}'


def _means(project: Project, record: Record, one: Record, other: Record) -> bool:
    """By the uid in its `Recorded` line or, failing that, by where it was written."""
    if one.uid in record.refs or other.uid in record.refs:
        return one.uid in record.refs
    if record.clone and record.clone == one.clone != other.clone:
        return True
    if record.personal or not (project.checkout and record.uid and one.uid and other.uid):
        return False
    # The commit that brought the record may have known only one of the two.
    search = ("log", "--format=%H", f"-Suid {record.uid}", "--", record.path)
    commit = git.ask(project.root, *search).split()[-1:]
    held = [
        bool(git.ask(project.root, "grep", "-lF", f"uid {uid}", *commit, "--", project.memory_dir))
        for uid in (one.uid, other.uid)
    ]
    return held == [True, False]
