"""What `merge=union` has done to the ledgers in silence.

It settles every conflict by keeping both sides. So a revert may leave its record standing, a
commit that is rebased or cherry-picked may bring its neighbours along, and a merge may drop lines.
"""

from __future__ import annotations

import re
import time
from typing import NamedTuple

from ..base import files
from ..base.secrets import redact
from ..base.text import clip
from ..memory import reader
from ..memory.codebase import Codebase
from ..memory.kinds import KINDS, RULE_KINDS, Kind
from ..memory.markdown import mask
from ..memory.project import Project
from ..memory.record import ENDED, Finding, Record

_NUMBERED = [kind for kind in KINDS.values() if kind.prefix]
_REVERTS = r"This reverts commit ([0-9a-f]{7,64})"
_MOST_COMMITS = 1000
#: Of reverts, and of copies of commits, the latest that are read.
_MOST_READ = 100
_MOST_MERGES = 5


class _Commit(NamedTuple):
    id: str
    #: The author, the author's time and the subject, which a rebase and a cherry-pick keep.
    identity: str
    body: str


class _Edit(NamedTuple):
    """The records that a commit has added to the ledgers and removed from them, by `_key`."""

    added: set[str]
    removed: set[str]


class _Leftover(NamedTuple):
    record: Record
    cause: str
    #: Whether a branch still has it by right. Retired here, a merge would retire it there too.
    is_alive_elsewhere: bool = False


def leftovers(code: Codebase, records: list[Record]) -> list[Finding]:
    """Records that stand though their commit was reverted, dropped or never picked."""
    found = []
    for record, cause, is_alive_elsewhere in _leftovers(code, records):
        mend = "Run `check --fix` to end it"
        if is_alive_elsewhere:
            mend = f"Delete lines {record.line} to {record.end} and amend that commit"
        remedy = f"{mend} or, to keep it, add `- Amended: kept on purpose`"
        found.append(record.finding(f"was kept by `merge=union`, though {cause}", remedy))
    return found


def unwanted(code: Codebase, records: list[Record]) -> set[Record]:
    """Those of the records that `leftovers` would name, and that may therefore be deleted."""
    return {leftover.record for leftover in _leftovers(code, records)}


def end_leftovers(project: Project) -> list[str]:
    from ..memory import writer

    done = []
    for record, cause, is_alive_elsewhere in _leftovers(Codebase(project), project.records.of()):
        if not is_alive_elsewhere:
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
    """By full id, those of the commits that exist and change a ledger. One git process reads all."""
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
    records, _ = reader.read_ledger(code.committed(commit, path), kind, path)
    return {record.title: record for record in records}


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
