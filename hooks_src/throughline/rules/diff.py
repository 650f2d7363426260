"""`check --diff`: what breaks a rule between a commit and the working tree."""

from __future__ import annotations

import os
import sys

from ..base import git
from ..base.searcher import Searcher
from ..project.kinds import PROSE_SUFFIXES
from ..project.project import SETTINGS, Project
from ..project.sources import is_leftover
from ..records import store
from ..records.record import Finding, Record
from .audit import as_enforced
from .commits import broken_by_message
from .index import Rule, RuleIndex
from .on_files import Change, broken_by_changes
from .required import left_unchanged
from .texts import content, places_of
from .verdict import Verdict
from .versions import fork_point, lifted_since, rule_changes, state_at

#: No client is waiting here, and a diff may hold thousands of files.
_SECONDS_FOR_PATTERNS = 60
_MOST_PLACES = 1000


def diff_findings(project: Project, ref: str) -> list[Finding]:
    """From the point at which the working tree left `ref`."""
    base = fork_point(project, ref)
    changes = _changes_since(project, base)
    if SETTINGS in _paths_of(changes):
        # A branch cannot excuse itself, so the stricter setting holds for the whole check.
        levels = (project.enforcement, state_at(project, base)[1])
        project.enforcement = min(levels, key=("block", "warn", "off").index)
    in_force = [rule for rule in store.load(project).rules() if not rule.personal]
    found = _breaches(project, base, changes, in_force)

    # A rule that was dropped with no decision to supersede it still holds for this diff.
    if any(path == SETTINGS or path.endswith(PROSE_SUFFIXES) for path in _paths_of(changes)):
        dropped = [each for each in rule_changes(project, base) if not each.successors]
        earlier = [each.earlier for each in dropped if each.earlier]
        known = {(rule_id, finding.path, finding.line) for rule_id, finding in found}
        for rule_id, finding in _breaches(project, base, changes, earlier):
            if (rule_id, finding.path, finding.line) not in known:
                finding.problem += f". This diff ends or weakens {rule_id}, and nothing replaces it"
                found.append((rule_id, finding))

    lifted = lifted_since(project, base)
    for rule_id, finding in found:
        if why := lifted.get(rule_id):
            print(f"{finding.path}: {rule_id} was lifted in this diff: {why}", file=sys.stderr)
    return as_enforced(project.enforcement, [each for name, each in found if name not in lifted])


def being_committed(project: Project, found: list[Finding]) -> list[Finding]:
    """In a commit hook, a finding in a file that the commit leaves alone must not stop it."""
    if not _in_commit_hook():
        return found
    staged = git.rows(project.root, "diff", "--cached", "--name-only", "-z", "--relative")
    return [finding for finding in found if finding.path in staged]


def _breaches(
    project: Project, base: str, changes: list[Change], records: list[Record]
) -> list[tuple[str, Finding]]:
    """Each breach of these rules, with its rule's id."""
    rules = RuleIndex(project, records)
    rules.searcher = Searcher(_SECONDS_FOR_PATTERNS)
    _fill_in_texts(project, base, [change for change in changes if change.needs_text(rules)])
    by_path = {change.path: change for change in changes if change.after}
    verdicts = broken_by_changes(rules, changes) + left_unchanged(rules, _paths_of(changes), [])
    found = []
    for each in verdicts + _broken_by_messages(rules, base):
        change = each.rule.text and by_path.get(each.path)
        line = _line_that_adds(each.rule, change, rules) if change else 1
        problem = f"breaks {each.reason(rules).removesuffix('.')}"
        remedy = (
            f"{each.remedy.removesuffix('.') or 'Undo the change'}, or supersede {each.rule_id}"
        )
        found.append((each.rule_id, Finding(each.path, line, problem, remedy)))
    for pattern in rules.too_slow():
        problem = f'was not applied: "{pattern[:60]}" took too long'
        owners = [rule for rule in records if any(pattern in each for each in rule.fields.values())]
        found += [(rule.id, rule.finding(problem, "Make the pattern simpler")) for rule in owners]
    return found


def _paths_of(changes: list[Change]) -> list[str]:
    return [path for change in changes for path in (change.old_path, change.path) if path]


def _in_commit_hook() -> bool:
    return "GIT_INDEX_FILE" in os.environ


def _changes_since(project: Project, base: str) -> list[Change]:
    """The changed files, as yet without their text. In a commit hook, only what is staged."""
    options = [
        "--name-status",
        "-z",
        "-M",
        "--relative",
        *(["--cached"] if _in_commit_hook() else []),
    ]
    fields = iter(git.rows(project.root, "diff", *options, base, "--"))
    changes = []
    for status, path in zip(fields, fields):
        new_path = next(fields) if status.startswith("R") else path
        changes.append(Change("" if status == "A" else path, "" if status == "D" else new_path))
    if not _in_commit_hook():
        untracked = git.rows(project.root, "ls-files", "-oz", "--exclude-standard")
        changes += [Change("", path) for path in untracked if not is_leftover(path)]
    return changes


def _fill_in_texts(project: Project, base: str, changes: list[Change]) -> None:
    root, is_staged = project.root, _in_commit_hook()
    before = git.texts_at(root, base, [change.old_path for change in changes if change.old_path])
    staged = git.texts_at(
        root, "", [change.path for change in changes if change.path and is_staged]
    )
    for change in changes:
        change.before = before.get(change.old_path, "")
        change.after = (
            staged.get(change.path, "") if is_staged else content(f"{root}/{change.path}")
        )


def _broken_by_messages(rules: RuleIndex, base: str) -> list[Verdict]:
    """Each verdict's `path` names its commit."""
    # A commit hook must not refuse this commit for the wording of an earlier one.
    if _in_commit_hook() or not (rules.row("require message") or rules.row("forbid message")):
        return []
    verdicts = []
    options = ("-z", "--no-merges", "--no-show-signature", "--reverse", "--format=%h %B")
    log = git.ask(rules.project.root, "log", *options, f"{base}..HEAD", "--")
    for entry in filter(None, log.split("\0")):
        name, _, message = entry.partition(" ")
        for verdict in broken_by_message(rules, message.strip()):
            verdict.path = f"commit {name}"
            verdicts.append(verdict)
    return verdicts


def _line_that_adds(rule: Rule, change: Change, rules: RuleIndex) -> int:
    """The number of the first new line that has the text or, failing that, of any that has it."""
    old_lines = {line.strip() for line in change.before.split("\n")}
    after = change.after.replace("\r\n", "\n")
    lines = after.split("\n")
    places = places_of(rule, after, rules)[:_MOST_PLACES]
    found = [after.count("\n", 0, place) for place in places]
    return 1 + min(found, key=lambda at: lines[at].strip() in old_lines, default=0)
