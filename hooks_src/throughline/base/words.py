"""The one text analyser: text as terms, which are the stems of the words that carry meaning.

Accents are dropped and identifiers are taken apart, so that a prompt and a record meet however
each was typed. Stored indexes hold these terms: after a change here they must be built again.
"""

from __future__ import annotations

_PUNCTUATION = "!\"#$%&'()*+,-./:;<=>?@[\\]^`{|}~—–“”‘’«»…¿¡，。？！、：·"
_PUNCTUATION_TO_SPACE = str.maketrans(_PUNCTUATION, " " * len(_PUNCTUATION))

_STOP_WORDS = """
a about after again all also always am an and any are aren as at be because been before being both
but by can could d did didn didnt do does doesn doesnt doing don done dont each else ever every for
from get go got had has have haven he her here him his how i if im in instead into is isn isnt it
its ive just let like ll m may me might more most must my need never no nor not now of off ok okay
on once one only or other our out over please re s same shall she should so some still such t than
thanks that the their them then there these they this those through to too under until up us use
used uses using ve very via want was wasn wasnt we were weren what whats when where which while who
why will with without won would yes yet you your
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())

_EVERYDAY = """
add ahead app application build call change check class code commit continue create data default
error fail file fine finish fix function good great help implement js json keep lib line list look
main make md method module name new next number page pass project push put py remove rule run
service set show src step store sure system test thank thing time try ts tsx two type update user
value way work write
"""

_IRREGULAR_PAIRS = """
ran run  made make  took take  taken take  gave give  given give  wrote write  written write
built build  bought buy  brought bring  kept keep  sent send  spent spend  paid pay  met meet
broke break  broken break  found find  lost lose  held hold  began begin  saw see  seen see
felt feel  left leave  taught teach  caught catch  threw throw  thrown throw  drew draw
grew grow  chose choose  chosen choose  went go  gone go  came come  children child
people person  indices index  thought think  hid hide  hidden hide  froze freeze  sold sell
""".split()  # noqa: SIM905
_IRREGULAR = dict(zip(_IRREGULAR_PAIRS[::2], _IRREGULAR_PAIRS[1::2]))

_SUFFIX_LIST = (
    "ization isation ational ation ition ment ness ship ful ive ize ise ate ity ion al er ly"
)
_SUFFIXES = tuple(_SUFFIX_LIST.split())
#: Names that would be lost with their signs.
_SPELLED_OUT = {"c++": "cpp", "c#": "csharp", "f#": "fsharp"}
#: Names that are one letter, or in lower case a word that says nothing.
_ONLY_AS_CAPITALS = {"C": "clang", "R": "rlang", "Go": "golang"}
_CYRILLIC_ENDINGS = "аеиоуыэюяьмхвіє"
#: Anything longer is a hash or encoded data, which nobody searches for.
_LONGEST_WORD = 80
_MOST_REMEMBERED = 30_000

#: The terms of each word met so far. Indexing a history meets the same words over and over.
_remembered: dict[str, list[str]] = {}


def terms(text: str) -> list[str]:
    """The terms of a text in order, with repeats. An unspaced script gives pairs of characters."""
    if len(_remembered) > _MOST_REMEMBERED:
        _remembered.clear()
    found: list[str] = []
    for word in split(text):
        if word not in _remembered:
            _remembered[word] = _terms_of(word)
        found += _remembered[word]
    return found


def distinct_terms(text: str) -> list[str]:
    """The terms of a text in order, each once."""
    return list(dict.fromkeys(terms(text)))


def split(text: str) -> list[str]:
    """The words of a text as they were typed. An identifier with underscores is one word."""
    if "++" in text or "#" in text:
        text = _with_signs_spelled(text)
    return text.translate(_PUNCTUATION_TO_SPACE).split()


def is_unspaced(letter: str) -> bool:
    """Whether a letter is of a script without spaces: Chinese, Japanese, Thai and the like."""
    return letter >= "\u2e80" or "\u0e00" <= letter <= "\u0eff"


def stem(word: str) -> str:
    """A lower-case word without its endings, so that "deploys" and "deployment" meet."""
    if not word.isascii():
        return _foreign_stem(word)
    word = _without_inflection(_IRREGULAR.get(word, word))
    if word.endswith(_SUFFIXES):
        for suffix in _SUFFIXES:
            if word.endswith(suffix) and len(word) - len(suffix) > 4:
                word = word.removesuffix(suffix)
    if len(word) > 3:
        word = word.removesuffix("e")
    # A doubled "s" belongs to the word: "miss" is not "mise".
    if len(word) > 3 and word[-1] == word[-2] != "s" and word.isalpha():
        return word[:-1]
    return word


def _with_signs_spelled(text: str) -> str:
    for name, spelled in _SPELLED_OUT.items():
        for typed in (name, name.upper()):
            *pieces, last = text.split(typed)
            # In "abc#12" it is the end of another word.
            ends = (piece + (typed if piece[-1:].isalnum() else f"{spelled} ") for piece in pieces)
            text = "".join(ends) + last
    return text


def _without_inflection(word: str) -> str:
    if word.endswith(("ies", "ied")) and len(word) > 4:
        word = word[:-3] + "y"
    elif word.endswith("s") and not word.endswith(("ss", "us", "is")) and len(word) > 2:
        word = word[:-1]
    for ending in ("ing", "ed"):
        if word.endswith(ending) and len(word) - len(ending) > 2 and not word.endswith("eed"):
            word = word.removesuffix(ending)
            # "validated" becomes "validate", whose suffix is then known.
            if word.endswith(("at", "iz", "is")) and len(word) > 5:
                word += "e"
    return word


def _foreign_stem(word: str) -> str:
    """With no grammar to go by, keep three to seven letters, less a Cyrillic case ending."""
    return (word[:3] + word[3:].rstrip(_CYRILLIC_ENDINGS))[:7]


def _terms_of(word: str) -> list[str]:
    """`getUserById` and `get_user_by_id` give the same terms: their parts, and the whole."""
    word = _ONLY_AS_CAPITALS.get(word, word)
    if not word.isascii():
        word = _without_accents(word)
    if word.isascii() and len(word) > _LONGEST_WORD:
        return []
    is_plain = word.isascii() and word.isalpha() and word[1:] == word[1:].lower()
    parts = [word.lower()] if is_plain else _parts(word)
    found: list[str] = []
    for part in parts:
        if is_unspaced(part[0]):
            found += [part[at : at + 2] for at in range(max(1, len(part) - 1))]
        elif part not in STOP_WORDS and (len(part) > 1 or part.isdigit()):
            found.append(stem(part))
    if len(parts) > 1 and not is_unspaced(max(word)):
        found.append(stem("".join(parts)))
    return found


def _parts(word: str) -> list[str]:
    """A word in lower case, cut at signs, at inner capitals and where its script changes."""
    spaced = ""
    for at, letter in enumerate(word):
        before, after = word[at - 1 : at], word[at + 1 : at + 3]
        # Two small letters must follow, so that `HTTPServer` is cut and `URLs` is not.
        starts_word = before.islower() or (after.islower() and after[1:].islower())
        if (letter.isupper() and starts_word) or is_unspaced(letter) != is_unspaced(before):
            spaced += " "
        # Indic and Thai vowel signs are part of a word, though Python calls them no letters.
        in_word = letter.isalnum() or "\u0900" <= letter <= "\u0eff"
        spaced += letter if in_word else " "
    return spaced.lower().split()


def _without_accents(word: str) -> str:
    import unicodedata

    bare = (c for c in unicodedata.normalize("NFKD", word) if not "\u0300" <= c <= "\u036f")
    return unicodedata.normalize("NFC", "".join(bare)).replace("ß", "ss")


#: The terms of any programming request, which alone say nothing of its subject.
EVERYDAY = frozenset(map(stem, _EVERYDAY.split()))
