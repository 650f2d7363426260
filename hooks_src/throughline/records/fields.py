"""Reading the inside of a record: its fields, as people and agents really type them, and prose."""

from __future__ import annotations

import re

from ..base.text import clip
from ..project.kinds import BLOCKING, RULE_FIELDS, RULE_KINDS
from .markdown import (
    COMMENT,
    HEADING,
    PROSE_END,
    PROSE_START,
    code_spans,
    split_date,
    unformatted,
    visible,
)
from .record import ANY_ID, ENDING, IN_FORCE, LINKS, RETIRED_WORDS, Finding, Record, without_struck

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

#: Fields of prose, which may run on in an unindented line.
_PROSE = """why chosen rejected quote accept symptom cause description purpose moved runs next open
stopped changed context consequences instead amended""".split()
_SHORT = (
    "status affects pin tags level test recorded date source entry model entity formerly".split()
)
KNOWN = (*_PROSE, *RULE_FIELDS, *LINKS, *_SHORT, "superseded by", "imported from", "imported text")
#: Fields whose values are matched against what an agent does.
_MATCHED = frozenset((*RULE_FIELDS, "affects"))
#: Fields of exact text, which may be set in backticks.
EXACT = _MATCHED | {"test", "entry", "imported from", "imported text"}
_PATHS = ("affects", "forbid path", "forbid edit", "forbid read", "also change")
_REGEXES = ("forbid pattern", "forbid command pattern", "require message", "forbid message")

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
    "superseded by": ("superceded by", "replaced by"),
    "entry": ("entry point",),
    "require": ("require command", "required command"),
    "require message": ("required message", "require commit message"),
    "ask command": ("ask commands",),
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
    "forbid edit": ("edit", "edits", "editing"),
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
    r"(?: · uncommitted [0-9]{1,9})?"
    r"(?: · refs(?P<refs>(?: [0-9a-f]{6})+))?"
    r" · uid (?P<uid>[0-9a-z]{6})"
)

