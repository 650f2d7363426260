"""Finding the instructions that the user gives again and again, in whatever words.

A message is cut into clauses, and the terms of each are logged. Two clauses say the same if they
share a phrase, which is two terms in a row. Each session that had the phrase adds to its score, and
adds most where the clause was a short order on how to work. Whether it is a rule is for the agent
to judge: this only chooses what is worth showing.
"""

from __future__ import annotations

from ..base import files, jsonio
from ..base.wording import Wording, to_the_point
from ..base.words import EVERYDAY, own_words, sentences, terms
from ..project.project import Project

LOG = "_raw/instructions.jsonl"
#: Bytes of the log that are searched: about the latest 2,500 clauses.
_SEARCHED = 300_000
#: Of a longer message, in characters, only the first and the last paragraph count as typed.
_LONGEST_TYPED = 600
_MOST_CLAUSES = 16


class Tuned:
    """A clause weighs 1, times each of these that applies."""

    #: It limits how work is done; else has only everyday words; points at something of the moment.
    LIMITS, EVERYDAY, POINTS = 1.5, 0.3, 0.3
    #: Its sentence is a question; it only reports; it follows a clause that does.
    ASKS, REPORTS, AFTER_A_REPORT = 0.5, 0.0, 0.3
    #: Past so many terms in the clause, or words in its sentence, it weighs less in proportion.
    TERMS, WORDS = 4, 12
    #: Phrases also meet by chance, so the score that is needed grows with each clause searched.
    NEEDED, NEEDED_PER_CLAUSE = 1.2, 0.0015
    #: A clause is quoted for a phrase only if it has this share of the phrase's mean weight.
    TYPICAL = 0.7


_LIMITING = (
    "not|don t|dont|no|never|always|only|instead|rather|without|avoid|before|first|whenever|every|"
    "each|use|using|sure|ensure|remember|forget|as well"
)
_POINTING = "this|these|those|here|attached|above|below|following|again|http|https"
#: With one of these a clause is a request, though it is not in the imperative.
_WISHING = (
    "should|must|always|never|we need|you need|have to|we use|i want|t want|i prefer|d prefer|"
    "d like|d rather|would like|can you|could you|would you|can we|could we|when you|before you"
)
#: A clause reports if it opens with one of the first, or has one of the second among four words.
_SUBJECTS = "the a an this that these those my our your it what why how where which if got more"
_FINITE = "i we they there is are was were has does did can could would will still isn doesn didn"
#: These make a sentence a request, and say nothing of what is asked.
_FRAMING = terms("remember forget mind sure make ensure help feel free ahead try see look good pls")


class Clause:
    """`sentence` is the whole that it is a part of, as it was typed."""

    def __init__(self, sentence: str, said: list[str], weight: float) -> None:
        self.sentence, self.terms, self.weight = sentence, said, round(weight, 2)
        #: Its strongest phrase, with that phrase's score and the number of sessions that had it.
        self.phrase, self.score, self.sessions = "", 0.0, 1


class Instructions:
    """The log of clauses. `needed` is the score at which a phrase is taken to be repeated."""

    def __init__(self, project: Project) -> None:
        self._path = project.shared(LOG)
        self._log = files.read_from(self._path, -_SEARCHED)
        self.needed = Tuned.NEEDED + Tuned.NEEDED_PER_CLAUSE * self._log.count(b"\n")

    def note(self, msg: int, session: str, text: str) -> list[Clause]:
        """Log a message's clauses, and return those that it repeats."""
        clauses = _clauses(text)[:_MOST_CLAUSES]
        rows = [
            {"msg": msg, "session": session, "terms": c.terms, "weight": c.weight} for c in clauses
        ]
        files.append(self._path, "".join(f"{jsonio.dumps(row)}\n" for row in rows).encode())
        for clause in clauses:
            for phrase in _pairs(clause.terms) if clause.weight else ():
                weights = self._weights(phrase)
                weights[session] = max(clause.weight, weights.get(session, 0))
                orders = sum(weight > 0 for weight in weights.values())
                # One that is also in reports is likelier to be a topic than an instruction.
                score = round(sum(weights.values()) * orders / len(weights), 2)
                is_typical = clause.weight * orders >= Tuned.TYPICAL * sum(weights.values())
                if orders > 1 and is_typical and score > clause.score:
                    clause.phrase, clause.score, clause.sessions = phrase, score, orders
        return [clause for clause in clauses if clause.score >= self.needed]

    def _weights(self, phrase: str) -> dict[str, float]:
        """By session, the weight of its best clause with this phrase."""
        wanted, log = jsonio.dumps(phrase.split())[1:-1].encode(), self._log
        found: dict[str, float] = {}
        at = log.find(wanted)
        while at >= 0:
            start, end = log.rfind(b"\n", 0, at) + 1, log.find(b"\n", at) + 1 or len(log)
            row = jsonio.loads_object(log[start:end].decode("utf-8", "replace"))
            if session := row.get("session"):
                found[session] = max(row.get("weight", 1), found.get(session, 0))
            at = log.find(wanted, end)
        return found


