"""A rollback, or its undoing, in two parts.

A `Plan` says which files and decisions would change, and making one changes nothing. The `Journal`
alone carries one out. It is a log of rollbacks in git's folder, and not the project's journal.
"""

from __future__ import annotations

import os
import re
import zlib
from typing import NamedTuple, TypedDict

from ..base import Refusal, files, jsonio
from ..base.git import GitError
from ..records import store, writer
from ..records.record import Record
from . import decisions
from .decisions import DeadEnd, Trailers
from .repo import Change, Repo, check_out, index_locked, require_nothing_in_the_way, short

#: In a rollback's commit, the line above the commits that it undoes.
UNDOES = "This undoes:"
_UNCOMMITTED = re.compile(r"\buncommitted (\d+)")
#: What starts each of the messages in a squash: git's own, and a forge's of a numbered request.
_SQUASHED = re.compile(r"(?m)^commit [0-9a-f]{40,}")
_SQUASHED_BY_A_FORGE = re.compile(r"(?m)^\* ")
_REQUEST_NUMBER = re.compile(r"\(#\d+\)$")
#: Work is sometimes committed just before its decision is recorded, up to this many commits.
_MOST_COMMITS_BEFORE = 100
#: How many rollbacks `--undo` can take back.
_MOST_KEPT = 50


# Making a plan


class Commit(NamedTuple):
    id: str
    parents: list[str]
    message: str

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]


class Plan:
    def __init__(self, subject: str, changes: list[Change], commits: list[Commit]) -> None:
        #: The subject of the rollback's commit.
        self.subject = subject
        self.changes = changes
        #: The commits that are undone, and the one that the code returns to, if there is one.
        self.commits = commits
        self.base = ""
        self.superseded: list[Record] = []
        self.restored: list[Record] = []
        #: Later decisions that stay in force because they are pinned.
        self.pinned: list[Record] = []
        #: Every rollback has at least one, and an undo has none.
        self.dead_ends: list[DeadEnd] = []
        self.warnings: list[str] = []


def back_to(repo: Repo, roots: list[Record], only: bool, keep: bool, why: str, to: str) -> Plan:
    """`roots` is one decision, or all those of one message. `to` stands in for its commit."""
    project, first = repo.project, roots[0]
    if only:
        reached = decisions.family(project, roots)
        plan = _without_commits_of(repo, first, reached)
    else:
        reached = decisions.family(project, [first])
        plan = _at_commit_of(repo, first, to)
        later = decisions.later(repo, first, plan.base) - reached
        plan.pinned = [
            rule for rule in store.load(project).rules() if rule in later and rule.pinned
        ]
        reached |= {record for record in later if not record.pinned}
        plan.warnings += _work_of_others(repo, plan.commits, reached | later | set(roots))
    if (uncommitted := _UNCOMMITTED.search(first.get("recorded"))) and plan.changes and not to:
        plan.warnings.append(
            f"{first.id} was recorded with uncommitted changes in {uncommitted[1]} of the files. "
            "That earlier work is rolled back too, where it is in these commits."
        )
    # The note of an earlier dead end stays true, whatever is rolled back after it.
    keep = keep or bool(first.get(decisions.MARK))
    if keep:
        reached -= set(roots)
    plan.superseded = decisions.to_supersede(project, reached)
    plan.restored = decisions.back_in_force(project, plan.superseded)
    plan.dead_ends = decisions.dead_ends(project, first, plan.superseded, keep, why)
    if any(change.path.rpartition("/")[2] == ".gitignore" for change in plan.changes):
        plan.warnings.append("A .gitignore changes: read `git status` before the next `git add`.")
    return plan


def undoing(repo: Repo, subject: str, old: str, new: str) -> Plan:
    """Take back the rollback that led from `old` to `new`, and keep what was done since."""
    subject = f'Undo "{subject}"'
    if old == new:
        return Plan(subject, [], [])
    # `git cherry` puts a minus before a commit whose change this branch has under another id.
    rebased = repo.ask("cherry", repo.head, new, old).startswith("-")
    if not (repo.holds(new) or rebased):
        raise Refusal(
            f"The last rollback, commit {short(new)}, is not in this branch's history. "
            "Switch to the branch that has it."
        )
    return Plan(subject, repo.reverted([], new, old), _log(repo, f"{old}..{new}"))


def _at_commit_of(repo: Repo, record: Record, to: str) -> Plan:
    """All the code as it was when the decision was recorded."""
    if not (to or re.fullmatch("[0-9a-f]+", record.commit)):
        raise Refusal(
            f"{record.id} names no commit to return to: it was typed by hand, or recorded before "
            "the first commit. Use --only to undo the commits that name it, or name the last "
            "commit before its work: `--to COMMIT`."
        )
    base = repo.commit(to or record.commit)
    # After a squash, git may still have the decision's own commit, outside every branch.
    is_own = bool(to and base) and base == repo.commit(record.commit)
    if not (is_own or repo.holds(base)):
        if to:
            raise Refusal(f"--to {to} names no commit in this branch's history.")
        raise _commit_is_lost(repo, record)
    repo.protect_memory_of(base)
    commits = _log(repo, "--full-history", f"{base}..{repo.head}", "--", *repo.scope)
    plan = Plan(f"Roll back to {record.id}", repo.code_changes(repo.head, base), commits)
    plan.base = base
    return plan


