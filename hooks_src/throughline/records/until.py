"""`Until`: a rule that ends by itself after a day, or when a plan is done or dropped."""

from __future__ import annotations

import re
import time

from .dates import split_date
from .record import Record

USAGE = "plan:NAME, or a date such as 2026-12-31"


def parse(value: str) -> tuple[str, str]:
    """The name of the plan that a value gives, and the ISO day. At least one of the two is ""."""
    value = value.strip("`*_ .")
    if plan := re.fullmatch(r"(?i)plan ?[: ] ?(.+)|.*\bplans[/\\]([^/\\]+)\.md\)?", value):
        return (plan[1] or plan[2]).strip("`\"' "), ""
    day, rest = split_date(value)
    # A remark may follow the day, but "2026-12-31 or when v2 ships" is more than we can judge.
    return "", day if day and re.match(r"$| *[(,;\u2014\u2013-]", rest) else ""


def has_passed(day: str) -> bool:
    """The day itself is the rule's last, by this machine's clock."""
    return day < time.strftime("%Y-%m-%d")


def of(rule: Record) -> tuple[str, str]:
    return parse(rule.all("until")[-1]) if rule.all("until") else ("", "")
