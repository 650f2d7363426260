"""The index's stand-in, where there is no FTS5 or no writing: one pass, newest first."""

from __future__ import annotations

import time
from collections.abc import Iterable
from itertools import chain

from ..memory.episodes import Episodes
from ..memory.project import Project
from ..memory.transcript import Transcript
from . import documents
from .documents import RECORDS, SOURCES, Doc
from .index import MOST_POSTINGS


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
