"""Text as the terms that are indexed: stems, without accents, with identifiers taken apart."""

from __future__ import annotations

from .text import STOP_WORDS

# Word lists are split strings, as a formatter gives each item of a list its own line.
# ruff: noqa: SIM905


_MARKS = '!"#$%&()*+,-./:;<=>?@[\\]^`{|}~—–“”‘«»…¿¡，。？！、：·'
_BREAKS = str.maketrans({**dict.fromkeys(_MARKS, " "), "'": " ", "’": " "})
_STOP = STOP_WORDS | set(
    "didn doesn wasn weren haven aren won didnt dont doesnt wasnt isnt im ive whats got".split()
)
_IRREGULAR = dict(
    pair.split(">")
    for pair in (
        "ran>run made>make took>take taken>take gave>give given>give wrote>write written>write "
        "built>build bought>buy brought>bring kept>keep sent>send spent>spend paid>pay met>meet "
        "broke>break broken>break found>find lost>lose held>hold began>begin saw>see seen>see "
        "felt>feel left>leave taught>teach caught>catch threw>throw thrown>throw drew>draw "
        "grew>grow chose>choose chosen>choose went>go gone>go came>come children>child "
        "people>person indices>index thought>think hid>hide hidden>hide froze>freeze sold>sell"
    ).split()
)
_ENDINGS = (
    *("ization", "isation", "ational", "ation", "ition", "ment", "ness", "ship", "ful", "ive"),
    *("ize", "ise", "ate", "ity", "ion", "al", "er", "ly"),
)
_known: dict[str, list[str]] = {}


def terms(text: str) -> list[str]:
    found: list[str] = []
    if len(_known) > 30_000:
        _known.clear()
    for word in split(text):
        if word not in _known:
            _known[word] = _terms_of(word)
        found += _known[word]
    return found


def split(text: str) -> list[str]:
    return text.translate(_BREAKS).split()


def is_unspaced(letter: str) -> bool:
    return letter >= "\u2e80" or "\u0e00" <= letter <= "\u0eff"


def _terms_of(word: str) -> list[str]:
    """`getUserById` and `get_user_by_id` give the same terms: their parts, and the whole."""
    if not word.isascii():
        word = _plain(word)
    if len(word) > 80 and word.isascii():
        return []
    if word.isalpha() and word.isascii() and word[1:] == word[1:].lower():
        return [] if word.lower() in _STOP or len(word) < 2 else [stem(word.lower())]
    spaced = ""
    for at, letter in enumerate(word):
        before, after = word[at - 1 : at], word[at + 1 : at + 3]
        hump = letter.isupper() and (before.islower() or (after.islower() and after[1:].islower()))
        spaced += " " * (hump or is_unspaced(letter) != is_unspaced(before))
        spaced += letter if letter.isalnum() or "\u0900" <= letter <= "\u0eff" else " "
    parts, found = spaced.lower().split(), []
    for part in parts:
        if is_unspaced(part[0]):
            found += [part[at : at + 2] for at in range(max(1, len(part) - 1))]
        elif part not in _STOP and (len(part) > 1 or part.isdigit()):
            found.append(stem(part))
    whole = len(parts) > 1 and not is_unspaced(max(word))
    return found + [stem("".join(parts))] * whole


def _plain(word: str) -> str:
    import unicodedata

    bare = (c for c in unicodedata.normalize("NFKD", word) if not "\u0300" <= c <= "\u036f")
    return unicodedata.normalize("NFC", "".join(bare)).replace("ß", "ss")


def stem(word: str) -> str:
    """Bolder than `base.text.stem`: "deploys" and "deployment" meet, as do Cyrillic cases."""
    if not word.isascii():
        return word if len(word) < 4 else (word[:3] + word[3:].rstrip("аеиоуыэюяьмхвіє"))[:7]
    word = _IRREGULAR.get(word, word)
    if word.endswith(("ies", "ied")) and len(word) > 4:
        word = word[:-3] + "y"
    elif word.endswith("s") and not word.endswith(("ss", "us", "is")) and len(word) > 2:
        word = word[:-1]
    for ending in ("ing", "ed"):
        if word.endswith(ending) and len(word) - len(ending) > 2 and not word.endswith("eed"):
            word = word[: -len(ending)]
            word += "e" * word.endswith(("at", "iz", "is")) * (len(word) > 5)
    for ending in _ENDINGS if word.endswith(_ENDINGS) else ():
        if word.endswith(ending) and len(word) - len(ending) > 4:
            word = word[: -len(ending)]
    if len(word) > 3 and word[-1] == "e":
        word = word[:-1]
    return word[:-1] if len(word) > 3 and word[-1] == word[-2] and word.isalpha() else word
