"""A question as weighted terms, each with the other terms that may stand for it."""

from __future__ import annotations

import time

from ..base.text import words
from ..base.words import EVERYDAY, STOP_WORDS, is_unspaced, split, stem, terms
from . import gate

# Word lists are split strings, as a formatter gives each item of a list its own line.
# ruff: noqa: SIM905

#: What a term counts for, beside 1 for a plain word of the question.
LIGHT = 0.4
SYNONYM = 0.6
_RECORD_ID = 3.0
_PART_OF_IDENTIFIER = 0.5
_PAIR_OF_CHARACTERS = 0.6

_MOST_TERMS = 48
_LONGEST_QUESTION = 1200
#: What a message's words count for, beside those of the message after it.
_FADING = 0.8

#: Words of the asking, which say nothing of its subject.
_FRAME_WORDS = """
decide decision agree discuss discussion say said tell told mention talk choose pick settle
suggest recommend remember remind recall forget forgot reason reasoning rationale conclude
conclusion verdict stance earlier ago yesterday previously originally already anymore nothing
thing stuff think know wonder guess rather really actually exactly anyway maybe anything
something anyone someone somewhere whether pls plz btw hey wait hmm sorry wat wht wy whyd howd
whatd werent havent cant dig going went happen happened around regarding versus vs kind many
much often ones way supposed stand sure quick describe propose opt abandon ditch explain punt
chose chosen went wanted idea knew vaguely
deliberate intentional deliberately reject purpose exact wording original allowed
"""
#: Words that may be the subject, but more often only carry the sentence.
_LIGHT_WORDS = """
make take give put keep set run end land come look find show try stop start add handle work ask
approach plan rule policy convention strategy option question issue problem bug fix solve last
time first new old own right good day week month year three two few several call thought back
prevent avoid tool message switch move drop change pull bring mean live allow long notes history
search status replace adopt prefer see people away another else later since against inside goes
"""
#: Function words, and the verbs of asking, in other languages that put spaces between words.
_ABROAD = """
que qué por porque para sobre con del los las una uno el la lo de en al se nos cual
cuál como cómo cuando donde era fue es usamos vez os da das dos na em com um uma foi
qual gente le les des du un une et est ce pour pourquoi quoi quel quelle sur avec au
aux nous avait avons été déjà décidé choisi dit comment propos qu sujet der die den
dem ein eine einen und oder für über zu zum zur mit von uns wir warum wieso wie welche
welchen welches wann ist war bei im beim wegen nochmal noch eigentlich entschieden
beschlossen gewählt besprochen vereinbart statt il di che cosa perché per sul sulla
deciso scelto het een wat waarom voor besloten gekozen van vad varför om vi co
dlaczego czy na neden hakkında için ne karar что мы почему зачем как какой какую какие
где когда про по для на не это об насчет насчёт поводу был было была вместо тогда мне
ми що чому щодо ماذا لماذا بشأن हमने क्या क्यों था के बारे में 우리 우리가 왜 대해 어떻게 뭐로 무엇을
하기로
"""
#: The same where there are no spaces. Longer ones come first.
_UNSPACED = """
为什么 為什麼 是什么 について 什么 什麼 怎么 怎麼 我们 我們 关于 關於 之前 以前 决定 決定 选择
選擇 讨论 那个 这个 哪个 如何 理由 なぜ 的 了 是 吗 嗎 呢 吧 你 我 何 前に
"""
#: Each group is of words that software people use for one thing.
_SYNONYMS = """
database db datastore sql|infra infrastructure|app application|postgres postgresql pg psql
kubernetes k8s|javascript js|typescript ts|repository repo|config configuration settings
environment env|production prod|directory folder dir|dependency deps library package
documentation docs readme|authentication auth authn|login signin
authorization permission authz access|password credential secret|certificate cert tls ssl https
server machine host instance node box vm|vendor provider supplier platform|cloud hosting|aws amazon
delete remove drop retire decommission rid deprecate
merge combine consolidate fold unify centralise|split separate divide isolate dedicated
move migrate transfer relocate migration|replace swap switch|name naming call rename
layout structure organise organize arrange|deploy release ship rollout publish
error exception failure fault crash|bug defect issue problem|fix repair solve resolve patch
fast quick speed performance latency slow|price pricing cost pay charge fee billing
money currency cents|log logging logger|monitor monitoring metrics observability alert
test spec testing|ci pipeline build|queue broker messaging|job task worker
cache caching redis memcached|store storage persist save|user customer client account|email mail
image picture photo pic|colour color|style css styling|ui frontend interface|api endpoint route
format formatter lint linter|version upgrade update bump|id identifier uuid key|timezone utc tz
date timestamp|limit cap quota throttle maximum max
translation i18n localisation localization locale language|backup snapshot restore|lb balancer
network subnet cidr ip vpc|domain dns hostname|firewall security|encrypt encryption cipher
container docker|script shell bash|boot bootstrap startup provision launch|manual hand
duplicate copy repeat|reuse reusable shared common|pin lock freeze hardcode|latest newest recent
region country location|kid child|big large huge|small tiny little|begin start|buy purchase
"""

