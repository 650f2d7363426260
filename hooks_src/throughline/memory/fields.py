"""Reading the inside of a record: its fields, as people and agents really type them, and prose."""

from __future__ import annotations

import re

from .kinds import RULE_FIELDS
from .markdown import COMMENT, HEADING, split_date
from .record import LINKS, Record

#: Fields of prose, which may run on in an unindented line.
_PROSE = """why chosen rejected quote accept symptom cause description purpose moved runs next open
stopped changed context consequences instead""".split()
_SHORT = (
    "status affects pin tags level test recorded date source entry model entity formerly".split()
)
KNOWN = (*_PROSE, *RULE_FIELDS, *LINKS, *_SHORT)
#: Fields of exact text, which may be set in backticks.
EXACT = (*RULE_FIELDS, "test")

_OTHER_SPELLINGS = {
    "why": ("reason", "rationale", "because"),
    "chosen": ("decision", "choice", "chose", "rule"),
    "rejected": (
        "alternative",
        "alternatives",
        "alternative rejected",
        "alternatives rejected",
        "rejected alternative",
        "rejected alternatives",
        "alternatives considered",
    ),
    "accept": ("acceptance", "acceptance criteria", "acceptance criterion"),
    "cause": ("root cause",),
    "test": ("regression test",),
    "level": ("evidence level", "evidence needed", "required evidence", "required evidence level"),
    "pin": ("pinned",),
    "tags": ("tag",),
    "affects": ("affect", "affected files"),
    "relates to": ("related to", "related", "related decisions", "related failures"),
    "supersedes": ("supercedes", "replaces"),
    "entry": ("entry point",),
    "require": ("require command", "required command"),
    "require message": ("required message", "require commit message"),
    "ask command": ("ask commands", "ask before"),
    "protect branch": ("protect branches", "protected branch", "protected branches"),
    "changed": ("changed this pass",),
}
_FORBID_VERBS = ("forbid", "forbids", "forbidden")
_FORBID_NOUNS = {
    "forbid command": ("command", "commands", "cmd", "cmds"),
    "forbid path": ("path", "paths", "file", "files"),
    "forbid text": ("text", "texts", "string", "strings"),
    "forbid pattern": ("pattern", "patterns", "regex", "regexp"),
    "forbid command pattern": ("command pattern", "command patterns", "command regex"),
    "forbid message": ("message", "messages", "commit message"),
    "forbid read": ("read", "reads", "reading"),
}
#: Each field's name, by every spelling of it.
_NAMES = {
    **{name: name for name in KNOWN},
    **{other: name for name, others in _OTHER_SPELLINGS.items() for other in others},
    **{
        f"{verb} {noun}": name
        for name, nouns in _FORBID_NOUNS.items()
        for verb in _FORBID_VERBS
        for noun in nouns
    },
}
#: Each field's name, by what the writer puts before the colon. It never writes `Date`.
_WRITTEN_LABELS = {f"- {name.capitalize()}": name for name in KNOWN if name != "date"}
#: What follows the date in a `Recorded` line of the writer's.
_WRITTEN_STAMP = re.compile(
    r"(?: · msg (?P<msg>[0-9]{1,9})(?:@(?P<clone>[a-z]{4}))?)?"
    r"(?: · commit (?P<commit>[0-9a-f]{4,64}))?"
    r"(?: · refs(?P<refs>(?: [0-9a-f]{6})+))?"
    r" · uid (?P<uid>[0-9a-z]{6})"
)

