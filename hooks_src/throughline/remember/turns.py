"""Writing a turn as an episode, also one that never came to its Stop."""

from __future__ import annotations

import time

from ..base import files
from ..base.secrets import redact
from ..base.text import both_ends, clip, one_line
from ..history.episodes import Episodes
from ..history.transcript import FORGOTTEN, Transcript
from ..project.project import STATE, Project
from ..session.state import Session, Turn
from .attempts import FOLLOWED, Attempts

#: It has an empty file for each session that is in the middle of a turn, so that a start finds
#: those without a look at every session.
_UNDER_WAY = f"{STATE}/under-way"
#: Of the sessions that stay there, all but this many are taken to be dead.
_MOST_FOLLOWED = 8
#: An episode's limits: in bytes, in characters from each end, and in items.
_REQUEST_BYTES, _LOOSE_END_BYTES, _COMMAND_BYTES, _CHECK_BYTES = 300, 200, 120, 90
_CLOSING_ENDS = (1200, 200)
_MOST_FILES, _MOST_COMMANDS, _MOST_MISTAKES = 20, 8, 6
_BRANCH = r"git (?:checkout -b|switch -c|push (?:-u |--set-upstream )?origin) (\w[\w./-]{,79})"
_PULL_REQUEST = r"(?i)(?:/pulls?/|\b(?:pr|pull request) ?#?|\bgh pr [a-z]+ )(\d{1,7})\b"
#: With none of these in a turn, neither pattern is worth the loading of `re`.
_SIGNS_OF_REFS = ("checkout -b", "switch -c", "git push", "pull", "pr ", "pr#")


class Remembered:
    """What a session's next episode needs to know of the session."""

    def __init__(self) -> None:
        self.branch = self.head = ""
        self.last_edit = 0.0


class Written:
    """The turn's episode, once it has one. `until` is the time of the last event that it covers."""

    def __init__(self) -> None:
        self.number = 0
        self.until = 0.0


def mark_under_way(project: Project, session: Session) -> None:
    note_place(project, session)
    files.overwrite(project.shared(f"{_UNDER_WAY}/{session.id}"), "")


def unmark(project: Project, session_id: str) -> None:
    files.remove(project.shared(f"{_UNDER_WAY}/{session_id}"))


def note_place(project: Project, session: Session) -> None:
    """The branch and the commit, which may have moved on by the time a killed turn is written."""
    if project.checkout:
        state = session.state(Remembered)
        state.branch = project.checkout.branch()
        last_move = files.read_from(project.checkout.head_log(), -2000).splitlines()[-1:]
        state.head = "".join(b"".join(last_move).decode("ascii", "replace").split()[1:2])


def keep_if_unfinished(project: Project, session: Session) -> None:
    turn = session.turn
    has_begun = turn.messages or turn.edited or turn.commands
    if turn.open and has_begun and turn.state(Written).until < session.last_at:
        keep(project, session, closing=None)


def keep_those_of_other_sessions(project: Project, own: Session) -> None:
    """Nobody can tell a killed session from a busy one. A busy one will replace its episode."""
    names = files.names(project.shared(_UNDER_WAY))
    others = [Session(project, name).peek() for name in names if name != own.id]
    for place, other in enumerate(sorted(others, key=lambda other: other.last_at)):
        if other.turn.open and other.turn.state(Written).until < other.last_at:
            try:
                if other.open(wait=0.1).can_save:
                    keep_if_unfinished(project, other)
            finally:
                other.save()
        if place < len(others) - _MOST_FOLLOWED or other.ended or not other.turn.open:
            unmark(project, other.id)