_ASKING = gate.ASKING + gate.RESUMING
_FRAME = frozenset(_FRAME_WORDS.split())
_LIGHT_TERMS = frozenset(map(stem, _LIGHT_WORDS.split()))
_ID_PREFIXES = ("dec", "req", "fail", "les", "adr")
_POINTERS = frozenset("it that this those them same last again thing bug issue problem".split())

_MONTHS = (
    "january february march april may june july august september october november december"
).split()
_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}
_NUMBERS = "one two three four five six seven eight nine ten".split()
_COUNTS = {"last": 1, "a": 1, **{word: number for number, word in enumerate(_NUMBERS, 1)}}
#: What "some weeks ago" is taken for.
_SEVERAL = 3

_LATELY = ("so far|last session|previous session|last time|recently|lately|recap|today").split("|")
_DOING = "do done doing work worked working change changed give summary summarize summarise".split()
_DECIDING = {"decide", "decided", "decisions", "agree", "agreed"}
_RULES = frozenset(terms("rules instructions preferences conventions constraints guidelines"))
#: What is asked of rules, as in "which rules are in force for this project?"
_ABOUT_RULES = frozenset(
    terms("give set follow record apply force active current stand project repo far")
)
_ABOUT_SOMETHING = {"it", "that", "this", "about", "why", "how"}


class Period:
    """From one day to another, both included, as ISO dates."""

    def __init__(self, first: str, last: str) -> None:
        self.first, self.last = first, last

    def includes(self, when: str) -> bool:
        return self.first <= when[:10] <= self.last


