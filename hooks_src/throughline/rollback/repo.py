"""The part of a repository that a rollback may change, and arithmetic on its trees."""

from __future__ import annotations

import os
import re
import tempfile
from typing import NamedTuple

from ..base import Refusal, git, jsonio
from ..memory.project import SETTINGS, VENDORED, Project, within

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
