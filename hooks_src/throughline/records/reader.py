"""The one reader: it cuts a file into records, and says what it could not read."""

from __future__ import annotations

import re

from ..base.text import clip, one_line, slug
from ..project.kinds import KINDS, RULE_KINDS, Kind
from . import fields
from .markdown import COMMENT, HEADING, LINT_OFF, mask, split_date
from .record import ANY_ID, ENDING, ID, Finding, Record, canonical_id, status_word, without_struck

_KIND_BY_PREFIX = {kind.prefix: kind.name for kind in KINDS.values() if kind.prefix}
_KIND_BY_PREFIX["ADR"] = "decision"
#: A heading as the writer makes it, which needs none of the tolerance for typed ones.
_WRITTEN_HEADING = re.compile(r"## ((?:DEC|REQ|FAIL|LES)-(?:[0-9]{3}|[1-9][0-9]{3,8})) — ([^#~<]*)")
_AFTER_DATE = " \t\xa0:：.|·-‐‑‒–—―−"
#: What an id may start with, where it is a heading without any `#`.
_BARE_ID_STARTS = tuple("*_DRFLdrfl")

# Only text typed by hand needs these, so they are left for `re` to compile on use.
_AFTER_ID = r"^\s*(?:[:：.|·]|[-‐‑‒–—―−]{1,3}(?=\s)|[-‐‑‒–—―−](?!-))?"
_BROKEN_ID = r"(?i)(?:DEC|REQ|FAIL|LES)[-_]"
#: Headings under which a ledger explains or arranges itself.
_NOT_A_RECORD = (
    r"(?i)(?:how |about|notes?\b|format|template|example|legend|index|contents|table of|rules\b"
    r"|\w+ template$|fields|status|archive|active\b|superseded|decisions|requirements|failures"
    r"|lessons)"
)
_NOT_IN_FORCE = rf"({ENDING}|rejected|proposed|inactive|cancell?ed|replaced(?= by))"
_STATUS_TAG = (
    rf"[(\[]{_NOT_IN_FORCE}(?:(?: by| on| in| →| ->|[,;:] see|:? \d) ?[^)\]]{{0,60}})?[)\]]"
)
_STATUS_BEFORE_ID = rf"(?i)[\W_]{{0,4}}{_NOT_IN_FORCE}[\W_]{{1,5}}(?={ANY_ID})"
#: A status in a title. With no brackets, the word may be about something else, as it is in
#: "Deprecated: moment.js", unless it is in capitals or can only be about a record.
_STATUS_IN_TITLE = (
    rf"(?i)^[*_]*{_STATUS_TAG}|{_STATUS_TAG}[\W_]*$",
    rf"(?:^[\W_]*|[-—–|:] [\W_]*)({ENDING.upper()}|REJECTED|[Ss]uper[sc]eded)[*_]*"
    r"(?: (?i:by) \S+[\W_]*$|[\W\d_]*$|:| [-—–] )",
)
#: A status stands at one end of a title, and the middle of a very long one is slow to search.
_END_OF_TITLE = 150
_SUPERSEDES_IN_TITLE = rf"[(\[](?i:supersedes|replaces) ({ANY_ID})[)\]]"
#: What may be left of a heading whose title is struck out: nothing, or a remark.
_BESIDE_STRUCK = rf"(?i)[\W_]*$| ?[(\[→]|\W*(?:{ENDING}|replaced|see)\b"
_STATUS_GROUP = (
    rf"(?i)\W*({_NOT_IN_FORCE}|archived|no longer (?:active|in force))"
    r"(?: decisions| lessons| requirements| rules)?\W*$"
)
_LIST_ITEM_OR_ROW = r"(?:[-*+|]|\d{1,3}\.) [*_`]{0,2}(.*)"
_NOT_UTF8 = "[\0\udc80-\udcff]"


class Heading:
    """A line that may open a record. `at` is its index, and `end` that of the next heading."""

    def __init__(self, at: int, level: int, title: str, record_id: str = "") -> None:
        self.at = at
        self.end = at + 1
        self.level = level
        self.title = title
        self.id = record_id
        #: None where it has a date that cannot be read.
        self.date: str | None = ""
        #: The status that it gives by its marks, or by a word before the id.
        self.status = ""
        #: Whether it opens a record by its id or date alone, with no need for a field below it.
        self.certain = bool(record_id)


