"""Reading the inside of a record: its fields, as people and agents really type them, and prose."""

from __future__ import annotations

import re

from .markdown import HEADING, split_date
from .record import FORBIDS, LINKS, Record

#: Fields of prose, which may run on in an unindented line.
_PROSE = (
    *("why", "chosen", "rejected", "quote", "accept", "symptom", "cause", "description"),
    *("purpose", "moved", "runs", "next", "open", "stopped", "changed", "context", "consequences"),
)
KNOWN = (
    *(*_PROSE, *FORBIDS, *LINKS, "status", "affects", "pin", "tags", "level", "test", "recorded"),
    *("date", "source", "entry", "model", "entity", "formerly"),
)
_SPELLINGS = {
    "why": "reason, rationale, because",
    "chosen": "decision, choice, chose, rule",
    "rejected": "alternative rejected, alternatives rejected, rejected alternative, "
    "rejected alternatives, alternatives considered, alternatives, alternative",
    "accept": "acceptance, acceptance criteria, acceptance criterion",
    "cause": "root cause",
    "test": "regression test",
    "level": "evidence level, evidence needed, required evidence, required evidence level",
    "pin": "pinned",
    "tags": "tag",
    "affects": "affect, affected files",
    "relates to": "related to, related, related decisions, related failures",
    "supersedes": "supercedes, replaces",
    "entry": "entry point",
    "changed": "changed this pass",
    **{
        f"forbid {what[0]}": ", ".join(
            f"{verb} {noun}{plural}"
            for verb in ("forbid", "forbids", "forbidden")
            for noun in what
            for plural in ("", "s")
        )
        for what in (("command", "cmd"), ("path", "file"), ("text", "string"))
    },
}
_NAMES = {name: name for name in KNOWN}
_NAMES.update({other: name for name, others in _SPELLINGS.items() for other in others.split(", ")})

_BULLET = re.compile(r"[ \t]*(?:[-*+•–]|\d{1,3}[.)])[ \t\xa0]+")
_FIELD = re.compile(
    r"[ \t]{0,16}(?:(?:[-*+•–]|\d{1,3}[.)])[ \t\xa0]{1,8}|-)?(\*{1,2}|__?)?"
    r"([A-Za-z][A-Za-z \xa0_-]{0,30}?)(?(1)(?:\1 ?[:：]| ?[:：] ?\1)| ?[:：](?!//))(.*)"
)
#: A field as a row of two cells, or as a bold label with no colon.
_UNMARKED = re.compile(
    r"\|[ *]*([A-Za-z ]{3,30})[* :]*\|([^|]*)\|$|\*\*([A-Za-z ]{3,30})\*\*( [^:].*|)$"
)
#: A status after a dash. Other labels are common words, with which a sentence may begin so.
_DASHED_STATUS = re.compile(r"(?i)((?:[-*+] )?)[*_]{0,2}status[*_]{0,2} [-–—=] (.*)")
#: A status that follows another field on its line.
_INLINE_STATUS = re.compile(
    r"(?i)[|·•;,.] [*_]{0,2}status[*_]{0,2}:[*_ ]{1,3}(proposed|rejected|superseded)\b"
)
_RULER = re.compile(r"\s*(?:[-*_=] ?){3,}$|[<>|]{7}(?: |$)")
_SPANS = re.compile(r"(?:`[^`]+`(?:,? (?:or |and )?|,)?)+\.?")


def known_name(typed: str) -> str:
    return _NAMES.get(" ".join(typed.lower().replace("_", " ").replace("-", " ").split()), "")


def field_in(line: str) -> str:
    """The known field that a line opens, or ""."""
    match = _FIELD.match(_marked(line))
    return known_name(match[2]) if match else ""


def _marked(line: str) -> str:
    if "tatus" in line[:12].lower() and (dashed := _DASHED_STATUS.match(line)):
        return f"{dashed[1]}Status: {dashed[2]}"
    match = _UNMARKED.match(line.rstrip()) if line.startswith(("|", "**")) else None
    if match and known_name(name := match[1] or match[3]):
        return f"{name.strip()}: {match[2] or match[4] or ''}"
    return line


def read(record: Record, lines: list[str], hidden: list[str], start: int, end: int) -> None:
    """Fill `record` from the lines `start` to `end`, as indexes."""
    prose: list[str] = []
    # The field being read, its indent, whether it is a list item, and whether it opened empty.
    name, indent, bulleted, listing = "", 0, False, False
    for at in range(start, end):
        line = lines[at].rstrip()
        if hidden[at] == "comment":
            continue
        if not hidden[at] and _RULER.match(line):
            name = ""
            continue
        if not line or hidden[at] or line.startswith(">"):
            if line or (name and record.fields[name][-1]):
                name = ""
            prose.append(line)
            continue
        depth, bullet = len(line) - len(line.lstrip()), _BULLET.match(line)
        heading, match = HEADING.match(line), _FIELD.match(_marked(line))
        opened = known_name(heading[2].strip("#*: ") if heading else match[2] if match else "")
        inside = name and not heading and (depth > indent or (listing and not bulleted))
        item = inside and (bullet or depth > indent)
        if not opened and match and not item and match[3][:1] in " " and match[2].count(" ") < 3:
            opened = match[2].lower().strip()
        if opened and not (heading and not record.number):
            value = match[3].strip() if match and not heading else ""
            name, indent, bulleted, listing = opened, depth, bool(bullet), not value
            record.fields.setdefault(name, []).append(value)
            if name in ("date", "owner", "author") and (status := _INLINE_STATUS.search(value)):
                record.implied = status[1]
        elif inside and bullet:
            record.fields[name].append(line[bullet.end() :])
        elif inside and listing and name in (*FORBIDS, "affects"):
            record.fields[name].append(line.strip())
        elif inside or (name in _PROSE and not bullet and not heading):
            record.fields[name][-1] = f"{record.fields[name][-1]} {line.strip()}".strip()
        else:
            name = ""
            prose.append(line)
            continue
        record.lines.setdefault(name, []).append(at + 1)
    if all(line[:1] in ">" for line in prose):
        prose = [line[1:].removeprefix(" ") for line in prose]
    record.body = "\n".join(prose).strip("\n")
    _finish(record)


def _finish(record: Record) -> None:
    for name, values in record.fields.items():
        if name in (*FORBIDS, "test"):
            values = [literal for value in values for literal in _literals(value)]
        plain = values if name == "forbid text" else [v.replace("\xa0", " ") for v in values]
        record.fields[name] = [value for value in plain if value]
    stamp = record.get("recorded")
    record.date = split_date(stamp or record.get("date"))[0] or record.date
    if message := re.search(r"\bmsg #?(\d{1,9})(?:@(\w+))?", stamp, re.IGNORECASE):
        record.msg, record.clone = int(message[1]), (message[2] or "").lower()
    for part in ("commit", "uid"):
        if found := re.search(rf"\b{part} `?([0-9a-z]{{4,64}})\b", stamp.lower()):
            setattr(record, part, found[1])
    if refs := re.search(r"\brefs ([0-9a-z ]+)", stamp):
        record.refs = refs[1].split()


def _literals(value: str) -> list[str]:
    """Exact text may be set in backticks, one piece or several; in double ones it may hold any."""
    if value.startswith("`` ") and value.endswith(" ``"):
        return [value[3:-3]]
    return re.findall("`([^`]+)`", value) if _SPANS.fullmatch(value) else [value]
