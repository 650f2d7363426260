"""Secrets in the files of a checkpoint. A find stops the work, so placeholders and code pass."""

from __future__ import annotations

import re

from ..base import secrets
from ..base.secret_values import is_placeholder, is_scrambled, looks_random

#: In these files a bare word is a variable or a type. In any other, it may be a value.
_CODE = re.compile(
    r"(?i)\.(?:pyi?|[cm]?[jt]sx?|vue|svelte|go|rs|rb|php|java|kts?|scala|swift|dart|cs|fs|lua|exs?"
    r"|erl|hs|ml|clj|[ch](?:pp|c)?|mm?|r|jl|zig|pl|tf)$"
)
#: Other files hold random ids, checksums and encoded pictures. In these, such a word is a key.
_ENVIRONMENT = re.compile(r"(?i)(?:^|/)\.env(?!.*(?:example|sample|template))[^/]*$|\.env$")
#: How much of its line is read before a value.
_LONGEST_LEAD = 220
#: Shorter plain words are the passwords of local services, such as "postgres".
_SHORTEST_PLAIN_WORD = 10


def secrets_in(path: str, text: str) -> list[tuple[int, str]]:
    """The line and the value of each secret in a file."""
    found, line, counted = [], 1, 0
    for start, end in secrets.find(text, not _CODE.search(path), bool(_ENVIRONMENT.search(path))):
        line, counted = line + text.count("\n", counted, start), start
        before = text[max(0, start - _LONGEST_LEAD) : start].rpartition("\n")[2]
        if _is_secret(path, before, text[start:end]):
            found.append((line, text[start:end]))
    return found


def _is_secret(path: str, before: str, value: str) -> bool:
    """`before` is the text that leads up to the value in its line."""
    if value.startswith("-----BEGIN"):
        # Code that only handles keys has their first and last lines, but nothing like this between.
        return bool(re.search(r"[A-Za-z\d+/]{40}", value))
    has_a_known_form = secrets.redact(value) != value
    if has_a_known_form or is_placeholder(value):
        return has_a_known_form
    is_mixed = bool(re.fullmatch(r"(?=.*\d)(?=.*[A-Za-z])\S+", value)) or is_scrambled(value)
    if _CODE.search(path):
        if re.search(r"\[.*\]", value):
            # A regular expression looks as scrambled as a password does.
            return False
        is_text = re.search(r"# |//|['\"]$", before) or any(before.count(q) % 2 for q in "'\"`")
        shortest = 10 if "test" in path.lower() else 8
        return is_mixed and len(value) >= shortest if is_text else looks_random(value)
    # Translations and manifests give words to these names too, with capitals or hyphens.
    is_given = before.rstrip(" \\\"'").endswith(("=", " is", "PASSWORD"))
    shortest = _SHORTEST_PLAIN_WORD if is_given or re.fullmatch("[a-z]+", value) else 20
    is_plain_password = len(value) >= shortest and " " not in value
    return is_mixed or is_plain_password or looks_random(value) or bool(_ENVIRONMENT.search(path))
