"""A project's own rulebooks as passages, and whether the rules taken from them still stand.

This is the layout alone. `prose` reads a passage's grammar, and `phrases` knows what it names.
"""

from __future__ import annotations

import contextlib
import os
import posixpath
import re

from .. import clients
from ..base import Refusal, files
from ..base.secrets import redact
from ..base.text import one_line
from ..records import store, writer
from ..records.codebase import Codebase
from ..records.markdown import COMMENT, FENCE, mask

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ..project.project import Project
    from ..records.record import Finding, Record

MAX_RULEBOOK = 200_000
MAX_SENTENCES = 5_000
#: Every passage is read with its headings, leads and remark, so long ones are cut.
_LONGEST_CONTEXT = 400
#: The fields in which a record cites its rulebook: `AGENTS.md:12`, and what stands there.
CITATION, CITED_TEXT = "imported from", "imported text"

_OUR_BLOCK = r"(?ms)^<!-- throughline:begin\b.*?(?:^<!-- throughline:end\b[^\n]*|\Z)"
_EXAMPLE = r"(?m)^<example\b[^<>\n]*>(?s:.*?)(?:</example>|\Z)"
_OUR_TITLE = ": working agreement"
_OUR_SECTIONS = ("Record in the same turn", "Keep it true", "Work", "Hand off and go back")
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(\S.*)")
_ITEM = re.compile(r"(?:[-*+•–]|\d{1,3}[.)]|(?=[✅❌🚫⛔✓✗]))[ \t]*(?<![-*+.)])(?:\[[ xX]\] +)?")
_RULER = re.compile(r"(?:[-=*_] ?){3,}$")
_TABLE_RULER = re.compile(r"[|: ]*-[-|: ]*$")
#: A line that only labels what follows, such as `**Never**`.
_BOLD_LINE = re.compile(r"[^\w`*]{0,4}(\*\*|__)[^*]{1,80}(?<![.!])\1:?$")
#: How an order opens, where each has a line and no bullet.
_ORDER = r"(?:Never|Always|Do not|Don['’]t|Use|Run|Avoid|Prefer|No)[ :]"
_IMPORT = r"(?m)^(?:[-*] )?@([\w./-]+\.md)[ \t]*$"
_FRONT_MATTER = re.compile(r"(?sm)---[ \t]*\n(?=\w+:)(.*?)\n---[ \t]*$")
_SCOPE_KEYS = r"(?m)^(?:globs|paths|applyTo):(.*(?:\n[ \t]*-.*)*)"
_GLOB = r"(?:\{[^{}]*\}|[^\s,'\"\[\]{}])+"
_EVERY_FILE = ("*", "**", "**/*", "**/*.*")


class Rulebook:
    def __init__(self, path: str, text: str) -> None:
        self.path = path
        text = text.replace("\r\n", "\n").replace("\r", "\n").removeprefix("\ufeff")
        for no_rules in (_OUR_BLOCK, _EXAMPLE):
            text = re.sub(no_rules, lambda block: "\n" * block[0].count("\n"), text)
        front = _FRONT_MATTER.match(text)
        if front:
            text = "\n" * front[0].count("\n") + text[front.end() :]
        #: The folder that it governs, with a closing slash; "" for the whole project.
        self.folder = _governed_folder(path)
        #: The files to which it is limited, and whether a client loads it only on request.
        self.globs, self.is_optional = _scope(front[1] if front else "")
        self.passages = _Reader(self).read(text)
        self.imports: list[str] = re.findall(_IMPORT, text)


class Passage:
    """A list item, a paragraph, a table's row, a heading or a line of code, on one line."""

    def __init__(self, book: Rulebook, line: int, text: str, headings: list[str]) -> None:
        self.book, self.line, self.text, self.headings = book, line, text, headings
        #: What introduces it, the nearest last: a line that ends in a colon, and outer items.
        self.leads: list[str] = []
        #: The items nested in it or, for a heading, the passages of its section.
        self.below: list[Passage] = []
        #: In a table, each cell by the title of its column.
        self.cells: dict[str, str] = {}
        self.is_code = False
        #: For a line of code, the comments above it and beside it.
        self.remark = ""
        #: Whether it is a heading or a bold line, and so may only introduce what follows.
        self.is_title = False

    @property
    def citation(self) -> str:
        return f"{self.book.path}:{self.line}"

    @property
    def is_in_agreement(self) -> bool:
        """Whether it stands in a section of the working agreement that Throughline wrote."""
        title, *sections = self.headings or [""]
        return title.endswith(_OUR_TITLE) and set(sections) <= set(_OUR_SECTIONS)


