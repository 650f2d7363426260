"""Replacing secrets. Most text has none, and is cleared here without loading `re`."""

from __future__ import annotations

_NAMES = ("token", "secret", "pass", "pwd", "key", "credential", "authorization")
_NAMED = ("=", ":", " is ", "--", "?] ")
_MARKS = (
    *("PRIVATE KEY", "sk-", "k_live_", "k_test_", "whsec_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_"),
    *("github_pat_", "glpat-", "xox", "AKIA", "ASIA", "AIza", "eyJ", "npm_", "pypi-", "hf_", "SG."),
    *("earer ", "hooks.slack.com", " -u ", "--user ", "mysql", "assword>", "ookie: "),
)
#: The fields of a record that say what a rule matches, and those that hold pasted text.
_PATTERN_FIELDS = ("forbid ", "require message", "ask command", "unless")
_PASTED_FIELDS = ("quote", "command")


def redact(text: str) -> str:
    """`text` with each secret replaced by `[REDACTED]`, and all else exactly as it was."""
    lowered = text.lower()
    if (
        any(mark in text for mark in _MARKS)
        or ("://" in text and "@" in text)
        or (any(name in lowered for name in _NAMES) and any(sign in text for sign in _NAMED))
    ):
        from .secret_patterns import replace

        return replace(text)
    return text


def redact_strictly(text: str) -> str:
    """For pasted text that goes into git, where a miss costs more than a lost word."""
    return redact(text)


def redact_field(name: str, value: str) -> str:
    """The value of a record's field. A rule's own pattern is never rewritten."""
    name = name.lower()
    if name.startswith(_PATTERN_FIELDS):
        return value
    return redact_strictly(value) if name in _PASTED_FIELDS else redact(value)


def redact_record(markdown: str) -> str:
    """Records as they are written, each part as strictly as it was cleared when it was added."""
    parts: list[str] = []
    prose: list[str] = []
    for line in markdown.split("\n"):
        name, colon, value = line.partition(":")
        label = name.strip(" \t-*+_").lower()
        if colon and (label.startswith(_PATTERN_FIELDS) or label in _PASTED_FIELDS):
            if prose:
                parts.append(redact("\n".join(prose)))
            parts.append(name + colon + redact_field(label, value))
            prose = []
        else:
            prose.append(line)
    if prose:
        parts.append(redact("\n".join(prose)))
    return "\n".join(parts)
