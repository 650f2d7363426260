"""Search by meaning: texts as vectors, and what they add to the hits by keyword."""

from __future__ import annotations

import os
import subprocess
import sys
import threading
import time
from array import array
from heapq import nsmallest
from math import hypot
from operator import mul

from ...base import Refusal, files, jsonio
from ...base.words import terms
from .. import index
from ..documents import MESSAGES, RECORDS, SOURCES, SPAN, Doc
from ..query import LIGHT, Query, subject
from ..ranking import FEW, Hit, Ranking
from . import switch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ...memory.project import Project

    Progress = Callable[[int, int], None]


class Embedder:
    def __init__(self, setting: dict[str, Any], patience: float) -> None:
        """Start the model, which loads while the caller works on. `patience` is for each call."""
        self._setting, self._patience = setting, patience
        self._child: subprocess.Popen[bytes] | None = None
        if setting.get("broken"):
            raise Refusal(setting["broken"])
        if "host" not in setting:
            if not os.path.exists(switch.python()):
                raise Refusal("its environment is missing; run `semantic enable` again")
            script = os.path.join(os.path.dirname(__file__), "minilm.py")
            self._child = subprocess.Popen(
                [switch.python(), "-I", script, switch.cache("minilm")],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                cwd=switch.cache("minilm"),
            )

    def __enter__(self) -> Embedder:  # noqa: PYI034
        return self

    def __exit__(self, *error: object) -> None:
        if self._child:
            self._child.kill()
            self._child.communicate()

    def __call__(self, texts: list[str]) -> list[array[int]]:
        vectors = self._minilm(texts) if self._child else self._ollama(texts)
        if len(vectors) != len(texts) or not all(vectors):
            raise Refusal("the model gave no vector for a text")
        scales = [127 / (max(map(abs, vector)) or 1) for vector in vectors]
        return [array("b", [round(x * s) for x in v]) for s, v in zip(scales, vectors)]

    def _minilm(self, texts: list[str]) -> Any:
        child: Any = self._child
        timer = threading.Timer(self._patience, child.kill)
        timer.start()
        try:
            child.stdin.write(jsonio.dumps(texts).encode() + b"\n")
            child.stdin.flush()
            return jsonio.loads(child.stdout.readline().decode())
        except (OSError, ValueError):
            raise Refusal("the model does not answer; run `semantic enable` again") from None
        finally:
            timer.cancel()

    def _ollama(self, texts: list[str]) -> Any:
        # Unlike urllib, this follows no proxy and no redirect, so the text stays on this machine.
        from http.client import HTTPConnection, HTTPException

        host, port, model = (self._setting[name] for name in ("host", "port", "model"))
        connection = HTTPConnection(host, port, timeout=self._patience)
        try:
            body = jsonio.dumps({"model": model, "input": texts, "truncate": True})
            connection.request("POST", "/api/embed", body, {"Content-Type": "application/json"})
            answer = dict(jsonio.loads(connection.getresponse().read().decode()))
        except (OSError, ValueError, TypeError, HTTPException) as error:
            raise Refusal(f"Ollama does not answer at {host}:{port}: {error}") from None
        finally:
            connection.close()
        if "embeddings" not in answer:
            raise Refusal(f"Ollama says: {answer.get('error', 'no embeddings')}")
        return answer["embeddings"]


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
_SIGNS = bytes(b"01"[0 < byte < 128] for byte in range(256))
#: How much the cosine adds to a score by keywords. Chat is too loose for it to count for much.
_WEIGHT_IN_RECORDS, _WEIGHT_ELSEWHERE = 2.2, 1.2


