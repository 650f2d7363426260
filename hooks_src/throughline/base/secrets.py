"""Replacing secrets in text."""

from __future__ import annotations

from .secret_signs import may_hold_a_secret

REDACTED = "[REDACTED]"
#: With each `Forbid` field, these say what a rule matches.
_PATTERN_FIELDS = "require|require message|ask command|unless|also change|protect branch".split("|")
#: These hold pasted text.
_PASTED_FIELDS = ("quote", "command")


def redact(text: str, strict: bool = False) -> str:
    """`text` with each secret replaced by `[REDACTED]`, and all else exactly as it was."""
    parts, done = [], 0
    for start, end in find(text, strict, unnamed=strict):
        parts += [text[done:start], REDACTED]
        done = end
    return "".join(parts) + text[done:]


def redact_strictly(text: str) -> str:
    """For pasted text that goes into git, where a miss costs more than a lost word."""
    return redact(text, strict=True)


def redact_field(name: str, value: str) -> str:
    """The value of a record's field. A rule's own pattern is never rewritten."""
    return value if _is_a_pattern(name.lower()) else redact(value, name.lower() in _PASTED_FIELDS)


def redact_record(markdown: str) -> str:
    """Records as they are written, each field as `redact_field` has it."""
    cleared, prose = "", ""
    for line in markdown.splitlines(keepends=True):
        name, colon, value = line.partition(":")
        label = name.strip(" \t-*+_").lower()
        if colon and (_is_a_pattern(label) or label in _PASTED_FIELDS):
            cleared += redact(prose) + name + colon + redact_field(label, value)
            prose = ""
        else:
            prose += line
    return cleared + redact(prose)


def find(text: str, strict: bool = False, unnamed: bool = False) -> list[tuple[int, int]]:
    """Where each secret starts and ends, in order. With `unnamed`, any long random word is one."""
    if not (strict or may_hold_a_secret(text)):
        return []
    from .secret_patterns import spans

    return spans(text, strict, unnamed)


def _is_a_pattern(field: str) -> bool:
    return field.startswith("forbid ") or field in _PATTERN_FIELDS
