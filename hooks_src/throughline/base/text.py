"""Words, slugs and byte budgets, without `re`."""

from __future__ import annotations

_PUNCTUATION = "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~—–“”‘’«»…¿¡，。？！、："
_PUNCTUATION_TO_SPACE = str.maketrans(_PUNCTUATION, " " * len(_PUNCTUATION))
_SLUG_LETTERS, _SLUG_BYTES = 60, 120
_RESERVED_ON_WINDOWS = ("con", "prn", "aux", "nul", "com", "lpt")
_FILLER = """
a about after again all also always am an and any are as at be because been before being both but
by can could d did do does doing don done each else ever every for from get go had has have he her
here him his how i if in instead into is isn it its just let like ll m may me might more most must
my need never no nor not now of off ok okay on once one only or other our out over please re s same
shall she should so some still such t than thanks that the their them then there these they this
those through to too under until up us use used uses using ve very via want was we were what when
where which while who why will with without would yes yet you your
"""
STOP_WORDS = frozenset(_FILLER.split())


def words(text: str) -> list[str]:
    return text.lower().translate(_PUNCTUATION_TO_SPACE).split()


def stem(word: str) -> str:
    """Enough of English endings that "caches", "cached" and "caching" meet."""
    if word.endswith("ies") and len(word) > 4:
        return word[:-3] + "y"
    for ending in ("ing", "ed", "s"):
        if word.endswith(ending) and len(word) - len(ending) > 2 and not word.endswith("ss"):
            word = word[: -len(ending)]
            break
    if len(word) > 3 and (word[-1] == "e" or word[-1] == word[-2]):
        return word[:-1]
    return word


def terms(text: str) -> list[str]:
    """The distinct words that carry meaning, stemmed. Unspaced scripts give character pairs."""
    found: list[str] = []
    for word in words(text):
        if not word.isascii() and max(word) >= "\u2e80":
            found += "".join(c if c < "\u2e80" else " " for c in word).split()
            pairs = (word[at : at + 2] for at in range(len(word) - 1))
            found += [pair for pair in pairs if min(pair) >= "\u2e80"]
        elif len(word) > 1 and word not in STOP_WORDS:
            found.append(stem(word))
    return list(dict.fromkeys(found))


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
    return text if len(data) <= limit else data[: limit - 3].decode("utf-8", "ignore") + "…"
