"""The headings of a file of records, and the id, date and status that each gives."""

from __future__ import annotations

import re

from ..base.text import one_line
from .dates import split_date
from .labels import field_in
from .markdown import HEADING, without_struck
from .record import ANY_ID, ID, canonical_id
from .status import ENDING, NOT_IN_FORCE

#: A heading as the writer makes it, which needs none of the tolerance for typed ones.
_WRITTEN = re.compile(r"## ((?:DEC|REQ|FAIL|LES)-(?:[0-9]{3}|[1-9][0-9]{3,8})) \u2014 ([^#~<]*)")
_DASHES = "-\u2010\u2011\u2012\u2013\u2014\u2015\u2212"
_STOPS = ":\uff1a.|\xb7"
_AFTER_ID = rf"^\s*(?:[{_STOPS}]|[{_DASHES}]{{1,3}}(?=\s)|[{_DASHES}](?!-))?"
_STATUS_BEFORE_ID = rf"(?i)[\W_]{{0,4}}{NOT_IN_FORCE}[\W_]{{1,5}}(?={ANY_ID})"
#: What may be left of a heading whose title is struck out: nothing, or a remark.
_BESIDE_STRUCK = rf"(?i)[\W_]*$| ?[(\[\u2192]|\W*(?:{ENDING}|replaced|see)\b"


class Heading:
    """A line that may open a record. `at` is its index, and `end` that of the next heading."""

    #: None where it has a date that cannot be read.
    date: str | None = ""
    #: The status that it gives by a word before the id.
    status = ""
    is_struck = False

    def __init__(self, at: int, level: int, title: str, record_id: str = "") -> None:
        self.at, self.end, self.level, self.title, self.id = at, at + 1, level, title, record_id
        #: Whether it opens a record by its id or date alone, with no need for a field below it.
        self.certain = bool(record_id)


def headings(lines: list[str], hidden: list[str]) -> list[Heading]:
    found = []
    for at, line in enumerate(lines):
        if not line or line[0] == "-" or hidden[at]:
            continue
        if written := _WRITTEN.fullmatch(line):
            found.append(Heading(at, 2, one_line(written[2]), written[1]))
        elif typed := HEADING.match(line):
            found.append(typed_heading(at, len(typed[1]), typed[2]))
        elif ID.match(line.lstrip("*_")) and _opens_fields(lines, hidden, at):
            found.append(typed_heading(at, 2, line))
    for head, end in zip(found, [*(head.at for head in found[1:]), len(lines)]):
        head.end = end
    return found


def _opens_fields(lines: list[str], hidden: list[str], at: int) -> bool:
    """A bold, underlined or bare id is a heading if it opens a paragraph and a field follows."""
    opens_paragraph = at == 0 or not lines[at - 1].strip() or hidden[at - 1]
    below = [line for line in lines[at + 1 : at + 5] if line.strip("-= \t")]
    return bool(opens_paragraph and below and field_in(below[0]))


def typed_heading(at: int, level: int, text: str) -> Heading:
    head = Heading(at, level, one_line(text))
    # Words alone, as in a file's title, spare the patterns below from being compiled.
    if text.replace(" ", "").isalpha():
        return head
    # Markdown lets a heading close with hashes, as in `## Title ##`.
    text = re.sub(r"(?<= )#+$", "", one_line(text))
    if tagged := re.match(_STATUS_BEFORE_ID, text):
        head.status, text = tagged[1], text[tagged.end() :]
    if _is_struck_out(text):
        head.is_struck = True
        text = re.sub(r"~~|(?<!\S)~|~(?!\S)|</?(?:del|s|strike)>", "", text).strip()
    head.date, text = split_date(text)
    if head.date != "":
        text = text.lstrip(f" {_STOPS}{_DASHES}")
    undecorated = text.lstrip("*_[`")
    if match := re.match(ANY_ID, undecorated):
        head.id = canonical_id(match[0])
        closing = text.removesuffix(undecorated).replace("[", "]")
        text = re.sub(_AFTER_ID, "", undecorated[match.end() :].replace(closing, "", 1))
    head.title = text.strip()
    head.certain = bool(head.id) or head.date != ""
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