#: What a person or a formatter may have added to a value. Most values have none of it.
_ADDED_MARK = re.compile(r"[\\_~<\"'“„‘«]|\*\*\w")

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
_STAMP_WITH_UID = r"[-*] Recorded: .*\buid \w"
_MOST_WORDS_IN_LABEL = 3
#: No formatter breaks a line that would have been shorter than this.
_NARROWEST_PAGE = 60
#: What may open a note: marks, a date, "Update:", "This decision was".
_NOTE_OPENING = (
    r"(?i)[\W\d_]{0,30}"
    r"(?:(?:note|update|edit|warning|important|caution|state|status)[\W\d_]{1,30})?"
    r"(?:this (?:\w+ )?(?:is |was |has been )?(?:now )?)?[*_]{0,2}"
)
_SUCCESSION_NOTE = (
    r"(?:(?P<by>super[sc]eded|replaced|overridden|obsoleted|reversed)[*_]{0,2}(?: on [\d-]+)?"
    r"(?: by| with|(?=:\W*[A-Z]+-\d))|supersedes)"
    r"\W{1,4}(?P<rest>.*)"
)
#: "Deprecated: moment.js" may be a part of a rule, so the word must stand alone, or by a date.
_ENDING_NOTE = (
    rf"(?:(?P<word>{ENDING})|no longer (?:applies|active|valid|in force|in effect))[*_\])]{{0,3}}"
    r"(?:$|[.!]| [—–]|[:,;]? \(?see "
    r"|:?[*_]{0,2} \(?(?:(?:on |in |since |as of )?\d{4}(?! ?[a-z])|yes\b|true\b))"
)
_CROSS = "[❌✗✘🪦]"
_PERHAPS = "|".join([ENDING, *RETIRED_WORDS, "replaced|overridden|no longer|draft|paused"])
#: Signs of an ending that may also mean something else.
_PERHAPS_ENDED = "|".join(
    [
        rf"^\W*{_CROSS}\W*(?:$|(?i:{_PERHAPS}))",  # ❌ Dropped
        r"^\W*(?i:active|enabled|enforced)\W+(?i:no|false|off)\b",  # Enabled: false
        rf"[(\[`](?i:{_PERHAPS})\b[^)\]`]{{0,30}}[)\]`]",  # (removed in May)
        rf"(?:^|: )\W*(?:{_PERHAPS.upper()})\b|\b(?:{_PERHAPS.upper()})[\W\d]*$",  # REMOVED
        rf"^\W*(?i:{_PERHAPS})(?: on| in)?[\W\d]*$",  # Dropped on 2026-03-01.
        rf"\b(?i:{_PERHAPS})\w*(?: by| with)?\W{{1,4}}(?:DEC|LES|ADR)-\d",  # ended by DEC-002
        rf"<!--\W*(?i:(?:status\W+)?(?:{_PERHAPS}))\b",  # <!-- obsolete since May -->
    ]
)
#: In a title only, as prose uses a cross for a bad example, and an arrow for "see".
_PERHAPS_ENDED_TITLE = rf"^\W*{_CROSS}|{_CROSS}\W*$|(?:→|->)\W{{1,4}}(?:DEC|LES|ADR)-\d"
#: As in "Superseded by DEC-002 for the web app only".
_IN_PART = r"(?i)\b(?:only|partly|partially|in part|except)\W*$|^\S+ \W?(?:only|in part|except)\b"
_STRUCK_STATUS = rf"(?i)\W{{0,4}}~~\W{{0,4}}status\W+active\W*~~\W*({ENDING})?"
#: A rule's label before a colon or in a table, or opening a line with no colon at all.
_RULE_LABEL = (
    r"(?i)(?:forbid(?:s|den)?[ _-](?:command|path|file|text|pattern|message|read|edit)(?:s|\(s\))?"
    r"(?: pattern)?"
    r"|ask[ _-]command|protect[ _-]branch|require[ _-]message|also[ _-]change)[*_`]{0,2} ?[:：=|]"
    r"|^[\W\d_]{0,9}(?:forbid[ _-](?:command|path|text|pattern|message|read)|ask[ _-]command"
    r"|protect[ _-]branch) "
)
#: Labels that try to forbid something, and are no field's.
_FORBIDDING_LABEL = (
    r"forbid|(?:never|do not) (?:run|edit)$"
    r"|(?:ban|banned|block|blocked|deny|denied|disallow|disallowed|prohibit|prohibited"
    r"|protect|protected)[ _-](?:command|cmd|path|file|text|string|pattern)"
)
#: A slip in one of these turns a rule off, or leaves it on.
_VITAL = (*(name for name in RULE_FIELDS if " " in name), "status", "supersedes", "superseded by")
#: These are near to everyday words, so a slip is looked for only in a rule that needs them.
_VITAL_BESIDE = {
    "affects": ("forbid text", "forbid pattern", "also change"),
    "require": ("before",),
    "unless": ("forbid command", "forbid command pattern"),
}
#: Near to `Status`, and words in their own right.
_NO_SLIPS = ("stats", "states")
_LIKENESS_OF_A_SLIP = 0.8
#: The signs of a doubtful value take time that grows with the square of its length.
_LONGEST_JUDGED = 500
_CLOSING_COMMENT = r"(?<=\S) +<!--.{0,500}-->$"
_IN_QUOTES = r"""(?:"([^"]+)"|'([^']+)'|[“„]([^“”]+)[”“]|‘([^‘’]+)’|« ?([^«»]+?) ?»)"""
_QUOTED_LIST = rf"({_IN_QUOTES}(?:(?:,? (?:or|and)|,) {_IN_QUOTES})*)(?:\.| \(.*\)| [-—–] .*)?"
_IN_BOLD = r"\*\*(?!\w+\*\*$)(\w[^*]*[^*/])\*\*"
#: In any typed value: a link, HTML, a list in brackets or a second colon.
_MARKUP = r"\]\(|<code>|^\[[\"'\w].*(?:, |[\"']).*\]$|^: \w+ \w"
#: In typed text: a list, a remark, a sentence's end, marks round it, or a pattern.
_MORE_THAN_TEXT = (
    r"\w[,;] \w(?![^(]*\))| (?:or|and|[-—–#|/→]|//|->) | \(\w+ .*\)$|\w\.\w+\.$"
    r"|`|^[\"'].*[^\"']$|^(\*\*?|_(?!_))[^\s*].*\1$|^/[^\s*/][^/]*/[gi]*$"
    r"|\w[^\w -~\u0300-\u036f]|\\\.|\.\\?\*|\(\.\.\.\)"
)
#: In a typed command, up to a remark that the rules know: prose, or a sign that no shell uses.
_MORE_THAN_COMMAND = (
    r"^(?:(?! [(—–#]).)*?"
    r"(?: (?:-|//|because|since|unless|instead) \w|[^\w\s!-~\u0300-\u036f“”„‘’—–]|\w[,!]$)"
)
_MORE_THAN_PATH = r"^\^|/\.+$"
#: A typed pattern between the slashes or the quotes of a programming language, or with a remark.
_MORE_THAN_REGEX = r"^/.+/[a-z]{0,4}$|^r[\"']| \(\w+(?: \w+)+\)$"
#: A formatter escapes a star, or takes two for emphasis.
_RESTYLED_REGEX = r"(?:[.\])]|\\[sSwWdD])(?:\\\*|_(?![^\W_]))|\\\\[sSwWdDb.(]"


