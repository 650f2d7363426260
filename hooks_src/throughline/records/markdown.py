"""The little Markdown that records need: headings, dates, and which lines are only examples."""

from __future__ import annotations

import re

#: The second alternative lets `##DEC-001` count, though Markdown wants a space there.
HEADING = re.compile(r" {0,3}(#{1,6})(?:[ \t\xa0]+|(?=[A-Za-z]{3,4}-\d))(\S.*)")
#: What `mask` calls a line in a code fence, and one in a comment.
FENCE = "fence"
COMMENT = "comment"
#: The start of every file that the writer creates. Records follow no project's Markdown style.
LINT_OFF = "<!-- markdownlint-disable-file -->\n\n"
#: Round the prose of a ledger's record, which Prettier would break apart at each uid's mark.
PROSE_START = "<!-- prettier-ignore-start -->"
PROSE_END = "<!-- prettier-ignore-end -->"
#: Opens a uid's mark in a code fence of that prose. A line outside the quotation ends the fence.
FENCED_MARK = "<!-- merge mark "

# Patterns that a usual ledger never needs are kept as text, so `re` compiles them only on use.
_FENCE_OPENER = r"`{3,}(?=[^`]*$)|~{3,}"
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?:{'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DATE_SPELLINGS = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?",  # 2026-12-31
    r"\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d(?![\d.]))",  # 31.12.2026, 12/31/26
    r"20\d\d[01]\d[0-3]\d",  # 20261231
    rf"{_DAY}\.?[ -]{_MONTH},?[ -]\d{{4}}",  # 31st December 2026
    rf"{_MONTH} {_DAY},? \d{{4}}",  # Dec 31, 2026
)
_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? "
_TIME = r"[T ]\d\d?:\d\d(?::\d\d)?(?:Z| ?[AP]M|[+-]\d\d:?\d\d)?"
_ANY_DATE = (
    rf"(?i)[\[(*_ ]{{0,4}}(?:{_WEEKDAY})?({'|'.join(_DATE_SPELLINGS)})(?!\d)"
    rf"(?:{_TIME})?[\])*_]{{0,3}}"
)
_CODE_SPAN = r"(?<!`)(`{1,20})(?!`)(.+?)(?<!`)\1(?!`)"
#: What may stand between two code spans of a list, and what may follow the last.
_BETWEEN_SPANS = r"[,;]?(?: (?:or |and |/ )?)?"
_REMARK = r"\.?(?: +(?:\(.*\)\.?|(?:[-—–#]|--) .*))?"
_VALID_ISO_DATE = re.compile(r"20[0-9][0-9]-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12][0-9]|3[01])(?=$| \D)")


def mask(lines: list[str]) -> tuple[list[str], int]:
    """For each line "", FENCE or COMMENT; and the number of a line that opens one for ever, or 0.

    An opener that is never closed hides nothing, so one slip cannot swallow the records below it.
    """
    hidden = [""] * len(lines)
    first_unclosed = 0
    never_closed: set[str] = set()
    # Testing for one character is the quickest way to pass over most lines.
    suspects = [at for at, line in enumerate(lines) if "<" in line or "`" in line or "~" in line]
    for at in suspects:
        if hidden[at] or lines[at][0] == "-":
            continue
        line = lines[at].lstrip()
        if (line.startswith("<!--") and "-->" in line) or is_fenced_mark(line):
            hidden[at] = COMMENT
            continue
        opener = _opener(line)
        if not opener or opener in never_closed:
            continue
        end = _closing_line(opener, lines, at + 1)
        if end is None:
            first_unclosed = first_unclosed or at + 1
            never_closed.add(opener)
            continue
        for inside in range(at, end + 1):
            hidden[inside] = COMMENT if opener == "<!--" else FENCE
    return hidden, first_unclosed


def is_fenced_mark(line: str) -> bool:
    return FENCED_MARK in line and line.lstrip("> ").startswith(FENCED_MARK)


def visible(text: str) -> list[str]:
    """The lines of `text`, with those in fences and comments blanked."""
    lines = text.split("\n")
    hidden, _ = mask(lines)
    return ["" if hidden[at] else line for at, line in enumerate(lines)]