class Query:
    """`whole` is what was typed, and `text` the part of it that is searched for."""

    def __init__(self, text: str) -> None:
        self.whole = text[:_LONGEST_QUESTION]
        sentences = gate.request(text)
        questions = [part for part in sentences if gate.shape(part) or gate.is_question(part)]
        self.text = " ".join(questions or sentences) or self.whole
        self.asks = bool(questions)
        said = split(self.text.lower())
        self.period = _period(said)
        self.asks_when = said[:1] == ["when"] or said[:2] == ["how", "long"]
        self.english = "".join(said).isascii() and not _cues_abroad(self.text)
        self.weights: dict[str, float] = {}
        #: The words as they were typed, to show what was looked for.
        self.words: list[str] = []
        #: For a term, the word that it and its neighbour make: "backup" for "back up".
        self._compounds: dict[str, str] = {}
        self._read_pairs(said)
        self._add(self.text)
        # The subject may come first: "The retry count went from 5 to 2. Why did we do that?"
        for sentence in reversed(sentences):
            if self.vague and sentence not in questions:
                self._add(sentence)
                if questions:
                    self.text = f"{sentence} {self.text}"
        if not self.weights and not questions:
            self.weights = dict.fromkeys(terms(self.text)[:_MOST_TERMS], 1.0)

    @property
    def vague(self) -> bool:
        """Whether it names no subject, or only points at one: "that bug"."""
        pointing = not self.weights or not _POINTERS.isdisjoint(split(self.text.lower()))
        return pointing and all(weight <= LIGHT for weight in self.weights.values())

    @property
    def telling(self) -> set[str]:
        """Its terms, less those that any request to a programmer may have."""
        return {term for term, weight in self.weights.items() if weight > LIGHT} - EVERYDAY

    @property
    def about_decisions(self) -> bool:
        return not _DECIDING.isdisjoint(words(self.text))

    @property
    def resumes(self) -> bool:
        return any(cue in _padded(self.text) for cue in gate.RESUMING)

    @property
    def asks_for_rules(self) -> bool:
        """Whether it wants the rules in force, whatever they are about."""
        named = self.weights.keys() - _ABOUT_RULES
        return self.asks and bool(named) and named <= _RULES and "about" not in words(self.text)

    def asks_for_latest(self, talked: bool) -> bool:
        """Whether it wants the latest turns or decisions, whatever they were about.

        Once the session has `talked`, a question with no time in it is about that talk instead.
        """
        if self.resumes:
            return set(words(self.text)).isdisjoint(("with", "about"))
        said = words(self.text)
        if not self.asks or not _ABOUT_SOMETHING.isdisjoint(said):
            return False
        line = rest = f" {' '.join(said)} "
        for phrase in _LATELY:
            rest = rest.replace(f" {phrase} ", " ")
        if any(terms(word) and word not in _DOING for word in subject(rest, bool(self.period))):
            return False
        names_a_time = self.period is not None or rest != line
        return names_a_time or (self.about_decisions and not talked)

    def take_subject_from(self, recent: list[str]) -> None:
        """Add what was mentioned most of late. `recent` is newest first."""
        mentions: dict[str, float] = {}
        typed: dict[str, str] = {}
        for age, text in enumerate(recent):
            named = {terms(word)[-1]: word for word in subject(text[:600]) if terms(word)}
            typed.update(named)
            for term in named:
                if term not in _LIGHT_TERMS:
                    mentions[term] = mentions.get(term, 0) + _FADING**age
        most = max(mentions.values(), default=0)
        for term in sorted(mentions, key=lambda term: -mentions[term])[:6]:
            if mentions[term] > most / 2:
                self._add(typed[term], (mentions[term] / most) ** 2)
                self.text += f" {typed[term]}"

    def is_repeated_by(self, text: str, its_terms: set[str]) -> bool:
        """Whether a message only asks this question too."""
        asked = set(terms(self.whole))
        says_more = len(its_terms - asked - _LIGHT_TERMS) > len(its_terms) // 4
        if says_more or not gate.looks_back(text):
            return False
        return (its_terms == asked and self.asks) or gate.is_question(text)

    def variants(self, term: str) -> dict[str, float]:
        """The term, its synonyms and its compound, each with how far it counts."""
        found = {self._compounds.get(term, term): 1.0}
        for group in _SYNONYMS.replace("\n", "|").split("|"):
            # The first test spares nearly every group from being analysed.
            if term[:3] in group and term in terms(group):
                found = {**dict.fromkeys(terms(group), SYNONYM), **found}
        return {**found, term: 1.0}

    def _read_pairs(self, said: list[str]) -> None:
        """Note the neighbours that make a record's id, or may be written as one word."""
        for first, second in zip(said, said[1:]):
            if first in _ID_PREFIXES and second.isdecimal():
                self.weights[f"{first}{int(second[:9])}"] = _RECORD_ID
            elif (first + second).isalpha() and first.isascii() and first not in STOP_WORDS:
                self._compounds[stem(first)] = self._compounds[stem(second)] = stem(first + second)

    def _add(self, text: str, weight: float = 1.0) -> None:
        for word in subject(text, dated=bool(self.period)):
            found = terms(word)
            for term in found[: _MOST_TERMS - len(self.weights)]:
                self.weights.setdefault(term, weight * _share(term, whole=found[-1]))
            if found and word not in self.words:
                self.words.append(word)


