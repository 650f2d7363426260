"""Sorting the lines of a record into fields and prose, as people and agents really type them."""

from __future__ import annotations

import re

from ..project.kinds import RULE_KINDS
from .dates import split_date
from .labels import KNOWN, MATCHED, PROSE, field_in, known_name, match_field
from .markdown import BULLET, COMMENT, HEADING, PROSE_END, PROSE_START
from .record import ANY_ID, Record
from .status import ENDING, ENDING_NOTE, SUCCESSION_NOTE

#: Each field's name, by what the writer puts before the colon. It never writes `Date`.
_WRITTEN_LABELS = {f"- {name.capitalize()}": name for name in KNOWN - {"date"}}
#: A part of a `Recorded` line, such as `msg 7@mqfa` or `uid k3x9qa`.
_STAMP_PART = re.compile(
    r"msg #?(\d{1,9})(?:@(\w+))?|(commit|uid|format) `?([0-9a-z]{1,64})\b|refs ([0-9a-z ]+)"
)
#: A status that follows another field on its line.
_INLINE_STATUS = (
    r"(?i)[|\xb7\u2022;,.] [*_]{0,2}status[*_]{0,2}:[*_ ]{1,3}(proposed|rejected|superseded)\b"
)
_STRUCK_STATUS = rf"(?i)\W{{0,4}}~~\W{{0,4}}status\W+active\W*~~\W*({ENDING})?"
#: As in "Superseded by DEC-002 for the web app only".
_IN_PART = r"(?i)\b(?:only|partly|partially|in part|except)\W*$|^\S+ \W?(?:only|in part|except)\b"
#: A horizontal rule, or the marker of a merge conflict.
_DIVIDER = r"\s*(?:[-*_=] ?){3,}$|[<>|]{7}(?: |$)"
_MOST_WORDS_IN_LABEL = 3


def read(record: Record, lines: list[str], hidden: list[str], start: int, end: int) -> None:
    """Fill `record` from `lines[start:end]`, of which `hidden` is the `markdown.mask`."""
    if not _read_as_written(record, lines, hidden, start, end):
        record.fields, record.lines = {}, {}
        _TypedReader(record).read(lines, hidden, start, end)
    if "recorded" not in record.fields and "date" not in record.fields:
        return
    stamp = record.get("recorded")
    record.date = split_date(stamp or record.get("date"))[0] or record.date
    for msg, clone, name, value, refs in _STAMP_PART.findall(stamp.lower()):
        if msg:
            record.msg, record.clone = int(msg), clone
        elif name:
            setattr(record, name, value)
        else:
            record.refs = tuple(refs.split())


def _read_as_written(
    record: Record, lines: list[str], hidden: list[str], start: int, end: int
) -> bool:
    """Read a record that is only `- Name: value` lines. False at the first line that is not.

    Most records are, and this gives what `_TypedReader` would in a fraction of its time.
    """
    for at in range(start, end):
        if lines[at] and hidden[at] != COMMENT:
            label, _, value = lines[at].partition(": ")
            name, value = _WRITTEN_LABELS.get(label), value.strip()
            if not (name and value) or "\xa0" in value:
                return False
            record.fields.setdefault(name, []).append(value)
            record.lines.setdefault(name, []).append(at + 1)
    return True


