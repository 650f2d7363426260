"""The project's own files, as the memory names them: by pattern, by path, or as `file:function`.

This is the one reader of such mentions, and the one way to tell whether what they name is there.
"""

from __future__ import annotations

import os
from functools import cached_property

from .. import clients
from ..base import VENDORED, git, globs
from ..base.files import within

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ..base.git import Checkout
    from ..project.project import Project
    from .record import Record

_MENTION = (
    # Web frameworks name routes as in `app/(shop)/[id]/+page.svelte`.
    r"(?<![\w./\\:@$~-])((?:(?:[\w.@+\[\]-][\w.@+$\[\]-]{0,79}|(?<=/)\$\w{1,80}|\([\w.-]{1,80}\))"
    r"[/\\]){0,12}(?:(?:\+|(?<=/)\$)?[\w.-]{0,80}\w|(?<=/)\[[\w.]{1,80}\])\.[A-Za-z]\w{0,9})(?![\w/])"
    r"(?:`?::?`?([A-Za-z_$][\w$]*(?:(?:\.|::)[A-Za-z_$][\w$]*)*))?"
)
_LONGEST_LINE = 4000
_LARGEST_READ = 2_000_000
#: How far back a removed file is looked for, and a removed symbol, which takes reading each change.
_MOST_COMMITS = 3000
_MOST_COMMITS_READ = 300
#: git's index takes about 100 bytes a file. Past 5,000 files, reading them all is too slow.
_LARGEST_INDEX_SEARCHED = 500_000
#: Of one text: the paths and symbols that are looked for, and those traced through git's history.
_MOST_NAMES, _MOST_TRACED = 8, 2
_AROUND_SYMBOLS = "\"'[]{}<>,;:#!?=|*“”‘’，。、)"
_AROUND_SYMBOLS_TO_SPACE = str.maketrans(_AROUND_SYMBOLS, " " * len(_AROUND_SYMBOLS))


def is_large(checkout: Checkout) -> bool:
    """Whether it has too many files to look at them all in a moment."""
    index = os.path.join(checkout.git_dir, "index")
    return os.path.exists(index) and os.path.getsize(index) > _LARGEST_INDEX_SEARCHED


def tooling() -> list[str]:
    """Patterns, from the root, for Throughline's files and the clients'. They are not the code."""
    patterns = [
        VENDORED,
        "START_HERE.md",
        ".copier-answers*.y*ml",
        ".adr-dir",
        ".github/workflows/throughline.yml",
    ]
    for client in clients.facts().values():
        patterns += client["owned"]
        patterns += [rulebook for choices in client["reads"] for rulebook in choices]
    return patterns


def mentions(record: Record) -> list[tuple[str, str, int]]:
    """What looks like a file in a record's text: the path, the function or "", and the line."""
    found: dict[tuple[str, str], int] = {}
    for number, line in enumerate(record.text.split("\n"), record.line):
        for mention in files_in(line):
            found.setdefault(mention, number)
    return [(path, function, line) for (path, function), line in found.items()]


def files_in(line: str) -> list[tuple[str, str]]:
    """What looks like a file in a line of text: the path, and the function or ""."""
    line = line[:_LONGEST_LINE]
    # Most lines have no dot before a letter, and a look-back is faster without loading `re`.
    if not any(piece[:1].isalpha() for piece in line.split(".")[1:]):
        return []
    import re

    return [
        (path.replace("\\", "/").removeprefix("./").lstrip("["), function)
        for path, function in re.findall(_MENTION, line)
    ]


def symbols_in(line: str) -> list[str]:
    """What looks like a name in code: `round_total`, `loadCart` or `main()`."""
    found = []
    kept = (word for word in line[:_LONGEST_LINE].split() if "/" not in word and "@" not in word)
    for word in " ".join(kept).translate(_AROUND_SYMBOLS_TO_SPACE).split():
        dotted, bracket, arguments = word.lstrip("(").partition("(")
        name = dotted.strip("`.").rpartition(".")[2]
        if not (name.isidentifier() and name.isascii()):
            continue
        called = bool(bracket) and not arguments
        # "GitHub" and "macOS" are prose, unless they are marked as code.
        humped = any(a.islower() and b.isupper() for a, b in zip(name[1:], name[2:]))
        camel_case = humped and name[-1].islower() and (name[0].islower() or "`" in word)
        if called or camel_case or "_" in name.strip("_"):
            found.append(name)
    return found


#: Indexing every path costs about as much as searching through them this many times.
_SEARCHES_BEFORE_INDEXING = 40