def subject(text: str, dated: bool = False) -> list[str]:
    """The words of a text that are about something. If it is `dated`, a time is no subject."""
    cues = _cues_abroad(text)
    skipped = set(_FRAME)
    if cues or not text.isascii():
        skipped.update(_ABROAD.split(), " ".join(cues).split())
    line = _padded(text)
    skipped.update(word for cue in _ASKING if cue in line for word in cue.split())
    if dated:
        skipped.update(_COUNTS, _DAYS, (unit + "s" for unit in _DAYS))
    if text and is_unspaced(max(text)):
        text = _without_unspaced_grammar(text, cues)
    return [word for word in split(text) if not _only_asks(word.lower(), skipped)]


def _share(term: str, whole: str) -> float:
    """What one of a word's terms counts for. `whole` is the term of the whole word."""
    if term in _LIGHT_TERMS or (term.isdigit() and len(term) < 3):
        return LIGHT
    if is_unspaced(term[0]):
        return _PAIR_OF_CHARACTERS
    return 1.0 if term == whole else _PART_OF_IDENTIFIER


def _only_asks(word: str, skipped: set[str]) -> bool:
    """Whether a word belongs to the asking, also where it is mistyped or inflected."""
    if word in skipped or gate.respelled(word) != word:
        return True
    roots = (word.removesuffix(ending) for ending in ("s", "d", "ed", "ing"))
    return any(len(root) > 3 and (root in _FRAME or root + "e" in _FRAME) for root in roots)


def _without_unspaced_grammar(text: str, cues: list[str]) -> str:
    unspaced_cues = [cue for cue in cues if is_unspaced(cue[0])]
    for cue in unspaced_cues + _UNSPACED.split():
        text = text.replace(cue, " ")
    # Hiragana is mostly grammar, but a question may be written in nothing else.
    bare = "".join(" " if "\u3041" <= letter <= "\u309f" else letter for letter in text)
    return bare if any(letter.isalnum() for letter in bare) else text


def _padded(text: str) -> str:
    """Lower-case words with a space on each side, which is how the gate's cues are written."""
    return f" {' '.join(split(text.lower()))} "


def _cues_abroad(text: str) -> list[str]:
    sure, asked = gate.cues_abroad(_padded(text))
    return sure + asked


def _period(said: list[str]) -> Period | None:
    """The time that a question names, with a margin, as people misremember."""
    for at, word in enumerate(said):
        before = said[at - 1] if at else ""
        after = said[at + 1 : at + 3]
        if word == "yesterday":
            return Period(_days_ago(1), _days_ago(1))
        unit = _DAYS.get(word.removesuffix("s"))
        if unit and (before == "last" or after[:1] == ["ago"]):
            count = int(before[:4]) if before.isdecimal() else _COUNTS.get(before, _SEVERAL)
            return Period(_days_ago((count + 1) * unit), _days_ago((count - 1) * unit + 1))
        if word in _MONTHS:
            years = [int(year) for year in after if len(year) == 4 and year.isdecimal()]
            if years or before in ("in", "last", "since", "from"):
                return _month(_MONTHS.index(word) + 1, years[0] if years else None)
    return None


def _month(month: int, year: int | None) -> Period:
    """A month and the week after it. With no year, the latest month of that name."""
    if year is None:
        now = time.localtime()
        year = now.tm_year if month <= now.tm_mon else now.tm_year - 1
    following = f"{year + 1}-01" if month == 12 else f"{year}-{month + 1:02}"
    return Period(f"{year}-{month:02}-01", f"{following}-07")


def _days_ago(days: int) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(max(0, time.time() - days * 86400)))
