"""`PROJECT_LOG.md`: reading an entry's parts, and moving past years to `archive/`."""

from __future__ import annotations

import re
import time

from ..base.secrets import redact
from ..base.text import one_line
from . import writer
from .kinds import KINDS
from .markdown import sections
from .project import Project
from .record import Record

_KIND = KINDS["journal"]


def part(record: Record, name: str) -> str:
    """A field or, as people also type it, the text under a label or heading that starts so."""
    labelled = {**sections(record.text), **{key: record.get(key) for key in record.fields}}
    found = (text for label, text in labelled.items() if label.partition(" ")[0] == name)
    return redact(one_line(record.get(name) or next(found, "")))


def archive(project: Project) -> dict[str, int]:
    """Move each past year's entries to its own file, and count them by file."""
    moved: dict[str, list[str]] = {}

    def change(text: str) -> str:
        project.reload()
        lines = text.split("\n")
        gone: set[int] = set()
        for entry in reversed(project.records.of("journal")):
            year = entry.date[:4]
            if writer.home_of(project, entry) == _KIND.ledger and "" < year < time.strftime("%Y"):
                start = entry.line - 1
                start -= bool(start and re.fullmatch(r"<!-- \w{6} -->", lines[start - 1]))
                home = f"{_KIND.folder}/PROJECT_LOG-{year}.md"
                moved.setdefault(home, []).append("\n".join(lines[start : entry.end]))
                gone.update(range(start, entry.end + (lines[entry.end : entry.end + 1] == [""])))
        # The archives come first, so that a kill leaves an entry in two places and not in none.
        for home, entries in moved.items():
            _file(project, home, [redact(entry) for entry in entries])
        kept = "\n".join(line for at, line in enumerate(lines) if at not in gone)
        return kept.rstrip("\n") + "\n"

    this_year = time.strftime("%Y")
    dated = (e for e in project.records.of("journal") if "" < e.date[:4] < this_year)
    if any(writer.home_of(project, entry) == _KIND.ledger for entry in dated):
        writer.rewrite(project, _KIND.ledger, change)
    return {home: len(entries) for home, entries in moved.items()}


def _file(project: Project, home: str, entries: list[str]) -> None:
    def change(text: str) -> str:
        title = f"# Project log, {home[-7:-3]}\n\n"
        new = "".join(f"{entry}\n\n" for entry in entries if f"\n{entry}\n" not in f"\n{text}")
        return (title + new + text.removeprefix(title)).rstrip("\n") + "\n"

    writer.rewrite(project, home, change)
