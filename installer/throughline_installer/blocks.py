"""The marked block that holds the agreement in a rulebook of the project's own."""

from __future__ import annotations

import re

from .vendored import Marked

# The project's tools skip our text, and still look at its own. mdformat wants the blank lines.
_TOOLS_OFF = b"""
<!-- markdownlint-disable -->

<!-- cspell:ignore throughline --><!-- cspell:disable -->

<!-- prettier-ignore-start -->

"""
_TOOLS_ON = b"""
<!-- prettier-ignore-end -->

<!-- cspell:enable -->

<!-- markdownlint-restore -->

"""
#: Those lines, however a release or a formatter has spaced them.
_SWITCHES = rb"(?:\s*<!-- (?:markdownlint-|cspell:|prettier-ignore-)[\w ]+-->)+\s*"


class RulebookBlock(Marked):
    def __init__(self, name: str, content: bytes | None) -> None:
        super().__init__(name, content or b"")
        if self.body is not None:
            self.body = re.sub(rb"\A%s|(?<=\n)%s\Z" % (_SWITCHES, _SWITCHES), b"", self.body)

    def with_block(self, body: bytes) -> bytes:
        return super().with_block(_TOOLS_OFF + body + _TOOLS_ON)

    def with_block_first(self, body: bytes) -> bytes:
        return super().with_block_first(_TOOLS_OFF + body + _TOOLS_ON)
