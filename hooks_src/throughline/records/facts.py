"""A fact's one line, whether its files have changed since, and records that repeat another.

`add` and `set` write `Checked`: a checksum of the fact's words and one of its files. For a fact
typed or edited by hand, git is asked instead.
"""

from __future__ import annotations

import os
import re
import time
import zlib
from collections import Counter

from ..base.secrets import redact
from ..base.text import one_line, words
from ..base.words import distinct_terms
from . import store
from .codebase import Codebase, mentions
from .record import LINKS, Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_MOST_FILES = 200
_MOST_COMMITS = 1000
#: Unlike other prose, it runs on only in indented lines: what follows is the body.
_DESCRIPTION = r"(?im)^\W{0,9}description[*_ ]*:[*_ >|-]*(.*(?:\n[ \t]+\w.*)*)"
_IN_QUOTES = "\"[^\"]*\"|'[^']*'"
#: Fields that can change while the fact still says the same.
_BOOKKEEPING = ("checked", "recorded", "tags", "status", "entity", "relates to", "pin")

#: Verbs that say no more than "is", and so stand for each other.
_LIGHT_VERBS = frozenset(
    distinct_terms("runs listens lives located hosted stored kept sits found served happens goes")
)
#: Small words that are no terms, and yet turn a statement into its counterpart.
_OPPOSITES = (
    {"in", "out"},
    {"in", "up"},
    {"on", "off"},
    {"up", "down"},
    {"with", "without"},
    {"before", "after"},
    {"over", "under"},
    {"to", "from"},
)
#: Other single letters name something, as in "plan B". These are words, or ends of words.
_ONE_LETTER_WORDS = ("a", "i", "s", "t")
_CHARACTERS_COMPARED = 600
_MOST_COMPARED_PER_TERM = 30
#: The share of their terms that two statements have in common if they are twins.
_TWIN_TITLES = 0.8
_TWIN_FACTS = 0.75
_TWIN_FACTS_IF_ONE_ONLY_ADDS = 0.6


def description(fact: Record) -> str:
    said = fact.get("description")
    if len(fact.lines.get("description", ())) > 1 and (typed := re.search(_DESCRIPTION, fact.text)):
        said = one_line(typed[1]) or said
    if said and re.fullmatch(_IN_QUOTES, said):
        said = said[1:-1]
    # A file with no heading has its name for a title, and its first line says more than that.
    if not said and fact.title == fact.id:
        said = fact.body.strip().partition("\n")[0]
    return redact(one_line(said or fact.title))


def files_of(code: Codebase, fact: Record) -> list[str]:
    """The files that its `Affects` covers or its text names."""
    patterns = fact.globs()
    paths = set(code.present.covered(*patterns)) if patterns else set()
    # Their folders are watched, as a new file shows in its folder's time.
    code.opened.update(os.path.dirname(path) for path in paths - set(patterns))
    code.sought.update(pattern for pattern in patterns if "*" not in pattern)
    for path, _, _ in mentions(fact):
        candidates = code.present.named(path)
        if len(candidates) == 1:
            paths.add(candidates[0])
    return sorted(paths)[:_MOST_FILES]


def checked(code: Codebase, fact: Record) -> list[str]:
    """The `Checked` field for the fact and its files as they are now; empty if it has no files."""
    paths = files_of(code, fact)
    if not paths:
        return []
    return [f"{time.strftime('%Y-%m-%d')} · {_words_checksum(fact)} {_files_checksum(code, paths)}"]


def stale(code: Codebase) -> dict[Record, list[str]]:
    """Each stale fact, with the files among which the change is."""
    found = {}
    edited_by_hand = {}
    for fact in store.load(code.project).of("fact"):
        paths = files_of(code, fact)
        code.opened.update(paths)
        rest, _, files_checksum = fact.get("checked").rpartition(" ")
        if not rest.rstrip().endswith(_words_checksum(fact)):
            if paths:
                edited_by_hand[fact] = paths
        elif files_checksum != _files_checksum(code, paths):
            found[fact] = paths or ["the file that it names"]
    if edited_by_hand:
        history = _History(code)
        for fact, paths in edited_by_hand.items():
            if changed := history.changed_after(fact, paths):
                found[fact] = sorted(changed)
    return found


