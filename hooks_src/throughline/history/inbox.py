"""Rules that the user stated and nobody recorded, in the user's own words.

Like the transcript that they come from, they are private. To see that an instruction keeps coming
back, the terms of each one are logged too.
"""

from __future__ import annotations

import os
import time

from ..base import files, jsonio
from ..base.secrets import redact
from ..base.text import clip, words
from ..base.words import EVERYDAY, terms
from ..project.project import INBOX

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypedDict

    from ..project.project import Project
    from ..records.record import Record

    class Entry(TypedDict):
        msg: int
        text: str
        date: str
        #: "asked", "promised" or "repeated".
        why: str
        #: It was dismissed or recorded, and is kept so that it does not come back.
        closed: bool
        #: The digests of the records that were like it already. It may well reverse them.
        older: list[str]


_INSTRUCTIONS = "_raw/instructions.jsonl"
DAYS_KEPT = 30
#: An instruction that has come in this many sessions is taken for a rule.
_SESSIONS = 3
_LONGEST_TEXT = 400
_MOST_ENTRIES = 200
_MOST_NOTED_AT_ONCE = 6
#: Bytes of the log that are searched: about the latest 2,000 instructions.
_SEARCHED = 160_000
#: Words that make a sentence a request, and say nothing of what is asked.
_FRAMING = frozenset(terms("remember forget rule future forward note mind sure make told said"))
RECORDING_KINDS = ("decision", "lesson", "requirement", "failure", "fact", "runbook")


class Inbox:
    def __init__(self, project: Project) -> None:
        self._project = project

    def waiting(self) -> list[Entry]:
        """Those that are not recorded, dismissed or expired, the newest first."""
        if not self._project.keeps_transcript:
            return []
        oldest = time.strftime("%Y-%m-%d", time.localtime(time.time() - DAYS_KEPT * 86400))
        fresh = [each for each in self._entries() if each["date"] >= oldest and not each["closed"]]
        return [e for e in reversed(fresh) if self._records_of(e["text"]) <= {*e.get("older", ())}]

    def add(self, msg: int, text: str, why: str) -> None:
        """It takes the place of an earlier entry that says the same."""
        if not self._project.keeps_transcript:
            return
        text = clip(redact(text), _LONGEST_TEXT)
        entry: Entry = {
            "msg": msg,
            "text": text,
            "date": time.strftime("%Y-%m-%d"),
            "why": why,
            "closed": False,
            "older": sorted(self._records_of(text)),
        }
        with self._locked():
            entries = self._entries()
            alike = [e for e in entries if e["msg"] == msg or _alike(_key(e["text"]), _key(text))]
            # Only a new request reopens what has been closed.
            if any(e["msg"] == msg or (e["closed"] and why == "repeated") for e in alike):
                return
            self._save([*(each for each in entries if each not in alike), entry])

    def close(self, numbers: list[int]) -> list[Entry]:
        """Take these messages' entries off the list, and return them."""
        with self._locked():
            entries = self._entries()
            closing = [each for each in entries if each["msg"] in numbers and not each["closed"]]
            for entry in closing:
                entry["closed"] = True
            if closing:
                self._save(entries)
        return closing

    def close_recorded(self, numbers: list[int]) -> None:
        """Close each of these messages' entries that shares a term with a record made from them."""
        from ..records import store

        made = [
            each for each in store.load(self._project).of(*RECORDING_KINDS) if each.msg in numbers
        ]
        written = {term for record in made for term in terms(record.text)}
        entries = [each for each in self._entries() if each["msg"] in numbers]
        self.close([each["msg"] for each in entries if _key(each["text"]) & written])

    def forget(self, msg: int) -> None:
        """Leave no word of a message."""
        with self._locked():
            for name in (INBOX, _INSTRUCTIONS):
                rows = _rows(files.read_text(self._project.shared(name)))
                if any(row["msg"] == msg for row in rows):
                    kept = [row for row in rows if row["msg"] != msg]
                    files.write(self._project.shared(name), _lines(kept))
        for root in self._project.roots():
            files.remove(f"{root}/{self._project.memory_dir}/.cache/inbox.table")

    def note_instructions(self, msg: int, session: str, instructions: list[str]) -> bool:
        """Log a message's instructions. Say whether one came before and is still unrecorded."""
        earlier, rows, is_repeated = self._latest_instructions(), [], False
        for text in instructions[:_MOST_NOTED_AT_ONCE]:
            key = _key(redact(text))
            if len(key) < 2:
                continue
            rows.append({"msg": msg, "session": session, "terms": sorted(key)})
            sessions = _sessions_with(key, earlier) - {session}
            if not sessions or self._records_of(text):
                continue
            is_repeated = True
            if len(sessions) + 1 >= _SESSIONS:
                self.add(msg, text, "repeated")
        if rows:
            files.append(self._project.shared(_INSTRUCTIONS), _lines(rows).encode())
        return is_repeated

    def _latest_instructions(self) -> list[str]:
        latest = files.read_from(self._project.shared(_INSTRUCTIONS), -_SEARCHED)
        return latest.decode("utf-8", "replace").split("\n")

    def _records_of(self, text: str) -> set[str]:
        """The digests of the records that quote these words, or plainly say the same."""
        from ..records import store

        spoken, key = " ".join(words(text)), _key(text)
        records = store.load(self._project).of(*RECORDING_KINDS)
        return {record.digest for record in records if _says(record, spoken, key)}

    def _entries(self) -> list[Entry]:
        rows = _rows(files.read_text(self._project.shared(INBOX)))
        return [row for row in rows if row.keys() >= {"text", "date", "why", "closed"}]

    def _save(self, entries: list[Entry]) -> None:
        files.write(self._project.shared(INBOX), _lines(entries[-_MOST_ENTRIES:]))
        os.chmod(self._project.shared(INBOX), 0o600)

    def _locked(self) -> files.Locked:
        return files.Locked(self._project.shared("_raw/.inbox.lock"), wait=0.5)


def _key(text: str) -> set[str]:
    """The terms that tell an instruction from others, however it was worded."""
    found = set(terms(text)) - _FRAMING
    telling = found - EVERYDAY
    return telling if len(telling) >= 2 else found


def _alike(one: set[str], other: set[str]) -> bool:
    shared = len(one & other)
    return shared >= 2 and shared >= 0.6 * max(len(one), len(other))


def _says(record: Record, spoken: str, key: set[str]) -> bool:
    for quote in record.all("quote"):
        quoted = " ".join(words(quote))
        if quoted and (f" {quoted} " in f" {spoken} " or spoken in quoted):
            return True
    if record.kind in ("decision", "lesson") and not record.is_rule:
        return False
    shared = len(key.intersection(terms(f"{record.title} {record.get('chosen')}")))
    return shared >= min(2, len(key)) > 0 and shared >= 0.6 * len(key)


def _sessions_with(key: set[str], lines: list[str]) -> set[str]:
    # One that is alike has most of the terms, so it has one of the longer half. Few lines do.
    needles = [jsonio.dumps(term) for term in sorted(key, key=len)[-(len(key) // 2 + 1) :]]
    near = "\n".join(line for line in lines if any(needle in line for needle in needles))
    return {row["session"] for row in _rows(near) if _alike(key, set(row.get("terms", ())))}


def _rows(text: str) -> list[Any]:
    rows = map(jsonio.loads_object, filter(None, text.split("\n")))
    return [row for row in rows if "msg" in row]


def _lines(rows: list[Any]) -> str:
    return "".join(f"{jsonio.dumps(row)}\n" for row in rows)
