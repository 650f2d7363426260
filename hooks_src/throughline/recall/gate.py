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
_TROUBLE = _set("fail failed failing fails crash broken break broke wrong slow just getting died")
_HERE = _TROUBLE | _set("this these here")
_OUTPUT = _set("output exit result line changed deleted modified")
_WE = _set("we i you u weve ive youve wed")
_TOLD = _set(
    "decided agreed discussed said told mentioned talked chose chosen picked settled suggested "
    "recommended proposed described asked gave concluded rejected ruled landed promised explained "
    "wanted planned opted specified noted pasted listed spoke ditched abandoned parked postponed"
)
_DONE = _set("had did tried used went fixed solved hit made dropped switched wrote found saw were")
_TELL = _set("decide agree discuss say tell mention choose pick settle suggest recommend ask want")
_RULING = _set(
    "decision decisions policy convention conventions rule rules reason reasoning rationale stance "
    "verdict agreement consensus conclusion outcome plan history standard position"
)
_THEN = _set("yesterday earlier ago previously originally already ever initially")
_WHEN = _set("time week month year night session sprint monday tuesday wednesday thursday friday")
_VAGUE = _set("bug issue thing problem error idea approach stuff discussion workaround")
_FETCH = _set("find search look pull show summarize summarise recap")
_ARCHIVE = _set("decisions decision notes history discussion conversation")
_FIND_IT = (" find it ", " find that ", " look it up ", " look that up ", " search for it ")
_RETRIEVE = ("remind", "recall", "find ", "pls re", "please re", "tell me", "dig ", "напомни")
_ADVICE = ("how do i", "how do you", "why dont we", "what if", "what do you", "whats the best")
_RECURRING = (
    " as last | like last | as before | from before | from earlier | way we did | like we did "
    "| one we used | where we were | back to what we "
).split("|")
ASKING = (
    " remind me| remind us| you remember| u remember| you recall| refresh my memory| jog my memory"
    "| catch me up| cant remember| dont remember| cant recall| dont recall| trying to remember"
    "| i forget | i forgot wh| i forgot how| ive forgotten| dig up| dig that| dig out| we leave off"
    "| we left off| things stand| we stand| how come we| the story with| the story behind"
    "| ring a bell| ring any| the message where| our discussion| our conversation| i recall"
    "| the decision about| the decision on| the decision to| thought we| the deal with| any reason"
    "| there a reason| vaguely re| we know about| i remember "
).split("|")
#: "We decided", "do you remember" and "why did we" in other languages.
ABROAD = (
    "decidimos|acordamos|elegimos|dijimos|hablamos|quedamos|habíamos|hicimos|recuérdame|"
    "te acuerdas|recuerdas|qué usamos|qué dije|cuál era|cuál fue|escolhemos|combinamos|falamos|"
    "decidiu|me lembr|você lembra|que usamos|qual foi|qual era|avons nous|avions|a t on|on avait|"
    "on a décid|on a choisi|on a dit|pourquoi on|rappelle moi|te souviens|était quoi|hatten wir|"
    "wir hatten|erinnerst du|weißt du noch|war nochmal|war noch mal|abbiamo deciso|abbiamo scelto|"
    "avevamo|perché abbiamo|perché usiamo|ricordami|ti ricordi|hadden we|weet je nog|bestämde|"
    "valde vi|przypomnij|pamiętasz|vermiştik|seçmiştik|konuşmuştuk|hatırlıyor|kita putuskan|"
    "kita memilih|đã quyết định|đã chọn|решили|выбрали|напомни |договорились|договаривались|"
    "обсуждали|помнишь|почему мы|зачем мы|вирішили|обрали|нагадай|чому ми|домовились|قررنا|اخترنا|"
    "اتفقنا|החלטנו|तय किया|फैसला किया|αποφασίσαμε|为什么选|为什么用|我们为什么|为什么我们|"
    "為什麼選|怎么决定|怎么定的|还记得|還記得|当初|當初|讨论过|討論過|说过|說過|我们之前|之前决定|"
    "之前说|之前讨论|来着|っけ|決めた|決めまし|決まった|選んだ|にした理由|にしたの|したんです|"
    "覚えて|話した|했었|했더라|였지|뭐였|했지|했죠|결정했|정했|기억나|지난번"
).split("|")
#: These look back only in a question: "last time", "have we".
ABROAD_ASKED = (
    "última vez|dernière fois|letztes mal|letzte mal|haben wir|sind wir|nutzen wir|verwenden wir|"
    "hebben we|gebruiken we|lembra|liśmy|verdik|seçtik|jsme|прошлый раз|चुना|上次|当时|之前|决定|"
    "決定|前回|以前|했나요|기억해"
).split("|")
_ABROAD_WH = _set("warum wieso welche waarom dlaczego neden что как почему")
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
    clauses = _unmarked(sentence).replace(": ", ",").replace(" - ", ",").split(",")
    openings = ([word for word in words(part) if word not in _LEAD][:2] for part in clauses)
    return sentence.rstrip().endswith(("?", "吗", "呢", "か")) or any(
        map(_opens_question, openings)
    )