def read_ledger(text: str, kind: Kind, path: str) -> tuple[list[Record], list[Finding]]:
    """The records of a file that may hold many, in the file's order."""
    ledger = _Ledger(text, kind, path)
    return ledger.read(), ledger.problems


def read_file(text: str, kind: Kind, path: str) -> tuple[list[Record], list[Finding]]:
    """The record that a whole file is. Its id is the file's name."""
    lines = text.split("\n")
    hidden, unclosed = mask(lines)
    stem = path.rpartition("/")[2][: -len(".md")]
    record = Record(kind.name, stem, stem, path, 1)
    if kind.prefix and (numbered := ID.match(stem)):
        record.id = canonical_id(numbered[0])
    if text.startswith(LINT_OFF):
        record.line += LINT_OFF.count("\n")
    heads = headings(lines, hidden)
    if heads and heads[0].level == min(head.level for head in heads):
        record.title = lines[heads[0].at].strip("# \t")
        # The title is no part of the prose.
        hidden[heads[0].at] = COMMENT
        if kind.prefix:
            record.implied = _implied_status(heads[0], kind.name, "")
    doubts = fields.read(record, lines, hidden, 0, len(lines))
    record.text = text.removeprefix(LINT_OFF).strip("\n")
    record.end = len(lines)
    return [record], _damage(text, hidden, unclosed, path) + doubts + _unknown_status(record)


def headings(lines: list[str], hidden: list[str]) -> list[Heading]:
    found = []
    for at, line in enumerate(lines):
        if hidden[at] or not line or line[0] == "-":
            continue
        if written := _WRITTEN_HEADING.fullmatch(line):
            found.append(Heading(at, 2, one_line(written[2]), written[1]))
        elif typed := HEADING.match(line):
            found.append(_typed_heading(at, len(typed[1]), typed[2]))
        elif line.startswith(_BARE_ID_STARTS) and _is_bare_id(lines, hidden, at):
            found.append(_typed_heading(at, 2, line))
    end = len(lines)
    for head in reversed(found):
        head.end = end
        end = head.at
    return found


def status_of_group(head: Heading) -> str:
    """The status that a heading such as `## Superseded` gives the records below it, or ""."""
    group = None if head.certain else re.match(_STATUS_GROUP, head.title)
    return group[1] if group else ""


def reads_as_ended(title: str) -> bool:
    """Whether a rule with this title could be taken for one that is not in force."""
    head = _typed_heading(0, 2, f"DEC-001 — {title}")
    sign = fields.sign_of_ending(Record("decision", head.id, title, "", 0))
    return bool(sign or _implied_status(head, "decision", ""))


def title_key(title: str) -> str:
    """Equal for two spellings of one title. Symbols count: `GET /users/*` is not `GET /users`."""
    return one_line(re.sub("[-_`]", " ", title.casefold())).rstrip(".:")


def _is_bare_id(lines: list[str], hidden: list[str], at: int) -> bool:
    """A bold, underlined or bare id is a heading if it opens a paragraph and a field follows."""
    if not ID.match(lines[at].lstrip("*_")):
        return False
    if at > 0 and lines[at - 1].strip() and not hidden[at - 1]:
        return False
    below = [line for line in lines[at + 1 : at + 5] if line.strip("-= \t")]
    return bool(below and fields.field_in(below[0]))


