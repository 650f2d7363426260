"""Architecture decision records, Nygard's or MADR, read in place as decisions."""

from __future__ import annotations

import re

from ..base.text import one_line
from .markdown import sections, split_date, visible
from .record import Record, status_word

# Most projects have no ADRs, so the patterns are left for `re` to compile on use.
_NOT_A_DECISION = (
    r"(?i)(?:readme|_?index|toc|contributing|changelog|license"
    r"|(?:0+-|x+-|n+-)?(?:adr-)?template[\w-]*|\d+-(?:adr-)?template)\.md$"
)
#: The number that a file's name starts with, unless that is the year of a date.
_FILE_NUMBER = r"(?i)(?:adr[-_]?)?(\d{1,5})(?![-.]\d\d[-.]|\d)"
_NUMBER_BEFORE_TITLE = r"(?i)^(?:adr[- ]?\d+[.:]?|\d+[.:])[\s—–-]*"
_UNDERLINED_HEADING = r"(?im)^(status|decision)\n[-=]{3,} *$"
#: A line that holds a status, and at most a date beside it.
_STATUS_LINE = (
    r"(?im)^[\W\d]*(accepted|approved|proposed|draft|pending|rejected|withdrawn|declined|abandoned"
    r"|deprecated|obsolete|super[sc]eded)\b(?:[\W\d]|on\b)*$"
)
#: What comes before a line or a clause that opens with "superseded by".
_BEFORE_SUPERSEDED_BY = (
    r"(?im)(?:^\W*|[,;(] ?(?:but |now |later )?)(?=(?:super[sc]eded|replaced) by\b)"
)
_LINK = r"\[[^\]\n]{0,200}\]\(([^)\n]{0,300})\)"
_RELATIONS = {"superseded by": "(?:super[sc]eded|replaced) by", "supersedes": "super[sc]edes"}
_REJECTED_WORDS = ("rejected", "withdrawn", "declined", "abandoned")
#: How far down a file its date and status are looked for.
_HEADER_LINES = 30


def is_adr(name: str) -> bool:
    return not re.match(_NOT_A_DECISION, name)


def file_stem(path: str) -> str:
    return path.rpartition("/")[2][: -len(".md")]


def read(text: str, path: str) -> Record:
    """The id is `ADR-` and the file's number: headings are often copied with the wrong one."""
    text = text.replace("\xa0", " ")
    lines = visible(text)
    start = _after_front_matter(lines)
    front_matter = lines[:start]
    stem = file_stem(path)
    number = re.match(_FILE_NUMBER, stem)
    title = _title(front_matter, lines[start:], stem)

    record = Record("decision", f"ADR-{number[1]}" if number else stem, title, path, 1)
    record.foreign = True
    record.end = len(lines)
    record.text = text.strip()
    record.body = "\n".join(text.split("\n")[start:]).strip()
    record.date = split_date(_labelled(lines, "date"))[0] or ""

    parts = sections(re.sub(_UNDERLINED_HEADING, r"## \1", text))
    status = _labelled(front_matter, "status") or parts.get("status") or _labelled(lines, "status")
    _read_standing(record, status, parts.get("links", ""))
    if chosen := parts.get("decision") or parts.get("decision outcome"):
        first_paragraph = chosen.partition("\n\n")[0]
        record.fields["chosen"] = [one_line(first_paragraph)]
    return record


def _after_front_matter(lines: list[str]) -> int:
    if lines[0] == "---" and "---" in lines[1:]:
        return lines.index("---", 1) + 1
    return 0


def _title(front_matter: list[str], body: list[str], stem: str) -> str:
    # Headings are sought in the body alone, as a comment in front matter looks like one.
    heading = _labelled(front_matter, "title") or _first_heading(body) or stem
    return re.sub(_NUMBER_BEFORE_TITLE, "", heading.strip("# \t\"'")) or stem


def _first_heading(lines: list[str]) -> str:
    for line, below in zip(lines, [*lines[1:], ""]):
        if line.startswith("#") or below.startswith("==="):
            return line
    return ""


def _read_standing(record: Record, status: str, links: str) -> None:
    """Fill in the status, and the ADRs that this one replaces or is replaced by."""
    status = re.sub("~~[^~]*~~", "", status)
    # With each link reduced to its target, and each "superseded by" at the start of a line.
    relations = re.sub(_LINK, r"\1", f"{status}\n{links}")
    relations, times_superseded = re.subn(_BEFORE_SUPERSEDED_BY, "\n", relations)
    record.fields["status"] = ["superseded" if times_superseded else _status_word(status)]
    for field, verb in _RELATIONS.items():
        numbers = re.findall(rf"(?im)^\W*(?:{verb})\W*(?:\S*/)?(?:adr\W?)?(\d{{1,5}})\b", relations)
        if numbers:
            record.fields[field] = [f"ADR-{number}" for number in numbers]


def _status_word(status: str) -> str:
    history = list(re.finditer(_STATUS_LINE, status))
    if len(history) > 1:
        # The latest entry counts, whether the history runs up or down.
        history.sort(key=lambda line: re.findall(r"\d{4}-[\d-]+", line[0]))
        status = history[-1][1]
    word = status_word("decision", status)
    if word in _REJECTED_WORDS:
        return "rejected"
    # An ADR with no status, or one of its own such as "partly superseded", still stands.
    return word if word in ("proposed", "superseded") else "active"


def _labelled(lines: list[str], label: str) -> str:
    """A value from the front matter or the list under the title."""
    for line in lines[:_HEADER_LINES]:
        if match := re.match(rf"(?i)[-*_|#\s]*{label}[*_ ]*[:|][*_\s\"']*(.*)", line):
            return match[1]
    return ""
