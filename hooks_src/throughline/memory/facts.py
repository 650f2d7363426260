"""A fact's one line, and whether the files that it is about have changed since it was written.

`add` and `set` write `Checked`: a checksum of the fact's words and one of its files. For a fact
typed or edited by hand, git is asked instead.
"""

from __future__ import annotations

import os
import re
import time
import zlib
from collections import Counter
from collections.abc import Iterator

from ..base.secrets import redact
from ..base.text import one_line, words
from ..base.words import distinct_terms
from .codebase import Codebase, mentions
from .record import LINKS, Record

_MOST_FILES = 200
#: Unlike other prose, it runs on only in indented lines: what follows is the body.
_DESCRIPTION = re.compile(r"(?im)^\W{0,9}description[*_ ]*:[*_ >|-]*(.*(?:\n[ \t]+\w.*)*)")


def description(fact: Record) -> str:
    titled = fact.title if fact.title != fact.id else fact.body.strip().partition("\n")[0]
    typed = _DESCRIPTION.search(fact.text) if len(fact.lines.get("description", ())) > 1 else None
    said = one_line(typed[1] if typed else "") or fact.get("description")
    said = said[1:-1] if re.fullmatch("\"[^\"]*\"|'[^']*'", said) else said
    return redact(one_line(said or titled or fact.title))


def files_of(code: Codebase, fact: Record) -> list[str]:
    """The files that its `Affects` covers or its text names."""
    patterns = fact.globs()
    paths = set(code.present.covered(*patterns) if patterns else ())
    # A new file shows in its folder's time.
    code.opened.update(os.path.dirname(path) for path in paths - set(patterns))
    code.sought.update(pattern for pattern in patterns if "*" not in pattern)
    named = (code.present.named(path) for path, _, _ in mentions(fact))
    paths.update(found[0] for found in named if len(found) == 1)
    return sorted(paths)[:_MOST_FILES]


def checked(code: Codebase, fact: Record) -> list[str]:
    """The `Checked` field for the fact and its files as they are now; empty if it has none."""
    paths = files_of(code, fact)
    return [f"{time.strftime('%Y-%m-%d')} · {_words(fact)} {_content(code, paths)}"] * bool(paths)


def _words(fact: Record) -> str:
    aside = ("checked", "recorded", "tags", "status", "entity", "relates to", "pin")
    fields = sorted(item for item in fact.fields.items() if item[0] not in aside)
    return f"{zlib.crc32(ascii((fact.title, fields, fact.body.split())).encode()):08x}"


def _content(code: Codebase, paths: list[str]) -> str:
    return f"{zlib.crc32(repr([zlib.crc32(code.read(path)) for path in paths]).encode()):08x}"


def stale(code: Codebase) -> dict[Record, list[str]]:
    """Each stale fact, with the files among which the change is."""
    found, by_hand = {}, {}
    for fact in code.project.records.of("fact"):
        paths, sums = files_of(code, fact), fact.get("checked").split()[-2:]
        code.opened.update(paths)
        if sums[:1] != [_words(fact)]:
            by_hand[fact] = paths
        elif sums[1:] != [_content(code, paths)]:
            found[fact] = paths or ["the file that it names"]
    if any(by_hand.values()):
        found.update(_by_history(code, by_hand))
    return {fact: paths for fact, paths in found.items() if paths}


def _by_history(code: Codebase, facts: dict[Record, list[str]]) -> dict[Record, list[str]]:
    """A checkout renews every file's time, so times decide only what git has not been told."""

    def changed(base: str) -> set[str]:
        if base not in since:
            since[base] = set(code.git("diff", "-z", "--name-only", "--relative", base).split("\0"))
        return since[base]

    def saved(path: str) -> int:
        return os.lstat(os.path.join(code.project.root, path)).st_mtime_ns

    since: dict[str, set[str]] = {}
    written: dict[str, str] = {}
    log = ("log", "--format=%x00%H", "--name-only", "--relative", "-1000")
    for entry in code.git(*log, "--", code.project.path("facts")).split("\0")[1:]:
        commit, *names = entry.split("\n")
        written = {**dict.fromkeys(names, commit), **written}
    tracked = set(code.git("ls-files", "-z").split("\0"))
    found = {}
    for fact, paths in facts.items():
        newer = {path for path in paths if saved(path) > saved(fact.path)}
        if paths and fact.path in written and fact.path not in changed("HEAD"):
            newer = (newer - tracked) | (changed(written[fact.path]) & set(paths))
        elif newer:
            before = f"--before=@{saved(fact.path) // 10**9 - 1} +0000"
            if base := code.git("rev-list", "-1", before, "HEAD"):
                newer = (newer - tracked) | (newer & changed(base))
        found[fact] = sorted(newer)
    return found


#: Verbs that stand for "is", and for each other.
_LIGHT = set(
    distinct_terms("runs listens lives located hosted stored kept sits found served happens goes")
)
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
    return frozenset([*distinct_terms(text[:600]), *single]) - _LIGHT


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
