"""Secrets in source files. Code is full of names like `token`, so a name alone is not enough."""

from __future__ import annotations

import os
import re

from ..base.secret_patterns import REDACTED
from ..base.secrets import redact

#: In these a value needs no quotes. Anywhere else, a bare word is a variable or a type.
_CONFIGURATION = re.compile(
    r"(?i)(?:^|/)[^./]*$|\.(?:env|ini|cfg|conf|ya?ml|properties|txt|md|log|sh|\w*rc)\b"
)
_PLACEHOLDER = re.compile(
    r"(?i)example|sample|dummy|fake|mock|test|change.?me|placeholder|xxx|[$<{]"
)
_PRIVATE_KEY = re.compile(
    r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----.{0,120}?([A-Za-z\d+/]{40,})"
)


def lines_with_secrets(path: str, text: str) -> list[tuple[int, str]]:
    """Each secret, after the number of its line."""
    found = [(text.count("\n", 0, m.start()) + 1, m[1]) for m in _PRIVATE_KEY.finditer(text)]
    for number, line in enumerate(text.replace(REDACTED, "*").split("\n"), 1):
        pieces, start = redact(line).split(REDACTED), 0
        for before, after in zip(pieces, pieces[1:]):
            start += len(before)
            value = line[start : line.find(after, start + 1) if after else None]
            start += len(value)
            if _is_secret(path, before, value):
                found.append((number, value))
    return found


def _is_secret(path: str, before: str, value: str) -> bool:
    if redact(value) != value:
        return True
    if _PLACEHOLDER.search(value):
        return False
    literal = before.endswith(("'", '"', "earer ", "asic ")) or "://" in before[-220:]
    mixed = re.search(r"\d", value) and re.search("[A-Za-z]", value) and " " not in value
    if _CONFIGURATION.search(path):
        return bool(mixed) or len(value) >= 20 or os.path.basename(path) == ".env"
    return literal and bool(mixed) and len(value) >= 10
