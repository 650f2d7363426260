"""Scoring by keywords: BM25 within each source, and how much of the question a hit covers."""

from __future__ import annotations

from math import log

from ..base.words import is_unspaced, terms
from .documents import MESSAGES
from .index import MOST_POSTINGS
from .query import SYNONYM

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from .documents import Doc
    from .index import Index, Postings, Scan
    from .query import Query

#: With fewer documents than this, a source says little about what is usual.
FEW = 20
#: BM25's parameters: how soon repeats stop counting, and how much length counts against a text.
_K1, _B, _B_MESSAGES = 1.2, 0.75, 0.3
#: What a use of a term counts for: in a title, in a question, and so many messages away.
_IN_TITLE = 3
_IN_QUESTION = 0.4
_IN_NEIGHBOUR = {-2: 0.25, -1: 0.3, 1: 0.2, 2: 0.1}
#: What two terms add by standing side by side, as they do in the question.
_SIDE_BY_SIDE = 0.3
#: The factor for a message with the right label, for a date where one is asked for, and so on.
_CUE = 1.5
#: How many terms make a passage.
_PASSAGE = 40
#: A record names its subject in so many terms from its start.
_OPENING = 80
#: Further on, a term is half a subject once it is used so often in a text of so many terms.
_USES_OF_A_SUBJECT, _USUAL_TERMS = 2, 200
_MOST_TERMS_FOLLOWED = 16
_MOST_USES_PLACED = 300
_TIMES = frozenset(
    terms(
        "yesterday today tomorrow tonight last next ago since recently week weekend month year "
        "monday tuesday wednesday thursday friday saturday sunday"
    )
)


class Hit:
    """A document that a search has found, with all that is learnt about it on the way."""

    def __init__(self, doc: Doc) -> None:
        self.doc = doc
        #: `score` orders hits. `by_words` is the part of it that keywords gave.
        self.score = 0.0
        self.by_words = 0.0
        #: For each term of the question, how surely the hit has it: 0 to 1.
        self.matched: dict[str, float] = {}
        #: Of a record: the share of the question that it is about, and not just mentions.
        self.focus = 0.0
        #: What each term of the question weighs in the hit's source; 1 if it occurs once.
        self.weights: dict[str, float] = {}
        #: The share of the question that occurs nowhere in its source.
        self.unknown = 0.0
        #: How many documents its source has.
        self.among = 0
        #: Where search by meaning ran: how far the cosine is above the source's usual one.
        self.nearness: float | None = None
        #: Whether a low cosine may overrule the keywords: only MiniLM's, and only in English.
        self.trusted = False
        #: Whether it has the question's words mostly in questions of its own.
        self.only_asks = False
        #: Whether it is good enough to be given as an answer.
        self.answers = False
        #: How it was reached, if not by its own words.
        self.via = ""
        self.superseded_by = ""
        #: What to quote.
        self.passage = ""
        #: "CONFIRMED", or "STALE" with what is `missing`. None if it names nothing to check.
        self.check: str | None = None
        self.missing = ""

    @property
    def evidence(self) -> float:
        return sum(self.weights[term] * share for term, share in self.matched.items())

    @property
    def coverage(self) -> float:
        return self.evidence / (sum(self.weights.values()) or 1)


class _Counts:
    """How often each of the question's terms is in a document's title, is stated, and is asked."""

    def __init__(self, doc: Doc, meanings: dict[str, dict[str, float]]) -> None:
        self.session = doc.session
        self.title: dict[str, float] = {}
        self.stated: dict[str, float] = {}
        self.asked: dict[str, float] = {}
        for found, line in zip((self.title, self.stated, self.asked), doc.terms.split("\n")):
            for word in line.split():
                if word in meanings:
                    for term, share in meanings[word].items():
                        found[term] = found.get(term, 0) + share * share


class _Use:
    """A place in a document at which a word stands for a term of the question, and how far."""

    def __init__(self, at: int, term: str, share: float) -> None:
        self.at, self.term, self.share = at, term, share


