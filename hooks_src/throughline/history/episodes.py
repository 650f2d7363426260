"""What happened in each turn: the one store behind the notes on earlier sessions, and recall.

Each episode is one JSON line, in a file that is private like the transcript. A later line with the
same number replaces an earlier one. Lines of another kind, and damaged ones, are passed over.
"""

from __future__ import annotations

import mmap
import os
import time

from ..base import files, jsonio

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    from ..project.project import Project

    #: Its `kind`, its number `n`, its local time `when`, its `session`, and all of `_CONTENT`.
    Episode = dict[str, Any]

NAME = "_raw/episodes.jsonl"
#: What an episode tells, with the values of one that tells nothing.
_CONTENT: dict[str, Any] = {
    # The numbers of the messages that it draws on, the user's words, and the agent's last ones.
    "msgs": [],
    "request": "",
    "closing": "",
    "loose_ends": "",
    "files": [],
    # Command lines, each with its outcome.
    "commands": [],
    # How the session's checks stood, in words.
    "check": "",
    # Commands that were called wrongly; see `remember/cures.py`.
    "mistakes": [],
    "client": "",
    "root": "",
    "branch": "",
    "head": "",
    # The pull requests that it named and the branches that it made or pushed, in words.
    "refs": [],
    # The turn had no Stop.
    "unfinished": False,
    # It only gave an answer out of the memory.
    "looked_back": False,
}
_MISTAKE_KEYS = ("wrong", "error", "cure", "doubtful")
_SHAPE = {"n": 0, "when": "", "session": "", **_CONTENT}
_TYPES = [type(value) for value in _SHAPE.values()]
#: Bytes at the end of the file: all that a start looks through, which is about a thousand turns,
#: and enough to hold the highest number.
_RECENT, _LAST_FEW = 2_000_000, 50_000


class Episodes:
    def __init__(self, project: Project) -> None:
        self._lock = files.Locked(project.shared("_raw/.episodes.lock"), 0.5)
        self.path = project.shared(NAME)

    def size(self) -> int:
        return os.path.getsize(self.path) if os.path.isfile(self.path) else 0

    def read(self, start: int = 0) -> Iterator[tuple[int, Episode]]:
        """Each whole episode from a byte offset on, with the offset at which it ends."""
        if not self.size():
            return
        with open(self.path, "rb") as file:
            file.seek(max(0, start))
            for line in file:
                if episode := _parsed(line):
                    yield file.tell(), episode

    def holding(self, text: str) -> Iterator[Episode]:
        """The recent episodes with this as a key or a value, last first. No other is parsed."""
        if not self.size():
            return
        with open(self.path, "rb") as file:
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        wanted, start, seen = jsonio.dumps(text).encode(), len(data), set()
        while (at := data.rfind(wanted, max(0, len(data) - _RECENT), start)) >= 0:
            start = data.rfind(b"\n", 0, at) + 1
            data.seek(start)
            episode = _parsed(data.readline())
            if episode and episode["n"] not in seen:
                seen.add(episode["n"])
                yield episode

    def of_session(self, session: str) -> list[Episode]:
        """Its recent episodes, in order."""
        own = (episode for episode in self.holding(session) if episode["session"] == session)
        return sorted(own, key=lambda episode: episode["n"])

    def note(self, episode: Episode) -> int:
        """Replace the episode of this number or, if that is 0, add a new one. Return its number."""
        with self._lock:
            number: int = episode["n"] or self._last_number() + 1
            files.append(self.path, _line({**episode, "n": number}).encode())
        return number

    def empty(self, unwanted: Callable[[Episode], bool]) -> list[int]:
        """Erase all that these episodes tell, and return their numbers."""
        with self._lock:
            episodes = {episode["n"]: episode for _, episode in self.read()}
            emptied = [number for number, episode in episodes.items() if unwanted(episode)]
            for number in emptied:
                episodes[number].update(_CONTENT)
            if self.size():
                files.write(self.path, "".join(map(_line, episodes.values())))
                os.chmod(self.path, 0o600)
        return emptied

    def _last_number(self) -> int:
        for start in (self.size() - _LAST_FEW, 0):
            if numbers := [int(episode["n"]) for _, episode in self.read(start)]:
                return max(numbers)
        return 0


def texts(episode: Episode) -> list[str]:
    """All in it that may quote the user."""
    said = [episode[key] for key in ("request", "closing", "loose_ends", "check")]
    said += [mistake[key] for mistake in episode["mistakes"] for key in _MISTAKE_KEYS]
    return [*said, *episode["commands"], *episode["refs"]]


def age(episode: Episode) -> float:
    """In seconds. One whose time cannot be read is older than any other."""
    try:
        parts = map(int, episode["when"].replace("-", " ").replace(":", " ").split())
        year, month, day, hour, minute, second = parts
        return time.time() - time.mktime((year, month, day, hour, minute, second, 0, 0, -1))
    except (ValueError, OverflowError):
        return float("inf")


def _parsed(line: bytes) -> Episode | None:
    episode: Episode = {**_CONTENT, **jsonio.loads_object(line)}
    try:
        is_whole = list(map(type, map(episode.get, _SHAPE))) == _TYPES
        # These raise for an item of another type, and a start has no time for a closer look.
        "".join(texts(episode) + episode["files"]), sum(episode["msgs"])
    except (TypeError, KeyError):
        return None
    return episode if is_whole and episode.get("kind") == "episode" else None


def _line(episode: Episode) -> str:
    # The newline in front ends any line that a kill cut short.
    return f"\n{jsonio.dumps(episode)}"
