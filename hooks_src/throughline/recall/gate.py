"""Does a prompt look back? Only the shape of its sentences is judged here, on every prompt.

About one real prompt in a hundred does, while one in four is a question of some kind. So the shape
only sets how good an answer must be before the agent is given it.
"""

from __future__ import annotations

from ..base.text import both_ends
from ..base.words import is_past_tense, own_words, sentences, without_accents, words
from . import languages

# Word lists are split strings, as a formatter gives each item of a list its own line.
# ruff: noqa: SIM905

#: Nothing is searched.
NO = 0
#: Some other question. It is answered only by a record that is plainly about it.
QUESTION = 1
#: It refers to the past. A record may answer it, and so may a turn that has much of it.
LOOKS_BACK = 2
#: It asks to be reminded, or cites what was said. It gets the best that there is.
CITES = 3
#: It plainly asks what was said or decided, and so also hears that nothing was.
ASKS_WHAT_WAS_SAID = 4

_LEAD = "so ok okay and but hey wait hmm um also btw pls please sorry now actually just oh".split()
_WH = set("what whats wat wht why whyd which who whos when where wheres how howd whatd".split())
_PAST = set("did didnt was wasnt were werent had hadnt whyd howd whatd".split())
_AUX = _PAST | set("is isnt are arent do dont does doesnt have havent has hasnt any".split())
_WE = {"we", "i", "weve", "ive"}
#: These open a request, or a question about what could be.
_MODAL = {"can", "could", "would", "will", "should", "shall"}
_ADVICE = (" how to ", " how do i ", " how about ", " what if ", " what is a ", " any idea")
#: These point at what is on the screen, unless the project follows.
_HERE, _PROJECT = ("this", "these", "those", "here"), ("project", "repo", "codebase", "app")
#: Verbs of saying and deciding, as they follow "did we", and as they follow "we".
_SAY = set("decide agree discuss say mention choose pick settle conclude".split())
_SAID = set("decided agreed discussed said told mentioned chose chosen picked settled".split())
_SAID |= set("concluded rejected ruled talked gave given specified".split())
_RULINGS = "decision decisions policy convention rule rules stance verdict conclusion".split()

#: Phrases that ask for something to be remembered. Their words are never its subject.
ASKING = """ remind me| remind us| you remember| u remember| you recall| my memory| catch me up
| cant remember| cant recall| trying to remember| i forget | dig up| the story behind
| the message where| our discussion| thought we| the deal with| as discussed| as agreed| our usual
| the usual way""".replace("\n", "").split("|")
#: Phrases that ask for the work as it was left.
RESUMING = """ left off | leave off | where were we | where we were | where we stopped | catch me up
| continue from last time | was i working on | were we working on """.replace("\n", " ").split("|")
_EARLIER = """ last time | same as before | the decision about | the decision on | earlier decision
| approach from | you suggested | you said | find it | find that | look it up | look that up
| from yesterday """.replace("\n", " ").split("|")
#: These look back only in a question, or at the start of a session.
_THEN = """ yesterday | earlier | ago | previously | originally | last week | last month
| last session | so far | on purpose | have we | havent we | whats our | is our | are our
| happened to | how come | any reason """.replace("\n", " ").split("|")


def looks_back(text: str, is_first: bool = False) -> int:
    """The strongest shape among a prompt's sentences. `is_first`: nothing was said before it."""
    return max((shape(sentence, is_first) for sentence in request(text)), default=NO)


def request(text: str) -> list[str]:
    """The user's own sentences: of a long paste, those at its two ends."""
    found = sentences(own_words(both_ends(text, 600, 600)))
    return found if len(found) <= 8 else found[:4] + found[-4:]


def shape(sentence: str, is_first: bool = False) -> int:
    said = _words("".join(sentence.split('"')[::2]))
    if not said:
        return NO
    line, asks = f" {' '.join(said)} ", is_question(sentence)
    if cited := _shape_abroad(said, line, asks) or _shape_of_citing(said, line, asks):
        return cited
    # With nothing on the screen yet, "earlier" and "tell me again" can only mean another session.
    is_earlier = is_first and (_has(line, _THEN) or {"me", "again"} <= set(said))
    if is_earlier or _refers_back(said, line):
        return LOOKS_BACK
    if not asks or _asks_for_advice(said, line):
        return NO
    if _asks_about_the_past(said, line):
        return LOOKS_BACK
    points = any(a in _HERE and b not in _PROJECT for a, b in zip(said, [*said[1:], ""]))
    return NO if points else QUESTION


def is_question(sentence: str) -> bool:
    """By its mark, or by how any of its clauses opens."""
    first, *later = (_words(clause) for clause in sentence.replace(": ", ",").split(","))
    # ", which was faster" asks nothing.
    clauses = [first, *(said for said in later if said[:1] not in (["which"], ["who"]))]
    is_marked = sentence.rstrip().endswith(("?", *languages.QUESTION_ENDS))
    return is_marked or any(_opens_question(*said[:2]) for said in clauses)


