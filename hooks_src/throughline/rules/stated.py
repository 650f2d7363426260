"""Telling from its words that a message asks to remember something, or may state a rule.

Cue words are right about one time in ten, so nothing here records a rule. They only decide when
the agent, who can tell, is worth asking.
"""

from __future__ import annotations

from .. import clients
from ..base.text import both_ends
from ..base.wording import Wording
from ..base.words import own_words, sentences, words

_READ_AT_EACH_END = 2000
_MOST_REQUESTS = 12
#: Where a sentence goes on to a second rule. "Use pnpm and never npm" is one.
_NEXT_RULE = r"(?i)(?:; |,? and )(?=(?:always|never|don.?t|do not) \S+ \S)"
#: In words. A request as short as "Remember this." points at the sentences beside it.
_LONGEST_RULE, _LONGEST_POINTER = 70, 4

_FROM_NOW_ON = (
    "from now on|from here on|from this point on|in all future|for all future|ab jetzt|ab sofort|"
    "a partir de ahora|de ahora en adelante|partir de maintenant|d\xe9sormais|a partir de agora"
)
_KEEP_THIS = (
    "remember this|remember that|remember to always|remember to never|remember never|"
    "remember always|remember for|remember we|remember i|memorize|memorise|never forget|"
    "always remember|make a note that|make a note of this|make this a rule|make that a rule|"
    "make it a rule|new rule|save this to memory|add this to your memory|keep this in mind for"
)
_ASKING = "can you|could you|can we|could we|would you|will you"
_LASTING = (
    "going forward|moving forward|as a rule|general rule|rule of thumb|for the future|for future|"
    "future sessions|at all times|under no circumstances|no matter what|keep in mind|we prefer|"
    "our convention|our policy|i prefer|i always|i never|we don t use|we do not use|we explicitly|"
    "in this project|not allowed|is never|are never|should always|should never|must always|"
    "must never|we always|we never|and always|and never|to always|to never|i don t want you|"
    "i d prefer|i would prefer|i d rather|to avoid using|want to avoid|you avoid|very important|"
    "as much as possible|where possible|whenever possible|make sure you|you must|you should"
)
#: These set a habit only at the start of a clause.
_HABIT = (
    "always|never|remember|only ever|only use|prefer|avoid|no more|stop using|stop adding|we use|"
    "we only|in general|in the future|in future|next time|whenever|every time|each time|any time|"
    "anytime|before you|when you|be sure to|by default|don t|dont|do not"
)
_SAID_BEFORE = (
    "i told you|i ve told you|i already told|i said|you keep|you forgot|you always|you never"
)
#: These complain in the form of a question, and so may well restate a rule.
_REPROACHES = "how many times|why did you|why didn t you|why are you|are you still|didn t i"
#: "Don't write code" asks for talk first, and sets no rule.
_ONE_OFF = "yet|for now|this time|right now|just this once|never mind|write code|write any code"
_PROMISES = (
    "i ll remember|i will remember|ll keep that in mind|ll keep this in mind|ll keep it in mind|"
    "will keep that in mind|will keep this in mind|i won t forget|noted for future|"
    "noted for the future|noted for next time|will remember that|i won t do that again"
)
_LATER = f"{_FROM_NOW_ON}|going forward|moving forward|in future|in the future"


def requests(message: str) -> list[str]:
    """If a message plainly asks to remember something: each rule in it, in the user's words."""
    said, meant = _sentences(message), []
    for at, sentence in enumerate(said):
        if not _asks_to_remember(sentence):
            continue
        if sentence.text.endswith(":"):
            meant += said[at + 1 :] or [sentence]
        elif len(sentence.words) <= _LONGEST_POINTER:
            meant.append(Wording(" ".join(each.text for each in said[max(0, at - 1) : at + 2])))
        else:
            meant.append(sentence)
    if not meant:
        return []
    import re

    texts = [each.text for each in meant]
    texts += [rule for rule in likely_rules(message) if not any(rule in text for text in texts)]
    return [rule for text in texts[:_MOST_REQUESTS] for rule in re.split(_NEXT_RULE, text)]


def likely_rules(message: str) -> list[str]:
    """The sentences that may state a rule."""
    return [sentence.text for sentence in _sentences(message) if _may_state_rule(sentence)]


def promises_to_remember(closing: str) -> bool:
    whole = Wording(both_ends(closing, _READ_AT_EACH_END, _READ_AT_EACH_END))
    # Few messages come near a promise, and only those are taken apart.
    if not whole.has(f"{_PROMISES}|{_LATER}"):
        return False
    return any(
        each.has(_PROMISES) or (each.has("i ll|i will|i won t") and each.has(_LATER))
        for each in _sentences(closing)
        if not each.text.endswith("?")
    )


def _sentences(text: str) -> list[Wording]:
    """Without code, and lines that are quoted or pasted."""
    found = sentences(own_words(both_ends(text, _READ_AT_EACH_END, _READ_AT_EACH_END)))
    return [Wording(sentence) for sentence in found if not sentence.startswith(("+", "|", "//"))]


def _is_question(sentence: Wording) -> bool:
    return sentence.text.endswith("?") and not sentence.opens_with(_ASKING)


def _asks_to_remember(sentence: Wording) -> bool:
    if _is_question(sentence) or sentence.has(_ONE_OFF):
        return False
    if sentence.text.lower().removeprefix("please ").startswith(("remember:", "remember,")):
        return True
    if sentence.opens_with(_ASKING) or sentence.has("want you to|need you to"):
        return sentence.has(f"{_FROM_NOW_ON}|remember that|remember this")
    return sentence.has(_FROM_NOW_ON) or sentence.opens_with(_KEEP_THIS)


def _may_state_rule(sentence: Wording) -> bool:
    if len(sentence.words) > _LONGEST_RULE or sentence.has(_ONE_OFF):
        return False
    # "What did I tell you never to do?" has the words of a rule, and is none.
    if sentence.opens_with("what|which|remind me|tell me what|do you remember"):
        return False
    if sentence.has(f"{_SAID_BEFORE}|{_REPROACHES}"):
        return True
    if sentence.has("add|update|put|write|create") and sentence.has(f"rule|rules|{_rulebooks()}"):
        return True
    is_choice = sentence.opens_with("use") and sentence.has("not|instead of|rather than")
    is_lasting = is_choice or sentence.opens_with(_HABIT) or sentence.has(_LASTING)
    return is_lasting and not _is_question(sentence)


def _rulebooks() -> str:
    return "|".join(" ".join(words(pattern)) for pattern in rulebook_patterns())


def rulebook_patterns() -> list[str]:
    return [pattern for row in clients.facts().values() for pattern in row["rule_sources"]]