def sections(text: str) -> dict[str, str]:
    """The text under each heading, by its lower-case title, without comments."""
    lines = text.split("\n")
    hidden, _ = mask(lines)
    found: dict[str, list[str]] = {}
    current: list[str] = []
    for at, line in enumerate(lines):
        if not hidden[at] and (heading := HEADING.match(line)):
            current = found.setdefault(heading[2].strip("#*_: \t").lower(), [])
        elif hidden[at] != COMMENT:
            current.append(line)
    return {title: "\n".join(below).strip() for title, below in found.items()}


def as_code(text: str) -> str:
    """`text` as a code span, the only form that formatters leave as it is."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    # Markdown takes a space off each end of a span that has one at both.
    if "`" in text or (text.startswith(" ") and text.endswith(" ")):
        text = f" {text} "
    return fence + text + fence


def code_spans(value: str) -> list[str]:
    """The text of the spans that a value consists of, but for a closing remark; else nothing."""
    if not value.startswith("`"):
        return []
    if value.count("`") == 2 and value.endswith("`"):
        return [_unpadded("`", value[1:-1])]
    if value.startswith("`` ") and value.endswith(" ``"):
        return [value[3:-3]]
    found, end = [], 0
    for span in re.finditer(_CODE_SPAN, value):
        if not re.fullmatch(_BETWEEN_SPANS, value[end : span.start()]):
            break
        found.append(_unpadded(span[1], span[2]))
        end = span.end()
    return found if re.fullmatch(_REMARK, value[end:]) else []


def unformatted(value: str) -> str:
    """What `value` was, if Prettier or mdformat has taken it for Markdown and restyled it."""
    value = re.sub(r"\*\*(\w+)\*\*", r"__\1__", value)
    value = re.sub(r"(?<![\w\\])_(?![_ ])(.{0,300}?[^\s\\*_])_(?![\w*])", r"*\1*", value)
    # Older versions of Prettier did it to stars that stand alone, too.
    value = re.sub(r"(?<![\w\\])_( .{0,300}? )_(?!\w)", r"*\1*", value)
    return re.sub(r"\\([*_\\])", r"\1", value)


def split_date(text: str) -> tuple[str | None, str]:
    """The date that `text` starts with, as ISO, and the rest.

    The date is "" where there is none, and None where it is impossible or, as with 01/02/2026,
    could be either of two days.
    """
    if iso := _VALID_ISO_DATE.match(text):
        return iso[0], text[iso.end() :]
    # The full pattern is slow to compile, and text with no digit does not need it.
    match = re.match(_ANY_DATE, text) if any(map(str.isdecimal, text)) else None
    if not match:
        return "", text
    return _as_iso(match[1].lower()), text[match.end() :]


def _unpadded(fence: str, text: str) -> str:
    # Typed in single backticks, one space at each end is meant.
    pad = "  " if fence == "`" and "`" not in text else " "
    return text[1:-1] if text.startswith(pad) and text.endswith(pad) else text


def _opener(line: str) -> str:
    """The marks with which an unindented line opens a comment or a fence, or ""."""
    if line.startswith("<!--"):
        return "<!--"
    if line.startswith(("```", "~~~")) and (fence := re.match(_FENCE_OPENER, line)):
        return fence[0]
    return ""


def _closing_line(opener: str, lines: list[str], start: int) -> int | None:
    for at in range(start, len(lines)):
        line = lines[at]
        if opener == "<!--":
            if "-->" in line:
                return at
        elif opener in line and not line.strip().strip(opener[0]):
            return at
    return None


def _as_iso(spelled: str) -> str | None:
    if spelled.isdigit():
        spelled = f"{spelled[:4]}-{spelled[4:6]}-{spelled[6:]}"
    numbers = [int(number) for number in re.findall(r"\d+", spelled)]
    if len(numbers) == 2:
        month = next(number for number, name in enumerate(_MONTHS, 1) if name in spelled)
        day, year = numbers
    elif numbers[0] > 99:
        year, month, day = numbers
    else:
        day, month, year = numbers
        if month > 12:
            day, month = month, day
        elif day <= 12 and day != month and "." not in spelled:
            # Only the spelling with dots always puts the day first.
            return None
    if not (1 <= month <= 12 and 1 <= day <= 31):
        return None
    if year < 100:
        year += 2000
    return f"{year:04}-{month:02}-{day:02}"
