"""Slugs, fingerprints and byte budgets, without `re`. Stems and terms are in `words.py`."""

from __future__ import annotations

import zlib

_SLUG_LETTERS, _SLUG_BYTES = 60, 120
_RESERVED_ON_WINDOWS = ("con", "prn", "aux", "nul", "com", "lpt")


def slug(text: str) -> str:
    """A name that is safe as a file name on every system; "" if `text` has no letter or digit."""
    import unicodedata

    def belongs(letter: str) -> bool:
        # Scripts such as Devanagari keep their marks. Those from U+FE00 on only style an emoji.
        return letter.isalnum() or (
            unicodedata.category(letter) in ("Mn", "Mc") and letter < "\ufe00"
        )

    # Composed, as macOS may store an accent apart from its letter.
    text = unicodedata.normalize("NFC", text[:200].lower())
    name = "-".join("".join(letter if belongs(letter) else " " for letter in text).split())
    name = name[:_SLUG_LETTERS].encode()[:_SLUG_BYTES].decode("utf-8", "ignore").rstrip("-")
    if name.rstrip("123456789") in _RESERVED_ON_WINDOWS:
        return f"{name}-1"
    return name


def one_line(text: str) -> str:
    return " ".join(text.split())


def size(text: str) -> int:
    return len(text.encode("utf-8", "replace"))


def clip(text: str, limit: int) -> str:
    """At most `limit` bytes, ending in an ellipsis where something was cut."""
    data = text[: limit + 1].encode("utf-8", "replace")
    return text if len(data) <= limit else data[: limit - 3].decode("utf-8", "ignore") + "\u2026"


def fingerprint(*parts: str) -> str:
    """A short name for a text, whatever its spacing. It is not for hiding a secret."""
    # `hashlib` is too slow to import for a tool event.
    return f"{zlib.crc32(one_line(' '.join(parts)).encode('utf-8', 'replace')):08x}"


def both_ends(text: str, start: int, end: int) -> str:
    """So many characters from each end. A writer's own words stand before or after a paste."""
    return text if len(text) <= start + end else f"{text[:start]}\n{text[-end:]}"
