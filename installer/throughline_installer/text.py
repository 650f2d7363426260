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


def is_utf8(content: bytes) -> bool:
    """UTF-16 with no byte order mark would decode, but has zero bytes."""
    return b"\0" not in content and content.decode(errors="ignore").encode() == content


def require_utf8(name: str, content: bytes) -> None:
    if not is_utf8(content):
        raise Refusal(f"{name} is not UTF-8 text. Save it as UTF-8, and try again.")


def ending_like(model: bytes, content: bytes) -> bytes:
    return content.replace(b"\n", b"\r\n") if b"\r\n" in model else content


def merge(mine: bytes, base: bytes, new: bytes) -> bytes:
    """`mine` with the changes from `base` to `new`, and Copier's markers where they clash."""
    if base == new:
        return mine
    if lf(mine) == base:
        return ending_like(mine, new)
    # An update that was killed may have left its conflicts, which are not to be nested in new ones.
    own = before_updating(lf(mine))
    with tempfile.TemporaryDirectory() as scratch:
        for name, content in {"mine": own, "base": base, "new": new}.items():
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


def before_updating(content: bytes) -> bytes:
    """With the user's side in place of each conflict that an update has left."""
    conflict = rb"(?ms)^%s\n(.*?)^(?:\|{7}|={7}).*?^>{7} after updating\n" % CONFLICT
    return re.sub(conflict, rb"\1", content)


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
