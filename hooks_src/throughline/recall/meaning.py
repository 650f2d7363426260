"""Search by meaning: the store of vectors, and what they add to the hits by keyword."""

from __future__ import annotations

import os
import subprocess
import sys
import time
from array import array
from heapq import nsmallest
from math import hypot
from operator import mul

from ..base import files
from . import index, semantic
from .documents import MESSAGES, RECORDS, SOURCES, SPAN, Doc
from .embedding import Embedder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ..memory.project import Project
    from .query import Query
    from .ranking import Hit, Ranking

#: `bits` are a vector's signs. The index on them lets a search read little else.
_SCHEMA = """
CREATE TABLE IF NOT EXISTS v.vectors(key INTEGER, mark INTEGER, bits BLOB, vector BLOB);
CREATE INDEX IF NOT EXISTS v.signs ON vectors(key, mark, bits);
"""
_PENDING = """
SELECT key, mark FROM (SELECT key, mark FROM docs WHERE key >= ? AND key < ? ORDER BY key DESC LIMIT ?) d
WHERE mark NOT NULL AND NOT EXISTS (SELECT 1 FROM vectors WHERE key = d.key AND mark = d.mark)
"""
_SIGNS = bytes(b"01"[0 < byte < 128] for byte in range(256))
M = dict(rec=4.0, msg=1.5, words=60)


class Vectors:
    def __init__(self, project: Project, opened: index.Index) -> None:
        self._project, self._index, self._db = project, opened, opened.db
        try:
            self._attach()
        except self._db.DatabaseError as error:
            if not index.mend(project, error, semantic.VECTORS):
                raise
            if len(self._db.execute("PRAGMA database_list").fetchall()) > 1:
                self._db.execute("DETACH v")
            self._attach()

    def _attach(self) -> None:
        files.append(path := self._project.path(semantic.VECTORS), b"")
        self._db.execute("ATTACH ? AS v", (path,))
        self._db.executescript(f"PRAGMA v.synchronous=OFF; PRAGMA v.secure_delete=ON; {_SCHEMA}")

    def pending(self, reach: int = -1) -> list[tuple[int, int]]:
        """What has no vector yet, among the last `reach` of each source. Records come first."""
        spans = ((s, s + SPAN, -1 if s == RECORDS else reach) for s in reversed(SOURCES))
        return [row for span in spans for row in sorted(self._db.execute(_PENDING, span))]

    def add(self, embed: Embedder, rows: list[tuple[int, int]]) -> None:
        docs = self._index.docs(key for key, _ in rows)
        texts = [(*row, text) for row in rows if row[0] in docs for text in _passages(docs[row[0]])]
        made = zip(texts, embed([text for _, _, text in texts]) if texts else ())
        new = [(key, mark, _bits(vector), vector.tobytes()) for (key, mark, _), vector in made]
        with self._db:
            self._db.execute("BEGIN")
            self._db.executemany("DELETE FROM vectors WHERE key = ?", [row[:1] for row in rows])
            self._db.executemany("INSERT INTO vectors VALUES (?, ?, ?, ?)", new)

    def signs(self, source: int) -> list[tuple[int, int]]:
        ask = "SELECT key, bits FROM vectors WHERE key >= ? AND key < ?"
        rows = self._db.execute(ask, (source, source + SPAN))
        return [(key, int.from_bytes(bits, "big")) for key, bits in rows]

    def nearness(self, asked: array[int], keys: set[int]) -> dict[int, float]:
        """The cosine of each document's best passage."""
        ask = "SELECT key, vector FROM vectors JOIN docs USING (key, mark) WHERE key IN"
        found: dict[int, float] = {}
        for key, vector in self._db.execute(f"{ask} ({','.join(map(str, keys))})"):
            found[key] = max(found.get(key, -1), cosine(asked, array("b", vector)))
        return found


def cosine(a: array[int], b: array[int]) -> float:
    return float(sum(map(mul, a, b)) / (hypot(*a) * hypot(*b) or 1))


