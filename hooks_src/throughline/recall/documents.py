"""Records, other prose, messages and episodes in the one form that is searched."""

from __future__ import annotations

import os
import zlib

from ..base import VENDORED, files
from ..base.secrets import redact
from ..base.text import both_ends
from ..base.words import terms
from ..history.episodes import FOLD
from ..history.transcript import FORGOTTEN
from ..project import derived, kinds
from ..project.kinds import GUIDES
from ..records import store
from . import gate

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import Any

    from ..history.episodes import Episode
    from ..history.transcript import Message
    from ..project.project import Project
    from ..records.record import Record

#: A key is the start of its source's range plus a number, so messages in a row have keys in a row.
SPAN = 1 << 48
MESSAGES = 0
EPISODES = SPAN
RECORDS = 2 * SPAN
#: What is written in the memory and is in no record.
PROSE = 3 * SPAN
SOURCES = (MESSAGES, EPISODES, RECORDS, PROSE)

_LONGEST_TEXT = 100_000
_LONGEST_TITLE = 2000
#: A longer message is a paste, whose sentences are not the user's own questions.
_LONGEST_TYPED = 2000
_MOST_LINKS = 20
#: Fields that keep the books, and say nothing of a record's subject.
_UNSEARCHED = ("recorded", "status", "date", "source", "pin", "parent", "supersedes", "level")
_GIST_FIELDS = ("chosen", "why", "cause", "accept")
_UNFOLLOWED_LINKS = ("supersedes", "restores", "parent")
#: A field that holds what is not settled, with or without a question mark.
_OPEN_QUESTION = "Open: "
#: The pages that come with Throughline. They tell how to work, and not what this project decided.
_MANUALS = (*GUIDES, "INDEX.md", "STATECHART.md")
_LEDGERS = [kind.ledger for kind in kinds.KINDS.values() if kind.ledger]
#: The pages that come with their headings, to be filled in.
_FORMS = ("CURRENT_STATE.md", "BUILD_TRACKER.md", *_LEDGERS)
#: How the paragraph opens that every CURRENT_STATE.md starts out with.
_LEGEND = "E0 described"
_TEXT_SUFFIXES = (*kinds.PROSE_SUFFIXES, ".txt", ".org")
_LONGEST_PASSAGE = 1500


class Doc:
    """The defaults are on the class, so that the index stores only what a document sets."""

    kind = "message"
    id = ""
    title = ""
    #: The words of an ADR's file name that its title lacks.
    alias = ""
    text = ""
    path = ""
    when = ""
    session = ""
    status = ""
    msg: int | None = None
    #: The transcript that `msg` counts in, where a record names one.
    clone = ""
    #: What a pointer quotes after the title, where that is not the passage that matched.
    gist = ""
    #: The paths and patterns that it lists apart from its text.
    files: Sequence[str] = ()
    #: The keys of the records that replace it, and of those that are one link away.
    successors: Sequence[int] = ()
    links: Sequence[int] = ()
    #: Three lines: the terms of the title, of what is stated, and of what is only asked.
    terms = ""

    def __init__(self, key: int, **facts: Any) -> None:
        self.key = key
        vars(self).update(facts)

    @property
    def source(self) -> int:
        return source_of(self.key)

    @property
    def is_record(self) -> bool:
        return self.source == RECORDS

    @property
    def is_written(self) -> bool:
        """Whether it is from the memory's files, and not from a conversation."""
        return self.source >= RECORDS

    def analyse(self) -> None:
        """Fill in `terms`."""
        stated = [self.text]
        asked: list[str] = []
        if self.source == MESSAGES and len(self.text) < _LONGEST_TYPED:
            stated, asked = _stated_and_asked(
                _without_look_backs(self.text.removeprefix(self.title))
            )
        elif self.source != MESSAGES and ("?" in self.text or _OPEN_QUESTION in self.text):
            stated, asked = _stated_and_asked(gate.sentences(self.text))
        lines = ([self.title, self._name()], stated, asked)
        self.terms = "\n".join(" ".join(terms(" ".join(texts))) for texts in lines)

    def _name(self) -> str:
        """A record's id as a term, and what its name says beyond its title."""
        if not self.is_record:
            return ""
        prefix, _, number = self.id.partition("-")
        if number.isdecimal():
            return f"{prefix.lower()}{int(number)} {self.alias}"
        return self.alias or _beyond(self.id, self.title)


