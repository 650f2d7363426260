"""Working out what a rollback, or its undoing, would do. Nothing here changes the project."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..base import Refusal
from ..memory.record import Record
from . import decisions
from .decisions import Trailers
from .repo import Repo

#: In a rollback's commit, the line above the commits that it undoes.
UNDOES = "This undoes:"


class Commit(NamedTuple):
    id: str
    parents: list[str]
    message: str


class Plan:
    """`tree` is the whole repository as it will be; `gone` are the decisions superseded."""

    def __init__(self, repo: Repo, subject: str, tree: str, commits: list[Commit]) -> None:
        self.subject, self.tree, self.commits = subject, tree, commits
        self.changes = repo.changes(repo.head, tree)
        self.base = ""
        self.gone: list[Record] = []
        self.restored: list[Record] = []
        self.spared: list[Record] = []
        self.notes: list[tuple[str, dict[str, list[str]]]] = []
        self.warnings: list[str] = []


def back_to(repo: Repo, roots: list[Record], only: bool, keep: bool, why: str) -> Plan:
    project, first = repo.project, roots[0]
    reached = decisions.family(project, roots if only else [first])
    if only:
        plan = _only(repo, first, reached)
    else:
        plan = _whole(repo, first)
        later = decisions.later(project, first) - reached
        plan.spared = [r for r in project.records.rules() if r in later and r.pinned]
        reached |= {record for record in later if not record.pinned}
    keep = keep or bool(first.get(decisions.MARK))
    plan.gone = decisions.undone(project, reached - set(roots) if keep else reached)
    replaced = decisions.restored(project, plan.gone)
    plan.restored = [
        old
        for old in dict.fromkeys(old for olds in replaced.values() for old in olds)
        if old.written_status == "active" and all(s in replaced for s in old.successors)
    ]
    plan.notes = decisions.notes(project, first, plan.gone, keep, why)
    if any(change.path.rpartition("/")[2] == ".gitignore" for change in plan.changes):
        plan.warnings.append("A .gitignore changes: read `git status` before the next `git add`.")
    return plan


def _whole(repo: Repo, record: Record) -> Plan:
    if not re.fullmatch("[0-9a-f]+", record.commit):
        raise Refusal(
            f"{record.id} names no commit to return to: it was typed by hand, or recorded before "
            "the first commit. Use --only to undo the commits that name it, or give it a line "
            "with the last commit before its work: `- Recorded: DATE · commit HASH`."
        )
    base = repo.commit(record.commit)
    if not repo.holds(base):
        raise _lost(repo, record)
    repo.keep_memory_of(base)
    commits = _log(repo, "--full-history", f"{base}..{repo.head}", "--", *repo.scope)
    plan = Plan(repo, f"Roll back to {record.id}", repo.with_code_of(repo.head, base), commits)
    plan.base = base
    return plan


def _only(repo: Repo, record: Record, family: set[Record]) -> Plan:
    lost = bool(record.commit) and not repo.holds(repo.commit(record.commit))
    shallow = repo.ask("rev-parse", "--is-shallow-repository") == "true"
    if lost and shallow:
        raise _lost(repo, record)
    # The commits of a decision that was rolled back before are undone already.
    live = {r for r in family if not any(later.get(decisions.MARK) for later in r.successors)}
    tree, commits, warnings = repo.head, [], []
    merged: set[str] = set()
    undone: set[str] = set()
    found, trailers = record not in live, Trailers(repo)
    for commit in _log(repo, "-i", "--grep=^decision", f"--grep=^{UNDOES}", repo.head):
        if commit.id[:7] not in undone:
            undone.update(line[:7] for line in commit.message.partition(UNDOES)[2].splitlines())
        names = trailers.meant(commit.id, commit.message)
        if commit.id in merged or live.isdisjoint(names):
            continue
        others = [other.id for other in names if other not in family]
        if (lost and others) or (shallow and not commit.parents):
            raise _lost(repo, record)
        parent = commit.parents[0] if commit.parents else ""
        # A monorepo's other projects number their decisions from 1 too.
        if not repo.changes(parent or repo.tree({}), commit.id):
            continue
        found = True
        if commit.id[:7] in undone:
            continue
        if len(commit.parents) > 1:
            merged.update(repo.run("rev-list", f"{parent}..{commit.id}").split())
        warnings += [f"Commit {commit.id[:7]} also carries out {other}." for other in others]
        tree = repo.without(tree, commit.id, parent)
        commits.append(commit)
    if not found:
        remedy = "Leave out --only to return to its commit, or use `git revert`"
        missing = f"No commit to the code has the trailer `Decision: {record.id}`. {remedy}."
        raise _lost(repo, record) if lost else Refusal(missing)
    plan = Plan(repo, f"Roll back {record.id} only", tree, commits)
    plan.warnings += warnings
    return plan


def undoing(repo: Repo, subject: str, old: str, new: str) -> Plan:
    """Take back the rollback that led from `old` to `new`, and keep what was done since."""
    rebased = repo.ask("cherry", repo.head, new, old).startswith("-")
    if old != new and not (repo.holds(new) or rebased):
        raise Refusal(
            f"The last rollback, commit {new[:7]}, is not in this branch's history. "
            "Switch to the branch that has it."
        )
    tree = repo.head if old == new else repo.without(repo.head, new, old)
    return Plan(repo, f'Undo "{subject}"', tree, _log(repo, f"{old}..{new}") if old != new else [])


def _log(repo: Repo, *limits: str) -> list[Commit]:
    """Newest first."""
    form = ("-z", "--topo-order", "--no-show-signature", "--basic-regexp", "--format=%H %P%n%B")
    entries = (entry.partition("\n") for entry in repo.run("log", *form, *limits).split("\0"))
    return [Commit(ids.split()[0], ids.split()[1:], text) for ids, _, text in entries if ids]


def _lost(repo: Repo, record: Record) -> Refusal:
    cause = (
        "this is a shallow clone. Run `git fetch --unshallow` and try again"
        if repo.ask("rev-parse", "--is-shallow-repository") == "true"
        else "a squash or a rebase dropped it, or it is on another branch. Use that branch, or "
        "put the commit that took its place in the record's `Recorded` line"
    )
    return Refusal(
        f"{record.id}'s commit {record.commit} is not in this branch's history: {cause}."
    )
