"""Does a prompt look back? Only the shape of its sentences is judged here, on every prompt.

About one real prompt in a hundred does, while one in four is a question of some kind. So the shape
only sets how good an answer must be before the agent is given it.
"""

from __future__ import annotations

from ..base.text import both_ends, words

# Word lists are split strings, as a formatter gives each item of a list its own line.
# ruff: noqa: SIM905

#: Nothing is searched.
NO = 0
#: Some other question. It is answered only by a record that is plainly about it.
QUESTION = 1
#: It refers to the past. A record may answer it, and so may a conversation that has all its words.
LOOKS_BACK = 2
#: It asks to be reminded, or cites what was said. It gets whatever answers it.
CITES = 3
#: It plainly asks what was said or decided, and so also hears that nothing was.
ASKS_WHAT_WAS_SAID = 4

_LEAD = (
    "so ok okay and but hey hi wait hmm um also btw pls please sorry now actually just oh".split()
)
_WH = "what whats wat wht why whyd which who whos when where wheres how howd whatd whered".split()
_PAST = "did didnt was wasnt were werent had hadnt whyd howd whatd whered".split()
_AUX = _PAST + "is isnt are arent do dont does doesnt have havent has hasnt any anything".split()
#: These open a request, or a question about what could be.
_MODAL = "can could would will should shall".split()
_ADVICE = tuple(
    " how to | how do i | how about | what if | what is a | what is an | whats a | whats the diff"
    "| any idea".split("|")
)
#: These point at what is on the screen, unless the project follows.
_HERE, _PROJECT = ("this", "these", "those", "here"), ("project", "repo", "codebase", "app")
_WE = ("we", "i", "weve", "ive")
#: Verbs of saying and deciding, as they follow "did we", and as they follow "we".
_SAY = "decide agree discuss say mention choose pick settle conclude".split()
_SAID = "decided agreed discussed said told mentioned chose chosen picked settled concluded".split()
_SAID += "rejected ruled talked gave given specified".split()
_RULING = "decision decisions policy convention rule rules stance verdict conclusion".split()
_TOOLS_HAVE_TOO = ("policy", "rule", "rules")
_BEFORE_A_TOPIC = "about on for regarding around against with re again".split()

#: Phrases that ask for something to be remembered. Their words are never its subject.
ASKING = (
    " remind me| remind us| you remember| u remember| you recall| refresh my memory| jog my memory"
    "| catch me up| cant remember| cant recall| trying to remember| i forget | ive forgotten"
    "| dig up| dig that up| the story behind| the message where| our discussion| thought we"
    "| the deal with| as i said| as i mentioned| like i said"
    "| as discussed| as agreed| the usual way| our usual"
).split("|")
#: Phrases that ask for the work as it was left.
RESUMING = (
    " left off | leave off | where were we | where we were | where we stopped | catch me up "
    "| continue from last time | what was i working on | what were we working on "
).split("|")
_EARLIER = (
    " as last time| like last time| from last time| same as before | way we did | one we used "
    "| the decision about| the decision on| earlier decision| approach from | you suggested "
    "| you said | find it | find that | look it up | look that up | from yesterday "
).split("|")
#: These look back only in a question.
_THEN = (
    " yesterday| earlier | ago | previously | originally | the original | last time | last week "
    "| last month | last session | so far | deliberate| on purpose| off the table| we allowed "
    "| have we | havent we | whats our | is our | are our | still open | things stand "
    "| happened to | how come | any reason "
).split("|")
#: "We decided" and "do you remember" in other languages.
_ABROAD = (
    "decidimos|acordamos|elegimos|dijimos|hablamos|quedamos|hicimos|te acuerdas|recuerdas|"
    "escolhemos|combinamos|falamos|decidiu|me lembr|que usamos|qual foi|qual era|avons nous|"
    "avions|a t on|on avait|on a choisi|on a dit|pourquoi on|rappelle moi|te souviens|hatten wir|"
    "wir hatten|erinnerst du|war nochmal|war noch mal|abbiamo deciso|abbiamo scelto|avevamo|"
    "ricordami|ti ricordi|hadden we|weet je nog|valde vi|przypomnij|kita putuskan|kita memilih|"
    "abbiamo detto|abbiamo parlato|valgte vi|humne"
).split("|")
#: These look back only in a question: "last time", "have we".
_ABROAD_ASKED = (
    "a gente|nosotros|letztes mal|letzte mal|haben wir|sind wir|nutzen wir|verwenden wir|"
    "hebben we|gebruiken we|lembra|verdik|jsme"
).split("|")
_ABROAD_WHY = "warum wieso waarom dlaczego neden pourquoi hvorfor varför kenapa perché".split()
_ABROAD_WE = (" wir ", " we ", " vi ", " nous ", " kita ", "amos ", "imos ", "iamo ", "imme ")
#: The cues that are not plain ASCII: "we decided", "do you remember" and "why did we".
_SCRIPTS_SURE = (
    "habíamos|recuérdame|qué usamos|qué dije|cuál era|cuál fue|você lembra|on a décid|était quoi|"
    "weißt du noch|perché abbiamo|perché usiamo|bestämde|pamiętasz|vermiştik|seçmiştik|"
    "konuşmuştuk|hatırlıyor|đã quyết định|đã chọn|решили|выбрали|напомни |договорились|"
    "договаривались|обсуждали|помнишь|вирішили|обрали|нагадай|"
    "домовились|قررنا|اخترنا|اتفقنا|החלטנו|तय किया|फैसला किया|αποφασίσαμε|为什么选|"
    "為什麼選|怎么决定|怎么定的|还记得|還記得|当初|當初|讨论过|討論過|说过|"
    "說過|我们之前|之前决定|之前说|之前讨论|来着|っけ|決めた|決めまし|決まった|選んだ|にした理由|"
    "にしたの|したんです|覚えて|話した|했었|했더라|였지|뭐였|했지|했죠|결정했|정했|기억나|지난번|"
    "on a déjà|остановились|почему выбра|何て言った|やめたの|선택했"
).split("|")
#: These look back only in a question: "last time", "have we".
_SCRIPTS_ASKED = (
    " мы | ми |говорил|просил|última vez|dernière fois|liśmy|seçtik|прошлый раз|चुना|上次|当时|"
    "之前|决定|決定|前回|以前|했나요|기억해|我们用|前に|为什么用|为什么不用|我们为什么|为什么我们"
).split("|")
#: Words that make a question without a mark.
_SCRIPTS_WH = "что как почему зачем чому 什么 怎么 哪 谁".split()
_MISTYPED = {"w": ("what", "which"), "d": ("decide", "decided"), "r": ("remember", "remind")}
_MARKS = ("?", "吗", "呢", "か", "っけ")
_ENDS = {"? ": "?\n", "! ": "\n", ". ": "\n", "？": "?\n", "؟": "?\n", "。": "\n", "！": "\n"}


