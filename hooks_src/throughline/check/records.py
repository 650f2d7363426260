"""The audits of the records themselves. Those that hold them to the code are in `drift.py`.

As they stand           Can each be read, and do its fields, links and statuses agree?
Against their history   Does each decision still say what it said when it was committed?
After `merge=union`     Has git kept a record that should have gone, or dropped a line of one?
"""

from __future__ import annotations

import re
import time

from ..base import files
from ..base.secrets import redact
from ..base.text import clip, words
from ..project.kinds import BLOCKING, KINDS, RULE_KINDS
from ..records import fields, reader, store
from ..records.codebase import Codebase
from ..records.markdown import mask, visible
from ..records.record import ENDED, ID, LINKS, Finding, status_word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..project.kinds import Kind
    from ..project.project import Project
    from ..records.record import Record

#: These may name something that is not a record, such as "the release".
_MAY_BE_PROSE = ("blocks", "relates to", "caused by", "depends on", "implements")
#: These tell what happened, and may quote a rule.
_HISTORY_KINDS = ("journal", "handoff", "change", "run")
#: The fields of a decision that may be added to, but not changed.
_SUBSTANCE = ("why", "chosen", "rejected", *BLOCKING)
#: The only symbols that count as words. A `>` that opens a line is a quotation mark.
_COMPARISON = r"[<>=!]=|(?<=\w )[<>](?= ?\d)"
#: A line of `git diff --numstat` for a Markdown file that lost at least one line.
_SHORTENED = r"(?m)^\d+\t[1-9]\d*\t(.*\.md)$"
_MOST_COMMITS = 1000
_MOST_VERSIONS = 30
#: Of reverts, and of copies of commits, the latest that are read.
_MOST_READ = 100
_MOST_MERGES = 5
_NUMBERED = [kind for kind in KINDS.values() if kind.prefix]
_REVERTS = r"This reverts commit ([0-9a-f]{7,64})"


# As they stand


def unread_or_clashing(code: Codebase, records: list[Record]) -> list[Finding]:
    """What the reader could not read, and each record whose id an earlier one has."""
    found = store.load(code.project).problems()
    first: dict[tuple[str, str], Record] = {}
    for record in records:
        twin = first.setdefault((record.kind, record.id), record)
        if twin is not record and record.kind != "journal":
            remedy = "Run `check --fix` to renumber one" if record.number else "Rename one"
            found.append(record.finding(f"is also the id at {twin.path}:{twin.line}", remedy))
    return found


def unsound(code: Codebase, records: list[Record]) -> list[Finding]:
    """Links that lead nowhere, missing fields, and statuses or successors that conflict."""
    found = []
    for record in records:
        if not record.foreign:
            found += _unresolved(code.project, record)
            found += _incomplete(record)
            found += _two_statuses(record)
            found += _perhaps_ended(code.project, record)
        found += _misplaced_rules(record)
        if record.successors:
            found += _succession(record)
    return found


def ended_by_title(records: list[Record]) -> list[Finding]:
    """Warnings of rules that `add` may have been given with a title such as "v1 — DEPRECATED"."""
    found = []
    for record in records:
        is_unconfirmed = record.uid and not (record.all("status") or record.successors)
        blocks = not record.fields.keys().isdisjoint(BLOCKING)
        is_tagged = record.is_marked_as_ended and reader.status_in_title(record.title)
        if is_unconfirmed and blocks and is_tagged:
            problem = f"does not block, as its title marks it as {record.status}"
            remedy = (
                f"Confirm with `set {record.id} --status {record.status}`, or `--status active`"
            )
            found.append(record.finding(problem, remedy))
    return found


def _unresolved(project: Project, record: Record) -> list[Finding]:
    found = []
    for field in (*LINKS, "superseded by"):
        if field not in record.fields:
            continue
        for name in record.links(field):
            targets = store.load(project).named(name)
            if targets and not record.personal and all(target.personal for target in targets):
                problem = f"links to {name}, which is personal and so missing for everyone else"
                found.append(record.finding(problem, "Remove the link", field))
            elif not targets and (field not in _MAY_BE_PROSE or ID.fullmatch(name)):
                problem = f'links to "{name}", which is no record'
                found.append(record.finding(problem, "Correct or remove the link", field))
    return found


