"""Carrying out a plan so that a kill loses nothing, and remembering it for `--undo`.

The journal is in the checkout's git folder, which no commit or pull request can write. Moving the
branch is the point of no return: before it nothing has changed, and each later step can be redone.
"""

from __future__ import annotations

import os
import zlib
from typing import NamedTuple, TypedDict

from ..base import Refusal, files, jsonio
from ..base.git import GitError
from ..memory import writer
from ..memory.record import Record
from . import decisions
from .decisions import DeadEnd
from .plan import UNDOES, Plan, undoing
from .repo import Repo, check_out, index_locked, require_nothing_in_the_way, short

_MOST_KEPT = 50


class Done(TypedDict):
    """A rollback that moved the branch from `old` to `new`. Its notes carry the `mark`."""

    subject: str
    old: str
    new: str
    mark: str


class Pending(Done):
    """A rollback that is under way or, if it has no notes to write, an undo."""

    #: The arguments that asked for it, by which the same call is known when it is made again.
    request: str
    notes: list[DeadEnd]
    #: The files are on disk, and only the notes remain.
    placed: bool


class Outcome(NamedTuple):
    #: The new commit; "" if no code differed.
    commit: str
    #: The ids of the notes that were written or, by an undo, withdrawn.
    records: list[str]
    is_undo: bool


class Journal:
    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._project = repo.project
        # Each project in a repository has its own.
        name = f"throughline-rollback-{zlib.crc32(os.fsencode(repo.project.prefix)):x}.json"
        self._path = os.path.join(repo.checkout.git_dir, name)
        self.pending: Pending | None = None
        self._done: list[Done] = []
        self._load()

    def lock(self) -> int:
        """Shut out other rollbacks until the descriptor that this returns is closed."""
        checkout = self._repo.checkout
        for folder in (checkout.git_dir, f"{checkout.common}/objects", self._project.path()):
            if not os.access(folder, os.W_OK):
                raise Refusal(
                    f"{folder} is read-only, so nothing was changed. "
                    "In a sandbox, rerun this command with approval."
                )
        descriptor = files.lock(
            os.path.join(checkout.git_dir, "throughline-rollback.lock"), wait=10
        )
        # Another rollback may have finished while this one waited.
        self._load()
        self._repo.head = self._repo.commit("HEAD")
        self._project.reload()
        return descriptor

    def plan_undo(self) -> Plan:
        if not self._done:
            raise Refusal("There is no rollback to undo in this checkout.")
        last = self._done[-1]
        return undoing(self._repo, last["subject"], last["old"], last["new"])

    def apply(self, plan: Plan, request: str) -> Outcome:
        repo = self._repo
        if plan.dead_ends and "\0" in files.read_text(self._project.path("DECISIONS.md")):
            raise Refusal("DECISIONS.md is not UTF-8, so no dead end can be noted. Save it so.")
        old = repo.head
        new = self._commit(plan) if plan.changes else old
        step: Pending = {
            "subject": plan.subject,
            "old": old,
            "new": new,
            # An undo finds the notes to withdraw by the last rollback's mark.
            "mark": os.urandom(4).hex() if plan.dead_ends else self._done[-1]["mark"],
            "request": request,
            "notes": plan.dead_ends,
            "placed": False,
        }
        self._save(step)
        try:
            with index_locked(repo, new):
                repo.run("update-ref", "-m", plan.subject, "HEAD", new, old)
                repo.head = new
                check_out(repo, plan.changes)
        except (Refusal, OSError) as error:
            if repo.head != old:
                raise Refusal(f"{error}. Mend that, then run `rollback` again to finish.") from None
            self._save(None)
            raise
        return self._finish(step)

    def resume(self, step: Pending) -> Outcome | None:
        """Finish an interrupted step or, if it has not taken effect on this branch, drop it."""
        with index_locked(self._repo, step["new"]):
            in_effect = self._finish_files(step)
        if in_effect:
            return self._finish(step)
        self._save(None)
        return None

    def _load(self) -> None:
        try:
            saved = jsonio.loads(files.read_text(self._path) or "{}")
        except ValueError:
            raise Refusal(f"{self._path} is damaged. Delete it; only --undo needs it.") from None
        self.pending = saved.get("pending") or None
        self._done = saved.get("done", [])

    def _save(self, pending: Pending | None) -> None:
        self.pending = pending
        text = jsonio.dumps({"pending": pending or {}, "done": self._done[-_MOST_KEPT:]})
        files.write(self._path, text, durable=True)

    def _commit(self, plan: Plan) -> str:
        """Make the commit, without yet moving the branch to it."""
        repo = self._repo
        undone = [f"{short(commit.id)} {commit.subject}" for commit in plan.commits]
        message = "\n".join([plan.subject, "", UNDOES, *undone, ""])
        options = ["-p", repo.head]
        # Unlike `git commit`, `commit-tree` does not heed this setting by itself.
        if repo.is_set("commit.gpgsign"):
            options.append("-S")
        try:
            output = repo.run("commit-tree", *options, repo.tree_with(plan.changes), stdin=message)
        except GitError as error:
            raise Refusal(f"git could not commit, so nothing was changed.\n{error}") from None
        return output.strip()

    def _finish_files(self, step: Pending) -> bool:
        """Put the step's files on disk. False if its commit is not in effect."""
        repo = self._repo
        if not repo.holds(step["new"]):
            return False
        if step.get("placed"):
            return True
        changes = repo.changes(step["old"], step["new"])
        # A commit made since then may have put the old code back.
        changed_since = {change.path for change in repo.changes(step["new"], repo.head)}
        if any(change.path in changed_since for change in changes):
            return False
        require_nothing_in_the_way(repo, changes, resuming=True)
        check_out(repo, changes)
        return True

    def _finish(self, step: Pending) -> Outcome:
        """With the files in place, bring the memory into line and close the step."""
        step["placed"] = True
        self._save(step)
        old, new, mark = step["old"], step["new"], step["mark"]
        is_undo = not step["notes"]
        if is_undo:
            records = self._withdraw_notes(mark)
            self._done.pop()
        else:
            records = self._write_notes(step["notes"], mark)
            self._done.append({"subject": step["subject"], "old": old, "new": new, "mark": mark})
        self._save(None)
        return Outcome(new if new != old else "", [record.id for record in records], is_undo)

    def _write_notes(self, notes: list[DeadEnd], mark: str) -> list[Record]:
        project = self._project
        with project.writing():
            # An interrupted try may have written some of them.
            written = decisions.with_mark(project, mark)
            for title, fields in notes[len(written) :]:
                marked = {**fields, decisions.MARK: [mark]}
                written.append(writer.add(project, "decision", title, marked))
        return written

    def _withdraw_notes(self, mark: str) -> list[Record]:
        """A rejected record supersedes and restores nothing, and the history stays whole."""
        project = self._project
        with project.writing():
            notes = decisions.with_mark(project, mark)
            for record in notes:
                writer.update(project, record, {"status": ["rejected"]})
        return notes
