"""What the user said that may be meant to last, and that nobody has recorded or dismissed.

Each entry is in the user's own words, and as private as the transcript that it comes from.
"""

from __future__ import annotations

import os
import time

from ..base import files, jsonio
from ..base.secrets import redact
from ..base.text import clip, one_line
from ..base.words import EVERYDAY, terms, words
from ..project.derived import stamp
from ..project.project import INBOX, Project
from ..project.table import Derived
from . import repeats

# `typing` takes too long to load at every start and Stop.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    #: `msg`, `text` and `date`; `why`, which is "asked", "promised", "repeated" or "answered";
    #: `closed` once it is dismissed or recorded, so that it does not come back; and `older`, the
    #: digests of the records that were like it already, and that it may well reverse.
    #: A repeat adds its `phrases`, the strongest as `phrase`, with its `score` and `sessions`,
    #: and the `weight` of its wording.
    Entry = dict[str, Any]

RECORDING_KINDS = ("decision", "lesson", "requirement", "failure", "fact", "runbook")
REQUESTS = ("asked", "promised")
DAYS_KEPT = 30
_LONGEST_TEXT, _LONGEST_QUESTION = 400, 100
_MOST_ENTRIES = 200
#: A record says the same as an entry if its title has this share of the entry's terms.
_SHARED = 0.6
#: Words that make a sentence a request, and say nothing of what is asked.
_FRAMING = terms("remember forget rule future forward note mind sure make told said asked")
#: The key of the row with the records' quotes. No term can be mistaken for it.
_QUOTES = " quotes"


class Inbox:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._path = project.shared(INBOX)
        self._lock = files.Locked(project.shared("_raw/.inbox.lock"), wait=0.5)

    def waiting(self, *whys: str) -> Iterator[Entry]:
        """The open entries, or those with these reasons: the newest first, repeats by score."""
        entries = self._entries()[::-1] if self._project.keeps_transcript else []
        for entry in sorted(entries, key=_score, reverse=True):
            if not entry["closed"] and (not whys or entry["why"] in whys):
                if self._records_of(entry["text"]) <= {*entry.get("older", ())}:
                    yield entry

    def add(self, msg: int, text: str, why: str) -> None:
        """It takes the place of an earlier entry that says the same, even a closed one."""
        new = _entry(msg, text, why)
        new["older"] = sorted(self._records_of(new["text"]))
        with self._lock:
            entries = self._entries()
            if not any(each["msg"] == msg and each["text"] == new["text"] for each in entries):
                self._save([*(e for e in entries if _key(e["text"]) != _key(new["text"])), new])

    def add_answers(self, msg: int, text: str) -> None:
        """Each line of `text` is "[asked: QUESTION] ANSWER"."""
        for line in f"\n{redact(text)}".split("\n[asked: ")[1:]:
            question, _, answer = line.partition("] ")
            self.add(msg, f"[asked: {clip(question, _LONGEST_QUESTION)}] {answer}", "answered")

    def add_repeats(self, msg: int, session: str, text: str) -> None:
        """Log a message's instructions, and add those that other sessions have had too."""
        log = repeats.Instructions(self._project)
        if repeated := log.note(msg, session, redact(text)):
            with self._lock:
                entries = self._entries()
                for clause in repeated:
                    entries = _with_repeat(entries, msg, clause)
                self._save([e for e in entries if e["closed"] or _score(e) >= log.needed])

    def close(self, numbers: list[int], texts: list[str] | None = None) -> list[Entry]:
        """Close and return these messages' entries, or those of them with these texts."""
        with self._lock:
            entries = self._entries()
            closing = [e for e in entries if e["msg"] in numbers and not e["closed"]]
            closing = [e for e in closing if texts is None or e["text"] in texts]
            for entry in closing:
                entry["closed"] = True
            if closing:
                self._save(entries)
        return closing

    def close_recorded(self, numbers: list[int], written: str, is_meant: bool) -> None:
        """Close the requests of these messages that `written` records.

        For a lone one a shared word is enough, or that the writing `is_meant` for it. Each of
        several needs most of the words that tell it from the others.
        """
        asked = [e for e in self._entries() if e["msg"] in numbers and e["why"] in REQUESTS]
        keys, found = {entry["text"]: _key(entry["text"]) for entry in asked}, set(terms(written))
        recorded = []
        for text, key in keys.items():
            own = key.difference(*(other for other in keys.values() if other is not key))
            is_lone = len(keys) == 1 and (is_meant or own & found)
            if is_lone or len(own & found) > len(own - found):
                recorded.append(text)
        self.close(numbers, recorded)

    def forget(self, msg: int) -> None:
        """Leave no word of a message."""
        with self._lock:
            for path in (self._path, self._project.shared(repeats.LOG)):
                rows = _rows(path)
                if any(row["msg"] == msg for row in rows):
                    _write(path, [row for row in rows if row["msg"] != msg])

    def _records_of(self, text: str) -> set[str]:
        """The digests of the records that quote these words, or plainly say the same."""
        version = stamp(self._project, RECORDING_KINDS)
        table = Derived(self._project, "recorded", version, _index_of_records)
        spoken, key = f" {' '.join(words(text))} ", _key(text)
        shared: dict[str, int] = {}
        for digest in (digest for term in key for digest in table.get(term, ())):
            shared[digest] = shared.get(digest, 0) + 1
        needed = max(min(2, len(key)), _SHARED * len(key))
        found = {digest for digest, count in shared.items() if count >= needed}
        return found | {
            d for d, quote in table.get(_QUOTES, ()) if quote in spoken or spoken in quote
        }

    def _entries(self) -> list[Entry]:
        oldest = time.strftime("%Y-%m-%d", time.localtime(time.time() - DAYS_KEPT * 86400))
        whole = [
            row for row in _rows(self._path) if row.keys() >= {"text", "date", "why", "closed"}
        ]
        return [entry for entry in whole if entry["closed"] or entry["date"] >= oldest]

    def _save(self, entries: list[Entry]) -> None:
        _write(self._path, entries[-_MOST_ENTRIES:])


