"""Does a prompt look back? Only the shape of its sentences is judged here, on every prompt."""

from __future__ import annotations

from ..base.text import words

#: MAYBE is answered only if the memory answers it well; CLEAR also hears that nothing matched.
NO, MAYBE, CLEAR = 0, 1, 2


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_LEAD = _set("so ok okay and but hey hi wait hmm um also btw pls please sorry now actually just oh")
_WH = _set(
    "what whats wat wht why whyd y whatever which who whos when where wheres how howd whatd whered"
)
_PAST = _set("did didnt was wasnt were werent had hadnt whyd howd whatd whered happened")
_AUX = _PAST | _set("is isnt are arent do dont does doesnt have havent has hasnt any anything")
_MODAL = _set("should can could would will shall cant wont")
_TROUBLE = _set(
    "fail failed failing fails crash crashes crashing broken break broke wrong slow getting died "
    "blank empty undefined null missing hang hangs hanging working throw throws throwing red stuck"
)
_HERE = _set("this these just")
_BEING = _set("is are be get gets the a an it not")
_PROJECT = _set("project repo repository codebase app product team morning week month year")
_HABIT = _set("using use going on call name handle handling normally usually always")
_WANTS = _set("need next now")
_OUTPUT = _set("output exit line")
_WE = _set("we i you u weve ive youve wed")
_TOLD = _set(
    "decided agreed discussed said told mentioned talked chose chosen picked settled suggested "
    "recommended proposed described asked gave concluded rejected ruled landed promised explained "
    "wanted planned opted specified noted pasted listed spoke ditched abandoned parked postponed"
)
_DONE = _set(
    "had did tried used went fixed solved hit made dropped switched wrote found saw were won got "
    "took kept left came built ran thought"
)
_TELL = _set("decide agree discuss say tell mention choose pick settle suggest recommend ask want")
_RULING = _set(
    "decision policy convention conventions rule rules reason reasoning rationale stance verdict "
    "agreement consensus conclusion outcome plan story requirements history background thinking"
)
_THEN = _set("yesterday yesterdays earlier ago previously originally already ever initially")
_WHEN = _set(
    "time week weeks month year night session sprint draft attempt monday tuesday wednesday "
    "thursday friday morning"
)
_BEFORE = _set("last previous on first this")
_VAGUE = _set("bug issue thing problem error idea approach stuff discussion workaround")
_FETCH = _set("find search look pull show summarize summarise recap give list check tell review")
_ARCHIVE = _set("decisions notes discussion conversation recap lessons gotcha gotchas")
_FIND_IT = (" find it ", " find that ", " look it up ", " look that up ", " search for it ")
_RETRIEVE = ("remind", "recall", "find ", "pls re", "please re", "tell me", "dig ", "напомни")
_ADVICE = (" how do i ", " how do you ", " why dont we ", " what if ", " whats the best ")
_JUST_NOW = tuple(" did you | did it | did that | did the | how many | why isnt ".split("|"))
_SETTLED = (
    " deliberate| intentional| on purpose| by design| off the table| on the table| we allowed"
    "| i allowed| still open| still the plan| still stand| still true| supposed to be| ruled out"
    "| the status of| the latest on| the original | ever get| before in| up before"
    "| this before| the thing about"
).split("|")
_RECURRING = (
    " as last | like last | as before | from before | from earlier | way we did | like we did "
    "| one we used | where we were | back to what we "
    "| same trick | same fix | same approach | bring back the "
).split("|")
ASKING = (
    " remind me| remind us| you remember| u remember| you recall| refresh my memory| jog my memory"
    "| catch me up| cant remember| dont remember| cant recall| dont recall| trying to remember"
    "| i forget | i forgot wh| i forgot how| ive forgotten| dig up| dig that| dig out| we leave off"
    "| we left off| things stand| we stand| how come we| the story with| the story behind"
    "| ring a bell| ring any| the message where| our discussion| our conversation| i recall"
    "| the decision about| the decision on| the decision to| thought we| the deal with| any reason"
    "| there a reason| vaguely re| we know about| i remember | as i said| as i mentioned"
    "| like i said| i told you| i already told| i already said| my exact| the exact word"
    "| the exact phras| as discussed| as agreed| the usual way| our usual"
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
    " мы | ми |говорил|просил|a gente|nosotros|última vez|"
    "dernière fois|letztes mal|letzte mal|haben wir|sind wir|nutzen wir|verwenden wir|"
    "hebben we|gebruiken we|lembra|liśmy|verdik|seçtik|jsme|прошлый раз|चुना|上次|当时|之前|决定|"
    "決定|前回|以前|했나요|기억해"
).split("|")
_ABROAD_WH = "warum wieso welche waarom dlaczego neden что как почему 什么 怎么 哪 谁".split()
_MARKS = ("?", " right", "吗", "呢", "か")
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
    if len(text) <= 1200 and text.count('"') % 2 == 0:
        text = "".join(text.split('"')[::2])
    return max(map(shape, request(text)), default=NO)


