"""The one reader: it cuts a file into records, and says what it could not read."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..base.text import clip, one_line, slug
from . import fields
from .kinds import KINDS, Kind
from .markdown import HEADING, mask, split_date
from .record import ID, Finding, Record, canonical_id, status_word

_EDGES = " \t\xa0:：.|·-‐‑‒–—―−"
_BROKEN_ID = re.compile(r"(?:DEC|REQ|FAIL|LES)[-_]", re.IGNORECASE)
_NOT_A_RECORD = re.compile(
    r"(?i)(?:how |about|notes?\b|format|template|example|legend|index|contents|table of|rules\b"
    r"|\w+ template$"
    r"|fields|status|archive|active\b|superseded|decisions|requirements|failures|lessons)"
)
_ENDED = r"(superseded|rejected|proposed|deprecated)"
_TAGGED = re.compile(rf"(?i)[(\[]{_ENDED}(?: by [^)\]]{{1,40}})?[)\]]\W*$")
_GROUP = re.compile(rf"(?i)\W*{_ENDED}(?: decisions| lessons| requirements)?\W*$")
_LISTED = re.compile(r"(?:[-*+|]|\d{1,3}\.) [*_`]{0,2}(.*)")
_PREFIXES = {kind.prefix: kind.name for kind in KINDS.values() if kind.prefix}


class Heading:
    """A line that may open a record. `date` is None where it cannot be read."""

    def __init__(self, at: int, level: int, text: str) -> None:
        self.at, self.level = at, level
        text = one_line(text)
        if text.rstrip("#").endswith(" "):
            text = text.rstrip("#")
        self.struck = text.startswith("~~") and text.rstrip().endswith("~~")
        self.date, text = split_date(text.strip("~ ") if self.struck else text)
        text = text.lstrip(_EDGES) if self.date != "" else text
        marked = text.lstrip("*_[`")
        match = ID.match(marked)
        self.id = canonical_id(match[0]) if match else ""
        if match:
            opening = text[: len(text) - len(marked)].replace("[", "]")
            rest = marked[match.end() :]
            text = rest.replace(opening, "", 1) if opening else rest
            text = re.sub(r"^\s*(?:[:：.|·]|[-‐‑‒–—―−]{1,3}(?=\s)|[-‐‑‒–—―−](?!-))?", "", text)
        self.title = text.strip()
        self.certain = bool(self.id) or self.date != ""


def headings(lines: list[str], hidden: list[str]) -> Iterator[Heading]:
    for at, line in enumerate(lines):
        if hidden[at] or not line:
            continue
        if match := HEADING.match(line):
            yield Heading(at, len(match[1]), match[2])
        elif ID.match(line.lstrip("*_")) and not (
            at and lines[at - 1].strip() and not hidden[at - 1]
        ):
            # A bold, underlined or bare id counts as a heading where a field follows it.
            below = [text for text in lines[at + 1 : at + 5] if text.strip("-= \t")]
            if below and fields.field_in(below[0]):
                yield Heading(at, 2, line)


def read_ledger(text: str, kind: Kind, path: str) -> tuple[list[Record], list[Finding]]:
    """The records of a file that may hold many, in the file's order."""
    lines = text.split("\n")
    hidden, unclosed = mask(lines)
    problems = _damage(text, lines, hidden, unclosed, path)
    heads = list(headings(lines, hidden))
    spans: list[tuple[Heading, int]] = []
    current: Heading | None = None
    held: set[str] = set()
    for index, head in enumerate(heads):
        end = heads[index + 1].at if index + 1 < len(heads) else len(lines)
        below = [
            lines[at] for at in range(head.at + 1, end) if not hidden[at] and lines[at].strip()
        ]
        named = {fields.field_in(line) for line in below} - {""}
        # A date with nothing of its own below it only groups the records that follow.
        head.certain = head.certain and bool(head.id or below or not kind.prefix)
        title = head.level == 1 and not index and not head.certain
        hollow = not "".join(below).strip("- ") and "template" in head.title.lower()
        deeper = current is not None and head.level > current.level
        # `### DEC-001 follow-up` under DEC-001 is a part of it.
        part = not head.certain or (current and head.id and head.id == current.id)
        if deeper and part and not (kind.prefix and named & held):
            spans[-1] = (spans[-1][0], end)
            held |= named
        elif head.certain or (
            len(heads) == 1 and named if title else named or not (kind.prefix or hollow)
        ):
            spans.append((head, end))
            current, held = head, named
        else:
            current = None
            problems += _unread(head, title, below, named, kind, path)
    above = range(heads[0].at if heads else len(lines))
    if stray := [at for at in above if not hidden[at] and fields.field_in(lines[at]) == "why"]:
        problems.append(Finding(path, stray[0] + 1, "a field with no heading", _give_heading(kind)))
    problems += _unheaded(lines, hidden, spans, kind, path)
    records, groups = [], _groups(heads)
    for head, end in spans:
        if kind.name == "journal" and head.title.startswith("YYYY-MM-DD"):
            continue
        name = _PREFIXES[head.id.partition("-")[0]] if head.id and kind.prefix else kind.name
        record = Record(name, head.id if kind.prefix else "", head.title, path, head.at + 1)
        if kind.prefix:
            tagged = _TAGGED.search(head.title)
            said = "superseded" if head.struck else tagged[1] if tagged else groups[head]
            record.implied = said if status_word(name, said) in KINDS[name].statuses else ""
        _fill(record, head, lines, hidden, end)
        if kind.prefix and head.date and not record.title:
            record.title = clip(record.get("chosen"), 300)
        if not kind.prefix and head.id:
            record.title = f"{head.id} {head.title}".strip()
        dated = f"{record.date} {record.title}" if kind.name == "journal" else record.title
        record.id = record.id or slug(dated) or record.date or f"line-{record.line}"
        problems += _flaws(record, head, kind)
        records.append(record)
    if kind.name == "flow":
        _tell_apart(records)
    return records, problems


