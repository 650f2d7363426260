"""The names of the fields, and the ways in which people type a field's label."""

from __future__ import annotations

import re
from functools import lru_cache

from ..project.kinds import RULE_FIELDS
from .record import LINKS

#: Fields of prose, which may run on in an unindented line.
PROSE = """why chosen rejected quote accept symptom cause description purpose moved runs next open
stopped changed context consequences instead amended""".split()
_SHORT = "status until affects pin tags level test recorded date source entry model entity formerly"
_IMPORTED = ("imported from", "imported text")
KNOWN = frozenset((*PROSE, *RULE_FIELDS, *LINKS, *_SHORT.split(), *_IMPORTED, "superseded by"))
#: Fields whose values are matched against what an agent does.
MATCHED = frozenset((*RULE_FIELDS, "affects"))
#: Fields of exact text, which may be set in backticks.
EXACT = MATCHED | {"test", "entry", *_IMPORTED}

_FORBID = "forbid(?:s|den)?"
_OTHER_SPELLINGS = {
    "why": "reason|rationale|because",
    "chosen": "decision|choice|chose|rule",
    "rejected": "alternatives?(?: rejected)?|rejected alternatives?|alternatives considered",
    "accept": "acceptance(?: criteria| criterion)?",
    "cause": "root cause",
    "test": "regression test",
    "level": "evidence (?:level|needed)|required evidence(?: level)?",
    "pin": "pinned",
    "tags": "tag",
    "affects": "affect|affected files",
    "relates to": "related(?: to| decisions| failures)?",
    "supersedes": "supercedes|replaces",
    "superseded by": "superceded by|replaced by",
    "entry": "entry point",
    "changed": "changed this pass",
    "require": "required? command",
    "require message": "required message|require commit message",
    "ask command": "ask commands",
    "protect branch": "protect(?:ed)? branch(?:es)?",
    "forbid command": f"{_FORBID} (?:command|cmd)s?",
    "forbid path": f"{_FORBID} (?:path|file)s?",
    "forbid text": f"{_FORBID} (?:text|string)s?",
    "forbid pattern": f"{_FORBID} (?:patterns?|regexp?)",
    "forbid command pattern": f"{_FORBID} command (?:patterns?|regex)",
    "forbid message": f"{_FORBID} (?:messages?|commit message)",
    "forbid edit": f"{_FORBID} edit(?:s|ing)?",
    "forbid read": f"{_FORBID} read(?:s|ing)?",
}
#: An optional bullet, a label that may be bold with its colon inside or outside, and the value.
_FIELD = (
    r"[ \t]{0,16}(?:(?:[-*+\u2022\u2013]|\d{1,3}[.)])[ \t\xa0]{1,8}|-)?(?P<bold>\*{1,2}|__?)?"
    r"(?P<label>[A-Za-z][A-Za-z \xa0_-]{0,30}?)"
    r"(?(bold)(?:(?P=bold) ?[:\uff1a]| ?[:\uff1a] ?(?P=bold))| ?[:\uff1a](?!//))(?P<value>.*)"
)
_TABLE_ROW = r"\|[ *]*(?P<label>[A-Za-z ]{3,30})[* :]*\|(?P<value>[^|]*)\|$"
_BOLD_LABEL = r"\*\*(?P<label>[A-Za-z ]{3,30})\*\*(?P<value> [^:].*|)$"
#: Only a status may follow a dash. The other labels are common words that could open a sentence.
_DASHED_STATUS = (
    r"(?i)(?:[-*+] )?[*_]{0,2}(?P<label>status)[*_]{0,2} [-\u2013\u2014=] (?P<value>.*)"
)


@lru_cache(maxsize=1000)
def known_name(label: str) -> str:
    """The field that a label stands for, or ""."""
    name = " ".join(label.lower().replace("_", " ").replace("-", " ").split())
    spelled = (field for field, other in _OTHER_SPELLINGS.items() if re.fullmatch(other, name))
    return name if name in KNOWN else next(spelled, "")


def match_field(line: str) -> re.Match[str] | None:
    """The `label` and the `value` of a line that has the shape of a field, known or not."""
    if "status" in line[:12].lower() and (dashed := re.match(_DASHED_STATUS, line)):
        return dashed
    if line.startswith(("|", "**")):
        match = re.match(_TABLE_ROW, line.rstrip()) or re.match(_BOLD_LABEL, line.rstrip())
        if match and known_name(match["label"]):
            # A row of two labels is the head of a table that has a column for each field.
            cell = match["value"].strip(" *")
            if not cell[:1].isupper() or known_name(cell) in ("", "rejected"):
                return match
    return re.match(_FIELD, line)


def field_in(line: str) -> str:
    """The known field that a line opens, or ""."""
    match = match_field(line)
    return known_name(match["label"]) if match else ""