def read(
    record: Record, lines: list[str], hidden: list[str], start: int, end: int
) -> list[Finding]:
    """Fill `record` from `lines[start:end]`, of which `hidden` is the `markdown.mask`.

    The findings are what may have been meant as a part of a rule, and is not read as one.
    """
    is_as_written = _read_as_written(record, lines, hidden, start, end)
    if not is_as_written:
        record.fields, record.lines = {}, {}
        _TypedReader(record).read(lines, hidden, start, end)
    _read_stamp(record)
    findings = _read_exact_values(record)
    if record.kind not in RULE_KINDS or (is_as_written and record.uid):
        return findings
    if not record.uid:
        findings += _run_together(record, lines)
    # What the writer stored as a value or as prose is never a slip, whatever it says.
    taken = {
        at - 1 for name in (KNOWN if record.uid else EXACT) for at in record.lines.get(name, ())
    }
    suspects = [at for at in _outside_written_prose(lines, start, end) if not hidden[at]]
    suspects = [at for at in suspects if at not in taken]
    return findings + (_misspelt(record) or stray_rules(record.path, lines, suspects))


def stray_rules(path: str, lines: list[str], indexes: list[int]) -> list[Finding]:
    """Each of these lines that looks like a rule's field, given that none is read as one."""
    problem = "this looks like a part of a rule, and blocks nothing"
    remedy = "Give it a line of its own in a decision, such as `- Forbid command: npm install`"
    found = [at for at in indexes if lines[at] and re.search(_RULE_LABEL, lines[at])]
    return [Finding(path, at + 1, problem, remedy) for at in found]


def sign_of_ending(record: Record, comments: Sequence[str] = ()) -> str:
    """What suggests that a rule has ended, and is too unsure to act on; or ""."""
    if record.all("status")[-1:] == [IN_FORCE]:
        return ""
    for status in record.all("status"):
        if re.search(rf"(?i)\b(?:{_PERHAPS}|until)\b|{_CROSS}", status):
            return status
    if re.search(_PERHAPS_ENDED_TITLE, record.title):
        return record.title
    # The values of the known fields, and the prose that `add` was given, may say anything.
    notes = [f"{name}: {record.get(name)}" for name in record.fields if name not in KNOWN]
    if not (record.uid and re.search("(?m)^>", record.text)):
        notes += visible(record.body)
    lines = (record.title, *notes, *comments)
    return next((line for line in lines if re.search(_PERHAPS_ENDED, line)), "")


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
        if not name or not value or "\xa0" in value:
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
        self._noted_links: dict[str, list[str]] = {}
        #: The field that the next line may continue, or "", and how its first line was typed.
        self._open = ""
        self._indent = 0
        self._is_list_item = False
        self._is_capitalized_item = False
        self._opened_empty = False

    def read(self, lines: list[str], hidden: list[str], start: int, end: int) -> None:
        may_be_notes = set(_outside_written_prose(lines, start, end))
        for at in range(start, end):
            line = lines[at].rstrip()
            if hidden[at] == COMMENT:
                continue
            if line and not hidden[at] and at in may_be_notes and not _heads_list(lines, at, end):
                self._heed_note(line)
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
            if name != "forbid text":
                values = [value.replace("\xa0", " ") for value in values]
            self._record.fields[name] = [value for value in values if value]
        for name, ids in self._noted_links.items():
            self._record.fields.setdefault(name, ids)

    def _heed_note(self, line: str) -> None:
        """Take in a line such as `> Superseded by DEC-002.`, which stays a part of the prose."""
        # In lower case or indented, it is the middle of something that began in the line above.
        runs_on = line[0].islower() or (line[0].isspace() and self._open)
        if self._record.kind not in RULE_KINDS or runs_on or field_in(line):
            return
        if struck := re.match(_STRUCK_STATUS, line):
            self._record.implied = struck[1] or "retired"
        if note := re.match(_NOTE_OPENING + _SUCCESSION_NOTE, line):
            if re.search(_IN_PART, note["rest"]):
                return
            if named := re.match(ANY_ID, note["rest"]):
                self._noted_links["superseded by" if note["by"] else "supersedes"] = [named[0]]
            elif (note["by"] or "").lower().startswith("super"):
                self._record.implied = "superseded"
        elif line[0] != "#" and (note := re.match(_NOTE_OPENING + _ENDING_NOTE, line)):
            self._record.implied = note["word"] or "retired"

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
            # Only in a record with an id is `### Why` a field, and not a section of the prose.
            name = known_name(heading[2].strip("#*: "))
            if not (name and re.fullmatch(ANY_ID, self._record.id)):
                return False
            self._start(name, "", indent, is_list_item=False)
            return True

        is_deeper = bool(self._open) and indent > self._indent
        is_below_label = bool(self._open) and self._opened_empty and not self._is_list_item
        is_nested = is_deeper or (is_below_label and bullet is not None)
        # A formatter may wrap `- Why: check the status: …` just before a word with a colon.
        is_wrapped = is_deeper and self._is_capitalized_item and line.lstrip()[0].islower()
        if not is_wrapped and (match := _match_field(line)):
            name = known_name(match["label"])
            if not name and not is_nested:
                name = _unknown_name(match)
            if name:
                self._start(name, match["value"].strip(), indent, bullet is not None)
                self._is_capitalized_item = bullet is not None and match["label"][0].isupper()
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
        elif is_inside and self._opened_empty and self._open in _MATCHED:
            values.append(line.strip())
        elif is_inside or (self._open in _PROSE and not bullet):
            values[-1] = f"{values[-1]} {line.strip()}".strip()
        else:
            return False
        return True


