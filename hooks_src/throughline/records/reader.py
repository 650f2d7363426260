"""The one reader: it cuts a file into records, and says what it could not read."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..base.text import clip, one_line, slug
from ..project.kinds import KINDS, RULE_KINDS, Kind
from . import doubts, fields, values
from .headings import Heading, headings, typed_heading
from .labels import field_in
from .markdown import COMMENT, LINT_OFF, mask
from .record import ANY_ID, ID, Finding, Record, canonical_id
from .status import status_in_title, status_of_group, status_word

_KIND_BY_PREFIX = {"ADR": "decision", **{kind.prefix: name for name, kind in KINDS.items()}}
_BROKEN_ID = r"(?i)(?:DEC|REQ|FAIL|LES)[-_]"
#: Headings under which a ledger explains or arranges itself.
_NOT_A_RECORD = (
    r"(?i)how |about|notes?\b|format|template|example|legend|index|contents|table of|rules\b"
    r"|\w+ template$|fields|status|archive|active\b|superseded|decisions|requirements|failures"
    r"|lessons"
)
_SUPERSEDES_IN_TITLE = rf"[(\[](?i:supersedes|replaces) ({ANY_ID})[)\]]"
#: One with a link is part of an index.
_LIST_ITEM_OR_ROW = r"(?!.*\]\()(?:[-*+|]|\d{1,3}\.) [*_`]{0,2}(.*)"


def read_ledger(text: str, kind: Kind, path: str) -> tuple[list[Record], list[Finding]]:
    """The records of a file that may hold many, in the file's order."""
    file = _File(text, kind, path)
    return file.as_ledger(), file.problems


def read_file(text: str, kind: Kind, path: str) -> tuple[list[Record], list[Finding]]:
    """The record that a whole file is. Its id is the file's name."""
    file = _File(text, kind, path)
    return [file.as_one_record()], file.problems


def title_key(title: str) -> str:
    """Equal for two spellings of one title. Symbols count: `GET /users/*` is not `GET /users`."""
    return one_line(re.sub("[-_`]", " ", title.casefold())).rstrip(".:")


def implied_status(head: Heading, kind: str, group_status: str = "", by_words: bool = True) -> str:
    """The status that a record has by its heading, or by the heading of its group."""
    in_words = by_words and (head.status or status_in_title(head.title))
    status = "superseded" if head.is_struck else in_words or group_status
    return status if status and status_word(kind, status) in KINDS[kind].statuses else ""


def reads_as_ended(title: str) -> bool:
    """Whether a rule with this title would be taken for one that is not in force."""
    return bool(implied_status(typed_heading(0, 2, f"DEC-001 \u2014 {title}"), "decision"))


