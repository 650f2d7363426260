"""Scoring by keywords: BM25 within each source, and how much of the question a hit covers."""

from __future__ import annotations

from math import log

from ..base.words import is_unspaced, terms
from .documents import MESSAGES, Doc
from .index import MOST_POSTINGS
from .query import SYNONYM, Query

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from .index import Index, Scan


_K1, _B, _B_MESSAGES = 1.2, 0.75, 0.3
#: What a use counts for: in a title, in a question, and in the messages this many steps away.
_TITLE, _ASKED, _NEIGHBOURS = 3, 0.4, {-2: 0.25, -1: 0.3, 1: 0.2, 2: 0.1}
#: The factor for a message with the right label, for a date where one is asked for, and so on.
_CUE = 1.5
_PASSAGE = 40
#: With fewer documents than this, a source says little about what is usual.
FEW = 20
_TIMES = frozenset(
    terms(
        "yesterday today tomorrow tonight last next ago since recently week weekend month year "
        "monday tuesday wednesday thursday friday saturday sunday"
    )
)


class Hit:
    """`score` orders hits. `matched` gives, for each term, how surely the hit has it: 0 to 1."""

    def __init__(self, doc: Doc) -> None:
        self.doc = doc
        self.score = self.by_words = 0.0
        self.matched: dict[str, float] = {}
        #: What each term of the question weighs in the hit's source; 1 if it occurs once.
        self.weights: dict[str, float] = {}
        #: Where search by meaning ran: how far the cosine is above the source's usual one.
        self.nearness: float | None = None
        #: Whether a low cosine may overrule the keywords: only MiniLM's, and only in English.
        self.trusted = False
        #: The share of the question that occurs nowhere in its source, and the source's size.
        self.unknown, self.among = 0.0, 0
        #: How it was reached, if not by its own words; what makes it STALE; what to quote.
        self.via = self.missing = self.passage = self.superseded_by = ""
        #: Whether it is good enough to be given as an answer.
        self.answers = False
        self.check: str | None = None

    @property
    def evidence(self) -> float:
        return sum(self.weights[term] * share for term, share in self.matched.items())

    @property
    def coverage(self) -> float:
        return self.evidence / (sum(self.weights.values()) or 1)


