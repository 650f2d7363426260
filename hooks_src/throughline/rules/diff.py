"""For `check`: rules that cannot be used, claims without evidence, and diffs that break a rule."""

from __future__ import annotations

import functools
import os
import sys
import tempfile
from itertools import chain

from ..base import Refusal, files
from ..base.git import ask, blobs, commit, git, rows, texts_at
from ..base.globs import Searcher
from ..project.kinds import (
    ADR_PLACES,
    KINDS,
    PROSE_SUFFIXES,
    RULE_KINDS,
    USUAL_ADR_PLACES,
    named_adr_folders,
)
from ..project.project import SETTINGS, Project
from ..proof import evidence
from ..records import store
from ..records.record import LINKS, Finding, Record
from ..session.changes import is_leftover
from . import compiler, judge, language
from .index import ALLOWANCES, RuleIndex, read_allowances
from .judge import Change, Verdict

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .index import FileRule

#: No client is waiting here, and a diff may hold thousands of files.
_SECONDS_FOR_PATTERNS = 60
#: The kinds of record that `versions` pairs.
COMPARED = (*RULE_KINDS, "requirement", "failure")


class RuleChange:
    """What a branch did to one rule. `how` is "added", "ended", "weakened" or "lifted"."""

    def __init__(self, how: str, rule: Record, detail: str, earlier: Record | None = None) -> None:
        self.how = how
        #: The rule as it now is or, if it was deleted, as it was.
        self.rule = rule
        #: What it now blocks, how it ended, what it has stopped blocking, or why it was lifted.
        self.detail = detail
        #: The rule at the base, for one that was ended or weakened.
        self.earlier = earlier
        #: The decisions that supersede it, where it has ended.
        self.successors: list[Record] = []


def findings(project: Project) -> list[Finding]:
    # The brief runs this too, so any number of slow patterns must cost only seconds.
    searcher = Searcher()
    unusable = [
        rule.finding(f"cannot be used: {flaw.problem}", flaw.remedy, flaw.field)
        for rule in store.load(project).rules()
        for flaw in language.flaws(rule, searcher)
    ]
    unbacked = []
    for record in store.load(project).of("requirement", "failure"):
        if missing := evidence.lack(project, record):
            lack, remedy = missing
            problem = f"is marked {record.status}, but has {lack}"
            unbacked.append(record.finding(problem, remedy, "status"))
    return unusable + _as_enforced(project, unbacked)


def diff_findings(project: Project, ref: str) -> list[Finding]:
    """What breaks a rule between the working tree and the point at which it left `ref`."""
    base = fork_point(project, ref)
    changes = _changes_since(project, base)
    lifted = _lifted_since(project, base)
    in_force = [rule for rule in store.load(project).rules() if not rule.personal]
    found = _breaches(project, base, changes, in_force, lifted)

    # A rule that was dropped with no decision to supersede it still holds for this diff.
    paths = _paths_of(changes)
    if any(path == SETTINGS or path.endswith(PROSE_SUFFIXES) for path in paths):
        dropped = [each for each in rule_changes(project, base) if not each.successors]
        earlier = [each.earlier for each in dropped if each.earlier]
        known = {(finding.path, finding.line, rule_id) for rule_id, finding in found}
        for rule_id, finding in _breaches(project, base, changes, earlier, lifted):
            if (finding.path, finding.line, rule_id) not in known:
                finding.problem += f". This diff ends or weakens {rule_id}, and nothing replaces it"
                found.append((rule_id, finding))
    return _as_enforced(project, [finding for _, finding in found])


