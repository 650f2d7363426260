"""Marked blocks in files that are the project's own, added so that removing one is exact."""

from __future__ import annotations

import re

from .errors import Refusal
from .text import ending_like, lf


class Marked:
    """A file's content, split round our block."""

    def __init__(self, name: str, content: bytes) -> None:
        form = b"<!-- throughline:%s -->" if name.endswith(".md") else b"# throughline:%s"
        self._begin, self._end = form % b"begin", form % b"end"
        self._content = content
        line = rb"^%s[ \t]*(?:\r?\n|\Z)"
        pattern = line % self._begin + b"(.*?)" + line % self._end
        found = re.search(pattern, content, re.MULTILINE | re.DOTALL)
        if not found and re.search(line % self._begin, content, re.MULTILINE):
            raise Refusal(
                f"{name} has the line {self._begin.decode()} with no {self._end.decode()} after "
                "it. Put that line back where Throughline's text ends, and try again."
            )
        self._span = found.span() if found else None
        self.body = lf(found[1]) if found else None

    def with_block(self, body: bytes) -> bytes:
        block = ending_like(self._content, b"%s\n%s%s\n" % (self._begin, body, self._end))
        if self._span:
            return self._content[: self._span[0]] + block + self._content[self._span[1] :]
        return self._content + ending_like(self._content, b"\n") + block

    def without_block(self) -> bytes:
        if not self._span:
            return self._content
        before, after = self._content[: self._span[0]], self._content[self._span[1] :]
        trimmed = re.sub(rb"\r?\n\Z", b"", before)
        return before + after if after and not trimmed.endswith(b"\n") else trimmed + after
