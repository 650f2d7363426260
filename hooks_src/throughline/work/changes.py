"""The files that changed in this turn, and which of them this session's commands changed."""

from __future__ import annotations

import os
import sys

from ..base import globs
from ..base.git import GitError, git
from ..memory.session import recent
from .activity import head_log

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from ..memory.project import Project
    from ..step import Hook


#: File times come from a coarser clock, which lags by up to this many seconds.
_LAG = 0.011
#: In a command that runs longer, the user may well have saved a file.
_LONGEST_WINDOW = 10


class Changes:
    def __init__(self, hook: Hook) -> None:
        project, session = hook.project, hook.session
        self._hook, self._project, self._session = hook, project, session
        self._windows = session.turn.windows
        self._since = session.turn.started - _LAG
        #: The commit that the turn's work started from.
        log = self._log(self._windows[0]["log_before"]) if self._windows else []
        parents = [old for old, action in log if action.startswith("commit") and old.strip("0")]
        self._base = parents[0] if parents and parents[0].isalnum() else "HEAD"

    def _log(self, start: int, end: int = sys.maxsize) -> list[tuple[str, str]]:
        """Each move of HEAD between two sizes of its log: from which commit, and how."""
        path, size = head_log(self._project)
        if min(end, size) <= start:
            return []
        with open(path, "rb") as file:
            file.seek(start)
            lines = file.read(min(end, size) - start).decode("utf-8", "replace").splitlines()
        return [(line.partition(" ")[0], line.partition("\t")[2]) for line in lines]

    def time(self, path: str) -> float:
        """When a file changed in this turn, or 0. For one that is gone, its folder tells."""
        place = os.path.join(self._project.root, path)
        while not os.path.lexists(place):
            place = os.path.dirname(place)
        info = os.lstat(place)
        when = info.st_mtime if sys.platform == "win32" else info.st_ctime
        return when if when >= self._since else 0

    def paths(self) -> list[str]:
        """What differs from the turn's first commit, and changed during the turn."""
        if self._hook.changed_paths is None:
            self._hook.changed_paths = self._find_paths()
        return self._hook.changed_paths

    def _find_paths(self) -> list[str]:
        project = self._project
        named = {path for window in self._windows for path in window["targets"]}
        named = {path for path in named if os.path.isfile(f"{project.root}/{path}")}
        if not project.checkout:
            found = {path for path, _ in zip(walk(project, [""]), range(20_000))}
        else:
            rows = self._git("status", "--porcelain", "-z", "-uall", "--no-renames", "--", ".")
            found = {row[3 + len(project.prefix) :] for row in rows.split("\0") if row}
            if self._base != "HEAD":
                options = ("--name-only", "-z", "--no-renames", "--relative")
                committed = self._git("diff", *options, self._base, "HEAD", "--").split("\0")
                found.update(filter(None, committed))
            # Of the files that git ignores, such as `.env`, only those that a command named count.
            if named - found:
                named -= set(self._git("ls-files", "-z", "--", *named - found).split("\0"))
        return sorted(p for p in found | named if not is_leftover(p) and self.time(p))

    def old_text(self, path: str) -> str:
        checkout = self._project.checkout
        return self._git("cat-file", "blob", f"{self._base}:./{path}") if checkout else ""

    def is_ours(self, path: str, since: float = 0) -> bool:
        """Only on strong evidence: a command named it to write, or was running as it changed."""
        when = self.time(path)
        windows = [window for window in self._windows if window["start"] >= since]
        for window in windows:
            for target in window["targets"]:
                folder = os.path.isdir(f"{self._project.root}/{target}")
                during = window["start"] - _LAG <= when <= window["end"]
                if globs.covers(["/" + target], path) and (during or not folder):
                    return True
        return os.path.lexists(f"{self._project.root}/{path}") and any(
            window["writes"]
            and window["start"] - _LAG <= when <= window["end"] < window["start"] + _LONGEST_WINDOW
            and all(
                action.startswith("commit")
                for _, action in self._log(window["log_before"], window["log_after"])
            )
            and not self._has_rival(path, when)
            for window in windows
        )

    def _has_rival(self, path: str, when: float) -> bool:
        """Whether another session in this checkout may have made the change."""
        for other in recent(self._project)[:8]:
            if other.id != self._session.id and other.peek().root == self._project.root:
                turn = other.turn
                spans = [(w["start"], w["end"]) for w in turn.windows]
                spans += [(r["at"], r["at"] + 600) for r in turn.running.values()]
                edited = turn.edited.get(path, 0) >= when
                if edited or any(start - _LAG <= when <= end for start, end in spans):
                    return True
        return False

    def _git(self, *args: str) -> str:
        try:
            return git(self._project.root, "--literal-pathspecs", *args)
        except GitError:
            return ""


_LEFTOVERS = {
    *("node_modules", "__pycache__", ".venv", "venv", ".tox", ".coverage", ".DS_Store"),
    *(".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis"),
}
_BY_PRODUCTS = {*_LEFTOVERS, ".git", ".agents", ".claude", ".codex"}
#: Pictures, data and what programs put out.
_UNTESTABLE = """
.txt .png .jpg .jpeg .gif .svg .webp .ico .pdf .csv .tsv .jsonl .db .sqlite .sqlite3 .out .pid .bak
.tmp .zip .gz .tgz .whl coverage.xml ignore .gitattributes .gitkeep .editorconfig codeowners
.mailmap .example .sample .patch .diff
"""
_PROSE_FOLDERS = ("docs/", "doc/", ".github/ISSUE_TEMPLATE/")
_NOT_CODE = (".md", ".mdx", ".markdown", ".rst", ".adoc", ".log", ".pyc")
_PAPERS = ("readme", "license", "licence", "changelog", "notice", "authors", "notes", "todo")


def is_leftover(path: str) -> bool:
    """Whether a path is what running a program leaves behind."""
    return path.endswith(".log") or not _LEFTOVERS.isdisjoint(path.split("/"))


def is_own(project: Project, path: str) -> bool:
    """Whether a path is the project's work, and not its memory or what tools leave behind."""
    return not project.in_memory(path) and _BY_PRODUCTS.isdisjoint(path.split("/"))


def is_code(project: Project, path: str) -> bool:
    name = path.rpartition("/")[2].lower()
    paper = name.endswith(_NOT_CODE) or name.removesuffix(".txt") in _PAPERS
    return not paper and is_own(project, path)


def needs_test(project: Project, path: str) -> bool:
    prose = path.lower().endswith(tuple(_UNTESTABLE.split())) or path.startswith(_PROSE_FOLDERS)
    return not prose and is_code(project, path)


def walk(project: Project, tops: list[str]) -> Iterator[str]:
    """The files at or under these paths, shallowest first, without asking git."""
    queue = list(tops)
    for top in queue:
        try:
            with os.scandir(os.path.join(project.root, top)) as entries:
                for entry in entries:
                    path = f"{top}/{entry.name}".lstrip("/")
                    if entry.name in _BY_PRODUCTS or path == project.memory_dir:
                        continue
                    if entry.is_dir(follow_symlinks=False):
                        queue.append(path)
                    else:
                        yield path
        except NotADirectoryError:
            yield top
        except OSError:
            continue
