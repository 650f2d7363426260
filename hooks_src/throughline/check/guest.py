"""Keeps the memory's private files out of what the project packs: sdists, wheels and images.

Git and npm obey the memory folder's own .gitignore. Other tools read one file beside their
configuration, so that file gets a marked block. `check` and the installer both work through this.
"""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..base import Refusal, globs
from ..project.project import TRANSCRIPT, UNTRACKED

#: One private file of each kind, to try a tool's patterns on.
_SAMPLES = (
    TRANSCRIPT,
    "_raw/handoffs/note.md",
    ".cache/session.json",
    "decision_tree.txt",
    "report.html",
)
#: Git's folder holds a second copy of the private files, and Docker packs it like any other.
_COPY_IN_GIT = ".git/throughline/private"
_DOCKER = "a Docker context"
_DOCKER_BUILDS = re.compile(
    r"(.+\.)?[dD]ockerfile"
    r"|(Docker|Container)file(?!.*\.md$)([.-].+)?"
    r"|(docker-)?compose(\..+)?\.ya?ml"
)
_NOT_THE_PROJECTS = {"node_modules", "vendor", "venv"}
#: Keys of pyproject.toml that pack files whatever any ignore file says, by their table.
_FORCED_IN = {
    "tool.flit.sdist": ("include",),
    "tool.poetry": ("include",),
    "tool.pdm.build": ("includes", "source-includes"),
    "tool.uv.build-backend": ("source-include",),
    "tool.hatch.build": ("artifacts",),
    "tool.hatch.build.targets.sdist": ("artifacts",),
    "tool.hatch.build.targets.wheel": ("artifacts",),
}
#: The body of Hatch's table of sources and their places in the package, in either TOML form.
_FORCE_INCLUDE = re.compile(r"\.force-include\]([^\[]*)|force-include[ \t]*=[ \t]*\{([^}]*)")
_KEPT_OUT = ("exclude", "excludes", "source-exclude")
_HATCH_SDIST = ("tool.hatch.build", "tool.hatch.build.targets.sdist")


class Marked:
    """A file's content, split round our block, which is added so that removing it is exact."""

    def __init__(self, name: str, content: bytes, tag: str = "") -> None:
        """`tag` tells apart the blocks of several projects in one file."""
        form = "<!-- throughline:{} -->" if name.endswith(".md") else "# throughline:{}"
        begin = form.format(f"begin {tag}".strip())
        end = form.format(f"end {tag}".strip())
        self._begin, self._end, self._content = begin.encode(), end.encode(), content
        begin_line = rb"^%s[ \t]*(?:\r?\n|\Z)" % re.escape(self._begin)
        end_line = rb"^%s[ \t]*(?:\r?\n|\Z)" % re.escape(self._end)
        found = re.search(begin_line + b"(.*?)" + end_line, content, re.MULTILINE | re.DOTALL)
        if not found and re.search(begin_line, content, re.MULTILINE):
            raise Refusal(
                f"{name} has the line {begin} with no {end} after it. "
                "Put that line back where Throughline's text ends, and try again."
            )
        self._span = found.span() if found else None
        self.body = found[1].replace(b"\r\n", b"\n") if found else None

    def with_block(self, body: bytes) -> bytes:
        newline = b"\r\n" if b"\r\n" in self._content else b"\n"
        block = (b"%s\n%s%s\n" % (self._begin, body, self._end)).replace(b"\n", newline)
        if self._span:
            start, end = self._span
            return self._content[:start] + block + self._content[end:]
        return self._content + newline + block if self._content else block

    def with_block_first(self, body: bytes) -> bytes:
        """The block at the top of the file, below its title if it has one."""
        rest = self.without_block()
        newline = b"\r\n" if b"\r\n" in rest else b"\n"
        block = (b"%s\n%s%s\n" % (self._begin, body, self._end)).replace(b"\n", newline)
        title = re.match(rb"(\xef\xbb\xbf)?# .*\n", rest)
        return title[0] + newline + block + rest[title.end() :] if title else block + rest

    def without_block(self) -> bytes:
        if not self._span:
            return self._content
        start, end = self._span
        before, after = self._content[:start], self._content[end:]
        trimmed = re.sub(rb"\r?\n\Z", b"", before)
        if after and not trimmed.endswith(b"\n"):
            return before + after
        return trimmed + after