def _typed_heading(at: int, level: int, text: str) -> Heading:
    head = Heading(at, level, "")
    text = one_line(text)
    # Markdown lets a heading close with hashes, as in `## Title ##`.
    if text.rstrip("#").endswith(" "):
        text = text.rstrip("#")
    if tagged := re.match(_STATUS_BEFORE_ID, text):
        head.status, text = tagged[1], text[tagged.end() :]
    if _is_struck_out(text):
        head.status = "superseded"
        text = re.sub("~~|(?<!\\S)~|~(?!\\S)|</?(?:del|s|strike)>", "", text).strip()
    head.date, text = split_date(text)
    has_date = head.date != ""
    if has_date:
        text = text.lstrip(_AFTER_DATE)
    undecorated = text.lstrip("*_[`")
    if match := re.match(ANY_ID, undecorated):
        head.id = canonical_id(match[0])
        closing_marks = text.removesuffix(undecorated).replace("[", "]")
        rest = undecorated[match.end() :].replace(closing_marks, "", 1)
        text = re.sub(_AFTER_ID, "", rest)
    head.title = text.strip()
    head.certain = bool(head.id) or has_date
    return head


def _is_struck_out(heading: str) -> bool:
    """Whether its id or its whole title is, and not only a word as in "Use ~~npm~~ pnpm"."""
    left = without_struck(heading)
    if left == heading:
        return False
    if re.match(rf"\W*(?:\w+>)?{ANY_ID}", heading) and not re.match(rf"\W*{ANY_ID}", left):
        return True
    _, left = split_date(re.sub(rf"^\W*{ANY_ID}", "", left))
    return bool(re.match(_BESIDE_STRUCK, re.sub(_AFTER_ID, "", left).strip()))


