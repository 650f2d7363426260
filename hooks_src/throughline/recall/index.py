"""Which documents have a term: an SQLite FTS5 index, brought up to date whenever it is opened."""

from __future__ import annotations

import os
import time
import zlib
from collections.abc import Iterable, Iterator

from ..base import jsonio
from ..history.episodes import Episodes
from ..history.transcript import Transcript
from ..project import derived
from ..project.kinds import PROSE_SUFFIXES
from ..project.project import Project
from . import documents
from .documents import EPISODES, MESSAGES, RECORDS, SPAN, Doc

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sqlite3 import Connection

#: Of a common term, only this many of the newest uses are followed up.
MOST_USES = 1500
_MOST_LONGER_TERMS = 4
#: However busy the machine is, so many documents go in, or a large index would never fill.
_LEAST_ADDED = 500

#: `checksum` is that of the terms, and ties a vector to them. `facts` are the `Doc` as JSON.
_SCHEMA = """
CREATE TABLE IF NOT EXISTS docs(key INTEGER PRIMARY KEY, checksum INTEGER, terms TEXT, facts TEXT);
CREATE INDEX IF NOT EXISTS checksums ON docs(key, checksum);
CREATE TABLE IF NOT EXISTS state(name TEXT PRIMARY KEY, value);
CREATE VIRTUAL TABLE IF NOT EXISTS fts USING
    fts5(terms, content='', detail=none, columnsize=0, tokenize=ascii);
CREATE VIRTUAL TABLE IF NOT EXISTS vocabulary USING fts5vocab(fts, row);
"""
_EMPTY = "DELETE FROM docs; DELETE FROM state; INSERT INTO fts(fts) VALUES ('delete-all');"
_MATCHING = "FROM fts WHERE fts MATCH ? AND rowid >= ? AND rowid < ?"