def _misplaced_rules(record: Record) -> list[Finding]:
    """A rule's fields in a record that cannot block."""
    if record.foreign and record.is_rule:
        lines = [""] * (record.line - 1) + visible(record.text)
        return fields.stray_rules(record.path, lines, list(range(len(lines))))[:1]
    # `Require` is an everyday word, which other kinds of record may use as they like.
    typed = [name for name in record.fields if name in BLOCKING and name != "require"]
    if not typed or record.kind in (*RULE_KINDS, *_HISTORY_KINDS):
        return []
    problem = f"has a `{typed[0].capitalize()}`, but only a decision or a lesson blocks"
    return [record.finding(problem, "Move it to one", typed[0])]


def _incomplete(record: Record) -> list[Finding]:
    needed = record.missing_field
    if not needed or record.all("context") or record.body or record.pack:
        return []
    if record.status in ("superseded", "retired"):
        return []
    return [record.finding(f"has no `{needed.capitalize()}`", f"Add `- {needed.capitalize()}: …`")]


def _two_statuses(record: Record) -> list[Finding]:
    """A union merge keeps the lines of both branches, and people mend one place of two."""
    if record.is_overruled and not record.successors and "superseded by" not in record.fields:
        problem = f"is marked as {record.status}, which counts, but its `Status` says active"
        remedy = f"Choose with `set {record.id} --status {record.status}`, or `--status active`"
        return [record.finding(problem, remedy, "status")]
    said = dict.fromkeys(status_word(record.kind, typed) for typed in record.all("status"))
    if len(said) < 2 or not KINDS[record.kind].prefix:
        return []
    remedy = f"The last counts. Choose with `set {record.id} --status STATUS`"
    return [record.finding(f"has several statuses, {' and '.join(said)}", remedy, "status")]


def _perhaps_ended(project: Project, record: Record) -> list[Finding]:
    if record.pack or record.fields.keys().isdisjoint(BLOCKING) or not record.is_rule:
        return []
    sign = fields.sign_of_ending(record, store.load(project).comments(record))
    if not sign:
        return []
    problem = f'still blocks, though "{clip(redact(sign), 60)}" suggests that it has ended'
    remedy = f"Choose with `set {record.id} --status retired`, or `--status active`"
    return [record.finding(problem, remedy, "status")]


def _succession(record: Record) -> list[Finding]:
    standing = [later for later in dict.fromkeys(record.successors) if not later.successors]
    if len(standing) > 1:
        names = " and ".join(later.id for later in standing)
        remedy = "Record one decision that supersedes both, or let one supersede the other"
        return [record.finding(f"has two successors in force, {names}", remedy)]
    reached = set()
    waiting = list(record.successors)
    while waiting:
        later = waiting.pop()
        if later is record:
            return [record.finding("supersedes its own successor", "Remove one `Supersedes` line")]
        if later not in reached:
            reached.add(later)
            waiting += later.successors
    return []


# Against their history


def rewritten(code: Codebase, records: list[Record]) -> list[Finding]:
    """Committed decisions that were changed or removed, where they should have been superseded."""
    originals = _originals(code)
    if not originals:
        return []
    now: dict[str, list[Record]] = {}
    for record in records:
        if record.kind == "decision" and not (record.personal or record.pack):
            for key in {record.uid, record.id, _plain(record.title)} - {""}:
                now.setdefault(key, []).append(record)
    found, removed = [], {}
    for original in originals:
        old = original.record
        same = now.get(old.uid) or now.get(old.id, []) + now.get(_plain(old.title), [])
        lost = [_lost_part(old, record) for record in same]
        source = f"`git show {original.version}:./{old.path}`"
        if not same and not original.reverted:
            removed[old] = source
        elif same and all(lost) and not same[0].all("amended"):
            problem = f"was rewritten, not superseded: its {lost[0]} changed"
            remedy = f"Restore it from {source} and supersede it; for a typo, add `- Amended: why`"
            found.append(same[0].finding(problem, remedy))
    unwanted = {leftover.record for leftover in _leftovers(code, list(removed))}
    for old, source in removed.items():
        if old not in unwanted:
            problem = f'{old.id} "{clip(redact(old.title), 80)}" was removed, not superseded'
            found.append(Finding(old.path, 1, problem, f"Restore it from {source}"))
    return found


