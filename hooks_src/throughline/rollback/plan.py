"""Which files and decisions a rollback, or its undoing, would change. Planning changes nothing."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from ..base import Refusal
from ..records import store
from ..records.record import Record
from . import decisions
from .repo import Change, Commit, Repo, short

#: In a rollback's commit, the line above the commits that it undoes.
UNDOES = "This undoes:"
#: What starts each of the messages in a squash: git's own, and a forge's of a numbered request.
_SQUASHED, _SQUASHED_BY_A_FORGE = r"(?m)^commit [0-9a-f]{40,}", r"(?m)^\* "
#: Work is sometimes committed just before its decision is recorded, up to this many commits.
_MOST_COMMITS_BEFORE = 100


@dataclass
class Plan:
    #: The subject of the rollback's commit.
    subject: str
    changes: list[Change] = field(default_factory=list)
    #: The commits that are undone, and the one that the code returns to, if there is one.
    commits: list[Commit] = field(default_factory=list)
    base: str = ""
    superseded: list[Record] = field(default_factory=list)
    restored: list[Record] = field(default_factory=list)
    #: Later decisions that stay in force because they are pinned.
    pinned: list[Record] = field(default_factory=list)
    #: The title and the fields of each note to write. An undo has none.
    dead_ends: list[tuple[str, dict[str, list[str]]]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def back_to(repo: Repo, roots: list[Record], only: bool, keep: bool, why: str, to: str) -> Plan:
    """`roots` is one decision, or all those of one message. `to` stands in for its commit."""
    project, first = repo.project, roots[0]
    reached = decisions.family(project, roots if only else [first])
    plan = _without_commits_of(repo, first, reached) if only else _at_commit_of(repo, first, to)
    plan.changes = repo.with_our_lines(plan.changes)
    later = set() if only else decisions.later(repo, first, plan.base) - reached
    plan.pinned = [rule for rule in store.load(project).rules() if rule in later and rule.pinned]
    plan.warnings = _other_work(repo, plan.commits, {*reached, *later, *roots}, only)
    reached |= {record for record in later if not record.pinned}
    # The note of an earlier dead end stays true, whatever is rolled back after it.
    keep = keep or bool(first.get(decisions.MARK))
    replaced = decisions.to_supersede(project, reached - set(roots) if keep else reached)
    plan.superseded, plan.restored = list(replaced), decisions.back_in_force(replaced)
    plan.dead_ends = decisions.dead_ends(project, first, replaced, keep, why)

    uncommitted = re.search(r"\buncommitted (\d+)", first.get("recorded"))
    if uncommitted and plan.changes and not to:
        plan.warnings.append(
            f"{first.id} was recorded with uncommitted changes in {uncommitted[1]} of the files. "
            "That earlier work is rolled back too, where it is in these commits."
        )
    if any(change.path.rpartition("/")[2] == ".gitignore" for change in plan.changes):
        plan.warnings.append("A .gitignore changes: read `git status` before the next `git add`.")
    return plan


def undoing(repo: Repo, subject: str, old: str, new: str) -> Plan:
    """Take back the rollback that led from `old` to `new`, and keep what was done since."""
    # `git cherry` puts a minus before a commit whose change this branch has under another id.
    if not (old == new or repo.holds(new) or repo.ask("cherry", repo.head, new, old)[:1] == "-"):
        problem = f"The last rollback, commit {short(new)}, is not in this branch's history"
        raise Refusal(f"{problem}. Switch to the branch that has it.")
    return Plan(
        f'Undo "{subject}"',
        repo.with_our_lines(repo.reverted([], new, old)),
        repo.log(f"{old}..{new}"),
    )


def _at_commit_of(repo: Repo, record: Record, to: str) -> Plan:
    """All the code as it was when the decision was recorded."""
    if not (to or re.fullmatch("[0-9a-f]+", record.commit)):
        raise Refusal(
            f"{record.id} names no commit to return to: it was typed by hand, or recorded before "
            "the first commit. Use --only to undo the commits that name it, or name the last "
            "commit before its work: `--to COMMIT`."
        )
    base = repo.commit(to or record.commit)
    if not (to or repo.holds(base)):
        raise _commit_is_lost(repo, record)
    # After a squash, git may still have the decision's own commit, outside every branch.
    if to and not (base and (repo.holds(base) or base == repo.commit(record.commit))):
        raise Refusal(f"--to {to} names no commit in this branch's history.")
    repo.protect_memory_of(base)
    commits = repo.log("--full-history", f"{base}..{repo.head}", "--", *repo.scope)
    return Plan(f"Roll back to {record.id}", repo.code_changes(repo.head, base), commits, base)


def _without_commits_of(repo: Repo, record: Record, family: set[Record]) -> Plan:
    """The code less the commits whose trailers name the decision or its descendants."""
    is_lost = bool(record.commit) and not repo.holds(repo.commit(record.commit))
    oldest = (
        "" if is_lost else record.commit and repo.commit(f"{record.commit}~{_MOST_COMMITS_BEFORE}")
    )
    span = f"{oldest}..{repo.head}" if oldest else repo.head
    log = repo.log("-i", "--grep=^[[:space:]*-]*decision", f"--grep=^{UNDOES}", span)
    standing = {r for r in family if not any(each.get(decisions.MARK) for each in r.successors)}
    named = [c for c in log if standing.intersection(decisions.named_by(repo, c.id, c.message))]
    # A shallow clone's first commit holds everything.
    if repo.is_shallow() and (is_lost or not all(commit.parents for commit in named)):
        raise _commit_is_lost(repo, record)
    # A monorepo's other projects number their decisions from 1 too.
    named = [commit for commit in named if repo.code_changes(repo.before(commit), commit.id)]
    if not named and record in standing:
        problem = f"No commit to the code has the trailer `Decision: {record.id}`"
        remedy = "Leave out --only to return to its commit, or use `git revert`"
        raise _commit_is_lost(repo, record) if is_lost else Refusal(f"{problem}. {remedy}.")

    undone: set[str] = set()
    for commit in log:
        # An earlier rollback lists what it undid. One that was itself undone no longer counts.
        if short(commit.id) not in undone:
            undone.update(map(short, commit.message.partition(UNDOES)[2].splitlines()))
    plan = Plan(f"Roll back {record.id} only")
    for commit in (commit for commit in named if short(commit.id) not in undone):
        if len(commit.parents) > 1:
            # The commits that came in with a merge go with it.
            undone.update(short(c.id) for c in repo.log(f"{commit.parents[0]}..{commit.id}"))
        plan.changes = repo.reverted(plan.changes, commit.id, repo.before(commit))
        plan.commits.append(commit)
    return plan


def _other_work(repo: Repo, commits: list[Commit], ending: set[Record], only: bool) -> list[str]:
    """A commit is undone whole, so a warning for whatever else it holds."""
    warnings = {}
    for commit in commits:
        at = f"Commit {short(commit.id)}"
        for record in decisions.named_by(repo, commit.id, commit.message):
            if record.is_rule and record not in ending:
                warnings[record.id] = f"{at} also carries out {record.id}, which stays in force."
        start = _SQUASHED_BY_A_FORGE if re.search(r"\(#\d+\)$", commit.subject) else _SQUASHED
        parts = re.split(start, commit.message)[1:] if only else []
        if len(parts) > 1 and not all(decisions.named_by(repo, commit.id, part) for part in parts):
            warnings[at] = f"{at} is a squash that holds other work too."
    return list(warnings.values())


def _commit_is_lost(repo: Repo, record: Record) -> Refusal:
    lost = f"{record.id}'s commit {record.commit} is not in this branch's history"
    if repo.is_shallow():
        return Refusal(f"{lost}: this is a shallow clone. Run `git fetch --unshallow` first.")
    remedy = "Name the commit that took its place: `--to COMMIT`."
    arrived = decisions.arrival(repo, record, repo.head)
    if before := arrived and repo.commit(f"{arrived}^"):
        remedy = (
            f"The decision came in with commit {short(arrived)}. To return to just before that, "
            f"and undo all that it holds, run `rollback {record.id} --to {short(before)}`."
        )
    if repo.commit(record.commit):
        remedy += (
            "\ngit still has the commit itself. To keep the work that its branch had done by then, "
            f"run `rollback {record.id} --to {record.commit}`."
        )
    return Refusal(
        f"{lost}: a squash or a rebase dropped it, or it is on another branch.\n{remedy}"
    )