def keep(project: Project, session: Session, closing: str | None) -> None:
    """Write the session's turn. `closing` is the agent's last message; None with no Stop."""
    # Every prompt loads this file, and few write an episode.
    from ..recall.state import Recalled
    from . import talk

    turn, state, attempts = session.turn, session.state(Remembered), session.state(Attempts)
    written, recalled = turn.state(Written), turn.state(Recalled)
    written.until = session.last_at
    numbers = list(dict.fromkeys(turn.messages[:4] + turn.messages[-1:]))
    said = [message.text for message in map(Transcript(project).get, numbers) if message]
    # The agent's words and commands may well quote what was just forgotten.
    if turn.forgot or FORGOTTEN in said or any("forget" in ran["verbs"] for ran in turn.commands):
        attempts.tried = []
        return
    last_words = redact(both_ends(closing or "", 15_000, 5000)) if project.keeps_transcript else ""
    # What the agent says on being sent back is seldom the whole story.
    earlier = next(Episodes(project).holding(session.id), {}) if written.number else {}
    story = last_words
    if earlier.get("n") == written.number:
        story = f"{earlier['closing'].removesuffix(one_line(last_words))}\n{last_words}".strip()
    if not (story or said or turn.edited or turn.commands):
        return
    state.last_edit = max([state.last_edit, *turn.edited.values()])
    request, commands = one_line(" ".join(text[:1000] for text in said)), _commands(turn)
    ended = time.localtime(session.last_at if closing is None else None)
    episode = {
        "kind": "episode",
        "n": written.number,
        "when": time.strftime("%Y-%m-%d %H:%M:%S", ended),
        "session": session.id,
        "msgs": numbers + recalled.messages,
        "request": clip(request, _REQUEST_BYTES),
        "closing": one_line(both_ends(story, *_CLOSING_ENDS)),
        "loose_ends": talk.loose_ends(story, _LOOSE_END_BYTES),
        "files": list(turn.edited)[-_MOST_FILES:],
        "commands": commands[-_MOST_COMMANDS:],
        "check": _state_of_checks(session),
        "mistakes": _mistakes(attempts, turn),
        "client": session.client,
        "root": session.root,
        "branch": state.branch,
        "head": state.head,
        "refs": _refs(turn, f"{request} {story} {attempts.opened}"),
        "unfinished": closing is None,
        # An answer out of the memory, "not found" above all, must not come back as a memory.
        "looked_back": recalled.looked_back and not turn.edited,
    }
    written.number = Episodes(project).note(episode)
    # The next turn may bring the cure of one of the last few.
    old = sum(attempt["at"] < turn.started for attempt in attempts.tried)
    del attempts.tried[: max(0, old - FOLLOWED)]


def _mistakes(attempts: Attempts, turn: Turn) -> list[dict[str, str]]:
    if not attempts.tried:
        return []
    # Most turns have no failure, and are spared the loading of this and of `re`.
    from . import cures

    return list(cures.mistakes(attempts.tried, turn.started))[-_MOST_MISTAKES:]


def _refs(turn: Turn, text: str) -> list[str]:
    """A session that opens a pull request often ends on another branch than that of its work."""
    lines = "\n".join(ran["command"] for ran in turn.commands if not ran["exit"])
    if not any(sign in f"{lines} {text}".lower() for sign in _SIGNS_OF_REFS):
        return []
    import re

    refs = [f"branch {name}" for name in re.findall(_BRANCH, lines)[-1:] if name != "HEAD"]
    return refs + [f"PR #{n}" for n in re.findall(_PULL_REQUEST, f"{text} {lines}")[-2:]]


def _state_of_checks(session: Session) -> str:
    """A check that still fails matters more than a later one that passed."""
    from ..proof import checks

    if failing := checks.failing_checks(session):
        return f"`{clip(failing[-1], _CHECK_BYTES)}` failed"
    last = checks.last_check(session)
    if not last:
        return "none was run"
    outcome = {True: "passed", False: "failed", None: "ran, outcome unknown"}[last["passed"]]
    is_stale = last["at"] < session.state(Remembered).last_edit
    when = ", before the last edit" if is_stale else ""
    return f"`{clip(last['command'], _CHECK_BYTES)}` {outcome}{when}"


def _commands(turn: Turn) -> list[str]:
    """Each command with its last outcome. A search of the memory is left out."""
    latest = {ran["command"]: ran for ran in turn.commands if "recall" not in ran["verbs"]}
    lines = []
    for command, ran in latest.items():
        outcome = {None: "outcome unknown", 0: "ok"}.get(ran["exit"], f"failed, exit {ran['exit']}")
        if not ran["exit"] and ran["verdict"]:
            outcome = ran["verdict"]
        lines.append(f"{clip(one_line(command), _COMMAND_BYTES)} ({outcome})")
    return lines
