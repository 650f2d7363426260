"""A question as weighted terms, each with the other terms that may stand for it."""

from __future__ import annotations

import time

from ..base.text import STOP_WORDS
from ..base.words import is_unspaced, split, stem, terms
from . import gate

#: Words of the asking, which say nothing of its subject.
FRAME = """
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
LIGHT_WORDS = """
make take give put keep set run end land come look find show try stop start add handle work ask
approach plan rule policy convention strategy option question issue problem bug fix solve last
time first new old own right good day week month year three two few several call thought back
prevent avoid tool message switch move drop change pull bring mean live allow long notes history
search status replace adopt prefer
"""
#: Function words, and the verbs of asking, in other languages that put spaces between words.
ABROAD = """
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
UNSPACED = """
为什么 為什麼 是什么 について 什么 什麼 怎么 怎麼 我们 我們 关于 關於 之前 以前 决定 決定 选择
選擇 讨论 那个 这个 哪个 如何 理由 なぜ 的 了 是 吗 嗎 呢 吧 你 我 何 前に
"""
#: Each group is of words that software people use for one thing.
SYNONYMS = """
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


# Word lists are split strings, as a formatter gives each item of a list its own line.
# ruff: noqa: SIM905


_MOST_TERMS = 48
_FRAME, _LIGHT = frozenset(FRAME.split()), frozenset(map(stem, LIGHT_WORDS.split()))
_MONTHS = "january february march april may june july august september october november december"
_POINTERS = frozenset("it that this those them same last again thing bug issue problem".split())
_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}
_COUNTS = "last a one two three four five six seven eight nine ten".split()
LIGHT, SYNONYM = 0.4, 0.6


class Query:
    def __init__(self, text: str) -> None:
        self.whole = text[:1200]
        parts = gate.request(text)
        asking = [part for part in parts if gate.shape(part) or gate.is_question(part)]
        self.text = " ".join(asking or parts) or self.whole
        self.asks = bool(asking)
        said = split(self.text.lower())
        #: The dates that it asks about, from and to, as ISO text; or None.
        self.period = _period(said)
        self.asks_when = said[:1] == ["when"] or said[:2] == ["how", "long"]
        self.english = "".join(said).isascii() and not _cues(self.text)
        self.weights: dict[str, float] = {}
        #: The words as they were typed, to show what was looked for.
        self.words: list[str] = []
        #: For a term, the word that it and its neighbour make: "backup" for "back up".
        self._joined: dict[str, str] = {}
        for first, second in zip(said, said[1:]):
            if first in ("dec", "req", "fail", "les", "adr") and second.isdecimal():
                self.weights[f"{first}{int(second[:9])}"] = 3.0
            elif (first + second).isalpha() and first.isascii() and first not in STOP_WORDS:
                self._joined.update(
                    dict.fromkeys((stem(first), stem(second)), stem(first + second))
                )
        self.add(self.text)
        # "The retry count went from 5 to 2. Why did we do that?"
        for part in reversed(parts):
            if self.vague and part not in asking:
                self.add(part)
                self.text = f"{part} {self.text}" if asking else self.text
        if not self.weights and not asking:
            self.weights = dict.fromkeys(terms(self.text)[:_MOST_TERMS], 1.0)

    @property
    def vague(self) -> bool:
        """Whether it names no subject, or only points at one: "that bug"."""
        pointing = not self.weights or not _POINTERS.isdisjoint(split(self.text.lower()))
        return pointing and all(weight <= LIGHT for weight in self.weights.values())

    def add(self, text: str, weight: float = 1.0) -> None:
        for word in subject(text, dated=bool(self.period)):
            found = terms(word)
            for term in found[: _MOST_TERMS - len(self.weights)]:
                # The parts of one word share its weight; pairs of characters overlap.
                share = 0.6 if is_unspaced(term[0]) else 1.0 if term == found[-1] else 0.5
                share = LIGHT if term in _LIGHT or (term.isdigit() and len(term) < 3) else share
                self.weights.setdefault(term, weight * share)
            self.words += [word] * (bool(found) and word not in self.words)

    def resolve(self, recent: list[str]) -> None:
        """Take the subject from what was mentioned most of late. `recent` is newest first."""
        mentions: dict[str, float] = {}
        typed: dict[str, str] = {}
        for age, text in enumerate(recent):
            named = {found[-1]: word for word in subject(text[:600]) if (found := terms(word))}
            typed.update(named)
            for term in (term for term in named if term not in _LIGHT):
                mentions[term] = mentions.get(term, 0) + 0.8**age
        top = sorted(mentions, key=lambda term: -mentions[term])[:6]
        for term in (term for term in top if mentions[term] > mentions[top[0]] / 2):
            self.add(typed[term], (mentions[term] / mentions[top[0]]) ** 2)
            self.text += f" {typed[term]}"

    def repeats(self, text: str, own: set[str]) -> bool:
        """Whether a message with these terms only asks the question too."""
        asked = set(terms(self.whole))
        if len(own - asked - _LIGHT) > len(own) // 4 or not gate.looks_back(text):
            return False
        return (own == asked and self.asks) or gate.is_question(text)

    def variants(self, term: str) -> dict[str, float]:
        """The term, its synonyms and its compound, each with how far it counts."""
        found = {self._joined.get(term, term): 1.0}
        for group in SYNONYMS.replace("\n", "|").split("|"):
            if term[:3] in group and term in (stems := terms(group)):
                found = {**dict.fromkeys(stems, SYNONYM), **found}
        return {**found, term: 1.0}


def _is_frame(word: str) -> bool:
    bare = (word.removesuffix(ending) for ending in ("s", "d", "ed", "ing"))
    return any(len(root) > 3 and (root in _FRAME or root + "e" in _FRAME) for root in bare)


def _cues(text: str) -> list[str]:
    lowered = f" {' '.join(split(text.lower()))} "
    sure, asked = gate.cues_abroad(lowered)
    return sure + asked


def subject(text: str, dated: bool = False) -> list[str]:
    """The words of a text that are about something."""
    cues, skipped = _cues(text), set(_FRAME)
    if cues or not text.isascii():
        skipped.update(ABROAD.split(), " ".join(cues).split())
    lowered = f" {' '.join(split(text.lower()))} "
    skipped.update(word for cue in gate.ASKING if cue in lowered for word in cue.split())
    if text and is_unspaced(max(text)):
        for cue in [*(cue for cue in cues if is_unspaced(cue[0])), *UNSPACED.split()]:
            text = text.replace(cue, " ")
        # Hiragana is mostly grammar.
        bare = "".join(" " if "\u3041" <= letter <= "\u309f" else letter for letter in text)
        text = bare if any(letter.isalnum() for letter in bare) else text
    if dated:
        skipped.update(_COUNTS, _DAYS, (unit + "s" for unit in _DAYS))
    meant = ((word, gate.respelled(word.lower())) for word in split(text))
    return [
        word
        for word, plain in meant
        if plain == word.lower() and plain not in skipped and not _is_frame(plain)
    ]


def _period(said: list[str]) -> tuple[str, str] | None:
    def day(back: float) -> str:
        return time.strftime("%Y-%m-%d", time.localtime(max(0, time.time() - back * 86400)))

    for at, word in enumerate(said):
        unit, before = _DAYS.get(word.removesuffix("s")), said[at - 1] if at else ""
        if word == "yesterday":
            return day(1), day(1)
        if unit and (before == "last" or said[at + 1 : at + 2] == ["ago"]):
            count = max(1, _COUNTS.index(before) - 1) if before in _COUNTS else 3
            count = int(before[:4]) if before.isdecimal() else count
            return day((count + 1) * unit), day((count - 1) * unit + 1)
        if word in _MONTHS.split():
            month = _MONTHS.split().index(word) + 1
            years = [int(w) for w in said[at + 1 : at + 3] if len(w) == 4 and w.isdecimal()]
            if years or before in ("in", "last", "since", "from"):
                now = time.localtime()
                year = years[0] if years else now.tm_year - (month > now.tm_mon)
                return f"{year}-{month:02}-01", f"{year + month // 12}-{month % 12 + 1:02}-07"
    return None