class Ranking:
    """One question put to one source."""

    def __init__(self, index: Index | Scan, query: Query, source: int) -> None:
        self._index, self._query, self._source = index, query, source
        self._count, size = index.totals(source)
        self._usual = size / self._count or 1
        self._weights: dict[str, float] = {}
        #: For each term that may occur, the question's terms that it stands for, and how far.
        self._meanings: dict[str, dict[str, float]] = {}
        self._rough: dict[int, float] = {}
        self._unknown = 0.0
        found = {term: index.postings(source, term) for term in query.weights}
        rarest = sorted(found, key=lambda term: (not found[term][0], found[term][0]))[:16]
        for term in (term for term in found if term in rarest):
            self._gather(term, *found[term])
        # An old message with several common terms is in none of their lists.
        common = [term for term in rarest if found[term][0] > MOST_POSTINGS]
        for some in {tuple(common[:n]) for n in (2, 3, len(common)) if len(common) > 1}:
            for key in index.postings(source, *some)[1][:100]:
                least = sum(self._weights[term] for term in some)
                self._rough[key] = max(self._rough.get(key, 0), least)

    def _rarity(self, count: int) -> float:
        # As if there were some unrelated documents too, or in a tiny memory no term would count.
        total = self._count + 10
        return log((total + 1) / (max(count, 1) + 0.5)) / log((total + 1) / 1.5)

    def _gather(self, term: str, count: int, keys: list[int]) -> None:
        variants = self._query.variants(term)
        if count < MOST_POSTINGS and (len(term) > 3 or is_unspaced(term[0])) and term.isalpha():
            # One character is indexed only as part of a pair.
            part = 1.0 if len(term) == 1 else SYNONYM
            variants = {**dict.fromkeys(self._index.longer(term), part), **variants}
        self._weights[term] = weight = self._query.weights[term] * self._rarity(count)
        best = dict.fromkeys(keys, weight)
        for variant, share in variants.items():
            if variant != term and count < MOST_POSTINGS:
                uses, keys = self._index.postings(self._source, variant)
                share *= min(1.0, self._rarity(uses) / self._rarity(count))
                best = {**dict.fromkeys(keys, weight * share), **best}
            self._meanings.setdefault(variant, {})[term] = share
        self._unknown += 0 if best else self._query.weights[term]
        for key, value in best.items():
            self._rough[key] = self._rough.get(key, 0) + value

    def hits(self, unwanted: int | None, pool: int, also: Iterable[int] = ()) -> list[Hit]:
        rough = self._rough
        rough.pop(unwanted or -1, None)
        keys = sorted(rough, key=lambda key: (-rough[key], -key))[: pool * 5]
        if self._source == MESSAGES:
            keys.sort(key=lambda k: -rough[k] - 0.4 * (rough.get(k - 1, 0) + rough.get(k + 1, 0)))
        keys = [*keys[:pool], *also]
        steps = (-2, -1, 0, 1, 2) if self._source == MESSAGES else (0,)
        docs = self._index.docs({key + step for key in keys for step in steps} - {unwanted or -1})
        docs = {key: doc for key, doc in docs.items() if doc.terms.strip() and not self._echo(doc)}
        counts = {key: self._counts(doc) for key, doc in docs.items()}
        hits = [self._score(doc, docs, counts) for doc in docs.values()]
        return [hit for hit in hits if hit.score or hit.doc.key in keys]

    def _echo(self, doc: Doc) -> bool:
        """Whether a message asks the same as the question does."""
        if (
            self._source != MESSAGES
            or self._rough.get(doc.key, 0) < sum(self._weights.values()) / 2
        ):
            return False
        return self._query.repeats(doc.text, set(doc.terms.split()))

    def _counts(self, doc: Doc) -> list[dict[str, float]]:
        """How often each of the question's terms is in the title, is stated, and is asked."""
        fields = []
        for line in doc.terms.split("\n"):
            found: dict[str, float] = {}
            for word in filter(self._meanings.__contains__, line.split()):
                for term, share in self._meanings[word].items():
                    found[term] = found.get(term, 0) + share * share
            fields.append(found)
        return fields

    def _score(
        self, doc: Doc, docs: dict[int, Doc], counts: dict[int, list[dict[str, float]]]
    ) -> Hit:
        title, stated, asked = counts[doc.key]
        b = _B_MESSAGES if self._source == MESSAGES else _B
        length = 1 - b + b * len(doc.terms) / self._usual
        parts = [(title, _TITLE), (stated, 1 / length), (asked, _ASKED / length)]
        if self._source == MESSAGES:
            # A message often leaves its subject to those around it, above all to a question.
            for step, share in _NEIGHBOURS.items():
                if doc.key + step in docs and docs[doc.key + step].session == doc.session:
                    near = counts[doc.key + step]
                    parts += [(near[1], share), (near[2], 1 if step == -1 else share)]
        uses: dict[str, float] = {}
        for found, share in parts:
            for term, count in found.items():
                uses[term] = uses.get(term, 0) + count * share
        hit = Hit(doc)
        weights = self._weights
        hit.weights, hit.among = weights, self._count
        hit.unknown = self._unknown / (sum(self._query.weights[term] for term in weights) or 1)
        if not uses:
            return hit
        score = sum(weights[term] * n * (_K1 + 1) / (n + _K1) for term, n in uses.items())
        hit.matched, pairs = self._closest(doc) if title or stated or asked else ({}, 0)
        score += 0.3 * pairs
        if self._source == MESSAGES:
            score *= (_CUE if title else 1) * (len(doc.terms[:400]) / 100) ** 0.1
            if self._query.asks_when and not _TIMES.isdisjoint(doc.terms.split()):
                score *= _CUE
        if self._query.period and self._query.period[0] <= doc.when[:10] <= self._query.period[1]:
            score *= _CUE
        hit.score = hit.by_words = score / sum(weights.values())
        return hit

    def _closest(self, doc: Doc) -> tuple[dict[str, float], float]:
        """The terms in the title and the best passage; and the weight of those found side by side.

        A long text has every word somewhere, so only words that stand near each other count.
        """
        weights, order = self._weights, {term: at for at, term in enumerate(self._weights)}
        places = [
            (at, term, share)
            for at, word in enumerate(doc.terms.split())
            if word in self._meanings
            for term, share in self._meanings[word].items()
        ][:300]
        pairs = {
            (a, b): min(weights[a] * x, weights[b] * y)
            for (at, a, x), (next_at, b, y) in zip(places, places[1:])
            if 0 < next_at - at <= 2 and abs(order[a] - order[b]) == 1
        }
        heading = len(doc.terms.partition("\n")[0].split())
        best: tuple[float, dict[str, float]] = (0, {})
        for start in {at - at % (_PASSAGE // 2) for at, _, _ in places}:
            inside = (p for p in places if p[0] < heading or 0 <= p[0] - start < _PASSAGE)
            matched = {term: share for _, term, share in sorted(inside, key=lambda p: p[2])}
            value = sum(weights[term] * share for term, share in matched.items())
            best = (value, matched) if value > best[0] else best
        return best[1], sum(pairs.values())
