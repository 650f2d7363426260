"""The part of a repository that a rollback may change, and arithmetic on its trees."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from typing import NamedTuple

from ..base import VENDORED, Refusal, files, git, jsonio
from ..base.files import within
from ..memory.project import SETTINGS, Project

ABSENT = "000000"
#: The agreement and its machinery stay as they are, like the memory.
_KEPT = (
    *(VENDORED, "CLAUDE.md", "AGENTS.md", "START_HERE.md", ".copier-answers*.y*ml", ".adr-dir"),
    *(".claude/settings.json", ".claude/rules/throughline.md", ".codex/hooks.json"),
    *(f".{c}/skills/{name}" for c in ("claude", "agents") for name in ("handoff", "rollback")),
    ".github/workflows/throughline.yml",
)


class Change(NamedTuple):
    """A path from the top of the repository, with "mode object" before and after."""

    path: str
    old: str
    new: str


class Repo:
    def __init__(self, project: Project, scratch: str) -> None:
        if not project.checkout:
            raise Refusal("This project is not in a git repository, so there is no commit to use.")
        self.project, self.checkout, self._scratch = project, project.checkout, scratch
        self._env: dict[str, str] = {}
        # Unlike `ask`, this says so when git is missing or will not open the repository.
        self.run("rev-parse", "--git-dir")
        self.head = self.commit("HEAD")
        if not self.head:
            raise Refusal("This git repository has no commit yet, so there is none to return to.")
        self.scope = [f":(literal){project.prefix}" if project.prefix else "."]
        self._keep(_literal(project.memory_dir), *_KEPT)
        for name in ("CLAUDE.md", "AGENTS.md"):
            rulebook, root = os.path.join(project.root, name), os.path.realpath(project.root)
            if os.path.islink(rulebook) and within(root, rulebook):
                target = os.path.relpath(os.path.realpath(rulebook), root)
                self._keep(_literal(target.replace(os.sep, "/")))
        adrs = {os.path.dirname(r.path) for r in project.records.of("decision") if r.foreign}
        self._keep(*(f"{_literal(folder)}/*.md" for folder in sorted(adrs)))

    def _keep(self, *patterns: str) -> None:
        top = ":(exclude,glob)" + _literal(self.project.prefix)
        self.scope += [top + pattern + below for pattern in patterns for below in ("", "/**")]

    def keep_memory_of(self, commit: str) -> None:
        """The memory may have had another folder then, which must not come back as code."""
        prefix = self.project.prefix
        if settings := self.ask("cat-file", "blob", f"{commit}:{prefix}{SETTINGS}"):
            self._keep(_literal(jsonio.loads(settings).get("memory_dir", "DOCS")))
        elif self.changes(commit, self.head, ["--diff-filter=D", "--", f":(glob)**/{SETTINGS}"]):
            raise Refusal(f"The project has moved to another folder since {commit[:7]}. Use git.")

    def run(self, *args: str, stdin: str = "", index: str = "") -> str:
        env = {**self._env, "GIT_INDEX_FILE": index} if index else self._env
        return git.git(self.checkout.top, *args, stdin=stdin, env=env)

    def ask(self, *args: str) -> str:
        return git.ask(self.checkout.top, *args)

    def commit(self, name: str) -> str:
        return git.commit(self.checkout.top, name)

    def holds(self, commit: str) -> bool:
        """Whether a commit is in this branch's history."""
        return bool(commit) and self.ask("merge-base", commit, self.head) == commit

    def only_look(self) -> None:
        """Put new objects in the scratch folder, so that a preview works on a read-only `.git`."""
        own = os.path.join(self.checkout.common, "objects").replace("\\", "/").replace('"', '\\"')
        self._env["GIT_OBJECT_DIRECTORY"] = tempfile.mkdtemp(dir=self._scratch)
        self._env["GIT_ALTERNATE_OBJECT_DIRECTORIES"] = f'"{own}"'

    def changes(self, old: str, new: str, limits: list[str] | None = None) -> list[Change]:
        """What differs between two trees; in the code alone, unless `limits` say otherwise."""
        limits = ["--", *self.scope] if limits is None else limits
        raw = self.run("diff-tree", "-r", "-z", "--ignore-submodules=none", old, new, *limits)
        rows = re.findall(r":(\d+) (\d+) (\w+) (\w+) \w+\0([^\0]+)\0", raw)
        return [Change(row[4], f"{row[0]} {row[2]}", f"{row[1]} {row[3]}") for row in rows]

    def index(self, entries: dict[str, str], tree: str = "--empty") -> str:
        """A scratch index: `tree`, with these paths set to "mode object"."""
        index = os.path.join(tempfile.mkdtemp(dir=self._scratch), "index")
        self.run("read-tree", tree, index=index)
        self.stage(entries, index)
        return index

    def stage(self, entries: dict[str, str], index: str) -> None:
        lines = "".join(f"{entry}\t{path}\0" for path, entry in entries.items())
        self.run("update-index", "-z", "--index-info", stdin=lines, index=index)

    def tree(self, entries: dict[str, str], tree: str = "--empty") -> str:
        return self.run("write-tree", index=self.index(entries, tree)).strip()

    def with_code_of(self, tree: str, other: str) -> str:
        return self.tree({change.path: change.new for change in self.changes(tree, other)}, tree)

    def without(self, tree: str, commit: str, parent: str) -> str:
        """`tree`, less what `commit` did to the code: a revert that touches no checkout."""
        before = self.with_code_of(commit, parent or self.tree({}))
        index, empty = self.index({}, tree), tempfile.mkdtemp(dir=self._scratch)
        elsewhere = (f"--git-dir={self.checkout.git_dir}", f"--work-tree={empty}", "-C", empty)
        merge = ("-c", "merge.directoryRenames=false", "merge-recursive", commit, "--")
        try:
            self.run(*elsewhere, *merge, tree, before, index=index)
        except git.GitError:
            unmerged = self.run("ls-files", "-uz", index=index)
            if not (clashes := re.findall(r"\t([^\0]+)\0", unmerged)):
                raise
        else:
            merged = self.run("write-tree", index=index).strip()
            # A file that has since moved out of the project would be changed out there.
            strays = set(self.changes(tree, merged, [])) - set(self.changes(tree, merged))
            if not (clashes := [change.path for change in strays]):
                return merged
        raise Refusal(
            f"Undoing commit {commit[:7]} conflicts with later work in {some(clashes)}. Nothing "
            "was changed. Roll back the later work too, or use `git revert` and settle it by hand."
        )


def _literal(path: str) -> str:
    return re.sub(r"([*?[\\])", r"\\\1", path)


def some(names: list[str], most: int = 8) -> str:
    names = sorted(set(names))
    return ", ".join(names[:most]) + f" and {len(names) - most} more" * (len(names) > most)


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
