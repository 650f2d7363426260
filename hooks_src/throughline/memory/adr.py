"""Architecture decision records, Nygard's or MADR, read in place as decisions."""

from __future__ import annotations

import re

from .markdown import sections, split_date, visible
from .record import Record, status_word

_NOT_A_DECISION = re.compile(
    r"(?i)(?:readme|_?index|toc|contributing|changelog|license"
    r"|(?:0+-|x+-|n+-)?(?:adr-)?template[\w-]*|\d+-(?:adr-)?template)\.md$"
)
#: A line that says only where the decision stands, or whose clause says that it was replaced.
_STANDING = re.compile(
    r"(?im)^[\W\d]*(accepted|approved|proposed|draft|pending|rejected|withdrawn|declined|abandoned"
    r"|deprecated|obsolete|super[sc]eded)\b(?:[\W\d]|on\b)*$"
)
_REPLACED = re.compile(
    r"(?im)(?:^\W*|[,;(] ?(?:but |now |later )?)(?=(?:super[sc]eded|replaced) by\b)"
)
_DROPPED = ("rejected", "withdrawn", "declined", "abandoned")
_RELATIONS = {"superseded by": "(?:super[sc]eded|replaced) by", "supersedes": "super[sc]edes"}
_LINK = re.compile(r"\[([^\]\n]{0,200})\]\(([^)\n]{0,300})\)")


def is_adr(name: str) -> bool:
    return not _NOT_A_DECISION.match(name)


def read(text: str, path: str) -> Record:
    """The id is `ADR-` and the file's number: headings are often copied with the wrong one."""
    stem = path.rpartition("/")[2][:-3]
    number = re.match(r"(?i)(?:adr[-_]?)?(\d{1,5})(?![-.]\d\d[-.]|\d)", stem)
    text = text.replace("\xa0", " ")
    lines = visible(text)
    # Front matter has comments that look like headings.
    start = lines.index("---", 1) + 1 if lines[0] == "---" and "---" in lines[1:] else 0
    headings = (
        line
        for line, below in zip(lines[start:], [*lines[start + 1 :], ""])
        if line.startswith("#") or below.startswith("===")
    )
    heading = (_labelled(lines[:start], "title") or next(headings, stem)).strip("# \t\"'")
    title = re.sub(r"(?i)^(?:adr[- ]?\d+[.:]?|\d+[.:])[\s—–-]*", "", heading) or stem
    record = Record("decision", f"ADR-{number[1]}" if number else stem, title, path, 1)
    record.foreign, record.end = True, len(lines)
    record.text, record.body = text.strip(), "\n".join(text.split("\n")[start:]).strip()
    parts = sections(re.sub(r"(?im)^(status|decision)\n[-=]{3,} *$", r"## \1", text))
    status = _labelled(lines[:start], "status") or parts.get("status") or _labelled(lines, "status")
    status = re.sub("~~[^~]*~~", "", status)
    links, replaced = _REPLACED.subn("\n", _LINK.sub(r"\2", f"{status}\n{parts.get('links', '')}"))
    # Of a dated history, the latest entry counts, whichever way it runs.
    history = sorted(
        _STANDING.finditer(status), key=lambda line: re.findall(r"\d{4}-[\d-]+", line[0])
    )
    word = status_word("decision", history[-1][1] if history[1:] else status)
    word = "superseded" if replaced else "rejected" if word in _DROPPED else word
    # An ADR with no status, or one of its own such as "partly superseded", still stands.
    record.fields["status"] = [word if word in ("proposed", "rejected", "superseded") else "active"]
    for field, verb in _RELATIONS.items():
        numbers = re.findall(rf"(?im)^\W*(?:{verb})\W*(?:\S*/)?(?:adr\W?)?(\d{{1,5}})\b", links)
        if numbers:
            record.fields[field] = [f"ADR-{number}" for number in numbers]
    chosen = parts.get("decision") or parts.get("decision outcome") or ""
    if chosen:
        record.fields["chosen"] = [" ".join(chosen.partition("\n\n")[0].split())]
    record.date = split_date(_labelled(lines, "date"))[0] or ""
    return record


def _labelled(lines: list[str], label: str) -> str:
    """A value from the front matter or the list under the title."""
    found = (
        re.match(rf"(?i)[-*_|#\s]*{label}[*_ ]*[:|][*_\s\"']*(.*)", line) for line in lines[:30]
    )
    return next((match[1] for match in found if match), "")
