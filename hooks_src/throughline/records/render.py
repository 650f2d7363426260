"""A record as text. Nothing in a title, a value or prose can pass for another field or record."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from ..base import Refusal
from ..base.secrets import redact_field
from ..base.text import one_line
from ..project.kinds import RULE_FIELDS, Kind
from .headings import headings
from .labels import EXACT
from .markdown import HEADING, PROSE_END, PROSE_START, as_code, conflict_line, mask, paragraphs
from .status import status_of_group
from .values import is_in_doubt

#: Exact text that no formatter takes for Markdown, or has a reason to wrap.
_PLAIN = r"(?!.{41})(?:[^\W_]|[./:=@,+-]|(?<=[^\W_])_(?=[^\W_])|(?<=\S) (?=[\w-]))+(?<![.])"
#: Earlier versions wrote a record's uid above it, and between its lines.
OLD_UID_LINE = r" *<!-- \w{6} -->"


def field_lines(fields: Mapping[str, Sequence[str]]) -> list[str]:
    """One line for each value, cleared of secrets."""
    written = [(name, _value(name, value)) for name in fields for value in fields[name]]
    return [f"- {name.capitalize()}: {value}" for name, value in written if value]


def _value(name: str, value: str) -> str:
    value = redact_field(name, value)
    if name in RULE_FIELDS and (not value.strip() or value.splitlines() != [value]):
        raise Refusal(f"A `{name.capitalize()}` rule must be one line, and not empty.")
    if name not in EXACT or "\n" in value or "\r" in value or not value.strip():
        return one_line(value)
    return value if re.fullmatch(_PLAIN, value) and not is_in_doubt(name, value) else as_code(value)


def entry(title: str, lines: list[str], body: str, stamp: str) -> str:
    """A ledger's record. Its prose is a quotation, and its `Recorded` line comes last."""
    # Markdown drops the hashes that end a heading, so a title's own need another behind them.
    heading = [f"## {title} #" if title.endswith("#") else f"## {title}"]
    if not body:
        return paragraphs(heading, [*lines, stamp])
    quoted = [f"> {line}".rstrip() for line in body.splitlines()]
    return paragraphs(heading, lines, [PROSE_START, *quoted, PROSE_END], [stamp])


def flow(title: str, lines: list[str], body: str, stamp: str) -> str:
    """A flow. Its steps are escaped, so that none starts another section or hides the next."""
    steps = body.split("\n") if body else []
    while unclosed := mask(steps)[1]:
        steps[unclosed - 1] = "\\" + steps[unclosed - 1].lstrip()
    for at, hidden in enumerate(mask(steps)[0]):
        if HEADING.match(steps[at]) and not hidden:
            steps[at] = "\\" + steps[at].lstrip()
    return paragraphs([entry(title, lines, "", stamp)], steps)


def on_top(text: str, kind: Kind, block: str) -> str:
    """A ledger's text, with `block` as its first record."""
    title = "# " + kind.ledger.removesuffix(".md").replace("_", " ").capitalize()
    lines = (text if text.strip() else title).rstrip("\n").split("\n")
    first = (conflict_line(text) or len(lines) + 1) - 1
    for head in headings(lines, mask(lines)[0]):
        # Below `## Rejected`, the new record would cut that heading off from its own.
        if head.certain or status_of_group(head.title) or (head.level > 1 and not kind.prefix):
            first = min(first, start_of(lines, head.at))
            break
    parts = ("\n".join(lines[:first]).rstrip("\n"), block, "\n".join(lines[first:]))
    return "\n\n".join(filter(None, parts)) + "\n"


def start_of(lines: list[str], heading_at: int) -> int:
    """The index at which a ledger's record starts: its heading, or an `OLD_UID_LINE` above that."""
    above = heading_at - (1 if lines[heading_at - 1] else 2)
    return above if above >= 0 and re.fullmatch(OLD_UID_LINE, lines[above]) else heading_at