def source_of(key: int) -> int:
    return key - key % SPAN


def episode_key(kind: str, number: int) -> int:
    """Episodes have the even keys. A digest has the odd one after its last episode's."""
    place = 2 * number + 1 if kind == "digest" else 2 * number
    return EPISODES + place % SPAN


def of_message(message: Message) -> Doc:
    text = "" if message.text == FORGOTTEN else _searched_part(message.text)
    # A leading label, such as a speaker's name or "Billing:", serves as a title.
    label, colon, _ = text[:24].partition(": ")
    return Doc(
        MESSAGES + message.number % SPAN,
        title=label if colon and len(label.split()) < 3 else "",
        text=text,
        msg=message.number,
        when=message.when,
        session=message.session,
    )


def of_episode(episode: Episode) -> Doc:
    kind, number = episode["kind"], episode["n"]
    doc = Doc(
        episode_key(kind, number),
        kind=kind,
        when=episode["when"],
        session=episode["session"],
        files=episode["files"],
    )
    if kind == "digest":
        doc.id = f"digest {number - FOLD + 1}-{number}"
    else:
        doc.id = f"episode {number}"
        doc.msg = next(iter(episode["msgs"]), None)
    if not episode["looked_back"]:
        doc.title = " ".join(_without_look_backs(episode["request"]))
        lines = [episode["closing"], " ".join(episode["files"]), *episode["commands"]]
        doc.text = "\n".join(filter(None, lines))
    return doc


def written_stamp(project: Project) -> str:
    """A value that changes with any text that `of_written` reads."""
    return derived.stamp(project, ("decision",), tuple(_pages(project)))


def of_written(project: Project) -> list[Doc]:
    """The records, and each passage of the same files and of the other pages that is in none."""
    from ..records import adr

    taken: dict[str, set[int]] = {}
    for record in store.load(project).of():
        taken.setdefault(record.path, set()).update(range(record.line - 1, record.end))
    docs = of_records(project)
    pages = {f"{project.memory_dir}/{name}": name for name in _pages(project)}
    for path in dict.fromkeys([*pages, *adr.paths(project)]):
        try:
            own = pages.get(path)
            text = files.read_text(project.path(own)) if own else adr.text_of(project, path)
        except OSError:
            # `check` names what cannot be read.
            continue
        in_records = taken.get(path, set())
        spare = ["" if at in in_records else line for at, line in enumerate(text.split("\n"))]
        if any(spare):
            docs += _of_prose(path, spare, own or "")
    return docs


def of_records(project: Project) -> list[Doc]:
    links: dict[int, list[int]] = {}
    for edge in store.load(project).edges():
        if edge.record and edge.link not in _UNFOLLOWED_LINKS:
            start, end = _record_key(edge.source), _record_key(edge.record)
            links.setdefault(start, []).append(end)
            links.setdefault(end, []).append(start)
    docs = [of_record(record) for record in store.load(project).of()]
    for doc in docs:
        doc.links = links.get(doc.key, [])[:_MOST_LINKS]
    return docs


def of_record(record: Record) -> Doc:
    """A record without its links, which only all the records together can tell."""
    fields = [
        f"{name.capitalize()}: {value}"
        for name, values in record.fields.items()
        for value in values
        if name not in _UNSEARCHED and not record.foreign
    ]
    doc = Doc(
        _record_key(record),
        title=redact(record.title[:_LONGEST_TITLE]),
        text=redact(_searched_part("\n".join([*fields, record.body]).strip())),
        gist=redact(_gist(record)[:_LONGEST_TITLE]),
        when=record.date,
        files=record.globs(),
        successors=[_record_key(later) for later in record.successors],
        kind=record.kind,
        id=record.id,
        path=record.path,
        status=record.status,
        msg=record.msg,
        clone=record.clone,
    )
    if record.foreign and record.line == 1:
        name = record.path.rpartition("/")[2].rpartition(".")[0].replace(record.id, "")
        doc.alias = _beyond(name.lstrip("0123456789"), record.title)
    return doc


