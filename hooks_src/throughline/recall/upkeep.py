"""Looking after recall's stores: removing a forgotten message, and their health for `doctor`."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from contextlib import closing
from typing import Any

from ..base import Refusal, files, jsonio
from ..base.text import words
from ..memory import session as sessions
from ..memory.episodes import FOLD, Episodes
from ..memory.project import Project
from ..memory.transcript import FORGOTTEN, Message
from . import index
from .documents import episode_key
from .semantic import switch
from .semantic.meaning import Embedder

_NO_CODES = {"python3", "sqlite3", "base64", "sha256", "oauth2", "x86_64"}


def forget(project: Project, message: Message) -> None:
    """`message` is what the transcript held before it was blanked."""
    earlier = (e for _, e in Episodes(project).read() if _came_before(e, message))
    quotes = _quoting(message.text, (text for episode in earlier for text in _texts(episode)))

    def draws_on_it(episode: dict[str, Any]) -> bool:
        return message.number in episode["msgs"] or any(map(quotes, _texts(episode)))

    keys = [message.number]
    for number in Episodes(project).remove(draws_on_it):
        keys += [episode_key(number, False), episode_key(number + -number % FOLD, True)]
    for session in sessions.recent(project):
        state = jsonio.loads(session.peek().dumps())
        if _scrubbed(state, quotes) != state or session.id == message.session:
            session.restore(_scrubbed(jsonio.loads(session.open().dumps()), quotes))
            if message.number in session.turn.messages:
                session.turn.commands = []
            session.save()
    for checkout in index.checkouts(project):
        # FTS5 keeps the words of a deleted row, so the whole index goes.
        index.discard(checkout)
        if os.path.exists(checkout.path(switch.VECTORS)):
            with files.Locked(checkout.path(switch.LOCK), 60):
                _drop_vectors(checkout, keys)


def _drop_vectors(project: Project, keys: list[int]) -> None:
    try:
        db = index.connect(project.path(switch.VECTORS), 10)
        try:
            db.execute(f"DELETE FROM vectors WHERE key IN ({','.join(map(str, keys))})")
        finally:
            db.close()
    except Exception:  # noqa: BLE001
        index.discard(project, switch.VECTORS)


def _texts(episode: dict[str, Any]) -> list[str]:
    return [episode["request"], episode["closing"], *episode["commands"]]


def _came_before(episode: dict[str, Any], message: Message) -> bool:
    last = max(episode["msgs"], default=0)
    ended = (episode["when"], last) < (message.when, message.number)
    return bool(ended) and message.number not in episode["msgs"]


def _quoting(text: str, earlier: Iterable[str]) -> Callable[[str], bool]:
    """A test for four of the message's words in a row, or one that looks like a code.

    Episodes cannot be rebuilt, so wording that was in use `earlier` is no sign of this message.
    """
    span = min(4, len(words(text)))

    def marks(text: str) -> set[str]:
        said = words(text)
        codes = {word for word in said if len(word) > 5 and any(map(str.isdigit, word))}
        runs = {" ".join(said[at : at + span]) for at in range(len(said) - span + 1)}
        return codes - _NO_CODES | (runs if len(text) > 11 else set())

    own = marks(text) if span and text != FORGOTTEN else set()
    for other in earlier:
        own -= marks(other)
    return lambda other: not own.isdisjoint(marks(other))


def _scrubbed(value: Any, quotes: Callable[[str], bool]) -> Any:
    if isinstance(value, dict):
        return {key: _scrubbed(item, quotes) for key, item in value.items() if not quotes(key)}
    if isinstance(value, list):
        return [_scrubbed(item, quotes) for item in value]
    return FORGOTTEN if isinstance(value, str) and quotes(value) else value


def health(project: Project) -> list[tuple[bool, str]]:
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
    setting = switch.setting(project)
    if not setting:
        return True, "Search by meaning is off. `semantic enable` turns it on."
    try:
        with Embedder(setting, 10) as embed:
            embed(["Is it working?"])
    except (Refusal, OSError) as error:
        remedy = "Recall falls back on keywords; `semantic disable` turns it off"
        return False, f"Search by meaning is broken: {error}. {remedy}."
    return True, f"Search by meaning is on, with {setting['model']}."
