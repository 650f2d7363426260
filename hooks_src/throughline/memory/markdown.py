"""The little Markdown that records need: headings, and which lines are only examples."""

from __future__ import annotations

import re

HEADING = re.compile(r" {0,3}(#{1,6})(?:[ \t\xa0]+|(?=[A-Za-z]{3,4}-\d))(\S.*)")
_FENCE = re.compile(r"[ \t]*(`{3,}(?=[^`]*$)|~{3,})")


def mask(lines: list[str]) -> tuple[list[str], int]:
    """For each line "", "fence" or "comment"; and the line of an opener that is never closed.

    Such an opener hides nothing, so that one slip cannot swallow every record below it.
    """
    kinds = [""] * len(lines)
    unclosed, hopeless = 0, set()
    at = 0
    while at < len(lines):
        line = lines[at].lstrip()
        fence = _FENCE.match(line) if line.startswith(("```", "~~~")) else None
        opener = fence[1] if fence else "<!--" if line.startswith("<!--") else ""
        if opener and opener not in hopeless:
            below = range(at + bool(fence), len(lines))
            end = next((n for n in below if _closes(opener, lines[n])), None)
            if end is None:
                unclosed = unclosed or at + 1
                hopeless.add(opener)
            else:
                kinds[at : end + 1] = ["fence" if fence else "comment"] * (end + 1 - at)
                at = end
        at += 1
    return kinds, unclosed


def _closes(opener: str, line: str) -> bool:
    if opener == "<!--":
        return "-->" in line
    return opener in line and not line.strip().strip(opener[0])


def visible(text: str) -> list[str]:
    """The lines of `text`, with those in fences and comments blanked."""
    lines = text.split("\n")
    hidden = mask(lines)[0]
    return ["" if hidden[at] else line for at, line in enumerate(lines)]


def sections(text: str) -> dict[str, str]:
    """The text under each heading, by its lower-case title, without comments."""
    found: dict[str, list[str]] = {}
    under: list[str] = []
    lines = text.split("\n")
    for at, hidden in enumerate(mask(lines)[0]):
        if not hidden and (heading := HEADING.match(lines[at])):
            under = found.setdefault(heading[2].strip("#*_: \t").lower(), [])
        elif hidden != "comment":
            under.append(lines[at])
    return {title: "\n".join(below).strip() for title, below in found.items()}


_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?:{'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DATE = re.compile(
    r"[\[(*_ ]{0,4}(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? )?"
    rf"(\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d{{4}}|\d\d(?![\d.]))|20\d\d[01]\d[0-3]\d"
    rf"|{_DAY}\.?[ -]{_MONTH},?[ -]\d{{4}}|{_MONTH} {_DAY},? \d{{4}})(?!\d)"
    r"(?:[T ]\d\d?:\d\d(?::\d\d)?(?:Z| ?[AP]M|[+-]\d\d:?\d\d)?)?[\])*_]{0,3}",
    re.IGNORECASE,
)


def split_date(text: str) -> tuple[str | None, str]:
    """The date that `text` starts with, as ISO, and the rest.

    The date is "" where there is none, and None where it is impossible or, as with 01/02/2026,
    could be either of two days.
    """
    match = _DATE.match(text)
    if not match:
        return "", text
    spelled, rest = match[1].lower(), text[match.end() :]
    if spelled.isdigit():
        spelled = f"{spelled[:4]}-{spelled[4:6]}-{spelled[6:]}"
    numbers = [int(number) for number in re.findall(r"\d+", spelled)]
    if len(numbers) == 2:
        month = next(at for at, name in enumerate(_MONTHS, 1) if name in spelled)
        day, year = numbers
    elif numbers[0] > 99:
        year, month, day = numbers
    else:
        day, month, year = numbers
        if month > 12:
            day, month = month, day
        elif day <= 12 and day != month and "." not in spelled:
            return None, rest
    if not (1 <= month <= 12 and 1 <= day <= 31):
        return None, rest
    return f"{year + 2000 * (year < 100):04}-{month:02}-{day:02}", rest
