"""A three-way merge of a memory file: by record, and within a record by field or item."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable

from ..project.kinds import BLOCKING, Kind
from . import reader, render
from .checklist import CHECKBOX
from .headings import headings
from .labels import field_in
from .markdown import BULLET, HEADING, mask

#: Opens the conflict that is left round one record.
OURS = "<<<<<<< ours"
#: A version of a file in pieces: each is a name that holds across versions, and a text.
_Pieces = list[tuple[str, str]]
#: Fields of which each line is a value of its own.
_LISTS = (*BLOCKING, "rejected", "accept")


class Conflict(Exception):
    """Both sides changed the same thing, each in its own way."""


def by_record(kind: Kind, base: str, ours: str, theirs: str) -> str:
    """A ledger. A record that cannot be merged stays whole on each side of git's markers."""
    merged = _merge([_records(kind, text) for text in (base, ours, theirs)], _merge_record, True)
    text = "\n\n".join(merged) + "\n"
    # A record also takes a status from a heading above it, and the order is ours.
    was, here, there, now = (_group_statuses(kind, each) for each in (base, ours, theirs, text))
    for name, status in now.items():
        expected = here if name in here and here[name] != was.get(name) else {**here, **there}
        if status != expected.get(name, status):
            raise Conflict
    return text


def by_item(base: str, ours: str, theirs: str) -> str:
    """One record, a plan or a list."""
    return "\n".join(_merge([_items(text) for text in (base, ours, theirs)], _give_up, False))


def _merge_record(base: str, ours: str, theirs: str) -> str:
    try:
        return by_item(base, ours, theirs) if ours and theirs else _give_up()
    except Conflict:
        return "\n".join(filter(None, [OURS, ours, "=======", theirs, ">>>>>>> theirs"]))


def _give_up(*_versions: str) -> str:
    raise Conflict


def _merge(versions: list[_Pieces], both: Callable[..., str], keep_twins: bool) -> list[str]:
    """`both` merges a piece that both sides changed. A new piece follows the one that it did."""
    base, ours, theirs = _by_name(versions, keep_twins)
    # A piece that each side reworded has a new name on each, and would come out twice.
    is_gone = base.keys() - ours.keys() - theirs.keys()
    if is_gone and ours.keys() - {*base, *theirs} and theirs.keys() - {*base, *ours}:
        raise Conflict
    # Each piece of theirs that we lack, under the last one before it that we have.
    following: dict[str, list[str]] = {}
    anchor = ""
    for name in theirs:
        if name in ours:
            anchor = name
        else:
            following.setdefault(anchor, []).append(name)
    merged = []
    for name in [one for own in ("", *ours) for one in (own, *following.get(own, ()))]:
        was, here, there = (version.get(name, "") for version in (base, ours, theirs))
        # An item that has only gained or lost the blank line above it has not changed.
        if there.strip() in (was.strip(), here.strip()):
            merged.append(here)
        else:
            merged.append(there if here.strip() == was.strip() else both(was, here, there))
    return [text for text in merged if text]


def _by_name(versions: list[_Pieces], keep_twins: bool) -> list[dict[str, str]]:
    """Pieces that share a name within a version go by their text, and then by their order."""
    counts = [Counter(name for name, _ in pieces) for pieces in versions]
    shared = {name for count in counts for name in count if count[name] > 1}
    if keep_twins:
        # So do two typed records with one title, each new on its side.
        new = counts[1].keys() & counts[2].keys() - counts[0].keys()
        shared |= {name for name in new if name.startswith("typed ")}
    found = []
    for pieces in versions:
        named, seen = {}, Counter[str]()
        for name, text in pieces:
            name = text if name in shared else name
            seen[name] += 1
            named[f"{seen[name]} {name}"] = text
        found.append(named)
    return found


def _cut(lines: list[str], starts: dict[int, str]) -> _Pieces:
    """The pieces that start at these indexes, under these names."""
    order = sorted({0, *starts})
    spans = zip(order, [*order[1:], len(lines)])
    return [(starts.get(start, "top"), "\n".join(lines[start:end])) for start, end in spans]


def _records(kind: Kind, text: str) -> _Pieces:
    """Each record, and each heading between records with what stands below it."""
    lines = text.split("\n")
    starts = {head.at: lines[head.at] for head in headings(lines, mask(lines)[0]) if head.at}
    for record in reader.read_ledger(text, kind, "")[0]:
        for at in range(record.line - 1, record.end):
            starts.pop(at, None)
        # Not by its id, which two may share and `check --fix` changes.
        name = record.uid or f"typed {record.date} {record.title}"
        starts[render.start_of(lines, record.line - 1)] = name
    return [(name, piece.strip("\n")) for name, piece in _cut(lines, starts)]


def _group_statuses(kind: Kind, text: str) -> dict[str, str]:
    records = [] if OURS in text else reader.read_ledger(text, kind, "")[0]
    return {record.uid or f"{record.id} {record.title}": record.implied for record in records}


def _items(text: str) -> _Pieces:
    """Each heading, field, item and paragraph, with the blank lines above it."""
    lines = text.rstrip("\n").split("\n")
    starts, after_last = {}, 0
    for at, (line, hidden) in enumerate(zip(lines, mask(lines)[0])):
        if not line.strip():
            continue
        name = "" if hidden else _item_name(line, at)
        opens_paragraph = at > after_last and not hidden and not line[0].isspace()
        if name or opens_paragraph:
            starts[after_last] = name or line
        after_last = at + 1
    return _cut(lines, starts)


def _item_name(line: str, at: int) -> str:
    """What stays the same when an item is ticked or a field is set; "" for a line that runs on."""
    if box := re.match(CHECKBOX, line):
        return box["text"]
    if HEADING.match(line):
        return line if at else "title"
    field = "" if line[0].isspace() else field_in(line)
    if field and field not in _LISTS:
        return field
    if plan := re.search(r"\]\((plans/[^)]+)\)", line):
        return plan[1]
    return line if field or line[0] == "|" or (re.match(BULLET, line) and line[0] != " ") else ""
