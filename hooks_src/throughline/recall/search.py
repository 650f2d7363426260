"""From a question to hits: which of them answer it, whether they still hold, and how each reads."""

from __future__ import annotations

import time

from ..base.secrets import redact
from ..base.text import clip, one_line, size
from ..base.words import terms
from ..history.episodes import Episodes
from ..history.transcript import Transcript
from ..records import store
from ..records.codebase import Codebase, Names
from . import documents, embedding, gate, index
from .documents import EPISODES, MESSAGES, PROSE, RECORDS, SOURCES
from .index import Index, Scan
from .query import Query
from .ranking import FEW, Hit, Ranking

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..project.project import Project
    from ..session.state import Session
    from .documents import Doc

#: Records hold exact values, messages what was said, episodes only stories.
_STANDING = {RECORDS: 1.0, PROSE: 0.85, MESSAGES: 0.7, EPISODES: 0.55}
#: A hit with more than this share of another's score is about as good, and as good.
_CLOSE, _LEVEL = 0.6, 0.85
#: Shares of a question.
_MOST, _ALL = 0.85, 0.95
#: A record must be about this share of a question, less a little for each of its terms up to so
#: many: the more words a question has, the more of them are the asker's own.
_FOCUS, _LESS_FOR_A_TERM, _MOST_TERMS_COUNTED = 0.85, 0.08, 7
#: A record of fewer characters has few words to meet by chance, and needs a smaller share.
_SHORT_RECORD, _FOCUS_IF_SHORT = 3000, 0.72
#: A miss with this share of the question may be its answer in other words.
_NEAR_MISS = 0.6
_LEAST_SCAN_SECONDS = 0.2
#: With less room than this, a quotation would say nothing.
_SHORTEST_QUOTE = 25
#: With more seconds than this, someone ran the verb and will wait for the model.
_PATIENT = 60
#: Of a longer text, only the passage that is quoted is checked against the code.
_LONGEST_CHECKED = 1500
#: These fields name what need not exist. `Affects` is checked as the patterns that it holds.
_UNCHECKED_FIELDS = ("Rejected:", "Forbid ", "Affects:", "Symptom:")