class Index:
    def __init__(self, project: Project, db: Connection) -> None:
        """`db` is in a file or, where that cannot be used, in memory."""
        self._project, self._db = project, db
        db.executescript(_SCHEMA)
        self._state = dict(db.execute("SELECT name, value FROM state"))
        self._deadline, self._added = 0.0, 0
        #: Whether all that exists can be found.
        self.complete = True

    def update(self, seconds: float, with_talk: bool = True) -> Index:
        """Take in what has changed, as far as the time allows."""
        self._deadline = time.monotonic() + seconds
        transcript, episodes = Transcript(self._project), Episodes(self._project)
        logs = {MESSAGES: transcript.path, EPISODES: episodes.path} if with_talk else {}
        if any(self._was_rewritten(source, path) for source, path in logs.items()):
            self._db.executescript(_EMPTY)
            self._state = {}
        before = dict(self._state)
        with self._db:
            self._update_written()
            if with_talk:
                said = transcript.messages(self._read(MESSAGES))
                self._extend(MESSAGES, logs, ((m.end, documents.of_message(m)) for m in said))
                noted = episodes.read(self._read(EPISODES))
                turns = ((end, documents.of_episode(e, self.docs(e["msgs"]))) for end, e in noted)
                self._extend(EPISODES, logs, turns)
            changed = self._state.items() - before.items()
            self._db.executemany("REPLACE INTO state VALUES (?, ?)", changed)
        return self

    def count(self, source: int) -> int:
        ask = "SELECT count(*) FROM docs INDEXED BY checksums WHERE key >= ? AND key < ?"
        return int(self._db.execute(ask, (source, source + SPAN)).fetchone()[0])

    def having(self, source: int, *terms: str) -> tuple[int, list[int]]:
        """How many documents of a source have all these terms, and the keys of the newest."""
        values = (" AND ".join(f'"{term}"' for term in terms), source, source + SPAN)
        newest = f"SELECT rowid {_MATCHING} ORDER BY rowid DESC LIMIT {MOST_USES}"
        keys = [key for (key,) in self._db.execute(newest, values)]
        if len(keys) < MOST_USES:
            return len(keys), keys
        return self._db.execute(f"SELECT count(*) {_MATCHING}", values).fetchone()[0], keys

    def longer(self, term: str) -> list[str]:
        """Terms that start with this one."""
        ask = "SELECT term FROM vocabulary WHERE term > ? AND term < ? LIMIT ?"
        rows = self._db.execute(ask, (term, term + "\uffff", _MOST_LONGER_TERMS))
        return [longer for (longer,) in rows]

    def docs(self, keys: Iterable[int]) -> list[Doc]:
        return list(self._select(f"key IN ({','.join(str(int(key)) for key in keys)})"))

    def newest(self, source: int) -> Iterator[Doc]:
        """A source's documents, the highest key first."""
        return self._select(f"key >= {source} AND key < {source + SPAN} ORDER BY key DESC")

    def checksums(self) -> dict[int, int]:
        """By key, the checksum of each document that says anything."""
        return dict(self._db.execute("SELECT key, checksum FROM docs WHERE checksum NOT NULL"))

    def _select(self, condition: str) -> Iterator[Doc]:
        rows = self._db.execute(f"SELECT terms, facts FROM docs WHERE {condition}")
        return (Doc(terms=terms, **jsonio.loads(facts)) for terms, facts in rows)

    def _update_written(self) -> None:
        pages = _pages(self._project)
        stamp = derived.stamp(self._project, ("decision",), tuple(pages))
        if self._state.get("written") == stamp:
            return
        # Parsing the records is slow to load, and seldom needed.
        from .written import documents as written

        missing = {doc.key: doc for doc in written(self._project, pages)}
        stored = self._db.execute("SELECT key, facts FROM docs WHERE key >= ?", (RECORDS,))
        for key, facts in stored.fetchall():
            if key in missing and jsonio.dumps(vars(missing[key])) == facts:
                del missing[key]
            else:
                self._delete(key)
        for key in sorted(missing):
            if self._has_time():
                self._insert(missing[key])
        self._state["written"] = stamp if self.complete else ""

    def _read(self, source: int) -> int:
        """The offset up to which a source's file has been taken in."""
        return int(self._state.get(f"read {source}", 0))

    def _was_rewritten(self, source: int, path: str) -> bool:
        """Whether any of what was read has changed, in a file that should only have grown."""
        return bool(_file_sum(path, self._read(source)) != self._state.get(f"sum {source}", 0))

    def _extend(self, source: int, logs: dict[int, str], docs: Iterator[tuple[int, Doc]]) -> None:
        """Add documents, each of which comes with the offset in its log at which it ends."""
        offset = 0
        for end, doc in docs:
            if not self._has_time():
                break
            self._delete(doc.key)
            self._insert(doc)
            offset = end
        if offset:
            self._state[f"read {source}"] = offset
            self._state[f"sum {source}"] = _file_sum(logs[source], offset)

    def _has_time(self) -> bool:
        if self._added >= _LEAST_ADDED and time.monotonic() >= self._deadline:
            self.complete = False
        return self.complete

    def _insert(self, doc: Doc) -> None:
        terms = doc.analysed()
        checksum = zlib.crc32(terms.encode()) if terms.strip() else None
        row = (doc.key, checksum, terms, jsonio.dumps(vars(doc)))
        self._db.execute("INSERT INTO docs VALUES (?, ?, ?, ?)", row)
        self._db.execute("INSERT INTO fts(rowid, terms) VALUES (?, ?)", (doc.key, terms))
        self._added += 1

    def _delete(self, key: int) -> None:
        unindex = "INSERT INTO fts(fts, rowid, terms) SELECT 'delete', key, terms FROM docs"
        for statement in (unindex, "DELETE FROM docs"):
            self._db.execute(f"{statement} WHERE key = ?", (key,))


def _pages(project: Project) -> list[str]:
    """The memory's files of text that are neither derived nor private, from its folder."""
    memory, written = project.path(), derived.written_names(project)
    found = list(written)
    for top in (name for name in written if not os.path.islink(f"{memory}/{name}")):
        for folder, _, names in os.walk(f"{memory}/{top}"):
            found += [f"{folder}/{name}"[len(memory) + 1 :].replace(os.sep, "/") for name in names]
    texts = (page for page in found if page.lower().endswith((*PROSE_SUFFIXES, ".txt", ".org")))
    return sorted(page for page in texts if "/." not in page and os.path.isfile(f"{memory}/{page}"))


def _file_sum(path: str, length: int) -> int:
    """Of a file's first `length` bytes."""
    checksum = 0
    if length and os.path.isfile(path):
        with open(path, "rb") as file:
            while chunk := file.read(min(1 << 18, length - file.tell())):
                checksum = zlib.crc32(chunk, checksum)
    return checksum