def phrases(text: str) -> list[str]:
    return [phrase for clause in _clauses(text) for phrase in _pairs(clause.terms)]


def _pairs(said: list[str]) -> list[str]:
    return [f"{one} {other}" for one, other in zip(said, said[1:]) if one != other]


def _clauses(text: str) -> list[Clause]:
    found = []
    if len(text) > _LONGEST_TYPED:
        first, *rest = text.strip().split("\n\n")
        text = "\n".join(part for part in (first, *rest[-1:]) if len(part) <= _LONGEST_TYPED)
    for sentence in filter(_is_prose, sentences(own_words(text))):
        whole = min(1, Tuned.WORDS / len(sentence.split()))
        whole *= Tuned.ASKS if sentence.endswith("?") else 1
        mood = 1.0
        for clause in _cut(sentence):
            weight = whole * (Tuned.REPORTS if _reports(clause) else mood)
            if not weight and len(clause.split()) > 2:
                mood = Tuned.AFTER_A_REPORT
            for part in map(Wording, clause.split(" and ")):
                if len(said := _terms(part)) > 1:
                    found.append(Clause(sentence, said, weight * _weight(part, said)))
    return found


def _cut(sentence: str) -> list[str]:
    for joint in (", ", "; ", ": ", " - ", " (", ") ", " but ", " then ", " so "):
        sentence = sentence.replace(joint, "\n")
    # "A feature branch, not master" is one instruction.
    return sentence.replace("\nnot ", ", not ").replace("\nnever ", ", never ").split("\n")


def _weight(part: Wording, said: list[str]) -> float:
    weight = min(1, Tuned.TERMS / len(said))
    if part.has(_POINTING) and not part.has("this project|this repo|this repository|this codebase"):
        weight *= Tuned.POINTS
    if part.has(_LIMITING):
        return weight * Tuned.LIMITS
    return weight * Tuned.EVERYDAY if EVERYDAY.issuperset(said) else weight


def _terms(part: Wording) -> list[str]:
    """Links and long paths are left out. "Use pnpm" and "no mocks" have one term, so get two."""
    plain = " ".join(word for word in part.text.split() if len(word) < 20 or "/" not in word)
    said = [term for term in terms(plain) if term not in _FRAMING]
    if len(said) == 1 and part.has("not|don t|dont|no|never|use|always"):
        return ["use" if part.has("use|always") and not part.has("not|t|never") else "no", *said]
    return said


def _is_prose(sentence: str) -> bool:
    """Lines of logs, code and tables are not, and nor is what only introduces a paste."""
    said = sentence.split()
    plain = sum(word.strip(".,:;!?").replace("'", "").replace("-", "").isalpha() for word in said)
    return (
        len(said) <= 30
        and plain >= len(said) / 2
        and sentence[0] not in "#+|</"
        and sentence[-1] != ":"
    )


def _reports(clause: str) -> bool:
    said = to_the_point(clause)
    if not said or ", not " in clause or Wording(clause).has(_WISHING):
        return not said
    is_inflected = said[0].endswith(("ed", "ing", "s")) and not said[0].endswith(
        ("eed", "ss", "us")
    )
    has_subject = said[0] in _SUBJECTS.split() or any(word in _FINITE.split() for word in said[:4])
    return is_inflected or has_subject or clause.endswith("?")
