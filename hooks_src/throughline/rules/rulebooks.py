"""Finds a project's rulebooks, and the passages in them that imported records cite."""

from __future__ import annotations

import contextlib
import functools
import posixpath
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from .. import clients
from ..base import Refusal, files, globs
from ..base.secrets import redact
from ..project.project import Project
from ..records import store, writer
from ..records.codebase import Codebase
from ..records.record import Finding, Record
from .passages import Passage, Reader

MAX_RULEBOOK = 200_000
#: The fields in which a record cites its rulebook: `AGENTS.md:12`, and what stands there.
CITATION, CITED_TEXT = "imported from", "imported text"

_OUR_BLOCK = r"(?ms)^<!-- throughline:begin\b.*?(?:^<!-- throughline:end\b[^\n]*|\Z)"
_EXAMPLE = r"(?m)^<example\b[^<>\n]*>(?s:.*?)(?:</example>|\Z)"
_FRONT_MATTER = r"(?sm)\A---[ \t]*\n(?=\w+:).*?\n---[ \t]*$"
_IMPORT = r"(?m)^(?:[-*] )?@([\w./-]+\.md)[ \t]*$"
_SCOPE_KEYS = r"(?m)^(?:globs|paths|applyTo):(.*(?:\n[ \t]*- .*)*)"
_GLOB = r"(?:\{[^{}]*\}|[^\s,'\"\[\]{}])+"
#: Every rulebook has one of these in its path, which spares matching the others by pattern.
_LIKELY_NAME = r"rules|instructions|(?:^|/)(?i:[a-z]+(?:\.override)?\.md)$"
_EVERY_FILE = {"*", "**", "**/*", "**/*.*"}


class Rulebook:
    def __init__(self, path: str, text: str, folder: str = "") -> None:
        """`folder` is the one that it governs, with a closing slash; "" for the whole project."""
        self.path, self.folder = path, folder
        text = text.replace("\r\n", "\n").replace("\r", "\n").removeprefix("\ufeff")
        front_matter = "".join(re.findall(_FRONT_MATTER, text))
        for no_rules in (_FRONT_MATTER, _OUR_BLOCK, _EXAMPLE):
            text = re.sub(no_rules, lambda block: "\n" * block[0].count("\n"), text)
        self.passages = Reader(path, text).passages
        self.imports: list[str] = re.findall(_IMPORT, text)
        listed = " ".join(re.findall(_SCOPE_KEYS, front_matter))
        patterns = [each for each in re.findall(_GLOB, listed) if each not in ("-", "null")]
        if re.search(r"(?mi)^alwaysApply: *true", front_matter) or _EVERY_FILE & set(patterns):
            patterns, front_matter = [], ""
        #: Patterns for the files in which its rules hold; none for the whole project.
        self.scope = patterns
        if folder:
            self.scope = [f"{folder}**/{each}" for each in patterns] or [f"{folder}**"]
        #: A client loads one with `alwaysApply: false` only on request.
        self.always_holds = not self.scope and "alwaysApply:" not in front_matter


def _governed_folder(path: str) -> str:
    """The folder of a rulebook, or the one that holds the client's folder that it is in."""
    theirs = {re.escape(row["folder"].partition("/")[0]) for row in clients.facts().values()}
    return re.split(rf"(?<![^/])(?:{'|'.join(theirs)})/|[^/]*$", path, maxsplit=1)[0]


def _is_rulebook(path: str, rows: Iterable[dict[str, Any]]) -> bool:
    """Whether one of these clients loads it.

    macOS and Windows load `claude.md` too. Further down, such a name is more likely a document's.
    """
    patterns = [pattern for row in rows for pattern in row["rule_sources"]]
    patterns += [name for row in rows for choices in row["reads"] for name in choices]
    patterns += [f"!/{row['rule_file']}" for row in rows if row["rule_file"]]
    if globs.covers(list(map(str.lower, patterns)), path.lower()):
        return globs.covers(patterns, path) or not _governed_folder(path)
    return False


def is_for_other_clients(project: Project, path: str) -> bool:
    rows = clients.facts()
    own = [rows[name] for name in rows if name in project.settings.get("clients", rows)]
    is_shared = path.rpartition("/")[2] == "AGENTS.md"
    return not is_shared and _is_rulebook(path, rows.values()) and not _is_rulebook(path, own)


