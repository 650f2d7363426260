"""Does a prompt look back? Only the shape of its sentences is judged here, on every prompt."""

from __future__ import annotations

from ..base.text import words

#: MAYBE is answered only if the memory answers it well; CLEAR also hears that nothing matched.
NO, MAYBE, CLEAR = 0, 1, 2


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_LEAD = _set("so ok okay and but hey hi wait hmm um also btw pls please sorry now actually just oh")
_WH = _set("what whats wat wht why whyd y which who whos when where wheres how howd whatd whered")
_PAST = _set("did didnt was wasnt were werent had hadnt whyd howd whatd whered happened")
_AUX = _PAST | _set("is isnt are arent do dont does doesnt have havent has hasnt any anything")
_MODAL = _set("should can could would will shall cant wont")
_HERE = _set("this these here fail failed failing fails crash broken break broke wrong slow just")
TOLD = _set(
    "decided agreed discussed said told mentioned talked chose chosen picked settled suggested "
    "recommended proposed described asked gave concluded rejected ruled landed promised explained "
    "wanted planned opted specified noted pasted listed spoke ditched abandoned"
)
_DONE = _set("had did tried used went fixed solved hit made dropped switched wrote found saw were")
TELL = _set("decide agree discuss say tell mention choose pick settle suggest recommend propose")
RULING = _set(
    "decision decisions policy convention conventions rule rules reason reasoning rationale stance "
    "verdict agreement consensus conclusion outcome plan history"
)
_THEN = _set("yesterday earlier ago previously originally already ever initially")
_WHEN = _set("time week month year night session sprint monday tuesday wednesday thursday friday")
_WE = _set("we i you u weve ive youve wed")
VAGUE = _set("bug issue thing problem error idea approach fix one stuff discussion workaround")
_FIND_IT = (" find it ", " find that ", " look it up ", " look that up ", " search for it ")
_RETRIEVE = ("remind", "recall", "find ", "pls re", "please re", "tell me", "dig ", "напомни")
_ASKING = (
    "remind me|remind us|you remember|u remember|you recall|refresh my memory|jog my memory|"
    "catch me up|cant remember|dont remember|cant recall|dont recall|trying to remember|i forget|"
    "i forgot wh|i forgot how|ive forgotten|dig up|dig that|dig out|we leave off|we left off|"
    "things stand|we stand|how come we|the story with|the story behind|ring a bell|ring any|"
    "the message where|my message|our discussion|our conversation|our chat|the decision about|"
    "the decision on|the decision to|supposed to be|thought we|your memory|the deal with|any reason|"
    "there a reason"
).split("|")
#: "We decided", "do you remember", "why did we" and "last time" in other languages.
ABROAD = (
    "decidimos|acordamos|elegimos|dijimos|hablamos|quedamos|habíamos|hicimos|recuérdame|te acuerdas|"
    "recuerdas|qué usamos|qué dije|cuál era|cuál fue|la última vez|escolhemos|combinamos|falamos|"
    "decidiu|me lembr|lembra d|você lembra|que usamos|qual foi|qual era|avons nous|avions|a t on|"
    "on avait|on a décid|on a choisi|on a dit|pourquoi on|rappelle moi|te souviens|dernière fois|"
    "était quoi|haben wir|hatten wir|wir hatten|sind wir|nutzen wir|verwenden wir|erinnerst du|"
    "weißt du noch|war nochmal|war noch mal|letztes mal|letzte mal|abbiamo deciso|abbiamo scelto|"
    "avevamo|perché abbiamo|perché usiamo|ricordami|ti ricordi|hebben we|hadden we|weet je nog|"
    "bestämde|valde vi|liśmy|przypomnij|pamiętasz|vermiştik|verdik|seçtik|seçmiştik|konuşmuştuk|"
    "hatırlıyor|kita putuskan|kita memilih|đã quyết định|đã chọn|jsme se|решили|выбрали|напомни|"
    "договорились|договаривались|обсуждали|помнишь|почему мы|зачем мы|прошлый раз|вирішили|обрали|"
    "нагадай|чому ми|домовились|قررنا|اخترنا|اتفقنا|החלטנו|तय किया|चुना|फैसला किया|αποφασίσαμε|"
    "为什么选|为什么用|我们为什么|为什么我们|為什麼選|决定了|決定了|怎么决定|怎么定的|决定的|还记得|還記得|"
    "上次|当初|當初|当时|讨论过|討論過|说过|說過|我们之前|之前决定|之前说|之前讨论|来着|っけ|決めた|"
    "決めまし|決まった|選んだ|にした理由|にしたの|したんです|前回|覚えて|話した|했었|했더라|였지|뭐였|"
    "했지|했죠|했나요|결정했|정했|기억나|기억해|지난번"
).split("|")
_ENDS = {"? ": "?\n", "! ": "\n", ". ": "\n", "？": "?\n", "؟": "?\n", "。": "\n", "！": "\n"}


