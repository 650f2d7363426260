"""Replacing secrets. Most text has none, and is cleared here without loading `re`."""

from __future__ import annotations

_NAMES = ("token", "secret", "pass", "pwd", "key", "credential", "authorization")
_NAMED = ("=", ":", " is ", "--", "?] ")
_MARKS = (
    *("PRIVATE KEY", "sk-", "k_live_", "k_test_", "whsec_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_"),
    *("github_pat_", "glpat-", "xox", "AKIA", "ASIA", "AIza", "eyJ", "npm_", "pypi-", "hf_", "SG."),
    *("earer ", "hooks.slack.com", " -u ", "--user ", "mysql", "assword>", "ookie: "),
)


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
