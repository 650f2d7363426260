"""The words of a rule by which a prompt brings it up."""

from __future__ import annotations

import re
from collections import defaultdict

from ..base.text import clip
from ..base.words import EVERYDAY, distinct_terms, terms
from ..records.record import Record

# How strongly a term points to a rule. A prompt needs a total of 1 to bring the rule up.
#: A term of a short phrase is much of its meaning; one of a sentence, or of the reason, is less.
_IN_PHRASE, _IN_SENTENCE, _IN_REASON = 1.0, 0.6, 0.25
_LONGEST_PHRASE = 3
_MOST_REASON_TERMS = 30
_EVERYDAY_FACTOR = 0.4
#: A term counts for less once more rules share it than the first figure, and for nothing past
#: the second, as it tells none of them apart.
_FEW_SHARING, _MOST_SHARING = 3, 24


def term_rows(rules: dict[str, Record]) -> dict[str, dict[str, float]]:
    """For each term, how strongly it points to the digest of each rule that has it."""
    rows = {}
    by_term: dict[str, dict[str, float]] = defaultdict(dict)
    for digest, rule in rules.items():
        for term, weight in _term_weights(rule).items():
            by_term[term][digest] = weight
    for term, weights in by_term.items():
        central = {digest: weight for digest, weight in weights.items() if weight > _IN_REASON}
        kept = weights if len(weights) <= _MOST_SHARING else central
        if not kept or len(kept) > _MOST_SHARING:
            continue
        rarity = (_FEW_SHARING / max(_FEW_SHARING, len(central))) ** 0.5
        if term in EVERYDAY:
            rarity *= _EVERYDAY_FACTOR
        rows[f"term {term}"] = {digest: round(kept[digest] * rarity, 2) for digest in kept}
    return rows


def _term_weights(rule: Record) -> dict[str, float]:
    reason = distinct_terms(clip(f"{rule.get('why')} {rule.body}", 600))
    weights = dict.fromkeys(reason[:_MOST_REASON_TERMS], _IN_REASON)
    # A rejected option is written "NAME - why not".
    rejected = [re.split(" [-\u2014] ", option)[0] for option in rule.all("rejected")]
    subjects = [*rejected, *rule.all("chosen"), *rule.all("forbid command"), *rule.items("tags")]
    for phrase in (*subjects, rule.title):
        found = set(terms(phrase[:300]))
        is_short = len(found - EVERYDAY) <= _LONGEST_PHRASE
        for term in found:
            weights[term] = _IN_PHRASE if is_short else max(_IN_SENTENCE, weights.get(term, 0))
    return weights
