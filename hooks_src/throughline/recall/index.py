"""Which documents have a term: from a checkout's SQLite FTS5 index or, failing that, a scan.

The index is derived. Whatever is wrong with it, it is discarded and built again.
"""

from __future__ import annotations

import os
import time
import zlib

from ..base import files, jsonio
from ..history.episodes import Episodes
from ..history.transcript import Transcript
from ..project.project import Project
from . import documents
from .documents import EPISODES, MESSAGES, RECORDS, SOURCES, SPAN, Doc

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from collections.abc import Iterable, Iterator, Sequence
    from typing import Any

NAME = ".cache/recall.db"
#: Of a common term, only this many of the newest uses are followed up.
MOST_POSTINGS = 1500
_MOST_LONGER_TERMS = 4
#: However long the records took to read, this many go in, or a large index would never fill.
_LEAST_RECORDS = 1000
#: So many bytes of new messages or episodes go in too, however busy the machine is.
_LEAST_BYTES = 32_000
_EPISODE_BYTES_SCANNED = 4_000_000
_FINGERPRINT_BYTES = 65536
#: SQLite's words for faults that a new index would have too.
_FAULTS_ELSEWHERE = ("locked", "readonly", "unable to open", "no such module", "is full", "I/O")

_VERSION = 2
#: `mark` is a checksum of the terms, which ties a vector to them. `facts` are the `Doc` as JSON.
_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS docs(key INTEGER PRIMARY KEY, mark INTEGER, terms TEXT, facts TEXT);
CREATE TABLE IF NOT EXISTS state(one INTEGER PRIMARY KEY, json TEXT);
CREATE VIRTUAL TABLE IF NOT EXISTS fts USING
    fts5(terms, content='', detail=none, columnsize=0, tokenize=ascii);
