"""How a hit reads: a line that cites it, quotes it, and says whether what it names still exists."""

from __future__ import annotations

from ..base.secrets import redact
from ..base.text import clip, one_line, size
from ..base.words import sentences, terms
from ..history.transcript import Transcript
from ..project.project import Project
from ..records.codebase import Codebase, Names
from .documents import EPISODES, PROSE, RECORDS
from .query import Query
from .ranking import Hit

#: A shorter text is quoted whole, and a shorter record by its gist.
_SHORT_TEXT, _SHORT_RECORD = 120, 400
#: With less room than this, a quotation would say nothing.
_SHORTEST_QUOTE = 25
#: So many words may stand before the first one that matches.
_LEAD_IN = 12
_MOST_SENTENCES = 6
#: Of a longer text, only the passage that is quoted is checked against the code.
_LONGEST_CHECKED = 1500
#: These fields name what need not exist. `Affects` is checked as the patterns that it holds.
_UNCHECKED_FIELDS = ("Rejected:", "Forbid ", "Affects:", "Symptom:")


class Pointer:
    def __init__(self, hit: Hit, clone: str) -> None:
        self.hit, self.doc = hit, hit.doc
        self.passage = _passage(hit)
        # Another clone's message has a number that means something else here.
        self.msg = hit.doc.msg if hit.doc.clone in ("", clone) else None
        #: "CONFIRMED", or "STALE" with what is `missing`. None if it names nothing to check.
        self.check: str | None = None
        self.missing = ""

    def line(self, limit: int) -> str:
        """`DEC-004 (msg 7): pnpm only [CONFIRMED] "two lockfiles drifted" (DOCS/DECISIONS.md)`."""
        doc, about = self.doc, clip(self._about(), 80)
        head = clip(doc.id or f"msg {self.msg}", 50) + (f" ({about}):" if about else ":")
        is_in_name = doc.source == PROSE and doc.title.lower() in doc.id.lower()
        if doc.id and doc.title and not is_in_name:
            head += " " + quotable(doc.title, limit // (2 if doc.source == RECORDS else 4))
        head += f" [{self.check}]" if self.check else ""
        head += f" no {clip(self.missing, 50)} now;" if self.missing else ""
        tail = f" ({clip(doc.path, 90)})" if doc.path else ""
        room = limit - size(f'{head} ""{tail}')
        if self.passage and room >= _SHORTEST_QUOTE:
            head += f' "{quotable(self.passage, room)}"'
        return one_line(head + tail)

    def names(self) -> Names:
        """What it names in the code, less what it rejects or forbids."""
        doc = self.doc
        text = doc.text if len(doc.text) < _LONGEST_CHECKED else self.passage
        lines = [line for line in text.split("\n") if not line.startswith(_UNCHECKED_FIELDS)]
        rules = [line for line in doc.text.split("\n") if line.startswith("Forbid ")]
        return Names([doc.title, *lines], doc.files, [line.partition(": ")[2] for line in rules])

    def _about(self) -> str:
        """Where it is from, whether it still stands, and how it was reached."""
        doc, successors = self.doc, ", ".join(self.hit.superseded_by)
        facts = ["narrative"] if doc.source == EPISODES else []
        facts.append(f"msg {self.msg}" if self.msg and doc.id else doc.when[:10])
        if doc.status not in ("", "active"):
            facts.append(f"SUPERSEDED by {successors}" if successors else doc.status)
        return ", ".join(filter(None, [*facts, self.hit.via]))


def checked(project: Project, hits: list[Hit]) -> list[Pointer]:
    """A pointer for each hit, marked CONFIRMED or STALE by the files and symbols that it names."""
    clone = Transcript(project).tag() if any(hit.doc.clone for hit in hits) else ""
    pointers = [Pointer(hit, clone) for hit in hits]
    named = [pointer.names() for pointer in pointers]
    paths = {path for names in named for path in (*names.paths, *names.listed)}
    code = Codebase(project, only=sorted(paths))
    for pointer, names in zip(pointers, named):
        names.look_up(code)
        pointer.missing = names.gone
        pointer.check = "STALE" if names.gone else "CONFIRMED" if names.found else None
    return pointers


def not_found(query: Query) -> str:
    # A secret that is split into words would no longer be recognised as one.
    has_secret = redact(query.whole) != query.whole
    sought = "" if has_secret else clip(redact(", ".join(query.words[:8])), 120)
    sought = sought or "this question"
    return f"No match found for {sought}. Do not invent what was said or decided."


def quotable(text: str, limit: int) -> str:
    return clip(one_line(text[: 4 * limit]).replace('"', "'"), limit)


def _passage(hit: Hit) -> str:
    """The text from the sentence that has most of the question beyond the title; else the gist."""
    doc = hit.doc
    # An episode's title is what was asked, and its answer is in the same words.
    wanted = hit.matched.keys() - ([] if doc.is_talk else terms(doc.title))
    parts = [part for part in sentences(doc.text) if doc.is_talk or part[0] != "#"]
    values = [sum(hit.matched[term] for term in wanted & set(terms(part))) for part in parts]
    if doc.gist and (not any(values) or len(doc.text) < _SHORT_RECORD):
        return one_line(doc.gist)
    if len(doc.text) < _SHORT_TEXT:
        return one_line(doc.text)
    best = values.index(max(values)) if values else 0
    words = " ".join(parts[best : best + _MOST_SENTENCES]).replace("**", "").split()
    first = next((at for at, word in enumerate(words) if wanted & set(terms(word))), 0)
    cut = ["\u2026", *words[first - _LEAD_IN // 2 :]] if first > _LEAD_IN else words
    return clip(" ".join(cut), 600)