def only_asks(sentence: str) -> bool:
    """Whether a sentence asks about the past, and so says nothing about it."""
    opening = _words(sentence.partition(",")[0])[:2]
    if _opens_question(*opening) or opening[:1] in (["remind"], ["recall"], ["find"]):
        return shape(sentence) >= LOOKS_BACK
    return sentence.endswith(("?", *languages.QUESTION_ENDS)) and shape(sentence) >= CITES


def padded(text: str) -> str:
    """A text's words with a space on each side, which is how the cues are written."""
    return f" {' '.join(_words(text))} "


def _words(sentence: str) -> list[str]:
    """Its words in lower case, without apostrophes and without a lead-in such as "ok so"."""
    said = words(without_accents(sentence).replace("'", "").replace("\u2019", ""))
    while said and said[0] in _LEAD:
        del said[0]
    return said


def _has(line: str, cues: list[str] | tuple[str, ...]) -> bool:
    return any(cue in line for cue in cues)


def _opens_question(first: str = "", second: str = "") -> bool:
    if first in ("do", "dont", "have", "any"):
        return second in ("we", "you", "i", "u", "reason", "idea")
    if first in ("what", "how") and (second in _WE or second == "you"):
        return False
    return first in _AUX or (first in _WH and (first not in ("when", "where") or second in _AUX))


def _shape_abroad(said: list[str], line: str, asks: bool) -> int:
    asks = asks or _has(line, languages.ASKING)
    if _has(line, languages.REMEMBERING):
        return ASKS_WHAT_WAS_SAID if asks else CITES
    asks_why = " por qu" in line or not set(said).isdisjoint(languages.WHY)
    of_us = _has(line, languages.WE + languages.WE_ENDINGS)
    return CITES if (asks_why and of_us) or (asks and _has(line, languages.EARLIER)) else NO


def _shape_of_citing(said: list[str], line: str, asks: bool) -> int:
    reminds = _has(line, ASKING) and " me to " not in line
    if any(_reports_a_saying(said, at, asks) for at in range(len(said))):
        is_plain = (asks and said[0] in _WH | _AUX) or (reminds and not _WH.isdisjoint(said))
        return ASKS_WHAT_WAS_SAID if is_plain else CITES
    return CITES if reminds or said[0] == "recall" else NO


def _reports_a_saying(said: list[str], at: int, asks: bool) -> bool:
    """As in "did we ever decide", "the port I gave you", and "what is our policy"."""
    word, before, after = said[at], "".join(said[at - 1 : at]), said[at + 1 : at + 3]
    if word in _WE:
        # To "pick up" or to "tell the client" is about the code.
        says = after in (["go", "with"], ["tell", "you"]) or not _SAY.isdisjoint(after)
        if before in _PAST and says and after != ["pick", "up"]:
            return True
        # At the start of a statement, "we decided" tells and does not ask.
        return (at > 0 or asks) and not _SAID.isdisjoint(after)
    if asks and word in _RULINGS:
        # "The rule that eslint complained about" is none of ours.
        is_ours = after[:1] in ([], ["about"], ["on"], ["for"]) or not _WE.isdisjoint(said)
        return before == "our" or (is_ours and not _PAST.isdisjoint(said[:at]))
    return asks and word in ("decided", "agreed") and before in _PAST


def _refers_back(said: list[str], line: str) -> bool:
    """As in "the retry we added": after "we", any verb in the past tense."""
    verbs = (verb for word, verb in zip(said, said[1:]) if word in ("we", "weve"))
    if any(verb in _PAST or is_past_tense(verb) for verb in verbs):
        return True
    asks_why = " why we " in line and " why we need " not in line
    return asks_why or said[0] == "recap" or _has(line, RESUMING + _EARLIER)


def _asks_for_advice(said: list[str], line: str) -> bool:
    """As in "how to sort", "what should we use", and "lint fails, can you look?"."""
    proposes = any(a in _MODAL and b in _WE for a, b in zip(said[:2], said[1:3]))
    requests = _has(line, [f" {modal} you " for modal in _MODAL])
    return proposes or requests or line.startswith(_ADVICE)


def _asks_about_the_past(said: list[str], line: str) -> bool:
    """Of a question: "did we", "why do we", "why postgres", "what was", or a time gone by."""
    ours = not _WE.isdisjoint(said)
    if said[0] == "why" and (
        ours or ("not" not in said and len(said) > 1 and _AUX.isdisjoint(said))
    ):
        return True
    if not _PAST.isdisjoint(said) and (ours or said[0] in _WH | _PAST):
        return True
    return said[-1] in ("again", "before") or _has(line, _THEN)