def rule_changes(project: Project, ref: str) -> list[RuleChange]:
    """What has happened to the team's rules since the working tree left `ref`."""
    base = fork_point(project, ref)
    now = [record for record in store.load(project).of(*RULE_KINDS) if not record.personal]
    by_id = {record.id: record for record in now}
    found, kept = [], set()
    for old, new in versions(project, base).items():
        if not old.is_rule:
            continue
        if not (new and new.is_rule):
            found += _ending(old, new, now)
        elif lost := language.lost(old, new):
            found.append(RuleChange("weakened", new, f"no longer {'; '.join(lost)}", old))
        kept.add(new)
    for rule in now:
        if rule.is_rule and rule not in kept:
            found.append(RuleChange("added", rule, "; ".join(language.phrases(rule))))
    for rule_id, why in _lifted_since(project, base).items():
        if rule_id in by_id:
            found.append(RuleChange("lifted", by_id[rule_id], why))
    return found


@functools.lru_cache(maxsize=1)
def versions(project: Project, base: str) -> dict[Record, Record | None]:
    """Each of the team's records at a commit, with what it now is; None if it was deleted."""
    now = [record for record in store.load(project).of(*COMPARED) if not record.personal]
    by_uid = {record.uid: record for record in now if record.uid}
    by_id = {record.id: record for record in now}
    found: dict[Record, Record | None] = {}
    for old in _records_at(project, base):
        new = by_uid.get(old.uid) or by_id.get(old.id)
        id_has_gone_to_another = new and new.uid and old.uid and new.uid != old.uid
        found[old] = None if id_has_gone_to_another else new
    return found


def conflicts(project: Project) -> list[Finding]:
    """A warning for each rule that forbids what another requires, until the two are linked."""
    blocking = [rule for rule in store.load(project).rules() if language.blocks(rule)]
    by_id = {rule.id: rule for rule in blocking}
    rules = compiler.index_of(project, blocking)
    found = []
    for needy in blocking:
        for what, verdict in _forbidden_needs(project, needy, rules):
            strict = by_id[verdict.rule_id]
            if not (_links_to(needy, strict) or _links_to(strict, needy)):
                problem = f"forbids {verdict.what}, but {needy.id} requires {what}"
                found.append(strict.finding(problem, "Narrow one of them, or supersede it"))
    return found


def _forbidden_needs(project: Project, rule: Record, rules: RuleIndex) -> list[tuple[str, Verdict]]:
    """Each thing that a rule requires and cannot have, with the verdict against it."""
    found = []
    for words in language.commands(rule, "require"):
        command = language.spelled(words)
        verdicts = judge.broken_by_line(project, rules, command)
        denials = [each for each in verdicts if each.verb == "forbids"]
        found += [(f"`{command}`", verdict) for verdict in denials]
    # A pattern stands in for the files that it covers. One that is open is enough.
    companions = language.paths(rule, "also change")
    against = [judge.broken_by_changes([Change(path, path)], rules) for path in companions]
    if against and all(against):
        found.append(("that change", against[0][0]))
    for forbidden in rules.forbidden_messages():
        if forbidden["pattern"] in rule.all("require message"):
            what = f"a commit message that matches `{forbidden['pattern']}`"
            found.append(("one", Verdict(forbidden["key"], what)))
    return found


def _links_to(source: Record, target: Record) -> bool:
    return any(target.id in source.links(field) for field in LINKS)


def _ending(old: Record, new: Record | None, now: list[Record]) -> list[RuleChange]:
    """Nothing, for a rule that only this person's own has superseded."""
    if new:
        successors = [later for later in new.successors if not later.personal]
        if new.written_status == "active" and not successors:
            return []
        detail = new.status
    else:
        successors = [each for each in now if each.is_rule and old.id in each.links("supersedes")]
        detail = "deleted"
    if successors:
        detail = f"superseded by {', '.join(later.id for later in successors)}"
    change = RuleChange("ended", new or old, detail, old)
    change.successors = successors
    return [change]


