"""Whether a new fact nearly repeats one that is there."""

from __future__ import annotations

from ..base.words import distinct_terms, likeness, words
from .facts import description
from .record import LINKS, Record

#: How alike the terms of two facts are if one repeats the other. A word that is swapped, as
#: "staging" for "production", says more than one that is added.
_LIKENESS = {"swapped": 0.85, "added": 0.77}
_CHARACTERS_COMPARED = 600
#: Verbs that say no more than "is", and so stand for each other.
_LIGHT_VERBS = "runs listens lives located hosted stored kept sits found served happens goes"
#: Small words that are no terms, and yet turn a statement into its counterpart.
_TURNING_WORDS = frozenset("in out up down on off with without before after over under".split())


def twin_of(new: Record, facts: list[Record]) -> Record | None:
    """The first fact that says nearly the same, and that the new one does not link to."""
    linked = {name for field in LINKS for name in new.links(field)}
    return next((fact for fact in facts if fact.id not in linked and _alike(new, fact)), None)


def _alike(*facts: Record) -> bool:
    texts = [description(fact)[:_CHARACTERS_COMPARED] for fact in facts]
    ours, theirs = (_TURNING_WORDS.intersection(words(text)) for text in texts)
    one, other = map(_terms, texts)
    # Each names a port, a version or a numbered thing that the other does not.
    differences = (one - other, other - one)
    are_numbered = all(any(len(t) == 1 or not t.isalpha() for t in own) for own in differences)
    if not one & other or are_numbered or (ours - theirs and theirs - ours):
        return False
    one, other = _spelled_out(one, other), _spelled_out(other, one)
    only_adds = (one <= other or other <= one) and len(one & other) > 2
    return likeness(one, other) >= _LIKENESS["added" if only_adds else "swapped"]


def _terms(text: str) -> set[str]:
    # A single letter names something, as in "plan B", unless it is a word or the end of one.
    letters = {word for word in words(text) if len(word) == 1 and word not in "aist"}
    return {*distinct_terms(text), *letters}.difference(distinct_terms(_LIGHT_VERBS))


def _spelled_out(terms: set[str], other: set[str]) -> set[str]:
    """`terms`, with "db" as "database" if only the other has that."""
    full = {a: b for a in terms - other for b in sorted(other - terms) if _abbreviates(a, b)}
    return {full.get(term, term) for term in terms}


def _abbreviates(short: str, long: str) -> bool:
    """The same first letter, and the others in order."""
    rest = iter(long)
    return short[0] == long[0] and len(long) > len(short) + 2 and all(c in rest for c in short)
