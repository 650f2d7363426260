"""The project's own files, as records name them: by pattern, by path, or as `file:function`."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from functools import cached_property

from ..base import git, globs
from ..base.files import within
from .project import Project
from .record import Record

_MENTION = re.compile(
    # Web frameworks name routes as in `app/(shop)/[id]/+page.svelte`.
    r"(?<![\w./\\:@$~-])((?:(?:[\w.@+\[\]-][\w.@+$\[\]-]{0,79}|(?<=/)\$\w{1,80}|\([\w.-]{1,80}\))"
    r"[/\\]){0,12}(?:(?:\+|(?<=/)\$)?[\w.-]{0,80}\w|(?<=/)\[[\w.]{1,80}\])\.[A-Za-z]\w{0,9})(?![\w/])"
    r"(?:`?::?`?([A-Za-z_$][\w$]*(?:(?:\.|::)[A-Za-z_$][\w$]*)*))?"
)
_MOST_COMMITS = 3000
_LARGEST_READ = 2_000_000


def mentions(record: Record) -> list[tuple[str, str, int]]:
    """What looks like a file in a record's text: the path, the function or "", and the line."""
    found: dict[tuple[str, str], int] = {}
    for number, line in enumerate(record.text.split("\n"), record.line):
        for path, function in _MENTION.findall(line[:4000]):
            path = path.replace("\\", "/").removeprefix("./").lstrip("[")
            found.setdefault((path, function), number)
    return [(path, function, line) for (path, function), line in found.items()]


class Paths:
    """A set of paths that can be searched by pattern."""

    def __init__(self, paths: Iterable[str]) -> None:
        self.all = set(paths) - {""}
        self._anchored: dict[str, list[str]] = {}
        for path in sorted(self.all):
            for anchor in globs.anchors(path):
                self._anchored.setdefault(anchor, []).append(path)

    def covered(self, *patterns: str) -> Iterable[str]:
        anchors = map(globs.anchor, patterns)
        near = dict.fromkeys(path for key in anchors for path in self._anchored.get(key, ()))
        return (path for path in near if globs.covers(list(patterns), path))

    def named(self, path: str) -> list[str]:
        """A path from the root or, failing that, the paths that end with it."""
        near = self._anchored.get(path.rpartition("/")[2], ())
        return [path] if path in self.all else [p for p in near if p.endswith("/" + path)]


class Codebase:
    """It notes what it was asked about, so that a result can be kept until one of those changes."""

    def __init__(self, project: Project) -> None:
        self.project = project
        #: Paths whose content mattered, and paths of which only the presence did.
        self.opened: set[str] = set()
        self.sought: set[str] = set()

    def git(self, *args: str, stdin: str = "") -> str:
        return git.ask(self.project.root, *args, stdin=stdin) if self.project.checkout else ""

    @cached_property
    def deleted(self) -> set[str]:
        """Files that git tracks and that are not there."""
        return set(self.git("ls-files", "-zd").split("\0"))

    @cached_property
    def present(self) -> Paths:
        """The files outside the memory that git does not ignore."""
        paths = set(self.git("ls-files", "-zco", "--exclude-standard").split("\0")) - self.deleted
        for folder, below, names in () if paths else os.walk(self.project.root):
            below[:] = [name for name in below if name[0] != "." and name != "node_modules"]
            paths.update(self.project.relative(os.path.join(folder, name)) for name in names)
        ours = (self.project.memory_dir + "/", ".agents/throughline/")
        return Paths(path for path in paths if not path.startswith(ours))

    @cached_property
    def former(self) -> Paths:
        """The files that recent commits, or the work since, have removed."""
        commits = self.git("rev-list", f"-{_MOST_COMMITS}", "HEAD") + "\n"
        removed = ("-z", "--name-only", "--no-renames", "--diff-filter=D", "--relative")
        past = self.git("diff-tree", "--stdin", "-r", "--no-commit-id", *removed, stdin=commits)
        paths = {*past.split("\0"), *self.git("diff", *removed, "HEAD").split("\0"), *self.deleted}
        # A file that is now ignored was removed from git, but not from the disk.
        return Paths(p for p in paths if not os.path.lexists(os.path.join(self.project.root, p)))

    def committed(self, commit: str, path: str) -> str:
        """A file at a commit, as `files.read_text` would give it."""
        text = self.git("cat-file", "blob", f"{commit}:./{path}")
        return text.replace("\r\n", "\n").removeprefix("\ufeff")

    def read(self, path: str) -> bytes:
        """The start of a file, with plain newlines. A link out of the project reads as empty."""
        self.opened.add(path)
        full = os.path.join(self.project.root, path)
        if not (os.path.isfile(full) and within(os.path.realpath(self.project.root), full)):
            return b""
        with open(full, "rb") as file:
            return file.read(2 * _LARGEST_READ).replace(b"\r\n", b"\n")[:_LARGEST_READ]
