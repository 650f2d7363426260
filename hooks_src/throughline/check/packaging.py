"""Keeps the memory's private files out of what the project packs: sdists, wheels and images.

Git and npm obey the memory folder's own .gitignore. Other tools read one file beside their
configuration, so that file gets a marked block. `check` and the installer both work through this.
"""

from __future__ import annotations

import contextlib
import glob
import os
import re
from collections.abc import Iterator
from pathlib import Path

from ..base import files, git, globs
from ..base.marked import Marked
from ..project.project import TRANSCRIPT, UNTRACKED
from . import pyproject

#: One private file of each kind, to try a tool's patterns on.
_SAMPLES = (TRANSCRIPT, "_raw/inbox.jsonl", ".cache/a.json", "decision_tree.txt", "report.html")
#: Git's folder holds a second copy of the private files, and Docker packs it like any other.
_COPY_IN_GIT = ".git/throughline/private"
_DOCKER = "a Docker context"
_DOCKER_BUILDS = (
    r"(.+\.)?[dD]ockerfile|(Docker|Container)file(?!.*\.(md|dockerignore)$)([.-].+)?"
    r"|(docker-)?compose(\..+)?\.ya?ml"
)
_NOT_THE_PROJECTS = {"node_modules", "vendor", "venv"}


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
        #: The memory folder as each tool that reads this file knows it, ending in a slash.
        self.memory_paths: list[str] = []

    def exposed(self) -> str:
        """A private file that the tool would pack today, or ""."""
        return self._exposed_by(self.content)

    def needs_block(self) -> bool:
        return bool(self._exposed_by(self.without_block()))

    def has_block(self) -> bool:
        return self._marked(self.content).body is not None

    def with_block(self) -> bytes:
        lines = ["# Private and derived files of the project's memory"]
        for memory_path in dict.fromkeys(self.memory_paths):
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
        if self.path.name != "MANIFEST.in":
            return [f"/{glob.escape(memory_path)}{name}" for name in UNTRACKED]
        folder = glob.escape(memory_path).replace(" ", "?")
        lines = [f"prune {folder}{name}".rstrip("/") for name in UNTRACKED if name[-1] == "/"]
        return lines + [f"exclude {folder}{name}" for name in UNTRACKED if name[-1] != "/"]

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
        private = [path + sample for path in self.memory_paths for sample in _SAMPLES]
        if self.packs_git:
            private.append(f"{_COPY_IN_GIT}/{_SAMPLES[0]}")
        return next((name for name in private if not globs.covers(patterns, name)), "")


def ignore_files(root: Path, memory_dir: str) -> list[IgnoreFile]:
    """Every file that needs our block or may hold one, up to the top of the repository."""
    memory, top = root / memory_dir, up_to_top(root)[-1].resolve()
    found: dict[Path, IgnoreFile] = {}
    for path, packed_into, folder in _readers(root, memory):
        # One file often serves under two names, through a link. It must stay in the repository.
        if not path.resolve().is_relative_to(top):
            continue
        file = found.setdefault(path.resolve(), IgnoreFile(path, root))
        file.packed_into = file.packed_into or packed_into
        file.packs_git |= packed_into == _DOCKER and (folder / ".git").is_dir()
        if packed_into or path == root / ".gitignore":
            file.memory_paths.append(f"{_relative(memory, folder)}/".removeprefix("./"))
    return list(found.values())


def leaks(root: Path, memory_dir: str, command: str) -> Iterator[tuple[str, str, str]]:
    """Each file that lets a private one be packed: its name, what it does, and the remedy."""
    for file in ignore_files(root, memory_dir):
        if path := file.exposed():
            remedy = f"Run `{command} check --fix`, which adds marked lines to this file"
            yield file.name, f"lets {path}, which is private, into {file.packed_into}", remedy
    remedy = f"No ignore file can undo that: narrow the setting, or exclude {memory_dir} there"
    for folder in _folders_round(root, root / memory_dir):
        for settings in (folder / "pyproject.toml", folder / "hatch.toml"):
            for key, path in pyproject.forcing_keys(settings, _samples(root / memory_dir, folder)):
                yield _relative(settings, root), f"{key} packs {path}, which is private", remedy
        for settings, path, lines in _copied_into_a_site(folder, root / memory_dir):
            problem = f"lets {memory_dir}/{path}, which is private, into a site"
            yield _relative(settings, root), problem, f"Add {lines}"


