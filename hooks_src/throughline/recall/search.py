"""From a question to hits: which of them answer it, in which order, and what they lead to."""

from __future__ import annotations

import os
from contextlib import closing
from itertools import islice

from ..base import Refusal
from ..base.text import clip, one_line
from ..history.transcript import Transcript
from ..project.project import Project
from ..session.state import Session
from . import caches, setting, tuning
from .documents import EPISODES, MESSAGES, PROSE, RECORDS, SOURCES, SPAN, Doc
from .index import Index
from .query import Query
from .ranking import Hit, Ranking

_MESSAGES_FOR_A_SUBJECT = 9
#: Of each source, so many documents beyond those asked for are scored in full, and so many may
#: be answers.
_POOL, _MOST_ANSWERS = 35, 5
_MOST_LINKED = 2


class Search:
    """After `run`, `hits` are best first, and `notes` state each fallback that was taken."""

    def __init__(
        self, project: Project, text: str, session: Session | None = None, seconds: float = 3600
    ) -> None:
        """`seconds` is how long it may wait for indexing."""
        self._project, self._seconds = project, seconds
        self.query = Query(text)
        self.hits: list[Hit] = []
        #: All that was scored, best first, without what that leads to.
        self.ranked: list[Hit] = []
        self.notes: list[str] = []
        #: The message that is asking, which must not find itself.
        self.asking: int | None = None
        #: With this, only the memory's files are searched, and only by keywords.
        self.is_quick = False
        #: Whether all of the memory could be searched in the time.
        self.complete = True
        said = []
        if session and self.query.is_vague:
            latest = Transcript(project).latest(session.id, _MESSAGES_FOR_A_SUBJECT, reach=500)
            said = [message for message in latest if message.number != session.turn.message]
        self.listing = self.query.listing(has_talked=bool(said))
        #: The messages from which a vague question took its subject.
        self._context = [] if self.listing else [message.number for message in said]
        if self._context:
            self.query.take_subject_from([message.text for message in said])

    @property
    def found(self) -> bool:
        return any(hit.answers for hit in self.hits)

    @property
    def is_nowhere(self) -> bool:
        """Whether it is safe to say that nothing was said: no hit has even most of the question."""
        is_near = any(hit.answers or hit.share >= tuning.NEAR_MISS for hit in self.hits)
        has_subject = bool(self.listing) or not (self._context or self.query.is_vague)
        return self.complete and has_subject and not is_near

    def run(self, count: int) -> Search:
        try:
            with caches.database(self._project, caches.INDEX, min(20, self._seconds / 4)) as db:
                return self._search(Index(self._project, db), count)
        except OSError as error:
            self.notes = [
                f"The index cannot be used ({clip(str(error), 50)}), so files were scanned."
            ]
        with closing(caches.connect()) as db:
            return self._search(Index(self._project, db), count)

    def _search(self, index: Index, count: int) -> Search:
        index.update(self._seconds, with_talk=not self.is_quick)
        self.complete = index.complete
        if not index.complete:
            self.notes.append("Part of the memory is not searched yet; `recall` waits for it all.")
        if self.listing:
            self.hits = [Hit(doc, answers=True) for doc in self._listed(index, count)]
        if not self.hits:
            self.ranked = self._ranked(index, count)
            self.hits = _with_related(index, self.ranked, count)
        return self

    def _listed(self, index: Index, count: int) -> list[Doc]:
        """The rules; or the decisions or the turns of the time asked about, newest first."""
        from ..records import store
        from .written import of_record

        query, records = self.query, store.load(self._project)
        if self.listing == "rules":
            rules = sorted(records.rules(), key=lambda r: (r.pinned, not r.foreign, r.date))
            if len(rules) > count:
                self.notes = [f"{len(rules) - count} more: `{self._project.command} list rules`"]
            return [of_record(rule) for rule in reversed(rules[-count:])]
        docs = (doc for doc in index.newest(EPISODES) if doc.text)
        if self.listing == "decisions":
            docs = (of_record(decision) for decision in reversed(records.of("decision")))
        timely = (doc for doc in docs if not query.period or query.is_about(doc.when))
        latest = list(islice(timely, count))
        if query.resumes:
            parked = [note for note in reversed(records.of("handoff")) if note.status == "parked"]
            latest[1:] = map(of_record, parked[: count - 1])
        return latest

    def _ranked(self, index: Index, count: int) -> list[Hit]:
        sources = (RECORDS, PROSE) if self.is_quick else SOURCES
        rankings = {
            s: Ranking(index, self.query, s, self.asking) for s in sources if index.count(s)
        }
        scored = (
            hit for each in rankings.values() for hit in each.hits(each.likeliest(_POOL + count))
        )
        hits = self._ordered(list(scored))
        is_sure = bool(hits) and hits[0].answers and hits[0].share >= tuning.ALL
        if is_sure or self.is_quick or not os.path.exists(setting.path(self._project)):
            return hits
        from .meaning import Meaning

        try:
            meaning = Meaning(self._project, index, self.query)
            return self._ordered(meaning.widen(rankings, hits, self._seconds))
        except (Refusal, OSError) as error:
            why = clip(one_line(str(error)), 80)
            self.notes.append(f"Search by meaning failed ({why}), so this is by keywords only.")
            return hits

    def _ordered(self, hits: list[Hit]) -> list[Hit]:
        """Each source keeps its own order. One that has an answer comes before one that has not."""
        hits = [hit for hit in hits if hit.score > 0]
        hits.sort(key=lambda hit: (hit.score, hit.doc.key), reverse=True)
        for source in SOURCES:
            self._mark_answers([hit for hit in hits if hit.doc.source == source])
        _prefer_answers_to_questions(hits)
        # Throughline's own pages are a last resort.
        has_answer = any(hit.answers and hit.doc.kind != "manual" for hit in hits)
        hits = [h for h in hits if h.doc.kind != "manual" or (h.answers and not has_answer)]
        answers = [hit for hit in hits if hit.answers]
        # By source, the score of its last answer.
        answering = {hit.doc.source: hit.score for hit in answers}
        is_settled = any(not hit.only_asks for hit in answers)
        told = {hit.doc.msg for hit in answers if hit.doc.source == MESSAGES and not hit.only_asks}

        def rank(hit: Hit) -> tuple[bool, float]:
            doc = hit.doc
            is_open = hit.only_asks and is_settled and doc.source != MESSAGES
            is_known = doc.is_talk and doc.msg in self._context
            flaws = sum((doc.source not in answering, is_open, is_known))
            # An episode only retells, so a record that answers and the user's own words come first.
            retells = doc.source == EPISODES and (RECORDS in answering or doc.msg in told)
            score = hit.score * tuning.STANDING[doc.source // SPAN] * tuning.DEMOTED**flaws
            return not (flaws or retells or hit.score < answering[doc.source]), score

        return sorted(hits, key=rank, reverse=True)

    def _mark_answers(self, hits: list[Hit]) -> None:
        """`hits` are of one source, best first."""
        for place, hit in enumerate(hits):
            fits = hit.fits or (bool(self._context) and hit.share >= tuning.SHARE_OF_GUESS)
            if hit.doc.kind == "manual":
                # Its everyday words would meet many a stem, so it needs the very words typed.
                fits = fits and all(
                    word.lower() in hit.doc.text.lower() for word in self.query.words
                )
            # Where the best record is no answer, neither is one that it outranks.
            is_outranked = place and hit.doc.source == RECORDS and not hits[0].answers
            is_close = place < _MOST_ANSWERS and hit.score > hits[0].score * tuning.CLOSE
            hit.answers = fits and is_close and not is_outranked


def _prefer_answers_to_questions(hits: list[Hit]) -> None:
    """An open question is given once. What was said after it need not repeat all its words."""
    questions = [h for h in hits if h.answers and h.only_asks and h.doc.source != MESSAGES]
    for repeat in questions[1:]:
        repeat.answers = False
    for hit in hits if questions else ():
        is_later = hit.doc.source == MESSAGES and hit.doc.when >= questions[0].doc.when
        hit.answers |= is_later and not hit.only_asks and hit.share >= tuning.HALF


def _with_related(index: Index, hits: list[Hit], count: int) -> list[Hit]:
    """The first hits, each with its successors, and the best with the records linked to it."""
    known = {hit.doc.key: hit for hit in hits}

    def reached(doc: Doc, origin: Hit, link: str) -> Hit:
        hit = known.setdefault(doc.key, Hit(doc))
        hit.via = hit.via if hit.answers else f"{link} {origin.doc.id}"
        hit.answers |= origin.answers
        return hit

    found: list[Hit] = []
    for hit in hits[:count]:
        chain = [hit]
        # The chain grows as it is walked.
        for old in chain:
            later = index.docs(old.doc.successors)
            old.superseded_by = [doc.id for doc in later]
            chain += [new for doc in later if (new := reached(doc, old, "replaces")) not in chain]
        ends = [hit, *(link for link in chain[1:] if not link.superseded_by)]
        # What stands now comes first if it matches too.
        found += reversed(ends) if ends[-1].score > hit.score * tuning.CLOSE else ends
    found = list(dict.fromkeys(found))
    if found and found[0].answers:
        linked = index.docs(found[0].doc.links)
        linked.sort(key=lambda doc: doc.kind not in ("lesson", "failure"))
        at = 1 + any(hit.answers and hit.doc.source == RECORDS for hit in found[1:2])
        found[at:at] = [reached(doc, found[0], "linked to") for doc in linked[:_MOST_LINKED]]
    return list(dict.fromkeys(found))[:count]
