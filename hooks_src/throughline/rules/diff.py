"""For `check`: rules that cannot be used, claims without evidence, and diffs that break a rule."""

from __future__ import annotations

import os
import sys
from itertools import chain

from ..base import Refusal
from ..base.git import ask, blobs, commit, git, rows
from ..base.patterns import Searcher
from ..memory.project import Project
from ..memory.record import Finding, Record
from ..proof import evidence
from ..work.changes import is_leftover
from . import compiler, judge
from .index import ALLOWANCES, RuleIndex, read_allowances
from .judge import Change, Verdict

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .index import FileRule

#: No client is waiting here, and a diff may hold thousands of files.
_SECONDS_FOR_PATTERNS = 60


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


def diff_findings(project: Project, ref: str, records: list[Record] | None = None) -> list[Finding]:
    """What breaks a rule between the working tree and the point at which it left `ref`.

    The rules are `records`, or else the project's own, without anyone's personal ones.
    """
    if records is None:
        records = [rule for rule in project.records.rules() if not rule.personal]
    base, rules = fork_point(project, ref), compiler.index_of(project, records)
    rules.searcher = Searcher(_SECONDS_FOR_PATTERNS)
    changes = _changes_since(project, base)
    with_text = [each for each in changes if judge.needs_text(rules, each.old_path, each.path)]
    ledger = f"{project.memory_dir}/{ALLOWANCES}"
    allowances = Change(ledger, ledger)
    _fill_in_texts(project, base, [*with_text, allowances])

    earlier = read_allowances(allowances.before)
    granted = [each for each in read_allowances(allowances.after) if each not in earlier]
    lifted = {allowance["rule"]: allowance["why"] for allowance in granted}
    by_path = {change.path: change for change in with_text}
    paths = [path for change in changes for path in (change.old_path, change.path) if path]
    verdicts = judge.broken_by_changes(changes, rules)
    verdicts += judge.broken_by_omission(project, rules, paths, [])
    found = []
    for verdict in verdicts + _broken_by_messages(project, base, rules):
        path, rule_id = verdict.path, verdict.rule_id
        if rule_id in lifted:
            print(f"{path}: {rule_id} was lifted in this diff: {lifted[rule_id]}", file=sys.stderr)
            continue
        line = _line_that_adds(verdict.text_rule, by_path[path], rules) if verdict.text_rule else 1
        problem = f"breaks {judge.explain_one(verdict, rules).removesuffix('.')}"
        remedy = verdict.remedy.removesuffix(".") or "Undo the change"
        found.append(Finding(path, line, problem, f"{remedy}, or supersede {rule_id}"))
    for rule in records:
        for pattern in set(rules.too_slow()).intersection(chain(*rule.fields.values())):
            problem = f'was not applied: "{pattern[:60]}" took too long'
            found.append(rule.finding(problem, "Make the pattern simpler"))
    return _as_enforced(project, found)


def being_committed(project: Project, found: list[Finding]) -> list[Finding]:
    """In a commit hook, a finding in a file that the commit leaves alone must not stop it."""
    if not _in_commit_hook():
        return found
    staged = git(project.root, "diff", "--cached", "--name-only", "-z", "--relative").split("\0")
    return [finding for finding in found if finding.path in staged]


def _in_commit_hook() -> bool:
    return "GIT_INDEX_FILE" in os.environ


def fork_point(project: Project, ref: str) -> str:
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


def _broken_by_messages(project: Project, base: str, rules: RuleIndex) -> list[Verdict]:
    """Each verdict's `path` names its commit."""
    if not (rules.required_messages() or rules.forbidden_messages()):
        return []
    # A commit hook must not refuse this commit for the wording of an earlier one.
    if _in_commit_hook() or not commit(project.root, base):
        return []
    verdicts = []
    options = ("-z", "--no-merges", "--no-show-signature", "--reverse", "--format=%h %B")
    for entry in rows(project.root, "log", *options, f"{base}..HEAD", "--"):
        name, _, message = entry.partition(" ")
        for verdict in judge.broken_by_message(message.strip(), rules):
            verdict.path = f"commit {name}"
            verdicts.append(verdict)
    return verdicts


def _line_that_adds(rule: FileRule, change: Change, rules: RuleIndex) -> int:
    """The number of the first new line that has the text or, failing that, of any that has it."""
    old_lines = {line.strip() for line in change.before.split("\n")}
    after = change.after.replace("\r\n", "\n")
    lines, numbers, counted_to = after.split("\n"), [1], 0
    for place in judge.places_of(rule["text"], rule["needles"], after, rules):
        numbers.append(numbers[-1] + after.count("\n", counted_to, place))
        counted_to = place
    new = [number for number in numbers[1:] if lines[number - 1].strip() not in old_lines]
    return min(new or numbers[1:], default=1)


def _as_enforced(project: Project, found: list[Finding]) -> list[Finding]:
    """Under `warn` these are only printed, and under `off` dropped."""
    if project.enforcement == "block":
        return found
    if project.enforcement == "warn":
        for finding in found:
            print(f"Warning: {finding}", file=sys.stderr)
    return []