class IgnoreFile:
    """A file that can keep the private files from a tool. It may not exist yet."""

    def __init__(self, path: Path, root: Path) -> None:
        self.path = path
        #: From the project's root, so it starts with ../ for a file higher in the repository.
        self.name = _relative(path, root)
        self.content = path.read_bytes() if path.is_file() else b""
        self._tag = _relative(root, path.parent) if path.parent in root.parents else ""
        #: What would carry the files away, such as "a Docker context"; "" if nothing reads this.
        self.packed_into = ""
        #: Whether that tool would pack git's folder too.
        self.packs_git = False
        self._memory_paths: list[str] = []

    def serves(self, packed_into: str, memory_path: str) -> None:
        """Note a tool that reads this file, and that knows the memory as `memory_path`."""
        self.packed_into = self.packed_into or packed_into
        if memory_path not in self._memory_paths:
            self._memory_paths.append(memory_path)

    def exposed(self) -> str:
        """A private file that the tool would pack today, or ""."""
        return self._exposed_by(self.content)

    def needs_block(self) -> bool:
        return bool(self._exposed_by(self.without_block()))

    def has_block(self) -> bool:
        return self._marked(self.content).body is not None

    def with_block(self) -> bytes:
        lines = ["# Private and derived files of the project's memory"]
        for memory_path in self._memory_paths:
            lines += self._lines_for(memory_path)
        if self.packs_git:
            lines.append(f"/{_COPY_IN_GIT}")
        body = "".join(line + "\n" for line in lines).encode()
        in_place = self._marked(self.content).with_block(body)
        if not self._exposed_by(in_place):
            return in_place
        # A later line lets the files back in, and the last match decides.
        return self._marked(self.without_block()).with_block(body)

    def without_block(self) -> bytes:
        return self._marked(self.content).without_block()

    def _marked(self, content: bytes) -> Marked:
        return Marked(self.name, content, self._tag)

    def _lines_for(self, memory_path: str) -> list[str]:
        if self.path.name == "MANIFEST.in":
            folder = glob.escape(memory_path).replace(" ", "?")
            lines = [f"prune {folder}{name}".rstrip("/") for name in UNTRACKED if name[-1] in "/*"]
            return lines + [f"exclude {folder}{name}" for name in UNTRACKED if name[-1] != "/"]
        return [f"/{glob.escape(memory_path)}{name}" for name in UNTRACKED]

    def _exposed_by(self, content: bytes) -> str:
        if not self.packed_into:
            return ""
        lines = [line.strip() for line in content.decode("utf-8-sig", "replace").splitlines()]
        patterns = [line for line in lines if line and not line.startswith("#")]
        if self.path.name == "MANIFEST.in":
            patterns = _manifest_as_ignore_patterns(patterns)
        elif self.path.name.endswith((".dockerignore", ".containerignore")):
            # Unlike git's, these patterns all start at the top of the context.
            patterns = [re.sub(r"^(!?)/?", r"\1/", pattern) for pattern in patterns]
        private = [path + sample for path in self._memory_paths for sample in _SAMPLES]
        if self.packs_git:
            private.append(f"{_COPY_IN_GIT}/{_SAMPLES[0]}")
        return next((name for name in private if not globs.covers(patterns, name)), "")


class ForcedIn(NamedTuple):
    """A key of a build tool's settings that packs a private file, which no ignore file can undo."""

    name: str
    key: str
    private_file: str


