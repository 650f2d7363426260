"""What `doctor` says of recall. Nothing is repaired here."""

from __future__ import annotations

import os
from contextlib import closing

from ..base import Refusal
from ..memory.project import Project
from . import index, semantic
from .embedding import Embedder


def report(project: Project) -> list[tuple[bool, str]]:
    return [_index(project), _semantic(project)]


def _index(project: Project) -> tuple[bool, str]:
    try:
        import sqlite3

        with closing(sqlite3.connect(":memory:")) as db:
            db.execute("CREATE VIRTUAL TABLE probe USING fts5(text)")
    except Exception:  # noqa: BLE001
        return False, "This Python has no SQLite FTS5, so recall scans, slowly. Use one that has."
    path = project.path(index.NAME)
    if not all(os.access(p, os.W_OK) for p in (path, os.path.dirname(path)) if os.path.exists(p)):
        return False, f"Recall cannot write {path}, so it scans, slowly. Make it writable."
    if not os.path.exists(path):
        return True, "The recall index is not built yet. The first look-back builds it."
    if damage := _damage(path):
        return (
            False,
            f"The recall index is corrupt ({damage}). Run `recall ANYTHING` to rebuild it.",
        )
    return True, "The recall index is sound."


def _damage(path: str) -> str:
    try:
        with closing(index.connect(path, 2)) as db:
            return str(db.execute("PRAGMA quick_check(1)").fetchone()[0]).removeprefix("ok")[:60]
    except Exception as error:  # noqa: BLE001
        return "" if "locked" in str(error) else str(error)


def _semantic(project: Project) -> tuple[bool, str]:
    setting = semantic.setting(project)
    if not setting:
        return True, "Search by meaning is off. `semantic enable` turns it on."
    try:
        with Embedder(setting, 10) as embed:
            embed(["Is it working?"])
    except (Refusal, OSError) as error:
        remedy = "Recall falls back on keywords; `semantic disable` turns it off"
        return False, f"Search by meaning is broken: {error}. {remedy}."
    return True, f"Search by meaning is on, with {setting['model']}."
