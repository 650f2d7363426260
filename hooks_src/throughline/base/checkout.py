"""Where a folder stands in its clone, read from `.git` without starting git."""

from __future__ import annotations

import os

from . import files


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
