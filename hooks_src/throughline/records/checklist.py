"""The items of a plan, and whether any are left."""

from __future__ import annotations

import re

from .markdown import visible
from .record import Record

CHECKBOX = (
    r"\s*(?:(?:[-*+\u2022]|\d{1,4}[.)])\s*)?\[\s?(?P<tick>[xX\u2713\u2714~-]?)\s?\](?!\()"
    r"\s*(?P<text>\S.*)"
)


def items(plan: Record) -> list[tuple[bool, str]]:
    """Whether each item is ticked, and its text."""
    boxes = (re.match(CHECKBOX, line) for line in visible(plan.text))
    return [(bool(box["tick"]), box["text"].strip()) for box in boxes if box]


def finished(plan: Record) -> bool:
    ticks = [ticked for ticked, _ in items(plan)]
    return plan.status == "done" or (bool(ticks) and all(ticks))