class _Original:
    """A decision as it first stood, at the commit `version`."""

    def __init__(self, record: Record, version: str) -> None:
        self.record = record
        self.version = version
        #: The last change to its file that found it there was a `git revert`.
        self.reverted = False


def _originals(code: Codebase) -> list[_Original]:
    """Only a change that takes lines away can rewrite a decision, so only those are read."""
    kind, memory = KINDS["decision"], code.project.memory_dir
    homes = ("--", f":(literal){memory}/{kind.ledger}", f":(literal){memory}/{kind.folder}")
    counts = ("--numstat", "--no-renames", "--relative")
    # Each change is the version before it and its subject, then a line for each file.
    uncommitted = "HEAD \n" + code.git("diff", *counts, "HEAD", *homes)
    log = code.git("log", "--format=%x00%h^ %s", f"-{_MOST_COMMITS}", *counts, *homes)
    changes = [uncommitted, *log.split("\0")[1:]]
    shortened = [(change, path) for change in changes for path in re.findall(_SHORTENED, change)]

    originals: dict[str, _Original] = {}
    for change, path in reversed(shortened[:_MOST_VERSIONS]):
        is_adr = path.rpartition("/")[2][:3].isdecimal()
        if is_adr:
            continue
        version, _, subject = change.partition(" ")
        for record in _committed(code, kind, path, version):
            # Two `Recorded` lines are two records that a merge ran together.
            sound = record.kind == "decision" and len(record.all("recorded")) < 2
            if sound and record.written_status != "proposed":
                original = originals.setdefault(record.uid or record.id, _Original(record, version))
                original.reverted = subject.startswith("Revert")
    return list(originals.values())


def _lost_part(old: Record, new: Record) -> str:
    """The first part of `old` that `new` no longer says. Adding to a decision is no rewrite."""
    # `[SUPERSEDED]` beside the title ends a decision, and does not rewrite it.
    is_tagged = new.is_marked_as_ended and _plain(old.title) in _plain(new.title)
    if not is_tagged and _drops_any([old.title], [new.title]):
        return "title"
    for name in _SUBSTANCE:
        if _drops_any(old.all(name), new.all(name)):
            return f"`{name.capitalize()}`"
    if not old.body:
        return ""
    said = _plain(new.text)
    prose = (line for line in old.body.split("\n") if redact(line) == line)
    return "text" if any(_plain(line) not in said for line in prose) else ""


def _drops_any(before: list[str], after: list[str]) -> bool:
    """A value that held a secret may go."""
    if before == after:
        return False
    kept = {"", *map(_plain, after)}
    return any(_plain(text) not in kept for text in before if redact(text) == text)


def _plain(text: str) -> str:
    """Without what a formatter, a renumbering or the removal of a secret changes."""
    text = ID.sub("", redact(text))
    # `words` drops symbols, so a comparison is spelled in hex to count as a word.
    text = re.sub(_COMPARISON, lambda sign: f" {sign[0].encode().hex()} ", text)
    return " ".join(words(text))


def _committed(code: Codebase, kind: Kind, path: str, commit: str) -> list[Record]:
    records, _ = reader.read_ledger(code.committed(commit, path), kind, path)
    return records


# After `merge=union`. It settles every conflict in a ledger by keeping both sides, so a revert may
# leave its record standing, a commit that is rebased or cherry-picked may bring its neighbours
# along, and a merge may drop lines.


class _Commit:
    def __init__(self, commit_id: str, identity: str, body: str) -> None:
        self.id = commit_id
        #: The author, the author's time and the subject, which a rebase and a cherry-pick keep.
        self.identity = identity
        self.body = body


class _Edit:
    """The records that a commit has added to the ledgers and removed from them, by `_key`."""

    def __init__(self, added: set[str], removed: set[str]) -> None:
        self.added = added
        self.removed = removed


class _Leftover:
    def __init__(self, record: Record, cause: str, is_alive_elsewhere: bool = False) -> None:
        self.record = record
        self.cause = cause
        #: Whether a branch still has it by right. Retired here, a merge would retire it there too.
        self.is_alive_elsewhere = is_alive_elsewhere


