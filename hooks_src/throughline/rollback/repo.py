"""git as a rollback needs it: which paths are code, new trees from old, and putting one on disk."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from typing import NamedTuple

from .. import clients
from ..base import Refusal, files, git, jsonio
from ..project.project import SETTINGS, Project
from ..records import store
from ..records.codebase import tooling

#: How the entry for a path begins, which is its mode and then its object.
_ABSENT = "000000"
_PLAIN_FILE = "100"
_SUBMODULE = "160000"
_DIFF_ROW = re.compile(r":(\d+) (\d+) (\w+) (\w+) \w+\0([^\0]+)\0")
#: The files in git's folder that show an operation to be under way.
_UNDER_WAY = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "BISECT_LOG": "bisect",
}
_OUR_LOCK = "Held by `throughline rollback`. If that was killed, run it again: it will finish.\n"
_MOST_NAMED = 8
_ANY_SIZE = 1 << 40


class Change(NamedTuple):
    """A path from the top of the repository, with its entry, "MODE OBJECT", before and after."""

    path: str
    old: str
    new: str

    @property
    def action(self) -> str:
        if self.old.startswith(_ABSENT):
            return "restore"
        return "delete" if self.new.startswith(_ABSENT) else "change"


class Repo:
    """None of its methods changes the branch, the index or a file of the checkout."""

    def __init__(self, project: Project, scratch: str) -> None:
        if not project.checkout:
            raise Refusal("This project is not in a git repository, so there is no commit to use.")
        self.project = project
        self.checkout = project.checkout
        self._scratch = scratch
        self._env: dict[str, str] = {}
        self.head = self.commit("HEAD")
        if not self.head:
            raise Refusal("This git repository has no commit yet, so there is none to return to.")
        #: The code, as git's pathspecs: the project's folder, less what is protected.
        self.scope = [f":(literal){project.prefix}" if project.prefix else "."]
        for pattern in _protected_patterns(project):
            self._protect(pattern)

    def run(self, *args: str, stdin: str = "", index: str = "") -> str:
        env = {**self._env, "GIT_INDEX_FILE": index} if index else self._env
        return git.git(self.checkout.top, *args, stdin=stdin, env=env)

    def ask(self, *args: str) -> str:
        """git's answer, or "" if that is no. A failure is raised, as a plan must not rest on it."""
        try:
            return self.run(*args).strip()
        except git.GitSaidNo:
            return ""

    def commit(self, name: str) -> str:
        return self.ask("rev-parse", "--verify", "--quiet", f"{name}^{{commit}}")

    def holds(self, commit: str) -> bool:
        """Whether a commit is in this branch's history."""
        return bool(commit) and self.ask("merge-base", commit, self.head) == commit

    def is_shallow(self) -> bool:
        return self.ask("rev-parse", "--is-shallow-repository") == "true"

    def is_set(self, option: str) -> bool:
        return self.ask("config", "--bool", option) == "true"

    def write_only_to_scratch(self) -> None:
        """Put new objects in the scratch folder, so that a preview works on a read-only `.git`."""
        objects = os.path.join(self.checkout.common, "objects").replace("\\", "/")
        self._env["GIT_OBJECT_DIRECTORY"] = tempfile.mkdtemp(dir=self._scratch)
        # In quotes, or a colon in the path would divide it in two.
        escaped = objects.replace('"', '\\"')
        self._env["GIT_ALTERNATE_OBJECT_DIRECTORIES"] = f'"{escaped}"'

    def memory_at(self, commit: str) -> str:
        """The memory's folder in a commit, from the project's root; "" before the install."""
        settings = self.ask("cat-file", "blob", f"{commit}:{self.project.prefix}{SETTINGS}")
        return str(jsonio.loads(settings).get("memory_dir", "DOCS")) if settings else ""

    def protect_memory_of(self, commit: str) -> None:
        """The memory may have had another folder then, which must not come back as code."""
        if memory := self.memory_at(commit):
            self._protect(_escaped(memory))
        elif self.changes(commit, self.head, "--diff-filter=D", "--", f":(glob)**/{SETTINGS}"):
            raise Refusal(
                f"The project has moved to another folder since {short(commit)}. Use git."
            )

    def changes(self, old: str, new: str, *limits: str) -> list[Change]:
        """What differs between two trees."""
        output = self.run("diff-tree", "-r", "-z", "--ignore-submodules=none", old, new, *limits)
        return [
            Change(path, f"{old_mode} {old_object}", f"{new_mode} {new_object}")
            for old_mode, new_mode, old_object, new_object, path in _DIFF_ROW.findall(output)
        ]

    def code_changes(self, old: str, new: str) -> list[Change]:
        return self.changes(old, new, "--", *self.scope)

    def scratch_index(self, entries: dict[str, str], tree: str = "") -> str:
        """The path of a new index: `tree`, or nothing, with these paths set to these entries."""
        index = os.path.join(tempfile.mkdtemp(dir=self._scratch), "index")
        self.run("read-tree", tree or "--empty", index=index)
        self.stage(entries, index)
        return index

    def stage(self, entries: dict[str, str], index: str) -> None:
        rows = "".join(f"{entry}\t{path}\0" for path, entry in entries.items())
        self.run("update-index", "-z", "--index-info", stdin=rows, index=index)

    def make_tree(self, entries: dict[str, str], tree: str = "") -> str:
        return self.run("write-tree", index=self.scratch_index(entries, tree)).strip()

    def empty_tree(self) -> str:
        return self.run("mktree").strip()

    def tree_with(self, changes: list[Change]) -> str:
        """The whole repository, with these changes made to the last commit."""
        return self.make_tree(_new_entries(changes), self.head)

    def reverted(self, so_far: list[Change], commit: str, before: str) -> list[Change]:
        """Changes to the last commit: those `so_far`, and undoing what `commit` did to `before`."""
        undoing = self.code_changes(commit, before)
        since = _combined(self.changes(commit, self.head), so_far)
        if _overlap(undoing, since):
            undoing = self._merged(commit, undoing, since)
        return _combined(so_far, undoing)

    def _merged(self, commit: str, undoing: list[Change], since: list[Change]) -> list[Change]:
        """`undoing`, fitted to what has changed since. Its trees hold only the paths concerned."""
        entries = _old_entries(undoing + since)
        base = self.make_tree(entries)
        ours = self.make_tree(_new_entries(since), base)
        theirs = self.make_tree(_new_entries(undoing), base)
        index = self.scratch_index({}, ours)
        # The merge writes files as it goes, so it is given an empty folder for its working tree.
        folder = tempfile.mkdtemp(dir=self._scratch)
        elsewhere = (f"--git-dir={self.checkout.git_dir}", f"--work-tree={folder}", "-C", folder)
        merge = ("-c", "merge.directoryRenames=false", "merge-recursive")
        try:
            self.run(*elsewhere, *merge, base, "--", ours, theirs, index=index)
        except git.GitError:
            unmerged = self.run("ls-files", "--unmerged", "-z", index=index)
            if paths := re.findall(r"\t([^\0]+)\0", unmerged):
                raise _conflict(commit, paths) from None
            raise
        merged = self.run("write-tree", index=index).strip()
        changes = self.code_changes(ours, merged)
        # A file that has since moved out of the project would be changed out there.
        if outside := set(self.changes(ours, merged)) - set(changes):
            raise _conflict(commit, [change.path for change in outside])
        return changes

    def _protect(self, pattern: str) -> None:
        excluded = f":(exclude,glob){_escaped(self.project.prefix)}{pattern}"
        self.scope += [excluded, f"{excluded}/**"]


