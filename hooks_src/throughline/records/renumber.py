"""Giving a new id to one of two records that took the same one in different clones."""

from __future__ import annotations

import re
from functools import partial

from ..base import files, git
from ..project.kinds import KINDS, NUMBERED, RULE_KINDS
from ..project.project import Project
from . import numbering, store, writer
from .markdown import conflict_line, visible
from .record import ID, Record, canonical_id

#: The user's pages that cite records and hold none.
_PAGES = (store.STATE, store.TRACKER, "STATECHART.md")


def renumber_clashes(project: Project) -> list[str]:
    """Renumber the later of each pair, and the references that are known to mean it."""
    done = []
    while _clash(project):
        with project.writing():
            project.reload()
            if pair := _clash(project):
                done.append(renumber(project, pair[1], kept=pair[0]))
    return done


def _clash(project: Project) -> tuple[Record, Record] | None:
    records, first = store.load(project), dict[str, Record]()
    for record in records.of(*NUMBERED):
        if record.number and first.setdefault(record.id, record) is not record:
            # In a conflicted file, the two may be the two sides of one record.
            is_settled = not any(map(conflict_line, records.texts.values()))
            return (first[record.id], record) if is_settled else None
    return None


def renumber(project: Project, moved: Record, kept: Record | None = None, above: int = 0) -> str:
    """`kept` is the record that shares its id. With none, every mention means `moved`."""
    kind = KINDS[moved.kind]
    taken = numbering.highest_here(project, kind), numbering.highest_elsewhere(project, kind)
    new_id = f"{kind.prefix}-{max(above, *taken) + 1:03}"
    lines, unsure = _mentions(project, moved, kept)

    def renamed(match: re.Match[str]) -> str:
        return new_id if canonical_id(match[0]) == moved.id else match[0]

    def change(numbers: set[int], text: str) -> str:
        rows = enumerate(text.split("\n"), 1)
        return "\n".join(ID.sub(renamed, row) if n in numbers else row for n, row in rows)

    for home, numbers in lines.items():
        writer.rewrite(project, home, partial(change, numbers))
    folder, _, name = writer.home_of(project, moved).rpartition("/")
    if ID.match(name):
        new_name = ID.sub(renamed, name, count=1)
        files.replace(project.path(f"{folder}/{name}"), project.path(f"{folder}/{new_name}"))
    project.reload()
    if moved.kind in RULE_KINDS:
        # Commits name it by the old id, and so may records that are yet to be merged.
        former = [", ".join([*moved.links("formerly"), moved.id])]
        writer.update(project, store.load(project).get(new_id), {"formerly": former})
    note = f" Not changed, as either could be meant: {', '.join(unsure)}." if unsure else ""
    return f'Renumbered {moved.id} "{moved.title}" as {new_id}.{note}'


def _mentions(
    project: Project, moved: Record, kept: Record | None
) -> tuple[dict[str, set[int]], list[str]]:
    """The lines, by file, in which the id means `moved`; and the places where that is unsure."""
    lines: dict[str, set[int]] = {}
    unsure = []
    for page in _PAGES:
        text = visible(files.read_text(project.path(page)))
        citing = [number for number, line in enumerate(text, 1) if _cites(line, moved)]
        if kept:
            unsure += [f"{project.memory_dir}/{page}:{number}" for number in citing]
        elif citing:
            lines[page] = set(citing)
    for record in store.load(project).of():
        if record.foreign or record.pack or record is kept:
            continue
        if record is moved or _cites(record.text, moved):
            meant = _meant(project, record, moved, kept) if kept else moved
            if meant is moved:
                own = range(record.line, record.end + 1)
                lines.setdefault(writer.home_of(project, record), set()).update(own)
            elif not meant:
                unsure.append(f"{record.path}:{record.line}")
    return lines, unsure


def _cites(text: str, record: Record) -> bool:
    return any(canonical_id(match[0]) == record.id for match in ID.finditer(text))


def _meant(project: Project, record: Record, *pair: Record) -> Record | None:
    """Which of the two a record names: by its `refs` or, failing that, by where it was written."""
    found = [one for one in pair if one is record] or [r for r in pair if r.uid in record.refs]
    found = found or [one for one in pair if record.clone and one.clone == record.clone]
    all_written = all(one.uid for one in (record, *pair))
    if len(found) != 1 and all_written and project.checkout and not record.personal:
        # The commit that brought the record may have known only one of the two.
        search = (f"-Suid {record.uid}", "--ignore-missing", "HEAD", "MERGE_HEAD", "REBASE_HEAD")
        log = git.ask(project.root, "log", "--format=%H", *search, "--", record.path)
        where = (*log.split()[-1:], "--", project.memory_dir)
        found = [r for r in pair if git.ask(project.root, "grep", "-lF", f"uid {r.uid}", *where)]
    return found[0] if len(found) == 1 else None
