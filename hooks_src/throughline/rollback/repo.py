"""git as a rollback needs it: which paths are code, and new trees from old ones."""

from __future__ import annotations

import os
import re
import tempfile
from pathlib import PurePosixPath
from typing import NamedTuple

from .. import clients
from ..base import Refusal, git, jsonio
from ..base.marked import Marked
from ..project.project import SETTINGS, Project
from ..records import store
from ..records.codebase import tooling
from ..records.record import Record

#: How an entry begins: of a path that does not exist, and of one that is no link or submodule.
ABSENT, PLAIN_FILE = "000000", "100"
_DIFF_ROW = re.compile(r":(\d+) (\d+) (\w+) (\w+) \w+\0([^\0]+)\0")
_MOST_NAMED = 8


class Change(NamedTuple):
    """A path from the top of the repository, with its entry, "MODE OBJECT", before and after."""

    path: str
    old: str
    new: str

    @property
    def action(self) -> str:
        if self.old.startswith(ABSENT):
            return "restore"
        return "delete" if self.new.startswith(ABSENT) else "change"


class Commit(NamedTuple):
    id: str
    parents: list[str]
    subject: str
    message: str


class Repo:
    """None of its methods changes the branch, the index or a file of the checkout."""

    def __init__(self, project: Project, scratch: str) -> None:
        if not project.checkout:
            raise Refusal("This project is not in a git repository, so there is no commit to use.")
        self.project, self.checkout, self._scratch = project, project.checkout, scratch
        self._env: dict[str, str] = {}
        self.head = self.commit("HEAD")
        if not self.head:
            raise Refusal("This git repository has no commit yet, so there is none to return to.")
        #: The code, as git's pathspecs: the project's folder, less what is protected.
        self.scope = [f":(literal){project.prefix}" if project.prefix else "."]
        self._protect(*_protected_patterns(project))
        #: The decisions that were renumbered, which commits name by their old ids.
        self.by_former_id: dict[str, list[Record]] = {}
        for record in store.load(project).of("decision"):
            for name in record.links("formerly"):
                self.by_former_id.setdefault(name, []).append(record)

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

    def is_shallow(self) -> bool:
        return self.ask("rev-parse", "--is-shallow-repository") == "true"

    def is_set(self, option: str) -> bool:
        return self.ask("config", "--bool", option) == "true"

    def log(self, *limits: str) -> list[Commit]:
        """Newest first."""
        options = ("-z", "--topo-order", "--no-show-signature", "--basic-regexp")
        log = self.run("log", *options, "--format=%H%n%P%n%s%n%B", *limits)
        entries = [entry.split("\n", 3) for entry in log.split("\0") if entry]
        return [Commit(name, parents.split(), *texts) for name, parents, *texts in entries]

    def before(self, commit: Commit) -> str:
        """Its first parent or, if it has none, the empty tree."""
        return commit.parents[0] if commit.parents else self.run("mktree").strip()

    def write_only_to_scratch(self) -> None:
        """Put new objects in the scratch folder, so that a preview works on a read-only `.git`."""
        objects = f"{self.checkout.common}/objects".replace("\\", "/").replace('"', '\\"')
        self._env["GIT_OBJECT_DIRECTORY"] = tempfile.mkdtemp(dir=self._scratch)
        # In quotes, or a colon in the path would divide it in two.
        self._env["GIT_ALTERNATE_OBJECT_DIRECTORIES"] = f'"{objects}"'

    def memory_at(self, commit: str) -> str:
        """The memory's folder in a commit, from the project's root; "" before the install."""
        settings = self.ask("cat-file", "blob", f"{commit}:{self.project.prefix}{SETTINGS}")
        return settings and str(jsonio.loads_object(settings).get("memory_dir", "DOCS"))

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

    def scratch_index(self, entries: dict[str, str], tree: str = "--empty") -> str:
        """The path of a new index: `tree`, with these paths set to these entries."""
        index = os.path.join(tempfile.mkdtemp(dir=self._scratch), "index")
        self.run("read-tree", tree, index=index)
        self.stage(entries, index)
        return index

    def stage(self, entries: dict[str, str], index: str) -> None:
        rows = "".join(f"{entry}\t{path}\0" for path, entry in entries.items())
        self.run("update-index", "-z", "--index-info", stdin=rows, index=index)

    def make_tree(self, entries: dict[str, str], tree: str = "--empty") -> str:
        return self.run("write-tree", index=self.scratch_index(entries, tree)).strip()

    def reverted(self, so_far: list[Change], commit: str, before: str) -> list[Change]:
        """Changes to the last commit: those `so_far`, and undoing what `commit` did to `before`."""
        undoing = self.code_changes(commit, before)
        since = _combined(self.changes(commit, self.head), so_far)
        if _touches(undoing, since) or _touches(since, undoing):
            undoing = self._merged(commit, undoing, since)
        return _combined(so_far, undoing)

    def _merged(self, commit: str, undoing: list[Change], since: list[Change]) -> list[Change]:
        """`undoing`, fitted to what has changed since. Its trees hold only the paths concerned."""
        base = self.make_tree(old_entries(undoing + since))
        ours, theirs = (self.make_tree(new_entries(side), base) for side in (since, undoing))
        # The merge writes files as it goes, so it is given an empty folder for its working tree.
        index, folder = self.scratch_index({}, ours), tempfile.mkdtemp(dir=self._scratch)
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

    def with_our_lines(self, changes: list[Change]) -> list[Change]:
        """The same changes, but our marked lines stay, such as those that keep secrets unpacked."""
        search = ("grep", "-lz", "--no-color", "-e", "^# throughline:begin", self.head, "--")
        holders = self.ask(*search, *self.scope).split("\0")
        kept = [self._with_lines(c) if f"{self.head}:{c.path}" in holders else c for c in changes]
        return [change for change in kept if change.old != change.new]

    def _with_lines(self, change: Change) -> Change:
        now = self._content(change.old)
        content = self._content(change.new) if change.new.startswith(PLAIN_FILE) else b""
        for tag in re.findall(rb"(?m)^# throughline:begin ?(.*?)\s*$", now):
            body = Marked(change.path, now, tag.decode()).body or b""
            content = Marked(change.path, content, tag.decode()).with_block(body)
        text = content.decode("utf-8", "surrogateescape")
        blob = self.run("hash-object", "-w", "--stdin", stdin=text).strip()
        return change._replace(new=f"{change.old.split()[0]} {blob}")

    def _content(self, entry: str) -> bytes:
        return self.run("cat-file", "blob", entry.split()[1]).encode("utf-8", "surrogateescape")

    def _protect(self, *patterns: str) -> None:
        excluded = [f":(exclude,glob){_escaped(self.project.prefix)}{each}" for each in patterns]
        self.scope += [*excluded, *(f"{each}/**" for each in excluded)]


