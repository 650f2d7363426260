"""Changing the user's files and index, and first making sure that this loses nothing."""

from __future__ import annotations

import contextlib
import os
import shutil
from collections.abc import Iterator

from ..base import Refusal, files
from .repo import ABSENT, Change, Repo, some

_UNDER_WAY = {
    **dict.fromkeys(("rebase-merge", "rebase-apply"), "rebase"),
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "BISECT_LOG": "bisect",
}
_SUBMODULE = "160000"
_OUR_LOCK = "Held by `throughline rollback`. If that was killed, run it again: it will finish.\n"


def require_quiet(repo: Repo) -> None:
    for name, doing in _UNDER_WAY.items():
        if os.path.exists(os.path.join(repo.checkout.git_dir, name)):
            raise Refusal(f"A {doing} is under way. Finish or abort it first.")


def require_clean(repo: Repo) -> None:
    status = ("status", "--porcelain", "-z", "-uno", "--no-renames", "--ignore-submodules=dirty")
    if dirty := [entry[3:] for entry in repo.run(*status, "--", *repo.scope).split("\0") if entry]:
        raise Refusal(f"There is uncommitted code in {some(dirty)}. Commit or stash it first.")


def require_room(repo: Repo, changes: list[Change], resuming: bool = False) -> None:
    """Refuse if anything that git could not give back stands where a file must be written."""
    top, known = repo.checkout.top, _unchanged(repo, {c.path: c.old for c in changes})
    if resuming:
        known |= _unchanged(repo, {c.path: c.new for c in changes})
        known.update(c.path for c in changes if c.path not in known and _cut_short(repo, c))
    fold = str.lower if repo.ask("config", "--bool", "core.ignorecase") == "true" else str
    known = set(map(fold, known))
    found, closed = set(), set()
    for change in changes:
        place = top
        for part in change.path.split("/"):
            if not os.access(place, os.W_OK) and not os.path.isdir(os.path.join(place, part)):
                closed.add(place)
            place = os.path.join(place, part)
            if os.path.islink(place) or not os.path.isdir(place):
                found.update([place] * os.path.lexists(place))
                break
        else:
            if not change.new.startswith((ABSENT, _SUBMODULE)):
                found.update(_within(place))
    paths = (os.path.relpath(place, top).replace(os.sep, "/") for place in found)
    if blocking := [path for path in paths if fold(path) not in known]:
        raise Refusal(
            f"An untracked, ignored or uncommitted file is in the way: {some(blocking)}. "
            "It would be overwritten, so move it aside first."
        )
    if closed:
        raise Refusal(f"{some(list(closed))} is read-only. In a sandbox, rerun with approval.")


def _within(folder: str) -> Iterator[str]:
    for entry in list(os.scandir(folder)):
        yield from _within(entry.path) if entry.is_dir(follow_symlinks=False) else [entry.path]


def _unchanged(repo: Repo, entries: dict[str, str]) -> set[str]:
    """Those on disk as given. A fresh index also sees through `--assume-unchanged`."""
    entries = {path: entry for path, entry in entries.items() if not entry.startswith(ABSENT)}
    index = repo.index(entries)
    repo.run("update-index", "-q", "--refresh", index=index)
    return set(entries) - set(repo.run("diff-files", "-z", "--name-only", index=index).split("\0"))


def _cut_short(repo: Repo, change: Change) -> bool:
    """Whether this is the file that git was writing when it was killed."""
    place = os.path.join(repo.checkout.top, change.path)
    if not change.new.startswith("100") or not os.path.isfile(place):
        return False
    whole = repo.run("cat-file", "--filters", f"--path={change.path}", change.new.split()[1])
    with open(place, "rb") as file:
        return whole.encode("utf-8", "surrogateescape").startswith(file.read())


@contextlib.contextmanager
def index_locked(repo: Repo, commit: str) -> Iterator[None]:
    """Take git's own lock, signed, so that one left by a kill is known to be ours."""
    lock = os.path.join(repo.checkout.git_dir, "index.lock")
    if files.read_text(lock, 1 << 40) == _OUR_LOCK:
        # The kill may have caught git as it moved the branch to `commit`.
        branch = os.path.join(repo.checkout.common, repo.ask("symbolic-ref", "-q", "HEAD"))
        for left in (os.path.join(repo.checkout.git_dir, "HEAD.lock"), f"{branch}.lock"):
            if files.read_text(left).strip() in ("", commit):
                files.remove(left)
    else:
        try:
            with open(lock, "x", encoding="utf-8") as file:
                file.write(_OUR_LOCK)
        except FileExistsError:
            remedy = "Wait for it to end or, if none is running, delete that file"
            raise Refusal(f"Another git command holds {lock}. {remedy}.") from None
    try:
        yield
    finally:
        files.remove(lock)


def place(repo: Repo, changes: list[Change]) -> None:
    """Make just these paths new, on disk and in the index, however far an earlier try got."""
    entries = {change.path: change.new for change in changes}
    # Given an index and a tree of nothing but the changed paths, git can touch no other.
    before = repo.index({change.path: change.old for change in changes})
    reset = ("read-tree", "--reset", "-u", "--no-recurse-submodules", "--no-sparse-checkout")
    repo.run(*reset, repo.tree(entries), index=before)
    index = os.path.join(repo.checkout.git_dir, "index")
    draft = f"{index}.throughline"
    files.remove(f"{draft}.lock")
    shutil.copy2(index, draft)
    repo.stage(entries, draft)
    repo.run("update-index", "-q", "--unmerged", "--refresh", index=draft)
    os.replace(draft, index)