def leftovers(code: Codebase, records: list[Record]) -> list[Finding]:
    """Records that stand though their commit was reverted, dropped or never picked."""
    found = []
    for leftover in _leftovers(code, records):
        record, cause = leftover.record, leftover.cause
        mend = "Run `check --fix` to end it"
        if leftover.is_alive_elsewhere:
            mend = "Delete the record, with its comment lines, and amend that commit"
        remedy = f"{mend} or, to keep it, add `- Amended: kept on purpose`"
        found.append(record.finding(f"was kept by `merge=union`, though {cause}", remedy))
    return found


def end_leftovers(project: Project) -> list[str]:
    from ..records import writer

    done = []
    for leftover in _leftovers(Codebase(project), store.load(project).of()):
        record, cause = leftover.record, leftover.cause
        if not leftover.is_alive_elsewhere:
            retired = f"retired on {time.strftime('%Y-%m-%d')}: {cause}"
            status = retired if record.kind in RULE_KINDS else "superseded"
            writer.update(project, record, {"status": [status]})
            done.append(f"Ended {record.id}, as {cause}.")
    return done


def lost_in_merges(code: Codebase, records: list[Record]) -> list[Finding]:
    """Lines that a union merge dropped from a record that was typed on one of the branches."""
    found = []
    for kind in _NUMBERED:
        path = f"{code.project.memory_dir}/{kind.ledger}"
        # The writer's own records carry marks that rule this out.
        typed = [r for r in records if r.kind == kind.name and r.path == path and not r.uid]
        if not typed:
            continue
        limits = ("--merges", f"-{_MOST_MERGES}", "--", f":(literal){path}")
        for line in code.git("log", "--format=%h %p", *limits).splitlines():
            merge, *parents = line.split()
            merged = _by_title(code, kind, path, merge)
            sides = [_by_title(code, kind, path, parent) for parent in parents[:2]]
            for record in typed:
                before = [side[record.title] for side in sides if record.title in side]
                if record.title in merged and len(before) == 1:
                    found += _lost_lines(before[0], merged[record.title], record, merge)
    return found


def _leftovers(code: Codebase, records: list[Record]) -> list[_Leftover]:
    paths = _ledgers(code)
    standing = {
        _key(record): record
        for record in records
        if record.path in paths and record.status not in ENDED and not record.all("amended")
    }
    if not (standing and code.project.checkout):
        return []
    history = _commits(code, "HEAD")
    # A revert that changes no file makes no commit, and leaves only the message that it would have.
    unmade = _Commit("", "", files.read_text(f"{code.project.checkout.git_dir}/MERGE_MSG"))
    found = _not_reverted(code, [unmade, *history], standing)
    found += _brought_along(code, history, standing)
    return list({leftover.record: leftover for leftover in found}.values())


def _not_reverted(
    code: Codebase, history: list[_Commit], standing: dict[str, Record]
) -> list[_Leftover]:
    #: For each reverted commit, the one that reverts it. A revert may itself have been reverted.
    reverts: dict[str, str] = {}
    for commit in history:
        targets = re.findall(_REVERTS, commit.body)
        if targets and not commit.id.startswith(tuple(reverts)):
            reverts.update(dict.fromkeys(targets, commit.id))
    latest = list(reverts.items())[:_MOST_READ]
    edits = _edits(code, [name for pair in latest for name in pair if name])
    found = []
    for target, revert in latest:
        added = next((edits[name].added for name in edits if name.startswith(target)), set())
        # One that the revert did remove has been put back on purpose.
        kept = added - edits[revert].removed if revert in edits else added
        cause = f"its commit {target[:7]} was reverted"
        found += [_Leftover(standing[key], cause) for key in sorted(kept & standing.keys())]
    return found


