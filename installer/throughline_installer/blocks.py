"""The marked block that holds the agreement in a rulebook of the project's own."""

from __future__ import annotations

from .vendored import Marked

# The project's formatter and linter skip our text, and still look at its own.
_TOOLS_OFF = b"<!-- markdownlint-disable -->\n<!-- prettier-ignore-start -->\n"
_TOOLS_ON = b"\n<!-- prettier-ignore-end -->\n<!-- markdownlint-restore -->\n"


class RulebookBlock(Marked):
    def __init__(self, name: str, content: bytes | None) -> None:
        super().__init__(name, content or b"")
        if self.body is not None:
            self.body = self.body.replace(_TOOLS_OFF, b"").replace(_TOOLS_ON, b"")

    def with_block(self, body: bytes) -> bytes:
        return super().with_block(_TOOLS_OFF + body + _TOOLS_ON)

    def with_block_first(self, body: bytes) -> bytes:
        return super().with_block_first(_TOOLS_OFF + body + _TOOLS_ON)
