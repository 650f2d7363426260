"""git: where a folder stands in its clone, and the one way in which git is run."""

from __future__ import annotations

import os
import sys

from . import Refusal, files


class Checkout:
    """One working tree: `top` is its root, `common` the git folder that all worktrees share."""

    def __init__(self, top: str) -> None:
        self.top = self.main = top
        self.git_dir = self.common = os.path.join(top, ".git")
        if os.path.isfile(self.git_dir):
            self.git_dir = _follow(top, files.read_text(self.git_dir).removeprefix("gitdir:"))
            self.common = _follow(self.git_dir, files.read_text(f"{self.git_dir}/commondir"))
            # A submodule, or a worktree of a bare clone, has no main checkout but itself.
            if self.common != self.git_dir and os.path.basename(self.common) == ".git":
                self.main = os.path.dirname(self.common)

    def worktrees(self) -> list[str]:
        """The roots of all the clone's working trees that still exist."""
        folder = os.path.join(self.common, "worktrees")
        tops = [self.main, self.top]
        for name in files.names(folder):
            pointer = files.read_text(os.path.join(folder, name, "gitdir"))
            if pointer:
                tops.append(os.path.dirname(_follow(os.path.join(folder, name), pointer)))
        return [top for top in dict.fromkeys(tops) if os.path.isdir(top)]


def _follow(folder: str, pointer: str) -> str:
    return os.path.normpath(os.path.join(folder, pointer.strip()))


def find_checkout(folder: str) -> Checkout | None:
    while not os.path.exists(os.path.join(folder, ".git")):
        folder, below = os.path.split(folder)
        if not below:
            return None
    return Checkout(folder)


class GitError(Refusal):
    """git is missing, or said no."""


def git(cwd: str, *args: str, stdin: str = "", env: dict[str, str] | None = None) -> str:
    """What git printed, unstripped. Bytes that are not UTF-8 survive a round trip."""
    command = ["git", "-C", cwd, "-c", "core.quotepath=off", "-c", "core.fsmonitor=false", *args]
    environment = {**os.environ, "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C", **(env or {})}
    start = _run if stdin or sys.platform == "win32" else _spawn
    try:
        failed, output, errors = start(command, environment, stdin)
    except FileNotFoundError:
        raise GitError("git is not installed, or not on PATH") from None
    if failed:
        raise GitError((errors or output).decode("utf-8", "replace").strip())
    return output.decode("utf-8", "surrogateescape")


def _run(command: list[str], env: dict[str, str], stdin: str) -> tuple[bool, bytes, bytes]:
    import subprocess

    given = stdin.encode("utf-8", "surrogateescape")
    done = subprocess.run(command, input=given, capture_output=True, env=env, check=False)
    return done.returncode != 0, done.stdout, done.stderr


def _spawn(command: list[str], env: dict[str, str], stdin: str) -> tuple[bool, bytes, bytes]:
    """As `_run` with no input. Importing `subprocess` takes longer than most git commands do."""
    import select

    output, errors = os.pipe(), os.pipe()
    actions = [
        (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
        (os.POSIX_SPAWN_DUP2, output[1], 1),
        (os.POSIX_SPAWN_DUP2, errors[1], 2),
    ]
    chunks: dict[int, list[bytes]] = {output[0]: [], errors[0]: []}
    try:
        try:
            child = os.posix_spawnp("git", command, env, file_actions=actions)
        finally:
            os.close(output[1])
            os.close(errors[1])
        # Both pipes are read as they fill, or git could wait for ever on one of them.
        reading = list(chunks)
        while reading:
            for pipe in select.select(reading, [], [])[0]:
                chunks[pipe].append(os.read(pipe, 1 << 16))
                if not chunks[pipe][-1]:
                    reading.remove(pipe)
    finally:
        for pipe in chunks:
            os.close(pipe)
    failed = os.waitpid(child, 0)[1] != 0
    return failed, b"".join(chunks[output[0]]), b"".join(chunks[errors[0]])


def ask(cwd: str, *args: str, stdin: str = "") -> str:
    """git's answer, stripped, or "" where there is no git, no repository or no such thing."""
    try:
        return git(cwd, *args, stdin=stdin).strip()
    except GitError:
        return ""


def head(cwd: str) -> str:
    return ask(cwd, "rev-parse", "--short", "--verify", "--quiet", "HEAD")


def commit(cwd: str, name: str) -> str:
    """The full id of the commit that `name` means, or ""."""
    return ask(cwd, "rev-parse", "--verify", "--quiet", f"{name}^{{commit}}")


def blobs(cwd: str, names: list[str]) -> dict[str, str]:
    """The text of each blob that exists, from one git process. A name is as in `HEAD:./a.py`."""
    names = [name for name in dict.fromkeys(names) if "\n" not in name]
    if not names:
        return {}
    output = git(cwd, "cat-file", "--batch", stdin="".join(f"{name}\n" for name in names))
    # Each answer is a line "ID TYPE SIZE" and that many bytes, or a line that ends in "missing".
    data, at, found = output.encode("utf-8", "surrogateescape"), 0, {}
    for name in names:
        start = data.index(b"\n", at) + 1
        header = data[at:start].split()
        at = start
        if header[-1].isdigit():
            end = start + int(header[-1])
            at = end + 1
            if header[-2] == b"blob":
                found[name] = data[start:end].decode("utf-8", "surrogateescape")
    return found