class Ranking:
    """One question put to one source. A rough score from the index picks what is scored in full."""

    def __init__(self, index: Index | Scan, query: Query, source: int) -> None:
        self._index, self._query, self._source = index, query, source
        self._count, size = index.totals(source)
        self._usual_length = size / self._count or 1
        self._weights: dict[str, float] = {}
        #: For each term that may occur, the question's terms that it stands for, and how far.
        self._meanings: dict[str, dict[str, float]] = {}
        self._rough: dict[int, float] = {}
        self._unknown_weight = 0.0
        found = {term: index.postings(source, term) for term in query.weights}
        # Terms that occur nowhere come last.
        by_rarity = sorted(found, key=lambda term: found[term].count or float("inf"))
        followed = by_rarity[:_MOST_TERMS_FOLLOWED]
        for term, postings in found.items():
            if term in followed:
                self._gather(term, postings)
        self._gather_together([term for term in followed if found[term].count > MOST_POSTINGS])

    def hits(self, unwanted: int | None, pool: int, also: Iterable[int] = ()) -> list[Hit]:
        """The `pool` likeliest documents and those in `also`, scored. `unwanted` is never one."""
        if unwanted:
            self._rough.pop(unwanted, None)
        keys = [*self._likeliest(pool), *also]
        wanted = set(keys)
        if self._source == MESSAGES:
            wanted.update(key + step for key in keys for step in _IN_NEIGHBOUR)
        docs = self._index.docs(wanted - {unwanted}).values()
        usable = [doc for doc in docs if doc.terms.strip() and not self._only_asks_the_same(doc)]
        counts = {doc.key: _Counts(doc, self._meanings) for doc in usable}
        hits = [self._scored(doc, counts) for doc in usable]
        return [hit for hit in hits if hit.score or hit.doc.key in keys]

    def _rarity(self, count: int) -> float:
        # As if there were some unrelated documents too, or in a tiny memory no term would count.
        total = self._count + 10
        return log((total + 1) / (max(count, 1) + 0.5)) / log((total + 1) / 1.5)

    def _gather(self, term: str, postings: Postings) -> None:
        """Weigh a term, and add to the rough score of each document that has it or a variant."""
        rarity, is_common = self._rarity(postings.count), postings.count >= MOST_POSTINGS
        variants = self._query.variants(term)
        if not is_common and term.isalpha() and (len(term) > 3 or is_unspaced(term[0])):
            # One character is indexed only as part of a pair.
            share = 1.0 if len(term) == 1 else SYNONYM
            variants = {**dict.fromkeys(self._index.longer(term), share), **variants}
        weight = self._weights[term] = self._query.weights[term] * rarity
        found = dict.fromkeys(postings.keys, weight)
        for variant, share in variants.items():
            if variant != term and not is_common:
                uses = self._index.postings(self._source, variant)
                share *= min(1.0, self._rarity(uses.count) / rarity)
                for key in uses.keys:
                    found.setdefault(key, weight * share)
            self._meanings.setdefault(variant, {})[term] = share
        if not found:
            self._unknown_weight += self._query.weights[term]
        for key, value in found.items():
            self._rough[key] = self._rough.get(key, 0) + value

    def _gather_together(self, common: list[str]) -> None:
        """An old message with several common terms is not among the newest uses of any of them."""
        if len(common) < 2:
            return
        for together in {tuple(common[:2]), tuple(common[:3]), tuple(common)}:
            weight = sum(self._weights[term] for term in together)
            for key in self._index.postings(self._source, *together).keys[:100]:
                self._rough[key] = max(self._rough.get(key, 0), weight)

    def _likeliest(self, pool: int) -> list[int]:
        rough = self._rough

        def with_neighbours(key: int) -> float:
            return rough[key] + 0.4 * (rough.get(key - 1, 0) + rough.get(key + 1, 0))

        keys = sorted(rough, key=lambda key: (rough[key], key), reverse=True)[: pool * 5]
        if self._source == MESSAGES:
            keys.sort(key=with_neighbours, reverse=True)
        return keys[:pool]

    def _only_asks_the_same(self, doc: Doc) -> bool:
        has_half = self._rough.get(doc.key, 0) >= sum(self._weights.values()) / 2
        if self._source != MESSAGES or not has_half:
            return False
        return self._query.is_repeated_by(doc.text, set(doc.terms.split()))

    def _scored(self, doc: Doc, counts: dict[int, _Counts]) -> Hit:
        weights, own = self._weights, counts[doc.key]
        hit = Hit(doc)
        hit.weights, hit.among = weights, self._count
        asked_weight = sum(self._query.weights[term] for term in weights)
        hit.unknown = self._unknown_weight / (asked_weight or 1)
        frequencies = self._frequencies(doc, counts)
        if not frequencies:
            return hit
        score = sum(weights[term] * n * (_K1 + 1) / (n + _K1) for term, n in frequencies.items())
        if own.title or own.stated or own.asked:
            uses = self._uses(doc)
            hit.matched = self._in_best_passage(doc, uses)
            score += _SIDE_BY_SIDE * self._weight_of_pairs(uses)
            if doc.is_record:
                hit.focus = self._focus(doc, own, uses)
            said = sum(weights[term] for term in {*own.title, *own.stated})
            hit.only_asks = said < 0.5 * sum(weights[term] for term in own.asked)
        hit.score = hit.by_words = score * self._boost(doc, own) / sum(weights.values())
        return hit

    def _frequencies(self, doc: Doc, counts: dict[int, _Counts]) -> dict[str, float]:
        """BM25's term frequencies, with each use weighed by where it stands."""
        frequencies: dict[str, float] = {}

        def add(found: dict[str, float], share: float) -> None:
            for term, count in found.items():
                frequencies[term] = frequencies.get(term, 0) + count * share

        b = _B_MESSAGES if self._source == MESSAGES else _B
        length = 1 - b + b * len(doc.terms) / self._usual_length
        own = counts[doc.key]
        add(own.title, _IN_TITLE)
        add(own.stated, 1 / length)
        add(own.asked, _IN_QUESTION / length)
        if self._source == MESSAGES:
            # A message often leaves its subject to those around it, above all to a question.
            for step, share in _IN_NEIGHBOUR.items():
                near = counts.get(doc.key + step)
                if near and near.session == own.session:
                    add(near.stated, share)
                    add(near.asked, 1 if step == -1 else share)
        return frequencies

    def _boost(self, doc: Doc, own: _Counts) -> float:
        boost = 1.0
        if self._source == MESSAGES:
            # A longer message is a little likelier to hold an answer.
            boost = (min(len(doc.terms), 400) / 100) ** 0.1
            if own.title:
                boost *= _CUE
            if self._query.asks_when and not _TIMES.isdisjoint(doc.terms.split()):
                boost *= _CUE
        if self._query.period and self._query.period.includes(doc.when):
            boost *= _CUE
        return boost

    def _uses(self, doc: Doc) -> list[_Use]:
        uses: list[_Use] = []
        for at, word in enumerate(doc.terms.split()):
            if word in self._meanings and len(uses) < _MOST_USES_PLACED:
                uses += [_Use(at, term, share) for term, share in self._meanings[word].items()]
        return uses[:_MOST_USES_PLACED]

    def _focus(self, doc: Doc, own: _Counts, uses: list[_Use]) -> float:
        """A long record has most words somewhere. Its subject is what it opens with, or repeats."""
        usual_uses = _USES_OF_A_SUBJECT * max(1, len(doc.terms.split()) / _USUAL_TERMS) ** 0.5
        focus = 0.0
        for term, weight in self._weights.items():
            count = own.stated.get(term, 0) + own.asked.get(term, 0)
            early = [use.share for use in uses if use.term == term and use.at < _OPENING]
            focus += weight * max([count / (count + usual_uses), *early])
        return focus / sum(self._weights.values())

    def _weight_of_pairs(self, uses: list[_Use]) -> float:
        """The weight of the terms that are neighbours both in the question and in the document."""
        weights = self._weights
        order = {term: at for at, term in enumerate(weights)}
        pairs = {}
        for first, second in zip(uses, uses[1:]):
            if 0 < second.at - first.at <= 2 and abs(order[first.term] - order[second.term]) == 1:
                lighter = min(weights[use.term] * use.share for use in (first, second))
                pairs[first.term, second.term] = lighter
        return sum(pairs.values())

    def _in_best_passage(self, doc: Doc, uses: list[_Use]) -> dict[str, float]:
        """The terms in the title and the best passage. A long text has every word somewhere."""
        title_length = len(doc.terms.partition("\n")[0].split())
        best: dict[str, float] = {}
        best_weight = 0.0
        # Passages overlap by half.
        for start in {use.at - use.at % (_PASSAGE // 2) for use in uses}:
            matched: dict[str, float] = {}
            for use in uses:
                if use.at < title_length or start <= use.at < start + _PASSAGE:
                    matched[use.term] = max(matched.get(use.term, 0), use.share)
            weight = sum(self._weights[term] * share for term, share in matched.items())
            if weight > best_weight:
                best, best_weight = matched, weight
        return best
