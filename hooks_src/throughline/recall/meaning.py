"""Search by meaning: the memory as stored vectors, and what they add to the hits by keyword."""

from __future__ import annotations

import json
import time
from collections.abc import Callable
from heapq import nsmallest
from itertools import combinations
from math import hypot
from operator import mul
from sqlite3 import Connection

from ..base import Refusal, files
from ..base.words import terms
from ..project.project import Project
from . import caches, embedding, minilm, setting, tuning
from .documents import MESSAGES, RECORDS, SPAN, Doc
from .embedding import Embed
from .index import Index
from .query import Query, subject
from .ranking import Hit, Ranking

#: It is told how many are done, and of how many.
Progress = Callable[[int, int], None]
#: `bits` are a vector's signs. The index on them lets a search read little else.
_SCHEMA = """
CREATE TABLE IF NOT EXISTS vectors(key INTEGER, checksum INTEGER, bits BLOB, vector BLOB);
CREATE INDEX IF NOT EXISTS signs ON vectors(key, checksum, bits);
"""
#: For `bytes.translate`: the digit 1 for a positive signed byte, else 0.
_SIGN_DIGITS = b"0" + b"1" * 127 + b"0" * 128
#: Seconds: the most for one answer of the model, and for which `enable` holds the databases.
_PATIENCE, _ONE_ROUND = 120, 2
_BATCH = 8
#: Of each source: how many get an exact cosine, are sampled for the usual one, and become hits.
_CANDIDATES, _SAMPLE, _NEAREST = 200, 60, 15
_UNRELATED = ["The soup needs salt.", "Who won the match?", "Tulips flower in spring.", "A violin"]


def enable(project: Project, ollama: str | None, progress: Progress) -> dict[str, object]:
    """Nothing is switched on, or over, until the model has answered."""
    model = _tried(ollama)
    if json.dumps(model["model"]) not in files.read_text(setting.path(project)):
        disable(project)
    files.write(setting.path(project), json.dumps(model))
    done, left = 0, 1
    with embedding.running(model, _PATIENCE) as embed:
        while left:
            with caches.database(project, caches.INDEX, _PATIENCE) as db:
                index = Index(project, db).update(float("inf"))
                with caches.database(project, caches.VECTORS, _PATIENCE) as vectors:
                    added, left = _catch_up(vectors, index, embed, _ONE_ROUND)
            if done := done + added:
                progress(done, done + left)
            # A prompt, or `forget`, may be waiting for the databases.
            time.sleep(0.01)
    return {"enabled": True, "model": model["model"], "embedded": done}


def disable(project: Project) -> None:
    files.remove(setting.path(project))
    caches.erase_all(project, (caches.VECTORS,))


class Meaning:
    def __init__(self, project: Project, index: Index, query: Query) -> None:
        self._project, self._index, self._query = project, index, query
        self._model = embedding.chosen(project)

    def widen(self, rankings: dict[int, Ranking], hits: list[Hit], seconds: float) -> list[Hit]:
        """The hits by keyword and the nearest by meaning, scored by both.

        New text is embedded first, for up to half of the `seconds`.
        """
        found, patience = {hit.doc.key: hit for hit in hits}, min(_PATIENCE, max(2, seconds))
        vectors = caches.database(self._project, caches.VECTORS, patience)
        with embedding.running(self._model, patience) as embed, vectors as db:
            (asked,) = embed([self._query.text])
            _catch_up(db, self._index, embed, seconds / 2)
            for source, ranking in rankings.items():
                own = {key for key, hit in found.items() if hit.doc.source == source}
                cosines, usual = _cosines(db, source, asked, own)
                nearest = sorted(cosines, key=lambda key: -cosines[key])[:_NEAREST]
                found = {hit.doc.key: hit for hit in ranking.hits(nearest)} | found
                for key in found.keys() & cosines.keys():
                    self._weigh(found[key], cosines[key], usual, ranking.total)
            self._match_word(embed, sorted(found.values(), key=lambda hit: -hit.score)[:3])
        return list(found.values())

    def _above_chance(self, cosine: float) -> float:
        floor = self._model.get("floor", 0)
        return float(max(0, cosine - floor) / (1 - floor))

    def _weigh(self, hit: Hit, cosine: float, usual: float, asked_weight: float) -> None:
        """Where all is about one subject all is near, so only the lead over the usual counts."""
        is_record, near = hit.doc.source == RECORDS, self._above_chance(cosine)
        hit.score += near * (tuning.COSINE_IN_RECORDS if is_record else tuning.COSINE_ELSEWHERE)
        evidence = tuning.FOR_EVIDENCE * min(tuning.MOST_EVIDENCE, hit.weight + asked_weight / 2)
        needed = tuning.NEAR_RECORD if is_record else tuning.NEAR_ELSEWHERE
        hit.fits |= near - self._above_chance(usual) + evidence >= needed

    def _match_word(self, embed: Embed, hits: list[Hit]) -> None:
        """One word is never near a whole passage, so compare it with words: "login" with "auth"."""
        typed = [word for word in self._query.words if self._query.telling & set(terms(word))]
        if len(typed) != 1 or any(hit.share >= tuning.ALL for hit in hits):
            return
        for hit in hits:
            opening = filter(terms, subject(f"{hit.doc.title} {hit.doc.text[:200]}"))
            asked, *others = embed([*typed, *opening][:9])
            if any(self._above_chance(_cosine(asked, o)) >= tuning.SAME_MEANING for o in others):
                hit.fits, hit.score = True, hits[0].score + tuning.HALF
                return


