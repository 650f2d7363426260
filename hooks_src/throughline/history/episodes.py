"""What happened in each turn, and a digest of every ten.

Each is one JSON line, in a file that is private like the transcript. A later line with the same
kind and number replaces an earlier one.
"""

from __future__ import annotations

import os

from ..base import files, jsonio
from ..base.text import clip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import Any, TypedDict

    from ..project.project import Project

    class Episode(TypedDict):
        #: "episode" or "digest". A digest has the number of its last episode.
        kind: str
        n: int
        when: str
        session: str
        #: The numbers of the messages that it draws on.
        msgs: list[int]
        request: str
        closing: str
        files: list[str]
        #: Command lines, each with its outcome.
        commands: list[str]
        #: The turn only gave an answer out of the memory.
        looked_back: bool


NAME = "_raw/episodes.jsonl"
#: How many episodes make a digest.
FOLD = 10
#: Bytes at the end of the file that usually hold the last episode, and that surely hold a digest's.
_ONE_EPISODE, _ONE_FOLD = 3000, 200_000
_TYPES = {
    str: ("kind", "when", "session", "request", "closing"),
    int: ("n",),
    list: ("msgs", "files", "commands"),
}


class Episodes:
    def __init__(self, project: Project) -> None:
        self._lock = files.Locked(project.shared("_raw/.episodes.lock"), 0.5)
        self.path = project.shared(NAME)

    def size(self) -> int:
        return os.path.getsize(self.path) if os.path.exists(self.path) else 0

    def read(self, start: int = 0) -> Iterator[tuple[int, Episode]]:
        """Each whole entry from a byte offset on, with the offset at which it ends."""
        if not self.size():
            return
        with open(self.path, "rb") as file:
            file.seek(max(0, start))
            for line in file:
                if entry := _parsed(line):
                    yield file.tell(), entry

    def latest(self, span: int) -> list[Episode]:
        """The episodes in the last `span` bytes, oldest first."""
        entries = (entry for _, entry in self.read(self.size() - span))
        found = {entry["n"]: entry for entry in entries if entry["kind"] == "episode"}
        return [found[number] for number in sorted(found)]

    def note(self, episode: Episode) -> int:
        """Replace the episode of this number or, if that is 0, add a new one. Return its number."""
        with self._lock:
            number = episode["n"] = episode["n"] or self._last_number() + 1
            entries = [episode]
            if number % FOLD == 0:
                earlier = [e for e in self.latest(_ONE_FOLD) if number - FOLD < e["n"] < number]
                entries.append(_digest([*earlier, episode]))
            files.append(self.path, _lines(entries).encode())
        return number

    def empty(self, unwanted: Callable[[Episode], bool]) -> list[int]:
        """Empty these episodes, fold their digests again, and return their numbers."""
        with self._lock:
            entries = {(entry["kind"], entry["n"]): entry for _, entry in self.read()}
            emptied = []
            for entry in entries.values():
                if entry["kind"] == "episode" and unwanted(entry):
                    entry["request"] = entry["closing"] = ""
                    entry["msgs"], entry["files"], entry["commands"] = [], [], []
                    emptied.append(entry["n"])
            for last in set(map(digest_number, emptied)):
                keys = [("episode", number) for number in range(last - FOLD + 1, last + 1)]
                if ("digest", last) in entries:
                    entries["digest", last] = _digest([entries[k] for k in keys if k in entries])
            if entries:
                files.write(self.path, _lines(entries.values()))
                os.chmod(self.path, 0o600)
        return emptied

    def _last_number(self) -> int:
        for span in (_ONE_EPISODE, _ONE_FOLD, self.size()):
            if found := self.latest(span):
                return found[-1]["n"]
        return 0


def digest_number(episode_number: int) -> int:
    """The number of the digest that an episode is folded into: the next multiple of `FOLD`."""
    return (episode_number + FOLD - 1) // FOLD * FOLD


def _parsed(line: bytes) -> Episode | None:
    entry = jsonio.loads_object(line)
    if not all(isinstance(entry.get(key), form) for form, keys in _TYPES.items() for key in keys):
        return None
    entry.setdefault("looked_back", False)
    episode: Episode = entry
    return episode


def _lines(entries: Iterable[Episode]) -> str:
    # The newline in front ends any line that a kill cut short.
    return "".join(f"\n{jsonio.dumps(entry)}" for entry in entries)


def _digest(episodes: list[Episode]) -> Episode:
    told = [episode for episode in episodes if not episode["looked_back"]]
    last = episodes[-1]
    return {
        "kind": "digest",
        "n": last["n"],
        "when": last["when"],
        "session": last["session"],
        "msgs": _merged(episode["msgs"] for episode in told),
        "request": _abridged(episode["request"] for episode in told),
        "closing": _abridged(episode["closing"] for episode in told),
        "files": _merged(episode["files"] for episode in told),
        "commands": _merged(episode["commands"] for episode in told),
        "looked_back": False,
    }


def _abridged(texts: Iterable[str]) -> str:
    return "; ".join(dict.fromkeys(clip(text, 90) for text in texts if text))


def _merged(lists: Iterable[list[Any]]) -> list[Any]:
    return list(dict.fromkeys(item for items in lists for item in items))[:20]
