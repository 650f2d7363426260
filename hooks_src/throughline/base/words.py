"""Text as sentences, as words, and as terms, which are the stems of the words that carry meaning.

Accents are dropped and identifiers are taken apart, so that a prompt and a record meet however
each was typed. Stored indexes hold these terms: after a change here they must be built again.
Every prompt and Stop loads this, and `re` would cost each half a bare interpreter's time.
"""

from __future__ import annotations

_ASCII_MARKS = "!\"#$%&'()*+,-./:;<=>?@[\\]^`{|}~"
#: Dashes, quotation marks and the ellipsis; the marks of Spanish, Arabic and Chinese.
_TYPESET_MARKS = "\u2014\u2013\u201c\u201d\u2018\u2019\xab\xbb\u2026\xb7"
_FOREIGN_MARKS = "\xbf\xa1\u061f\uff0c\u3002\uff1f\uff01\u3001\uff1a"
_MARKS_TO_SPACE = dict.fromkeys(map(ord, _ASCII_MARKS + _TYPESET_MARKS + _FOREIGN_MARKS), " ")
#: What ends a sentence. The marks of unspaced scripts need no space after them.
_SENTENCE_ENDS = (". ", "! ", "? ", "\u061f ", "\u3002", "\uff01", "\uff1f")
_ABBREVIATIONS = ("e.g.", "i.e.", " vs.")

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

_SUFFIXES = """
ization isation ational ation ition ment ness ship ful ive ize ise ate ity ion al er ly
""".split()  # noqa: SIM905
#: Names that would be lost with their signs, or that in lower case say nothing.
_NAMES = {"C++": "cpp", "C#": "csharp", "F#": "fsharp", "C": "clang", "R": "rlang", "Go": "golang"}
#: The letters that end the cases of Russian and Ukrainian nouns.
_CYRILLIC_ENDINGS = (
    "\u0430\u0435\u0438\u043e\u0443\u044b\u044d\u044e\u044f\u044c\u043c\u0445\u0432\u0456\u0454"
)
#: Anything longer is a hash or encoded data, which nobody searches for.
_LONGEST_WORD = 80
#: The terms of each word met so far. Indexing a history meets the same words over and over.
_known: dict[str, list[str]] = {}
_MOST_KNOWN = 30_000


def sentences(text: str) -> list[str]:
    """The sentences of a text as they were typed, each with its mark. A line's end ends one too."""
    for end in _SENTENCE_ENDS:
        text = text.replace(end, f"{end}\n")
    for abbreviation in _ABBREVIATIONS:
        text = text.replace(f"{abbreviation} \n", f"{abbreviation} ")
    return [part.strip() for part in text.split("\n") if part.strip()]


def own_words(text: str) -> str:
    """A message without its blocks of code and its quoted lines, which the writer did not say."""
    lines = "\n".join(text.split("```")[::2]).split("\n")
    return "\n".join(line for line in lines if not line.lstrip().startswith(">"))


def split(text: str) -> list[str]:
    """The words of a text as they were typed. An identifier with underscores is one word."""
    if "++" in text or any(name in text for name in ("C#", "c#", "F#", "f#")):
        import re

        text = re.sub(r"\b([Cc]\+\+|[CcFf]#)", lambda name: f"{_NAMES[name[0].upper()]} ", text)
    return text.translate(_MARKS_TO_SPACE).split()


def words(text: str) -> list[str]:
    """Every word of a text in lower case, for comparing phrases word for word."""
    return split(text.lower().replace("_", " "))


def terms(text: str) -> list[str]:
    """The terms of a text in order, with repeats. An unspaced script gives pairs of characters."""
    if len(_known) > _MOST_KNOWN:
        _known.clear()
    said = split(text)
    _known.update({word: _terms_of(word) for word in set(said) if word not in _known})
    return [term for word in said for term in _known[word]]


def distinct_terms(text: str) -> list[str]:
    """The terms of a text in order, each once."""
    return list(dict.fromkeys(terms(text)))


def likeness(one: set[str] | frozenset[str], other: set[str] | frozenset[str]) -> float:
    """How alike two texts are, from 0 to 1, given their terms: the cosine of the two sets."""
    return float(len(one & other) / ((len(one) * len(other)) ** 0.5 or 1))


def is_unspaced(letter: str) -> bool:
    """Whether a letter is of a script without spaces: Chinese, Japanese, Thai and the like."""
    return letter >= "\u2e80" or "\u0e00" <= letter <= "\u0eff"


def is_past_tense(word: str) -> bool:
    """Of an English verb in lower case."""
    return word in _IRREGULAR or (word.endswith("ed") and not word.endswith("eed"))


def without_accents(text: str) -> str:
    if text.isascii():
        return text
    import unicodedata

    bare = unicodedata.normalize("NFKD", text).translate(dict.fromkeys(range(0x300, 0x370)))
    return unicodedata.normalize("NFC", bare).replace("\xdf", "ss")


def stem(word: str) -> str:
    """A lower-case word without its endings, so that "deploys" and "deployment" meet."""
    if not word.isascii():
        # With no grammar to go by, three to seven letters are kept.
        return (word[:3] + word[3:].rstrip(_CYRILLIC_ENDINGS))[:7]
    word = _without_inflection(_IRREGULAR.get(word, word))
    for suffix in _SUFFIXES:
        if word.endswith(suffix) and len(word) - len(suffix) > 4:
            word = word.removesuffix(suffix)
    if len(word) > 3:
        word = word.removesuffix("e")
    # A doubled "s" belongs to the word: "miss" is not "mise".
    is_doubled = len(word) > 3 and word[-1] == word[-2] != "s" and word.isalpha()
    return word[:-1] if is_doubled else word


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


def _terms_of(word: str) -> list[str]:
    """`getUserById` and `get_user_by_id` give the same terms: their parts, and the whole."""
    word = without_accents(_NAMES.get(word, word))
    if word.isascii() and len(word) > _LONGEST_WORD:
        return []
    parts = [word] if word.isascii() and word.isalpha() and word.islower() else _parts(word)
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


#: The terms of any programming request, which alone say nothing of its subject.
EVERYDAY = frozenset(map(stem, _EVERYDAY.split()))
