"""A question as weighted terms."""

from __future__ import annotations

import re
import time

from ..base.words import EVERYDAY, is_unspaced, split, terms, without_accents
from . import gate, languages, tuning
from .vocabulary import FRAME, LIGHT

# Word lists are split strings, as a formatter gives each item of a list its own line.
# ruff: noqa: SIM905

_MOST_TERMS, _MOST_GUESSED = 48, 6
_LONGEST_QUESTION = 1200
_ID_PREFIXES = ("dec", "req", "fail", "les", "adr")
_POINTERS = set("it that this those them same last again thing bug issue problem".split())

_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}
_NUMBERS = "one two three four five six seven eight nine ten".split()
_COUNTS = {"a": 1, **{word: count for count, word in enumerate(_NUMBERS, 1)}}
_SOME_TIME_AGO = r"(?i)\byesterday\b|\b(\w+) (day|week|month|year)s? ago\b|\blast (week|month|year)"
#: What may stand in a question that asks for the latest turns, and in one for the rules in force.
_LATELY = "far last previous session time recently lately recap today"
_DOING = "work change give summary summarize"
_RULES = "rules instructions preferences conventions constraints guidelines"
_OF_RULES = "give set follow record apply force active current stand project repo far"


class Query:
    """`whole` is what was typed, and `text` the part of it that is searched for."""

    def __init__(self, text: str) -> None:
        self.whole = text[:_LONGEST_QUESTION]
        sentences = gate.request(text)
        asking = [part for part in sentences if gate.shape(part) or gate.is_question(part)]
        self.asks = bool(asking)
        self.text = " ".join(asking or sentences) or self.whole
        self._said = split(self.text.lower())
        #: The first and last day of the time that it names, or None.
        self.period = _period(self.text)
        self.asks_when = self._said[:1] == ["when"] or self._said[:2] == ["how", "long"]
        self.resumes = any(cue in gate.padded(self.text) for cue in gate.RESUMING)
        self.weights: dict[str, float] = {}
        #: The words as they were typed, to show what was looked for.
        self.words: list[str] = []
        for prefix, number in zip(self._said, self._said[1:]):
            if prefix in _ID_PREFIXES and number.isdecimal():
                self.weights[f"{prefix}{int(number[:9])}"] = tuning.RECORD_ID
        self._add(re.sub(_SOME_TIME_AGO, " ", self.text) if self.period else self.text)
        if self.is_vague and asking:
            # The subject may stand beside it: "The retry count went to 2. Why did we do that?"
            self._add(" ".join(part for part in sentences if part not in asking))
        if not (self.weights or asking):
            self.weights = dict.fromkeys(terms(self.text)[:_MOST_TERMS], 1.0)

    @property
    def is_vague(self) -> bool:
        """Whether it names no subject, or only points at one: "that bug"."""
        points = not self.weights or not _POINTERS.isdisjoint(self._said)
        return points and all(weight <= tuning.LIGHT_WORD for weight in self.weights.values())

    @property
    def telling(self) -> set[str]:
        """Its terms, less those that any request to a programmer may have."""
        return self.weights.keys() - LIGHT - EVERYDAY

    def listing(self, has_talked: bool) -> str:
        """What it wants the latest of, if it names no subject: "rules", "decisions" or "turns".

        Once the session `has_talked`, a question with no time in it is about that talk instead.
        """
        said, named = set(self._said), set(self.weights)
        if self.resumes:
            return "turns" if said.isdisjoint(("with", "about")) else ""
        if not self.asks or not said.isdisjoint(("it", "that", "about", "why", "how")):
            return ""
        if named & set(terms(_RULES)) and named <= set(terms(f"{_RULES} {_OF_RULES}")):
            return "rules"
        if "this" in said or not named <= set(terms(f"{_LATELY} {_DOING}")):
            return ""
        is_dated = self.period or not said.isdisjoint(_LATELY.split())
        if not said.isdisjoint(("decide", "decided", "decisions", "agree", "agreed")):
            return "decisions" if is_dated or not has_talked else ""
        return "turns" if is_dated else ""

    def is_about(self, when: str) -> bool:
        return self.period is not None and self.period[0] <= when[:10] <= self.period[1]

    def take_subject_from(self, recent: list[str]) -> None:
        """Add what was mentioned most of late. `recent` is newest first."""
        mentions: dict[str, float] = {}
        for age, text in enumerate(recent):
            for term in set(terms(" ".join(subject(text[:600])))) - LIGHT:
                mentions[term] = mentions.get(term, 0) + tuning.FADING**age
        most = max(mentions.values(), default=0)
        for term in sorted(mentions, key=lambda term: (-mentions[term], term))[:_MOST_GUESSED]:
            if mentions[term] > most / 2:
                self.weights[term] = (mentions[term] / most) ** 2
        self.text = " ".join([self.text, *recent[:1]])

    def is_repeated_by(self, text: str, its_terms: set[str]) -> bool:
        """Whether a message only asks this question too."""
        asked = set(terms(self.whole))
        if len(its_terms - asked - LIGHT) > len(its_terms) // 4 or not gate.looks_back(text):
            return False
        return (its_terms == asked and self.asks) or gate.is_question(text)

    def _add(self, text: str) -> None:
        for word in dict.fromkeys(subject(text)):
            found = terms(word)
            self.words += [word] if found else []
            for term in found[: max(0, _MOST_TERMS - len(self.weights))]:
                is_part = term != found[-1] or is_unspaced(term[0])
                is_light = term in LIGHT or (term.isdigit() and len(term) < 3)
                weight = tuning.LIGHT_WORD if is_light else tuning.PART_OF_WORD if is_part else 1.0
                self.weights.setdefault(term, weight)


def subject(text: str) -> list[str]:
    """The words of a text that are about something, and no part of the asking."""
    line = gate.padded(text)
    abroad = [cue for cue in languages.REMEMBERING + languages.EARLIER if cue in line]
    cues = abroad + [cue for cue in gate.ASKING + gate.RESUMING if cue in line]
    skipped = set(" ".join(cues).split())
    if abroad or not text.isascii():
        skipped.update(languages.STOP_WORDS)
    if text and is_unspaced(max(text)):
        unspaced = [cue for cue in abroad if is_unspaced(cue[0])]
        for grammar in unspaced + languages.UNSPACED_STOP_WORDS:
            text = text.replace(grammar, " ")
        # Hiragana is mostly grammar, but a question may be written in nothing else.
        bare = re.sub("[\u3041-\u309f]", " ", text)
        text = bare if terms(bare) else text
    return [word for word in split(text) if not _only_asks(without_accents(word.lower()), skipped)]


def _only_asks(word: str, skipped: set[str]) -> bool:
    """Whether a word belongs to the asking, also where it is inflected."""
    if word in skipped or word in FRAME:
        return True
    roots = (word.removesuffix(ending) for ending in ("s", "d", "ed", "ing"))
    return any(len(root) > 3 and (root in FRAME or root + "e" in FRAME) for root in roots)


def _period(text: str) -> tuple[str, str] | None:
    """The time that a question names, with a margin, as people misremember."""
    named = re.search(_SOME_TIME_AGO, text.lower())
    if not named:
        return None
    number, unit = named[1] or "a", _DAYS.get(named[2] or named[3])
    if not unit:
        return _days_ago(1), _days_ago(1)
    # "Some weeks ago" is taken for three.
    count = int(number[:4]) if number.isdecimal() else _COUNTS.get(number, 3)
    return _days_ago((count + 1) * unit), _days_ago((count - 1) * unit + 1)


def _days_ago(days: int) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(max(0, time.time() - days * 86400)))
