"""Scoring by keywords: BM25 within each source, and how much of the question a hit has."""

from __future__ import annotations

from math import log

from ..base.words import is_unspaced
from . import tuning
from .documents import MESSAGES, RECORDS, Doc
from .index import MOST_USES, Index
from .query import Query
from .vocabulary import TIMES, synonyms

_MOST_TERMS_FOLLOWED = 16
_MOST_USES_PLACED = 300


class Hit:
    """A document that a search has found, with all that is learnt about it on the way."""

    def __init__(self, doc: Doc, answers: bool = False) -> None:
        self.doc = doc
        #: Whether it is good enough to be given as an answer.
        self.answers = answers
        self.score = 0.0
        #: The question's terms in its title and best passage, what they weigh (1 for a term that
        #: occurs once), and what share of the question that is.
        self.matched: dict[str, float] = {}
        self.weight = self.share = 0.0
        #: Whether its words, or its meaning, are near enough to the question's to be an answer.
        self.fits = False
        #: Whether it has the question's words mostly in questions of its own.
        self.only_asks = False
        #: How it was reached, if not by its own words.
        self.via = ""
        self.superseded_by: list[str] = []


class Ranking:
    """One question put to one source. A rough score from the index picks what is scored in full."""

    def __init__(self, index: Index, query: Query, source: int, asking: int | None) -> None:
        """The message that is `asking` is never found."""
        self._index, self._query, self._source, self._asking = index, query, source, asking
        self._count = index.count(source)
        self._steps = tuning.IN_NEIGHBOUR if source == MESSAGES else {}
        self._usual_length = 0.0
        #: What each term of the question weighs here.
        self.weights: dict[str, float] = {}
        #: For each term that may occur, the question's terms that it stands for, and how far.
        self._meanings: dict[str, dict[str, float]] = {}
        self._rough: dict[int, float] = {}
        found = {term: index.having(source, term) for term in query.weights}
        # Terms that occur nowhere come last.
        by_rarity = sorted(found, key=lambda term: found[term][0] or self._count)
        rarest = by_rarity[:_MOST_TERMS_FOLLOWED]
        for term in rarest:
            self._gather(term, *found[term])
        self.total = sum(self.weights.values()) or 1
        # An old message with several common terms is not among the newest uses of any of them.
        common = [term for term in rarest if found[term][0] > MOST_USES]
        for together in (common[:2], common) if len(common) > 1 else ():
            weight = sum(self.weights[term] for term in together)
            for key in index.having(source, *together)[1][:100]:
                self._rough[key] = max(self._rough.get(key, 0), weight)

    def likeliest(self, count: int) -> list[int]:
        def with_neighbours(key: int) -> tuple[float, int]:
            near = (share * self._rough.get(key + step, 0) for step, share in self._steps.items())
            return self._rough[key] + sum(near), key

        return sorted(self._rough, key=with_neighbours, reverse=True)[:count]

    def hits(self, keys: list[int]) -> list[Hit]:
        """These documents and their neighbours, scored."""
        docs = self._index.docs({key + step for key in keys for step in (0, *self._steps)})
        docs = [doc for doc in docs if doc.terms.strip() and not self._asks_the_same(doc)]
        self._usual_length = self._usual_length or sum(len(d.terms) for d in docs) / (
            len(docs) or 1
        )
        counts = {(doc.session, doc.key): self._counts(doc) for doc in docs}
        return [self._scored(doc, counts) for doc in docs]

    def _rarity(self, count: int) -> float:
        # As if there were some unrelated documents too, or in a tiny memory no term would count.
        total = self._count + 11
        return log(total / (max(count, 1) + 0.5)) / log(total / 1.5)

    def _gather(self, term: str, count: int, keys: list[int]) -> None:
        """Weigh a term, and add to the rough score of each document that has it or a variant."""
        rarity = self._rarity(count)
        variants = dict.fromkeys(synonyms(term), tuning.SYNONYM) | {term: 1.0}
        if count < MOST_USES and term.isalpha() and (len(term) > 3 or is_unspaced(term[0])):
            # One character is indexed only as part of a pair.
            share = 1.0 if len(term) == 1 else tuning.SYNONYM
            variants = dict.fromkeys(self._index.longer(term), share) | variants
        self.weights[term] = self._query.weights[term] * rarity
        found = dict.fromkeys(keys, 1.0)
        for variant, share in variants.items():
            if variant != term and count < MOST_USES:
                uses, others = self._index.having(self._source, variant)
                share *= min(1.0, self._rarity(uses) / rarity)
                found = dict.fromkeys(others, share) | found
            self._meanings.setdefault(variant, {})[term] = share
        for key, share in found.items():
            self._rough[key] = self._rough.get(key, 0) + self.weights[term] * share

    def _asks_the_same(self, doc: Doc) -> bool:
        may = self._source == MESSAGES and self._rough.get(doc.key, 0) >= self.total / 2
        return (
            doc.key == self._asking
            or may
            and self._query.is_repeated_by(doc.text, set(doc.terms.split()))
        )

    def _uses(self, text: str) -> list[tuple[int, str, float]]:
        """Each place at which a word stands for a term of the question, that term, and how far."""
        known = ((at, word) for at, word in enumerate(text.split()) if word in self._meanings)
        return [(at, *meaning) for at, word in known for meaning in self._meanings[word].items()]

    def _counts(self, doc: Doc) -> list[dict[str, float]]:
        """How often each of the question's terms is in the title, is stated, and is asked."""
        found: list[dict[str, float]] = [{}, {}, {}]
        for counts, line in zip(found, doc.terms.split("\n")):
            for _, term, share in self._uses(line):
                counts[term] = counts.get(term, 0) + share * share
        return found

    def _scored(self, doc: Doc, counts: dict[tuple[str, int], list[dict[str, float]]]) -> Hit:
        hit, weights = Hit(doc), self.weights
        title, stated, asked = counts[doc.session, doc.key]
        b = tuning.B_OF_MESSAGES if self._source == MESSAGES else tuning.B
        length = 1 - b + b * len(doc.terms) / self._usual_length
        parts = [(title, tuning.IN_TITLE), (stated, 1 / length)]
        parts.append((asked, tuning.IN_QUESTION / length))
        # A message often leaves its subject to those around it, above all to a question.
        for step, share in self._steps.items():
            if near := counts.get((doc.session, doc.key + step)):
                parts += [(near[1], share), (near[2], 1 if step == -1 else share)]
        for term, weight in weights.items():
            frequency = sum(found.get(term, 0) * share for found, share in parts)
            hit.score += weight * frequency * (tuning.K1 + 1) / (frequency + tuning.K1)
        uses = self._uses(doc.terms)[:_MOST_USES_PLACED]
        hit.score *= self._boost(doc, has_label=bool(title)) / self.total
        hit.matched = self._best_passage(doc, uses)
        hit.weight = sum(hit.matched.values())
        hit.share = hit.weight / self.total
        said = sum(weights[term] for term in {*title, *stated})
        hit.only_asks = said < sum(weights[term] for term in asked) / 2
        if self._source == RECORDS:
            hit.fits = hit.share >= tuning.ALL or self._is_about_it(hit, uses)
        else:
            has_half = hit.share >= tuning.HALF and hit.weight >= tuning.WEIGHT_OF_TALK
            hit.fits = has_half or hit.share >= tuning.SHARE_OF_TALK
        return hit

    def _boost(self, doc: Doc, has_label: bool) -> float:
        boost = tuning.CUE if self._query.is_about(doc.when) else 1.0
        if self._source == MESSAGES:
            boost *= (
                min(len(doc.terms), tuning.LONGEST) / tuning.USUAL_LENGTH
            ) ** tuning.LENGTH_POWER
            tells_when = self._query.asks_when and not TIMES.isdisjoint(doc.terms.split())
            boost *= tuning.CUE ** (has_label + tells_when)
        return boost

    def _is_about_it(self, hit: Hit, uses: list[tuple[int, str, float]]) -> bool:
        """A long record has most words somewhere. Its subject is what it opens with, or repeats."""
        length = max(1, len(hit.doc.terms.split()) / tuning.USUAL_TERMS)
        focus = 0.0
        for term, weight in self.weights.items():
            count = sum(share * share for _, used, share in uses if used == term)
            early = [share for at, used, share in uses if used == term and at < tuning.OPENING]
            repeated = count / (count + tuning.USES_OF_A_SUBJECT * length**0.5)
            focus += weight * max([repeated, *early]) / self.total
        is_in_title = focus >= tuning.HALF and hit.score >= tuning.SCORE_OF_A_TITLE
        needed = tuning.FOCUS_IF_SHORT if len(hit.doc.text) < tuning.SHORT_RECORD else tuning.FOCUS
        spared = tuning.LESS_FOR_A_TERM * min(len(self.weights), tuning.MOST_TERMS_COUNTED)
        return focus >= needed - spared or (is_in_title and self._count < tuning.FEW)

    def _best_passage(self, doc: Doc, uses: list[tuple[int, str, float]]) -> dict[str, float]:
        """The terms in the title and the best passage, with their weights. Passages overlap."""
        title_length = len(doc.terms.partition("\n")[0].split())
        # Of two uses of a term, the later in this order counts.
        weighed = sorted((self.weights[term] * share, term, at) for at, term, share in uses)
        starts = sorted({at - at % (tuning.PASSAGE // 2) for at, _, _ in uses})
        passages = (
            {t: w for w, t, at in weighed if at < title_length or 0 <= at - start < tuning.PASSAGE}
            for start in starts
        )
        return max(passages, key=lambda passage: sum(passage.values()), default={})
