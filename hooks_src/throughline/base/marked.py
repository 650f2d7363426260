"""Our marked block in a file of the user's, which is added so that removing it is exact."""

from __future__ import annotations

import re

from . import Refusal


class Marked:
    """A file's content, split round our block. `body` is None if it has none."""

    def __init__(self, name: str, content: bytes, tag: str = "") -> None:
        """`tag` tells apart the blocks of several projects in one file."""
        form = "<!-- throughline:{} -->" if name.endswith(".md") else "# throughline:{}"
        begin, end = (form.format(f"{word} {tag}".strip()) for word in ("begin", "end"))
        self._begin, self._end, self._content = begin.encode(), end.encode(), content
        begin_line = rb"(?ms)^%s[ \t]*(?:\r?\n|\Z)" % re.escape(self._begin)
        end_line = rb"^%s[ \t]*(?:\r?\n|\Z)" % re.escape(self._end)
        self._found = re.search(begin_line + b"(.*?)" + end_line, content)
        if not self._found and re.search(begin_line, content):
            raise Refusal(
                f"{name} has the line {begin} with no {end} after it. "
                "Put that line back where Throughline's text ends, and try again."
            )
        self._newline = b"\r\n" if b"\r\n" in content else b"\n"
        self.body = self._found[1].replace(b"\r\n", b"\n") if self._found else None

    def with_block(self, body: bytes) -> bytes:
        content, block = self._content, self._block(body)
        if self._found:
            return content[: self._found.start()] + block + content[self._found.end() :]
        return content + self._newline + block if content else block

    def with_block_first(self, body: bytes) -> bytes:
        """The block at the top of the file, below its title if it has one."""
        rest, block = self.without_block(), self._block(body)
        title = re.match(rb"(\xef\xbb\xbf)?# .*\n", rest)
        return title[0] + self._newline + block + rest[title.end() :] if title else block + rest

    def without_block(self) -> bytes:
        if not self._found:
            return self._content
        before, after = self._content[: self._found.start()], self._content[self._found.end() :]
        trimmed = re.sub(rb"\r?\n\Z", b"", before)
        return (before if after and not trimmed.endswith(b"\n") else trimmed) + after

    def _block(self, body: bytes) -> bytes:
        return (b"%s\n%s%s\n" % (self._begin, body, self._end)).replace(b"\n", self._newline)