def _entry(msg: int, text: str, why: str) -> Entry:
    text = clip(one_line(redact(text)), _LONGEST_TEXT)
    return {
        "msg": msg,
        "text": text,
        "date": time.strftime("%Y-%m-%d"),
        "why": why,
        "closed": False,
    }


def _score(entry: Entry) -> float:
    """What the user asked for or answered needs no score, and outranks any."""
    return float(entry.get("score", "inf"))


def _phrases(entry: Entry) -> list[str]:
    """A repeat stores them, as there may be many to look through. An answer stands for no other."""
    return (
        [] if entry["why"] == "answered" else entry.get("phrases") or repeats.phrases(entry["text"])
    )


def _with_repeat(entries: list[Entry], msg: int, clause: repeats.Clause) -> list[Entry]:
    """One entry stands for all the wordings of an instruction, and quotes the plainest."""
    own = repeats.phrases(clause.sentence)
    new = _entry(msg, clause.sentence, "repeated") | {"weight": clause.weight}
    new.update(phrase=clause.phrase, phrases=own, score=clause.score, sessions=clause.sessions)
    same = [e for e in entries if e.get("phrase") in own or clause.phrase in _phrases(e)]
    for old in same:
        if old["closed"] or (_score(old) > clause.score and old.get("phrase") != clause.phrase):
            old.update(date=new["date"], sessions=max(clause.sessions, old.get("sessions", 1)))
            return entries
        if clause.phrase in _phrases(old) and old["weight"] > new["weight"]:
            new.update({name: old[name] for name in ("msg", "text", "weight", "phrases")})
    return [*(entry for entry in entries if entry not in same), new]


def _key(text: str) -> set[str]:
    """The terms that tell an instruction from others, however it was worded."""
    found = set(terms(text)).difference(_FRAMING)
    return found - EVERYDAY if len(found - EVERYDAY) >= 2 else found


def _index_of_records(project: Project) -> dict[str, Any]:
    """By term, the digests of the records with it in their title; and each record's quotes."""
    from ..records import store

    index: dict[str, list[Any]] = {_QUOTES: []}
    for record in store.load(project).of(*RECORDING_KINDS):
        quotes = filter(None, map(words, record.all("quote")))
        index[_QUOTES] += [(record.digest, f" {' '.join(quote)} ") for quote in quotes]
        if record.is_rule or record.kind not in ("decision", "lesson"):
            for term in set(terms(f"{record.title} {record.get('chosen')}")):
                index.setdefault(term, []).append(record.digest)
    return index


def _rows(path: str) -> list[Entry]:
    rows = map(jsonio.loads_object, filter(None, files.read_text(path).split("\n")))
    return [row for row in rows if "msg" in row]


def _write(path: str, rows: list[Entry]) -> None:
    files.write(path, "".join(f"{jsonio.dumps(row)}\n" for row in rows))
    os.chmod(path, 0o600)
