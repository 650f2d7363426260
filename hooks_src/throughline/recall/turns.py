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

#: An episode's limits: in bytes, and in items.
_LONGEST_REQUEST, _LONGEST_CLOSING, _LONGEST_COMMAND = 300, 1200, 120
_MOST_FILES, _MOST_COMMANDS = 20, 8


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
