"""Putting a rollback's files on disk, and refusing beforehand wherever something would be lost."""

from __future__ import annotations

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from ..base import Refusal, files
from ..base.git import SUBMODULE
from .repo import ABSENT, PLAIN_FILE, Change, Repo, new_entries, old_entries, some

#: The files in git's folder that show an operation to be under way.
_UNDER_WAY = {"rebase-merge": "rebase", "rebase-apply": "rebase", "MERGE_HEAD": "merge"}
_UNDER_WAY |= {"CHERRY_PICK_HEAD": "cherry-pick", "REVERT_HEAD": "revert", "BISECT_LOG": "bisect"}
_OUR_LOCK = b"Held by `throughline rollback`. If that was killed, run it again: it will finish.\n"


def require_nothing_under_way(repo: Repo) -> None:
    for name, operation in _UNDER_WAY.items():
        if Path(repo.checkout.git_dir, name).exists():
            raise Refusal(f"A {operation} is under way. Finish or abort it first.")


def require_ready(repo: Repo, changes: list[Change]) -> None:
    require_nothing_under_way(repo)
    options = ("--porcelain", "-z", "-uno", "--no-renames", "--ignore-submodules=dirty")
    # A row is two letters, a space and the path.
    rows = repo.run("status", *options, "--", *repo.scope).split("\0")
    if paths := [row[3:] for row in rows if row]:
        raise Refusal(f"There is uncommitted code in {some(paths)}. Commit or stash it first.")
    require_nothing_in_the_way(repo, changes)


def require_nothing_in_the_way(repo: Repo, changes: list[Change], resuming: bool = False) -> None:
    """Refuse if anything that git could not give back stands where a file must be written."""
    top, safe = Path(repo.checkout.top), _on_disk_as(repo, old_entries(changes))
    if resuming:
        safe |= _on_disk_as(repo, new_entries(changes))
        safe |= {c.path for c in changes if c.path not in safe and _is_half_written(repo, c)}
    spelling = str.lower if repo.is_set("core.ignorecase") else str
    safe = set(map(spelling, safe))
    places = {change: _first_non_folder(top, change.path) for change in changes}
    found = [path for change, place in places.items() for path in _overwritten(place, change)]
    names = [path.relative_to(top).as_posix() for path in found]
    if in_the_way := [name for name in names if spelling(name) not in safe]:
        problem = f"An untracked, ignored or uncommitted file is in the way: {some(in_the_way)}"
        raise Refusal(f"{problem}. It would be overwritten, so move it aside first.")
    folders = {str(place.parent) for place in places.values()}
    if read_only := [folder for folder in folders if not os.access(folder, os.W_OK)]:
        raise Refusal(f"{some(read_only)} is read-only. In a sandbox, rerun with approval.")


@contextlib.contextmanager
def index_locked(repo: Repo, commit: str) -> Iterator[None]:
    """Take git's own lock, signed, so that one left by a kill is known to be ours."""
    lock = Path(repo.checkout.git_dir, "index.lock")
    try:
        with lock.open("xb") as file:
            file.write(_OUR_LOCK)
    except FileExistsError:
        if lock.read_bytes().replace(b"\r", b"") != _OUR_LOCK:
            remedy = "Wait for it to end or, if none is running, delete that file"
            raise Refusal(f"Another git command holds {lock}. {remedy}.") from None
        _remove_branch_locks(repo, commit)
    try:
        yield
    finally:
        lock.unlink(missing_ok=True)


def check_out(repo: Repo, changes: list[Change]) -> None:
    """Make just these paths new, on disk and in the index, however far an earlier try got."""
    # git refuses to remove the folder from which it was started.
    os.chdir(repo.checkout.top)
    # Given an index and a tree of nothing but the changed paths, git can touch no other.
    before, after = repo.scratch_index(old_entries(changes)), repo.make_tree(new_entries(changes))
    options = ("--reset", "-u", "--no-recurse-submodules", "--no-sparse-checkout")
    repo.run("read-tree", *options, after, index=before)
    # The index is locked by us, so git works on a copy, which then replaces it in one step.
    index = os.path.join(repo.checkout.git_dir, "index")
    draft = f"{index}.throughline"
    files.remove(f"{draft}.lock")
    shutil.copy2(index, draft)
    repo.stage(new_entries(changes), draft)
    repo.run("update-index", "-q", "--unmerged", "--refresh", index=draft)
    files.replace(draft, index)


def _first_non_folder(top: Path, path: str) -> Path:
    """On the way to a path: the first place that is a file, a link or nothing; else the path."""
    for part in path.split("/"):
        top /= part
        if top.is_symlink() or not top.is_dir():
            break
    return top


def _overwritten(place: Path, change: Change) -> list[Path]:
    """The files and links that would have to give way to a change."""
    if place.is_symlink() or not place.is_dir():
        return [place] if os.path.lexists(place) else []
    # The path is a folder now. All that it holds is lost if a file takes its place.
    held = [] if change.new.startswith((ABSENT, SUBMODULE)) else place.rglob("*")
    return [path for path in held if path.is_symlink() or not path.is_dir()]


def _on_disk_as(repo: Repo, entries: dict[str, str]) -> set[str]:
    """The paths whose files match these entries. A new index sees through `--assume-unchanged`."""
    present = {path: entry for path, entry in entries.items() if not entry.startswith(ABSENT)}
    index = repo.scratch_index(present)
    repo.run("update-index", "-q", "--refresh", index=index)
    return set(present) - set(repo.run("diff-files", "-z", "--name-only", index=index).split("\0"))


def _is_half_written(repo: Repo, change: Change) -> bool:
    """Whether this is the file that git was writing when it was killed."""
    place = Path(repo.checkout.top, change.path)
    if not (change.new.startswith(PLAIN_FILE) and place.is_file()):
        return False
    whole = repo.run("cat-file", "--filters", f"--path={change.path}", change.new.split()[1])
    return whole.encode("utf-8", "surrogateescape").startswith(place.read_bytes())


def _remove_branch_locks(repo: Repo, commit: str) -> None:
    """The kill may have caught git as it moved the branch to `commit`."""
    own, common = repo.checkout.git_dir, repo.checkout.common
    refs = [f"{own}/HEAD", f"{common}/{repo.ask('symbolic-ref', '-q', 'HEAD')}"]
    # A reftable has one lock for all its refs.
    for path in [*refs, f"{own}/reftable/tables.list", f"{common}/reftable/tables.list"]:
        if files.read_text(f"{path}.lock").strip() in ("", commit):
            files.remove(f"{path}.lock")