class Vectors:
    def __init__(self, project: Project, opened: index.Index) -> None:
        self._project, self._index, self._db = project, opened, opened.db
        try:
            self._attach()
        except self._db.DatabaseError as error:
            if not index.mend(project, error, switch.VECTORS):
                raise
            if len(self._db.execute("PRAGMA database_list").fetchall()) > 1:
                self._db.execute("DETACH v")
            self._attach()

    def _attach(self) -> None:
        files.append(path := self._project.path(switch.VECTORS), b"")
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

    def work_off(self, embed: Embedder, progress: Progress | None = None, wait: float = 60) -> int:
        # `forget` and `semantic disable` call a halt by removing one of these.
        needed = (self._project.path(index.NAME), switch.setting_path(self._project))
        with files.Locked(self._project.path(switch.LOCK), wait):
            self._db.execute("DELETE FROM vectors WHERE key NOT IN (SELECT key FROM docs)")
            rows = self.pending()
            for at in range(0, len(rows), 16):
                if not all(map(os.path.exists, needed)):
                    break
                self.add(embed, rows[at : at + 16])
                if progress:
                    progress(min(at + 16, len(rows)), len(rows))
        return len(rows)

    def keep_up(self, embed: Embedder, rows: list[tuple[int, int]]) -> None:
        """Embed what little a prompt can wait for, and leave the rest for later."""
        deadline = time.monotonic() + 0.04
        try:
            with files.Locked(self._project.path(switch.LOCK), 0):
                while rows and time.monotonic() < deadline:
                    self.add(embed, [rows.pop(0)])
        except TimeoutError:
            return
        if rows:
            _finish_later(self._project)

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
    words, record = " ".join(lines).split(), doc.source == RECORDS
    span, most = (30, 40) if record else (60, 4)
    title = f"{doc.title[:200]}. " * (doc.source != MESSAGES)
    starts = range(0, max(1, len(words) - span // 2), span * 2 // 3)[:most]
    found = [(title + " ".join(words[start : start + span]))[:1500] for start in starts]
    return found + [title + doc.gist[:400]] * record


def catch_up(project: Project, progress: Progress | None = None, wait: float = 60) -> int:
    """Embed all that is new, and return how much that was."""
    setting = switch.setting(project)
    with index.Index(project, float("inf")) as opened, Embedder(setting, 120) as embed:
        return Vectors(project, opened).work_off(embed, progress, wait)


def _finish_later(project: Project) -> None:
    """Leave a backlog to a process that ends when it is through."""
    package = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    code = (
        "import sys; sys.path.append(sys.argv[1]); from throughline.recall import meaning as m;"
        "m.catch_up(m.index.Project(sys.argv[2]), wait=0)"
    )
    quiet = subprocess.DEVNULL
    command = [sys.executable, "-I", "-S", "-c", code, package, project.root]
    subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)


class Meaning:
    """One question. If it is not `patient`, it waits for no backlog and no slow model."""

    def __init__(self, project: Project, opened: index.Index, query: Query, patient: bool) -> None:
        self._project, self._index, self._query, self._patient = project, opened, query, patient
        self._setting = switch.setting(project)

    def widen(self, rankings: dict[int, Ranking], hits: list[Hit], asking: int | None) -> list[Hit]:
        """The hits by keyword and the nearest by meaning, scored by both."""
        with Embedder(self._setting, 120 if self._patient else 2) as embed:
            vectors = Vectors(self._project, self._index)
            pending = vectors.pending(-1 if self._patient else 300)
            if pending and self._patient:
                vectors.work_off(embed)
            signs = {source: vectors.signs(source) for source in rankings}
            asked, fresh = embed([self._query.text])[0], {key for key, _ in pending[:300]}
            if not self._patient:
                vectors.keep_up(embed, [row for row in pending if row[0] != asking])
            wanted = int.from_bytes(_bits(asked), "big")
            ones = getattr(int, "bit_count", lambda number: bin(number).count("1"))
            widened: list[Hit] = []
            for source, ranking in rankings.items():
                own = {hit.doc.key: hit for hit in hits if hit.doc.source == source}
                rough = nsmallest(200, ((ones(bits ^ wanted), key) for key, bits in signs[source]))
                keys = {key for _, key in rough} | {k for k in fresh if 0 <= k - source < SPAN}
                sample = {key for key, _ in signs[source][:: len(signs[source]) // 60 + 1]}
                near = vectors.nearness(asked, keys | sample | set(own))
                best = sorted(near, key=lambda key: -near[key])[:15]
                own = {**{hit.doc.key: hit for hit in ranking.hits(asking, 0, best)}, **own}
                self._weigh(own, near, sorted(near[key] for key in sample if key in near))
                widened += own.values()
            self._match_word(embed, sorted(widened, key=lambda hit: -hit.score)[:3])
        return widened

    def _weigh(self, hits: dict[int, Hit], near: dict[int, float], sample: list[float]) -> None:
        """Where all is about one subject all is near, so only the lead over the median counts."""
        usual = self._above_chance(sample[len(sample) // 2]) if len(sample) >= FEW else 0
        for key in hits.keys() & near.keys():
            hit, value = hits[key], self._above_chance(near[key])
            hit.nearness = value - usual
            hit.trusted = self._query.english and "host" not in self._setting
            hit.score += max(0, value) * (
                _WEIGHT_IN_RECORDS if key >= RECORDS else _WEIGHT_ELSEWHERE
            )

    def _above_chance(self, value: float) -> float:
        floor: float = self._setting.get("floor", 0)
        return (value - floor) / (1 - floor)

    def _match_word(self, embed: Embedder, hits: list[Hit]) -> None:
        """One word is never near a whole passage, so compare it with words: "login" with "auth"."""
        strong = [term for term, weight in self._query.weights.items() if weight > LIGHT]
        if len(strong) != 1 or any(hit.matched.get(strong[0]) == 1 for hit in hits):
            return
        word = next((w for w in self._query.words if strong[0] in terms(w)), strong[0])
        for hit in (hit for hit in hits if (hit.nearness or 0) >= 0.1):
            heard = [w for w in subject(f"{hit.doc.title} {hit.doc.text[:200]}") if terms(w)]
            asked, *others = embed([word, *dict.fromkeys(heard)][:9])
            if any(self._above_chance(cosine(asked, other)) >= 0.54 for other in others):
                hit.matched, hit.score = dict.fromkeys(hit.weights, 1.0), hit.score + 0.5
                return
