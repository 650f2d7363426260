"""Carrying out a plan so that a kill loses nothing, and remembering it for `--undo`.

The journal is in the checkout's git folder, which no commit or pull request can write. Moving the
branch is the point of no return: before it nothing has changed, and each later step can be redone.
"""

from __future__ import annotations

import os
import zlib
from typing import Any

from ..base import Refusal, files, jsonio
from ..base.git import GitError
from ..memory import writer
from . import decisions
from . import repo as worktree
from .plan import UNDOES, Plan, undoing
from .repo import Repo

_MOST_KEPT = 50


class Journal:
    """`pending` is the step under way, and `done` the rollbacks that can be undone."""

    def __init__(self, repo: Repo) -> None:
        self._repo, self._project = repo, repo.project
        name = f"throughline-rollback-{zlib.crc32(os.fsencode(repo.project.prefix)):x}.json"
        self._path = os.path.join(repo.checkout.git_dir, name)
        self._load()

    def _load(self) -> None:
        try:
            saved = jsonio.loads(files.read_text(self._path) or "{}")
        except ValueError:
            raise Refusal(f"{self._path} is damaged. Delete it; only --undo needs it.") from None
        self.pending: dict[str, Any] = saved.get("pending", {})
        self.done: list[dict[str, Any]] = saved.get("done", [])

    def _save(self, pending: dict[str, Any]) -> None:
        self.pending = pending
        saved = {"pending": pending, "done": self.done[-_MOST_KEPT:]}
        files.write(self._path, jsonio.dumps(saved), durable=True)

    def lock(self) -> int:
        """Shut out other rollbacks until the descriptor is closed."""
        checkout = self._repo.checkout
        for folder in (checkout.git_dir, f"{checkout.common}/objects", self._project.path()):
            if not os.access(folder, os.W_OK):
                raise Refusal(
                    f"{folder} is read-only, so nothing was changed. In a sandbox such as "
                    "Codex's, rerun this command with approval."
                )
        held = files.lock(os.path.join(checkout.git_dir, "throughline-rollback.lock"), wait=10)
        self._load()
        self._repo.head = self._repo.commit("HEAD")
        self._project.reload()
        return held

    def undoing(self) -> Plan:
        if not self.done:
            raise Refusal("There is no rollback to undo in this checkout.")
        last = self.done[-1]
        return undoing(self._repo, last["subject"], last["old"], last["new"])

    def apply(self, plan: Plan, request: str) -> dict[str, Any]:
        """A plan with no notes is an undo."""
        repo = self._repo
        if plan.notes and "\0" in files.read_text(self._project.path("DECISIONS.md")):
            raise Refusal("DECISIONS.md is not UTF-8, so no dead end can be noted. Save it so.")
        new = self._commit(plan) if plan.changes else repo.head
        mark = os.urandom(4).hex() if plan.notes else self.done[-1]["mark"]
        step = {"subject": plan.subject, "old": repo.head, "new": new, "mark": mark}
        self._save({**step, "request": request, "notes": plan.notes})
        try:
            with worktree.index_locked(repo, new):
                repo.run("update-ref", "-m", plan.subject, "HEAD", new, repo.head)
                repo.head = new
                worktree.place(repo, plan.changes)
        except (Refusal, OSError) as error:
            if repo.head != step["old"]:
                raise Refusal(f"{error}. Mend that, then run `rollback` again to finish.") from None
            self._save({})
            raise
        return self._record()

    def _commit(self, plan: Plan) -> str:
        repo = self._repo
        listed = [f"{c.id[:7]} {c.message.partition(chr(10))[0]}" for c in plan.commits]
        message = "\n".join([plan.subject, "", UNDOES, *listed, ""])
        sign = ["-S"] * (repo.ask("config", "--bool", "commit.gpgsign") == "true")
        tree = f"{plan.tree}^{{tree}}"
        try:
            return repo.run("commit-tree", *sign, "-p", repo.head, tree, stdin=message).strip()
        except GitError as error:
            raise Refusal(f"git could not commit, so nothing was changed.\n{error}") from None

    def resume(self) -> dict[str, Any]:
        """Finish the pending step and return it; or, if its commit is not here, drop it."""
        repo, step = self._repo, self.pending
        with worktree.index_locked(repo, step["new"]):
            arrived = repo.holds(step["new"])
            if arrived and not step.get("placed"):
                changes = repo.changes(step["old"], step["new"], [])
                # A commit made since then may have put the old code back.
                arrived = {c.path for c in changes}.isdisjoint(
                    c.path for c in repo.changes(step["new"], repo.head, [])
                )
                if arrived:
                    worktree.require_room(repo, changes, resuming=True)
                    worktree.place(repo, changes)
        if arrived:
            return self._record()
        self._save({})
        return {}

    def _record(self) -> dict[str, Any]:
        project, step = self._project, self.pending
        self._save({**step, "placed": True})
        with project.writing():
            written = decisions.marked(project, step["mark"])
            for title, fields in step["notes"][len(written) :]:
                marked = {**fields, decisions.MARK: [step["mark"]]}
                written.append(writer.add(project, "decision", title, marked))
            # A rejected record supersedes and restores nothing, and the history stays whole.
            for record in () if step["notes"] else written:
                writer.update(project, record, {"status": ["rejected"]})
        if step["notes"]:
            self.done.append({name: step[name] for name in ("subject", "old", "new", "mark")})
        else:
            self.done.pop()
        self._save({})
        return {**step, "records": [record.id for record in written]}
