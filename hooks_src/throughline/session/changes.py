"""The project's files: which changed in this turn, by whose doing, and which of them are code."""

from __future__ import annotations

import os
import sys

from .. import clients
from ..base import git, globs
from .activity import head_log_size
from .state import recent

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from ..project.project import Project
    from .hook import Hook
    from .state import Turn, Window

#: File times come from a coarser clock, which lags by up to this many seconds.
_CLOCK_LAG = 0.011
#: During a command of this many seconds, the user may well have saved a file.
_LONG_COMMAND = 10
#: For this many seconds, another session's command that has not ended is taken to be running.
_LONGEST_COMMAND = 600
_MOST_OTHER_SESSIONS = 8
_MOST_FILES_WITHOUT_GIT = 20_000

#: Files and folders that running a program leaves behind.
_LEFTOVERS = """
node_modules __pycache__ .venv venv .tox .coverage .DS_Store .pytest_cache .mypy_cache .ruff_cache
.hypothesis
"""
_LEFTOVER_NAMES = frozenset(_LEFTOVERS.split())
_NOT_CODE_ENDINGS = (".md", ".mdx", ".markdown", ".rst", ".adoc", ".log", ".pyc")
_DOCUMENTS = ("readme", "license", "licence", "changelog", "notice", "authors", "notes", "todo")
#: Pictures, data, what programs put out, and settings that no test reads.
_UNTESTABLE = """
.txt .png .jpg .jpeg .gif .svg .webp .ico .pdf .csv .tsv .jsonl .db .sqlite .sqlite3 .out .pid .bak
.tmp .zip .gz .tgz .whl coverage.xml ignore .gitattributes .gitkeep .editorconfig codeowners
.mailmap .example .sample .patch .diff
"""
_UNTESTABLE_ENDINGS = tuple(_UNTESTABLE.split())
_PROSE_FOLDERS = ("docs/", "doc/", ".github/ISSUE_TEMPLATE/")

#: Filled by `_tool_names` on first use, since that reads a file.
_tool_names_found: set[str] = set()


class Changes:
    """The changes of the turn under way. Paths are relative to the project's root."""

    def __init__(self, hook: Hook) -> None:
        self._hook = hook
        self._project = hook.project
        self._turn = hook.session.turn
        # `is_ours` may be asked about thousands of files, so what it reads is read once.
        self._other_turns: list[Turn] | None = None
        self._log_parts: dict[tuple[int, int], list[str]] = {}

    def paths(self) -> list[str]:
        """What differs from the commit that the turn started from, and changed during the turn."""
        if self._hook.changed_paths is None:
            self._hook.changed_paths = sorted(
                path
                for path in self._candidates()
                if not is_leftover(path) and self.changed_at(path)
            )
        return self._hook.changed_paths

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
        if not self._project.checkout:
            return {}
        return git.texts_at(self._project.root, self._starting_commit(), paths)

    def made_by_agent(self) -> list[str]:
        """What the agent's edits and commands changed, and has not been changed back."""
        edited = self._turn.edited
        if not (edited or self._turn.windows):
            return []
        return [path for path in self.paths() if path in edited or self.is_ours(path)]

    def uncommitted_since(self, moment: float) -> list[str]:
        """The files that differ from the last commit, and last changed after this moment."""
        return [path for path in self._uncommitted() if self.changed_at(path, moment)]

    def is_ours(self, path: str, since: float = 0) -> bool:
        """Only on strong evidence: a command named it to write, or was running as it changed."""
        when = self.changed_at(path)
        windows = [window for window in self._turn.windows if window["start"] >= since]
        if any(self._names(window, path, when) for window in windows):
            return True
        return (
            os.path.lexists(f"{self._project.root}/{path}")
            and any(self._was_writing(window, when) for window in windows)
            and not self._another_session_may_have_changed(path, when)
        )

    def _candidates(self) -> set[str]:
        root = self._project.root
        targets = {path for window in self._turn.windows for path in window["targets"]}
        named = {path for path in targets if os.path.isfile(f"{root}/{path}")}
        if not self._project.checkout:
            from itertools import islice

            return named.union(islice(walk(self._project, [""]), _MOST_FILES_WITHOUT_GIT))
        found = self._uncommitted() | self._committed()
        # Of the files that git ignores, such as `.env`, only those that a command named count.
        if unlisted := named - found:
            tracked = self._git_rows("ls-files", "-z", "--", *unlisted)
            found |= unlisted - tracked
        return found

    def _uncommitted(self) -> set[str]:
        project = self._project
        return set(git.uncommitted(project.root, project.prefix) if project.checkout else ())

    def _committed(self) -> set[str]:
        start = self._starting_commit()
        if start == "HEAD":
            return set()
        options = ("--name-only", "-z", "--no-renames", "--relative")
        return self._git_rows("diff", *options, start, "HEAD", "--")

    def _git_rows(self, *args: str) -> set[str]:
        try:
            return set(git.rows(self._project.root, "--literal-pathspecs", *args))
        except git.GitSaidNo:
            return set()

    def _starting_commit(self) -> str:
        """The parent of the first commit that was made in this turn; "HEAD" if none was."""
        windows = self._turn.windows
        if not windows:
            return "HEAD"
        for line in self._head_log(windows[0]["log_before"], head_log_size(self._project)):
            parent = line.partition(" ")[0]
            # A repository's very first commit has a row of zeros for its parent.
            if _is_commit(line) and parent.isalnum() and parent.strip("0"):
                return parent
        return "HEAD"

    def _head_log(self, start: int, end: int) -> list[str]:
        """The lines that git's log of HEAD gained between two sizes, one for each move."""
        checkout = self._project.checkout
        if end <= start or not checkout:
            return []
        if (start, end) not in self._log_parts:
            self._log_parts[start, end] = _read_lines(checkout.head_log(), start, end)
        return self._log_parts[start, end]

    def _names(self, window: Window, path: str, when: float) -> bool:
        """Whether a command named the file, or named its folder and was running as it changed."""
        during = _is_between(window["start"], when, window["end"])
        return any(
            globs.covers(["/" + target], path)
            and (during or not os.path.isdir(f"{self._project.root}/{target}"))
            for target in window["targets"]
        )

    def _was_writing(self, window: Window, when: float) -> bool:
        """Whether a short command that writes files was running at that moment."""
        start, end = window["start"], window["end"]
        if not window["writes"] or end - start >= _LONG_COMMAND:
            return False
        if not _is_between(start, when, end):
            return False
        # A script that pulled or switched branches brought in other people's changes.
        moves = self._head_log(window["log_before"], window["log_after"])
        return all(_is_commit(line) for line in moves)

    def _another_session_may_have_changed(self, path: str, when: float) -> bool:
        if self._other_turns is None:
            self._other_turns = [
                other.turn
                for other in recent(self._project)[:_MOST_OTHER_SESSIONS]
                if other.id != self._hook.session.id and other.peek().root == self._project.root
            ]
        return any(
            turn.edited.get(path, 0) >= when or _ran_a_command_at(turn, when)
            for turn in self._other_turns
        )