class _Ledger:
    """One reading of a file of records."""

    def __init__(self, text: str, kind: Kind, path: str) -> None:
        self._kind = kind
        self._path = path
        self._lines = text.split("\n")
        self._hidden, unclosed = mask(self._lines)
        self._heads = headings(self._lines, self._hidden)
        #: For each heading that opens a record, the index of the line after that record.
        self._ends: dict[Heading, int] = {}
        self.problems = _damage(text, self._hidden, unclosed, path)

    def read(self) -> list[Record]:
        self._find_records()
        self._report_field_above_headings()
        self._report_listed_entry()
        if self._kind.name in RULE_KINDS:
            outside = [at for at in self._outside(list(self._ends)) if not self._hidden[at]]
            self.problems += fields.stray_rules(self._path, self._lines, outside)[:1]
        group_statuses = _group_statuses(self._heads)
        records = []
        for head, end in self._ends.items():
            if self._kind.name == "journal" and head.title.startswith("YYYY-MM-DD"):
                continue
            record = self._record(head, end, group_statuses.get(head, ""))
            self._report_flaws(record, head)
            records.append(record)
        if self._kind.name == "flow":
            _number_clashing_ids(records)
        return records

    def _find_records(self) -> None:
        """Decide for each heading whether it opens a record, is a part of one, or is neither."""
        current: Heading | None = None
        # The fields of the current record, found only once a deeper heading raises the question.
        held: set[str] | None = None
        for head in self._heads:
            # A date with nothing of its own below it only groups the records that follow.
            if self._kind.prefix and head.certain and not head.id and not self._below(head):
                head.certain = False
            if current and _may_be_part(head, current):
                if held is None:
                    held = self._fields_below(current)
                own = self._fields_below(head)
                # A second `Why`, say, shows that this is a record of its own.
                if not (self._kind.prefix and own & held):
                    self._ends[current] = head.end
                    held |= own
                    continue
            if head.certain or self._opens_record(head):
                self._ends[head] = head.end
                current, held = head, None
            else:
                self._report_unread(head)
                current = None

    def _below(self, head: Heading) -> list[str]:
        """The visible lines between a heading and the next, without the blank ones."""
        indexes = range(head.at + 1, head.end)
        return [
            self._lines[at] for at in indexes if self._lines[at].strip() and not self._hidden[at]
        ]

    def _fields_below(self, head: Heading) -> set[str]:
        return {fields.field_in(line) for line in self._below(head)} - {""}

    def _is_file_title(self, head: Heading) -> bool:
        return head is self._heads[0] and head.level == 1

    def _opens_record(self, head: Heading) -> bool:
        """Whether a heading with no id and no date does."""
        if self._is_file_title(head):
            return len(self._heads) == 1 and bool(self._fields_below(head))
        if self._fields_below(head):
            return True
        if self._kind.prefix:
            return False
        is_empty = not "".join(self._below(head)).strip("- ")
        return not (is_empty and "template" in head.title.lower())

    def _record(self, head: Heading, end: int, group_status: str) -> Record:
        kind = self._kind
        record = Record(kind.name, "", head.title, self._path, head.at + 1)
        if kind.prefix:
            if head.id:
                record.id = head.id
                record.kind = _KIND_BY_PREFIX[head.id.split("-")[-2]]
            record.implied = _implied_status(head, record.kind, group_status)
        elif head.id:
            record.title = f"{head.id} {head.title}".strip()
        record.date = head.date or ""
        self._fill(record, head.at, end)
        if head.title.endswith((")", "]")) and (old := re.search(_SUPERSEDES_IN_TITLE, head.title)):
            record.fields.setdefault("supersedes", [old[1]])
        if kind.prefix and head.date and not record.title:
            record.title = clip(record.get("chosen"), 300)
        if not record.id:
            name = f"{record.date} {record.title}" if kind.name == "journal" else record.title
            record.id = slug(name) or record.date or f"line-{record.line}"
        return record

    def _fill(self, record: Record, start: int, end: int) -> None:
        lines, hidden = self._lines, self._hidden
        while hidden[end - 1] == COMMENT or not lines[end - 1].strip("- \t"):
            end -= 1
        record.end = end
        self.problems += fields.read(record, lines, hidden, start + 1, end)
        shown = lines[start:end]
        if COMMENT in hidden[start:end]:
            # The writer's marks are left out, with the blank line that sets one apart.
            mark = f"<!-- {record.uid} -->"
            shown = [
                line
                for at, line in enumerate(shown, start)
                if hidden[at] != COMMENT and (line or lines[at - 1] != mark)
            ]
        record.text = "\n".join(shown)

    def _report(self, at: int, problem: str, remedy: str) -> None:
        self.problems.append(Finding(self._path, at + 1, problem, remedy))

    def _heading_remedy(self) -> str:
        example = f"{self._kind.prefix}-012 — Title" if self._kind.prefix else "Title"
        return f"Head it `## {example}`"

    def _report_unread(self, head: Heading) -> None:
        """A heading that opens no record is a title or a group, unless it has something to say."""
        has_content = (
            head.level > 1 and self._below(head) and not re.match(_NOT_A_RECORD, head.title)
        )
        if has_content or "why" in self._fields_below(head) or re.match(_BROKEN_ID, head.title):
            title = clip(head.title, 60)
            problem = f'"{title}" has no id, date or field, so it is not read as a record'
            self._report(head.at, problem, f"{self._heading_remedy()}, or add `- Why: …`")

    def _report_field_above_headings(self) -> None:
        first_heading = self._heads[0].at if self._heads else len(self._lines)
        for at, line in enumerate(self._lines[:first_heading]):
            if line and not self._hidden[at] and fields.field_in(line) == "why":
                self._report(at, "a field with no heading", self._heading_remedy())
                return

    def _report_listed_entry(self) -> None:
        """Name the first entry that is typed as an item of a list or a row of a table."""
        problem = "an entry in a list or a table is not read"
        known_ids = {head.id for head in self._ends}
        for at in self._outside([head for head in self._ends if head.certain]):
            line = self._lines[at]
            # An item with a link, or with the id of a record in this file, is part of an index.
            if not line or self._hidden[at] or "](" in line:
                continue
            item = re.match(_LIST_ITEM_OR_ROW, line)
            if not item:
                continue
            entry = _typed_heading(at, 2, item[1])
            if self._kind.prefix and entry.id and entry.id not in known_ids:
                self._report(at, problem, self._heading_remedy())
                return
            if self._kind.name == "journal" and entry.date:
                self._report(at, problem, "Head it `## 2026-12-31 — Title`")
                return

    def _outside(self, heads: list[Heading]) -> list[int]:
        """The indexes of the lines that are in none of these records."""
        indexes: list[int] = []
        start = 0
        for head in heads:
            indexes += range(start, head.at)
            start = self._ends[head]
        indexes += range(start, len(self._lines))
        return indexes

    def _report_flaws(self, record: Record, head: Heading) -> None:
        kind, problems = self._kind, self.problems
        if kind.prefix and not record.title:
            problems.append(record.finding("has no title", self._heading_remedy()))
        if kind.prefix and not head.id and re.match(_BROKEN_ID, head.title):
            problems.append(record.finding("has an id with no number", self._heading_remedy()))
        if record.kind != kind.name and record.number:
            remedy = f"Move it to {KINDS[record.kind].ledger}"
            problems.append(record.finding("is in the wrong file", remedy))
        field_date: str | None = record.date
        if record.date == head.date:
            field_date, _ = split_date(record.get("recorded") or record.get("date"))
        if head.date is None or field_date is None:
            remedy = "Write it as 2026-12-31"
            problems.append(record.finding("has an impossible or ambiguous date", remedy))
        if len(record.fields.get("recorded", ())) > 1:
            remedy = "Give each of the two its own heading"
            problems.append(record.finding("runs into another record", remedy))
        if record.implied or "status" in record.fields:
            problems += _unknown_status(record)