def sentences(text: str) -> list[str]:
    for mark, end in _ENDS.items():
        text = text.replace(mark, end)
    return text.split("\n")


def request(text: str) -> list[str]:
    """The user's own sentences: those at the two ends of a long paste, without quoted code."""
    text = both_ends(text, 600, 600)
    found = [part for part in sentences("\n".join(text.split("```")[::2])) if part.strip()]
    return found if len(found) <= 8 else found[:4] + found[-4:]


def looks_back(text: str) -> int:
    if len(text) <= 1200 and text.count('"') % 2 == 0:
        text = "".join(text.split('"')[::2])
    return max(map(shape, request(text)), default=NO)


def shape(sentence: str) -> int:
    said = _words("".join(sentence.split('"')[::2]))
    if not said:
        return NO
    line, asks = f" {' '.join(said)} ", is_question(sentence)
    sure, only_if_asked = cues_abroad(line)
    asks_abroad = asks or any(word in line for word in _SCRIPTS_WH)
    if sure or (only_if_asked and asks_abroad) or _asks_why_abroad(said, line):
        return ASKS_WHAT_WAS_SAID if sure and asks_abroad else CITES
    reminds = any(cue in line for cue in ASKING) and " me to " not in line
    if _reports_a_saying(said, asks):
        is_plain = (asks and said[0] in _WH + _AUX) or (reminds and not set(said).isdisjoint(_WH))
        return ASKS_WHAT_WAS_SAID if is_plain else CITES
    if reminds or said[0] == "recall":
        return CITES
    if said[0] == "recap" or any(cue in line for cue in RESUMING + _EARLIER):
        return LOOKS_BACK
    if " why we " in line and " why we need " not in line:
        return LOOKS_BACK
    if not asks or _asks_for_advice(said, line):
        return NO
    if _is_about_the_past(said, line):
        return LOOKS_BACK
    points = any(a in _HERE and b not in _PROJECT for a, b in zip(said, [*said[1:], ""]))
    return NO if points else QUESTION


def is_question(sentence: str) -> bool:
    """By its mark, or by how any of its clauses opens."""
    clauses = sentence.replace(": ", ",").replace(" - ", ",").split(",")
    openings = [_words(clause)[:2] for clause in clauses]
    # ", which was faster" asks nothing.
    openings[1:] = [o for o in openings[1:] if o[:1] not in (["which"], ["who"]) or "one" in o]
    return sentence.rstrip().endswith(_MARKS) or any(map(_opens_question, openings))