def short(commit: str) -> str:
    return commit[:7]


def require_nothing_under_way(repo: Repo) -> None:
    for name, operation in _UNDER_WAY.items():
        if os.path.exists(os.path.join(repo.checkout.git_dir, name)):
            raise Refusal(f"A {operation} is under way. Finish or abort it first.")


def require_committed_code(repo: Repo) -> None:
    options = ("--porcelain", "-z", "-uno", "--no-renames", "--ignore-submodules=dirty")
    rows = repo.run("status", *options, "--", *repo.scope).split("\0")
    # A row is two letters, a space and the path.
    if paths := [row[3:] for row in rows if row]:
        raise Refusal(f"There is uncommitted code in {_some(paths)}. Commit or stash it first.")


def require_nothing_in_the_way(repo: Repo, changes: list[Change], resuming: bool = False) -> None:
    """Refuse if anything that git could not give back stands where a file must be written."""
    top = repo.checkout.top
    safe = _on_disk_as(repo, _old_entries(changes))
    if resuming:
        safe |= _on_disk_as(repo, _new_entries(changes))
        safe |= {c.path for c in changes if c.path not in safe and _is_half_written(repo, c)}
    overwritten = [path for change in changes for path in _overwritten_by(top, change)]
    if repo.is_set("core.ignorecase"):
        safe = {path.lower() for path in safe}
        in_the_way = [path for path in overwritten if path.lower() not in safe]
    else:
        in_the_way = [path for path in overwritten if path not in safe]
    if in_the_way:
        raise Refusal(
            f"An untracked, ignored or uncommitted file is in the way: {_some(in_the_way)}. "
            "It would be overwritten, so move it aside first."
        )
    folders = {_folder_to_write(top, change.path) for change in changes}
    if read_only := [folder for folder in folders if not os.access(folder, os.W_OK)]:
        raise Refusal(f"{_some(read_only)} is read-only. In a sandbox, rerun with approval.")