class Search:
    """`hits` are best first; `notes` state each fallback that was taken."""

    def __init__(
        self,
        project: Project,
        text: str,
        session: Session | None = None,
        seconds: float = float("inf"),
    ) -> None:
        """`seconds` is how long it may wait for indexing."""
        self._project, self._seconds = project, seconds
        self.query = Query(text)
        self.hits: list[Hit] = []
        self.notes: list[str] = []
        #: The message that is asking, which must not find itself.
        self.asking: int | None = None
        #: The messages from which a vague question took its subject.
        self.context: list[int] = []
        self.by_meaning = True
        self.sources: tuple[int, ...] = SOURCES
        #: Whether all of the memory could be searched in the time.
        self.complete = True
        said = []
        if session and self.query.vague:
            latest = Transcript(project).latest(session.id, 9, reach=500)
            said = [message for message in latest if message.number != session.turn.message]
        #: Whether it asks for a list, such as the latest turns, and names no subject.
        self.lists = self.query.asks_for_rules or self.query.asks_for_latest(talked=bool(said))
        if session and self.query.vague and not self.lists:
            texts = [message.text for message in said]
            self.query.take_subject_from(texts or [_names_edited(project, session)])
            self.context = [message.number for message in said]

    @property
    def found(self) -> bool:
        return any(hit.answers for hit in self.hits)

    @property
    def is_nowhere(self) -> bool:
        """Whether it is safe to say that nothing was said: no hit has even most of the question."""
        near = any(hit.answers or hit.coverage >= _NEAR_MISS for hit in self.hits)
        has_subject = self.lists or not (self.context or self.query.vague)
        return self.complete and has_subject and not near

    def run(self, count: int) -> Search:
        """Use the index; failing that a new one; failing that a scan."""
        project, deadline = self._project, time.monotonic() + self._seconds
        for _ in range(2):
            try:
                with Index(project, deadline, self.sources) as opened:
                    return self._search(opened, count)
            except Exception as error:  # noqa: BLE001
                cause = clip(str(error), 50)
                if not index.discard_if_at_fault(project, error):
                    break
        self.notes = [f"The index cannot be used ({cause}), so files were scanned."]
        wanted = {other for term in self.query.weights for other in self.query.variants(term)}
        deadline = max(deadline, time.monotonic() + _LEAST_SCAN_SECONDS)
        return self._search(Scan(project, wanted, deadline), count)

    def check_against_code(self, hits: list[Hit]) -> None:
        """Mark each hit CONFIRMED or STALE, by the files and symbols that it names."""
        named = [_names(hit) for hit in hits]
        paths = {path for names in named for path in (*names.paths, *names.listed)}
        code = Codebase(self._project, only=sorted(paths))
        for hit, names in zip(hits, named):
            names.look_up(code)
            hit.missing = names.gone
            if names.gone:
                hit.check = "STALE"
            elif names.found:
                hit.check = "CONFIRMED"

    def _search(self, source: Index | Scan, count: int) -> Search:
        hits = self._listed(count) if self.lists else []
        self.hits = hits or _with_related(source, self._ranked(source, count), count)
        self.complete = source.complete
        if not source.complete:
            self.notes.append("Part of the memory is not searched yet; `recall` waits for it all.")
        cites_a_clone = any(hit.doc.clone for hit in self.hits)
        this_clone = Transcript(self._project).tag() if cites_a_clone else ""
        for hit in self.hits:
            # Another clone's message has a number that means something else here.
            if hit.doc.clone and hit.doc.clone != this_clone:
                hit.doc.msg = None
            hit.passage = _passage(hit.doc, self.query)
        return self

    def _listed(self, count: int) -> list[Hit]:
        """The rules; or the decisions or the turns of the time asked about, newest first."""
        project, period = self._project, self.query.period
        if self.query.asks_for_rules:
            rules = store.load(project).rules()
            rules.sort(key=lambda rule: (rule.pinned, not rule.foreign, rule.date, rule.number))
            docs = [documents.of_record(rule) for rule in reversed(rules[-count:])]
            if len(rules) > count:
                self.notes.append(f"{len(rules) - count} more: `{project.command} list rules`")
        elif self.query.about_decisions:
            decisions = reversed(store.load(project).of("decision"))
            timely = [each for each in decisions if not period or period.includes(each.date)]
            docs = [documents.of_record(decision) for decision in timely[:count]]
        else:
            noted = Episodes(project).latest(2_000_000 if period else 50_000)
            turns = map(documents.of_episode, reversed(noted))
            docs = [doc for doc in turns if doc.text and (not period or period.includes(doc.when))]
            if self.query.resumes:
                notes = reversed(store.load(project).of("handoff"))
                parked = [documents.of_record(note) for note in notes if note.status == "parked"]
                docs = docs[:1] + parked
        hits = [Hit(doc) for doc in docs[:count]]
        for hit in hits:
            hit.answers = True
        return hits

    def _ranked(self, source: Index | Scan, count: int) -> list[Hit]:
        pool = min(8 * max(3, count), 40 + count)
        rankings = {s: Ranking(source, self.query, s) for s in self.sources if source.totals(s)[0]}
        hits = [hit for ranking in rankings.values() for hit in ranking.hits(self.asking, pool)]
        hits = self._ordered(hits)
        beyond_doubt = bool(hits) and hits[0].answers and hits[0].coverage > 0.9
        if beyond_doubt or not (self.by_meaning and embedding.setting(self._project)):
            return hits
        try:
            if not isinstance(source, Index):
                raise OSError("it needs the index")
            from .meaning import Meaning

            meaning = Meaning(self._project, source, self.query, patient=self._seconds > _PATIENT)
            return self._ordered(meaning.widen(rankings, hits, self.asking))
        except Exception as error:  # noqa: BLE001
            why = clip(one_line(str(error)), 80)
            self.notes.append(f"Search by meaning failed ({why}), so this is by keywords only.")
            return hits

    def _ordered(self, hits: list[Hit]) -> list[Hit]:
        """Each source keeps its own order. One that has an answer comes before one that has not."""
        hits = sorted(hits, key=lambda hit: (hit.score, hit.doc.key), reverse=True)
        standing = dict(_STANDING)
        for source in SOURCES:
            own = [hit for hit in hits if hit.doc.source == source]
            for place, hit in enumerate(own):
                close = place < 5 and hit.score > own[0].score * _CLOSE
                # Where the best record is no answer, neither is one that it outranks.
                outranked = source == RECORDS and place > 0 and not own[0].answers
                hit.answers = close and not outranked and self._answers(hit)
                # Between two records that are all but level, the order is chance.
                if source == RECORDS and place and own[0].answers and own[0].coverage < _MOST:
                    hit.answers = hit.answers or (close and hit.score > own[0].score * _LEVEL)
            if not any(hit.answers for hit in own):
                standing[source] *= 0.1
        _prefer_answers_to_questions(hits)
        hits = _with_manuals_as_last_resort(hits)
        answering = [hit.score for hit in hits if hit.answers and hit.doc.is_record]
        below_records = 0.99 * min(answering, default=float("inf"))
        is_settled = any(hit.answers and not hit.only_asks for hit in hits)

        said = {hit.doc.msg: hit for hit in hits if hit.answers and hit.doc.source == MESSAGES}

        def rank(hit: Hit) -> float:
            score = hit.score * standing[hit.doc.source]
            # The agent already has what this session said.
            if not hit.doc.is_record and hit.doc.msg in self.context:
                score *= 0.2
            # Among messages, the weight of asked words already puts the answer first.
            if hit.only_asks and is_settled and hit.doc.source != MESSAGES:
                score *= 0.1
            if hit.doc.source != EPISODES:
                return score
            # An episode only retells its message, so the user's own answer comes first.
            message = said.get(hit.doc.msg)
            if message and not message.only_asks:
                score = min(score, 0.99 * rank(message))
            return min(score, below_records)

        return sorted((hit for hit in hits if hit.score > 0), key=rank, reverse=True)

    def _answers(self, hit: Hit) -> bool:
        if hit.doc.kind == "manual":
            # Its everyday words would meet many a stem, so it needs the very words that were typed.
            text = hit.doc.text.lower()
            return hit.coverage >= _MOST and all(word.lower() in text for word in self.query.words)
        record, length = hit.doc.is_record, min(5, sum(hit.weights.values()))
        # A long record has common words side by side by chance, so a passage needs them all.
        has_it = hit.coverage >= (_ALL if record else _MOST)
        if has_it or (self.context and hit.coverage >= 0.3):
            return True
        if record:
            needed = _FOCUS_IF_SHORT if len(hit.doc.text) < _SHORT_RECORD else _FOCUS
            needed -= _LESS_FOR_A_TERM * min(len(hit.weights), _MOST_TERMS_COUNTED)
            sure = hit.focus >= needed
            # A small memory has not heard of most words, so there half a question in a title does.
            sure = sure or (hit.among < FEW and hit.focus >= 0.5 and hit.by_words >= 0.75)
        else:
            # Among thousands of messages some share a few words by chance, so they need most.
            sure = hit.coverage >= 0.7 or (hit.coverage >= 0.5 and hit.evidence >= 1.8)
        if hit.nearness is None:
            return sure
        weight = hit.nearness + 0.1 * (min(3, hit.evidence) + length / 2 - hit.unknown)
        overruled = record and hit.trusted and hit.among >= FEW
        return weight >= (0.48 if record else 0.62) or (sure and not overruled)


