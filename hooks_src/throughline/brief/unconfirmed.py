"""The brief's section on the inbox: what the user said, for the agent to record or dismiss."""

from __future__ import annotations

from itertools import chain, islice, zip_longest

from ..base.text import clip, size
from ..history.inbox import REQUESTS, Inbox
from ..project.section import Section
from ..session.hook import Hook

_TITLE = (
    "Unconfirmed: the user said this, and nobody recorded it. Record what is meant to last "
    "(`add decision TITLE --quote WORDS`), and `dismiss MSG` the rest. "
    "Counts include rewordings."
)
_BYTES, _LINE_BYTES = 900, 250
#: Requests to remember, repeats and answers take turns, up to so many of each.
_MOST = {REQUESTS: 3, ("repeated",): 6, ("answered",): 4}


def inbox(hook: Hook) -> list[Section]:
    waiting = Inbox(hook.project).waiting
    turns = zip_longest(*(islice(waiting(*whys), most) for whys, most in _MOST.items()))
    lines, room = [], _BYTES - size(_TITLE)
    for entry in filter(None, chain.from_iterable(turns)):
        # The release that wrote a repeat with no count took three sessions for one.
        sessions = entry.get("sessions", 3 if entry["why"] == "repeated" else 1)
        often = f"in {sessions} sessions" if sessions > 1 else "once"
        line = f'- msg {entry["msg"]}, {often}: "{clip(entry["text"], _LINE_BYTES)}"'
        if size(line) < room:
            lines.append(line)
            room -= size(line) + 1
    return [Section(_TITLE, lines, rank=38, share=_BYTES, verb="list inbox")]