def _may_be_part(head: Heading, record_head: Heading) -> bool:
    """`### Context` under DEC-001 may be a part of it, and so may `### DEC-001 follow-up`."""
    if head.level <= record_head.level:
        return False
    return not head.certain or (bool(head.id) and head.id == record_head.id)


def _group_statuses(heads: list[Heading]) -> dict[Heading, str]:
    """The status of each heading that stands under one such as `## Superseded`."""
    found = {}
    status, group_level = "", 0
    for head in heads:
        if head.level <= group_level:
            status = ""
        if status:
            found[head] = status
        if given := status_of_group(head):
            status, group_level = given, head.level
    return found


def _implied_status(head: Heading, kind_name: str, group_status: str) -> str:
    status = head.status or status_in_title(head.title) or group_status
    if status and status_word(kind_name, status) in KINDS[kind_name].statuses:
        return status
    return ""


def status_in_title(title: str) -> str:
    """The word with which a title is tagged, as in "[SUPERSEDED] Use npm", or ""."""
    if len(title) > 2 * _END_OF_TITLE:
        title = f"{title[:_END_OF_TITLE]} {title[-_END_OF_TITLE:]}"
    if not title.replace(" ", "").isalnum():
        for pattern in _STATUS_IN_TITLE:
            if tagged := re.search(pattern, title):
                return next(filter(None, tagged.groups()))
    return ""


def _number_clashing_ids(records: list[Record]) -> None:
    """Where different titles give one id, the lowest in the file, which is the oldest, keeps it."""
    titles_by_id: dict[str, list[str]] = {}
    for record in reversed(records):
        titles = titles_by_id.setdefault(record.id, [])
        title = title_key(record.title)
        if title not in titles:
            titles.append(title)
        if title != titles[0]:
            record.id += f"-{titles.index(title) + 1}"


def _unknown_status(record: Record) -> list[Finding]:
    statuses = KINDS[record.kind].statuses
    if record.written_status in statuses or len(statuses) == 1:
        return []
    typed = record.get("status") or record.implied
    problem = f'has the unknown status "{clip(typed, 40)}"'
    return [record.finding(problem, f"Use one of: {', '.join(statuses)}", "status")]


def _damage(text: str, hidden: list[str], unclosed: int, path: str) -> list[Finding]:
    """What is wrong with the file as a whole."""
    found = []
    if unclosed:
        found.append(Finding(path, unclosed, "a code fence or comment is never closed", "Close it"))
    # Encoding drops the bytes that could not be decoded, and is far quicker than a search.
    is_sound = "\0" not in text and text.encode("utf-8", "ignore").decode() == text
    if not is_sound and (stray := re.search(_NOT_UTF8, text)):
        number = text.count("\n", 0, stray.start()) + 1
        found.append(Finding(path, number, "the text is not UTF-8", "Save the file as UTF-8"))
    if "<<<<<<< " in text:
        for at, line in enumerate(text.split("\n")):
            if line.startswith("<<<<<<< ") and not hidden[at]:
                found.append(Finding(path, at + 1, "a merge conflict", "Keep both sides, unmarked"))
    return found
