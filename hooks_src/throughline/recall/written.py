"""The records, and all other text in the memory and among the ADRs, as documents."""

from __future__ import annotations

import re
from collections.abc import Iterator
from hashlib import blake2b
from itertools import permutations

from ..base import VENDORED, files
from ..base.secrets import redact
from ..base.text import both_ends
from ..base.words import terms
from ..project.kinds import GUIDES, KINDS
from ..project.project import Project
from ..records import adr, store
from ..records.markdown import COMMENT, HEADING, mask
from ..records.record import Record
from .documents import PROSE, READ_AT_EACH_END, RECORDS, Doc

_LONGEST_TITLE, _LONGEST_PASSAGE = 2000, 1500
_MOST_LINKS = 20
#: Fields that keep the books, and say nothing of a record's subject.
_UNSEARCHED = ("recorded", "status", "date", "source", "pin", "parent", "supersedes", "level")
_COPIED = ("kind", "id", "path", "status", "msg", "clone")
_GIST_FIELDS = ("chosen", "why", "cause", "accept")
_UNFOLLOWED_LINKS = ("supersedes", "restores", "parent")
#: The pages that come with Throughline. They tell how to work, and not what this project decided.
_MANUALS = (*GUIDES, "INDEX.md", "STATECHART.md")
#: Those, and the pages that come with their headings, to be filled in.
_OURS = (*_MANUALS, "CURRENT_STATE.md", "BUILD_TRACKER.md", *(k.ledger for k in KINDS.values()))
#: How the paragraph opens that every CURRENT_STATE.md starts out with.
_LEGEND = "E0 described"


def documents(project: Project, pages: list[str]) -> list[Doc]:
    """The records, and each passage that is in none. `pages` are from the memory's folder."""
    records = store.load(project)
    docs = {record: of_record(record) for record in records.of()}
    for edge in records.edges():
        if edge.record and edge.link not in _UNFOLLOWED_LINKS:
            for start, end in permutations((edge.source, edge.record)):
                if end.status not in ("superseded", "rejected"):
                    docs[start].links = [*docs[start].links, docs[end].key][:_MOST_LINKS]
    taken: dict[str, set[int]] = {}
    for record in docs:
        taken.setdefault(record.path, set()).update(range(record.line - 1, record.end))
    found = list(docs.values())
    names = dict.fromkeys(adr.paths(project), "") | {f"{project.memory_dir}/{n}": n for n in pages}
    for path, name in names.items():
        try:
            text = files.read_text(project.path(name)) if name else adr.text_of(project, path)
        except OSError:
            # `check` names what cannot be read.
            continue
        in_records = taken.get(path, ())
        spare = ["" if at in in_records else line for at, line in enumerate(text.split("\n"))]
        found += _of_prose(path, spare, name) if any(spare) else []
    return found


def of_record(record: Record) -> Doc:
    """A record without its links, which only all the records together can tell."""
    searched = {} if record.foreign else record.fields
    fields = [
        f"{name.capitalize()}: {value}"
        for name, values in searched.items()
        for value in values
        if name not in _UNSEARCHED
    ]
    summed_up = (record.get(name) for name in _GIST_FIELDS if record.number or record.foreign)
    gist = "; ".join(value for value in summed_up if value.lower() not in record.title.lower())
    return Doc(
        _key_of(record),
        title=redact(record.title[:_LONGEST_TITLE]),
        alias=_alias(record),
        text=_searched("\n".join([*fields, record.body]).strip()),
        gist=redact(gist[:_LONGEST_TITLE]),
        when=record.date,
        files=record.globs(),
        successors=[_key_of(later) for later in record.successors],
        **{name: getattr(record, name) for name in _COPIED},
    )


def _alias(record: Record) -> str:
    """A record's id as one term, and the words of its name that its title lacks."""
    prefix, _, number = record.id.partition("-")
    found = [f"{prefix.lower()}{int(number)}"] if number.isdecimal() else []
    name = "" if found else record.id
    if record.foreign and record.line == 1:
        name = adr.file_stem(record.path).replace(record.id, "").lstrip("0123456789") or name
    known = set(terms(record.title))
    return " ".join(found + [word for word in name.split("-") if not known >= set(terms(word))])


def _of_prose(path: str, lines: list[str], name: str) -> Iterator[Doc]:
    for count, (heading, line, text) in enumerate(_passages(lines, bool(name) and name in _OURS)):
        # A ledger opens by saying how to add to it.
        if not (text.startswith(_LEGEND) or (count == 0 and VENDORED in text)):
            yield Doc(
                PROSE + _digest(path, heading, text),
                kind="manual" if name in _MANUALS else "note",
                id=f"{path.rpartition('/')[2]}:{line}",
                title=redact(heading[:_LONGEST_TITLE]),
                text=_searched(text),
                path=path,
            )


def _passages(lines: list[str], is_ours: bool) -> list[tuple[str, int, str]]:
    """Each paragraph, list item and table row: the heading above it, its line and its text.

    A heading with no text right below it is a passage too, unless the page came with it.
    """
    hidden, _ = mask(lines)
    found: list[tuple[str, int, str]] = []
    heading, goes_on = "", False
    for at, line in enumerate(lines):
        # A comment that ends in the middle of a line hides only its own part.
        shown = (line.partition("-->")[2] if hidden[at] == COMMENT else line).strip()
        if not shown.strip("|-:=*_`~ "):
            goes_on = False
        elif not hidden[at] and (match := HEADING.match(line)):
            heading, goes_on = match[2].strip("# "), False
            below = next(filter(str.strip, lines[at + 1 : at + 5]), "#")
            came_with_page = is_ours and (len(match[1]) == 1 or len(heading.split()) <= 2)
            if below.startswith("#") and not came_with_page:
                found.append((heading, at + 1, ""))
        elif goes_on and len(found[-1][2]) < _LONGEST_PASSAGE and not _is_item(line):
            found[-1] = (heading, found[-1][1], f"{found[-1][2]} {shown}")
        else:
            found.append((heading, at + 1, shown.lstrip("-*+| ")))
            goes_on = True
    return found


def _is_item(line: str) -> bool:
    return bool(re.match(r"[-*+] |\||\d+\. ", line))


def _searched(text: str) -> str:
    return redact(both_ends(text, READ_AT_EACH_END, READ_AT_EACH_END))


def _key_of(record: Record) -> int:
    return RECORDS + _digest(record.path, record.id, record.uid, record.text)


def _digest(*texts: str) -> int:
    """A number below `SPAN` that changes with the texts, so that an edit replaces one document."""
    return int(blake2b(ascii(texts).encode(), digest_size=6).hexdigest(), 16)