def only_asks(sentence: str) -> bool:
    """Whether a sentence asks about the past, and so says nothing about it."""
    opening = sentence.partition(",")[0]
    asks = sentence.endswith("?") or opening.lower().lstrip().startswith(_RETRIEVE)
    return (asks or is_question(opening)) and shape(sentence) == CLEAR


def is_question(sentence: str) -> bool:
    """By its mark, or by how any of its clauses opens."""
    clauses = _unmarked(sentence).replace(": ", ",").replace(" - ", ",").split(",")
    openings = [[word for word in words(part) if word not in _LEAD][:2] for part in clauses]
    # ", which was faster" asks nothing.
    openings[1:] = [o for o in openings[1:] if o[:1] not in (["which"], ["who"]) or "one" in o]
    return sentence.rstrip().endswith(_MARKS) or any(map(_opens_question, openings))


def _unmarked(sentence: str) -> str:
    return sentence.replace("'", "").replace("’", "")


def _opens_question(opening: list[str]) -> bool:
    first, second, *_ = *opening, "", ""
    if first in ("do", "dont", "have", "any"):
        return second in ("we", "you", "i", "u", "reason", "idea")
    if second in _WE and first in ("what", "how", "whatever"):
        return False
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
        return CLEAR if question or any(word in line for word in _ABROAD_WH) else MAYBE
    if any(cue in line for cue in ASKING) and " me to " not in line:
        return MAYBE if has & _HERE and "reason" in has else CLEAR
    if first in ("remember", "remeber", "rember", "recall"):
        return CLEAR if question or first == "recall" or pairs[0][1] in _WH else NO
    if any(a in ("dec", "req", "les", "adr") and b.isdigit() for a, b in pairs):
        return CLEAR if question else MAYBE
    then = bool(has & _THEN) or said[-1] in ("again", "before") or " other day " in line
    then = then or any(a in _BEFORE and b in _WHEN for a, b in pairs)
    pointing = any(a == "that" and _VAGUE & set(said[n : n + 4]) for n, a in enumerate(said))
    if question:
        if any(cue in line for cue in _SETTLED):
            return CLEAR
        weight = _pastness(said, pairs, line) + 1.5 * then + pointing
        return CLEAR if weight >= 2 else MAYBE if weight >= 0 else NO
    verbs = {verb for at, word in enumerate(said) if word in _WE for verb in said[at + 1 : at + 4]}
    if verbs & _TOLD or (verbs & _DONE and then and not line.startswith(" i already ")):
        # "We decided to use pnpm" tells, and "do what you suggested" means what was just said.
        refers = then or first in _FETCH or ("we" in has and first != "we")
        return CLEAR if refers else MAYBE
    if any(cue in line for cue in _RECURRING) or (first in ("that", "same", "pick") and then):
        return CLEAR
    if first in _FETCH and (pointing or has & _ARCHIVE or "again" in has or line in _FIND_IT):
        return MAYBE if has & _HERE else CLEAR
    return MAYBE if pointing or ("we" in has and verbs & _DONE) or (then and "from" in has) else NO


def _pastness(said: list[str], pairs: list[tuple[str, str]], line: str) -> float:
    """What speaks for a question being about the project's past, less what speaks against."""
    has, first = set(said), said[0]
    tense = has & _PAST or any(a in ("have", "havent") and b == "we" for a, b in pairs)
    bygone = any(b in _DONE or (b.endswith("ed") and a not in _BEING) for a, b in pairs)
    why = bool(has & {"why", "y"}) or " how come " in line
    ours = bool(has & {"we", "our", "weve", "us"})
    signs = (
        (2, tense),
        (1.5 if first in _WH else 1, bygone and not tense),
        (2, has & _TOLD or (tense and has & _TELL)),
        (1.5, has & (_RULING | _ARCHIVE)),
        (0.5, any(a in _RULING and b in ("on", "for", "behind", "about") for a, b in pairs)),
        (1.5 if tense else 1, ours),
        (0.5, has & {"my", "still"} or (tense and "i" in has)),
        (1.5, why),
        (0.5, why and (has & {"the", "there", "theres"} or not has & _AUX)),
        (
            1,
            first in ("isnt", "arent", "dont", "any", "anything", "who") and len(said) > 2,
        ),
        (1, ours and has & _HABIT),
        (-1, why and not (ours or tense) and any(word.endswith("ing") for word in said[3:])),
        # "This project" points at nothing on the screen.
        (-1, any(a in _HERE and b not in _PROJECT for a, b in pairs)),
        (-1.5, has & _TROUBLE and not (tense and ours)),
        (-2, first in _MODAL or (not tense and has & _MODAL) or line.startswith(_ADVICE)),
        (-1, has & _OUTPUT or line.startswith(_JUST_NOW) or (has & _WANTS and not tense)),
    )
    return sum(weight for weight, present in signs if present)