def _records_at(project: Project, base: str) -> list[Record]:
    """The numbered records of a commit, read from a copy of their files."""
    with tempfile.TemporaryDirectory() as copy:

        def fetch(paths: list[str]) -> None:
            for path, text in texts_at(project.root, base, paths).items():
                if ".." not in path.split("/"):
                    files.write(os.path.join(copy, path), text)

        fetch([SETTINGS])
        try:
            earlier = Project(copy)
            folder = earlier.path()
        except (Refusal, PermissionError):
            # With such settings, no rule held there.
            return []
        listed = rows(project.root, "ls-tree", "-rz", "--name-only", base, "--", earlier.memory_dir)
        others = [kind.folder for kind in KINDS.values() if kind.folder and not kind.prefix]
        skipped = tuple(f"{earlier.memory_dir}/{name}/" for name in others)
        adrs = [record.path for record in store.load(project).of("decision") if record.foreign]
        fetch([path for path in listed if path.endswith(".md") and not path.startswith(skipped)])
        # One that has been deleted since stood beside those that remain, or in a known place.
        places = {*USUAL_ADR_PLACES, *named_adr_folders(earlier), *map(os.path.dirname, adrs)}
        inside = sorted(place for place in places if place and ".." not in place.split("/"))
        adrs += rows(project.root, "ls-tree", "-rz", "--name-only", base, "--", *inside)
        fetch(sorted({path for path in adrs if path.lower().endswith(PROSE_SUFFIXES)}))
        files.write(f"{folder}/{ADR_PLACES}", files.read_text(project.path(ADR_PLACES)))
        return store.load(earlier).of(*COMPARED)


def _lifted_since(project: Project, base: str) -> dict[str, str]:
    """Why each rule was lifted, by its id."""
    ledger = f"{project.memory_dir}/{ALLOWANCES}"
    allowances = Change(ledger, ledger)
    _fill_in_texts(project, base, [allowances])
    earlier = read_allowances(allowances.before)
    granted = [each for each in read_allowances(allowances.after) if each not in earlier]
    return {allowance["rule"]: allowance["why"] for allowance in granted}


def _breaches(
    project: Project,
    base: str,
    changes: list[Change],
    records: list[Record],
    lifted: dict[str, str],
) -> list[tuple[str, Finding]]:
    """Each breach of these rules, with its rule's id."""
    rules = compiler.index_of(project, records)
    rules.searcher = Searcher(_SECONDS_FOR_PATTERNS)
    with_text = [each for each in changes if judge.needs_text(rules, each.old_path, each.path)]
    _fill_in_texts(project, base, with_text)
    by_path = {change.path: change for change in with_text}
    verdicts = judge.broken_by_changes(changes, rules)
    verdicts += judge.broken_by_omission(project, rules, _paths_of(changes), [])
    found = []
    for verdict in verdicts + _broken_by_messages(project, base, rules):
        path, rule_id = verdict.path, verdict.rule_id
        if rule_id in lifted:
            print(f"{path}: {rule_id} was lifted in this diff: {lifted[rule_id]}", file=sys.stderr)
            continue
        line = _line_that_adds(verdict.text_rule, by_path[path], rules) if verdict.text_rule else 1
        problem = f"breaks {judge.explain_one(verdict, rules).removesuffix('.')}"
        remedy = verdict.remedy.removesuffix(".") or "Undo the change"
        found.append((rule_id, Finding(path, line, problem, f"{remedy}, or supersede {rule_id}")))
    for rule in records:
        for pattern in set(rules.too_slow()).intersection(chain(*rule.fields.values())):
            problem = f'was not applied: "{pattern[:60]}" took too long'
            found.append((rule.id, rule.finding(problem, "Make the pattern simpler")))
    return found


def _paths_of(changes: list[Change]) -> list[str]:
    return [path for change in changes for path in (change.old_path, change.path) if path]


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
        raise Refusal("Comparing with a commit needs a git repository, and this is not in one.")
    if not ref.startswith("-") and (named := commit(root, ref)):
        return ask(root, "merge-base", named, "HEAD") or named
    if ref == "HEAD":
        # Before the first commit everything is new, so compare with the empty tree.
        return git(root, "hash-object", "-t", "tree", "--stdin").strip()
    raise Refusal(f'"{ref}" names no commit here. Check the spelling, or fetch it first.')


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
