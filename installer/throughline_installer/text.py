"""Line-wise work on files that a user may have edited, or checked out with CRLF."""

from __future__ import annotations

import difflib
import re
import tempfile
from pathlib import Path

import git

from .vendored import Refusal

CONFLICT = b"<<<<<<< before updating"


def lf(content: bytes) -> bytes:
    return content.replace(b"\r\n", b"\n")


def ending_like(model: bytes, content: bytes) -> bytes:
    return content.replace(b"\n", b"\r\n") if b"\r\n" in model else content


def merge(mine: bytes, base: bytes, new: bytes) -> bytes:
    """`mine` with the changes from `base` to `new`, and Copier's markers where they clash."""
    if base == new:
        return mine
    if lf(mine) == base:
        return ending_like(mine, new)
    with tempfile.TemporaryDirectory() as scratch:
        for name, content in {"mine": lf(mine), "base": base, "new": new}.items():
            Path(scratch, name).write_bytes(content)
        labels = ["-L", "before updating", "-L", "last update", "-L", "after updating"]
        status, _, error = git.Git(scratch).merge_file(
            *labels, "mine", "base", "new", with_exceptions=False, with_extended_output=True
        )
        if status > 127:
            raise Refusal(f"An edited file cannot be merged ({error}). Save it as UTF-8 text.")
        if status and _wording(mine) == _wording(base):
            # Only a formatter has been over it, so nothing of the user's is lost.
            return ending_like(mine, new)
        return ending_like(mine, Path(scratch, "mine").read_bytes())


def _wording(markdown: bytes) -> bytes:
    """Without what formatters change: spaces, escapes, a table's rules and marks of emphasis."""
    return re.sub(rb"[\s\\*_-]", b"", markdown)


def nearest(mine: bytes, candidates: list[bytes]) -> bytes:
    """The first of those that differ from `mine` in the fewest lines."""
    lines = set(mine.splitlines())
    return min(candidates, key=lambda other: len(lines.symmetric_difference(other.splitlines())))


def added_lines(mine: bytes, base: bytes) -> bytes:
    """The lines that the user added to `base` or reworded."""
    lines = lf(mine).splitlines(keepends=True)
    matcher = difflib.SequenceMatcher(None, base.splitlines(keepends=True), lines, autojunk=False)
    added = []
    for tag, _, _, start, end in matcher.get_opcodes():
        if tag != "equal":
            added += lines[start:end]
    return ending_like(mine, b"".join(added))