def only_asks(sentence: str) -> bool:
    """Whether a sentence asks about the past, and so says nothing about it."""
    opening = sentence.partition(",")[0]
    reminds = _words(opening)[:1] in (["remind"], ["recall"], ["find"])
    asks = sentence.endswith("?") or reminds or is_question(opening)
    return asks and shape(sentence) >= LOOKS_BACK


def cues_abroad(line: str) -> tuple[list[str], list[str]]:
    """The cues of other languages in a line: the sure ones, and those that need a question."""
    sure, asked = _ABROAD, _ABROAD_ASKED
    if not line.isascii():
        sure, asked = sure + _SCRIPTS_SURE, asked + _SCRIPTS_ASKED
    return [cue for cue in sure if cue in line], [cue for cue in asked if cue in line]


def respelled(word: str) -> str:
    """A cue word for a slip of it that has its letters in another order."""
    slips = (cue for cue in _MISTYPED.get(word[:1], ()) if sorted(word) == sorted(cue))
    return next(slips, word)


def _words(sentence: str) -> list[str]:
    """Its words in lower case, without apostrophes and without a lead-in such as "ok so"."""
    said = [respelled(word) for word in words(sentence.replace("'", "").replace("’", ""))]
    while said and said[0] in _LEAD:
        del said[0]
    return said


def _opens_question(opening: list[str]) -> bool:
    first, second, *_ = *opening, "", ""
    if first in ("do", "dont", "have", "any"):
        return second in ("we", "you", "i", "u", "reason", "idea")
    if second in (*_WE, "you") and first in ("what", "how"):
        return False
    return first in _AUX or (first in _WH and (first not in ("when", "where") or second in _AUX))


def _asks_for_advice(said: list[str], line: str) -> bool:
    """As in "how to sort", "what should we use", and "lint fails, can you look?"."""
    proposes = any(a in _MODAL and b in _WE for a, b in zip(said[:2], said[1:3]))
    requests = any(f" {modal} you " in line for modal in _MODAL)
    return proposes or requests or line.startswith(_ADVICE)


def _asks_why_abroad(said: list[str], line: str) -> bool:
    why = " por qu" in line or any(word in _ABROAD_WHY for word in said)
    return why and any(we in line for we in _ABROAD_WE)


def _reports_a_saying(said: list[str], asks: bool) -> bool:
    """As in "did we ever decide", "the port I gave you", and "what is our policy"."""
    for at, word in enumerate(said):
        before, after = said[at - 1] if at else "", said[at + 1 : at + 3]
        if word in _WE and before in _PAST and _is_a_saying(after):
            return True
        # At the start of a statement, "we decided" tells and does not ask.
        if word in _WE and (at or asks) and set(after) & set(_SAID):
            return True
        if asks and word in _RULING and (before == "our" or _is_a_past_ruling(said, at)):
            return True
        if asks and word in ("decided", "agreed") and before in _PAST:
            return True
    return False


def _is_a_past_ruling(said: list[str], at: int) -> bool:
    """As in "what was the rule about emails", and not "the rule that eslint complained about"."""
    if set(said[:at]).isdisjoint(_PAST):
        return False
    following = said[at + 1 : at + 2]
    if said[at] not in _TOOLS_HAVE_TOO or not following or following[0] in _BEFORE_A_TOPIC:
        return True
    return not set(said).isdisjoint((*_WE, "our", "my", "there"))


def _is_a_saying(after: list[str]) -> bool:
    """Of the two words after "did we". To "pick up" or to "tell the client" is about the code."""
    pair = " ".join(after)
    if pair in ("go with", "tell you", "tell u", "ever tell", "already tell", "not tell"):
        return True
    return pair != "pick up" and not set(after).isdisjoint(_SAY)


def _is_about_the_past(said: list[str], line: str) -> bool:
    """Of a question: "did we", "why do we", "why postgres", "what was", or a time gone by."""
    ours = not set(said).isdisjoint(_WE)
    if said[0] in ("why", "whyd") and (ours or (len(said) > 1 and set(said).isdisjoint(_AUX))):
        return True
    if not set(said).isdisjoint(_PAST) and (ours or said[0] in _WH + _PAST):
        return True
    names_a_record = any(
        first in ("dec", "req", "les", "adr") and second.isdigit()
        for first, second in zip(said, said[1:])
    )
    return names_a_record or said[-1] in ("again", "before") or any(cue in line for cue in _THEN)