class _Reader:
    def __init__(self, book: Rulebook) -> None:
        self._book = book
        self._passages: list[Passage] = []
        self._headings: dict[int, str] = {}
        self._section: Passage | None = None
        self._lead: list[str] = []
        #: The list items that are open, outermost first, each with its indent.
        self._items: list[tuple[int, Passage]] = []
        #: The passage that the next line continues.
        self._open: Passage | None = None
        self._columns: list[str] = []
        #: The latest comment in a code block, which says whether what follows is good or bad.
        self._remark = ""

    def read(self, text: str) -> list[Passage]:
        lines = [re.sub(r"^ {0,3}(?:> ?)+", "", line.expandtabs(4)) for line in text.split("\n")]
        hidden, _ = mask(lines)
        for at, (line, below) in enumerate(zip(lines, [*lines[1:], ""])):
            if hidden[at] == FENCE:
                self._take_code(at + 1, one_line(line))
            elif hidden[at] == COMMENT or not line.strip():
                self._open, self._columns = None, []
            else:
                indent = len(line) - len(line.lstrip())
                self._take(at + 1, indent, one_line(line), below.strip())
        return self._passages

    def _take(self, number: int, indent: int, line: str, below: str) -> None:
        item = _ITEM.match(line)
        if heading := _HEADING.match(line):
            self._start_section(number, len(heading[1]), heading[2].rstrip("# "))
        elif _RULER.match(line) or _TABLE_RULER.match(line) or re.match(r"</?\w+>$", line):
            self._open = None
        elif "|" in line and "|" in below and _TABLE_RULER.match(below):
            self._columns = _cells(line)
        elif self._columns:
            row = self._add(number, " — ".join(filter(None, _cells(line))))
            row.cells = dict(zip(self._columns, _cells(line)))
        elif item:
            self._items = [(depth, outer) for depth, outer in self._items if depth < indent]
            self._open = self._add(number, line[item.end() :])
            self._items.append((indent, self._open))
        elif not self._open and re.match(r"(?:={3,}|-{3,})$", below):
            self._start_section(number, 1 if below[0] == "=" else 2, line)
        elif self._open and not _starts_afresh(self._open.text, line, indent):
            self._open.text += f" {line}"
        else:
            if not indent:
                self._items, self._lead = [], []
            self._open = self._add(number, line)
        if self._open and not self._items:
            text = self._open.text
            self._open.is_title = bool(_BOLD_LINE.match(text))
            is_lead = self._open.is_title or text.rstrip("*_ ").endswith(":")
            self._lead = [text] if is_lead else []

    def _take_code(self, number: int, line: str) -> None:
        self._open = None
        if line.startswith(("```", "~~~")):
            self._remark = ""
        elif line.startswith(("#", "//")):
            self._remark = line[:_LONGEST_CONTEXT]
        elif line and "`" not in line:
            command, _, remark = line.removeprefix("$ ").partition(" #")
            passage = self._add(number, f"`{command}`")
            passage.is_code = True
            passage.remark = one_line(f"{self._remark} {remark}")

    def _start_section(self, number: int, level: int, title: str) -> None:
        self._headings = {outer: text for outer, text in self._headings.items() if outer < level}
        self._open, self._items, self._lead, self._columns = None, [], [], []
        self._section = None
        self._section = self._add(number, title)
        self._section.is_title = True
        self._headings[level] = title[:_LONGEST_CONTEXT]

    def _add(self, number: int, text: str) -> Passage:
        passage = Passage(self._book, number, text, list(self._headings.values()))
        leads = [*self._lead, *(outer.text for _, outer in self._items)]
        passage.leads = [each[-_LONGEST_CONTEXT:] for each in leads[-4:]]
        if self._items:
            self._items[-1][1].below.append(passage)
        elif self._section:
            self._section.below.append(passage)
        self._passages.append(passage)
        return passage


def _scope(front_matter: str) -> tuple[list[str], bool]:
    if re.search(r"(?mi)^alwaysApply: *true", front_matter):
        return [], False
    listed = " ".join(re.findall(_SCOPE_KEYS, front_matter))
    patterns = [each for each in re.findall(_GLOB, listed) if each not in ("-", "null")]
    if any(each in _EVERY_FILE for each in patterns):
        return [], False
    return patterns, "alwaysApply:" in front_matter and not patterns


def _starts_afresh(above: str, line: str, indent: int) -> bool:
    """Whether a line is no continuation, though no blank line parts it from the one above."""
    is_label = line.rstrip("*_").endswith(":") and (line[0].isupper() or line.startswith("**"))
    is_bold = _BOLD_LINE.match(line) or _BOLD_LINE.match(above)
    # A word in capitals may stand in the middle of a sentence, unless that is an order too.
    is_order = re.match(_ORDER, line) or (
        line.split()[0].isupper() and all(re.match(f"(?i){_ORDER}", each) for each in (above, line))
    )
    is_unfinished = not above.rstrip("*_").endswith((".", "!", ":", ",", ";"))
    return not indent and bool(is_label or is_bold or (is_order and is_unfinished))


