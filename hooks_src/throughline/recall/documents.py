"""Records, messages and episodes in the one form that is searched."""

from __future__ import annotations

import zlib

from ..base.secrets import redact
from ..base.words import terms
from ..memory.episodes import FOLD
from ..memory.transcript import FORGOTTEN
from . import gate

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from ..memory.episodes import Episode
    from ..memory.project import Project
    from ..memory.record import Record
    from ..memory.transcript import Message

#: A key is the start of its source's range plus a number, so messages in a row have keys in a row.
SPAN = 1 << 48
MESSAGES = 0
EPISODES = SPAN
RECORDS = 2 * SPAN
SOURCES = (MESSAGES, EPISODES, RECORDS)

_LONGEST_TEXT = 100_000
_LONGEST_TITLE = 2000
#: A longer message is a paste, whose sentences are not the user's own questions.
_LONGEST_TYPED = 2000
_MOST_LINKS = 20
#: Fields that keep the books, and say nothing of a record's subject.
_UNSEARCHED = ("recorded", "status", "date", "source", "pin", "parent", "supersedes", "level")
_GIST_FIELDS = ("chosen", "why", "cause", "accept")
_UNFOLLOWED_LINKS = ("supersedes", "restores", "parent")


class Doc:
    """The defaults are on the class, so that the index stores only what a document sets."""

    kind = "message"
    id = ""
    title = ""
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

    def analyse(self) -> None:
        """Fill in `terms`."""
        stated, asked = [self.text], []
        if self.source == MESSAGES and len(self.text) < _LONGEST_TYPED:
            sentences = _without_look_backs(self.text.removeprefix(self.title))
            stated = [sentence for sentence in sentences if not sentence.endswith("?")]
            asked = [sentence for sentence in sentences if sentence.endswith("?")]
        lines = ([self.title, self._name()], stated, asked)
        self.terms = "\n".join(" ".join(terms(" ".join(texts))) for texts in lines)

    def _name(self) -> str:
        """A record's id as a term; or its file's name, where that says more than the title."""
        if not self.is_record:
            return ""
        prefix, _, number = self.id.partition("-")
        if number.isdecimal():
            return f"{prefix.lower()}{int(number)}"
        return "" if set(terms(self.id)) <= set(terms(self.title)) else self.id


def source_of(key: int) -> int:
    return key - key % SPAN


def episode_key(kind: str, number: int) -> int:
    """Episodes have the even keys. A digest has the odd one after its last episode's."""
    place = 2 * number + 1 if kind == "digest" else 2 * number
    return EPISODES + place % SPAN


def of_message(message: Message) -> Doc:
    text = "" if message.text == FORGOTTEN else _both_ends(message.text)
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


def of_records(project: Project) -> list[Doc]:
    links: dict[int, list[int]] = {}
    for edge in project.records.edges():
        if edge.record and edge.link not in _UNFOLLOWED_LINKS:
            start, end = _record_key(edge.source), _record_key(edge.record)
            links.setdefault(start, []).append(end)
            links.setdefault(end, []).append(start)
    docs = [of_record(record) for record in project.records.of()]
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
    return Doc(
        _record_key(record),
        title=redact(record.title[:_LONGEST_TITLE]),
        text=redact(_both_ends("\n".join([*fields, record.body]).strip())),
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


def _without_look_backs(text: str) -> list[str]:
    """A text's sentences. An earlier asking of a question is no answer to it, and is left out."""
    return [sentence for sentence in gate.sentences(text) if not gate.only_asks(sentence)]


def _both_ends(text: str) -> str:
    half = _LONGEST_TEXT // 2
    return text if len(text) <= _LONGEST_TEXT else f"{text[:half]}\n{text[-half:]}"
