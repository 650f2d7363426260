"""The SQLite FTS5 index of one checkout. Whatever is wrong with it, it is rebuilt."""

from __future__ import annotations

import os
import sys
import time
import zlib
from collections.abc import Iterable
from itertools import chain

from ..base import files, jsonio
from ..memory import derived, kinds
from ..memory.episodes import Episodes
from ..memory.project import Project
from ..memory.transcript import Transcript
from . import documents
from .documents import EPISODES, MESSAGES, RECORDS, SOURCES, SPAN, Doc

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from collections.abc import Iterator
    from typing import Any


NAME = ".cache/recall.db"
#: Of a common term, only this many of the newest uses are followed up.
MOST_POSTINGS = 1500
_VERSION = 1
_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS docs(key INTEGER PRIMARY KEY, mark INTEGER, terms TEXT, facts TEXT);
CREATE TABLE IF NOT EXISTS state(one INTEGER PRIMARY KEY, json TEXT);
CREATE VIRTUAL TABLE IF NOT EXISTS fts USING
    fts5(terms, content='', detail=none, columnsize=0, tokenize=ascii);
CREATE VIRTUAL TABLE IF NOT EXISTS vocabulary USING fts5vocab(fts, row);
PRAGMA user_version={_VERSION};
"""


def _driver() -> Any:
    """SQLite's C module. The `sqlite3` package, and the `functools` that the C module loads just
    for a cache that is in C too, would together cost most of an interpreter's start."""
    if "functools" in sys.modules:
        return __import__("_sqlite3")
    cached = __import__("_functools")._lru_cache_wrapper
    stand_in: Any = type(sys)("functools")
    stand_in.lru_cache = lambda size: lambda function: cached(function, size, False, tuple)
    sys.modules["functools"] = stand_in
    try:
        return __import__("_sqlite3")
    finally:
        del sys.modules["functools"]


def connect(path: str, wait: float) -> sqlite3.Connection:
    if not os.path.exists(path):
        files.append(path, b"")
    db: sqlite3.Connection = _driver().connect(path, timeout=wait, isolation_level=None)
    db.executescript("PRAGMA synchronous=OFF; PRAGMA secure_delete=ON; PRAGMA temp_store=MEMORY")
    return db


def discard(project: Project, name: str = NAME) -> None:
    for suffix in ("-journal", ""):
        files.remove(project.path(name + suffix))


def mend(project: Project, error: Exception, name: str = NAME) -> bool:
    """Discard the index, unless the fault lies elsewhere. Say whether a new one is worth a try."""
    elsewhere = ("locked", "readonly", "unable to open", "no such module", "is full", "I/O")
    if isinstance(error, (OSError, ImportError)) or any(sign in str(error) for sign in elsewhere):
        return False
    try:
        discard(project, name)
    except OSError:
        return False
    return True