def _tried(ollama: str | None) -> embedding.Model:
    model: embedding.Model = embedding.ollama(ollama) if ollama else {"model": minilm.NAME}
    try:
        if not ollama:
            minilm.install()
        with embedding.running(model, _PATIENCE) as embed:
            cosines = [_cosine(a, b) for a, b in combinations(embed(_UNRELATED), 2)]
    except Refusal as error:
        advice = f" Is it running, and has `ollama pull {ollama}` been run?" if ollama else ""
        raise Refusal(f"{error}.{advice} Recall by keywords still works.") from None
    # Some of Ollama's models put even unrelated texts close together.
    model["floor"] = round(min(0.9, max(0, sum(cosines) / len(cosines))), 2) if ollama else 0
    return model


def _catch_up(db: Connection, index: Index, embed: Embed, seconds: float) -> tuple[int, int]:
    """Embed what has no vector, files and the newest first. Return how many are done, and left."""
    db.executescript(_SCHEMA)
    deadline, checksums = time.monotonic() + seconds, index.checksums()
    stored = set(db.execute("SELECT key, checksum FROM vectors"))
    pending, done = sorted(checksums.items() - stored, reverse=True), 0
    with db:
        db.executemany(
            "DELETE FROM vectors WHERE key = ? AND checksum = ?", stored - checksums.items()
        )
        while done < len(pending) and time.monotonic() < deadline:
            docs = index.docs(key for key, _ in pending[done : done + _BATCH])
            keys, texts = zip(*((doc.key, text) for doc in docs for text in _passages(doc)))
            for key, vector in zip(keys, embed(list(texts))):
                bits = _signs(vector).to_bytes(len(vector) // 8 + 1, "big")
                row = (key, checksums[key], bits, vector)
                db.execute("INSERT INTO vectors VALUES (?, ?, ?, ?)", row)
            done += len(docs)
    return done, len(pending) - done


def _cosines(
    db: Connection, source: int, asked: bytes, also: set[int]
) -> tuple[dict[int, float], float]:
    """The cosine of the best passage of each likely document, and the usual one of the source."""
    ask = "SELECT key, bits FROM vectors WHERE key >= ? AND key < ?"
    signs, wanted = db.execute(ask, (source, source + SPAN)).fetchall(), _signs(asked)
    # Vectors whose signs differ little are near, and that is much quicker to work out.
    rough = ((bin(int.from_bytes(bits, "big") ^ wanted).count("1"), key) for key, bits in signs)
    sample = {key for key, _ in signs[:: len(signs) // _SAMPLE + 1]}
    keys = ",".join(map(str, {key for _, key in nsmallest(_CANDIDATES, rough)} | sample | also))
    found: dict[int, float] = {}
    for key, vector in db.execute(f"SELECT key, vector FROM vectors WHERE key IN ({keys})"):
        found[key] = max(found.get(key, -1), _cosine(asked, vector))
    sampled = sorted(found[key] for key in sample)
    return found, sampled[len(sampled) // 2] if len(sampled) >= tuning.FEW else 0


def _passages(doc: Doc) -> list[str]:
    """Overlapping runs of words, each under the title. A long paste is known by its start."""
    lines = (line for line in doc.text[:12_000].split("\n") if not line.startswith(("#", "Date:")))
    words, is_record = " ".join(lines).split(), doc.source == RECORDS
    length, most = (30, 40) if is_record else (60, 4)
    title = "" if doc.source == MESSAGES else f"{doc.title[:200]}. "
    starts = range(0, max(1, len(words) - length // 2), length * 2 // 3)[:most]
    found = [(title + " ".join(words[start : start + length]))[:1500] for start in starts]
    return [*found, title + doc.gist[:400]] if is_record else found


def _signs(vector: bytes) -> int:
    return int(vector.translate(_SIGN_DIGITS), 2)


def _cosine(first: bytes, second: bytes) -> float:
    a, b = memoryview(first).cast("b").tolist(), memoryview(second).cast("b").tolist()
    return float(sum(map(mul, a, b)) / (hypot(*a) * hypot(*b) or 1))
