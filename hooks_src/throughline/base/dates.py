"""Dates as people spell them."""

from __future__ import annotations

import re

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
