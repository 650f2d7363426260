"""Records, messages and episodes in the one form that is searched."""

from __future__ import annotations

import zlib

from ..base.words import terms
from ..memory import episodes, transcript
from . import gate

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from ..memory.project import Project
    from ..memory.record import Record


#: A key is the start of its source's range plus a number, so messages in a row have keys in a row.
SPAN = 1 << 48
MESSAGES, EPISODES, RECORDS = SOURCES = (0, SPAN, 2 * SPAN)
_LONGEST = 100_000
_UNSAID = ("recorded", "status", "date", "source", "pin", "parent", "supersedes", "level")


class Doc:
    """`terms` has three lines: of the title, of what is stated, and of what is only asked."""

    kind, id, title, text, path, when, session, status, terms = "message", *[""] * 8
    msg: int | None = None
    #: The transcript that `msg` counts in, where a record names one.
    clone = ""
    #: What a pointer quotes after the title, where that is not the passage that matched.
    gist = ""
    #: Paths that it names in fields; the keys of its successors, and of the records one hop off.
    files: Iterable[str] = ()
    successors: Iterable[int] = ()
    links: Iterable[int] = ()

    def __init__(self, key: int, **facts: Any) -> None:
        self.key = key
        vars(self).update(facts)

    @property
    def source(self) -> int:
        return self.key - self.key % SPAN

    def _name(self) -> str:
        """A record's id as a term; or its file's name, where that says more than the title."""
        if self.source != RECORDS:
            return ""
        prefix, _, number = self.id.partition("-")
        if number.isdecimal():
            return f"{prefix.lower()}{int(number)}"
        return "" if set(terms(self.id)) <= set(terms(self.title)) else self.id

    def analysed(self) -> Doc:
        stated = [self.text]
        asked: list[str] = []
        if self.source == MESSAGES and len(self.text) < 2000:
            stated = []
            for sentence in gate.sentences(self.text.removeprefix(self.title)):
                # An earlier asking of a question is no answer to it.
                if not gate.only_asks(sentence):
                    (asked if sentence.endswith("?") else stated).append(sentence)
        parts = ([self.title, self._name()], stated, asked)
        self.terms = "\n".join(" ".join(terms(" ".join(part))) for part in parts)
        return self


def _bounded(text: str) -> str:
    half = _LONGEST // 2
    return text if len(text) <= _LONGEST else f"{text[:half]}\n{text[-half:]}"


def of_message(message: transcript.Message) -> Doc:
    text = "" if message.text == transcript.FORGOTTEN else _bounded(message.text)
    # A leading label, such as a speaker's name or "Billing:", serves as a title.
    label, colon, _ = text[:24].partition(": ")
    title = label if colon and len(label.split()) < 3 else ""
    facts = {"msg": message.number, "when": message.when, "session": message.session}
    return Doc(message.number % SPAN, title=title, text=text, **facts)


def episode_key(number: int, digest: bool) -> int:
    return EPISODES + (2 * number + digest) % SPAN


def of_episode(entry: dict[str, Any]) -> Doc:
    kind, number, digest = entry["kind"], entry["n"], entry["kind"] == "digest"
    asked = [s for s in gate.sentences(entry["request"]) if not gate.only_asks(s)]
    lines = [entry["closing"], " ".join(entry["files"]), *entry["commands"]]
    return Doc(
        episode_key(number, digest),
        kind=kind,
        id=f"digest {number - episodes.FOLD + 1}-{number}" if digest else f"episode {number}",
        title="" if entry.get("looked_back") else " ".join(asked),
        text="" if entry.get("looked_back") else "\n".join(filter(None, lines)),
        msg=None if digest else next(iter(entry["msgs"]), None),
        **{name: entry[name] for name in ("when", "session", "files")},
    )


def of_records(project: Project) -> list[Doc]:
    """A record's key follows from its content, so an edit replaces just that record."""
    from ..base.secrets import redact
    from ..memory.store import edges

    def key(record: Record) -> int:
        name = f"{record.path} {record.id} {record.uid}".encode("utf-8", "replace")
        content = zlib.crc32(record.text.encode("utf-8", "replace"))
        return RECORDS + (zlib.crc32(name) % 65536 << 32) + content

    links: dict[int, list[int]] = {}
    for edge in edges(project):
        if edge.record and edge.link not in ("supersedes", "restores", "parent"):
            links.setdefault(key(edge.source), []).append(key(edge.record))
            links.setdefault(key(edge.record), []).append(key(edge.source))
    docs = []
    for record in project.records.of():
        fields = [
            f"{name.capitalize()}: {value}"
            for name, values in record.fields.items()
            for value in values
            if name not in _UNSAID and not record.foreign
        ]
        summed_up = record.number or record.foreign
        gist = (record.get(name) for name in ("chosen", "why", "cause", "accept") if summed_up)
        doc = Doc(
            key(record),
            title=redact(record.title[:2000]),
            text=redact(_bounded("\n".join([*fields, record.body]).strip())),
            gist=redact("; ".join(t for t in gist if t.lower() not in record.title.lower())[:2000]),
            when=record.date,
            files=record.globs(),
            successors=[key(later) for later in record.successors],
            links=links.get(key(record), [])[:20],
            **{
                name: getattr(record, name)
                for name in ("kind", "id", "path", "status", "msg", "clone")
            },
        )
        docs.append(doc)
    return docs
