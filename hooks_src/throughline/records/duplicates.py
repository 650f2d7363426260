"""Records that nearly repeat another."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from ..base.words import distinct_terms, likeness, words
from .facts import description
from .record import LINKS, Record

#: How alike the terms of two statements are if one repeats the other. A word that is swapped, as
#: "staging" for "production", says more than one that is added.
_LIKENESS = {"titles": 0.88, "facts": 0.85, "facts, if one only adds": 0.77}
_CHARACTERS_COMPARED = 600
_MOST_COMPARED_PER_TERM = 30
#: Verbs that say no more than "is", and so stand for each other.
_LIGHT_VERBS = frozenset(
    distinct_terms("runs listens lives located hosted stored kept sits found served happens goes")
)
#: Small words that are no terms, and yet turn a statement into its counterpart.
_TURNING_WORDS = frozenset("in out up down on off with without before after over under".split())


def twins(records: list[Record]) -> Iterator[tuple[Record, Record]]:
    """Each record that nearly repeats an earlier one, with that one."""
    terms_of = {record: _terms(record) for record in records}
    uses = Counter(term for terms in terms_of.values() for term in terms)
    earlier: dict[str, list[Record]] = {term: [] for term in uses}
    for record, terms in terms_of.items():
        # Two that are alike share one of the rarer terms, which spares comparing every pair.
        rarest = sorted(terms, key=lambda term: (uses[term], term))[: len(terms) // 2 + 1]
        candidates = [one for term in rarest for one in earlier[term][-_MOST_COMPARED_PER_TERM:]]
        for other in dict.fromkeys(candidates):
            if _alike(terms, terms_of[other], record.kind) and not _apart_on_purpose(record, other):
                yield record, other
                break
        for term in terms:
            earlier[term].append(record)


def _statement(record: Record) -> str:
    return (description(record) if record.kind == "fact" else record.title)[:_CHARACTERS_COMPARED]


def _terms(record: Record) -> set[str]:
    text = _statement(record)
    # A single letter names something, as in "plan B", unless it is a word or the end of one.
    letters = {word for word in words(text) if len(word) == 1 and word not in "aist"}
    return {*distinct_terms(text), *letters} - _LIGHT_VERBS


def _alike(one: set[str], other: set[str], kind: str) -> bool:
    if len(one & other) < 2:
        return one == other
    differences = (one - other, other - one)
    if all(any(len(term) == 1 or not term.isalpha() for term in own) for own in differences):
        # They name different ports, versions or numbered things.
        return False
    one, other = _spelled_out(one, other), _spelled_out(other, one)
    only_adds = (one <= other or other <= one) and len(one & other) > 2
    case = "titles" if kind != "fact" else "facts, if one only adds" if only_adds else "facts"
    return likeness(one, other) >= _LIKENESS[case]


def _spelled_out(terms: set[str], other: set[str]) -> set[str]:
    """`terms`, with "db" as "database" if only the other has that."""
    full = {a: b for a in terms - other for b in sorted(other - terms) if _abbreviates(a, b)}
    return {full.get(term, term) for term in terms}


def _abbreviates(short: str, long: str) -> bool:
    """The same first letter, and the others in order."""
    rest = iter(long)
    return short[0] == long[0] and len(long) > len(short) + 2 and all(c in rest for c in short)


def _apart_on_purpose(one: Record, other: Record) -> bool:
    """Records are that if they are linked, say opposite things, or govern different files."""
    if any(other.id in one.links(field) or one.id in other.links(field) for field in LINKS):
        return True
    ours, theirs = (_TURNING_WORDS.intersection(words(_statement(r))) for r in (one, other))
    are_opposites = bool(ours - theirs and theirs - ours)
    return are_opposites or (one.kind != "fact" and one.globs() != other.globs())
