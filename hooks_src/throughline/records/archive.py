"""Moving the journal's past years out of it."""

from __future__ import annotations

import time
from functools import partial

from ..base.secrets import redact
from ..project.kinds import KINDS
from ..project.project import Project
from . import cutting, render, store, writer

_JOURNAL = KINDS["journal"]


def archive(project: Project) -> dict[str, int]:
    """Move the journal's entries of each past year to a file of their own, and count them."""
    with project.writing():
        project.reload()
        lines, this_year = cutting.lines_of(project, _JOURNAL.ledger), time.strftime("%Y")
        entries = [e for e in store.load(project).of("journal") if "" < e.date[:4] < this_year]
        entries = [e for e in entries if writer.home_of(project, e) == _JOURNAL.ledger]
        by_home: dict[str, list[str]] = {}
        for entry in reversed(entries):
            home = f"{_JOURNAL.folder}/PROJECT_LOG-{entry.date[:4]}.md"
            by_home.setdefault(home, []).append(redact(cutting.text_of(lines, entry)))
        # The archives come first, so that a kill leaves an entry in two places and not in none.
        for home, blocks in by_home.items():
            writer.rewrite(project, home, partial(_with_entries, blocks))
        if entries:
            writer.rewrite(project, _JOURNAL.ledger, lambda _: cutting.without(lines, entries))
    return {home: len(blocks) for home, blocks in by_home.items()}


def _with_entries(blocks: list[str], text: str) -> str:
    """A year's archive, with the entries that it lacks added on top."""
    new = [block for block in blocks if f"\n{block}\n" not in f"\n{text}"]
    return render.on_top(text, _JOURNAL, "\n\n".join(new))