def is_leftover(path: str) -> bool:
    """Whether a path is what running a program leaves behind."""
    return path.endswith(".log") or not _LEFTOVER_NAMES.isdisjoint(path.split("/"))


def is_project_work(project: Project, path: str) -> bool:
    """Whether a path is the project's own, and neither its memory nor a tool's."""
    return not project.in_memory(path) and _tool_names().isdisjoint(path.split("/"))


def is_in_scope(project: Project, patterns: list[str], path: str) -> bool:
    """Whether a rule's `Affects` covers a path. Without one, `*` is the project's own files."""
    covered = is_project_work(project, path) if patterns == ["*"] else globs.covers(patterns, path)
    return covered and not is_leftover(path)


def is_code(project: Project, path: str) -> bool:
    name = path.rpartition("/")[2].lower()
    if name.endswith(_NOT_CODE_ENDINGS) or name.removesuffix(".txt") in _DOCUMENTS:
        return False
    return is_project_work(project, path)


def needs_test(project: Project, path: str) -> bool:
    if path.lower().endswith(_UNTESTABLE_ENDINGS) or path.startswith(_PROSE_FOLDERS):
        return False
    return is_code(project, path)


def walk(project: Project, tops: list[str]) -> Iterator[str]:
    """The project's own files at or under these paths, shallowest first, without asking git."""
    skipped = _tool_names()
    queue = list(tops)
    for top in queue:
        try:
            with os.scandir(os.path.join(project.root, top)) as entries:
                for entry in entries:
                    path = f"{top}/{entry.name}".lstrip("/")
                    if entry.name in skipped or path == project.memory_dir:
                        continue
                    if entry.is_dir(follow_symlinks=False):
                        queue.append(path)
                    else:
                        yield path
        except NotADirectoryError:
            yield top
        except OSError:
            continue


def _tool_names() -> set[str]:
    """The names of what belongs to git, to the hooks, to a client or to another tool."""
    if not _tool_names_found:
        client_folders = [row["folder"] for row in clients.facts().values()]
        _tool_names_found.update(_LEFTOVER_NAMES, client_folders, (".git", ".agents"))
    return _tool_names_found


def _read_lines(path: str, start: int, end: int) -> list[str]:
    try:
        with open(path, "rb") as file:
            file.seek(start)
            return file.read(end - start).decode("utf-8", "replace").splitlines()
    except FileNotFoundError:
        return []


def _is_commit(log_line: str) -> bool:
    return log_line.partition("\t")[2].startswith("commit")


def _is_between(start: float, file_time: float, end: float) -> bool:
    return start - _CLOCK_LAG <= file_time <= end


def _ran_a_command_at(turn: Turn, when: float) -> bool:
    if any(_is_between(window["start"], when, window["end"]) for window in turn.windows):
        return True
    starts = [started["at"] for started in turn.running.values()]
    return any(_is_between(start, when, start + _LONGEST_COMMAND) for start in starts)
