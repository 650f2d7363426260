"""Search by meaning: the memory as stored vectors, and what they add to the hits by keyword."""

from __future__ import annotations

import os
import subprocess
import sys
import time
from heapq import nsmallest
from itertools import combinations
from math import hypot
from operator import mul

from ..base import Refusal, files, jsonio
from ..base.words import terms
from ..project.project import Project
from . import embedding, index
from .documents import MESSAGES, RECORDS, SOURCES, SPAN, source_of
from .embedding import Embedder
from .query import LIGHT, subject
from .ranking import FEW

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from .documents import Doc
    from .embedding import Setting
    from .query import Query
    from .ranking import Hit, Ranking

    #: It is told how many are done, and of how many.
    Progress = Callable[[int, int], None]

_VECTORS = ".cache/vectors.db"
_LOCK = ".cache/vectors.lock"
#: `bits` are a vector's signs. The index on them lets a search read little else.
_SCHEMA = """
CREATE TABLE IF NOT EXISTS v.vectors(key INTEGER, mark INTEGER, bits BLOB, vector BLOB);
CREATE INDEX IF NOT EXISTS v.signs ON vectors(key, mark, bits);
"""
_PENDING = """
SELECT key, mark
FROM (SELECT key, mark FROM docs WHERE key >= ? AND key < ? ORDER BY key DESC LIMIT ?) d
WHERE mark NOT NULL AND NOT EXISTS (SELECT 1 FROM vectors WHERE key = d.key AND mark = d.mark)
"""
#: SQLite's LIMIT for no limit.
_ALL = -1
#: For `bytes.translate`: the digit 1 for a positive signed byte, else 0.
_SIGN_DIGITS = b"0" + b"1" * 127 + b"0" * 128

#: Seconds for one answer of the model: to a command, and to a prompt.
_LONG_WAIT, _SHORT_WAIT = 120, 2
#: What a prompt does about new text: how far back it looks, and for how many seconds it embeds.
_PROMPT_REACH, _PROMPT_SECONDS = 300, 0.04
_BATCH = 16
#: Of each source: how many get an exact cosine, are sampled for the usual one, and become hits.
_CANDIDATES, _SAMPLE, _NEAREST = 200, 60, 15
#: How much the cosine adds to a score by keywords. Chat is too loose for it to count for much.
_WEIGHT_IN_RECORDS, _WEIGHT_ELSEWHERE = 2.2, 1.2
#: The cosine from which two single words are taken to mean the same.
_SAME_MEANING = 0.54
_UNRELATED = ["The soup needs salt.", "Who won the match?", "Tulips flower in spring.", "A violin"]


def enable(project: Project, ollama: str | None, progress: Progress) -> dict[str, Any]:
    """Nothing is switched on, or over, until the model has answered."""
    setting = _tried_setting(ollama)
    if embedding.setting(project).get("model") != setting["model"]:
        disable(project)
    files.write(embedding.setting_path(project), jsonio.dumps(setting))
    try:
        embedded = _catch_up(project, progress)
    except Exception as error:  # noqa: BLE001
        if isinstance(error, Refusal) or not index.discard_if_at_fault(project, error):
            raise Refusal(f"Indexing stopped: {error}. Run it again to go on.") from None
        index.discard(project, _VECTORS)
        embedded = _catch_up(project, progress)
    return {"enabled": True, "model": setting["model"], "embedded": embedded}


def disable(project: Project) -> None:
    files.remove(embedding.setting_path(project))
    for checkout in index.checkouts(project):
        if os.path.exists(checkout.path(_VECTORS)):
            with files.Locked(checkout.path(_LOCK), 60):
                index.discard(checkout, _VECTORS)


def drop_vectors(project: Project, keys: list[int]) -> None:
    """Remove these documents' vectors or, if that cannot be done, all of them."""
    if not os.path.exists(project.path(_VECTORS)):
        return
    with files.Locked(project.path(_LOCK), 60):
        try:
            db = index.connect(project.path(_VECTORS), 10)
            try:
                db.execute(f"DELETE FROM vectors WHERE key IN ({','.join(map(str, keys))})")
            finally:
                db.close()
        except Exception:  # noqa: BLE001
            index.discard(project, _VECTORS)


def work_off_backlog(root: str) -> None:
    """The process that a prompt leaves behind. It ends at once if another is at work."""
    _catch_up(Project(root), wait=0)