CREATE VIRTUAL TABLE IF NOT EXISTS vocabulary USING fts5vocab(fts, row);
PRAGMA user_version={_VERSION};
"""
_MATCHING = "FROM fts WHERE fts MATCH ? AND rowid >= ? AND rowid < ?"


class Postings:
    """How many documents have some terms, and the keys of the newest of them."""

    def __init__(self, count: int, keys: list[int]) -> None:
        self.count, self.keys = count, keys


class Index:
    def __init__(self, project: Project, deadline: float, sources: Sequence[int] = SOURCES) -> None:
        """Open the index and bring these `sources` up to date, as far as the time allows."""
        self._sources = sources
        self._project, self._deadline = project, deadline
        self._transcript, self._episodes = Transcript(project), Episodes(project)
        #: Whether all that exists can be found.
        self.complete = True
        self._open()
        try:
            self._read_state()
            if self._history_was_rewritten():
                # A new file is much quicker than taking a long transcript out of this one.
                self.db.close()
                discard(project)
                self._open()
                self._read_state()
            self._update()
        except BaseException:
            self.db.close()
            raise

    def __enter__(self) -> Index:  # noqa: PYI034
        return self

    def __exit__(self, *error: object) -> None:
        self.db.close()

    def totals(self, source: int) -> tuple[int, int]:
        """How many documents a source has, and the length of all their terms."""
        count, size = self._state.get(f"total {source}", (0, 0))
        return count, size

    def postings(self, source: int, *terms: str) -> Postings:
        """The documents of a source that have all these terms."""
        values = (" AND ".join(f'"{term}"' for term in terms), source, source + SPAN)
        newest = f"SELECT rowid {_MATCHING} ORDER BY rowid DESC LIMIT {MOST_POSTINGS}"
        keys = [key for (key,) in self.db.execute(newest, values)]
        if len(keys) < MOST_POSTINGS:
            return Postings(len(keys), keys)
        return Postings(self._value(f"SELECT count(*) {_MATCHING}", *values), keys)

    def longer(self, term: str) -> list[str]:
        """Terms that start with this one."""
        ask = "SELECT term FROM vocabulary WHERE term > ? AND term < ? LIMIT ?"
        rows = self.db.execute(ask, (term, term + "\uffff", _MOST_LONGER_TERMS))
        return [longer for (longer,) in rows]

    def docs(self, keys: Iterable[int]) -> dict[int, Doc]:
        listed = ",".join(str(int(key)) for key in keys)
        rows = self.db.execute(f"SELECT key, terms, facts FROM docs WHERE key IN ({listed})")
        return {key: Doc(terms=terms, **jsonio.loads(facts)) for key, terms, facts in rows}

    def _open(self) -> None:
        wait = min(20.0, (self._deadline - time.monotonic()) / 4)
        self.db = connect(self._project.path(NAME), wait)

    def _value(self, query: str, *values: object) -> Any:
        row = self.db.execute(query, values).fetchone()
        return row[0] if row else None

    def _read_state(self) -> None:
        version = self._value("PRAGMA user_version")
        if version == 0:
            self.db.executescript(_SCHEMA)
        elif version != _VERSION:
            raise ValueError("the index is of another version")
        # Deferred, so that an index that is up to date can be read where it cannot be written.
        self.db.execute("BEGIN")
        self._saved_state = self._value("SELECT json FROM state")
        self._state: dict[str, Any] = jsonio.loads(self._saved_state or "{}")

    def _history_was_rewritten(self) -> bool:
        """Whether the part of a file that was read has changed, where it should only have grown."""
        for source, path in ((MESSAGES, self._transcript.path), (EPISODES, self._episodes.path)):
            offset, fingerprint = self._progress(source)
            if offset and fingerprint != _fingerprint(path, offset):
                return True
        return False

    def _progress(self, source: int) -> tuple[int, int]:
        """How far a source's file has been read, and its fingerprint up to there."""
        offset, fingerprint = self._state.get(f"read {source}", (0, 0))
        return offset, fingerprint

    def _update(self) -> None:
        stamp = documents.written_stamp(self._project)
        if self._state.get("records") != stamp:
            self._update_records()
            self._state["records"] = stamp if self.complete else ""
        offset, _ = self._progress(MESSAGES)
        if MESSAGES in self._sources and offset < self._transcript.size():
            said = ((m.end, documents.of_message(m)) for m in self._transcript.messages(offset))
            self._extend(MESSAGES, self._transcript.path, said)
        offset, _ = self._progress(EPISODES)
        if EPISODES in self._sources and offset < self._episodes.size():
            noted = ((end, documents.of_episode(e)) for end, e in self._episodes.read(offset))
            self._extend(EPISODES, self._episodes.path, noted)
        state = jsonio.dumps(self._state)
        if state != self._saved_state:
            self.db.execute("REPLACE INTO state VALUES (1, ?)", (state,))
        self.db.execute("COMMIT")

    def _in_time(self) -> bool:
        if time.monotonic() >= self._deadline:
            self.complete = False
        return self.complete

    def _update_records(self) -> None:
        missing = {doc.key: doc for doc in documents.of_written(self._project)}
        outdated = []
        for key, facts in self.db.execute("SELECT key, facts FROM docs WHERE key >= ?", (RECORDS,)):
            if key in missing and jsonio.dumps(missing[key]) == facts:
                del missing[key]
            else:
                outdated.append(key)
        for key in outdated:
            self._delete(key)
        for count, key in enumerate(sorted(missing)):
            if count < _LEAST_RECORDS or self._in_time():
                self._insert(missing[key])

    def _extend(self, source: int, path: str, docs: Iterator[tuple[int, Doc]]) -> None:
        """Add documents, each of which comes with the offset in `path` at which it ends."""
        highest = "SELECT max(key) FROM docs WHERE key >= ? AND key < ?"
        last_key = self._value(highest, source, source + SPAN) or -1
        start, _ = self._progress(source)
        offset = 0
        for end, doc in docs:
            if end - start > _LEAST_BYTES and not self._in_time():
                break
            if doc.key <= last_key:
                self._delete(doc.key)
            self._insert(doc)
            offset, last_key = end, max(last_key, doc.key)
        if offset:
            self._state[f"read {source}"] = (offset, _fingerprint(path, offset))

    def _insert(self, doc: Doc) -> None:
        # Before the analysis, as the terms have a column of their own.
        facts = jsonio.dumps(doc)
        doc.analyse()
        mark = zlib.crc32(doc.terms.encode()) if doc.terms.strip() else None
        self.db.execute("INSERT INTO docs VALUES (?, ?, ?, ?)", (doc.key, mark, doc.terms, facts))
        self.db.execute("INSERT INTO fts(rowid, terms) VALUES (?, ?)", (doc.key, doc.terms))
        self._add_to_totals(doc.source, 1, len(doc.terms))

    def _delete(self, key: int) -> None:
        terms = self._value("SELECT terms FROM docs WHERE key = ?", key)
        if terms is not None:
            self.db.execute(
                "INSERT INTO fts(fts, rowid, terms) VALUES ('delete', ?, ?)", (key, terms)
            )
            self.db.execute("DELETE FROM docs WHERE key = ?", (key,))
            self._add_to_totals(documents.source_of(key), -1, -len(terms))

    def _add_to_totals(self, source: int, more_docs: int, more_size: int) -> None:
        count, size = self.totals(source)
        self._state[f"total {source}"] = (count + more_docs, size + more_size)


