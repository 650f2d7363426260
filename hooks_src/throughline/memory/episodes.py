"""What happened in each turn, and a digest of every ten: one JSON line each, private like the
transcript. A later line with the same kind and number replaces an earlier one."""

from __future__ import annotations

import os

from ..base import files, jsonio
from ..base.text import clip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    from .project import Project


NAME = "_raw/episodes.jsonl"
FOLD = 10
_SHAPE = {"kind": str, "n": int, "when": str, "session": str, "request": str, "closing": str}
_LISTS = ("msgs", "files", "commands")


class Episodes:
    """`msgs` are the messages that an entry draws on; `commands` are lines with their outcome."""

    def __init__(self, project: Project) -> None:
        self._lock = files.Locked(project.shared("_raw/.episodes.lock"), 0.5)
        self.path = project.shared(NAME)

    def size(self) -> int:
        return os.path.getsize(self.path) if os.path.exists(self.path) else 0

    def read(self, start: int = 0) -> Iterator[tuple[int, dict[str, Any]]]:
        """Each whole entry from a byte offset on, with the offset at which it ends."""
        if not self.size():
            return
        with open(self.path, "rb") as file:
            file.seek(max(0, start))
            for line in file:
                try:
                    entry = jsonio.loads(line.decode())
                    shaped = all(isinstance(entry[key], form) for key, form in _SHAPE.items())
                    if shaped and all(isinstance(entry[key], list) for key in _LISTS):
                        yield file.tell(), entry
                except (ValueError, TypeError, KeyError):
                    continue

    def latest(self, span: int) -> list[dict[str, Any]]:
        """The episodes in the last `span` bytes, oldest first."""
        found = {e["n"]: e for _, e in self.read(self.size() - span) if e["kind"] == "episode"}
        return [found[number] for number in sorted(found)]

    def note(self, entry: dict[str, Any], number: int = 0) -> int:
        """Add an episode, or replace the one with this number. Return its number."""
        with self._lock:
            if not number:
                before = self.latest(3000) or self.latest(50_000) or self.latest(self.size())
                number = before[-1]["n"] + 1 if before else 1
            entries = [{"kind": "episode", "n": number, **entry}]
            if number % FOLD == 0:
                earlier = [e for e in self.latest(200_000) if number - FOLD < e["n"] < number]
                entries.append(_digest(earlier + entries))
            # The newline in front ends any line that a kill cut short.
            files.append(self.path, "".join(f"\n{jsonio.dumps(e)}" for e in entries).encode())
        return number

    def remove(self, doomed: Callable[[dict[str, Any]], bool]) -> list[int]:
        """Empty these episodes, fold their digests again, and return their numbers."""
        with self._lock:
            entries = {(entry["kind"], entry["n"]): entry for _, entry in self.read()}
            gone = [n for (kind, n), e in entries.items() if kind == "episode" and doomed(e)]
            for number in gone:
                entries["episode", number].update(
                    request="", closing="", **{key: [] for key in _LISTS}
                )
            for last in {number + -number % FOLD for number in gone}:
                keys = [("episode", number) for number in range(last - FOLD + 1, last + 1)]
                if ("digest", last) in entries:
                    entries["digest", last] = _digest([entries[k] for k in keys if k in entries])
            if entries:
                files.write(self.path, "".join(f"\n{jsonio.dumps(e)}" for e in entries.values()))
                os.chmod(self.path, 0o600)
        return gone


def _digest(episodes: list[dict[str, Any]]) -> dict[str, Any]:
    told = [episode for episode in episodes if not episode.get("looked_back")]
    digest = {**episodes[-1], "kind": "digest", "looked_back": False}
    for key in ("request", "closing"):
        digest[key] = "; ".join(dict.fromkeys(clip(e[key], 90) for e in told if e[key]))
    for key in _LISTS:
        digest[key] = list(dict.fromkeys(item for e in told for item in e[key]))[:20]
    return digest
