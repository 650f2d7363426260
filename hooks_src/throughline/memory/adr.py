"""Architecture decision records, Nygard's or MADR, read in place as decisions."""

from __future__ import annotations

import re

from ..base.dates import split_date
from .markdown import sections, visible
from .record import Record, status_word

_NOT_A_DECISION = re.compile(r"(?i)(?:readme|index|toc|(?:\d+-)?(?:adr-)?template[\w-]*)\.md$")
_LINK = re.compile(r"\[([^\]\n]{0,200})\]\(([^)\n]{0,300})\)")


def is_adr(name: str) -> bool:
    return not _NOT_A_DECISION.match(name)


def read(text: str, path: str) -> Record:
    """The id is `ADR-` and the file's number: headings are often copied with the wrong one."""
    stem = path.rpartition("/")[2][:-3]
    number = re.match(r"(?i)(?:adr[-_]?)?(\d{1,5})(?![-.]\d\d[-.]|\d)", stem)
    lines = visible(text)
    heading = next((line for line in lines if line.startswith("#")), stem).strip("# \t")
    title = re.sub(r"(?i)^(?:adr[- ]?\d+[.:]?|\d+[.:])[\s—–-]*", "", heading) or stem
    record = Record("decision", f"ADR-{number[1]}" if number else stem, title, path, 1)
    record.foreign, record.end = True, len(lines)
    record.text = record.body = text.strip()
    parts = sections(text)
    status = _LINK.sub(r"\2", parts.get("status") or _labelled(lines, "status"))
    replaced = re.search(r"(?im)^\W*(?:super[sc]eded|replaced) by\W*(.*)", status)
    word = "superseded" if replaced else status_word("decision", status)
    # An ADR with no status, or one of its own such as "partly superseded", still stands.
    record.fields["status"] = [word if word in ("proposed", "rejected", "superseded") else "active"]
    if replaced and (successor := re.search(r"\d+", replaced[1].rpartition("/")[2])):
        record.fields["superseded by"] = [f"ADR-{successor[0]}"]
    chosen = parts.get("decision") or parts.get("decision outcome") or ""
    if chosen:
        record.fields["chosen"] = [" ".join(chosen.partition("\n\n")[0].split())]
    record.date = split_date(_labelled(lines, "date"))[0] or ""
    return record


def _labelled(lines: list[str], label: str) -> str:
    """A value from the front matter or the list under the title."""
    found = (re.match(rf"(?i)[-*\s]*{label}\**:[*\s\"']*(.*)", line) for line in lines[:30])
    return next((match[1] for match in found if match), "")