def _cells(row: str) -> list[str]:
    return [cell.strip() for cell in re.split(r"(?<!\\)\|", row.strip("|"))]


def _governed_folder(path: str) -> str:
    """The folder of a rulebook, or the one that holds the client's hidden folder that it is in."""
    folder = ""
    for name in path.split("/")[:-1]:
        if name.startswith("."):
            break
        folder += f"{name}/"
    return folder


# Finding and opening


def _sources() -> list[str]:
    rows = clients.facts().values()
    theirs = [pattern for row in rows for pattern in row["rule_sources"]]
    return theirs + [f"!/{row['rule_file']}" for row in rows if row["rule_file"]]


def find(project: Project) -> tuple[list[Rulebook], list[str]]:
    """Every rulebook that git does not ignore, and why any could not be read."""
    root = os.path.realpath(project.root)
    found = Codebase(project).present.covered(*_sources())

    def order(path: str) -> tuple[bool, int, str]:
        return os.path.islink(os.path.join(root, path)), path.count("/"), path

    waiting = [(path, _governed_folder(path)) for path in sorted(found, key=order)]
    books, skipped, seen = [], [], set()
    while waiting:
        path, folder = waiting.pop(0)
        identity = (os.path.realpath(os.path.join(root, path)), folder)
        if identity in seen or not os.path.isfile(identity[0]):
            continue
        seen.add(identity)
        try:
            book = load(project, path)
        except Refusal as refusal:
            skipped.append(str(refusal))
            continue
        book.folder = folder
        books.append(book)
        for name in book.imports:
            imported = posixpath.normpath(posixpath.join(posixpath.dirname(path), name))
            if not project.in_memory(imported):
                waiting.append((imported, folder))
    return books, skipped


def load(project: Project, path: str) -> Rulebook:
    """`path` is from the project's root. A file that is not there has no passages."""
    full = os.path.join(project.root, path)
    if not files.within(os.path.realpath(project.root), full):
        raise Refusal(f"{path} is outside the project. Copy it in to import it.")
    if not os.path.isfile(full):
        return Rulebook(path, "")
    with open(full, "rb") as file:
        data = file.read(MAX_RULEBOOK + 1)
    if len(data) > MAX_RULEBOOK:
        raise Refusal(f"{path} is over the limit of {MAX_RULEBOOK:,} bytes. Split it.")
    text = data.decode("utf-8", "replace")
    if "\0" in text:
        raise Refusal(f"{path} is not UTF-8 text. Save it as UTF-8.")
    book = Rulebook(path, text)
    if sum(1 + len(re.findall(r"[.!] ", each.text)) for each in book.passages) > MAX_SENTENCES:
        raise Refusal(f"{path} is over the limit of {MAX_SENTENCES:,} sentences. Split it.")
    return book


# Records that cite a rulebook


def cited_path(record: Record) -> str:
    return re.sub(r":\d+$", "", record.get(CITATION))


def _cited_passage(record: Record, book: Rulebook) -> Passage | None:
    """The passage that a record came from, wherever it now stands in the file."""
    number = record.get(CITATION).rpartition(":")[2]
    line = int(number) if number.isdecimal() else 0
    if record.get(CITED_TEXT):
        wanted = _bare(record.get(CITED_TEXT))
        same = [each for each in book.passages if _bare(redact(each.text)) == wanted]
        return min(same, key=lambda each: abs(each.line - line), default=None)
    # `add --imported-from` gives only the line.
    above = [each for each in book.passages if each.line <= line]
    return above[-1] if above else None


def _bare(text: str) -> str:
    """Without what a formatter changes."""
    return re.sub(r"[\s*_\\]", "", text)


def cite(project: Project, record: Record, passage: Passage) -> bool:
    """Make a record point to a passage. False if it did already."""
    is_same_text = _bare(record.get(CITED_TEXT)) == _bare(redact(passage.text))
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
        (record, _cited_passage(record, books[cited_path(record)]))
        for record in imported
        if cited_path(record) in books
    ]


def findings(code: Codebase, records: list[Record]) -> list[Finding]:
    """Each rule whose line has changed or gone. One that has only moved is no finding."""
    found = []
    for record, passage in traced(code.project, [each for each in records if each.is_rule]):
        code.opened.add(cited_path(record))
        if passage is None:
            problem = f"came from {record.get(CITATION)}, which has changed or gone"
            remedy = "See `import rules`, and add `--apply` to follow the file"
            found.append(record.finding(problem, remedy, CITATION))
    return found


def fix(project: Project) -> list[str]:
    """Follow the lines that have moved."""
    return [
        f"{record.id} cites {passage.citation}."
        for record, passage in traced(project, store.load(project).rules())
        if passage and cite(project, record, passage)
    ]
