"""A fact's one line, and whether its files have changed since it was written.

`add` and `set` write `Checked`: a checksum of the fact's words and one of its files. For a fact
typed or edited by hand, git is asked instead.
"""

from __future__ import annotations

import os
import re
import time
import zlib
from collections.abc import Callable
from functools import cache

from ..base.secrets import redact
from ..base.text import one_line
from . import store
from .codebase import Codebase, mentions
from .record import Record

_MOST_FILES = 200
_MOST_COMMITS = 1000
#: Unlike other prose, it runs on only in indented lines: what follows is the body.
_DESCRIPTION = r"(?im)^\W{0,9}description[*_ ]*:[*_ >|-]*(.*(?:\n[ \t]+\w.*)*)"
#: Fields that can change while the fact still says the same.
_BOOKKEEPING = ("checked", "recorded", "tags", "status", "entity", "relates to", "pin")


def description(fact: Record) -> str:
    said = fact.get("description")
    if len(fact.lines.get("description", ())) > 1 and (typed := re.search(_DESCRIPTION, fact.text)):
        said = one_line(typed[1]) or said
    if re.fullmatch("\"[^\"]*\"|'[^']*'", said):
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
    named = (code.present.named(path) for path, _, _ in mentions(fact))
    return sorted(paths | {found[0] for found in named if len(found) == 1})[:_MOST_FILES]


def checked(code: Codebase, fact: Record) -> list[str]:
    """The `Checked` field for the fact and its files as they are now; empty if it has no files."""
    paths = files_of(code, fact)
    checksums = f"{_words_checksum(fact)} {_files_checksum(code, paths)}"
    return [f"{time.strftime('%Y-%m-%d')} \xb7 {checksums}"] if paths else []


def stale(code: Codebase) -> dict[Record, list[str]]:
    """Each stale fact, with the files among which the change is."""
    found, ask = {}, cache(code.git)
    for fact in store.load(code.project).of("fact"):
        paths = files_of(code, fact)
        code.opened.update(paths)
        rest, _, files_checksum = fact.get("checked").rpartition(" ")
        if rest.rstrip().endswith(_words_checksum(fact)):
            if files_checksum != _files_checksum(code, paths):
                found[fact] = paths or ["the file that it names"]
        elif paths and (changed := _changed_after(code, ask, fact, paths)):
            found[fact] = sorted(changed)
    return found


def _words_checksum(fact: Record) -> str:
    fields = sorted(item for item in fact.fields.items() if item[0] not in _BOOKKEEPING)
    return f"{zlib.crc32(ascii((fact.title, fields, fact.body.split())).encode()):08x}"


def _files_checksum(code: Codebase, paths: list[str]) -> str:
    return f"{zlib.crc32(repr([zlib.crc32(code.read(path)) for path in paths]).encode()):08x}"


def _changed_after(
    code: Codebase, ask: Callable[..., str], fact: Record, paths: list[str]
) -> set[str]:
    """A checkout renews every file's time, so times decide only for an uncommitted fact."""

    def changed_since(commit: str) -> list[str]:
        return ask("diff", "-z", "--name-only", "--relative", commit).split("\0")

    form = ("--format=%x00%H", "--name-only", "--relative", f"-{_MOST_COMMITS}")
    log = ask("log", *form, "--", code.project.path("facts")).split("\0")
    commits = [entry.split()[0] for entry in log if fact.path in entry.split("\n")]
    if commits and fact.path not in changed_since("HEAD"):
        return set(paths).intersection(changed_since(commits[0]))
    saved = {p: os.lstat(f"{code.project.root}/{p}").st_mtime_ns for p in (fact.path, *paths)}
    return {path for path in paths if saved[path] > saved[fact.path]}