class Paths:
    """A set of paths that can be searched by pattern."""

    def __init__(self, paths: Iterable[str]) -> None:
        self.all = set(paths) - {""}
        self._anchored: dict[str, list[str]] = {}
        self._is_indexed = False

    def _under(self, anchor: str) -> list[str]:
        """The paths that have an anchor, in order."""
        if self._is_indexed or anchor in self._anchored:
            return self._anchored.get(anchor, [])
        if len(self._anchored) < _SEARCHES_BEFORE_INDEXING and anchor != "*":
            near = [path for path in self.all if anchor.removeprefix("*") in path]
            self._anchored[anchor] = sorted(p for p in near if anchor in globs.anchors(p))
            return self._anchored[anchor]
        self._anchored, self._is_indexed = {}, True
        for path in sorted(self.all):
            for key in globs.anchors(path):
                self._anchored.setdefault(key, []).append(path)
        return self._anchored.get(anchor, [])

    def covered(self, *patterns: str) -> Iterable[str]:
        anchors = map(globs.anchor, patterns)
        near = dict.fromkeys(path for key in anchors for path in self._under(key))
        return (path for path in near if globs.covers(list(patterns), path))

    def named(self, path: str) -> list[str]:
        """A path from the root or, failing that, the paths that end with it."""
        near = self._under(path.rpartition("/")[2])
        return [path] if path in self.all else [p for p in near if p.endswith("/" + path)]


class Codebase:
    """It notes what it was asked about, so that a result can be kept until one of those changes."""

    def __init__(self, project: Project, only: Iterable[str] = ()) -> None:
        """With `only`, it knows just the paths that contain one of those texts, and is faster."""
        self.project = project
        self._only = list(only)
        #: Paths whose content mattered, and paths of which only the presence did.
        self.opened: set[str] = set()
        self.sought: set[str] = set()

    def git(self, *args: str, stdin: str = "") -> str:
        return git.ask(self.project.root, *args, stdin=stdin) if self.project.checkout else ""

    @cached_property
    def deleted(self) -> set[str]:
        """Files that git tracks and that are not there."""
        return self._listed("ls-files", "-zd")

    @cached_property
    def present(self) -> Paths:
        """The files outside the memory that git does not ignore."""
        paths = self._listed("ls-files", "-zco", "--exclude-standard")
        paths = paths - self.deleted if paths else self._walked()
        ours = (f"{self.project.memory_dir}/", f"{VENDORED}/")
        return Paths(path for path in paths if not path.startswith(ours))

    @cached_property
    def former(self) -> Paths:
        """The files that recent commits, or the work since, have removed."""
        removed = ("-z", "--name-only", "--no-renames", "--diff-filter=D", "--relative")
        commits = self._latest_commits(_MOST_COMMITS)
        paths = self._listed(
            "diff-tree", "--stdin", "-r", "--no-commit-id", *removed, stdin=commits
        )
        paths |= self._listed("diff", *removed, "HEAD") | self.deleted
        # A file that is now ignored was removed from git, but not from the disk.
        return Paths(p for p in paths if not os.path.lexists(os.path.join(self.project.root, p)))

    def exists(self, path: str) -> bool:
        """Whether a path from the root leads to something in the project. git is not asked."""
        full = os.path.join(self.project.root, path)
        return os.path.exists(full) and within(os.path.realpath(self.project.root), full)

    def files_named(self, path: str) -> list[str]:
        """What a mention may mean: a path from the root or the memory, or the end of a path."""
        for whole in (path, f"{self.project.memory_dir}/{path}"):
            if self.exists(whole):
                return [whole]
        return self.present.named(path)

    def has_symbol(self, name: str, paths: list[str]) -> bool:
        """Whether one of these files has it as a whole word: `getUser` is not in `getUserById`."""
        return any(_has_word(self.read(path), name.encode()) for path in paths)

    def symbols_anywhere(self, names: list[str]) -> set[str] | None:
        """Those of `names` that the code has. None if it is too large to search in a moment."""
        checkout = self.project.checkout
        if not checkout or is_large(checkout):
            return None
        search = ("grep", "-ohwIF", "--untracked", "--no-color", "--no-line-number", "--no-column")
        patterns = [f"-e{name}" for name in names]
        return set(self.git(*search, *patterns, "--", *self._code_only()).split())

    def had_symbol(self, name: str, paths: list[str]) -> bool:
        """Whether a recent commit had it: in these files or, with none, anywhere in the code."""
        places = [f":(literal){path}" for path in paths] or self._code_only()
        if self.git("grep", "-lwIF", f"-e{name}", "HEAD", "--", *places):
            return True
        edge = "[^A-Za-z0-9_]"
        word = f"(^|{edge}){name.replace('$', '[$]')}({edge}|$)"
        changing = ("--name-only", "--no-renames", "--pickaxe-regex", f"-S{word}", "--", *places)
        commits = self._latest_commits(_MOST_COMMITS_READ)
        return bool(self.git("diff-tree", "--stdin", "-r", *changing, stdin=commits))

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

    def _listed(self, *args: str, stdin: str = "") -> set[str]:
        """The paths that a git command prints."""
        # In a pathspec `*` crosses folders, and a bracket would start a set of characters.
        pathspecs = [f"*{text.replace('[', '?')}*" for text in self._only]
        return set(self.git(*args, "--", *pathspecs, stdin=stdin).split("\0")) - {""}

    def _walked(self) -> set[str]:
        """The files on the disk, for where git lists none."""
        # With `only`, an empty list from git is an answer.
        if self._only and self.project.checkout:
            return set()
        paths: set[str] = set()
        for folder, below, names in os.walk(self.project.root):
            below[:] = [name for name in below if name[0] != "." and name != "node_modules"]
            paths.update(self.project.relative(os.path.join(folder, name)) for name in names)
        if self._only:
            return {path for path in paths if any(text in path for text in self._only)}
        return paths

    def _latest_commits(self, count: int) -> str:
        return self.git("rev-list", f"-{count}", "HEAD") + "\n"

    def _code_only(self) -> list[str]:
        """Pathspecs without the memory and other prose, where a name outlives its code."""
        ours = [f":(exclude,literal){folder}" for folder in (self.project.memory_dir, VENDORED)]
        return [".", *ours, ":(exclude)*.md", ":(exclude)*.txt"]


