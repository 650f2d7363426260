"""`PROJECT_LOG.md`: reading an entry's parts, and moving past years to `archive/`."""

from __future__ import annotations

import time
from functools import partial

from ..base.secrets import redact
from ..base.text import one_line
from .kinds import KINDS
from .markdown import LINT_OFF, sections

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .project import Project
    from .record import Record

_KIND = KINDS["journal"]


def part(record: Record, name: str) -> str:
    """A field or, as people also type it, the text under a label or heading that starts so."""
    text = record.get(name)
    if not text:
        by_label = sections(record.text)
        by_label.update({label: record.get(label) for label in record.fields})
        labels = [label for label in by_label if label.partition(" ")[0] == name]
        text = by_label[labels[0]] if labels else ""
    return redact(one_line(text))


def archive(project: Project) -> dict[str, int]:
    """Move each past year's entries to its own file, and count them by file."""
    # Imported here, as the brief reads the journal and has no need of the writer.
    from . import writer

    counts: dict[str, int] = {}

    def move_out(text: str) -> str:
        project.reload()
        lines = text.split("\n")
        by_year: dict[str, list[str]] = {}
        moved: set[int] = set()
        for entry in reversed(_entries_of_past_years(project)):
            start = writer.start_with_mark(lines, entry.line - 1)
            block = redact("\n".join(lines[start : entry.end]))
            by_year.setdefault(entry.date[:4], []).append(block)
            moved.update(range(start, entry.end))
            if entry.end < len(lines) and not lines[entry.end]:
                moved.add(entry.end)
        # The archives come first, so that a kill leaves an entry in two places and not in none.
        for year, blocks in by_year.items():
            home = f"{_KIND.folder}/PROJECT_LOG-{year}.md"
            writer.rewrite(project, home, partial(_with_entries, year, blocks))
            counts[home] = len(blocks)
        kept = "\n".join(line for at, line in enumerate(lines) if at not in moved)
        return kept.rstrip("\n") + "\n"

    if _entries_of_past_years(project):
        writer.rewrite(project, _KIND.ledger, move_out)
    return counts


def _entries_of_past_years(project: Project) -> list[Record]:
    """Those that are still in the journal itself."""
    journal, this_year = f"{project.memory_dir}/{_KIND.ledger}", time.strftime("%Y")
    entries = project.records.of("journal")
    dated = [entry for entry in entries if entry.path == journal and entry.date]
    return [entry for entry in dated if entry.date[:4] < this_year]


def _with_entries(year: str, blocks: list[str], text: str) -> str:
    """A year's archive, with the entries that it lacks added on top."""
    title = f"# Project log, {year}\n\n"
    new = "".join(f"{block}\n\n" for block in blocks if f"\n{block}\n" not in f"\n{text}")
    older = text.removeprefix(LINT_OFF).removeprefix(title)
    return (LINT_OFF + title + new + older).rstrip("\n") + "\n"
