"""For `check`: rules that cannot be used, claims without evidence, and diffs that break a rule."""

from __future__ import annotations

import os
import sys

from ..base import Refusal
from ..base.git import ask, blobs, commit, git
from ..memory.project import Project
from ..memory.record import Finding
from ..proof import evidence
from ..work.changes import is_leftover
from . import compiler, judge
from .index import ALLOWANCES, RuleIndex, read_allowances
from .judge import Change


def findings(project: Project) -> list[Finding]:
    unusable = [
        rule.finding(f"cannot be used: {flaw.problem}", flaw.remedy, flaw.field)
        for rule in project.records.rules()
        for flaw in compiler.flaws(rule)
    ]
    unbacked = []
    for record in project.records.of("requirement", "failure"):
        if missing := evidence.lack(project, record):
            lack, remedy = missing
            problem = f"is marked {record.status}, but has {lack}"
            unbacked.append(record.finding(problem, remedy, "status"))
    return unusable + _as_enforced(project, unbacked)


def diff_findings(project: Project, ref: str) -> list[Finding]:
    """What breaks a rule between the working tree and the point at which it left `ref`."""
    base, rules = _fork_point(project, ref), RuleIndex(project)
    changes = _changes_since(project, base)
    with_text = [each for each in changes if judge.needs_text(rules, each.old_path, each.path)]
    ledger = f"{project.memory_dir}/{ALLOWANCES}"
    allowances = Change(ledger, ledger)
    _fill_in_texts(project, base, [*with_text, allowances])

    earlier = read_allowances(allowances.before)
    granted = [each for each in read_allowances(allowances.after) if each not in earlier]
    lifted = {allowance["rule"]: allowance["why"] for allowance in granted}
    by_path = {change.path: change for change in with_text}
    found = []
    for verdict in judge.broken_by_changes(changes, rules):
        path, rule_id = verdict.path, verdict.rule_id
        if rule_id in lifted:
            print(f"{path}: {rule_id} was lifted in this diff: {lifted[rule_id]}", file=sys.stderr)
            continue
        line = _line_that_adds(verdict.text, by_path[path]) if verdict.text else 1
        problem = f"breaks {rules.reason(verdict.key)} It forbids {verdict.what}"
        found.append(Finding(path, line, problem, f"Undo the change, or supersede {rule_id}"))
    return _as_enforced(project, found)


def being_committed(project: Project, found: list[Finding]) -> list[Finding]:
    """In a commit hook, a finding in a file that the commit leaves alone must not stop it."""
    if not _in_commit_hook():
        return found
    staged = git(project.root, "diff", "--cached", "--name-only", "-z", "--relative").split("\0")
    return [finding for finding in found if finding.path in staged]


def _in_commit_hook() -> bool:
    return "GIT_INDEX_FILE" in os.environ


def _fork_point(project: Project, ref: str) -> str:
    root = project.root
    if not project.checkout:
        raise Refusal("--diff needs a git repository, and this project is not in one.")
    if not ref.startswith("-") and (named := commit(root, ref)):
        return ask(root, "merge-base", named, "HEAD") or named
    if ref == "HEAD":
        # Before the first commit everything is new, so compare with the empty tree.
        return git(root, "hash-object", "-t", "tree", "--stdin").strip()
    raise Refusal(f'--diff: "{ref}" names no commit here. Check the spelling, or fetch it first.')


def _changes_since(project: Project, base: str) -> list[Change]:
    """The changed files, as yet without their text. In a commit hook, only what is staged."""
    options = ["--name-status", "-z", "-M", "--relative"]
    if _in_commit_hook():
        options.append("--cached")
    fields = iter(git(project.root, "diff", *options, base, "--").split("\0")[:-1])
    changes = []
    for status in fields:
        path = next(fields)
        if status.startswith("R"):
            changes.append(Change(old_path=path, path=next(fields)))
        elif status == "A":
            changes.append(Change(old_path="", path=path))
        elif status == "D":
            changes.append(Change(old_path=path, path=""))
        else:
            changes.append(Change(old_path=path, path=path))
    if not _in_commit_hook():
        untracked = git(project.root, "ls-files", "-oz", "--exclude-standard").split("\0")[:-1]
        changes += [Change(old_path="", path=path) for path in untracked if not is_leftover(path)]
    return changes


def _fill_in_texts(project: Project, base: str, changes: list[Change]) -> None:
    staged = _in_commit_hook()
    names = [f"{base}:./{change.old_path}" for change in changes if change.old_path]
    if staged:
        names += [f":./{change.path}" for change in changes if change.path]
    stored = blobs(project.root, names)
    for change in changes:
        change.before = stored.get(f"{base}:./{change.old_path}", "")
        if staged:
            change.after = stored.get(f":./{change.path}", "")
        elif change.path:
            change.after = judge.content(os.path.join(project.root, change.path))


def _line_that_adds(text: str, change: Change) -> int:
    """The number of the first new line that has the text or, failing that, of any that has it."""
    old_lines = {line.strip() for line in change.before.split("\n")}
    lines = enumerate(change.after.split("\n"), 1)
    with_text = {number: line.strip() for number, line in lines if text in line}
    new = [number for number, line in with_text.items() if line not in old_lines]
    return min(new or with_text, default=1)


def _as_enforced(project: Project, found: list[Finding]) -> list[Finding]:
    """Under `warn` these are only printed, and under `off` dropped."""
    if project.enforcement == "block":
        return found
    if project.enforcement == "warn":
        for finding in found:
            print(f"Warning: {finding}", file=sys.stderr)
    return []