@contextlib.contextmanager
def index_locked(repo: Repo, commit: str) -> Iterator[None]:
    """Take git's own lock, signed, so that one left by a kill is known to be ours."""
    lock = os.path.join(repo.checkout.git_dir, "index.lock")
    # The lock of another git command is a whole index, which may pass the usual limit.
    if files.read_text(lock, _ANY_SIZE) == _OUR_LOCK:
        _remove_branch_locks(repo, commit)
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


def check_out(repo: Repo, changes: list[Change]) -> None:
    """Make just these paths new, on disk and in the index, however far an earlier try got."""
    # git refuses to remove the folder from which it was started.
    os.chdir(repo.checkout.top)
    entries = _new_entries(changes)
    # Given an index and a tree of nothing but the changed paths, git can touch no other.
    before = repo.scratch_index(_old_entries(changes))
    options = ("--reset", "-u", "--no-recurse-submodules", "--no-sparse-checkout")
    repo.run("read-tree", *options, repo.make_tree(entries), index=before)
    # The index is locked by us, so git works on a copy, which then replaces it in one step.
    index = os.path.join(repo.checkout.git_dir, "index")
    draft = f"{index}.throughline"
    files.remove(f"{draft}.lock")
    shutil.copy2(index, draft)
    repo.stage(entries, draft)
    repo.run("update-index", "-q", "--unmerged", "--refresh", index=draft)
    files.replace(draft, index)


def _protected_patterns(project: Project) -> list[str]:
    """What is never rolled back: the memory, the tooling, a linked rulebook and the ADRs."""
    patterns = [_escaped(project.memory_dir), *tooling()]
    root = os.path.realpath(project.root)
    for client in clients.facts().values():
        rulebook = os.path.join(project.root, client["rulebook"])
        if os.path.islink(rulebook) and files.within(root, rulebook):
            target = os.path.relpath(os.path.realpath(rulebook), root)
            patterns.append(_escaped(target.replace(os.sep, "/")))
    adrs = set()
    for record in store.load(project).of("decision"):
        if record.foreign:
            folder, _, name = record.path.rpartition("/")
            # Its neighbours of the same kind are records too, unless it lies at the root.
            adrs.add(
                f"{_escaped(folder)}/*{os.path.splitext(name)[1]}" if folder else _escaped(name)
            )
    return sorted({*patterns, *adrs})


def _escaped(path: str) -> str:
    """A path as a glob that matches only itself."""
    return re.sub(r"([*?[\\])", r"\\\1", path)


def _old_entries(changes: list[Change]) -> dict[str, str]:
    return {change.path: change.old for change in changes}


def _new_entries(changes: list[Change]) -> dict[str, str]:
    return {change.path: change.new for change in changes}