def _unmarked(sentence: str) -> str:
    return sentence.replace("'", "").replace("’", "")


def _opens_question(opening: list[str]) -> bool:
    first, second, *_ = *opening, "", ""
    if first in ("do", "dont", "have", "any"):
        return second in ("we", "you", "i", "u", "reason", "idea")
    return first in _AUX or (first in _WH and (first not in ("when", "where") or second in _AUX))


def shape(sentence: str) -> int:
    said = words("".join(_unmarked(sentence).split('"')[::2]))
    while said and said[0] in _LEAD:
        del said[0]
    if not said:
        return NO
    line, has, first = f" {' '.join(said)} ", set(said), said[0]
    pairs = list(zip(said, [*said[1:], ""]))
    question = is_question(sentence)
    if any(cue in line for cue in ABROAD):
        return CLEAR
    if any(cue in line for cue in ABROAD_ASKED):
        return CLEAR if question or has & _ABROAD_WH or "什么" in line else MAYBE
    if any(cue in line for cue in ASKING) and " me to " not in line:
        return MAYBE if has & _HERE and "reason" in has else CLEAR
    if first in ("remember", "remeber", "rember", "recall"):
        return CLEAR if question or first == "recall" or pairs[0][1] in _WH | {"the"} else NO
    if any(a in ("dec", "req", "les", "adr") and b.isdigit() for a, b in pairs):
        return CLEAR if question else MAYBE
    then = bool(has & _THEN) or " other day " in line or " back then " in line
    then = then or any(a in ("last", "previous", "on") and b in _WHEN for a, b in pairs)
    verbs = {verb for at, word in enumerate(said) if word in _WE for verb in said[at + 1 : at + 3]}
    if verbs & _TOLD or (verbs & _DONE and (then or said[-1] == "before")):
        # "We decided to use pnpm" tells, and "do what you suggested" means what was just said.
        refers = question or then or ("we" in has and first != "we") or first in _FETCH
        return CLEAR if refers else MAYBE
    if question:
        return _question(said, pairs, then or said[-1] in ("again", "before"))
    pointing = any(a == "that" and _VAGUE & set(said[n : n + 4]) for n, a in enumerate(said))
    if any(cue in line for cue in _RECURRING) or (first in ("that", "same") and then):
        return CLEAR
    if first in _FETCH and (pointing or has & _ARCHIVE or line in _FIND_IT):
        return CLEAR if has & {"our", "about", "that", "it"} or first != "show" else MAYBE
    if pointing and first == "that" and has & {"again", "back"}:
        return CLEAR
    return MAYBE if pointing or ("we" in has and verbs & _DONE) else NO


def _question(said: list[str], pairs: list[tuple[str, str]], then: bool) -> int:
    has, first, opening = set(said), said[0], " ".join(said[:3])
    present, ours = bool(has & _HERE), bool(has & {"we", "our"})
    if any(a in _PAST | {"have", "havent"} and b == "we" for a, b in pairs):
        return CLEAR
    if has & _PAST and (has & (_TELL | _TOLD | _RULING) or (then and has & _WE)):
        return CLEAR
    if first in _MODAL and has & _FETCH and has & _ARCHIVE and "about" in has:
        return CLEAR
    if has & _MODAL or opening.startswith(_ADVICE):
        return MAYBE if (has & _RULING or then) and ours else NO
    if any(a in _RULING and b in ("on", "behind", "about") for a, b in pairs):
        return CLEAR
    if ours and (has & _RULING or has & {"why", "y", "still"}) and not has & _TROUBLE:
        return CLEAR
    if first in ("why", "y") and 1 < len(said) < 7 and not has & (_AUX | _TROUBLE):
        return CLEAR
    if present:
        return NO if not then else CLEAR if has & {"come", "happened", "same", "seen"} else MAYBE
    if has & _PAST and len(said) > 2 and (first in _WH | _PAST - {"did", "was"} or "there" in has):
        return MAYBE if has & _OUTPUT or opening.startswith("how many") else CLEAR
    return CLEAR if has & _TOLD or (said[-1] == "again" and first in _WH) else MAYBE