def short(commit: str) -> str:
    return commit[:7]


def old_entries(changes: list[Change]) -> dict[str, str]:
    return {change.path: change.old for change in changes}


def new_entries(changes: list[Change]) -> dict[str, str]:
    return {change.path: change.new for change in changes}


def some(paths: list[str]) -> str:
    paths = sorted(set(paths))
    named = ", ".join(paths[:_MOST_NAMED])
    return f"{named} and {len(paths) - _MOST_NAMED} more" if len(paths) > _MOST_NAMED else named


def _protected_patterns(project: Project) -> set[str]:
    """What is never rolled back: the memory, the tooling, a linked rulebook and the ADRs."""
    patterns = {_escaped(project.memory_dir), *tooling()}
    for client in clients.facts().values():
        rulebook = os.path.join(project.root, client["rulebook"])
        if target := project.relative(os.path.realpath(rulebook)):
            patterns.add(_escaped(target))
    for adr in (PurePosixPath(r.path) for r in store.load(project).of("decision") if r.foreign):
        # Its neighbours of the same kind are records too, unless it lies at the root.
        name = f"*{adr.suffix}" if adr.parent.name else _escaped(adr.name)
        patterns.add(_escaped(str(adr).removesuffix(adr.name)) + name)
    return patterns


def _escaped(path: str) -> str:
    """A path as a glob that matches only itself."""
    return re.sub(r"([*?[\\])", r"\\\1", path)


def _combined(first: list[Change], then: list[Change]) -> list[Change]:
    """What two sets of changes come to, one after the other."""
    old, new = old_entries(then + first), new_entries(first + then)
    return [Change(path, old[path], new[path]) for path in sorted(old) if old[path] != new[path]]


def _touches(ours: list[Change], theirs: list[Change]) -> bool:
    """Whether we change a path that they change, or a file where they have a folder."""
    folders = {os.path.dirname(change.path) for change in theirs}
    folders.update([str(above) for folder in folders for above in PurePosixPath(folder).parents])
    return not folders.union(new_entries(theirs)).isdisjoint(new_entries(ours))


def _conflict(commit: str, paths: list[str]) -> Refusal:
    return Refusal(
        f"Undoing commit {short(commit)} conflicts with later work in {some(paths)}. Nothing "
        "was changed. Roll back the later work too, or use `git revert` and settle it by hand."
    )