def _brought_along(
    code: Codebase, history: list[_Commit], standing: dict[str, Record]
) -> list[_Leftover]:
    """Records that a copy of a commit adds, and that its original only had beside its own."""
    here = {commit.identity: commit.id for commit in history}
    elsewhere = _commits(code, "--branches", "--remotes", "--tags", "--reflog", "--not", "HEAD")
    copies = [(here[old.identity], old.id) for old in elsewhere if old.identity in here]
    edits = _edits(code, [name for pair in copies[:_MOST_READ] for name in pair])
    found = []
    for copy, original in copies:
        if copy not in edits or original not in edits:
            continue
        for key in sorted((edits[copy].added - edits[original].added) & standing.keys()):
            source = next(iter(_commits(code, f"-S{key}", original, "-1", in_ledgers=True)), None)
            # Commits that were only put in another order, or squashed, have lost nothing.
            if source and source.identity not in here and not _is_merged(code, source):
                holders = code.git("for-each-ref", "--count=1", f"--contains={source.id}")
                cause = f"its commit {source.id[:7]} is not on this branch: it came with {copy[:7]}"
                found.append(_Leftover(standing[key], cause, bool(holders)))
    return found


def _is_merged(code: Codebase, commit: _Commit) -> bool:
    """Whether HEAD has it or, as after a squash, has the other files as it left them."""
    if code.git("rev-list", "--count", f"HEAD..{commit.id}") == "0":
        return True
    outside = (".", f":(exclude,literal){code.project.memory_dir}")
    listing = ("diff", "-z", "--name-only", "--relative", "--no-renames")
    changed = set(code.git(*listing, f"{commit.id}^", commit.id, "--", *outside).split("\0"))
    differing = set(code.git(*listing, commit.id, "HEAD", "--", *outside).split("\0"))
    return bool(changed - differing - {""})


def _commits(code: Codebase, *which: str, in_ledgers: bool = False) -> list[_Commit]:
    form = ("--no-show-signature", "--format=%x00%H%n%ae %at %s%n%b")
    paths = _pathspecs(code) if in_ledgers else []
    entries = code.git("log", *form, f"-{_MOST_COMMITS}", *which, "--", *paths).split("\0")[1:]
    return [_Commit(*f"{entry}\n\n".split("\n", 2)) for entry in entries]


def _edits(code: Codebase, commits: list[str]) -> dict[str, _Edit]:
    """By full id, those of the commits that exist and change a ledger, from one git process."""
    if not commits:
        return {}
    which = ("--no-walk", "--ignore-missing", "--no-show-signature", "-m", "--first-parent")
    form = ("--format=%x00%H", "--unified=0", "--no-color", "--no-ext-diff", "--no-textconv")
    paths = _pathspecs(code)
    edits = {}
    for entry in code.git("log", *which, *form, *commits, "--", *paths).split("\0")[1:]:
        commit, *patch = entry.splitlines()
        added = _keys_in([line[1:] for line in patch if line.startswith("+")])
        removed = _keys_in([line[1:] for line in patch if line.startswith("-")])
        edits[commit] = _Edit(added - removed, removed - added)
    return edits


def _ledgers(code: Codebase) -> list[str]:
    return [f"{code.project.memory_dir}/{kind.ledger}" for kind in _NUMBERED]


def _pathspecs(code: Codebase) -> list[str]:
    return [f":(literal){path}" for path in _ledgers(code)]


def _key(record: Record) -> str:
    """Text that only this record has, and that a renumbering leaves as it is."""
    return f"uid {record.uid}" if record.uid else record.title


def _keys_in(lines: list[str]) -> set[str]:
    titles = {head.title for head in reader.headings(lines, mask(lines)[0])}
    return titles | set(re.findall(r"\buid \w+", "\n".join(lines)))


def _by_title(code: Codebase, kind: Kind, path: str, commit: str) -> dict[str, Record]:
    """By title, as an id may have been renumbered since."""
    return {record.title: record for record in _committed(code, kind, path, commit)}


def _lost_lines(was: Record, merged: Record, now: Record, merge: str) -> list[Finding]:
    lines = [
        f"`{name.capitalize()}: {clip(redact(value), 80)}`"
        for name, values in was.fields.items()
        for value in values
        if value not in merged.all(name) and now.all(name) == merged.all(name)
    ]
    if not lines:
        return []
    remedy = "Put that back. Records made with `add` always merge whole"
    return [now.finding(f"lost {', '.join(lines)} in merge {merge}", remedy)]
