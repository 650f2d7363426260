"""From a question to checked hits, and to the verdict on whether any of them answers it."""

from __future__ import annotations

import time

from ..base.text import clip, one_line, words
from ..base.words import terms
from ..memory.episodes import Episodes
from ..memory.transcript import Transcript
from . import documents, gate, index
from .checking import Checker
from .documents import EPISODES, MESSAGES, RECORDS, SOURCES, Doc
from .query import subject
from .ranking import FEW, Hit, Ranking
from .semantic import switch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..memory.project import Project
    from .index import Scan
    from .query import Query

# Word lists are split strings, as a formatter gives each item of a list its own line.
# ruff: noqa: SIM905


_LATELY = (
    "leave off|left off|so far|last session|previous session|last time|where were we|catch me up|"
    "recently|lately|recap|today"
).split("|")
_DOING = "do done doing work worked working change changed give summary summarize summarise".split()
_DECIDING = {"decide", "decided", "decisions", "agree", "agreed"}
_POINTING = {"it", "that", "this", "about", "why", "how"}


def asks_for_latest(query: Query, talked: bool) -> bool:
    """Once the session has `talked`, a question with no time in it is about that talk."""
    said = words(query.text)
    line = rest = f" {' '.join(said)} "
    for phrase in _LATELY:
        rest = rest.replace(f" {phrase} ", " ")
    named = set(filter(terms, subject(rest, dated=bool(query.period)))).difference(_DOING)
    timed = query.period or rest != line or not (talked or _DECIDING.isdisjoint(said))
    return bool(query.asks and timed and not named and _POINTING.isdisjoint(said))


def latest(project: Project, query: Query) -> list[Hit]:
    """The decisions or the turns of the time asked about, newest first."""
    if _DECIDING.isdisjoint(words(query.text)):
        noted = Episodes(project).latest(2_000_000 if query.period else 50_000)
        docs = [doc for doc in map(documents.of_episode, noted) if doc.text]
    else:
        docs = [doc for doc in documents.of_records(project) if doc.kind == "decision"]
        docs.sort(key=lambda doc: (doc.when, len(doc.id), doc.id))
    start, end = query.period or ("", "9")
    hits = [Hit(doc) for doc in reversed(docs) if start <= doc.when[:10] <= end]
    for hit in hits:
        hit.answers = True
    return hits


#: Records hold exact values, messages what was said, episodes only stories.
_STANDING = {RECORDS: 1.0, MESSAGES: 0.7, EPISODES: 0.55}


class Search:
    """`hits` are best first; `notes` state each fallback that was taken."""

    def __init__(self, project: Project, query: Query, seconds: float = float("inf")) -> None:
        self._project, self.query, self._seconds = project, query, seconds
        self.hits: list[Hit] = []
        self.notes: list[str] = []
        #: The message that is asking, and those from which a vague question took its subject.
        self.asking: int | None = None
        self.context: list[int] = []
        self.by_meaning = True
        #: Whether it asks for the latest turns or decisions, whatever they were about.
        self.by_time = False

    @property
    def found(self) -> bool:
        return any(hit.answers for hit in self.hits)

    def run(self, count: int) -> Search:
        """Use the index; failing that a new one; failing that a scan."""
        project, deadline = self._project, time.monotonic() + self._seconds
        for _ in range(2):
            try:
                with index.Index(project, deadline) as opened:
                    return self._search(opened, count)
            except Exception as error:  # noqa: BLE001
                cause = error
                if not index.mend(project, error):
                    break
        from .index import Scan

        wanted = {other for term in self.query.weights for other in self.query.variants(term)}
        self.notes = [f"The index cannot be used ({clip(str(cause), 50)}), so files were scanned."]
        return self._search(Scan(project, wanted, max(deadline, time.monotonic() + 0.2)), count)

    def _search(self, source: index.Index | Scan, count: int) -> Search:
        pool = min(8 * max(3, count), 40 + count)
        rankings = {s: Ranking(source, self.query, s) for s in SOURCES if source.totals(s)[0]}
        hits = [hit for ranking in rankings.values() for hit in ranking.hits(self.asking, pool)]
        newest = latest(self._project, self.query) if self.by_time else []
        hits = newest or self._ordered(hits)
        if self.by_meaning and not newest and _in_doubt(hits) and switch.setting(self._project):
            try:
                if not isinstance(source, index.Index):
                    raise OSError("it needs the index")
                from .semantic.meaning import Meaning

                asked = Meaning(self._project, source, self.query, patient=self._seconds > 60)
                hits = self._ordered(asked.widen(rankings, hits, self.asking))
            except Exception as error:  # noqa: BLE001
                why = clip(one_line(str(error)), 80)
                self.notes.append(f"Search by meaning failed ({why}), so this is by keywords only.")
        if not source.complete:
            self.notes.append("Part of the memory is not searched yet; `recall` waits for it all.")
        self.hits = _followed(source, hits, count)
        checker, tag = Checker(self._project, min(1.0, self._seconds / 40)), None
        for hit in self.hits:
            doc = hit.doc
            if doc.clone and doc.clone != (tag := tag or Transcript(self._project).tag()):
                doc.msg = None
            hit.passage = _passage(doc, self.query)
            told = doc.text if len(doc.text) < 1500 else hit.passage
            hit.check, hit.missing = checker.check(f"{doc.title}\n{told}", list(doc.files))
        return self

    def _ordered(self, hits: list[Hit]) -> list[Hit]:
        """Each source keeps its own order. One that has an answer comes before one that has not."""
        hits = sorted(hits, key=lambda hit: (-hit.score, -hit.doc.key))
        standing = {}
        for source in SOURCES:
            own = [hit for hit in hits if hit.doc.source == source]
            for place, hit in enumerate(own):
                # A record that the best one outranks is no answer where that one is none.
                close = place < 5 and hit.score > own[0].score * 0.6
                led = not place or own[0].answers or source != RECORDS
                hit.answers = close and led and self._answers(hit)
            standing[source] = _STANDING[source] * (1 if any(h.answers for h in own) else 0.1)
        lowest = min((h.score for h in hits if h.answers and h.doc.source == RECORDS), default=99)

        def rank(hit: Hit) -> float:
            known = hit.doc.source != RECORDS and hit.doc.msg in self.context
            score = hit.score * standing[hit.doc.source] * (0.2 if known else 1)
            return min(score, lowest * 0.99) if hit.doc.source == EPISODES else score

        return sorted((hit for hit in hits if hit.score > 0), key=rank, reverse=True)

    def _answers(self, hit: Hit) -> bool:
        """A record may miss words of a long question, unless the memory has never heard of them.

        Among thousands of messages some share a few words by chance, so they need most.
        """
        record, length = hit.doc.source == RECORDS, min(5, sum(hit.weights.values()))
        if hit.coverage >= 0.85 or (self.context and hit.coverage >= 0.3):
            return True
        if record:
            weight = hit.by_words + hit.evidence + 0.1 * length - hit.unknown
            sure = hit.coverage >= 0.2 and weight >= 1.75
            # A small memory has not heard of most words, so there half a question in a title does.
            sure = sure or (hit.among < FEW and hit.coverage >= 0.5 and hit.by_words >= 0.75)
        else:
            sure = hit.coverage >= 0.7 or (hit.coverage >= 0.5 and hit.evidence >= 1.8)
        if hit.nearness is None:
            return sure
        weight = hit.nearness + 0.1 * (min(3, hit.evidence) + length / 2 - hit.unknown)
        overruled = record and hit.trusted and hit.among >= FEW
        return weight >= (0.48 if record else 0.62) or (sure and not overruled)


