"""Giving a new number to one of two records that took the same id in different clones."""

from __future__ import annotations

import os
import re

from ..base import files, git
from ..memory import writer
from ..memory.kinds import KINDS
from ..memory.markdown import visible
from ..memory.project import Project
from ..memory.record import ID, Record, canonical_id

#: The user's pages that cite records and hold none.
_PAGES = ("CURRENT_STATE.md", "BUILD_TRACKER.md", "STATECHART.md")


def fix(project: Project) -> list[str]:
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
    for record in project.records.of(*(name for name in KINDS if KINDS[name].prefix)):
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
    for record in project.records.of():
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
        os.replace(project.path(f"{folder}/{name}"), renamed_file)
    project.reload()
    if moved.kind == "decision":
        # Commits name it by the old id, which `rollback --only` must still find.
        former = [", ".join([*moved.links("formerly"), moved.id])]
        writer.update(project, project.records.get(new_id), {"formerly": former})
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