def _bits(vector: array[int]) -> bytes:
    return int(vector.tobytes().translate(_SIGNS), 2).to_bytes(len(vector) // 8 + 1, "big")


def _passages(doc: Doc) -> list[str]:
    """Overlapping runs of words, each under the title. A long paste is known by its start."""
    lines = (line for line in doc.text[:12_000].split("\n") if not line.startswith(("#", "Date:")))
    words, step = " ".join(lines).split(), M["words"]
    title = f"{doc.title[:200]}. " * (doc.source != MESSAGES)
    starts = range(0, max(1, len(words) - step // 2), step * 2 // 3)[
        : 24 if doc.source == RECORDS else 4
    ]
    found = [(title + " ".join(words[start : start + step]))[:1500] for start in starts]
    return found + [title + doc.gist[:400]] * (doc.source == RECORDS)


def catch_up(
    project: Project, progress: Callable[[int, int], None] | None = None, wait: float = 60
) -> int:
    """Embed all that is new, and return how much that was."""
    with (
        index.Index(project, float("inf")) as opened,
        Embedder(semantic.setting(project), 120) as embed,
    ):
        return _work_off(project, Vectors(project, opened), embed, progress, wait)


def _work_off(
    project: Project,
    vectors: Vectors,
    embed: Embedder,
    progress: Callable[[int, int], None] | None = None,
    wait: float = 60,
) -> int:
    with files.Locked(project.path(semantic.LOCK), wait):
        rows = vectors.pending()
        for at in range(0, len(rows), 16):
            # `forget` and `semantic disable` remove these files to call a halt.
            if not all(
                map(os.path.exists, (project.path(index.NAME), semantic.setting_path(project)))
            ):
                break
            vectors.add(embed, rows[at : at + 16])
            if progress:
                progress(min(at + 16, len(rows)), len(rows))
    return len(rows)


def _keep_up(project: Project, vectors: Vectors, embed: Embedder, seconds: float) -> bool:
    """Embed what little a prompt can wait for. Say whether more is left."""
    rows, deadline = vectors.pending(300), time.monotonic() + seconds
    try:
        with files.Locked(project.path(semantic.LOCK), 0):
            while rows and time.monotonic() < deadline:
                vectors.add(embed, rows[:2])
                del rows[:2]
    except TimeoutError:
        return False
    return bool(rows)


def _finish_later(project: Project) -> None:
    """Leave a backlog to a process that ends when it is through."""
    package = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    code = (
        "import sys; sys.path.append(sys.argv[1]); from throughline.recall import meaning;"
        "from throughline.memory.project import Project; meaning.catch_up(Project(sys.argv[2]), wait=0)"
    )
    quiet = subprocess.DEVNULL
    command = [sys.executable, "-I", "-S", "-c", code, package, project.root]
    subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)


def widen(
    project: Project,
    opened: index.Index,
    query: Query,
    rankings: dict[int, Ranking],
    hits: list[Hit],
    asking: int | None,
    seconds: float,
) -> list[Hit]:
    """The hits by keyword and the nearest by meaning, scored by both."""
    setting, patient = semantic.setting(project), seconds > 60
    with Embedder(setting, 120 if patient else 2.5) as embed:
        vectors = Vectors(project, opened)
        signs = {source: vectors.signs(source) for source in rankings}
        asked, topic = embed([query.text, " ".join(query.words[:30]) or query.text])
        fresh = {key for key, _ in vectors.pending(-1 if patient else 300)}
        if fresh and patient:
            _work_off(project, vectors, embed)
            signs, fresh = {source: vectors.signs(source) for source in rankings}, set()
        elif fresh and _keep_up(project, vectors, embed, 0.05):
            _finish_later(project)
    wanted, floor = int.from_bytes(_bits(asked), "big"), setting.get("floor", 0)
    ones = getattr(int, "bit_count", lambda number: bin(number).count("1"))
    widened = []
    for source, ranking in rankings.items():
        own = {hit.doc.key: hit for hit in hits if hit.doc.source == source}
        rough = nsmallest(150, [(ones(bits ^ wanted), key) for key, bits in signs[source]])
        keys = {key for _, key in rough} | {key for key in fresh if key - key % SPAN == source}
        near = vectors.nearness(asked, keys | set(own))
        near2 = vectors.nearness(topic, keys | set(own))
        best = sorted(near, key=lambda key: -near[key])[:15]
        for hit in ranking.hits(asking, 0, [key for key in best if key not in own]):
            own.setdefault(hit.doc.key, hit)
        for key, hit in own.items():
            if key in near:
                hit.nearness = (near[key] - floor) / (1 - floor)
                hit.kw, hit.n2 = hit.score, near2[key]
                hit.score += M["rec" if source == RECORDS else "msg"] * max(0, hit.nearness)
        widened += own.values()
    return widened
