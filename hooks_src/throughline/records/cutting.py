"""Taking records out of a file, with the comments that belong to them."""

from __future__ import annotations

import re

from ..base import Refusal, files
from ..project.project import Project
from . import render
from .markdown import conflict_line
from .record import Record

#: A comment of one line, which belongs to the record right above it.
_REMARK = rf"(?!{render.OLD_UID_LINE}) *<!--.*--> *"


def lines_of(project: Project, name: str) -> list[str]:
    text = files.read_text(project.path(name))
    if conflict_line(text):
        raise Refusal(f"{project.memory_dir}/{name} has a merge conflict. Run `check --fix` first.")
    return text.split("\n")


def _end_of(lines: list[str], record: Record) -> int:
    """The index after a record, and after the remarks that follow it with no blank line."""
    below = range(record.end, len(lines))
    return next((at for at in below if not re.fullmatch(_REMARK, lines[at])), len(lines))


def text_of(lines: list[str], record: Record) -> str:
    own = "\n".join(lines[record.line - 1 : _end_of(lines, record)]).strip("\n")
    return re.sub(rf"\n *<!-- {record.uid} -->(?:\n(?=\n))?", "", own) if record.uid else own


def without(lines: list[str], records: list[Record]) -> str:
    """A ledger's text without these records, and without the blank line after each."""
    gone: set[int] = set()
    for record in records:
        end = _end_of(lines, record)
        if lines[end : end + 1] == [""]:
            end += 1
        gone.update(range(render.start_of(lines, record.line - 1), end))
    return "\n".join(line for at, line in enumerate(lines) if at not in gone).rstrip("\n") + "\n"
