"""Removing a forgotten message from what was derived from it."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

from ..base import files
from ..base.text import words
from ..memory import session as sessions
from ..memory.episodes import FOLD, Episodes
from ..memory.project import Project
from ..memory.transcript import FORGOTTEN, Message
from . import index, semantic
from .documents import episode_key


def forget(project: Project, message: Message) -> None:
    """`message` is what the transcript held before it was blanked."""
    quotes = _quoting(message.text)

    def draws_on_it(episode: dict[str, Any]) -> bool:
        texts = [episode["request"], episode["closing"], *episode["commands"]]
        return message.number in episode["msgs"] or any(map(quotes, texts))

    keys = [message.number]
    for number in Episodes(project).remove(draws_on_it):
        keys += [episode_key(number, False), episode_key(number + -number % FOLD, True)]
    for session in sessions.recent(project):
        if _scrubbed(session.peek().data, quotes) != session.data or session.id == message.session:
            session.open().data = _scrubbed(session.data, quotes)
            if session.data.get("turn", {}).get("msg") == message.number:
                session.turn["commands"] = []
            session.save()
    for checkout in index.checkouts(project):
        # FTS5 keeps the words of a deleted row, so the whole index goes.
        index.discard(checkout)
        if os.path.exists(checkout.path(semantic.VECTORS)):
            with files.Locked(checkout.path(semantic.LOCK), 60):
                _drop_vectors(checkout, keys)


def _drop_vectors(project: Project, keys: list[int]) -> None:
    try:
        db = index.connect(project.path(semantic.VECTORS), 10)
        try:
            db.execute(f"DELETE FROM vectors WHERE key IN ({','.join(map(str, keys))})")
        finally:
            db.close()
    except Exception:
        index.discard(project, semantic.VECTORS)


def _quoting(text: str) -> Callable[[str], bool]:
    """A test for four of the message's words in a row, or one that looks like a code."""
    said = words(text)
    span = min(4, len(said))
    runs = {tuple(said[at : at + span]) for at in range(len(said) - span + 1) if len(text) > 11}
    codes = {word for word in said if len(word) > 5 and any(map(str.isdigit, word))}

    def quotes(other: str) -> bool:
        heard = words(other)
        shared = any(tuple(heard[at : at + span]) in runs for at in range(len(heard)))
        return shared or not codes.isdisjoint(heard)

    return quotes if span and text != FORGOTTEN else lambda other: False


def _scrubbed(value: Any, quotes: Callable[[str], bool]) -> Any:
    if isinstance(value, dict):
        return {key: _scrubbed(item, quotes) for key, item in value.items() if not quotes(key)}
    if isinstance(value, list):
        return [_scrubbed(item, quotes) for item in value]
    return FORGOTTEN if isinstance(value, str) and quotes(value) else value