def sentences(text: str) -> list[str]:
    for mark, end in _ENDS.items():
        text = text.replace(mark, end)
    return text.split("\n")


def request(text: str) -> list[str]:
    """The user's own sentences: those at the two ends of a long paste, without quoted code."""
    text = text if len(text) <= 1200 else f"{text[:600]}\n{text[-600:]}"
    found = [part for part in sentences("\n".join(text.split("```")[::2])) if part.strip()]
    return found if len(found) <= 8 else found[:4] + found[-4:]


def looks_back(text: str) -> int:
    return max(map(shape, request(text)), default=NO)


def only_asks(sentence: str) -> bool:
    """Whether a sentence asks about the past, and so says nothing about it."""
    if not (is_question(sentence) or sentence.lower().lstrip().startswith(_RETRIEVE)):
        return False
    return shape(sentence) == CLEAR


def is_question(sentence: str) -> bool:
    """By its mark, or by how any of its clauses opens."""
    clauses = sentence.replace("'", "").replace(": ", ",").replace(" - ", ",").split(",")
    openings = ([word for word in words(part) if word not in _LEAD][:2] for part in clauses)
    return sentence.rstrip().endswith("?") or any(map(_opens_question, openings))


def _opens_question(opening: list[str]) -> bool:
    first, second, *_ = *opening, "", ""
    if first in ("do", "dont", "have", "any"):
        return second in ("we", "you", "i", "u", "reason", "idea")
    return first in _AUX or (first in _WH and (first not in ("when", "where") or second in _AUX))


def shape(sentence: str) -> int:
    said = words("".join(sentence.replace("'", "").replace("’", "").split('"')[::2]))
    while said and said[0] in _LEAD:
        del said[0]
    if not said:
        return NO
    line, has, first = f" {' '.join(said)} ", set(said), said[0]
    pairs = list(zip(said, [*said[1:], ""]))
    question = is_question(sentence)
    if any(cue in line for cue in ABROAD):
        return CLEAR
    if any(f" {cue}" in line for cue in _ASKING) and " me to " not in line:
        return MAYBE if has & _HERE and "reason" in has else CLEAR
    if first[:4] in ("reme", "reca") and sorted(first) in (sorted("remember"), sorted("remeber")):
        return CLEAR if question or pairs[0][1] in _WH | {"the"} else NO
    if first == "recall" or any(
        a in ("dec", "req", "les", "adr") and b.isdigit() for a, b in pairs
    ):
        return CLEAR if question or first == "recall" else MAYBE
    then = bool(has & _THEN) or " other day " in line or " back then " in line
    then = then or any(a in ("last", "previous", "on") and b in _WHEN for a, b in pairs)
    verbs = {verb for at, word in enumerate(said) if word in _WE for verb in said[at + 1 : at + 3]}
    if verbs & TOLD or (verbs & _DONE and (then or said[-1] == "before")):
        # "We decided to use pnpm" tells; "the format we decided on" refers.
        return CLEAR if question or then or first not in _WE else MAYBE
    if question:
        return _question(said, pairs, then or said[-1] in ("again", "before"))
    recurring = (" as last ", " like last ", " as before ", " from before ", " from earlier ")
    if any(cue in line for cue in recurring) or (then and has & {"that", "same", "those"}):
        return CLEAR
    pointing = any(a == "that" and b in VAGUE for a, b in pairs) or line in _FIND_IT
    return MAYBE if pointing or (then and "from" in has) or verbs & _DONE else NO


def _question(said: list[str], pairs: list[tuple[str, str]], then: bool) -> int:
    has, first = set(said), said[0]
    present = bool(has & _HERE)
    if any(a in _PAST | {"have", "havent"} and b == "we" for a, b in pairs):
        return CLEAR
    if has & _PAST and (then or has & TELL or has & TOLD or has & RULING):
        return CLEAR
    if has & _MODAL or " ".join(said[:3]) in (
        "how do i",
        "how do you",
        "why dont we",
        "what if we",
    ):
        return MAYBE if has & RULING or then else NO
    if has & RULING and has & {"our", "we", "on", "behind", "about", "for"} and not present:
        return CLEAR
    if first in ("why", "y") and (has & {"we", "our"} or (len(said) < 7 and not has & _AUX)):
        return CLEAR if len(said) > 1 and not has & (_HERE - {"this", "here"}) else MAYBE
    if present:
        return MAYBE if then else NO
    if has & _PAST and (first in _WH or first in ("wasnt", "werent", "didnt") or "there" in has):
        return CLEAR
    return CLEAR if has & TOLD or (said[-1] == "again" and first in _WH) else MAYBE
