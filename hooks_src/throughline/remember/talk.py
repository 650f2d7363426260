"""Telling the words that carry something from those that only keep a conversation going."""

from __future__ import annotations

from ..base.text import clip
from ..base.wording import Wording
from ..base.words import own_words, sentences, words

#: A message made of these alone is an assent, a greeting or a goodbye.
_FILLER = """
a afternoon again ahead all alright am and anything are awesome be bye can carry cheers clear
continue cool day do done else enough evening excellent exit fine for go going good goodbye
goodnight got great have hello help here hey hi i is it job just k keep kk later leave let lets lgtm
ll looks lot m me morning much next nice night now off ok okay on perfect please proceed quit ready
resume right s see shall should so sounds stop sure talk thank thanks that thats the then there this
thx time to today tomorrow ty up very want we well work works wrap y yeah yep yes you yup
appreciate bed ciao cya danke gracias lunch merci needed signing weekend
"""
_FILLER_WORDS = frozenset(_FILLER.split())
#: These are requests, but say nothing of what the work was.
_CHORE_WORDS = _FILLER_WORDS | {"commit", "push", "changes", "these", "no", "nope"}
#: How an agent says that something is left.
_UNDONE = (
    "still|yet|remain|remains|remaining|left to|todo|next|follow up|pending|untested|unfinished|"
    "loose end|not done|not run|not tested|haven t|didn t|couldn t|have not|did not|could not|"
    "want to|ll need|needs"
)
_ITEMS_UNDER_HEADING = 3


def is_bare(text: str) -> bool:
    return _FILLER_WORDS.issuperset(words(text[:300]))


def has_subject(request: str) -> bool:
    return any(word not in _CHORE_WORDS and len(word) > 1 for word in words(request[:300]))


def loose_ends(closing: str, room: int) -> str:
    """The sentences of the agent's last message that ask something, or leave something to do."""
    said = [part.strip("*-# ") for part in sentences(own_words(closing)) if len(part) > 3]
    kept = []
    for at, sentence in enumerate(said):
        if sentence[:1] != "|" and (sentence.endswith("?") or Wording(sentence).has(_UNDONE)):
            is_heading = sentence[-1] not in ".?!" and len(sentence) < 40
            kept += said[at : at + 1 + is_heading * _ITEMS_UNDER_HEADING]
    kept = [sentence for sentence in dict.fromkeys(kept) if not is_bare(sentence)]
    # The earlier ones more often only describe the work.
    while len(" ".join(kept)) > room and len(kept) > 1:
        del kept[0]
    return clip(" ".join(kept), room)


def without_markup(text: str) -> str:
    """Markdown with no blocks of code, targets of links, or marks of headings and bold type."""
    first, *linked = " ".join(text.split("```")[::2]).split("](")
    prose = "]".join([first, *(part.partition(")")[2] for part in linked)])
    return " ".join(word for word in prose.replace("**", "").split() if word.strip("#"))


def last_question(closing: str) -> str:
    """What the agent asked as it ended, unless that was only whether to go on."""
    asked = [sentence for sentence in sentences(closing)[-2:] if sentence.endswith("?")]
    return asked[-1] if asked and not is_bare(asked[-1]) else ""