class _TypedReader:
    """Goes through a record's lines, and remembers the field that the next may continue."""

    def __init__(self, record: Record) -> None:
        self._record = record
        self._noted_links: dict[str, list[str]] = {}
        #: That field, or "", and how its first line was typed.
        self._open = ""
        self._indent = 0
        self._is_item = self._is_capitalized = self._was_empty = False

    def read(self, lines: list[str], hidden: list[str], start: int, end: int) -> None:
        record, prose = self._record, []
        given = _prose_given_to_add(lines, start, end)
        for at in [at for at in range(start, end) if hidden[at] != COMMENT]:
            line = lines[at].rstrip()
            if line and not hidden[at] and at not in given and not _heads_list(lines, at, end):
                self._read_note(line)
            if not hidden[at] and re.match(_DIVIDER, line):
                self._open = ""
            elif line and not hidden[at] and line[0] != ">" and self._read_field(line):
                record.lines.setdefault(self._open, []).append(at + 1)
            else:
                prose.append(line)
                # A label with no value yet stays open, as its value may be the next paragraph.
                if line or not self._open or record.fields[self._open][-1]:
                    self._open = ""
        # The writer sets a ledger record's prose as a quotation.
        if all(line.startswith(">") for line in prose if line):
            prose = [line.removeprefix(">").removeprefix(" ") for line in prose]
        record.body = "\n".join(prose).strip("\n")
        for name, values in record.fields.items():
            space = "\xa0" if name == "forbid text" else " "
            record.fields[name] = [value.replace("\xa0", space) for value in values if value]
        record.fields = {**self._noted_links, **record.fields}

    def _read_note(self, line: str) -> None:
        """Take in a line such as `> Superseded by DEC-002.`, which stays a part of the prose."""
        # In lower case or indented, it is the middle of something that began in the line above.
        runs_on = line[0].islower() or (line[0].isspace() and self._open)
        if self._record.kind not in RULE_KINDS or runs_on or field_in(line):
            return
        if struck := re.match(_STRUCK_STATUS, line):
            self._record.implied = struck[1] or "retired"
        if note := re.match(SUCCESSION_NOTE, line):
            if re.search(_IN_PART, note["rest"]):
                return
            if named := re.match(ANY_ID, note["rest"]):
                self._noted_links["superseded by" if note["by"] else "supersedes"] = [named[0]]
            elif (note["by"] or "").lower().startswith("super"):
                self._record.implied = "superseded"
        elif line[0] != "#" and (note := re.match(ENDING_NOTE, line)):
            self._record.implied = note["word"] or "retired"

    def _read_field(self, line: str) -> bool:
        """Let the line open or continue a field. False if it does neither."""
        if heading := HEADING.match(line):
            # Only in a record with an id is `### Why` a field, and not a section of the prose.
            name = known_name(heading[2].strip("#*: "))
            return bool(name and re.fullmatch(ANY_ID, self._record.id)) and self._start(name, line)
        is_deeper = bool(self._open) and len(line) - len(line.lstrip()) > self._indent
        is_below_label = bool(self._open) and self._was_empty and not self._is_item
        # A formatter may wrap `- Why: check the status: ...` just before a word with a colon.
        is_wrapped = is_deeper and self._is_capitalized and line.lstrip()[0].islower()
        if not is_wrapped and (match := match_field(line)):
            is_nested = is_deeper or (is_below_label and re.match(BULLET, line))
            if name := known_name(match["label"]) or ("" if is_nested else _own_name(match)):
                return self._start(name, line, match["value"].strip(), match["label"])
        return bool(self._open) and self._continue(line, is_deeper or is_below_label)

    def _start(self, name: str, line: str, value: str = "", label: str = "") -> bool:
        self._open, self._was_empty = name, not value
        self._indent = len(line) - len(line.lstrip())
        self._is_item = bool(re.match(BULLET, line))
        self._is_capitalized = self._is_item and label[0].isupper()
        self._record.fields.setdefault(name, []).append(value)
        if name in ("date", "owner", "author") and (status := re.search(_INLINE_STATUS, value)):
            self._record.implied = status[1]
        return True

    def _continue(self, line: str, is_inside: bool) -> bool:
        values, bullet = self._record.fields[self._open], re.match(BULLET, line)
        if is_inside and bullet:
            values.append(line[bullet.end() :])
        elif is_inside and self._was_empty and self._open in MATCHED:
            values.append(line.strip())
        elif is_inside or (self._open in PROSE and not bullet):
            values[-1] = f"{values[-1]} {line.strip()}".strip()
        else:
            return False
        return True


def _own_name(field: re.Match[str]) -> str:
    """The name of a field of the user's own; "" for a sentence or a word with a colon in it."""
    is_short = field["label"].count(" ") < _MOST_WORDS_IN_LABEL
    return field["label"].lower().strip() if is_short and field["value"][:1] in ("", " ") else ""


def _heads_list(lines: list[str], at: int, end: int) -> bool:
    """Whether a line is one word above a list of things, as `**Deprecated**` may be."""
    if not lines[at].strip("*_ ").isalpha():
        return False
    below = next((line for line in lines[at + 1 : end] if line.strip()), "")
    return bool(re.match(BULLET, below)) and not field_in(below)


def _prose_given_to_add(lines: list[str], start: int, end: int) -> range:
    """The indexes of the lines that `add` wrote as prose, which say nothing of a status."""
    own = lines[start:end]
    if PROSE_START in own and PROSE_END in own:
        return range(start + own.index(PROSE_START), start + own.index(PROSE_END))
    # The first version put no comments round it: it is the quotation above the `Recorded` line.
    stamps = (at for at, line in enumerate(own) if re.match(r"[-*] Recorded: .*\buid \w", line))
    first = last = next(stamps, 0)
    while first and own[first - 1].lstrip()[:1] in ("", ">", "<"):
        first -= 1
    quoted = [line for line in own[first:last] if line.startswith(">")]
    # Whoever wrote it, a quotation that only names a successor is a note.
    is_note = len(quoted) == 1 and re.match(SUCCESSION_NOTE, quoted[0])
    return range(0) if is_note else range(start + first, start + last)
