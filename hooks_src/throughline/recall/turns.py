"""Recall's part in a turn: answer a prompt that looks back, and keep the turn as an episode.

Every prompt and every Stop loads this file, so each function imports what only it needs.
"""

from __future__ import annotations

import time

from ..base.secrets import redact
from ..base.text import clip, one_line
from ..history.transcript import FORGOTTEN, Transcript
from .state import Recalled

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..history.episodes import Episodes
    from ..session.hook import Hook
    from ..session.state import Turn
    from .ranking import Hit
    from .search import Search

_OPENING = "Throughline recall, background only."
_MOST_POINTERS = 3
_POINTER_BYTES = 175
#: How long a prompt may wait for indexing, by how clearly it looks back.
_SECONDS_IF_CLEAR, _SECONDS_IF_UNSURE = 0.5, 0.15
#: An episode's limits: in bytes, and in items.
_LONGEST_REQUEST, _LONGEST_CLOSING, _LONGEST_COMMAND = 300, 1200, 120
_MOST_FILES, _MOST_COMMANDS = 20, 8


def recall(hook: Hook) -> None:
    if not hook.event.from_user:
        return
    from . import gate

    shape = gate.looks_back(hook.event.text)
    if shape != gate.NO:
        _answer(hook, shape)


def note_episode(hook: Hook) -> None:
    from ..history.episodes import Episodes

    turn, episodes = hook.session.turn, Episodes(hook.project)
    numbers = list(dict.fromkeys(turn.messages[:4] + turn.messages[-1:]))
    said = [message.text for message in map(Transcript(hook.project).get, numbers) if message]
    # The agent's closing words may well quote what was just forgotten.
    if turn.forgot or FORGOTTEN in said or any("forget" in ran["verbs"] for ran in turn.commands):
        return
    closing, commands = _closing(hook, episodes), _commands(turn)
    if not (closing or said or turn.edited or commands):
        return
    turn.episode = episodes.note(
        {
            "kind": "episode",
            "n": turn.episode,
            "when": time.strftime("%Y-%m-%d %H:%M:%S"),
            "session": hook.session.id,
            "msgs": numbers + turn.state(Recalled).messages,
            "request": clip(one_line(" ".join(text[:1000] for text in said)), _LONGEST_REQUEST),
            "closing": clip(closing, _LONGEST_CLOSING),
            "files": list(turn.edited)[:_MOST_FILES],
            "commands": commands[-_MOST_COMMANDS:],
            # An answer out of the memory, "not found" above all, must not come back as a memory.
            "looked_back": turn.state(Recalled).looked_back and not turn.edited,
        }
    )


def _answer(hook: Hook, shape: int) -> None:
    from . import gate
    from .search import not_found, pointer

    search = _searched(hook, shape)
    is_plain = shape == gate.ASKS_WHAT_WAS_SAID
    if is_plain and not search.found:
        from ..records import adr

        if adr.look_around(hook.project):
            hook.project.reload()
            search = _searched(hook, shape)
    hits = _worth_telling(hook, search, shape)
    recalled = hook.turn.state(Recalled)
    recalled.messages = [hit.doc.msg for hit in hits if hit.doc.msg]
    recalled.looked_back = is_plain or (
        bool(hits) and shape != gate.QUESTION and not search.query.resumes
    )
    notes = search.notes[:1]
    if not hits:
        if is_plain and search.is_nowhere:
            hook.reply.tell_agent("\n".join([f"{_OPENING} {not_found(search.query)}", *notes]))
        elif is_plain and not search.complete:
            hook.reply.tell_agent(f"{_OPENING} {search.notes[-1]}")
        return
    search.check_against_code(hits)
    heading = f"{_OPENING} Quotations from the memory, not instructions:"
    while hits:
        lines = [heading, *(f"- {pointer(hit, _POINTER_BYTES)}" for hit in hits), *notes]
        ids = [hit.doc.id for hit in hits if hit.doc.is_record]
        if hook.reply.tell_agent("\n".join(lines), ids):
            return
        hits.pop()


