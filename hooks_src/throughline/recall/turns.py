"""Recall's part in a turn: answer a prompt that looks back, and keep the turn as an episode."""

from __future__ import annotations

import time

from ..base.secrets import redact
from ..base.text import clip, one_line
from ..memory.episodes import Episodes
from ..memory.transcript import FORGOTTEN, Transcript
from .gate import looks_back

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..step import Hook


def recall(hook: Hook) -> None:
    event = hook.event
    if not event.from_user:
        return
    if shape := looks_back(event.text):
        from .answer import give

        give(event.text, shape, hook.project, hook.session, hook.reply)


_OUTCOMES = {0: "ok", None: "outcome unknown"}


def note_episode(hook: Hook) -> None:
    project = hook.project
    turn = hook.session.turn
    numbers = list(dict.fromkeys(turn.messages[:4] + turn.messages[-1:]))
    said = [message.text for message in map(Transcript(project).get, numbers) if message]
    ran = {
        entry["command"]: entry["exit"] for entry in turn.commands if "recall" not in entry["verbs"]
    }
    # The agent's words often repeat the user's, which may have to stay unrecorded.
    if FORGOTTEN in said or any("forget" in entry["verbs"] for entry in turn.commands):
        return
    closing = one_line(redact(hook.event.text[:20_000])) if project.keeps_transcript else ""
    if turn.episode and hook.event.continued:
        # What the agent says on being sent back is seldom the whole story.
        earlier = [e for e in Episodes(project).latest(50_000) if e["n"] == turn.episode]
        closing = " ".join([closing, *(e["closing"] for e in earlier if e["closing"] != closing)])
    commands = [
        f"{clip(one_line(command), 120)} ({_OUTCOMES.get(code, f'failed, exit {code}')})"
        for command, code in ran.items()
    ]
    if not (closing or said or turn.edited or commands):
        return
    entry = {
        "when": time.strftime("%Y-%m-%d %H:%M:%S"),
        "session": hook.session.id,
        "msgs": numbers + turn.recalled,
        "request": clip(one_line(" ".join(text[:1000] for text in said)), 300),
        "closing": clip(closing, 1200),
        "files": list(turn.edited)[:20],
        "commands": commands[-8:],
        # An answer out of the memory, "not found" above all, must not come back as a memory.
        "looked_back": bool(turn.looked_back) and not turn.edited,
    }
    turn.episode = Episodes(project).note(entry, turn.episode)
