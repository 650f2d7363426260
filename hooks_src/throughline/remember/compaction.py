"""After a compaction: what its summary may have lost of this session."""

from __future__ import annotations

import itertools

from ..base.text import both_ends, clip, one_line, size
from ..history.episodes import Episodes
from ..history.transcript import FORGOTTEN, Message, Transcript
from ..project.section import Section
from ..session.hook import Hook
from . import talk
from .last_session import edited, listed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..history.episodes import Episode

_TITLE = "This session before the compaction. The user's own words, oldest first:"
#: Bytes of all the messages, of the files, and of a question.
_WORDS_BYTES, _FILES_BYTES, _QUESTION_BYTES = 3000, 400, 140
#: Characters to which a message is cut: the longest of these at which all fit. The task and the
#: current request get `_WEIGHT` times as many.
_LENGTHS, _WEIGHT = (1000, 600, 400, 300, 200, 140, 100), 3
#: Only a message that is shorter than this needs the question that it answers.
_SHORT_ANSWER = 80
#: How many messages of all sessions are looked through.
_REACH = 2000


def after_compaction(hook: Hook) -> list[Section]:
    if hook.event.source != "compact":
        return []
    turns = Episodes(hook.project).of_session(hook.session.id)
    said = _said(hook, turns) if hook.project.keeps_transcript else []
    state = []
    if paths := list(dict.fromkeys([*reversed(hook.turn.edited), *edited(turns)])):
        state.append(f"- Edited: {listed(paths, _FILES_BYTES)}")
    if turns and turns[-1]["check"]:
        state.append(f"- Last check: {turns[-1]['check']}")
    return [
        Section(_TITLE, _fitted(said), rank=10, share=_WORDS_BYTES + 200),
        Section("This session's work so far:", state, rank=11, share=_FILES_BYTES + 250),
    ]


def _said(hook: Hook, turns: list[Episode]) -> list[tuple[int, str]]:
    """The number and the text of each message that says something, with any question it answers."""
    first = min((turn["msgs"][0] for turn in turns if turn["msgs"]), default=0)
    recent = itertools.islice(Transcript(hook.project).backwards(), _REACH)
    since = itertools.takewhile(lambda message: message.number >= first, recent)
    own: list[Message] = [m for m in since if m.session == hook.session.id and m.text != FORGOTTEN]
    closings = {b["msgs"][0]: a["closing"] for a, b in zip(turns, turns[1:]) if b["msgs"]}
    said = []
    for message in reversed(own):
        text = one_line(both_ends(message.text, 5000, 5000))
        question = talk.last_question(closings.get(message.number, ""))
        if question and len(text) < _SHORT_ANSWER:
            text = f"[asked: {clip(question, _QUESTION_BYTES)}] {text}"
        if not talk.is_bare(text):
            said.append((message.number, text))
    return said


def _fitted(said: list[tuple[int, str]]) -> list[str]:
    """Every message, with the long ones cut. If that is too much, the oldest but the task go."""
    # Answers to the agent's questions serve a request, and must not take its place.
    requests = [number for number, text in said if not text.startswith("[asked: ")]
    labels = dict(zip(requests[:1] + requests[1:][-1:], ("Task as first asked", "Current request")))
    for length in _LENGTHS:
        lines = [_quoted(number, text, labels.get(number, ""), length) for number, text in said]
        if size("\n".join(lines)) <= _WORDS_BYTES:
            return lines
    totals = itertools.accumulate(size(line) + 1 for line in reversed(lines[1:]))
    fitting = sum(total <= _WORDS_BYTES - size(lines[0]) for total in totals)
    gap = f"({len(lines) - 1 - fitting} more are in the transcript)"
    return [lines[0], gap, *lines[len(lines) - fitting :]]


def _quoted(number: int, text: str, label: str, length: int) -> str:
    length *= _WEIGHT if label else 1
    kept = both_ends(text, length * 2 // 3, length // 3).replace("\n", " \u2026 ")
    return f'- {label} (msg {number}): "{kept}"' if label else f'- msg {number}: "{kept}"'