def title_key(title: str) -> str:
    """Equal for two spellings of one title. Symbols count: `GET /users/*` is not `GET /users`."""
    return one_line(re.sub("[-_`]", " ", title.casefold())).rstrip(".:")


def _tell_apart(records: list[Record]) -> None:
    """Where different titles give one id, the lowest in the file, which is the oldest, keeps it."""
    titles: dict[str, list[str]] = {}
    for record in reversed(records):
        known, title = titles.setdefault(record.id, []), title_key(record.title)
        known += [title] * (title not in known)
        if place := known.index(title):
            record.id += f"-{place + 1}"


def read_file(text: str, kind: Kind, path: str) -> tuple[list[Record], list[Finding]]:
    """The record that a whole file is. Its id is the file's name."""
    lines = text.split("\n")
    hidden, unclosed = mask(lines)
    stem = path.rpartition("/")[2][:-3]
    numbered = ID.match(stem) if kind.prefix else None
    record = Record(kind.name, canonical_id(numbered[0]) if numbered else stem, stem, path, 1)
    heads = list(headings(lines, hidden))
    if heads and heads[0].level == min(head.level for head in heads):
        record.title = lines[heads[0].at].strip("# \t")
        hidden[heads[0].at] = "comment"
    fields.read(record, lines, hidden, 0, len(lines))
    record.text, record.end = text.strip("\n"), len(lines)
    return [record], _damage(text, lines, hidden, unclosed, path) + _odd_status(record)


def _fill(record: Record, head: Heading, lines: list[str], hidden: list[str], end: int) -> None:
    while hidden[end - 1] == "comment" or not lines[end - 1].strip("- \t"):
        end -= 1
    record.date, record.end = head.date or "", end
    fields.read(record, lines, hidden, head.at + 1, end)
    record.text = "\n".join(lines[at] for at in range(head.at, end) if hidden[at] != "comment")


