"""The project's own files, as the memory names them, and whether they are still there."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from functools import cached_property

from .. import clients
from ..base import VENDORED, files, git, globs
from ..project import derived
from ..project.project import Project
from .record import Record

#: A path, and the function after its colon. Routes may look like `app/(shop)/[id]/+page.svelte`.
_MENTION = (
    r"(?<![\w./\\:@$~-])((?:(?:[\w.@+\[\]-][\w.@+$\[\]-]{0,79}|(?<=/)\$\w{1,80}|\([\w.-]{1,80}\))"
    r"[/\\]){0,12}(?:(?:\+|(?<=/)\$)?[\w.-]{0,80}\w|(?<=/)\[[\w.]{1,80}\])\.[A-Za-z]\w{0,9})(?![\w/])"
    r"(?:`?::?`?([A-Za-z_$][\w$]*(?:(?:\.|::)[A-Za-z_$][\w$]*)*))?"
)
#: `main()`, `round_total`, `loadCart` or, in a code span, `LoadCart`. "GitHub" is prose.
_SYMBOL = re.compile(
    r"(?a)\b[A-Za-z_]\w*(?=\(\))|\b_*[A-Za-z][^\W_]*_+[^\W_]\w*\b(?!\.\w)"
    r"|(?:\b[a-z]|(?<=`)[A-Z])\w*?[a-z][A-Z]\w*[a-z]\b(?!\.\w)"
)
#: Of one text: the paths and symbols that are looked for, and those traced through git's history.
_MOST_NAMES, _MOST_TRACED = 8, 2
_LONGEST_LINE = 4000
_LARGEST_READ = 2_000_000
#: How far back a removed symbol is looked for, which takes reading each change.
_COMMITS_READ = 300


def tooling() -> list[str]:
    """Patterns, from the root, for Throughline's files and the clients'. They are not the code."""
    patterns = [VENDORED, "START_HERE.md", ".copier-answers*.y*ml", ".adr-dir"]
    for client in clients.facts().values():
        patterns += client["owned"]
        patterns += [rulebook for choices in client["reads"] for rulebook in choices]
    return [*patterns, ".github/workflows/throughline.yml"]


def mentions(record: Record) -> list[tuple[str, str, int]]:
    """What looks like a file in a record's text: the path, the function or "", and the line."""
    found: dict[tuple[str, str], int] = {}
    for number, line in enumerate(record.text.split("\n"), record.line):
        for mention in files_in(line):
            found.setdefault(mention, number)
    return [(path, function, line) for (path, function), line in found.items()]


def files_in(line: str) -> list[tuple[str, str]]:
    """What looks like a file of the project in a line: the path, and the function or ""."""
    return [
        (path.replace("\\", "/").removeprefix("./").lstrip("["), function)
        for path, function in re.findall(_MENTION, line[:_LONGEST_LINE])
        if ".." not in path
    ]