# Only text typed by hand needs these, so they are left for `re` to compile on use.
_BULLET = r"[ \t]*(?:[-*+•–]|\d{1,3}[.)])[ \t\xa0]+"
#: An optional bullet, a label that may be bold with its colon inside or outside, and the value.
_FIELD = (
    r"[ \t]{0,16}(?:(?:[-*+•–]|\d{1,3}[.)])[ \t\xa0]{1,8}|-)?(?P<bold>\*{1,2}|__?)?"
    r"(?P<label>[A-Za-z][A-Za-z \xa0_-]{0,30}?)"
    r"(?(bold)(?:(?P=bold) ?[:：]| ?[:：] ?(?P=bold))| ?[:：](?!//))(?P<value>.*)"
)
_TABLE_ROW = r"\|[ *]*(?P<label>[A-Za-z ]{3,30})[* :]*\|(?P<value>[^|]*)\|$"
_BOLD_LABEL = r"\*\*(?P<label>[A-Za-z ]{3,30})\*\*(?P<value> [^:].*|)$"
#: Only a status may follow a dash. The other labels are common words that could open a sentence.
_DASHED_STATUS = r"(?i)(?P<bullet>(?:[-*+] )?)[*_]{0,2}status[*_]{0,2} [-–—=] (?P<value>.*)"
#: A status that follows another field on its line.
_INLINE_STATUS = r"(?i)[|·•;,.] [*_]{0,2}status[*_]{0,2}:[*_ ]{1,3}(proposed|rejected|superseded)\b"
#: A horizontal rule, or the marker of a merge conflict.
_DIVIDER = r"\s*(?:[-*_=] ?){3,}$|[<>|]{7}(?: |$)"
_ONLY_CODE_SPANS = r"(?:`[^`]+`(?:,? (?:or |and )?|,)?)+\.?"
_MOST_WORDS_IN_LABEL = 3


def read(record: Record, lines: list[str], hidden: list[str], start: int, end: int) -> None:
    """Fill `record` from `lines[start:end]`. `hidden` is their `markdown.mask`."""
    if not _read_as_written(record, lines, hidden, start, end):
        record.fields, record.lines = {}, {}
        _TypedReader(record).read(lines, hidden, start, end)
    _read_stamp(record)


def field_in(line: str) -> str:
    """The known field that a line opens, or ""."""
    match = _match_field(line)
    return known_name(match["label"]) if match else ""


def known_name(typed: str) -> str:
    """The field that a label stands for, or ""."""
    words = typed.lower().replace("_", " ").replace("-", " ").split()
    return _NAMES.get(" ".join(words), "")


def _read_as_written(
    record: Record, lines: list[str], hidden: list[str], start: int, end: int
) -> bool:
    """Read a record that is only `- Name: value` lines. False at the first line that is not.

    Most records are, and this gives what `_TypedReader` would in a fraction of its time.
    """
    values, numbers = record.fields, record.lines
    for at in range(start, end):
        line = lines[at]
        if not line or hidden[at] == COMMENT:
            continue
        label, _, value = line.partition(": ")
        name = _WRITTEN_LABELS.get(label)
        value = value.strip()
        if not name or not value or "\xa0" in value or (name in EXACT and "`" in value):
            return False
        if name in values:
            values[name].append(value)
            numbers[name].append(at + 1)
        else:
            values[name] = [value]
            numbers[name] = [at + 1]
    return True


class _TypedReader:
    """Sorts a record's lines, however they are typed, into fields and prose."""

    def __init__(self, record: Record) -> None:
        self._record = record
        self._prose: list[str] = []
        #: The field that the next line may continue, or "", and how its first line was typed.
        self._open = ""
        self._indent = 0
        self._is_list_item = False
        self._opened_empty = False

    def read(self, lines: list[str], hidden: list[str], start: int, end: int) -> None:
        for at in range(start, end):
            line = lines[at].rstrip()
            if hidden[at] == COMMENT:
                continue
            if not line:
                self._take_blank()
            elif not hidden[at] and re.match(_DIVIDER, line):
                self._open = ""
            elif hidden[at] or line.startswith(">") or not self._take_as_field(line):
                self._open = ""
                self._prose.append(line)
            else:
                self._record.lines.setdefault(self._open, []).append(at + 1)
        self._record.body = _unquoted(self._prose)
        for name, values in self._record.fields.items():
            self._record.fields[name] = _tidied(name, values)

    def _take_blank(self) -> None:
        # A label with no value yet stays open, as its value may be the next paragraph.
        if self._open and self._record.fields[self._open][-1]:
            self._open = ""
        self._prose.append("")

    def _take_as_field(self, line: str) -> bool:
        """Let the line open or continue a field. False if it does neither."""
        indent = len(line) - len(line.lstrip())
        bullet = re.match(_BULLET, line)
        if heading := HEADING.match(line):
            # Only in a numbered record is `### Why` a field, and not a section of the prose.
            name = known_name(heading[2].strip("#*: "))
            if not (name and self._record.number):
                return False
            self._start(name, "", indent, is_list_item=False)
            return True

        is_deeper = bool(self._open) and indent > self._indent
        is_below_label = bool(self._open) and self._opened_empty and not self._is_list_item
        is_nested = is_deeper or (is_below_label and bullet is not None)
        if match := _match_field(line):
            name = known_name(match["label"])
            if not name and not is_nested:
                name = _unknown_name(match)
            if name:
                self._start(name, match["value"].strip(), indent, bullet is not None)
                return True
        return self._continue(line, bullet, is_inside=is_deeper or is_below_label)

    def _start(self, name: str, value: str, indent: int, is_list_item: bool) -> None:
        self._open = name
        self._indent = indent
        self._is_list_item = is_list_item
        self._opened_empty = not value
        self._record.fields.setdefault(name, []).append(value)
        if name in ("date", "owner", "author") and (status := re.search(_INLINE_STATUS, value)):
            self._record.implied = status[1]

    def _continue(self, line: str, bullet: re.Match[str] | None, is_inside: bool) -> bool:
        if not self._open:
            return False
        values = self._record.fields[self._open]
        if is_inside and bullet:
            values.append(line[bullet.end() :])
        elif is_inside and self._opened_empty and self._open in (*RULE_FIELDS, "affects"):
            values.append(line.strip())
        elif is_inside or (self._open in _PROSE and not bullet):
            values[-1] = f"{values[-1]} {line.strip()}".strip()
        else:
            return False
        return True