def twins(records: list[Record]) -> Iterator[tuple[Record, Record]]:
    """Each record that nearly repeats an earlier one, with that one."""
    terms_of = {record: _terms(_statement(record)) for record in records}
    uses = Counter(term for terms in terms_of.values() for term in terms)
    earlier_by_term: dict[str, list[Record]] = {}
    first_with_body: dict[frozenset[str], Record] = {}
    for record, terms in terms_of.items():
        is_fact = record.kind == "fact"
        # Two that are alike share one of the rarer terms, which spares comparing every pair.
        rarest = sorted(terms, key=lambda term: (uses[term], term))[: len(terms) // 2 + 1]
        candidates: list[Record] = []
        for term in rarest:
            candidates += earlier_by_term.get(term, [])[-_MOST_COMPARED_PER_TERM:]
        alike = [
            other for other in dict.fromkeys(candidates) if _alike(terms, terms_of[other], is_fact)
        ]
        # With the same body, it is enough that most of the description is shared.
        if is_fact and len(body := _terms(record.body)) > 3:
            first = first_with_body.setdefault(body, record)
            if first is not record and len(terms & terms_of[first]) > len(terms) / 2:
                alike.append(first)
        if twin := next((other for other in alike if not _apart_on_purpose(record, other)), None):
            yield record, twin
        for term in terms:
            earlier_by_term.setdefault(term, []).append(record)


def _words_checksum(fact: Record) -> str:
    fields = sorted(item for item in fact.fields.items() if item[0] not in _BOOKKEEPING)
    return _checksum(ascii((fact.title, fields, fact.body.split())))


def _files_checksum(code: Codebase, paths: list[str]) -> str:
    return _checksum(repr([zlib.crc32(code.read(path)) for path in paths]))


def _checksum(text: str) -> str:
    return f"{zlib.crc32(text.encode()):08x}"


class _History:
    """What git knows of when the facts and their files were changed."""

    def __init__(self, code: Codebase) -> None:
        self._code = code
        self._differences: dict[str, set[str]] = {}
        #: For each fact's file, the latest commit that changed it.
        self._last_commit: dict[str, str] = {}
        log = ("log", "--format=%x00%H", "--name-only", "--relative", f"-{_MOST_COMMITS}")
        for entry in code.git(*log, "--", code.project.path("facts")).split("\0")[1:]:
            commit, *paths = entry.split("\n")
            for path in paths:
                self._last_commit.setdefault(path, commit)
        self._tracked = set(code.git("ls-files", "-z").split("\0"))

    def changed_after(self, fact: Record, paths: list[str]) -> set[str]:
        """A checkout renews every file's time, so times decide only what git has not been told."""
        fact_saved = self._saved(fact.path)
        saved_later = {path for path in paths if self._saved(path) > fact_saved}
        untracked = saved_later - self._tracked
        commit = self._last_commit.get(fact.path)
        if commit and fact.path not in self._changed_since("HEAD"):
            return untracked | self._changed_since(commit).intersection(paths)
        if saved_later:
            second_before = fact_saved // 10**9 - 1
            commit = self._code.git("rev-list", "-1", f"--before=@{second_before} +0000", "HEAD")
            if commit:
                return untracked | (saved_later & self._changed_since(commit))
        return saved_later

    def _changed_since(self, commit: str) -> set[str]:
        if commit not in self._differences:
            listing = self._code.git("diff", "-z", "--name-only", "--relative", commit)
            self._differences[commit] = set(listing.split("\0"))
        return self._differences[commit]

    def _saved(self, path: str) -> int:
        return os.lstat(os.path.join(self._code.project.root, path)).st_mtime_ns


def _statement(record: Record) -> str:
    text = description(record) if record.kind == "fact" else record.title
    return text[:_CHARACTERS_COMPARED]


def _terms(text: str) -> frozenset[str]:
    text = text[:_CHARACTERS_COMPARED]
    labels = [word for word in words(text) if len(word) == 1 and word not in _ONE_LETTER_WORDS]
    return frozenset([*distinct_terms(text), *labels]) - _LIGHT_VERBS


def _alike(one: frozenset[str], other: frozenset[str], are_facts: bool) -> bool:
    if len(one & other) < 2:
        return bool(one) and one == other
    only_one, only_other = one - other, other - one
    if _has_label(only_one) and _has_label(only_other):
        # They name different ports, versions or numbered things.
        return False
    same = [
        (a, b) for a in only_one for b in only_other if _abbreviates(a, b) or _abbreviates(b, a)
    ]
    only_one -= {term for term, _ in same}
    only_other -= {term for _, term in same}
    shared = len(one) - len(only_one)
    # A word that is swapped, as "staging" for "production", says more than one that is added.
    is_swapped = bool(only_one and only_other)
    if not are_facts:
        needed = _TWIN_TITLES
    elif shared > 2 and not is_swapped:
        needed = _TWIN_FACTS_IF_ONE_ONLY_ADDS
    else:
        needed = _TWIN_FACTS
    return shared / (shared + len(only_one) + len(only_other)) >= needed


def _has_label(terms: frozenset[str]) -> bool:
    return any(len(term) == 1 or not term.isalpha() for term in terms)


def _abbreviates(short: str, long: str) -> bool:
    """As "db" does "database": the same first letter, and the others in order."""
    if short[0] != long[0] or len(long) <= len(short) + 2:
        return False
    at = 0
    for letter in short:
        at = long.find(letter, at) + 1
        if at == 0:
            return False
    return True


def _apart_on_purpose(one: Record, other: Record) -> bool:
    """Records are that if they are linked, say opposite things, or govern different files."""
    if any(other.id in one.links(field) or one.id in other.links(field) for field in LINKS):
        return True
    if one.kind != "fact" and one.globs() != other.globs():
        return True
    ours, theirs = set(words(_statement(one))), set(words(_statement(other)))
    return any(pair & (ours - theirs) and pair & (theirs - ours) for pair in _OPPOSITES)