def _in_doubt(hits: list[Hit]) -> bool:
    return not (hits and hits[0].answers and hits[0].coverage > 0.9)


def _followed(source: index.Index | Scan, hits: list[Hit], count: int) -> list[Hit]:
    """The first hits, each with its successors, and the best with the records linked to it."""
    known, chosen = {hit.doc.key: hit for hit in hits}, dict[int, Hit]()

    def reached(doc: Doc, origin: Hit, via: str) -> Hit:
        hit = known.get(doc.key) or Hit(doc)
        hit.via = "" if hit.answers else f"{via} {origin.doc.id}"
        hit.answers = hit.answers or origin.answers
        return hit

    for hit in hits:
        if len(chosen) >= count:
            break
        if hit.doc.kind == "digest" and any(h.doc.kind == "episode" for h in chosen.values()):
            continue
        chain = [hit]
        for old in chain:
            later = source.docs(old.doc.successors).values()
            old.superseded_by = ", ".join(doc.id for doc in later)
            seen = [link.doc.key for link in chain]
            chain += [reached(doc, old, "replaces") for doc in later if doc.key not in seen]
        # What stands now comes first if it matches too. The steps in between are left out.
        ends = [hit, *(link for link in chain[1:] if not link.superseded_by)]
        for link in reversed(ends) if ends[-1].score > hit.score * 0.6 else ends:
            chosen.setdefault(link.doc.key, link)
    result = list(chosen.values())
    if result and result[0].answers:
        linked = source.docs(result[0].doc.links).values()
        standing = [doc for doc in linked if doc.status not in ("superseded", "rejected")]
        standing.sort(key=lambda doc: doc.kind not in ("lesson", "failure"))
        extra = [reached(doc, result[0], "linked to") for doc in standing[:2]]
        at = 2 if len(result) > 1 and result[1].answers and result[1].doc.source == RECORDS else 1
        result = list(dict.fromkeys([*result[:at], *extra, *result[at:]]))
    return result[:count]


def _passage(doc: Doc, query: Query) -> str:
    """The text from the sentence that has most of the question beyond the title; else the gist."""
    titled = terms(doc.title)
    wanted = {term: weight for term, weight in query.weights.items() if term not in titled}
    if len(doc.text) < 120 and not doc.gist:
        return one_line(doc.text)
    parts = [part for part in gate.sentences(doc.text) if part.strip() and part[0] != "#"]
    values = [sum(wanted.get(term, 0) for term in set(terms(part))) for part in parts]
    if doc.gist and (max(values, default=0) < 1 or len(doc.text) < 400):
        return one_line(doc.gist)
    at = values.index(max(values)) if values else 0
    words = ". ".join(part.rstrip(".") for part in parts[at : at + 4]).replace("?.", "?").split()
    first = next((n for n, word in enumerate(words) if wanted.keys() & terms(word)), 0)
    return clip("…" * (first > 12) + " ".join(words[first - 6 if first > 12 else 0 :]), 600)
