"""What `check` asks of the rules and the evidence."""

from __future__ import annotations

import os
import sys
from collections import Counter

from ..base import Refusal
from ..base.git import ask, commit, git
from ..memory.project import Project
from ..memory.record import Finding
from ..proof import evidence
from ..work.changes import is_leftover
from . import compiler, index
from . import index as rulebook
from .judge import content, forbids


def findings(project: Project) -> list[Finding]:
    unusable = [
        Finding(rule.path, rule.lines[field][0], f"{rule.id} cannot be used: {problem}", remedy)
        for rule in project.records.rules()
        for field, problem, remedy in compiler.flaws(rule)
    ]
    unbacked = []
    for record in project.records.of("requirement", "failure"):
        if missing := evidence.lack(project, record):
            problem = f"{record.id} is marked {record.status}, but has {missing[0]}"
            unbacked.append(Finding(record.path, record.lines["status"][0], problem, missing[1]))
    return unusable + _enforced(project, unbacked)


def diff_findings(project: Project, ref: str) -> list[Finding]:
    """What breaks a rule between the working tree and the point at which it left `ref`."""
    root, base, rules = project.root, _base(project, ref), rulebook.blocking_table(project)
    staged = _in_commit_hook()

    def text_at(version: str, path: str) -> str:
        return ask(root, "cat-file", "blob", f"{version}:./{path}")

    def text_now(path: str) -> str:
        return text_at("", path) if staged else content(f"{root}/{path}")

    ledger = f"{project.memory_dir}/{index.ALLOWANCES}"
    granted = {*index.read_allowances(text_now(ledger))} - {
        *index.read_allowances(text_at(base, ledger))
    }
    lifted = {rule: why for rule, _, why in granted}
    found = []
    changed = _changed(root, base, staged)
    # git cannot see a move to an untracked file, so text that a deleted file held is not new.
    gone = {old: rulebook.blocking_for_path(rules, project, old) for old, new in changed if not new}
    spare: Counter[tuple[str, str]] = Counter()
    for old, over in gone.items():
        spare.update({(r, t): text_at(base, old).count(t) for r, t in over if t})
    for old, new in changed:
        source, target = (rulebook.blocking_for_path(rules, project, path) for path in (old, new))
        broken = {
            (r, ""): (old if (r, t) in source else new, 1) for r, t in source + target if not t
        }
        after = text_now(new) if any(text for _, text in target) else ""
        for rule, text in target:
            if text and text in after and "\0" not in after[:8000]:
                before = text_at(base, old) if (rule, text) in source else ""
                if not old and after.count(text) <= spare[rule, text]:
                    spare[rule, text] -= after.count(text)
                elif after.count(text) > before.count(text):
                    broken[rule, text] = (new, _new_line(text, before, after))
        for (rule, text), (path, line) in broken.items():
            name = rule.partition("#")[0]
            if name in lifted:
                print(f"{path}: {name} was lifted in this diff: {lifted[name]}", file=sys.stderr)
                continue
            problem = f"breaks {rules.get('about ' + rule)} It forbids {forbids(path, text)}"
            found.append(Finding(path, line, problem, f"Undo the change, or supersede {name}"))
    return _enforced(project, found)


def being_committed(project: Project, found: list[Finding]) -> list[Finding]:
    """In a commit hook, a finding in a file that the commit leaves alone must not stop it."""
    if not _in_commit_hook():
        return found
    staged = git(project.root, "diff", "--cached", "--name-only", "-z", "--relative").split("\0")
    return [finding for finding in found if finding.path in staged]


def _in_commit_hook() -> bool:
    return "GIT_INDEX_FILE" in os.environ


def _base(project: Project, ref: str) -> str:
    root = project.root
    if not project.checkout:
        raise Refusal("--diff needs a git repository, and this project is not in one.")
    named = "" if ref[:1] == "-" else commit(root, ref)
    if named:
        return ask(root, "merge-base", named, "HEAD") or named
    if ref == "HEAD":
        # Before the first commit, everything is new.
        return git(root, "hash-object", "-t", "tree", "--stdin").strip()
    raise Refusal(f'--diff: "{ref}" names no commit here. Check the spelling, or fetch it first.')


def _changed(root: str, base: str, staged: bool) -> list[tuple[str, str]]:
    """Each changed file's old and new path; "" where it has none."""
    options = ["--name-status", "-z", "-M", "--relative", *["--cached"] * staged]
    fields = iter(git(root, "diff", *options, base, "--").split("\0")[:-1])
    found = []
    for status in fields:
        old = next(fields)
        new = next(fields) if status[0] == "R" else old
        found.append((old * (status != "A"), new * (status != "D")))
    untracked = "" if staged else git(root, "ls-files", "-oz", "--exclude-standard")
    return found + [("", path) for path in untracked.split("\0")[:-1] if not is_leftover(path)]


def _new_line(text: str, before: str, after: str) -> int:
    old = {line.strip() for line in before.split("\n")}
    lines = [
        (line.strip() in old, n) for n, line in enumerate(after.split("\n"), 1) if text in line
    ]
    return min(lines)[1]


def _enforced(project: Project, found: list[Finding]) -> list[Finding]:
    for finding in found if project.enforcement == "warn" else ():
        print(f"Warning: {finding}", file=sys.stderr)
    return found if project.enforcement == "block" else []