class _File:
    """One reading of a file."""

    def __init__(self, text: str, kind: Kind, path: str) -> None:
        self._text, self._kind, self._path = text, kind, path
        self._lines = text.split("\n")
        self._hidden, unclosed = mask(self._lines)
        self._visible = ["" if hidden else line for line, hidden in zip(self._lines, self._hidden)]
        self._heads = headings(self._lines, self._hidden)
        opening = f"{kind.prefix}-012" if kind.prefix else "2026-12-31"
        self._head_it = f"Head it `## {opening} \u2014 Title`"
        self.problems: list[Finding] = []
        if unclosed:
            self._report(unclosed - 1, "a code fence or comment is never closed", "Close it")

    def as_one_record(self) -> Record:
        kind, heads = self._kind, self._heads
        stem = self._path.rpartition("/")[2][: -len(".md")]
        numbered = ID.match(stem) if kind.prefix else None
        record_id = canonical_id(numbered[0]) if numbered else stem
        first_line = 1 + (LINT_OFF.count("\n") if self._text.startswith(LINT_OFF) else 0)
        record = Record(kind.name, record_id, stem, self._path, first_line)
        if heads and heads[0].level == min(head.level for head in heads):
            record.title = self._lines[heads[0].at].strip("# \t")
            record.implied = implied_status(heads[0], kind.name) if kind.prefix else ""
            # The title is no part of the prose.
            self._hidden[heads[0].at] = COMMENT
        fields.read(record, self._lines, self._hidden, 0, len(self._lines))
        record.text, record.end = self._text.removeprefix(LINT_OFF).strip("\n"), len(self._lines)
        self.problems += [*values.read_exact(record), *doubts.in_record(record, self._visible)]
        return record

    def as_ledger(self) -> list[Record]:
        ends = self._find_records()
        self._report_outside(ends)
        records, group_status, group_level = [], "", 0
        for head in self._heads:
            if head.level <= group_level:
                group_status = ""
            is_example = self._kind.name == "journal" and head.title.startswith("YYYY-MM-DD")
            if head in ends and not is_example:
                records.append(self._record(head, ends[head], group_status))
            if not head.certain and (given := status_of_group(head.title)):
                group_status, group_level = given, head.level
        if self._kind.name == "flow":
            _number_clashing_ids(records)
        return records

    def _find_records(self) -> dict[Heading, int]:
        """Each heading that opens a record, with the index of the line after that record."""
        ends: dict[Heading, int] = {}
        current: Heading | None = None
        # The fields of the current record, found only once a deeper heading raises the question.
        held: set[str] = set()
        for head in self._heads:
            # A date with nothing of its own below it only groups the records that follow.
            if self._kind.prefix and head.certain and not head.id and not self._below(head):
                head.certain = False
            if current and _may_be_part(head, current):
                held, own = held or self._fields_below(current), self._fields_below(head)
                # A second `Why`, say, shows that this is a record of its own.
                if not (self._kind.prefix and own & held):
                    ends[current] = head.end
                    held |= own
                    continue
            current, held = None, set()
            if head.certain or self._opens_record(head):
                current, ends[head] = head, head.end
            elif self._has_content(head):
                problem = "has no id, date or field, so it is not read as a record"
                remedy = f"{self._head_it}, or add `- Why: \u2026`"
                self._report(head.at, f'"{clip(head.title, 60)}" {problem}', remedy)
        return ends

    def _below(self, head: Heading) -> list[str]:
        return [line for line in self._visible[head.at + 1 : head.end] if line.strip()]

    def _fields_below(self, head: Heading) -> set[str]:
        return set(map(field_in, self._below(head))) - {""}

    def _opens_record(self, head: Heading) -> bool:
        """Whether a heading with no id and no date does."""
        if head is self._heads[0] and head.level == 1:
            return len(self._heads) == 1 and bool(self._fields_below(head))
        if self._kind.prefix:
            return bool(self._fields_below(head))
        return bool("".join(self._below(head)).strip("- ")) or "template" not in head.title.lower()

    def _has_content(self, head: Heading) -> bool:
        """A heading that opens no record is a title or a group, unless it has something to say."""
        if head.level > 1 and self._below(head) and not re.match(_NOT_A_RECORD, head.title):
            return True
        return bool(re.match(_BROKEN_ID, head.title))

    def _record(self, head: Heading, end: int, group_status: str) -> Record:
        kind = self._kind
        record = Record(kind.name, "", head.title, self._path, head.at + 1)
        if kind.prefix and head.id:
            record.id, record.kind = head.id, _KIND_BY_PREFIX[head.id.split("-")[-2]]
        elif head.id:
            record.title = f"{head.id} {head.title}".strip()
        record.date = head.date or ""
        self._fill(record, head.at, end)
        if kind.prefix and not record.implied:
            record.implied = implied_status(head, record.kind, group_status, not record.format)
        if head.title.endswith((")", "]")) and (old := re.search(_SUPERSEDES_IN_TITLE, head.title)):
            record.fields.setdefault("supersedes", [old[1]])
        if kind.prefix and head.date and not record.title:
            record.title = clip(record.get("chosen"), 300)
        if not record.id:
            name = f"{record.date} {record.title}" if kind.name == "journal" else record.title
            record.id = slug(name) or record.date or f"line-{record.line}"
        self.problems += values.read_exact(record)
        self.problems += doubts.in_record(record, self._visible)
        self.problems += self._flaws_in_heading(record, head)
        return record

    def _fill(self, record: Record, start: int, end: int) -> None:
        lines, hidden = self._lines, self._hidden
        while hidden[end - 1] == COMMENT or not lines[end - 1].strip("- \t"):
            end -= 1
        record.end = end
        fields.read(record, lines, hidden, start + 1, end)
        record.text = "\n".join(lines[start:end])
        if COMMENT in hidden[start:end]:
            shown = (lines[at] for at in range(start, end) if hidden[at] != COMMENT)
            record.text = re.sub(r"\n{3,}", "\n\n", "\n".join(shown))

    def _flaws_in_heading(self, record: Record, head: Heading) -> Iterator[Finding]:
        if self._kind.prefix and not record.title:
            yield record.finding("has no title", self._head_it)
        if self._kind.prefix and not head.id and re.match(_BROKEN_ID, head.title):
            yield record.finding("has an id with no number", self._head_it)
        if head.date is None or (record.kind == "journal" and record.fields and not record.date):
            yield doubts.bad_date(record)

    def _report_outside(self, ends: dict[Heading, int]) -> None:
        """Name the first line that is in no record, and looks as if it should be."""
        lines, kind = self._visible, self._kind
        if kind.name in RULE_KINDS:
            self.problems += doubts.stray_rules(self._path, lines, _outside(ends, lines))[:1]
        # An item with the id of a record in this file is part of an index.
        ids = {"", *(head.id for head in ends)}
        first = min((head.at for head in ends), default=len(lines))
        for at in _outside({head: end for head, end in ends.items() if head.certain}, lines):
            item = re.match(_LIST_ITEM_OR_ROW, lines[at])
            entry = typed_heading(at, 2, item[1]) if item else Heading(at, 2, "")
            is_entry = entry.id not in ids if kind.prefix else kind.name == "journal" and entry.date
            if is_entry or (field_in(lines[at]) == "why" and at < first):
                problem = "an entry with no heading, as in a list or a table, is not read"
                return self._report(at, problem, self._head_it)

    def _report(self, at: int, problem: str, remedy: str) -> None:
        self.problems.append(Finding(self._path, at + 1, problem, remedy))


def _outside(ends: dict[Heading, int], lines: list[str]) -> list[int]:
    """The indexes of the lines with text that are in none of these records."""
    gaps = zip([0, *ends.values()], [*(head.at for head in ends), len(lines)])
    return [at for start, end in gaps for at in range(start, end) if lines[at]]


def _may_be_part(head: Heading, record_head: Heading) -> bool:
    """`### Context` under DEC-001 may be a part of it, and so may `### DEC-001 follow-up`."""
    repeats_id = bool(head.id) and head.id == record_head.id
    return head.level > record_head.level and (repeats_id or not head.certain)


def _number_clashing_ids(records: list[Record]) -> None:
    """Where different titles give one id, the lowest in the file, which is the oldest, keeps it."""
    numbers_by_id: dict[str, dict[str, int]] = {}
    for record in reversed(records):
        numbers = numbers_by_id.setdefault(record.id, {})
        if (number := numbers.setdefault(title_key(record.title), len(numbers) + 1)) > 1:
            record.id += f"-{number}"
