"""Does a prompt look back? Only the shape of its sentences is judged here, on every prompt."""

from __future__ import annotations

from ..base.text import words

# Word lists are split strings, as a formatter gives each item of a list its own line.
# ruff: noqa: SIM905


#: MAYBE is answered only if the memory answers it well; CLEAR also hears that nothing matched.
NO, MAYBE, CLEAR = 0, 1, 2


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_LEAD = _set("so ok okay and but hey hi wait hmm um also btw pls please sorry now actually just oh")
_WH = _set(
    "what whats wat wht why whyd y wy whatever which who whos when where wheres how howd whatd "
    "whered"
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
    "established wanted planned opted specified noted pasted listed spoke ditched abandoned "
    "parked postponed"
)
_DONE = _set(
    "had did done tried used went fixed solved hit made dropped switched wrote found saw were won "
    "got took kept left came built ran thought"
)
_TELL = _set("decide agree discuss say tell mention choose pick settle suggest recommend ask want")
_RULING = _set(
    "decision policy convention conventions rule rules reason reasoning rationale stance verdict "
    "agreement consensus conclusion outcome plan story requirements history background thinking"
)
_THEN = _set("yesterday yesterdays earlier ago previously originally already ever initially")
_WHEN = _set("time week weeks month year night session sprint draft attempt morning design version")
_BEFORE = _set("last previous on first this")
_VAGUE = _set("bug issue thing problem error idea approach stuff discussion workaround")
_FETCH = _set("find search look pull show summarize summarise recap give list check tell review")
_ARCHIVE = _set("decisions notes discussion conversation recap lessons gotcha gotchas adrs chats")
_FORMER = _set("past earlier previous prior original")
_EVENTS = _set("decision attempt attempts incidents goal plan instructions failures mistakes")
_DAYS = _set("monday tuesday wednesday thursday friday")
_RESUME = _set("that same pick go continue")
_FIND_IT = (" find it ", " find that ", " look it up ", " look that up ", " search for it ")
_RETRIEVE = ("remind", "recall", "find ", "pls re", "please re", "tell me", "dig ", "напомни")
_ADVICE = tuple(
    " how do i | how do you | how to | why dont we | why do i | why am i | what if "
    "| whats the best | what is a | what is an | whats a | whats the diff"
    "| what is the diff".split("|")
)
_BYGONE = (" while back ", " other day ", " so far ", " in the end ", " back when ", " some point ")
_JUST_NOW = tuple(
    " did you | did it | did that | did the | what did that | was that | how many "
    "| why isnt ".split("|")
)
_SETTLED = (
    " deliberate| intentional| on purpose| by design| off the table| on the table| we allowed"
    "| i allowed| still open| still the plan| still stand| still true| supposed to be| ruled out"
    "| the status of| the latest on| the original | ever get| before in| up before"
    "| this before| the thing about"
).split("|")
_RECURRING = (
    " as last | like last | as before | from before | from earlier | way we did | like we did "
    "| one we used | where we were | back to what we | from last time | plan from "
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
_ABROAD_WHY = _set("warum wieso waarom dlaczego neden pourquoi hvorfor varför miksi kenapa perché")
_ABROAD_WE = (" wir ", " we ", " vi ", " nous ", " kita ", "amos ", "imos ", "iamo ", "imme ")
#: The cues that are not plain ASCII: "we decided", "do you remember" and "why did we".
_SCRIPTS_SURE = (
    "habíamos|recuérdame|qué usamos|qué dije|cuál era|cuál fue|você lembra|on a décid|était quoi|"
    "weißt du noch|perché abbiamo|perché usiamo|bestämde|pamiętasz|vermiştik|seçmiştik|"
    "konuşmuştuk|hatırlıyor|đã quyết định|đã chọn|решили|выбрали|напомни |договорились|"
    "договаривались|обсуждали|помнишь|почему мы|зачем мы|вирішили|обрали|нагадай|чому ми|"
    "домовились|قررنا|اخترنا|اتفقنا|החלטנו|तय किया|फैसला किया|αποφασίσαμε|为什么选|为什么用|"
    "我们为什么|为什么我们|為什麼選|怎么决定|怎么定的|还记得|還記得|当初|當初|讨论过|討論過|说过|"
    "說過|我们之前|之前决定|之前说|之前讨论|来着|っけ|決めた|決めまし|決まった|選んだ|にした理由|"
    "にしたの|したんです|覚えて|話した|했었|했더라|였지|뭐였|했지|했죠|결정했|정했|기억나|지난번|"
    "on a déjà|为什么不用|остановились|почему выбра|何て言った|やめたの|선택했"
).split("|")
#: These look back only in a question: "last time", "have we".
_SCRIPTS_ASKED = (
    " мы | ми |говорил|просил|última vez|dernière fois|liśmy|seçtik|прошлый раз|चुना|上次|当时|"
    "之前|决定|決定|前回|以前|했나요|기억해|我们用|前に"
).split("|")
#: Words that make a question without a mark, and words that turn one to the future.
_SCRIPTS_WH = "что как почему 什么 怎么 哪 谁".split()
_SCRIPTS_MODAL = "можем можно должны будем 应该 可以 需要".split()
_MISTYPED = {
    "w": ("what", "why", "which"),
    "d": ("did", "decide", "decided", "decision", "discussed"),
    "r": ("remember", "remind"),
}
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
    first, second, *_ = *map(respelled, opening), "", ""
    if first in ("do", "dont", "have", "any"):
        return second in ("we", "you", "i", "u", "reason", "idea") or second in _ARCHIVE
    if second in _WE and first in ("what", "how", "whatever"):
        return False
    return first in _AUX or (first in _WH and (first not in ("when", "where") or second in _AUX))


def cues_abroad(line: str) -> tuple[list[str], list[str]]:
    """The cues of other languages in a line: the sure ones, and those that need a question."""
    sure, asked = _ABROAD, _ABROAD_ASKED
    if not line.isascii():
        sure, asked = sure + _SCRIPTS_SURE, asked + _SCRIPTS_ASKED
    return [cue for cue in sure if cue in line], [cue for cue in asked if cue in line]


def _abroad(line: str, has: set[str], question: bool) -> int:
    sure, asked = cues_abroad(line)
    why = has & _ABROAD_WHY or " por qu" in line
    if sure or (why and (asked or any(we in line for we in _ABROAD_WE))):
        return CLEAR
    if not asked:
        return NO
    question = question or "welche" in has or any(word in line for word in _SCRIPTS_WH)
    return CLEAR if question and not any(word in line for word in _SCRIPTS_MODAL) else MAYBE


def respelled(word: str) -> str:
    """A cue word for a slip of it: a letter left out, or its letters in another order."""
    for cue in _MISTYPED.get(word[:1], ()):
        if len(word) == len(cue) and sorted(word) == sorted(cue):
            return cue
        shorter = 4 < len(word) == len(cue) - 1 and word[-1] == cue[-1]
        if shorter and any(cue[:at] + cue[at + 1 :] == word for at in range(len(word))):
            return cue
    return word


def shape(sentence: str) -> int:
    said = [*map(respelled, words("".join(_unmarked(sentence).split('"')[::2])))]
    while said and said[0] in _LEAD:
        del said[0]
    if not said:
        return NO
    line, has, first = f" {' '.join(said)} ", set(said), said[0]
    pairs = list(zip(said, [*said[1:], ""]))
    question = is_question(sentence)
    if abroad := _abroad(line, has, question):
        return abroad
    if any(cue in line for cue in ASKING) and " me to " not in line:
        return MAYBE if has & _HERE and "reason" in has else CLEAR
    if first in ("remember", "rember", "recall"):
        return CLEAR if question or first == "recall" or pairs[0][1] in _WH else NO
    if any(a in ("dec", "req", "les", "adr") and b.isdigit() for a, b in pairs):
        return CLEAR if question else MAYBE
    then = bool(has & _THEN) or said[-1] in ("again", "before") or any(c in line for c in _BYGONE)
    then = then or any(a in _BEFORE and b in _WHEN for a, b in pairs)
    then = then or any(b in _DAYS and (a in _BEFORE or a == "from") for a, b in pairs)
    if any(_names_the_past(a, b) for a, b in pairs) and not has & _TROUBLE:
        return CLEAR
    if _reports(said):
        return CLEAR
    pointing = any(a == "that" and _VAGUE & set(said[n : n + 4]) for n, a in enumerate(said))
    if question:
        if any(cue in line for cue in _SETTLED):
            return CLEAR
        weight = _pastness(said, pairs, line) + 1.5 * then + pointing
        return CLEAR if weight >= 2 else MAYBE if weight >= 0 else NO
    verbs = {verb for at, word in enumerate(said) if word in _WE for verb in said[at + 1 : at + 4]}
    if verbs & _TOLD or (any(map(_is_past, verbs)) and then and not line.startswith(" i already ")):
        # "We decided to use pnpm" tells, and "do what you suggested" means what was just said.
        refers = then or has & _FETCH or (first not in _WE and has & {"we", "weve", "i"})
        return CLEAR if refers else MAYBE
    if any(cue in line for cue in _RECURRING) or (first in _RESUME and then):
        return CLEAR
    if first in _FETCH and (pointing or has & _ARCHIVE or "again" in has or line in _FIND_IT):
        return MAYBE if has & _HERE else CLEAR
    return MAYBE if pointing or ("we" in has and verbs & _DONE) or (then and "from" in has) else NO


def _is_past(word: str) -> bool:
    return word in _DONE or word in _TOLD or (word.endswith("ed") and not word.endswith("eed"))


def _names_the_past(first: str, second: str) -> bool:
    """As in "our ADRs" and "previous attempts"."""
    former = first in _FORMER
    return (second in _ARCHIVE and (former or first == "our")) or (former and second in _EVENTS)


def _reports(said: list[str]) -> bool:
    """Whether it holds a question in reported form: "explain why we use pnpm"."""
    return any(
        (lead in ("why", "reason") and verb not in _MODAL | _WANTS | _TROUBLE and verb != "are")
        or (lead in ("where", "how", "when", "whether") and _is_past(verb) and said[0] in _FETCH)
        for lead, who, verb in zip(said, said[1:], said[2:])
        if who == "we"
    )


def _pastness(said: list[str], pairs: list[tuple[str, str]], line: str) -> float:
    """What speaks for a question being about the project's past, less what speaks against."""
    has, first = set(said), said[0]
    tense = has & _PAST or any(a in ("have", "havent") and b == "we" for a, b in pairs)
    bygone = any(b in _DONE or (_is_past(b) and a not in _BEING) for a, b in pairs)
    bygone = bygone or bool(has & {"seen", "been"})
    why = bool(has & {"why", "y", "wy"}) or " how come " in line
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
        (1, (ours or has & _PROJECT) and has & _HABIT),
        (1, line.startswith((" whats our ", " what is our ", " what are our "))),
        (-1, why and not (ours or tense) and any(word.endswith("ing") for word in said[3:])),
        # "This project" points at nothing on the screen.
        (-1, any(a in _HERE and b not in _PROJECT for a, b in pairs)),
        (-1.5, has & _TROUBLE and not (tense and ours)),
        (-0.5, has & _TROUBLE and " did the " in line),
        (-2, first in _MODAL or (not tense and has & _MODAL) or line.startswith(_ADVICE)),
        (-1, has & _OUTPUT or line.startswith(_JUST_NOW) or (has & _WANTS and not tense)),
    )
    return sum(weight for weight, present in signs if present)
