"""At Stop: note the turn as an episode."""

from __future__ import annotations

import time

from ..base.secrets import redact
from ..base.text import clip, one_line
from ..memory.episodes import Episodes
from ..memory.transcript import FORGOTTEN, Transcript

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..agents import Event, Reply
    from ..memory.project import Project
    from ..memory.session import Session

_OUTCOMES = {0: "ok", None: "outcome unknown"}


def note_episode(event: Event, project: Project, session: Session, reply: Reply) -> None:
    turn = session.turn
    numbers = [n for n in dict.fromkeys([*turn.get("msgs", []), turn["msg"]]) if n]
    said = [message.text for message in map(Transcript(project).get, numbers) if message]
    ran = {entry["command"]: entry["exit"] for entry in turn["commands"]}
    # The agent's words often repeat the user's, which may have to stay unrecorded.
    if FORGOTTEN in said or any("throughline forget" in command for command in ran):
        return
    closing = one_line(redact(event.text[:20_000])) if project.keeps_transcript else ""
    if turn.get("episode") and event.continued:
        # What the agent says on being sent back is seldom the whole story.
        earlier = [e for e in Episodes(project).latest(50_000) if e["n"] == turn["episode"]]
        closing = " ".join([closing, *(e["closing"] for e in earlier if e["closing"] != closing)])
    commands = [
        f"{clip(one_line(command), 120)} ({_OUTCOMES.get(code, f'failed, exit {code}')})"
        for command, code in ran.items()
        if "throughline recall" not in command
    ]
    if not (closing or said or turn["edits"] or commands):
        return
    entry = {
        "when": time.strftime("%Y-%m-%d %H:%M:%S"),
        "session": session.id,
        "msgs": numbers + turn.get("recalled", []),
        "request": clip(one_line(" ".join(text[:1000] for text in said)), 300),
        "closing": clip(closing, 1200),
        "files": turn["edits"][:20],
        "commands": commands[-8:],
        # An answer out of the memory, "not found" above all, must not come back as a memory.
        "looked_back": bool(turn.get("looked_back")) and not turn["edits"],
    }
    turn["episode"] = Episodes(project).note(entry, turn.get("episode", 0))


STEPS = (note_episode,)