def _without_commits_of(repo: Repo, record: Record, family: set[Record]) -> Plan:
    """The code less the commits whose trailers name the decision or its descendants."""
    is_lost = bool(record.commit) and not repo.holds(repo.commit(record.commit))
    is_shallow = repo.is_shallow()
    if is_lost and is_shallow:
        raise _commit_is_lost(repo, record)
    standing = {member for member in family if not _was_rolled_back(member)}
    trailers = Trailers(repo)
    changes: list[Change] = []
    commits, warnings = [], []
    has_commits = record not in standing
    # The commits that came in with a merge which is being undone, and so go with it.
    merged: set[str] = set()
    # The short ids that earlier rollbacks list. One that was itself undone no longer counts.
    undone: set[str] = set()
    oldest = ""
    if record.commit and not is_lost:
        oldest = repo.commit(f"{record.commit}~{_MOST_COMMITS_BEFORE}")
    span = f"{oldest}..{repo.head}" if oldest else repo.head
    for commit in _log(repo, "-i", "--grep=^[[:space:]*-]*decision", f"--grep=^{UNDOES}", span):
        if short(commit.id) not in undone:
            undone.update(short(line) for line in commit.message.partition(UNDOES)[2].splitlines())
        named = trailers.named_by(commit.id, commit.message)
        if commit.id in merged or standing.isdisjoint(named):
            continue
        others = dict.fromkeys(other.id for other in named if other not in family)
        # A shallow clone's first commit holds everything.
        if is_shallow and not commit.parents:
            raise _commit_is_lost(repo, record)
        before = commit.parents[0] if commit.parents else repo.empty_tree()
        # A monorepo's other projects number their decisions from 1 too.
        if not repo.code_changes(before, commit.id):
            continue
        has_commits = True
        if short(commit.id) in undone:
            continue
        if len(commit.parents) > 1:
            merged.update(repo.run("rev-list", f"{before}..{commit.id}").split())
        warnings += [f"Commit {short(commit.id)} also carries out {other}." for other in others]
        if any(not trailers.named_by(commit.id, part) for part in _squashed_in(commit)):
            warnings.append(f"Commit {short(commit.id)} is a squash that holds other work too.")
        changes = repo.reverted(changes, commit.id, before)
        commits.append(commit)
    if not has_commits:
        raise _commit_is_lost(repo, record) if is_lost else _no_commit_names(record)
    plan = Plan(f"Roll back {record.id} only", changes, commits)
    plan.warnings += warnings
    return plan


def _squashed_in(commit: Commit) -> list[str]:
    """The messages of the commits that were squashed into this one, if there were several."""
    start = _SQUASHED_BY_A_FORGE if _REQUEST_NUMBER.search(commit.subject) else _SQUASHED
    parts = start.split(commit.message)[1:]
    return parts if len(parts) > 1 else []


def _work_of_others(repo: Repo, commits: list[Commit], ending: set[Record]) -> list[str]:
    """A warning for each decision that stays in force, though a commit that names it is undone."""
    trailers, found = Trailers(repo), {}
    for commit in commits:
        for record in trailers.named_by(commit.id, commit.message):
            if record.is_rule and record not in ending:
                found[record.id] = short(commit.id)
    return [
        f"Commit {at} also carries out {name}, which stays in force." for name, at in found.items()
    ]


def _was_rolled_back(record: Record) -> bool:
    return any(successor.get(decisions.MARK) for successor in record.successors)


def _log(repo: Repo, *limits: str) -> list[Commit]:
    """Newest first."""
    options = ("-z", "--topo-order", "--no-show-signature", "--basic-regexp", "--format=%H %P%n%B")
    commits = []
    for entry in repo.run("log", *options, *limits).split("\0"):
        ids, _, message = entry.partition("\n")
        if ids:
            commit_id, *parents = ids.split()
            commits.append(Commit(commit_id, parents, message))
    return commits


def _no_commit_names(record: Record) -> Refusal:
    return Refusal(
        f"No commit to the code has the trailer `Decision: {record.id}`. "
        "Leave out --only to return to its commit, or use `git revert`."
    )


def _commit_is_lost(repo: Repo, record: Record) -> Refusal:
    lost = f"{record.id}'s commit {record.commit} is not in this branch's history"
    if repo.is_shallow():
        return Refusal(
            f"{lost}: this is a shallow clone. Run `git fetch --unshallow` and try again."
        )
    lines = [f"{lost}: a squash or a rebase dropped it, or it is on another branch."]
    arrived = decisions.arrival(repo, record, repo.head)
    if before := arrived and repo.commit(f"{arrived}^"):
        lines.append(
            f"The decision came in with commit {short(arrived)}. To return to just before that, "
            f"and undo all that it holds, run `rollback {record.id} --to {short(before)}`."
        )
    else:
        lines.append("Name the commit that took its place: `--to COMMIT`.")
    if repo.commit(record.commit):
        lines.append(
            "git still has the commit itself. To keep the work that its branch had done by then, "
            f"run `rollback {record.id} --to {record.commit}`."
        )
    return Refusal("\n".join(lines))


# Carrying it out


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
    """Carries out a plan so that a kill loses nothing, and remembers it for `--undo`.

    Its file is in the checkout's git folder, which no commit or pull request can write. Moving the
    branch is the point of no return: before it nothing has changed, and each later step can be
    redone.
    """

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
