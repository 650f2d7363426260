"""Changes JSON text to hold a new value, keeping the comments and layout of all that stays."""

from __future__ import annotations

import json
import re
from typing import Any, NamedTuple

from .text import ending_like, lf
from .vendored import blank_comments

_DECODER = json.JSONDecoder()
_TOKEN = re.compile(r"[^\s,:\ufeff]")
#: Prettier puts a short list on one line.
_SHORT_LIST = re.compile(r'\[\n\s+("[^\n]{0,30}"(?:,\n\s+"[^\n]{0,25}")?)\n\s*\]')


class Item(NamedTuple):
    """A member of an object, or an element of a list, which has no key."""

    #: The space and the comments before it, less the comma.
    gap: str
    key: str | None
    key_text: str
    value: Any
    value_at: int


def edited(content: bytes, value: Any) -> bytes:
    """`content`, which is valid JSON apart from its comments, changed to hold `value`."""
    text = lf(content).decode()
    if not _TOKEN.search(blank_comments(text)):
        text += "{}\n"
    document = _Document(text)
    start = document.token_after(0)
    _, end = _DECODER.raw_decode(document.plain, start)
    new = text[:start] + document.rewritten(start, value, "") + text[end:]
    return ending_like(content, new.encode(errors="backslashreplace"))


class _Document:
    def __init__(self, text: str) -> None:
        self.text, self.plain = text, blank_comments(text)
        indented = re.search(r'\n([ \t]+)["/]', text)
        self.step = indented[1] if indented else "  "

    def token_after(self, at: int) -> int:
        found = _TOKEN.search(self.plain, at)
        return found.start() if found else len(self.plain)

    def rewritten(self, start: int, new: Any, indent: str) -> str:
        """The text for `new`, in place of the value at `start`."""
        old, end = _DECODER.raw_decode(self.plain, start)
        was = self.text[start:end]
        if old == new:
            return was
        has_layout = "\n" in was or was != self.plain[start:end]
        if not (has_layout and isinstance(new, dict | list) and type(old) is type(new)):
            return self._dumped(new, indent)

        inner = indent + self.step
        items, last_gap = self._items(start, end - 1)
        wanted = list(new.items()) if isinstance(new, dict) else [(None, each) for each in new]
        lines: list[tuple[str, str]] = []
        comments = ""
        for item in items:
            place = _place_of(item, wanted)
            if place is None:
                comments = _joined(comments, item.gap.rstrip(), inner)
                continue
            text = self.rewritten(item.value_at, wanted.pop(place)[1], inner)
            lines.append((_joined(comments, item.gap, inner), item.key_text + text))
            comments = ""
        comments = _joined(comments, last_gap.rstrip(), inner)
        for key, value in wanted:
            key_text = "" if key is None else f"{json.dumps(key, ensure_ascii=False)}: "
            lines.append((f"{comments}\n{inner}", key_text + self._dumped(value, inner)))
            comments = ""
        body = ",".join(gap + text for gap, text in lines)
        if not body and not comments:
            return was[0] + was[-1]
        return f"{was[0]}{body}{comments}\n{indent}{was[-1]}"

    def _items(self, opening: int, closing: int) -> tuple[list[Item], str]:
        """What stands between two brackets, and the gap after the last of it."""
        items, end = [], opening + 1
        while (start := self.token_after(end)) < closing:
            gap = self.text[end:start]
            if (comma := self.plain.find(",", end, start)) >= 0:
                gap = self.text[end:comma] + self.text[comma + 1 : start]
            key, value_at = None, start
            if self.plain[opening] == "{":
                key, key_end = _DECODER.raw_decode(self.plain, start)
                value_at = self.token_after(key_end)
            value, end = _DECODER.raw_decode(self.plain, value_at)
            items.append(Item(gap, key, self.text[start:value_at], value, value_at))
        return items, self.text[end:closing]

    def _dumped(self, value: Any, indent: str) -> str:
        text = json.dumps(value, indent=self.step, ensure_ascii=False)
        text = _SHORT_LIST.sub(lambda found: "[" + re.sub(r"\n\s+", " ", found[1]) + "]", text)
        return text.replace("\n", "\n" + indent)


def _place_of(item: Item, wanted: list[tuple[Any, Any]]) -> int | None:
    """Where an item is among those still wanted. A list's elements must keep their order."""
    if item.key is None:
        return 0 if wanted and wanted[0][1] == item.value else None
    return next((at for at, (key, _) in enumerate(wanted) if key == item.key), None)


def _joined(comments: str, gap: str, indent: str) -> str:
    """A comment that is left from a removed item must not swallow what follows it."""
    if comments and gap and not gap.startswith("\n"):
        return f"{comments}\n{indent}{gap.lstrip(' ')}"
    return comments + gap
