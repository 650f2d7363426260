"""After a compaction: the user's latest requests."""

from __future__ import annotations

from ..base.text import clip, size
from ..history.transcript import Message, Transcript
from ..project.section import Section
from ..session.hook import Hook

#: After a compaction: how many messages are looked through, and how many are repeated.
_MOST_MESSAGES = 30
_MOST_REQUESTS = 4
_MOST_ANSWERS = 6
#: Bytes of the current request, and of any other message.
_CURRENT_BYTES = 1500
_OTHER_BYTES = 400


def latest_requests(hook: Hook) -> list[Section]:
    if hook.event.source != "compact" or not hook.project.keeps_transcript:
        return []

    said = Transcript(hook.project).latest(hook.session.id, _MOST_MESSAGES)
    # Answers to the agent's questions serve a request, and must not take its place.
    requests = [message for message in said if not message.text.startswith("[asked: ")]
    answers = said[: said.index(requests[0])] if requests else said
    labelled = [("Current request", message) for message in requests[:1]]
    labelled += [("Answered since", message) for message in answers[:_MOST_ANSWERS]]
    labelled += [("Earlier", message) for message in requests[1:_MOST_REQUESTS]]
    lines: list[str] = []
    for label, message in labelled:
        lines.append(_quoted(label, message, _OTHER_BYTES if lines else _CURRENT_BYTES))
    return [Section("This session's latest requests:", lines, rank=10, share=2000)]


def _quoted(label: str, message: Message, limit: int) -> str:
    line = f'- {label} (msg {message.number}): "{clip(message.text, limit)}"'
    if size(message.text) > limit:
        line += " (cut short; the transcript has all of it)"
    return line