def _heads_list(lines: list[str], at: int, end: int) -> bool:
    """Whether a line is one word above a list of things, as `**Deprecated**` may be."""
    if not lines[at].strip("*_ ").isalpha():
        return False
    below = next((line for line in lines[at + 1 : end] if line.strip()), "")
    return bool(re.match(_BULLET, below)) and not field_in(below)


def _match_field(line: str) -> re.Match[str] | None:
    return re.match(_FIELD, _with_colon(line))


def _with_colon(line: str) -> str:
    """A field that was typed with no colon, as `Label: value`. Any other line as it is."""
    if "status" in line[:12].lower() and (dashed := re.match(_DASHED_STATUS, line)):
        return f"{dashed['bullet']}Status: {dashed['value']}"
    if line.startswith(("|", "**")):
        match = re.match(_TABLE_ROW, line.rstrip()) or re.match(_BOLD_LABEL, line.rstrip())
        # A row of two labels is the head of a table that has a column for each field.
        if match and known_name(match["label"]) and not _is_label(match["value"]):
            return f"{match['label'].strip()}: {match['value']}"
    return line


def _is_label(cell: str) -> bool:
    text = cell.strip(" *")
    return text[:1].isupper() and known_name(text) not in ("", "rejected")


def _outside_written_prose(lines: list[str], start: int, end: int) -> list[int]:
    """The indexes, but for those of the prose that `add` was given."""
    own = lines[start:end]
    if PROSE_START in own and PROSE_END in own:
        prose = range(own.index(PROSE_START), own.index(PROSE_END))
    else:
        prose = _quotation_above_stamp(own)
    return [start + at for at in range(len(own)) if at not in prose]


def _quotation_above_stamp(lines: list[str]) -> range:
    """Where the writer of an earlier version put a record's prose, with no comments round it."""
    stamps = (at for at, line in enumerate(lines) if re.match(_STAMP_WITH_UID, line))
    first = end = next(stamps, 0)
    while first and lines[first - 1].lstrip()[:1] in ("", ">", "<"):
        first -= 1
    quoted = [line for line in lines[first:end] if line.startswith(">")]
    # Whoever wrote it, a quotation that only names a successor is a note.
    if len(quoted) == 1 and re.match(_NOTE_OPENING + _SUCCESSION_NOTE, quoted[0]):
        return range(0)
    return range(first, end)


def _run_together(record: Record, lines: list[str]) -> list[Finding]:
    """Commands or texts on two lines that were read as one, though one line had room for both."""
    found = []
    for name in ("forbid command", "ask command", "forbid text"):
        for number in record.lines.get(name, ())[1:]:
            above, rest = lines[number - 2].rstrip(), lines[number - 1].strip()
            joined = [value for value in record.all(name) if value.endswith(f" {rest}")]
            had_room = len(f"{above} {rest.partition(' ')[0]}") < _NARROWEST_PAGE
            is_list = above.endswith((",", " or", " and", "\\")) or re.match(
                r"[-(—]|or |and ", rest
            )
            if joined and had_room and not is_list:
                problem = f'takes all of "{clip(joined[0], 60)}" for one `{name.capitalize()}`'
                found.append(record.finding(problem, "Give each value its own label", name))
    return found