def find(project: Project) -> tuple[list[Rulebook], list[str]]:
    """Every rulebook that git does not ignore, and why any could not be read."""

    def order(path: str) -> tuple[bool, bool, int, str]:
        """Of two that say the same, the first is cited."""
        is_link = Path(project.root, path).is_symlink()
        return is_for_other_clients(project, path), is_link, path.count("/"), path

    rows = clients.facts().values()
    named = (path for path in Codebase(project).present.all if re.search(_LIKELY_NAME, path))
    found = sorted((path for path in named if _is_rulebook(path, rows)), key=order)
    waiting = [(path, _governed_folder(path)) for path in found]
    books, skipped, seen = [], [], set()
    for path, folder in waiting:
        file = Path(project.root, path)
        if not file.is_file() or project.in_memory(path) or (file.resolve(), folder) in seen:
            continue
        seen.add((file.resolve(), folder))
        try:
            books.append(load(project, path, folder))
        except Refusal as refusal:
            skipped.append(str(refusal))
            continue
        for name in books[-1].imports:
            waiting.append((posixpath.normpath(f"./{path}/../{name}"), folder))
    return books, skipped


def load(project: Project, path: str, folder: str | None = None) -> Rulebook:
    """`path` is from the project's root. A file that is not there has no passages."""
    root = Path(project.root).resolve()
    if not files.within(str(root), str(root / path)):
        raise Refusal(f"{path} is outside the project. Copy it in to import it.")
    if not (root / path).is_file():
        return Rulebook(path, "")
    if (root / path).stat().st_size > MAX_RULEBOOK:
        raise Refusal(f"{path} is over the limit of {MAX_RULEBOOK:,} bytes. Split it.")
    text = (root / path).read_text("utf-8", "replace")
    if "\0" in text:
        raise Refusal(f"{path} is not UTF-8 text. Save it as UTF-8.")
    return Rulebook(path, text, _governed_folder(path) if folder is None else folder)


@functools.cache
def cached(project: Project, path: str) -> Rulebook:
    """As `load`, for the many rules that cite one file. One that cannot be read is empty."""
    try:
        return load(project, path)
    except Refusal:
        return Rulebook(path, "")


@functools.cache
def wording(text: str) -> str:
    """A passage's text as a record holds it, less what a formatter changes."""
    return re.sub(r"[\s*_\\]", "", redact(text))


def cited_path(record: Record) -> str:
    return re.sub(r":\d+$", "", record.get(CITATION))


def cited_passage(record: Record, book: Rulebook) -> Passage | None:
    """The passage that a record came from, wherever it now stands in the file."""
    line = int("".join(re.findall(r":(\d{1,9})$", record.get(CITATION))) or 0)
    if wanted := wording(record.get(CITED_TEXT)):
        nearest_first = sorted(book.passages, key=lambda each: abs(each.line - line))
        return next((each for each in nearest_first if wording(each.text) == wanted), None)
    return next((each for each in reversed(book.passages) if each.line <= line), None)


def cite(project: Project, record: Record, passage: Passage) -> bool:
    """Make a record point to a passage. False if it did already."""
    is_same_text = wording(record.get(CITED_TEXT)) == wording(passage.text)
    if is_same_text and record.get(CITATION) == passage.citation:
        return False
    writer.update(project, record, {CITATION: [passage.citation], CITED_TEXT: [passage.text]})
    return True


def traced(
    project: Project, records: list[Record], read: Iterable[Rulebook] = ()
) -> list[tuple[Record, Passage | None]]:
    """Each imported record with its passage, if that is still there. `read` are open already."""
    # A pack's rules cite the rulebook of the repository that they came from.
    imported = [record for record in records if record.get(CITATION) and not record.pack]
    books = {book.path: book for book in read}
    for path in set(map(cited_path, imported)) - set(books):
        # A file that cannot be read may well have the line still.
        with contextlib.suppress(Refusal):
            books[path] = load(project, path)
    return [
        (record, cited_passage(record, books[cited_path(record)]))
        for record in imported
        if cited_path(record) in books
    ]


def findings(code: Codebase, records: list[Record]) -> list[Finding]:
    """Each rule whose line has changed or gone. One that has only moved is no finding."""
    remedy = "See `import rules`, and add `--apply` to follow the file"
    return [
        rule.finding(f"came from {rule.get(CITATION)}, which has changed or gone", remedy, CITATION)
        for rule, passage in traced(code.project, [each for each in records if each.is_rule])
        if passage is None
    ]


def fix(project: Project) -> list[str]:
    """Follow the lines that have moved."""
    return [
        f"{record.id} cites {passage.citation}."
        for record, passage in traced(project, store.load(project).rules())
        if passage and cite(project, record, passage)
    ]