def _groups(heads: list[Heading]) -> dict[Heading, str]:
    """For each heading, the status named by one that it is under, such as `## Superseded`."""
    found, status, level = {}, "", 0
    for head in heads:
        found[head] = status = status if head.level > level else ""
        if not head.certain and (group := _GROUP.match(head.title)):
            status, level = group[1], head.level
    return found


def _unheaded(
    lines: list[str], hidden: list[str], spans: list[tuple[Heading, int]], kind: Kind, path: str
) -> list[Finding]:
    """Entries typed as a list or a table. One that only points to a record is an index."""
    inside = {at for head, end in spans if head.certain for at in range(head.at, end)}
    known = {head.id for head, _ in spans}
    for at, line in enumerate(lines):
        if at in inside or hidden[at] or "](" in line or not (item := _LISTED.match(line)):
            continue
        entry = Heading(at, 2, item[1])
        if entry.id not in {"", *known} if kind.prefix else kind.name == "journal" and entry.date:
            remedy = _give_heading(kind) if kind.prefix else "Head it `## 2026-12-31 — Title`"
            return [Finding(path, at + 1, "an entry in a list or a table is not read", remedy)]
    return []


def _give_heading(kind: Kind) -> str:
    example = f"{kind.prefix}-012 — Title" if kind.prefix else "Title"
    return f"Head it `## {example}`"


def _unread(
    head: Heading, title: bool, below: list[str], named: set[str], kind: Kind, path: str
) -> list[Finding]:
    """A heading that opens no record is a title or a group, unless it has something to say."""
    speaks = below and not title and head.level > 1 and not _NOT_A_RECORD.match(head.title)
    if not (speaks or "why" in named or _BROKEN_ID.match(head.title)):
        return []
    problem = f'"{clip(head.title, 60)}" has no id, date or field, so it is not read as a record'
    return [Finding(path, head.at + 1, problem, f"{_give_heading(kind)}, or add `- Why: …`")]


def _flaws(record: Record, head: Heading, kind: Kind) -> list[Finding]:
    flaws = []
    if kind.prefix and not record.title:
        flaws.append(("has no title", _give_heading(kind)))
    if not head.id and kind.prefix and _BROKEN_ID.match(head.title):
        flaws.append(("has an id with no number", _give_heading(kind)))
    if record.kind != kind.name:
        flaws.append(("is in the wrong file", f"Move it to {KINDS[record.kind].ledger}"))
    if head.date is None or split_date(record.get("recorded") or record.get("date"))[0] is None:
        flaws.append(("has an impossible or ambiguous date", "Write it as 2026-12-31"))
    if len(record.all("recorded")) > 1:
        flaws.append(("runs into another record", "Give each of the two its own heading"))
    found = [Finding(record.path, record.line, f"{record.id} {p}", remedy) for p, remedy in flaws]
    return found + _odd_status(record)


def _odd_status(record: Record) -> list[Finding]:
    statuses = KINDS[record.kind].statuses
    if record.written_status in statuses or len(statuses) == 1:
        return []
    problem = f'{record.id} has the unknown status "{clip(record.get("status"), 40)}"'
    line = record.lines["status"][0]
    return [Finding(record.path, line, problem, f"Use one of: {', '.join(statuses)}")]


def _damage(
    text: str, lines: list[str], hidden: list[str], unclosed: int, path: str
) -> list[Finding]:
    found = []
    if unclosed:
        found.append(Finding(path, unclosed, "a code fence or comment is never closed", "Close it"))
    if stray := re.search("[\0\udc80-\udcff]", text):
        line = text.count("\n", 0, stray.start()) + 1
        found.append(Finding(path, line, "the text is not UTF-8", "Save the file as UTF-8"))
    for at, content in enumerate(lines if "<<<<<<< " in text else ()):
        if content.startswith("<<<<<<< ") and not hidden[at]:
            found.append(Finding(path, at + 1, "a merge conflict", "Keep both sides, unmarked"))
    return found
