"""Where a folder stands in its git clone, read from git's files. Every tool event loads this."""

from __future__ import annotations

import os

from . import files

#: What HEAD names where the refs are in a reftable, which only git can read.
_REFTABLE_HEAD = ".invalid"


class Checkout:
    """One working tree: `top` is its root, `common` the git folder that all worktrees share."""

    def __init__(self, top: str) -> None:
        self.top = top
        self.git_dir, self.common = _git_folders(top)
        #: Our own folder among git's, which no commit, `git clean` or `git stash` reaches.
        self.store = os.path.join(self.common, "throughline")
        #: A bare clone or a submodule has no main checkout, so one worktree stands in for it.
        self.has_stand_in = os.path.basename(self.common) != ".git" or (
            self.common == self.git_dir != os.path.join(top, ".git")
        )
        self.main = (self._stand_in() or top) if self.has_stand_in else os.path.dirname(self.common)

    def _stand_in(self) -> str:
        top = files.read_text(f"{self.store}/main")
        if not top or not os.path.isfile(f"{top}/.git"):
            return ""
        is_of_this_clone = os.path.realpath(_git_folders(top)[1]) == os.path.realpath(self.common)
        return top if is_of_this_clone else ""

    def keep_stand_in(self) -> None:
        """Have `main` stay the same for all worktrees, for as long as it exists."""
        if self.has_stand_in and not self._stand_in():
            files.write(f"{self.store}/main", self.main)

    def branch(self) -> str:
        """The branch that is checked out; "" if HEAD is detached."""
        name = files.read_text(f"{self.git_dir}/HEAD").strip().partition("refs/heads/")[2]
        return self._ask("branch", "--show-current") if name == _REFTABLE_HEAD else name

    def head_files(self) -> list[str]:
        """Files of which one changes whenever HEAD moves. They need not exist."""
        return [f"{self.git_dir}/{name}" for name in ("HEAD", "logs/HEAD", "reftable/tables.list")]

    def head_log(self) -> str:
        """The path of a file that gains a line "OLD NEW...<tab>WHAT" with each move of HEAD.

        A reftable has no such file, so git's log is written out again when the table has changed.
        """
        tables, log = f"{self.git_dir}/reftable/tables.list", f"{self.git_dir}/throughline-head.log"
        if not os.path.exists(tables):
            return f"{self.git_dir}/logs/HEAD"
        state = str(files.state_of([tables]))
        if files.read_text(f"{log}.state") != state and os.access(self.git_dir, os.W_OK):
            listing = ("--walk-reflogs", "--no-show-signature", "--format=%H%x09%gs", "HEAD", "--")
            moves = self._ask("log", *listing).splitlines()[::-1]
            parents = ["0", *(move.partition("\t")[0] for move in moves)]
            files.write(log, "".join(f"{old} {move}\n" for old, move in zip(parents, moves)))
            files.write(f"{log}.state", state)
        return log

    def may_have_a_stash(self) -> bool:
        """False where that is sure without starting git."""
        return any(os.path.exists(f"{self.common}/{n}") for n in ("logs/refs/stash", "reftable"))

    def worktrees(self) -> list[str]:
        """The roots of all the clone's working trees that still exist."""
        folder = os.path.join(self.common, "worktrees")
        tops = [self.main, self.top]
        for name in files.names(folder):
            if pointer := files.read_text(os.path.join(folder, name, "gitdir")):
                tops.append(os.path.dirname(_follow(os.path.join(folder, name), pointer)))
        return [top for top in dict.fromkeys(tops) if os.path.isdir(top)]

    def _ask(self, *args: str) -> str:
        from . import git

        return git.ask(self.top, *args)


def find_checkout(folder: str) -> Checkout | None:
    while not os.path.exists(os.path.join(folder, ".git")):
        folder, below = os.path.split(folder)
        if not below:
            return None
    return Checkout(folder)


def _git_folders(top: str) -> tuple[str, str]:
    """A working tree's own git folder, and the one that it shares."""
    entry = os.path.join(top, ".git")
    if not os.path.isfile(entry):
        return entry, entry
    own = _follow(top, files.read_text(entry).removeprefix("gitdir:"))
    return own, _follow(own, files.read_text(f"{own}/commondir"))


def _follow(folder: str, pointer: str) -> str:
    return os.path.normpath(os.path.join(folder, pointer.strip()))
