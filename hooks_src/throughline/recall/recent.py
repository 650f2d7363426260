"""Questions with a time and no subject: "where did we leave off?" is answered by the latest."""
# Word lists are split strings, as a formatter gives each item of a list its own line.
# ruff: noqa: SIM905

from __future__ import annotations

from ..base.text import words
from ..memory.episodes import Episodes
from . import documents
from .query import subject
from .ranking import Hit
from .terms import terms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..memory.project import Project
    from .query import Query

_LATELY = (
    "leave off|left off|so far|last session|previous session|last time|where were we|catch me up|"
    "recently|lately|recap|today"
).split("|")
_DOING = "do done doing work worked working change changed give summary summarize summarise".split()
_DECIDING = {"decide", "decided", "decisions", "agree", "agreed"}
_POINTING = {"it", "that", "this", "about", "why", "how"}


def asks_for_latest(query: Query, talked: bool) -> bool:
    """Once the session has `talked`, a question with no time in it is about that talk."""
    said = words(query.text)
    line = rest = f" {' '.join(said)} "
    for phrase in _LATELY:
        rest = rest.replace(f" {phrase} ", " ")
    named = set(filter(terms, subject(rest, dated=bool(query.period)))).difference(_DOING)
    timed = query.period or rest != line or not (talked or _DECIDING.isdisjoint(said))
    return bool(query.asks and timed and not named and _POINTING.isdisjoint(said))


def latest(project: Project, query: Query) -> list[Hit]:
    """The decisions or the turns of the time asked about, newest first."""
    if _DECIDING.isdisjoint(words(query.text)):
        noted = Episodes(project).latest(2_000_000 if query.period else 50_000)
        docs = [doc for doc in map(documents.of_episode, noted) if doc.text]
    else:
        docs = [doc for doc in documents.of_records(project) if doc.kind == "decision"]
        docs.sort(key=lambda doc: (doc.when, len(doc.id), doc.id))
    start, end = query.period or ("", "9")
    hits = [Hit(doc) for doc in reversed(docs) if start <= doc.when[:10] <= end]
    for hit in hits:
        hit.answers = True
    return hits