class Meaning:
    """One question. If it is not `patient`, it waits for no backlog and no slow model."""

    def __init__(self, project: Project, opened: index.Index, query: Query, patient: bool) -> None:
        self._project, self._index, self._query, self._patient = project, opened, query, patient
        self._setting = embedding.setting(project)

    def widen(self, rankings: dict[int, Ranking], hits: list[Hit], asking: int | None) -> list[Hit]:
        """The hits by keyword and the nearest by meaning, scored by both."""
        with Embedder(self._setting, _LONG_WAIT if self._patient else _SHORT_WAIT) as embed:
            vectors = _Vectors(self._project, self._index)
            pending = vectors.pending(_ALL if self._patient else _PROMPT_REACH)
            if pending and self._patient:
                vectors.work_off(embed)
            # Read while the model is still loading.
            signs = {source: vectors.signs(source) for source in rankings}
            asked = embed([self._query.text])[0]
            if not self._patient:
                vectors.keep_up(embed, {key: pending[key] for key in pending if key != asking})
            widened: list[Hit] = []
            for source, ranking in rankings.items():
                own = {hit.doc.key: hit for hit in hits if hit.doc.source == source}
                fresh = {key for key in list(pending)[:_PROMPT_REACH] if source_of(key) == source}
                sample = {key for key, _ in signs[source][:: len(signs[source]) // _SAMPLE + 1]}
                candidates = _roughly_nearest(asked, signs[source]) | fresh | sample | set(own)
                cosines = vectors.cosines(asked, candidates)
                nearest = sorted(cosines, key=lambda key: -cosines[key])[:_NEAREST]
                found = {hit.doc.key: hit for hit in ranking.hits(asking, 0, nearest)} | own
                self._weigh(found, cosines, sample)
                widened += found.values()
            self._match_word(embed, sorted(widened, key=lambda hit: -hit.score)[:3])
        return widened

    def _weigh(self, hits: dict[int, Hit], cosines: dict[int, float], sample: set[int]) -> None:
        """Where all is about one subject all is near, so only the lead over the median counts."""
        sampled = sorted(cosines[key] for key in sample if key in cosines)
        usual = self._above_chance(sampled[len(sampled) // 2]) if len(sampled) >= FEW else 0
        for key in hits.keys() & cosines.keys():
            hit, value = hits[key], self._above_chance(cosines[key])
            hit.nearness = value - usual
            hit.trusted = self._query.english and "host" not in self._setting
            weight = _WEIGHT_IN_RECORDS if hit.doc.is_record else _WEIGHT_ELSEWHERE
            hit.score += max(0, value) * weight

    def _above_chance(self, cosine: float) -> float:
        floor = self._setting.get("floor", 0)
        return (cosine - floor) / (1 - floor)

    def _match_word(self, embed: Embedder, hits: list[Hit]) -> None:
        """One word is never near a whole passage, so compare it with words: "login" with "auth"."""
        strong = [term for term, weight in self._query.weights.items() if weight > LIGHT]
        if len(strong) != 1 or any(hit.matched.get(strong[0]) == 1 for hit in hits):
            return
        typed = next((word for word in self._query.words if strong[0] in terms(word)), strong[0])
        for hit in hits:
            if hit.nearness is None or hit.nearness < 0.1:
                continue
            opening = subject(f"{hit.doc.title} {hit.doc.text[:200]}")
            words = list(dict.fromkeys(word for word in opening if terms(word)))
            asked, *others = embed([typed, *words[:8]])
            if any(self._above_chance(_cosine(asked, other)) >= _SAME_MEANING for other in others):
                hit.matched = dict.fromkeys(hit.weights, 1.0)
                hit.score += 0.5
                return


class _Vectors:
    """A database of its own, as vectors are slow to make and must outlive a discarded index."""

    def __init__(self, project: Project, opened: index.Index) -> None:
        self._project, self._index, self._db = project, opened, opened.db
        try:
            self._attach()
        except self._db.DatabaseError as error:
            if not index.discard_if_at_fault(project, error, _VECTORS):
                raise
            if len(self._db.execute("PRAGMA database_list").fetchall()) > 1:
                self._db.execute("DETACH v")
            self._attach()

    def pending(self, reach: int = _ALL) -> dict[int, int]:
        """The mark of each document that has no vector yet, by its key. Files come first.

        Of messages and episodes, only the last `reach` documents are looked at.
        """
        found: dict[int, int] = {}
        for source in reversed(SOURCES):
            limit = _ALL if source >= RECORDS else reach
            found.update(sorted(self._db.execute(_PENDING, (source, source + SPAN, limit))))
        return found

    def work_off(self, embed: Embedder, progress: Progress | None = None, wait: float = 60) -> int:
        """Embed all that is pending, and return how much that was."""
        # `forget` and `semantic disable` call a halt by removing one of these.
        needed = (self._project.path(index.NAME), embedding.setting_path(self._project))
        with files.Locked(self._project.path(_LOCK), wait):
            self._db.execute("DELETE FROM vectors WHERE key NOT IN (SELECT key FROM docs)")
            pending = list(self.pending().items())
            for start in range(0, len(pending), _BATCH):
                if not all(map(os.path.exists, needed)):
                    break
                self._add(embed, dict(pending[start : start + _BATCH]))
                if progress:
                    progress(min(start + _BATCH, len(pending)), len(pending))
        return len(pending)

    def keep_up(self, embed: Embedder, pending: dict[int, int]) -> None:
        """Embed what little a prompt can wait for, and leave the rest to another process."""
        deadline = time.monotonic() + _PROMPT_SECONDS
        left = list(pending)
        try:
            with files.Locked(self._project.path(_LOCK), 0):
                while left:
                    key = left.pop(0)
                    self._add(embed, {key: pending[key]})
                    if time.monotonic() >= deadline:
                        break
        except TimeoutError:
            return
        if left:
            _start_on_backlog(self._project)

    def signs(self, source: int) -> list[tuple[int, int]]:
        """For each passage, its document's key and its vector's signs."""
        ask = "SELECT key, bits FROM vectors WHERE key >= ? AND key < ?"
        rows = self._db.execute(ask, (source, source + SPAN))
        return [(key, int.from_bytes(bits, "big")) for key, bits in rows]

    def cosines(self, asked: bytes, keys: set[int]) -> dict[int, float]:
        """The cosine of each document's best passage."""
        ask = "SELECT key, vector FROM vectors JOIN docs USING (key, mark) WHERE key IN"
        found: dict[int, float] = {}
        for key, vector in self._db.execute(f"{ask} ({','.join(map(str, keys))})"):
            found[key] = max(found.get(key, -1), _cosine(asked, vector))
        return found

    def _attach(self) -> None:
        path = self._project.path(_VECTORS)
        # Made here, so that only its owner can read it.
        files.append(path, b"")
        self._db.execute("ATTACH ? AS v", (path,))
        self._db.executescript(f"PRAGMA v.synchronous=OFF; PRAGMA v.secure_delete=ON; {_SCHEMA}")

    def _add(self, embed: Embedder, marks: dict[int, int]) -> None:
        docs = self._index.docs(marks).values()
        passages = [(doc.key, text) for doc in docs for text in _passages(doc)]
        vectors = embed([text for _, text in passages]) if passages else []
        with self._db:
            self._db.execute("BEGIN")
            self._db.executemany("DELETE FROM vectors WHERE key = ?", [(key,) for key in marks])
            for (key, _), vector in zip(passages, vectors):
                bits = _signs(vector).to_bytes(len(vector) // 8 + 1, "big")
                row = (key, marks[key], bits, vector)
                self._db.execute("INSERT INTO vectors VALUES (?, ?, ?, ?)", row)


def _tried_setting(ollama: str | None) -> Setting:
    setting: Setting = embedding.ollama_setting(ollama) if ollama else {"model": embedding.MINILM}
    try:
        if not ollama:
            embedding.install_minilm()
        with Embedder(setting, _LONG_WAIT) as embed:
            cosines = [_cosine(a, b) for a, b in combinations(embed(_UNRELATED), 2)]
    except Refusal as error:
        advice = f" Is it running, and has `ollama pull {ollama}` been run?" if ollama else ""
        raise Refusal(f"{error}.{advice} Recall by keywords still works.") from None
    # Some of Ollama's models put even unrelated texts close together.
    setting["floor"] = round(min(0.9, max(0, sum(cosines) / len(cosines))), 2) if ollama else 0
    return setting


def _catch_up(project: Project, progress: Progress | None = None, wait: float = 60) -> int:
    setting = embedding.setting(project)
    with index.Index(project, float("inf")) as opened, Embedder(setting, _LONG_WAIT) as embed:
        return _Vectors(project, opened).work_off(embed, progress, wait)


def _start_on_backlog(project: Project) -> None:
    command = [sys.executable, "-I", "-S", *embedding.call_of(work_off_backlog, project.root)]
    quiet = subprocess.DEVNULL
    subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)


def _passages(doc: Doc) -> list[str]:
    """Overlapping runs of words, each under the title. A long paste is known by its start."""
    lines = (line for line in doc.text[:12_000].split("\n") if not line.startswith(("#", "Date:")))
    words = " ".join(lines).split()
    length, most = (30, 40) if doc.is_record else (60, 4)
    title = "" if doc.source == MESSAGES else f"{doc.title[:200]}. "
    starts = range(0, max(1, len(words) - length // 2), length * 2 // 3)[:most]
    found = [(title + " ".join(words[start : start + length]))[:1500] for start in starts]
    if doc.is_record:
        found.append(title + doc.gist[:400])
    return found


def _roughly_nearest(asked: bytes, signs: list[tuple[int, int]]) -> set[int]:
    """The keys of the passages whose signs differ least from the question's."""
    wanted = _signs(asked)
    # Python 3.9 has no `int.bit_count`.
    count_ones = getattr(int, "bit_count", lambda number: bin(number).count("1"))
    distances = ((count_ones(bits ^ wanted), key) for key, bits in signs)
    return {key for _, key in nsmallest(_CANDIDATES, distances)}


def _signs(vector: bytes) -> int:
    return int(vector.translate(_SIGN_DIGITS), 2)


def _cosine(first: bytes, second: bytes) -> float:
    a, b = memoryview(first).cast("b").tolist(), memoryview(second).cast("b").tolist()
    return float(sum(map(mul, a, b)) / (hypot(*a) * hypot(*b) or 1))