def _pages(project: Project) -> list[str]:
    """The memory's files of text that are neither derived nor private, from its folder."""
    found, written = [], derived.written_names(project)
    folders = [""]
    # The list grows as it is walked.
    for folder in folders:
        try:
            entries = list(os.scandir(project.path(folder)))
        except OSError:
            continue
        for entry in entries:
            if entry.name.startswith(".") or not (folder or entry.name in written):
                continue
            if entry.is_dir(follow_symlinks=False):
                folders.append(f"{folder}{entry.name}/")
            elif entry.name.lower().endswith(_TEXT_SUFFIXES) and entry.is_file():
                found.append(folder + entry.name)
    return sorted(found)


def _of_prose(path: str, lines: list[str], name_in_memory: str) -> Iterator[Doc]:
    is_manual = name_in_memory in _MANUALS
    is_ours = is_manual or name_in_memory in _FORMS
    for count, (heading, line, text) in enumerate(_passages(lines, is_ours)):
        # A ledger opens by saying how to add to it.
        if text.startswith(_LEGEND) or (count == 0 and VENDORED in text):
            continue
        name = zlib.crc32(path.encode("utf-8", "replace"))
        content = zlib.crc32(f"{heading}\n{text}".encode("utf-8", "replace"))
        yield Doc(
            PROSE + ((name & 0xFFFF) << 32) + content,
            kind="manual" if is_manual else "note",
            id=f"{path.rpartition('/')[2]}:{line}",
            title=redact(heading[:_LONGEST_TITLE]),
            text=redact(_searched_part(text)),
            path=path,
        )


def _passages(lines: list[str], is_ours: bool) -> list[tuple[str, int, str]]:
    """Each paragraph, list item and table row: the heading above it, its line and its text.

    A heading with no text right below it is a passage too, unless the page came with it.
    """
    from ..records.markdown import COMMENT, HEADING, mask

    hidden, _ = mask(lines)
    found: list[tuple[str, int, str]] = []
    heading, goes_on = "", False
    for at, line in enumerate(lines):
        shown = line.strip()
        if hidden[at] == COMMENT:
            # A comment that ends in the middle of a line hides only its own part.
            shown = shown.partition("-->")[2].strip()
        if not shown.strip("|-:=*_`~ "):
            goes_on = False
        elif not hidden[at] and (match := HEADING.match(line)):
            heading, goes_on = match[2].strip("# "), False
            below = next((other for other in lines[at + 1 : at + 5] if other.strip()), "#")
            came_with_page = is_ours and (len(match[1]) == 1 or len(heading.split()) <= 2)
            if below.startswith("#") and not came_with_page:
                found.append((heading, at + 1, ""))
        else:
            is_item = line.startswith(("- ", "* ", "+ ", "|")) or line.partition(". ")[0].isdigit()
            if goes_on and not is_item and len(found[-1][2]) < _LONGEST_PASSAGE:
                found[-1] = (heading, found[-1][1], f"{found[-1][2]} {shown}")
            else:
                found.append((heading, at + 1, shown.lstrip("-*+| ")))
            goes_on = True
    return found


def _beyond(name: str, title: str) -> str:
    """The words of a name that a title lacks."""
    known = set(terms(title))
    return " ".join(word for word in name.split("-") if not known.issuperset(terms(word)))


def _record_key(record: Record) -> int:
    """16 bits from its name and 32 from its content, so that an edit replaces just that record."""
    name = zlib.crc32(f"{record.path} {record.id} {record.uid}".encode("utf-8", "replace"))
    content = zlib.crc32(record.text.encode("utf-8", "replace"))
    return RECORDS + ((name & 0xFFFF) << 32) + content


def _gist(record: Record) -> str:
    """The fields that sum up a numbered record or an ADR, less what its title already says."""
    if not (record.number or record.foreign):
        return ""
    values = (record.get(name) for name in _GIST_FIELDS)
    return "; ".join(value for value in values if value.lower() not in record.title.lower())


def _stated_and_asked(sentences: list[str]) -> tuple[list[str], list[str]]:
    stated: list[str] = []
    asked: list[str] = []
    for sentence in sentences:
        asks = sentence.endswith("?") or sentence.startswith(_OPEN_QUESTION)
        (asked if asks else stated).append(sentence)
    return stated, asked


def _without_look_backs(text: str) -> list[str]:
    """A text's sentences. An earlier asking of a question is no answer to it, and is left out."""
    return [sentence for sentence in gate.sentences(text) if not gate.only_asks(sentence)]


def _searched_part(text: str) -> str:
    return both_ends(text, _LONGEST_TEXT // 2, _LONGEST_TEXT // 2)