def _with_manuals_as_last_resort(hits: list[Hit]) -> list[Hit]:
    own = [hit for hit in hits if hit.doc.kind != "manual"]
    if any(hit.answers for hit in own):
        return own
    return [hit for hit in hits if hit.answers] + own


def _prefer_answers_to_questions(hits: list[Hit]) -> None:
    """An open question is given once. What was said after it need not repeat all its words."""
    questions = [
        hit for hit in hits if hit.answers and hit.only_asks and hit.doc.source != MESSAGES
    ]
    for repeat in questions[1:]:
        repeat.answers = False
    for hit in hits if questions else ():
        is_reply = hit.doc.source == MESSAGES and hit.doc.when >= questions[0].doc.when
        if is_reply and not hit.only_asks and hit.coverage >= 0.5:
            hit.answers = True


def not_found(query: Query) -> str:
    # A secret that is split into words would no longer be recognised as one.
    has_secret = redact(query.whole) != query.whole
    sought = "" if has_secret else clip(redact(", ".join(query.words[:8])), 120)
    return (
        f"No match found for {sought or 'this question'}. Do not invent what was said or decided."
    )


def pointer(hit: Hit, limit: int) -> str:
    """`DEC-004 (msg 7): pnpm only [CONFIRMED] "two lockfiles drifted" (DOCS/DECISIONS.md)`."""
    doc = hit.doc
    head = clip(doc.id or f"msg {doc.msg}", 50)
    if about := _about(hit):
        head += f" ({clip(about, 80)})"
    head += ":"
    if doc.id and doc.title and not (doc.source == PROSE and doc.title.lower() in doc.id.lower()):
        title_room = limit // 2 if doc.is_record else limit // 4
        head += f" {_quotable(doc.title, title_room)}"
    if hit.check:
        head += f" [{hit.check}]"
    if hit.missing:
        head += f" no {clip(hit.missing, 50)} now;"
    tail = f" ({clip(doc.path, 90)})" if doc.path else ""
    room = limit - size(f'{head} ""{tail}')
    if hit.passage and room >= _SHORTEST_QUOTE:
        head += f' "{_quotable(hit.passage, room)}"'
    return one_line(head + tail)


