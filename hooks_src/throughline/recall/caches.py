"""Recall's databases, which may be deleted or damaged at any time."""

from __future__ import annotations

from collections.abc import Iterable

from ..project.project import Project
from . import index, meaning
from .documents import episode_key


def erase(project: Project, messages: Iterable[int], episodes: Iterable[int]) -> None:
    """In every worktree, remove what recall holds of the messages and episodes of these numbers."""
    keys = [*messages, *(episode_key("episode", number) for number in episodes)]
    for checkout in index.checkouts(project):
        # FTS5 keeps the words of a deleted row, so the whole index goes.
        index.discard(checkout)
        meaning.drop_vectors(checkout, keys)


def erase_all(project: Project) -> None:
    """In every worktree, remove all that recall holds."""
    for checkout in index.checkouts(project):
        index.discard(checkout)
        index.discard(checkout, ".cache/vectors.db")
