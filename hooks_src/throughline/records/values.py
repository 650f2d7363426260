"""What a rule's value means, with or without backticks, and which typed values are in doubt."""

from __future__ import annotations

import re

from ..base.text import clip
from ..project.kinds import BLOCKING
from .labels import EXACT, MATCHED
from .markdown import code_spans, unformatted, without_struck
from .record import Finding, Record

_PATHS = ("affects", "forbid path", "forbid edit", "forbid read", "also change")
_REGEXES = ("forbid pattern", "forbid command pattern", "require message", "forbid message")
#: What a person or a formatter may have added to a value. Most values have none of it.
_DECORATION = re.compile(r"[\\_~<\"'\u201c\u201e\u2018\xab]|\*\*\w")
_CLOSING_COMMENT = r"(?<=\S) +<!--.{0,500}-->$"
_IN_QUOTES = (
    r""""([^"]+)"|'([^']+)'|[\u201c\u201e]([^\u201c\u201d]+)[\u201d\u201c]"""
    r"|\u2018([^\u2018\u2019]+)\u2019|\xab ?([^\xab\xbb]+?) ?\xbb"
)
_QUOTED_LIST = (
    rf"((?:{_IN_QUOTES})(?:(?:,? (?:or|and)|,) (?:{_IN_QUOTES}))*)"
    r"(?:\.| \(.*\)| [-\u2014\u2013] .*)?"
)
_IN_BOLD = r"\*\*(?!\w+\*\*$)(\w[^*]*[^*/])\*\*"

#: The signs of doubt take time that grows with the square of a value's length.
_LONGEST_JUDGED = 500
#: A link, HTML, a list in brackets or a second colon.
_MARKUP = r"\]\(|<code>|^\[[\"'\w].*(?:, |[\"']).*\]$|^: \w+ \w"
#: A list, a remark, a sentence's end, marks round it, or a pattern.
_DOUBT_IN_TEXT = (
    rf"{_MARKUP}|\w[,;] \w(?![^(]*\))| (?:or|and|[-\u2014\u2013#|/\u2192]|//|->) | \(\w+ .*\)$"
    r"|\w\.\w+\.$|`|^[\"'].*[^\"']$|^(\*\*?|_(?!_))[^\s*].*\1$|^/[^\s*/][^/]*/[gi]*$"
    r"|\w[^\w -~\u0300-\u036f]|\\\.|\.\\?\*|\(\.\.\.\)"
)
#: Up to a remark that the rules know: prose, or a sign that no shell uses.
_DOUBT_IN_COMMAND = (
    rf"{_MARKUP}|^(?:(?! [(\u2014\u2013#]).)*?(?: (?:-|//|because|since|unless|instead) \w"
    r"|[^\w\s!-~\u0300-\u036f\u2013\u2014\u2018-\u201e]|\w[,!]$)"
)
#: A formatter escapes a star, or takes two for emphasis.
_RESTYLED_REGEX = r"(?:[.\])]|\\[sSwWdD])(?:\\\*|_(?![^\W_]))|\\\\[sSwWdDb.(]"
_DOUBT_BY_FIELD = {
    "forbid text": _DOUBT_IN_TEXT,
    **dict.fromkeys(_PATHS, rf"{_MARKUP}|^\^|/\.+$"),
    # Between the slashes or the quotes of a programming language, or with a remark.
    **dict.fromkeys(_REGEXES, rf"{_RESTYLED_REGEX}|^/.+/[a-z]{{0,4}}$|^r[\"']| \(\w+(?: \w+)+\)$"),
}


def read_exact(record: Record) -> list[Finding]:
    """Take the Markdown off each exact value, and name those that could mean something else."""
    findings, blocks = [], not record.fields.keys().isdisjoint(BLOCKING)
    for name in [name for name in record.fields if name in EXACT and record.fields[name]]:
        # The first version wrote values bare, whatever they held, and none below `Recorded`.
        is_old = record.uid and not record.format
        is_typed = not is_old or record.lines[name][-1] > record.lines["recorded"][0]
        values = []
        for value in record.fields[name]:
            if "<!--" in value and not value.endswith("`"):
                value = re.sub(_CLOSING_COMMENT, "", value)
            readings = code_spans(value) or _readings(name, value, is_typed)
            values += readings
            if blocks and readings[:1] == [value] and is_in_doubt(name, value, is_typed):
                problem = f'takes all of "{clip(value, 60)}" for one `{name.capitalize()}`'
                remedy = "Put exactly what is meant in backticks, one value to a line"
                findings.append(record.finding(problem, remedy, name, is_off=True))
        record.fields[name] = values
        # Its only value was struck out.
        if not values:
            del record.fields[name]
    return findings


def _readings(name: str, value: str, is_typed: bool) -> list[str]:
    """What a value outside backticks means. Where that is one of two things, it means both."""
    if name not in MATCHED or not _DECORATION.search(value):
        return [value]
    if not without_struck(value).strip() and (is_typed or name != "forbid text"):
        return []
    # Quotation marks that the first version was given are a part of the text.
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


def is_in_doubt(name: str, value: str, is_typed: bool = True) -> bool:
    """Whether a value outside backticks may hold more than what should be matched."""
    if not is_typed:
        return name in _REGEXES and bool(re.search(_RESTYLED_REGEX, value[:_LONGEST_JUDGED]))
    signs = _DOUBT_BY_FIELD.get(name, _DOUBT_IN_COMMAND)
    return name in MATCHED and bool(re.search(signs, value[:_LONGEST_JUDGED]))
