"""`decision_tree_FULL.txt`: every message in order, added to after each turn."""

from __future__ import annotations

import os
from collections.abc import Callable
from itertools import islice

from ..base import files
from ..base.text import clip, one_line
from ..history.transcript import Message, Transcript
from ..project.project import Project
from .output import is_ours

TIMELINE = "decision_tree_FULL.txt"
_TITLE = b"Every user message in order, with its decisions. `show --msg N` prints one whole.\n\n"
#: How far back the file and the transcript are compared, in bytes and in messages.
_TAIL, _MOST_COMPARED = 100_000, 300


def line(message: Message, decisions: str | None = None) -> bytes:
    tag = f"[{decisions}]" if decisions else "(no decision)"
    text = clip(one_line(message.text[:2000]), 400)
    text = text if text.isprintable() else "".join(filter(str.isprintable, text))
    return f"msg {message.number:<5} {message.when[:16]}  {tag:13}  {text}\n".encode(
        errors="replace"
    )


def update(
    project: Project, tags: Callable[[str], str | None], retagged: int | None = None
) -> None:
    """Keep the lines up to the last that is still true, and write those that follow.

    `tags` gives the decisions for a message's number. From message `retagged` on, no line is kept.
    """
    if not is_ours(project, TIMELINE):
        return
    path, transcript = project.path(TIMELINE), Transcript(project)
    tail, kept, start = files.read_from(path, -_TAIL), 0, 0
    for message in islice(transcript.backwards(), _MOST_COMPARED):
        drawn = b"\n" + line(message, tags(str(message.number)))
        if (retagged is None or message.number < retagged) and drawn in tail:
            kept, start = os.path.getsize(path) - len(tail.rpartition(drawn)[2]), message.end
            break
    if not kept:
        files.write(path, _TITLE)
    with open(path, "ab") as file:
        file.truncate(kept or len(_TITLE))
        file.writelines(line(new, tags(str(new.number))) for new in transcript.messages(start))
