"""A record's text as every view shows it: on one line, printable, and without secrets."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable

from ..base.secrets import redact
from ..base.text import clip, one_line

#: Control characters, marks that turn the direction of text, and what XML cannot hold.
_UNPRINTABLE = "[\0-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"


def plain(text: str, limit: int = 300) -> str:
    # Read well past the limit, so that a secret which straddles it is still recognised.
    return printable(redact(text[: 4 * limit]), limit)


def plain_by_text(texts: Iterable[str], limit: int = 300) -> dict[str, str]:
    """`plain` of each. Looking for a secret in all at once is several times faster."""
    distinct = set(texts)
    joined = "\n".join(sorted(distinct))
    clean = printable if redact(joined) == joined else plain
    return {text: clean(text, limit) for text in distinct}


def printable(text: str, limit: int) -> str:
    line = one_line(text)
    return clip(line if line.isprintable() else re.sub(_UNPRINTABLE, "", line), limit)


def width(text: str) -> int:
    """The columns that a terminal gives it."""
    if text.isascii():
        return len(text)
    shown = (c for c in text if unicodedata.category(c) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(c) in ("W", "F") else 1 for c in shown)


def wrap(text: str, columns: int) -> list[str]:
    """Break at spaces or, in a word or an unspaced script that is too long, anywhere."""
    lines = [""]
    for word in re.findall(r" ?[^ ]+", text):
        for piece in [word] if width(word) <= columns else word:
            if width(lines[-1] + piece) <= columns:
                lines[-1] += piece
            else:
                lines.append(piece.lstrip())
    return lines