def _combined(first: list[Change], then: list[Change]) -> list[Change]:
    """What two sets of changes come to, one after the other."""
    old = _old_entries(then) | _old_entries(first)
    new = _new_entries(first) | _new_entries(then)
    return [Change(path, old[path], new[path]) for path in sorted(old) if old[path] != new[path]]


def _overlap(ours: list[Change], theirs: list[Change]) -> bool:
    """Whether both change one path, or one has a file where the other has a folder."""
    our_paths, their_paths = ({change.path for change in side} for side in (ours, theirs))
    return bool(our_paths & _with_folders(their_paths) or their_paths & _with_folders(our_paths))


def _with_folders(paths: set[str]) -> set[str]:
    found = set()
    for path in paths:
        while path and path not in found:
            found.add(path)
            path = path.rpartition("/")[0]
    return found


def _some(paths: list[str]) -> str:
    paths = sorted(set(paths))
    named = ", ".join(paths[:_MOST_NAMED])
    return f"{named} and {len(paths) - _MOST_NAMED} more" if len(paths) > _MOST_NAMED else named


def _conflict(commit: str, paths: list[str]) -> Refusal:
    return Refusal(
        f"Undoing commit {short(commit)} conflicts with later work in {_some(paths)}. Nothing "
        "was changed. Roll back the later work too, or use `git revert` and settle it by hand."
    )


def _overwritten_by(top: str, change: Change) -> list[str]:
    """The files and links on disk that would have to give way to a change."""
    parts = change.path.split("/")
    for depth in range(1, len(parts) + 1):
        path = "/".join(parts[:depth])
        place = os.path.join(top, path)
        if os.path.islink(place) or not os.path.isdir(place):
            return [path] if os.path.lexists(place) else []
    # The path is a folder now. All that it holds is lost if a file takes its place.
    if change.new.startswith((_ABSENT, _SUBMODULE)):
        return []
    return list(_files_under(top, change.path))


def _files_under(top: str, folder: str) -> Iterator[str]:
    for entry in list(os.scandir(os.path.join(top, folder))):
        path = f"{folder}/{entry.name}"
        if entry.is_dir(follow_symlinks=False):
            yield from _files_under(top, path)
        else:
            yield path


def _folder_to_write(top: str, path: str) -> str:
    """The deepest folder on the way to a path that already exists."""
    folder = top
    for part in path.split("/")[:-1]:
        inner = os.path.join(folder, part)
        if os.path.islink(inner) or not os.path.isdir(inner):
            break
        folder = inner
    return folder


def _on_disk_as(repo: Repo, entries: dict[str, str]) -> set[str]:
    """The paths whose files match these entries. A new index sees through `--assume-unchanged`."""
    present = {path: entry for path, entry in entries.items() if not entry.startswith(_ABSENT)}
    index = repo.scratch_index(present)
    repo.run("update-index", "-q", "--refresh", index=index)
    differing = repo.run("diff-files", "-z", "--name-only", index=index).split("\0")
    return set(present) - set(differing)


def _is_half_written(repo: Repo, change: Change) -> bool:
    """Whether this is the file that git was writing when it was killed."""
    place = os.path.join(repo.checkout.top, change.path)
    if not change.new.startswith(_PLAIN_FILE) or not os.path.isfile(place):
        return False
    _, blob = change.new.split()
    whole = repo.run("cat-file", "--filters", f"--path={change.path}", blob)
    with open(place, "rb") as file:
        return whole.encode("utf-8", "surrogateescape").startswith(file.read())


def _remove_branch_locks(repo: Repo, commit: str) -> None:
    """The kill may have caught git as it moved the branch to `commit`."""
    head = os.path.join(repo.checkout.git_dir, "HEAD")
    branch = os.path.join(repo.checkout.common, repo.ask("symbolic-ref", "-q", "HEAD"))
    # A reftable has one lock for all its refs.
    tables = [
        f"{folder}/reftable/tables.list" for folder in (repo.checkout.git_dir, repo.checkout.common)
    ]
    for lock in [f"{path}.lock" for path in (head, branch, *tables)]:
        if files.read_text(lock).strip() in ("", commit):
            files.remove(lock)