def _misspelt(record: Record) -> list[Finding]:
    """The record's own fields that are probably meant for one that a rule depends on."""
    unknown = [name for name in record.fields if name not in (*KNOWN, *_NO_SLIPS)]
    if not unknown:
        return []
    from difflib import get_close_matches

    needed = [name for name, beside in _VITAL_BESIDE.items() if record.fields.keys() & beside]
    vital = [*_VITAL, *(name for name in needed if name not in record.fields)]
    found = []
    for name in unknown:
        near = get_close_matches(name, vital, 1, _LIKENESS_OF_A_SLIP)
        # "Superseded" and its like have been read as notes.
        if (near or re.match(_FORBIDDING_LABEL, name)) and not re.fullmatch(ENDING, name):
            meant = f"`{near[0].capitalize()}`" if near else "`Forbid command`, `path` or `text`"
            problem = f"has `{name.capitalize()}`, which is no field and has no effect"
            found.append(record.finding(problem, f"Write {meant}", name))
    return found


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


def _read_exact_values(record: Record) -> list[Finding]:
    """Take the Markdown off each exact value, and name those that could mean something else."""
    findings = []
    for name in [name for name in record.fields if name in EXACT]:
        values = []
        for value in record.fields[name]:
            if not value.endswith("`") and "<!--" in value:
                value = re.sub(_CLOSING_COMMENT, "", value)
            if spans := code_spans(value):
                values += spans
            elif name not in _MATCHED:
                values.append(value)
            else:
                # The writer puts no field below `Recorded`.
                is_typed = not record.uid or record.lines[name][-1] > record.lines["recorded"][0]
                readings = _readings(name, value, is_typed)
                values += readings
                may_be_in_doubt = (is_typed or name in _REGEXES) and readings[:1] == [value]
                if may_be_in_doubt and _is_in_doubt(record, name, value, is_typed):
                    problem = f'takes all of "{clip(value, 60)}" for one `{name.capitalize()}`'
                    remedy = "Put exactly what is meant in backticks, one value to a line"
                    findings.append(record.finding(problem, remedy, name))
        # A rule's only value was struck out.
        if record.fields[name] and not values:
            del record.fields[name]
        else:
            record.fields[name] = values
    return findings


def _readings(name: str, value: str, is_typed: bool) -> list[str]:
    """What a value outside backticks means. Where that is one of two things, it means both."""
    if not _ADDED_MARK.search(value):
        return [value]
    if not without_struck(value).strip() and (is_typed or name != "forbid text"):
        return []
    # Quotation marks that `add` was given are a part of the text.
    if (is_typed or value[0] not in "\"'") and (listed := re.fullmatch(_QUOTED_LIST, value)):
        pieces = ["".join(groups) for groups in re.findall(_IN_QUOTES, listed[1])]
        return [reading for piece in pieces for reading in _before_formatting(name, piece)]
    if is_typed and (bold := re.fullmatch(_IN_BOLD, value)):
        value = bold[1]
    return _before_formatting(name, value)


def _before_formatting(name: str, value: str) -> list[str]:
    is_windows_path = name in _PATHS and re.search(r"(?<!\\)\\[^\W_]", value)
    if name in _REGEXES or is_windows_path or not any(mark in value for mark in "*_\\"):
        return [value]
    earlier = unformatted(value)
    if name == "forbid text":
        return list(dict.fromkeys([value, re.sub(r"\\([][<#&])", r"\1", earlier)]))
    # `src\*.py` is a Windows path, or `src*.py` with its star escaped; `_a_/` may be as typed.
    if name in _PATHS and ("\\" not in value or re.search(r"[^\W_]\\\*", value)):
        return list(dict.fromkeys([value, earlier]))
    return [earlier]


def _is_in_doubt(record: Record, name: str, value: str, is_typed: bool) -> bool:
    """Whether a value outside backticks may hold more than what should be matched."""
    # In a record that does not block, these are plain words and may head any prose.
    if name in ("affects", "unless", "before") and record.fields.keys().isdisjoint(BLOCKING):
        return False
    if name in _REGEXES:
        signs = [_RESTYLED_REGEX, _MORE_THAN_REGEX] if is_typed else [_RESTYLED_REGEX]
    elif name in _PATHS:
        signs = [_MARKUP, _MORE_THAN_PATH]
    else:
        signs = [_MARKUP, _MORE_THAN_TEXT if name == "forbid text" else _MORE_THAN_COMMAND]
    return any(re.search(sign, value[:_LONGEST_JUDGED]) for sign in signs)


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
