"""Dates, however people spell them."""

from __future__ import annotations

import re

_ISO = re.compile(r"20[0-9][0-9]-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12][0-9]|3[01])(?=$| \D)")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?:{'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_SPELLINGS = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?",  # 2026-12-31
    r"\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d(?![\d.]))",  # 31.12.2026, 12/31/26
    r"20\d\d[01]\d[0-3]\d",  # 20261231
    rf"{_DAY}\.?[ -]{_MONTH},?[ -]\d{{4}}",  # 31st December 2026
    rf"{_MONTH} {_DAY},? \d{{4}}",  # Dec 31, 2026
)
_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? "
_TIME = r"[T ]\d\d?:\d\d(?::\d\d)?(?:Z| ?[AP]M|[+-]\d\d:?\d\d)?"
_ANY = (
    rf"(?i)[\[(*_ ]{{0,4}}(?:{_WEEKDAY})?({'|'.join(_SPELLINGS)})(?!\d)(?:{_TIME})?[\])*_]{{0,3}}"
)


def split_date(text: str) -> tuple[str | None, str]:
    """The date that `text` starts with, as ISO, and the rest.

    The date is "" where there is none, and None where it is impossible or, as with 01/02/2026,
    could be either of two days.
    """
    if iso := _ISO.match(text):
        return iso[0], text[iso.end() :]
    # The full pattern is slow to compile, and text with no digit does not need it.
    match = re.match(_ANY, text) if any(map(str.isdecimal, text)) else None
    return (_as_iso(match[1].lower()), text[match.end() :]) if match else ("", text)


def _as_iso(spelled: str) -> str | None:
    if spelled.isdigit():
        spelled = f"{spelled[:4]}-{spelled[4:6]}-{spelled[6:]}"
    numbers = [int(number) for number in re.findall(r"\d+", spelled)]
    if len(numbers) == 2:
        month = next(number for number, name in enumerate(_MONTHS, 1) if name in spelled)
        day, year = numbers
    elif numbers[0] > 99:
        year, month, day = numbers
    else:
        day, month, year = numbers
        if month > 12:
            day, month = month, day
        elif day <= 12 and day != month and "." not in spelled:
            # Only the spelling with dots always puts the day first.
            return None
    if not (1 <= month <= 12 and 1 <= day <= 31):
        return None
    return f"{year + 2000 if year < 100 else year:04}-{month:02}-{day:02}"