class Index:
    def __init__(self, project: Project, deadline: float) -> None:
        """Open the index and bring it up to date, as far as the time allows."""
        self._project, self._deadline = project, deadline
        self.db = connect(project.path(NAME), min(20.0, (deadline - time.monotonic()) / 4))
        #: Whether all that exists can be found.
        self.complete = True
        try:
            self._update()
        except BaseException:
            self.db.close()
            raise

    def __enter__(self) -> Index:  # noqa: PYI034
        return self

    def __exit__(self, *error: object) -> None:
        self.db.close()

    def _update(self) -> None:
        version = self.db.execute("PRAGMA user_version").fetchone()[0]
        if version not in (0, _VERSION):
            raise ValueError("the index is of another version")
        if not version:
            self.db.executescript(_SCHEMA)
        # Deferred, so that an index that is up to date can be read where it cannot be written.
        self.db.execute("BEGIN")
        saved = "".join(row[0] for row in self.db.execute("SELECT json FROM state"))
        self._state: dict[str, Any] = jsonio.loads(saved or "{}")
        stamp = derived.stamp(self._project, tuple(kinds.KINDS))
        if self._state.get("records") != stamp:
            self._update_records()
            self._state["records"] = stamp if self.complete else ""
        transcript, episodes = Transcript(self._project), Episodes(self._project)
        if (start := self._resume(MESSAGES, transcript.path)) < transcript.size():
            new = ((m.end, documents.of_message(m)) for m in transcript.messages(start))
            self._extend(MESSAGES, transcript.path, new)
        if (start := self._resume(EPISODES, episodes.path)) < episodes.size():
            noted = ((end, documents.of_episode(entry)) for end, entry in episodes.read(start))
            self._extend(EPISODES, episodes.path, noted)
        if jsonio.dumps(self._state) != saved:
            self.db.execute("REPLACE INTO state VALUES (1, ?)", (jsonio.dumps(self._state),))
        self.db.execute("COMMIT")

    def _in_time(self) -> bool:
        self.complete = self.complete and time.monotonic() < self._deadline
        return self.complete

    def _update_records(self) -> None:
        wanted = {doc.key: doc for doc in documents.of_records(self._project)}
        held = self.db.execute("SELECT key, facts FROM docs WHERE key >= ?", (RECORDS,))
        for key, facts in held.fetchall():
            if key in wanted and jsonio.dumps(wanted[key]) == facts:
                del wanted[key]
            else:
                self._delete(key, key)
        # However long the records took to read, each slice gets some of them in.
        for count, key in enumerate(sorted(wanted)):
            if count < 2000 or self._in_time():
                self._insert(wanted[key])

    def _resume(self, source: int, path: str) -> int:
        """Where to go on in a file that only grows. If it was changed instead, start again."""
        offset, mark = self._state.get(f"read {source}", (0, 0))
        if offset and mark != _mark(path, offset):
            self._delete(source, source + SPAN - 1)
            del self._state[f"read {source}"]
            return 0
        return int(offset)

    def _extend(self, source: int, path: str, docs: Iterator[tuple[int, Doc]]) -> None:
        offset, last = 0, self.db.execute(_LAST, (source, source + SPAN)).fetchone()[0] or -1
        for end, doc in docs:
            if not self._in_time():
                break
            if doc.key <= last:
                self._delete(doc.key, doc.key)
            self._insert(doc)
            offset, last = end, max(last, doc.key)
        if offset:
            self._state[f"read {source}"] = (offset, _mark(path, offset))

    def _insert(self, doc: Doc) -> None:
        facts = jsonio.dumps(doc)
        mark = zlib.crc32(doc.terms.encode()) if doc.analysed().terms.strip() else None
        self.db.execute("INSERT INTO docs VALUES (?, ?, ?, ?)", (doc.key, mark, doc.terms, facts))
        self.db.execute("INSERT INTO fts(rowid, terms) VALUES (?, ?)", (doc.key, doc.terms))
        self._count(doc.source, 1, len(doc.terms))

    def _delete(self, low: int, high: int) -> None:
        rows = f"FROM docs WHERE key BETWEEN {low} AND {high}"
        count, size = self.db.execute(f"SELECT count(*), total(length(terms)) {rows}").fetchone()
        self.db.execute(f"INSERT INTO fts(fts, rowid, terms) SELECT 'delete', key, terms {rows}")
        self.db.execute(f"DELETE {rows}")
        self._count(low - low % SPAN, -count, -int(size))

    def _count(self, source: int, docs: int, size: int) -> None:
        before = self.totals(source)
        self._state[f"total {source}"] = (before[0] + docs, before[1] + size)

    def totals(self, source: int) -> tuple[int, int]:
        """How many documents a source has, and the length of all their terms."""
        count, size = self._state.get(f"total {source}", (0, 0))
        return count, size

    def postings(self, source: int, *terms: str) -> tuple[int, list[int]]:
        """About how many of a source's documents have all these terms, and the newest of them."""
        match = " AND ".join(f'"{term}"' for term in terms)
        rows = self.db.execute(_POSTINGS, (match, source, source + SPAN, MOST_POSTINGS))
        keys = [row[0] for row in rows]
        if len(keys) < MOST_POSTINGS:
            return len(keys), keys
        count = "SELECT count(*) FROM fts WHERE fts MATCH ? AND rowid >= ? AND rowid < ?"
        return self.db.execute(count, (match, source, source + SPAN)).fetchone()[0], keys

    def longer(self, term: str) -> list[str]:
        """Terms that start with this one."""
        ask = "SELECT term FROM vocabulary WHERE term > ? AND term < ? LIMIT 4"
        return [row[0] for row in self.db.execute(ask, (term, term + "\uffff"))]

    def docs(self, keys: Iterable[int]) -> dict[int, Doc]:
        listed = ",".join(str(int(key)) for key in keys)
        rows = self.db.execute(f"SELECT key, terms, facts FROM docs WHERE key IN ({listed})")
        return {key: Doc(terms=terms, **jsonio.loads(facts)) for key, terms, facts in rows}