class Scan:
    """Stands in for `Index` for one question, by reading the files, the newest part first."""

    def __init__(self, project: Project, wanted: set[str], deadline: float) -> None:
        """Keep the records, and whatever else has one of the `wanted` terms."""
        self.complete = True
        self._docs: dict[int, Doc] = {}
        #: By source and term, the keys of the documents that have it.
        self._keys: dict[tuple[int, str], list[int]] = {}
        self._totals = dict.fromkeys(SOURCES, (0, 0))
        prefixes = tuple(term for term in wanted if len(term) > 3)
        newer = None
        for doc in _newest_first(project):
            if time.monotonic() > deadline:
                self.complete = False
                break
            doc.analyse()
            count, size = self._totals[doc.source]
            self._totals[doc.source] = (count + 1, size + len(doc.terms))
            found = {t for t in doc.terms.split() if t in wanted or t.startswith(prefixes)}
            lists = [self._keys.setdefault((doc.source, term), []) for term in found]
            for keys in lists:
                keys.append(doc.key)
            if doc.is_written or any(len(keys) <= MOST_POSTINGS for keys in lists):
                self._docs[doc.key] = doc
                # The next message may hold the answer to this one.
                if newer:
                    self._docs[newer.key] = newer
            newer = doc

    def totals(self, source: int) -> tuple[int, int]:
        return self._totals[source]

    def postings(self, source: int, *terms: str) -> Postings:
        keys = set.intersection(*(set(self._keys.get((source, term), ())) for term in terms))
        return Postings(len(keys), sorted(keys, reverse=True)[:MOST_POSTINGS])

    def longer(self, term: str) -> list[str]:
        found = {other for _, other in self._keys if other.startswith(term) and other != term}
        return sorted(found)[:_MOST_LONGER_TERMS]

    def docs(self, keys: Iterable[int]) -> dict[int, Doc]:
        return {key: self._docs[key] for key in keys if key in self._docs}


def connect(path: str, wait: float) -> sqlite3.Connection:
    if not os.path.exists(path):
        # Made here, so that only its owner can read it.
        files.append(path, b"")
    # The C module has all that is needed, and the `sqlite3` package is slow to load.
    driver = __import__("_sqlite3")
    db: sqlite3.Connection = driver.connect(path, timeout=wait, isolation_level=None)
    db.executescript("PRAGMA synchronous=OFF; PRAGMA secure_delete=ON; PRAGMA temp_store=MEMORY")
    return db


def discard(project: Project, name: str = NAME) -> None:
    for suffix in ("-journal", ""):
        files.remove(project.path(name + suffix))


def discard_if_at_fault(project: Project, error: Exception, name: str = NAME) -> bool:
    """Discard a database, unless the fault lies elsewhere. Say whether a new one is worth a try."""
    if isinstance(error, (OSError, ImportError)):
        return False
    if any(sign in str(error) for sign in _FAULTS_ELSEWHERE):
        return False
    try:
        discard(project, name)
    except OSError:
        return False
    return True


def checkouts(project: Project) -> list[Project]:
    """The project in each worktree of the clone: each has an index of its own."""
    found = [Project(root) for root in project.roots()]
    for other in found:
        # A branch from before the install has no settings, but may still hold the ignored files.
        if not other.settings:
            other.memory_dir = project.memory_dir
    return found


def health(project: Project) -> tuple[bool, str]:
    """For `doctor`: whether the index is well, and a sentence on it."""
    from contextlib import closing

    try:
        import sqlite3

        with closing(sqlite3.connect(":memory:")) as db:
            db.execute("CREATE VIRTUAL TABLE probe USING fts5(text)")
    except Exception:  # noqa: BLE001
        return False, "This Python has no SQLite FTS5, so recall scans, slowly. Use one that has."
    path = project.path(NAME)
    existing = filter(os.path.exists, (path, os.path.dirname(path)))
    if not all(os.access(place, os.W_OK) for place in existing):
        return False, f"Recall cannot write {path}, so it scans, slowly. Make it writable."
    if not os.path.exists(path):
        return True, "The recall index is not built yet. The first look-back builds it."
    if damage := _damage(path):
        remedy = "Run `recall ANYTHING` to rebuild it"
        return False, f"The recall index is corrupt ({damage}). {remedy}."
    return True, "The recall index is sound."


def _damage(path: str) -> str:
    from contextlib import closing

    try:
        with closing(connect(path, 2)) as db:
            (verdict,) = db.execute("PRAGMA quick_check(1)").fetchone()
    except Exception as error:  # noqa: BLE001
        return "" if "locked" in str(error) else str(error)
    return "" if verdict == "ok" else str(verdict)[:60]


def _newest_first(project: Project) -> Iterator[Doc]:
    yield from documents.of_written(project)
    yield from map(documents.of_message, Transcript(project).backwards())
    episodes = Episodes(project)
    noted = (entry for _, entry in episodes.read(episodes.size() - _EPISODE_BYTES_SCANNED))
    yield from reversed({doc.key: doc for doc in map(documents.of_episode, noted)}.values())


def _fingerprint(path: str, offset: int) -> int:
    """A value that changes if the file is replaced, or the text just before `offset` changes."""
    if not os.path.exists(path):
        return 0
    with open(path, "rb") as file:
        start = file.seek(max(0, offset - _FINGERPRINT_BYTES))
        return zlib.crc32(file.read(offset - start)) + os.fstat(file.fileno()).st_ino
