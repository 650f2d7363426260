"""Which files have changed in the turn under way, and by whose doing."""

from __future__ import annotations

import functools
import os
import sys
from itertools import islice

from ..base import files, git, globs
from ..project.sources import is_leftover, walk
from .hook import Hook
from .state import Session, Turn, recent

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .state import Span

#: File times come from a coarser clock, which lags by up to this many seconds.
_CLOCK_LAG = 0.011
#: During a command of this many seconds, the user may well have saved a file.
_LONG_COMMAND = 10
#: For this many seconds, another session's command that has not ended is taken to be running.
_LONGEST_COMMAND = 600
_MOST_OTHER_SESSIONS = 8
_MOST_FILES_WITHOUT_GIT = 20_000


class Changes:
    """Get one from `changes_of`, so that git is asked once. Paths start at the project's root."""

    def __init__(self, hook: Hook) -> None:
        self._hook, self._project, self._turn = hook, hook.project, hook.turn
        self._paths: list[str] | None = None

    def paths(self) -> list[str]:
        """What differs from the commit that the turn started from, and changed during the turn."""
        if self._paths is None:
            found = sorted(self._candidates())
            self._paths = [
                path for path in found if not is_leftover(path) and self.changed_at(path)
            ]
        return self._paths

    def changed_at(self, path: str, since: float = 0) -> float:
        """When a file changed in this turn, or `since`; else 0. If it is gone, its folder tells."""
        place = os.path.join(self._project.root, path)
        while not os.path.lexists(place):
            place = os.path.dirname(place)
        info = os.lstat(place)
        when = info.st_mtime if sys.platform == "win32" else info.st_ctime
        return when if when >= (since or self._turn.started) - _CLOCK_LAG else 0

    def old_texts(self, paths: list[str]) -> dict[str, str]:
        """The text of each of these files that the turn's starting commit has."""
        project = self._project
        return git.texts_at(project.root, self._start(), paths) if project.checkout else {}

    def made_by_agent(self) -> list[str]:
        """What the agent's edits and commands changed, and has not been changed back."""
        return [path for path in self.paths() if path in self._turn.edited or self.is_ours(path)]

    def uncommitted_since(self, moment: float) -> list[str]:
        """The files that differ from the last commit, and last changed after this moment."""
        return [path for path in self._uncommitted if self.changed_at(path, moment)]

    def is_ours(self, path: str, since: float = 0) -> bool:
        """Only on strong evidence: a command named it to write, or was running as it changed."""
        when = self.changed_at(path)
        spans = [span for span in self._turn.spans if span["start"] >= since]
        return any(self._names(span, path, when) for span in spans) or (
            os.path.lexists(f"{self._project.root}/{path}")
            and any(self._was_writing(span, when) for span in spans)
            and not any(_was_busy(turn, path, when) for turn in self._other_turns)
        )

    @functools.cached_property
    def _other_turns(self) -> list[Turn]:
        return [other.turn for other in other_sessions(self._hook)]

    @functools.cached_property
    def _uncommitted(self) -> list[str]:
        project = self._project
        return git.uncommitted(project.root, project.prefix) if project.checkout else []

    @functools.cached_property
    def _moves(self) -> bytes:
        """What git's log of HEAD has gained since the turn's first command, a line a move."""
        checkout, spans = self._project.checkout, self._turn.spans
        if not (checkout and spans):
            return b""
        return files.read_from(checkout.head_log(), spans[0]["log_before"])

    def _candidates(self) -> set[str]:
        root = self._project.root
        targets = {path for span in self._turn.spans for path in span["targets"]}
        named = {path for path in targets if os.path.isfile(f"{root}/{path}")}
        if not self._project.checkout:
            return named.union(islice(walk(self._project, [""]), _MOST_FILES_WITHOUT_GIT))
        found = set(self._uncommitted)
        if self._start() != "HEAD":
            options = ("--name-only", "-z", "--no-renames", "--relative")
            found.update(git.ask(root, "diff", *options, self._start(), "HEAD", "--").split("\0"))
        # Of the files that git ignores, such as `.env`, only those that a command named count.
        if unlisted := named - found:
            tracked = git.ask(root, "--literal-pathspecs", "ls-files", "-z", "--", *unlisted)
            found |= unlisted.difference(tracked.split("\0"))
        return found - {""}

    def _start(self) -> str:
        """The parent of the first commit that was made in this turn; "HEAD" if none was."""
        for line in self._moves.splitlines():
            parent = line.partition(b" ")[0]
            # A repository's very first commit has a row of zeros for its parent.
            if b"\tcommit" in line and parent.isalnum() and parent.strip(b"0"):
                return parent.decode()
        return "HEAD"

    def _names(self, span: Span, path: str, when: float) -> bool:
        """Whether a command named the file, or named its folder and was running as it changed."""
        during = _is_between(span["start"], when, span["end"])
        targets = [target for target in span["targets"] if globs.covers([f"/{target}"], path)]
        return any(during or not os.path.isdir(f"{self._project.root}/{each}") for each in targets)

    def _was_writing(self, span: Span, when: float) -> bool:
        """Whether a short command that writes files was running at that moment."""
        start, end, first = span["start"], span["end"], self._turn.spans[0]["log_before"]
        if not (span["writes"] and end - start < _LONG_COMMAND and _is_between(start, when, end)):
            return False
        # A script that pulled or switched branches brought in other people's changes.
        moves = self._moves[max(0, span["log_before"] - first) : span["log_after"] - first]
        return all(b"\tcommit" in line for line in moves.splitlines())


changes_of = functools.lru_cache(maxsize=1)(Changes)


def other_sessions(hook: Hook) -> list[Session]:
    """The latest few that have worked in this checkout."""
    latest = recent(hook.project)[:_MOST_OTHER_SESSIONS]
    others = [other.peek() for other in latest if other.id != hook.session.id]
    return [other for other in others if other.root == hook.project.root]


def _was_busy(turn: Turn, path: str, when: float) -> bool:
    """Whether another session's turn may have changed a file at that moment."""
    times = [(span["start"], span["end"]) for span in turn.spans]
    times += [(each["at"], each["at"] + _LONGEST_COMMAND) for each in turn.running.values()]
    return turn.edited.get(path, 0) >= when or any(_is_between(a, when, b) for a, b in times)


def _is_between(start: float, file_time: float, end: float) -> bool:
    return start - _CLOCK_LAG <= file_time <= end
