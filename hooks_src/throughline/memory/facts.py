"""A fact's one line, and whether the files that it is about have changed since it was written.

`add` and `set` write `Checked`: a checksum of the fact's words and one of its files. For a fact
typed or edited by hand, git is asked instead.
"""

from __future__ import annotations

import os
import re
import time
import zlib

from ..base.secrets import redact
from ..base.text import one_line
from .codebase import Codebase, mentions
from .record import Record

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