def _about(hit: Hit) -> str:
    """Where a hit is from, whether it still stands, and how it was reached."""
    doc = hit.doc
    facts = ["narrative"] if doc.source == EPISODES else []
    facts.append(f"msg {doc.msg}" if doc.msg and doc.id else doc.when[:10])
    if doc.status not in ("", "active"):
        facts.append(f"SUPERSEDED by {hit.superseded_by}" if hit.superseded_by else doc.status)
    return ", ".join(filter(None, [*facts, hit.via]))


def _quotable(text: str, limit: int) -> str:
    return clip(one_line(text[: 4 * limit]).replace('"', "'"), limit)


def _names_edited(project: Project, session: Session) -> str:
    """The names of the files of a session's last turns, which give a subject where no words do."""
    own = [entry for entry in Episodes(project).latest(20_000) if entry["session"] == session.id]
    paths = [path for entry in own[-3:] for path in entry["files"]]
    return " ".join(path.rpartition("/")[2].partition(".")[0] for path in paths)


def _names(hit: Hit) -> Names:
    """What a hit names in the code, less what it rejects or forbids."""
    doc = hit.doc
    text = doc.text if len(doc.text) < _LONGEST_CHECKED else hit.passage
    lines = [line for line in text.split("\n") if not line.startswith(_UNCHECKED_FIELDS)]
    rules = [line for line in doc.text.split("\n") if line.startswith("Forbid ")]
    forbidden = [line.partition(": ")[2] for line in rules]
    return Names([doc.title, *lines], doc.files, forbidden)


def _with_related(source: Index | Scan, hits: list[Hit], count: int) -> list[Hit]:
    """The first hits, each with its successors, and the best with the records linked to it."""
    known = {hit.doc.key: hit for hit in hits}
    chosen: dict[int, Hit] = {}
    for hit in hits:
        if len(chosen) >= count:
            break
        if hit.doc.kind == "digest" and any(h.doc.kind == "episode" for h in chosen.values()):
            continue
        for link in _with_successors(source, hit, known):
            chosen.setdefault(link.doc.key, link)
    result = list(chosen.values())
    if result and result[0].answers:
        linked = source.docs(result[0].doc.links).values()
        standing = [doc for doc in linked if doc.status not in ("superseded", "rejected")]
        standing.sort(key=lambda doc: doc.kind not in ("lesson", "failure"))
        extra = [_reached(doc, result[0], "linked to", known) for doc in standing[:2]]
        second_answers = len(result) > 1 and result[1].answers and result[1].doc.is_record
        at = 2 if second_answers else 1
        result = list(dict.fromkeys([*result[:at], *extra, *result[at:]]))
    return result[:count]


def _with_successors(source: Index | Scan, hit: Hit, known: dict[int, Hit]) -> list[Hit]:
    """A hit and what stands in its place now, without the steps in between."""
    chain = [hit]
    # The chain grows as it is walked.
    for old in chain:
        later = source.docs(old.doc.successors).values()
        old.superseded_by = ", ".join(doc.id for doc in later)
        seen = {link.doc.key for link in chain}
        chain += [_reached(doc, old, "replaces", known) for doc in later if doc.key not in seen]
    ends = [hit, *(link for link in chain[1:] if not link.superseded_by)]
    # What stands now comes first if it matches too.
    if ends[-1].score > hit.score * _CLOSE:
        ends.reverse()
    return ends


def _reached(doc: Doc, origin: Hit, link: str, known: dict[int, Hit]) -> Hit:
    hit = known.get(doc.key) or Hit(doc)
    hit.via = "" if hit.answers else f"{link} {origin.doc.id}"
    hit.answers = hit.answers or origin.answers
    return hit


def _passage(doc: Doc, query: Query) -> str:
    """The text from the sentence that has most of the question beyond the title; else the gist."""
    if len(doc.text) < 120 and not doc.gist:
        return one_line(doc.text)
    in_title = terms(doc.title)
    wanted = {term: weight for term, weight in query.weights.items() if term not in in_title}
    sentences = [part for part in gate.sentences(doc.text) if part.strip() and part[0] != "#"]
    values = [sum(wanted.get(term, 0) for term in set(terms(part))) for part in sentences]
    if doc.gist and (max(values, default=0) < 1 or len(doc.text) < 400):
        return one_line(doc.gist)
    best = values.index(max(values)) if values else 0
    text = ". ".join(sentence.rstrip(".") for sentence in sentences[best : best + 4])
    words = text.replace("?.", "?").split()
    first_match = next((at for at, word in enumerate(words) if wanted.keys() & terms(word)), 0)
    # A pointer has room for few words, so a long lead-in is cut.
    if first_match > 12:
        return clip("…" + " ".join(words[first_match - 6 :]), 600)
    return clip(" ".join(words), 600)
