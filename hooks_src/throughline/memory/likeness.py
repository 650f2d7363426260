"""Do two records say the same thing? By their words, so a paraphrase in other words passes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from ..base.text import terms, words
from .facts import description
from .record import LINKS, Record

#: Verbs that stand for "is", and for each other.
_LIGHT = set(terms("runs listens lives located hosted stored kept sits found served happens goes"))
#: Small words that `terms` drops, and that turn a statement into its counterpart.
_OPPOSITES = "in/out in/up on/off up/down with/without before/after over/under to/from"


def _said(record: Record) -> str:
    return (description(record) if record.kind == "fact" else record.title)[:600]


def _opposed(one: Record, other: Record) -> bool:
    ours, theirs = set(words(_said(one))), set(words(_said(other)))
    pairs = (set(pair.split("/")) for pair in _OPPOSITES.split())
    return any(pair & (ours - theirs) and pair & (theirs - ours) for pair in pairs)


def _wording(text: str) -> frozenset[str]:
    single = (word for word in words(text[:600]) if len(word) == 1 and word not in "aist")
    return frozenset([*terms(text[:600]), *single]) - _LIGHT


def _shortens(short: str, long: str) -> bool:
    letters = iter(long)
    return short[0] == long[0] and len(long) > len(short) + 2 and all(c in letters for c in short)


def _alike(one: frozenset[str], other: frozenset[str], loosely: bool) -> bool:
    if len(one & other) < 2:
        return bool(one) and one == other
    left, right = one - other, other - one
    if all(any(len(word) == 1 or not word.isalpha() for word in own) for own in (left, right)):
        # They name different ports, versions or numbered things.
        return False
    pairs = [(a, b) for a in left for b in right if _shortens(*sorted((a, b), key=len))]
    left, right = left - {a for a, _ in pairs}, right - {b for _, b in pairs}
    shared = len(one) - len(left)
    # A word that is swapped, as "staging" for "production", says more than one that is added.
    needed = 0.6 if loosely and shared > 2 and not (left and right) else 0.75 if loosely else 0.8
    return shared / (shared + len(left) + len(right)) >= needed


def _distinct(one: Record, other: Record) -> bool:
    """Records that are linked or opposed, or govern different files, are apart on purpose."""
    pairs = ((one, other), (other, one))
    linked = any(b.id in a.links(field) for a, b in pairs for field in LINKS)
    return linked or _opposed(one, other) or (one.kind != "fact" and one.globs() != other.globs())


def twins(records: list[Record]) -> Iterator[tuple[Record, Record]]:
    """Each record that nearly repeats an earlier one, with that one."""
    said = {r: _wording(_said(r)) for r in records}
    uses = Counter(word for wording in said.values() for word in wording)
    bodies: dict[frozenset[str], Record] = {}
    earlier: dict[str, list[Record]] = {}
    for record, wording in said.items():
        # Two that are alike share one of the rarer words, which spares comparing every pair.
        rare = sorted(wording, key=lambda word: (uses[word], word))[: len(wording) // 2 + 1]
        near = dict.fromkeys(other for word in rare for other in earlier.get(word, [])[-30:])
        alike = [other for other in near if _alike(wording, said[other], record.kind == "fact")]
        if record.kind == "fact" and len(body := _wording(record.body)) > 3:
            twin = bodies.setdefault(body, record)
            alike += [twin] * (twin is not record and 2 * len(wording & said[twin]) > len(wording))
        if first := next((other for other in alike if not _distinct(record, other)), None):
            yield record, first
        for word in wording:
            earlier.setdefault(word, []).append(record)