def ignore_files(root: Path, memory_dir: str) -> list[IgnoreFile]:
    """Every file that needs our block or may hold one, up to the top of the repository."""
    memory = root / memory_dir
    folders = _folders_round(root, memory)
    found: dict[Path, IgnoreFile] = {}

    def consider(path: Path, packed_into: str, seen_from: Path) -> None:
        # One file often serves under two names, through a link. It must stay in the repository.
        real = path.resolve()
        if real.is_relative_to(folders[-1].resolve()):
            file = found.setdefault(real, IgnoreFile(path, root))
            if packed_into or path == root / ".gitignore":
                file.serves(packed_into, "" if seen_from == memory else _path_to(memory, seen_from))
            if packed_into == _DOCKER and (seen_from / ".git").is_dir():
                file.packs_git = True

    # In any folder, npm reads a .npmignore in place of the .gitignore.
    in_package = any((folder / "package.json").is_file() for folder in folders)
    if (memory / ".npmignore").is_file():
        consider(memory / ".npmignore", "an npm package" if in_package else "", memory)
    for at, folder in enumerate(folders):
        if _hatchling_packs(folder, _path_to(memory, folder)):
            # It reads only the nearest .gitignore, so a new one here would hide that.
            existing = [f / ".gitignore" for f in folders[at:] if (f / ".gitignore").is_file()]
            consider(existing[0] if existing else folder / ".gitignore", "an sdist", folder)
        consider(folder / ".gitignore", "", folder)
        if (folder / "MANIFEST.in").is_file():
            consider(folder / "MANIFEST.in", "an sdist", folder)
        for path in _docker_ignore_files(folder, with_subfolders=folder == root):
            consider(path, _DOCKER, folder)
    return list(found.values())


def forced_in(root: Path, memory_dir: str) -> Iterator[ForcedIn]:
    memory = root / memory_dir
    for folder in _folders_round(root, memory):
        # hatch.toml holds pyproject.toml's tables without their prefix.
        hatch = re.sub(r"(?m)^[ \t]*\[build\b", "[tool.hatch.build", _text(folder / "hatch.toml"))
        for name, settings in (("pyproject.toml", _pyproject(folder)), ("hatch.toml", hatch)):
            for key, private_file in _forcing_keys(settings, folder, _path_to(memory, folder)):
                yield ForcedIn(_relative(folder / name, root), key, private_file)


def _forcing_keys(settings: str, folder: Path, memory_path: str) -> Iterator[tuple[str, str]]:
    """Each key of these settings that packs a private file, and one such file."""
    samples = [memory_path + sample for sample in _SAMPLES]
    heedless = re.search(r"(?m)^[ \t]*ignore-vcs[ \t]*=[ \t]*true", settings)
    if heedless and _hatchling_packs(folder, memory_path):
        yield "ignore-vcs", samples[0]
    for sources in _FORCE_INCLUDE.findall(re.sub("#.*", "", settings)):
        paths = re.findall(r"""([^\s"'{,=][^"'\n{,=]*?)["']?[ \t]*=""", "".join(sources))
        patterns = ["/" + path.removeprefix("./") for path in paths]
        if packed := [sample for sample in samples if globs.covers(patterns, sample)]:
            yield "force-include", packed[0]
    tables = _string_lists(settings)
    for table, keys in _FORCED_IN.items():
        lists = tables.get(table, {})
        kept_out = [pattern for key in _KEPT_OUT for pattern in lists.get(key, [])]
        for key in keys:
            patterns = lists.get(key, [])
            if key != "artifacts":  # which alone are patterns by git's rules
                patterns = ["/" + pattern for pattern in patterns]
            packed = [sample for sample in samples if globs.covers(patterns, sample)]
            packed = [sample for sample in packed if not globs.covers(kept_out, sample)]
            if packed:
                yield f"{table}.{key}", packed[0]


def up_to_top(root: Path) -> list[Path]:
    """The project's root, and the folders above it within its repository."""
    folders = [root, *root.parents]
    for at, folder in enumerate(folders):
        if (folder / ".git").exists():
            return folders[: at + 1]
    return [root]


def _folders_round(root: Path, memory: Path) -> list[Path]:
    return [folder for folder in memory.parents if root in folder.parents] + up_to_top(root)