class Paths:
    """A set of paths that can be searched by pattern."""

    def __init__(self, paths: Iterable[str]) -> None:
        self.all = set(paths) - {""}

    @cached_property
    def _by_anchor(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in sorted(self.all):
            for anchor in globs.anchors(path):
                found.setdefault(anchor, []).append(path)
        return found

    def covered(self, *patterns: str) -> Iterable[str]:
        near = (path for each in patterns for path in self._by_anchor.get(globs.anchor(each), ()))
        return (path for path in dict.fromkeys(near) if globs.covers(list(patterns), path))

    def named(self, path: str) -> list[str]:
        """A path from the root or, failing that, the paths that end with it."""
        if path in self.all:
            return [path]
        namesakes = self._by_anchor.get(path.rpartition("/")[2], ())
        return [other for other in namesakes if other.endswith(f"/{path}")]


class Codebase:
    """With `only`, it lists just the paths that contain one of those texts, and is faster.

    A removed file is looked for in the latest `commits`.
    """

    def __init__(self, project: Project, only: Iterable[str] = (), commits: int = 3000) -> None:
        self.project, self._commits = project, commits
        # In a pathspec `*` crosses folders, and a bracket would start a set of characters.
        self._only = [f"*{text.replace('[', '?')}*" for text in only]
        #: For a cache to watch: paths whose content mattered, and those whose presence did.
        self.opened: set[str] = set()
        self.sought: set[str] = set()

    def git(self, *args: str, stdin: str = "") -> str:
        return git.ask(self.project.root, *args, stdin=stdin) if self.project.checkout else ""

    @cached_property
    def present(self) -> Paths:
        """The files outside the memory that git does not ignore."""
        if self.project.checkout:
            listed = self._listed("ls-files", "-co", "--exclude-standard")
            paths = set(listed) - set(self._listed("ls-files", "-d"))
        else:
            paths = set()
            for folder, below, names in os.walk(self.project.root):
                below[:] = [name for name in below if name[0] != "." and name != "node_modules"]
                paths.update(self.project.relative(os.path.join(folder, name)) for name in names)
        ours = (f"{self.project.memory_dir}/", f"{VENDORED}/")
        return Paths(path for path in paths if not path.startswith(ours))

    @cached_property
    def removed_by(self) -> dict[str, str]:
        """For each file that is gone, the commit that removed it; "" if none has yet."""
        removals = ("--name-only", "--no-renames", "--diff-filter=D", "--relative")
        found = dict.fromkeys(self._listed("diff", *removals, "HEAD"), "")
        latest, commit = self._latest(self._commits), ""
        commits = set(latest.split())
        # git prints each commit's id, and then its paths.
        for name in self._listed("diff-tree", "--stdin", "-r", *removals, stdin=latest):
            if name in commits:
                commit = name
            else:
                found.setdefault(name, commit)
        # A file that is now ignored was removed from git, but not from the disk.
        return {path: commit for path, commit in found.items() if not self.exists(path)}

    @cached_property
    def former(self) -> Paths:
        return Paths(self.removed_by)

    def exists(self, path: str) -> bool:
        """Whether a path from the root leads to something in the project. git is not asked."""
        full = os.path.join(self.project.root, path)
        return os.path.exists(full) and files.within(os.path.realpath(self.project.root), full)

    def files_named(self, path: str) -> list[str]:
        """What a mention may mean: a path from the root or the memory, or the end of a path."""
        whole = filter(self.exists, (path, f"{self.project.memory_dir}/{path}"))
        return list(whole)[:1] or self.present.named(path)

    def read(self, path: str) -> bytes:
        """The start of a file, with plain newlines. A link out of the project reads as empty."""
        self.opened.add(path)
        full = os.path.join(self.project.root, path)
        if not (os.path.isfile(full) and self.exists(path)):
            return b""
        with open(full, "rb") as file:
            return file.read(2 * _LARGEST_READ).replace(b"\r\n", b"\n")[:_LARGEST_READ]

    def has_symbol(self, name: str, paths: list[str]) -> bool:
        """Whether one of these files has it as a whole word: `getUser` is not in `getUserById`."""
        word = re.compile(rb"(?<![\w$])%b(?![\w$])" % re.escape(name.encode()))
        return any(word.search(self.read(path)) for path in paths)

    def had_symbol(self, name: str, pathspecs: list[str]) -> bool:
        """Whether a recent commit had it in these places."""
        if self.git("grep", "-lwIF", f"-e{name}", "HEAD", "--", *pathspecs):
            return True
        word = f"(^|[^A-Za-z0-9_]){name.replace('$', '[$]')}([^A-Za-z0-9_]|$)"
        search = ("-r", "--name-only", "--pickaxe-regex", f"-S{word}", "--", *pathspecs)
        return bool(self.git("diff-tree", "--stdin", *search, stdin=self._latest(_COMMITS_READ)))

    def _listed(self, *args: str, stdin: str = "") -> list[str]:
        return self.git(*args, "-z", "--", *self._only, stdin=stdin).split("\0")[:-1]

    def _latest(self, count: int) -> str:
        return self.git("rev-list", f"-{count}", "HEAD") + "\n"


def gone_from_file(code: Codebase, path: str, function: str) -> str:
    """Of `path:function`, the part that git shows was there and no longer is; otherwise ""."""
    found = code.files_named(path)[:_MOST_NAMES]
    if not found:
        return path if code.former.named(path) else ""
    name = re.split(r"\.|::", function)[-1]
    if not name or code.has_symbol(name, found):
        return ""
    return name if code.had_symbol(name, [f":(literal){each}" for each in found]) else ""


class Names:
    """`patterns` are listed apart from the text. `unwanted` names are rightly absent."""

    def __init__(self, lines: list[str], patterns: Iterable[str], unwanted: list[str]) -> None:
        mentioned = (pair for line in lines for pair in files_in(line) if pair[0] not in unwanted)
        self._mentions = list(dict.fromkeys(mentioned))[:_MOST_NAMES]
        self.paths = [path for path, _ in self._mentions]
        # A field may also hold prose, such as "the billing module".
        tops = (globs.top(f"/{each}") for each in patterns if re.match(r"(?!!).*[./]", each))
        self.listed = [top for top in tops if top and ".." not in top and "\0" not in top]
        prose = " ".join(w for line in lines for w in line.split() if not re.search("[/@]", w))
        symbols = dict.fromkeys(_SYMBOL.findall(prose))
        self._symbols = [name for name in symbols if name not in unwanted][:_MOST_NAMES]
        #: After `look_up`: whether anything is there, and the first thing that no longer is.
        self.found, self.gone = False, ""

    def look_up(self, code: Codebase) -> None:
        """git's history is read only for what is not where the text says."""
        present = [file for path in self.paths for file in code.files_named(path)[:_MOST_NAMES]]
        gone = [gone_from_file(code, *mention) for mention in self._mentions]
        for path in self.listed:
            if code.exists(path) or any(code.present.covered(path)):
                present.append(path)
            elif any(code.former.covered(path)):
                gone.append(path)
        self.found = bool(present)
        self.gone = next(filter(None, gone), "") or self._gone_symbol(code, present)

    def _gone_symbol(self, code: Codebase, present: list[str]) -> str:
        elsewhere = [name for name in self._symbols if not code.has_symbol(name, present)]
        if not elsewhere or derived.has_large_repository(code.project):
            return ""
        # In the memory and other prose, a name outlives its code.
        skipped = (code.project.memory_dir, VENDORED, "*.md", "*.txt")
        places = [".", *(f":(exclude){each}" for each in skipped)]
        search = ("grep", "-ohwIF", "--untracked", "--no-color", "--no-line-number", "--no-column")
        met = code.git(*search, *(f"-e{name}" for name in elsewhere), "--", *places).split()
        self.found = self.found or bool(met)
        absent = [name for name in elsewhere if name not in met][:_MOST_TRACED]
        return next((name for name in absent if code.had_symbol(name, places)), "")
