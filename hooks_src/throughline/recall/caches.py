"""Recall's two databases, which may be deleted or damaged at any time."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager

from ..base import Refusal, files
from ..project.project import Project
from .documents import EPISODES, MESSAGES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sqlite3 import Connection

INDEX, VECTORS = ".cache/recall.db", ".cache/vectors.db"
#: SQLite has no checksums, so damage could change an answer unnoticed. Each database is therefore
#: left with this time of last change, and one with any other has been written by someone else, or
#: by a process that was killed. Change it whenever the tables or the terms change.
_SEAL = 1_767_312_000
#: Seconds that erasing waits for a search to end.
_PATIENCE = 60


@contextmanager
def database(project: Project, name: str, wait: float) -> Iterator[Connection]:
    """One of the databases, for this process alone: as we last left it, or else empty.

    OSError if it cannot be used.
    """
    path = project.path(name)
    with files.Locked(f"{path}.lock", wait):
        if not os.path.isfile(path) or os.path.getmtime(path) != _SEAL:
            _remove(path)
            # Made here, so that only its owner can read it.
            files.append(path, b"")
        db = connect(path)
        try:
            with closing(db):
                db.executescript("PRAGMA synchronous=OFF; PRAGMA secure_delete=ON")
                yield db
        except db.DatabaseError as error:
            _remove(path)
            raise OSError(error) from None
        finally:
            if os.path.exists(path):
                os.utime(path, (_SEAL, _SEAL))


def connect(path: str = ":memory:") -> Connection:
    # Not every Python has it, and `forget` must work on all.
    try:
        import sqlite3

        with closing(sqlite3.connect(":memory:")) as probe:
            has_fts5 = ("ENABLE_FTS5",) in probe.execute("PRAGMA compile_options")
    except ImportError:
        has_fts5 = False
    if not has_fts5:
        raise Refusal("Recall needs a Python whose sqlite3 module has FTS5. Use one that has it.")
    return sqlite3.connect(path, timeout=0)


def erase(project: Project, messages: Iterable[int], episodes: Iterable[int]) -> None:
    """In every worktree, remove what recall holds of the messages and episodes of these numbers."""
    keys = [(MESSAGES + n,) for n in messages] + [(EPISODES + n,) for n in episodes]
    # FTS5 keeps the words of a deleted row, so the whole index goes.
    erase_all(project, (INDEX,))
    for checkout in _holding(project, VECTORS):
        try:
            with database(checkout, VECTORS, _PATIENCE) as db, db:
                db.executemany("DELETE FROM vectors WHERE key = ?", keys)
        except (OSError, Refusal):
            _remove(checkout.path(VECTORS))


def erase_all(project: Project, names: Iterable[str] = (INDEX, VECTORS)) -> None:
    """In every worktree, remove these databases."""
    for name in names:
        for checkout in _holding(project, name):
            with files.Locked(checkout.path(f"{name}.lock"), _PATIENCE):
                _remove(checkout.path(name))


def health(project: Project) -> tuple[bool, str]:
    """For `doctor`: whether recall can keep an index, and a sentence on it."""
    try:
        with database(project, INDEX, _PATIENCE):
            return True, "Recall can keep its index."
    except Refusal as error:
        return False, str(error)
    except OSError as error:
        return False, f"Recall cannot keep its index ({error}), so it is slow. Make it writable."


def _holding(project: Project, name: str) -> list[Project]:
    """The project in each worktree of the clone that has this database."""
    found = [Project(root) for root in project.roots()]
    for other in found:
        # A branch from before the install has no settings, but may still hold the ignored files.
        if not other.settings:
            other.memory_dir = project.memory_dir
    return [other for other in found if os.path.exists(other.path(name))]


def _remove(path: str) -> None:
    files.remove(f"{path}-journal")
    files.remove(path)