def _relative(path: Path, start: Path) -> str:
    return Path(os.path.relpath(path, start)).as_posix()


def _path_to(memory: Path, start: Path) -> str:
    return _relative(memory, start) + "/"


def _hatchling_packs(folder: Path, memory_path: str) -> bool:
    tables = _string_lists(_pyproject(folder))
    requires = " ".join(tables.get("build-system", {}).get("requires", []))
    if "hatchling" not in requires.lower():
        return False
    only: list[str] = []
    kept_out: list[str] = []
    for table in _HATCH_SDIST:
        lists = tables.get(table, {})
        only = lists.get("only-include") or lists.get("include") or only
        kept_out = lists.get("exclude", kept_out)
    only = ["*" if pattern in (".", "./", "/") else pattern for pattern in only or ["*"]]
    samples = [memory_path + sample for sample in _SAMPLES]
    return any(globs.covers(only, path) and not globs.covers(kept_out, path) for path in samples)


def _docker_ignore_files(context: Path, with_subfolders: bool) -> list[Path]:
    """A Dockerfile in a subfolder is often built from the root. It may have its own such file."""
    names = _names_in(context, depth=2 if with_subfolders else 0)
    found = [context / ".dockerignore", context / ".containerignore"]
    found = [path for path in found if path.is_file()]
    own_files = [path for path in names if re.fullmatch(r".+\.dockerignore", path.name)]
    served = {path.with_suffix("") for path in own_files}
    builds = [path for path in names if _DOCKER_BUILDS.fullmatch(path.name)]
    if set(builds) - served - set(own_files) and context / ".dockerignore" not in found:
        found.append(context / ".dockerignore")
    return found + own_files


def _names_in(folder: Path, depth: int) -> list[Path]:
    """The files that may concern Docker, in `folder` and `depth` levels below it."""
    found = []
    for parent, subfolders, names in os.walk(folder):
        found += [Path(parent, n) for n in names if re.search("(?i)docker|container|compose", n)]
        if len(Path(parent).relative_to(folder).parts) == depth:
            subfolders.clear()
        subfolders[:] = [n for n in subfolders if n[0] != "." and n not in _NOT_THE_PROJECTS]
    return sorted(found)


def _manifest_as_ignore_patterns(lines: list[str]) -> list[str]:
    """MANIFEST.in says what to take. This says the same as what to leave out."""
    patterns = ["*"]
    for line in lines:
        command, *words = line.split()
        if command.startswith("recursive-"):
            paths = [f"/{words[0]}/**/{word}" for word in words[1:]]
        elif command.startswith("global-"):
            paths = [f"**/{word}" for word in words]
        else:
            paths = ["*" if word in (".", "./") else f"/{word}" for word in words]
        takes = command == "graft" or command.endswith("include")
        patterns += [f"!{path}" if takes else path for path in paths]
    return patterns


def _pyproject(folder: Path) -> str:
    return _text(folder / "pyproject.toml")


def _text(path: Path) -> str:
    return path.read_text("utf-8-sig", "replace") if path.is_file() else ""


def _string_lists(toml: str) -> dict[str, dict[str, list[str]]]:
    """The strings of each array, by table and key. `tomllib` came only with Python 3.11."""
    string = r"""(?:"[^"\n]*"|'[^'\n]*')"""
    text = re.sub(rf"({string})|#.*", r"\1", toml)
    table = r"^[ \t]*\[+([^\]\n]+)\]+[ \t]*$"
    array = rf"""^[ \t]*([\w.-]+)[ \t]*=[ \t]*\[((?:{string}|[^\]"'])*)"""
    tables: dict[str, dict[str, list[str]]] = {}
    current = ""
    for header, dotted_key, items in re.findall(f"{table}|{array}", text, re.MULTILINE):
        if header:
            current = header.strip()
        else:
            name, _, key = f"{current}.{dotted_key}".rpartition(".")
            values = [item[1:-1] for item in re.findall(string, items)]
            tables.setdefault(name, {})[key] = values
    return tables