def _match_field(line: str) -> re.Match[str] | None:
    return re.match(_FIELD, _with_colon(line))


def _with_colon(line: str) -> str:
    """A field that was typed with no colon, as `Label: value`. Any other line as it is."""
    if "status" in line[:12].lower() and (dashed := re.match(_DASHED_STATUS, line)):
        return f"{dashed['bullet']}Status: {dashed['value']}"
    if line.startswith(("|", "**")):
        match = re.match(_TABLE_ROW, line.rstrip()) or re.match(_BOLD_LABEL, line.rstrip())
        if match and known_name(match["label"]):
            return f"{match['label'].strip()}: {match['value']}"
    return line


def _unknown_name(field: re.Match[str]) -> str:
    """The name of a field of the user's own; "" for a sentence or a word with a colon in it."""
    is_short = field["label"].count(" ") < _MOST_WORDS_IN_LABEL
    if is_short and field["value"][:1] in ("", " "):
        return field["label"].lower().strip()
    return ""


def _unquoted(prose: list[str]) -> str:
    """The writer sets a ledger record's prose as a quotation."""
    if all(line.startswith(">") for line in prose if line):
        prose = [line.removeprefix(">").removeprefix(" ") for line in prose]
    return "\n".join(prose).strip("\n")


def _tidied(name: str, values: list[str]) -> list[str]:
    if name in EXACT:
        values = [piece for value in values for piece in _exact_pieces(value)]
    if name != "forbid text":
        values = [value.replace("\xa0", " ") for value in values]
    return [value for value in values if value]


def _exact_pieces(value: str) -> list[str]:
    """Exact text may be set in backticks, one piece or several; in double ones it may hold any."""
    if value.startswith("`` ") and value.endswith(" ``"):
        return [value[3:-3]]
    if value.startswith("`") and re.fullmatch(_ONLY_CODE_SPANS, value):
        return re.findall("`([^`]+)`", value)
    return [value]


def _read_stamp(record: Record) -> None:
    """Take the date, the message, the commit and the uids from the `Recorded` line."""
    stamp = record.get("recorded")
    date, rest = split_date(stamp or record.get("date"))
    record.date = date or record.date
    if not stamp:
        return
    if written := _WRITTEN_STAMP.fullmatch(rest):
        msg, record.clone, record.commit, uids, record.uid = written.groups("")
        record.msg = int(msg) if msg else None
        record.refs = uids.split()
        return
    if message := re.search(r"(?i)\bmsg #?(\d{1,9})(?:@(\w+))?", stamp):
        record.msg = int(message[1])
        record.clone = (message[2] or "").lower()
    if commit := re.search(r"\bcommit `?([0-9a-z]{4,64})\b", stamp.lower()):
        record.commit = commit[1]
    if uid := re.search(r"\buid `?([0-9a-z]{4,64})\b", stamp.lower()):
        record.uid = uid[1]
    if refs := re.search(r"\brefs ([0-9a-z ]+)", stamp):
        record.refs = refs[1].split()
