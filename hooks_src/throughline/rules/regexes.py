"""What can be told of a user's regular expression without trying it on a text."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator

#: One character, class, escape or bracket, and the sign that repeats it.
_TOKEN = r"""(?sx)
    ( \\[xuUN\d]\w*(?:\{.*?\})? | \\. | \[\^?\]?(?:\\.|[^\]\\])*\]
    | \(\?(?:P<\w+>|[a-z-]*:|>)? | . )
    ( (?:[?*+]|\{[\d,]+\})[?+]? )?
"""


def fault_in(pattern: str, may_match_all: bool) -> str:
    """Why a pattern cannot be used, or ""."""
    try:
        with warnings.catch_warnings():
            # What only draws a warning, such as `[[:alpha:]]`, does not mean what it seems to.
            warnings.simplefilter("error")
            compiled = re.compile(pattern)
    except (re.error, Warning, OverflowError, RecursionError) as error:
        return f"is no regular expression ({error})"
    matches_all = not may_match_all and all(map(compiled.search, ("", "x")))
    return "matches everything" if matches_all else ""


def newer_syntax(pattern: str) -> str:
    """The first part of a pattern that Python 3.9 cannot compile, though this Python can."""
    tokens = re.findall(_TOKEN, pattern)
    newer = (a + b for a, b in tokens if a in ("(?>", r"\z") or (len(b) > 1 and b.endswith("+")))
    return next(newer, "")


def literals(pattern: str) -> list[str]:
    """Words in lower case, one of which is in any text that the pattern matches. "" is in all."""
    has_comments = re.search(r"\(\?(?:#|[a-z]*x)", pattern)
    return [""] if has_comments else _literals(iter(re.findall(_TOKEN, f"{pattern})")))


def _literals(tokens: Iterator[tuple[str, str]]) -> list[str]:
    """Those of a group: of each alternative, the part that rules out most texts."""
    found: list[str] = []
    groups, text = [[""]], ""
    for token, repeat in tokens:
        is_optional = repeat.startswith(("?", "*", "{"))
        if token in ("|", ")"):
            parts = groups + [[word] for word in text.lower().split()]
            found += max(parts, key=lambda words: min(map(len, words)))
            groups, text = [[""]], ""
            if token == ")":
                return [""] if is_optional else found
        elif token.startswith("("):
            inner = _literals(tokens)
            # What opens with a bare `(?` only looks round, or sets flags.
            groups.append([""] if token == "(?" else inner)
        is_character = re.fullmatch(r"[^.^$(|]|\\\W", token) and not is_optional
        text += (token[-1] if is_character else " ") + (" " if repeat else "")
    return [""]