def up_to_top(root: Path) -> list[Path]:
    """The project's root, and the folders above it within its repository."""
    folders = [root, *root.parents]
    for at, folder in enumerate(folders):
        if (folder / ".git").exists():
            return folders[: at + 1]
    return [root]


def _readers(root: Path, memory: Path) -> Iterator[tuple[Path, str, Path]]:
    """Each ignore file, what it keeps files out of, and the folder that its patterns start in."""
    folders = _folders_round(root, memory)
    # In any folder, npm reads a .npmignore in place of the .gitignore.
    if (memory / ".npmignore").is_file():
        in_package = any((folder / "package.json").is_file() for folder in folders)
        yield memory / ".npmignore", "an npm package" if in_package else "", memory
    for at, folder in enumerate(folders):
        if pyproject.hatchling_packs(folder, _samples(memory, folder)):
            # It reads only the nearest .gitignore, so a new one here would hide that.
            nearest = next((up for up in folders[at:] if (up / ".gitignore").is_file()), folder)
            yield nearest / ".gitignore", "an sdist", folder
        yield folder / ".gitignore", "", folder
        if (folder / "MANIFEST.in").is_file():
            yield folder / "MANIFEST.in", "an sdist", folder
        for path in _docker_ignore_files(folder, folder == root):
            yield path, _DOCKER, folder


def _folders_round(root: Path, memory: Path) -> list[Path]:
    return [folder for folder in memory.parents if root in folder.parents] + up_to_top(root)


def _relative(path: Path, start: Path) -> str:
    return Path(os.path.relpath(path, start)).as_posix()


def _samples(memory: Path, start: Path) -> list[str]:
    return [_relative(memory / sample, start) for sample in _SAMPLES]


def _copied_into_a_site(folder: Path, memory: Path) -> Iterator[tuple[Path, str, str]]:
    """MkDocs and Jekyll copy other files than pages too: the settings, a file, and what to add."""
    mkdocs, jekyll = (files.read_text(str(folder / name)) for name in ("mkdocs.yml", "_config.yml"))
    named = re.search(r"(?m)^docs_dir: *[\"']?([^\"'#\n]+)", mkdocs)
    docs = folder / (named[1].strip() if named else "docs")
    holders = [each for each in (memory, *memory.parents) if each.exists()]
    if mkdocs and docs.is_dir() and any(map(docs.samefile, holders)) and "_raw" not in mkdocs:
        yield folder / "mkdocs.yml", TRANSCRIPT, "`_raw/` and `decision_tree*` to `exclude_docs`"
    path = _relative(memory, folder)
    # Without a Gemfile it is built from what is in git, as GitHub Pages does.
    is_built_here = "jekyll" in files.read_text(str(folder / "Gemfile"))
    if is_built_here and path[0] not in "_." and path.partition("/")[0] not in jekyll:
        yield folder / "_config.yml", "decision_tree_FULL.txt", f"`{path}` to `exclude`"


def _docker_ignore_files(context: Path, is_root: bool) -> list[Path]:
    """A Dockerfile in a subfolder is often built from the root. It may have its own such file."""
    names = ["*", "*/*", "*/*/*"] if is_root else ["*"]
    paths = {
        Path(path) for name in names for path in glob.glob(f"{glob.escape(str(context))}/{name}")
    }
    # Deeper folders are too many to look through, but git knows their files.
    with contextlib.suppress(git.GitError):
        tracked = (
            git.ask(str(context), "ls-files", "-z", "--", "*erfile*", "*compose*")
            if is_root
            else ""
        )
        paths.update(context / name for name in tracked.split("\0") if "/." not in f"/{name}")
    paths = {p for p in paths if _NOT_THE_PROJECTS.isdisjoint(p.relative_to(context).parts)}
    own_files = [path for path in paths if path.suffix == ".dockerignore"]
    builds = [path for path in paths if re.fullmatch(_DOCKER_BUILDS, path.name) and path.is_file()]
    found = set(filter(Path.is_file, (context / ".dockerignore", context / ".containerignore")))
    if set(builds) - {path.with_suffix("") for path in own_files}:
        found.add(context / ".dockerignore")
    return sorted(found.union(own_files))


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