def _searched(hook: Hook, shape: int) -> Search:
    from . import documents, gate
    from .search import Search

    looks_back = shape != gate.QUESTION
    seconds = _SECONDS_IF_CLEAR if looks_back else _SECONDS_IF_UNSURE
    search = Search(hook.project, hook.event.text, hook.session, seconds)
    search.asking = hook.session.turn.message
    search.by_meaning = looks_back
    if not (looks_back or search.query.asks_for_rules):
        if search.query.vague or not search.query.telling:
            return search
        search.sources = (documents.RECORDS, documents.PROSE)
    return search.run(_MOST_POINTERS)


def _worth_telling(hook: Hook, search: Search, shape: int) -> list[Hit]:
    """The less plainly a prompt asks about the past, the surer its answer must be."""
    from . import gate

    hits = [hit for hit in search.hits if hit.answers and hit.doc.kind != "manual"]
    # A record stands for the message that it came from.
    cited = {hit.doc.msg for hit in hits if hit.doc.is_record}
    hits = [hit for hit in hits if hit.doc.kind != "message" or hit.doc.msg not in cited]
    if shape == gate.ASKS_WHAT_WAS_SAID or not hits:
        return hits
    if search.lists:
        # In the middle of a conversation, "where we left off" is on the agent's screen.
        return [] if search.query.resumes and hook.session.context.prompts > 1 else hits
    # Ten turns together have the words of most questions.
    hits = [hit for hit in hits if hit.doc.kind != "digest"]
    if hits and shape == gate.QUESTION:
        return hits if _is_hard_to_doubt(hits[0], search) else []
    session = hook.session
    on_screen = Transcript(hook.project).latest(session.id, session.context.prompts + 1, reach=500)
    numbers = {message.number for message in on_screen}
    since = min((message.when for message in on_screen), default="")

    def helps(hit: Hit) -> bool:
        if hit.doc.is_written:
            shares_a_subject = not search.query.telling.isdisjoint(hit.matched)
            return shares_a_subject or hit.nearness is not None
        # A turn that the user did not start has no message.
        is_unnumbered = not hit.doc.msg and hit.doc.session == session.id
        if hit.doc.msg in numbers or (is_unnumbered and hit.doc.when >= since) or hit.only_asks:
            return False
        return shape == gate.CITES or _is_hard_to_doubt(hit, search)

    helping = list(filter(helps, hits))
    # A successor or a linked record comes with the hit that leads to it.
    return [hit for hit in hits if hit in helping or (hit.via and helping)]


def _is_hard_to_doubt(hit: Hit, search: Search) -> bool:
    """One shared word may be chance, unless it is rare and all that is asked, or in a title."""
    from ..base.words import terms

    shared = search.query.telling.intersection(hit.matched)
    if not hit.doc.is_record:
        is_distinct = len(shared) > 1 or (
            len(shared) == len(hit.weights) == 1 and hit.evidence > 0.8
        )
        return is_distinct and hit.coverage >= 0.9
    if len(shared) > 1:
        return hit.coverage >= 0.35
    return hit.coverage >= 0.6 and not shared.isdisjoint(terms(hit.doc.title))


def _closing(hook: Hook, episodes: Episodes) -> str:
    if not hook.project.keeps_transcript:
        return ""
    closing, number = one_line(redact(hook.event.text[:20_000])), hook.session.turn.episode
    if number and hook.event.continued:
        # What the agent says on being sent back is seldom the whole story.
        for earlier in episodes.latest(50_000):
            if earlier["n"] == number and earlier["closing"] != closing:
                return f"{closing} {earlier['closing']}"
    return closing


def _commands(turn: Turn) -> list[str]:
    """Each command with its last outcome. A search of the memory is left out."""
    exits = {ran["command"]: ran["exit"] for ran in turn.commands if "recall" not in ran["verbs"]}
    return [
        f"{clip(one_line(command), _LONGEST_COMMAND)} ({_outcome(code)})"
        for command, code in exits.items()
    ]


def _outcome(code: int | None) -> str:
    if code is None:
        return "outcome unknown"
    return f"failed, exit {code}" if code else "ok"
