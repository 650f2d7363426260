"""Carrying out a plan so that a kill loses nothing, and remembering it for `--undo`.

The journal's file is in the checkout's git folder, which no commit or pull request can write.
Moving the branch is the point of no return: before it nothing has changed, and all that follows
can be done again.
"""

from __future__ import annotations

import json
import os
import zlib
from typing import Any, NamedTuple

from ..base import Refusal, files
from ..base.git import GitError
from ..records import store, writer
from .decisions import MARK
from .plan import UNDOES, Plan, undoing
from .repo import Repo, short
from .worktree import check_out, index_locked, require_nothing_in_the_way

#: How many rollbacks `--undo` can take back.
_MOST_KEPT = 50


class Outcome(NamedTuple):
    #: The new commit; "" if no code differed.
    commit: str
    #: The ids of the notes that were written or, by an undo, withdrawn.
    records: list[str]
    is_undo: bool


class Journal:
    def __init__(self, repo: Repo) -> None:
        self._repo, self._project = repo, repo.project
        # Each project in a repository has its own.
        name = f"throughline-rollback-{zlib.crc32(os.fsencode(repo.project.prefix)):x}.json"
        self._path = os.path.join(repo.checkout.git_dir, name)
        self._load()

    def _load(self) -> None:
        try:
            saved = json.loads(files.read_text(self._path) or "{}")
        except ValueError:
            raise Refusal(f"{self._path} is damaged. Delete it; only --undo needs it.") from None
        #: Each rollback's "subject", the "old" and the "new" commit, and the "mark" of its notes.
        self._done: list[dict[str, Any]] = saved.get("done", [])
        #: The one under way, with the "request" by which the same call is known again, the "notes"
        #: to write, of which an undo has none, and whether its files are "placed" on disk.
        self.pending: dict[str, Any] = saved.get("pending", {})

    def _save(self, pending: dict[str, Any]) -> None:
        self.pending = pending
        text = json.dumps({"pending": pending, "done": self._done[-_MOST_KEPT:]})
        files.write(self._path, text, durable=True)

    def lock(self) -> int:
        """Shut out other rollbacks until the descriptor that this returns is closed."""
        checkout = self._repo.checkout
        for folder in (checkout.git_dir, f"{checkout.common}/objects", self._project.path()):
            if not os.access(folder, os.W_OK):
                remedy = "In a sandbox, rerun this command with approval"
                raise Refusal(f"{folder} is read-only, so nothing was changed. {remedy}.")
        descriptor = files.lock(f"{checkout.git_dir}/throughline-rollback.lock", wait=10)
        # Another rollback may have finished while this one waited.
        self._load()
        self._repo.head = self._repo.commit("HEAD")
        self._project.reload()
        return descriptor

    def undo(self) -> Plan:
        """The plan that takes back the last rollback."""
        if not self._done:
            raise Refusal("There is no rollback to undo in this checkout.")
        last = self._done[-1]
        return undoing(self._repo, last["subject"], last["old"], last["new"])

    def apply(self, plan: Plan, request: str) -> Outcome:
        repo, old = self._repo, self._repo.head
        if plan.dead_ends and "\0" in files.read_text(self._project.path("DECISIONS.md")):
            raise Refusal("DECISIONS.md is not UTF-8, so no dead end can be noted. Save it so.")
        new = self._commit(plan) if plan.changes else old
        # An undo finds the notes to withdraw by the last rollback's mark.
        mark = os.urandom(4).hex() if plan.dead_ends else self._done[-1]["mark"]
        entry = {"subject": plan.subject, "old": old, "new": new, "mark": mark}
        self._save({**entry, "request": request, "notes": plan.dead_ends, "placed": False})
        try:
            with index_locked(repo, new):
                repo.run("update-ref", "-m", plan.subject, "HEAD", new, old)
                repo.head = new
                check_out(repo, plan.changes)
        except (Refusal, OSError) as error:
            if repo.head != old:
                raise Refusal(f"{error}. Mend that, then run `rollback` again to finish.") from None
            self._save({})
            raise
        return self._finish()

    def resume(self) -> Outcome | None:
        """Finish what was interrupted or, if it has not taken effect on this branch, drop it."""
        repo, old, new = self._repo, self.pending["old"], self.pending["new"]
        with index_locked(repo, new):
            is_here = repo.holds(new)
            changes = repo.changes(old, new) if is_here and not self.pending["placed"] else []
            # A commit made since then may have put the old code back.
            since = {change.path for change in changes and repo.changes(new, repo.head)}
            if not is_here or any(change.path in since for change in changes):
                self._save({})
                return None
            require_nothing_in_the_way(repo, changes, resuming=True)
            check_out(repo, changes)
        return self._finish()

    def _commit(self, plan: Plan) -> str:
        """Make the commit, without yet moving the branch to it."""
        repo = self._repo
        undone = [f"{short(commit.id)} {commit.subject}" for commit in plan.commits]
        message = "\n".join([plan.subject, "", UNDOES, *undone, ""])
        tree = repo.make_tree({change.path: change.new for change in plan.changes}, repo.head)
        # Unlike `git commit`, `commit-tree` does not heed this setting by itself.
        signing = ["-S"] if repo.is_set("commit.gpgsign") else []
        try:
            return repo.run("commit-tree", *signing, "-p", repo.head, tree, stdin=message).strip()
        except GitError as error:
            raise Refusal(f"git could not commit, so nothing was changed.\n{error}") from None

    def _finish(self) -> Outcome:
        """With the files in place, bring the memory into line and close the entry."""
        project, entry, mark = self._project, self.pending, self.pending["mark"]
        self._save({**entry, "placed": True})
        with project.writing():
            # An interrupted try may have written some of them.
            notes = [r for r in store.load(project).of("decision") if r.get(MARK) == mark]
            for title, fields in entry["notes"][len(notes) :]:
                notes.append(writer.add(project, "decision", title, {**fields, MARK: [mark]}))
            if entry["notes"]:
                self._done.append({key: entry[key] for key in ("subject", "old", "new", "mark")})
            else:
                # A rejected record supersedes and restores nothing, and the history stays whole.
                for record in notes:
                    writer.update(project, record, {"status": ["rejected"]})
                self._done.pop()
        self._save({})
        commit = "" if entry["new"] == entry["old"] else entry["new"]
        return Outcome(commit, [record.id for record in notes], is_undo=not entry["notes"])