class Names:
    """What a text names in the code. Something is `gone` only if git shows that it was there."""

    def __init__(self, lines: list[str], patterns: Iterable[str], unwanted: list[str]) -> None:
        """`patterns` are listed apart from the text. `unwanted` names are rightly absent."""
        mentioned = [pair for line in lines for pair in files_in(line) if pair[0] not in unwanted]
        #: For each path, the functions that are said to be in it.
        self.paths: dict[str, list[str]] = {}
        for path, function in list(dict.fromkeys(mentioned))[:_MOST_NAMES]:
            if ".." not in path.split("/"):
                functions = self.paths.setdefault(path, [])
                if function:
                    functions.append(function.replace("::", ".").rpartition(".")[2])
        fixed_parts = dict.fromkeys(map(_fixed_part, patterns))
        self.listed = [path for path in fixed_parts if path and ".." not in path.split("/")]
        symbols = dict.fromkeys(name for line in lines for name in symbols_in(line))
        self._symbols = [name for name in symbols if name not in unwanted][:_MOST_NAMES]
        #: The files that were found, which are the first place to look for a symbol.
        self._files: list[str] = []
        #: After `look_up`: whether anything is there, and the first thing that no longer is.
        self.found = False
        self.gone = ""

    def look_up(self, code: Codebase) -> None:
        """git is asked only about what is not where the text says."""
        self.gone = self._gone_file(code) or self._gone_listed(code) or self._gone_symbol(code)

    def _gone_file(self, code: Codebase) -> str:
        for path, functions in self.paths.items():
            files = code.files_named(path)[:_MOST_NAMES]
            if not files:
                if code.former.named(path):
                    return path
                continue
            self.found = True
            self._files += files
            for name in functions:
                if not code.has_symbol(name, files) and code.had_symbol(name, files):
                    return name
        return ""

    def _gone_listed(self, code: Codebase) -> str:
        for path in self.listed:
            if code.exists(path):
                self.found = True
                self._files.append(path)
            elif any(code.present.covered(path)):
                self.found = True
            elif any(code.former.covered(path)):
                return path
        return ""

    def _gone_symbol(self, code: Codebase) -> str:
        elsewhere = [name for name in self._symbols if not code.has_symbol(name, self._files)]
        present = code.symbols_anywhere(elsewhere) if elsewhere else None
        if present is None:
            return ""
        if present:
            self.found = True
        absent = [name for name in elsewhere if name not in present]
        return next((name for name in absent[:_MOST_TRACED] if code.had_symbol(name, [])), "")


def _fixed_part(pattern: str) -> str:
    """A plain path as it is, and of a pattern the folders before its first wildcard."""
    # A field may also hold prose, such as "the billing module".
    is_path = "/" in pattern or "." in pattern
    if not is_path or pattern.startswith("!") or "\0" in pattern:
        return ""
    parts = []
    for part in pattern.strip("/").split("/"):
        if any(wildcard in part for wildcard in "*?[{"):
            break
        parts.append(part)
    return "/".join(parts)


def _has_word(text: bytes, word: bytes) -> bool:
    start = text.find(word)
    while start >= 0:
        end = start + len(word)
        sides = (text[max(0, start - 1) : start], text[end : end + 1])
        if not any(side.isalnum() or side in (b"_", b"$") for side in sides):
            return True
        start = text.find(word, end)
    return False
