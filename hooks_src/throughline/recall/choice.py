"""Which hits are worth a place in the agent's context, where they stay for the whole session.

The less plainly a prompt asks about the past, the surer its answer must be.
"""

from __future__ import annotations

from collections.abc import Callable

from ..base.words import terms
from . import gate, tuning
from .documents import RECORDS, Doc
from .ranking import Hit
from .search import Search


def from_files(search: Search, shape: int) -> list[Hit]:
    """The records and other written passages to give."""
    hits = [h for h in search.hits if h.answers and not h.doc.is_talk and h.doc.kind != "manual"]
    if not hits or shape == gate.ASKS_WHAT_WAS_SAID:
        return hits
    if shape == gate.QUESTION:
        return hits if _is_hard_to_doubt(hits[0], search) else []
    # A successor or a linked record comes with the hit that leads to it.
    telling = search.query.telling
    own = [hit for hit in hits if not hit.via and (hit.matched.keys() & telling or not hit.matched)]
    return [hit for hit in hits if hit in own or (hit.via and own)]


def from_talk(
    search: Search, shape: int, is_on_screen: Callable[[Doc], bool], is_first: bool
) -> list[Hit]:
    """The earlier turns to give, each once.

    People ask in other words than they spoke in, so the best turn seldom has most of a question.
    It is taken for being the best, if it has a fair part.
    """
    hits = [hit for hit in search.ranked if hit.doc.is_talk]
    earlier = [hit for hit in hits if shape == gate.ASKS_WHAT_WAS_SAID or not is_on_screen(hit.doc)]
    needed = tuning.TURN_ASKED_FOR
    if shape < gate.CITES and not is_first:
        # In the middle of a session, "did we" is mostly about what is still in front of the agent.
        near = max((hit.score for hit in hits if is_on_screen(hit.doc)), default=0)
        is_short = len(search.query.whole) < tuning.LONG_PROMPT
        earlier = [hit for hit in earlier if is_short and hit.score * tuning.CLOSE > near]
        needed = tuning.TURN_ALLUDED_TO
    turns: dict[int, Hit] = {}
    for hit in earlier:
        is_fair = (
            hit.share * hit.weight >= needed and len(search.query.telling & hit.matched.keys()) > 1
        )
        if is_fair or (hit.answers and (shape >= gate.CITES or is_first)):
            turns.setdefault(hit.doc.msg or hit.doc.key, hit)
    return list(turns.values())


def _is_hard_to_doubt(hit: Hit, search: Search) -> bool:
    """One shared word may be chance, unless it is most of the question and in a record's title."""
    shared = search.query.telling & hit.matched.keys()
    if hit.doc.source != RECORDS:
        return bool(shared) and hit.share >= tuning.ALL and hit.weight > tuning.MOST
    if len(shared) > 1:
        return hit.share >= tuning.SHARE_UNASKED
    return hit.share >= tuning.SHARE_OF_ONE_TERM and not shared.isdisjoint(terms(hit.doc.title))