_LAST = "SELECT max(key) FROM docs WHERE key >= ? AND key < ?"
_POSTINGS = (
    "SELECT rowid FROM fts WHERE fts MATCH ? AND rowid >= ? AND rowid < ? "
    "ORDER BY rowid DESC LIMIT ?"
)


def _mark(path: str, offset: int) -> int:
    """A value that changes if the file is replaced, or the text before `offset` changes."""
    if not os.path.exists(path):
        return 0
    with open(path, "rb") as file:
        start = file.seek(max(0, offset - 65536))
        return zlib.crc32(file.read(offset - start)) + os.fstat(file.fileno()).st_ino


def checkouts(project: Project) -> list[Project]:
    """The project in each worktree of the clone: each has an index of its own."""
    found = [Project(root) for root in project.roots()]
    for other in found:
        # A branch from before the install has no settings, but may still hold the ignored files.
        other.memory_dir = other.memory_dir if other.settings else project.memory_dir
    return found


class Scan:
    def __init__(self, project: Project, wanted: set[str], deadline: float) -> None:
        """Keep the records, and whatever else has one of the `wanted` terms."""
        self.complete = True
        self._docs: dict[int, Doc] = {}
        self._keys: dict[tuple[int, str], list[int]] = {}
        self._totals = dict.fromkeys(SOURCES, (0, 0))
        episodes = Episodes(project)
        noted = (entry for _, entry in episodes.read(episodes.size() - 4_000_000))
        stems, later = tuple(term for term in wanted if len(term) > 3), None
        for doc in chain(
            documents.of_records(project),
            map(documents.of_message, Transcript(project).backwards()),
            reversed({doc.key: doc for doc in map(documents.of_episode, noted)}.values()),
        ):
            if time.monotonic() > deadline:
                self.complete = False
                break
            count, size = self._totals[doc.source]
            self._totals[doc.source] = count + 1, size + len(doc.analysed().terms)
            found = {t for t in doc.terms.split() if t in wanted or t.startswith(stems)}
            lists = [self._keys.setdefault((doc.source, term), []) for term in found]
            for keys in lists:
                keys.append(doc.key)
            if doc.source == RECORDS or any(len(keys) <= MOST_POSTINGS for keys in lists):
                self._docs.update({kept.key: kept for kept in (doc, later) if kept})
            later = doc

    def totals(self, source: int) -> tuple[int, int]:
        return self._totals[source]

    def postings(self, source: int, *terms: str) -> tuple[int, list[int]]:
        keys = set.intersection(*(set(self._keys.get((source, term), ())) for term in terms))
        return len(keys), sorted(keys, reverse=True)[:MOST_POSTINGS]

    def longer(self, term: str) -> list[str]:
        return sorted({t for _, t in self._keys if t.startswith(term) and t != term})[:4]

    def docs(self, keys: Iterable[int]) -> dict[int, Doc]:
        return {key: self._docs[key] for key in keys if key in self._docs}
