"""Patterns whose files were renamed or removed, and following such a rename."""

from __future__ import annotations

import functools
import os
import posixpath
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate
from typing import NamedTuple

from ..base import files, git, globs
from ..base.checkout import Checkout
from ..project.project import Project
from ..records import store
from ..records.codebase import Codebase
from ..records.record import Finding, Record

#: The kinds that describe the project as it is now.
LIVING_KINDS = ("fact", "runbook", "decision", "lesson", "requirement", "flow")
#: These go on guarding a name that no file has, so a rename adds to them and takes nothing away.
_FORBIDDING = ("forbid path", "forbid edit", "forbid read")
_FIELDS = ("affects", "also change", *_FORBIDDING)
#: Files that were scattered more widely than this are left to a person.
_MOST_PATTERNS = 10

#: A record, a field of it, and a pattern in that field.
Named = tuple[Record, str, str]


class Lost(NamedTuple):
    """A pattern that once covered files and now covers none. `now` are patterns for them."""

    record: Record
    field: str
    pattern: str
    now: list[str]

    def finding(self) -> Finding:
        problem = f"names {self.pattern}, which no longer exists"
        remedy = "Correct the record, or retire it"
        if self.now:
            problem += f": it was renamed to {', '.join(self.now)}"
            remedy = "Run `check --fix` to follow the rename"
        return self.record.finding(problem, remedy, self.field)


def patterns(project: Project, kinds: tuple[str, ...] = LIVING_KINDS) -> list[Named]:
    """Of the records in force. An ADR and a pack are mended where they come from."""
    own = (r for r in store.load(project).of(*kinds) if not (r.foreign or r.pack))
    fields = (
        (r, field) for r in own if r.status == "active" for field in _FIELDS if field in r.fields
    )
    return [(record, field, each) for record, field in fields for each in record.globs(field)]


def lost_patterns(code: Codebase, named: list[Named]) -> Iterator[Lost]:
    for record, field, pattern in named:
        gone = [p for p in _gone_files(code, pattern) if not _was_gone_before(code, record, p)]
        now = _new_patterns(code, pattern, gone)
        # A record that names the new place too has been mended, or is about the move.
        if any(each not in record.text for each in now):
            yield Lost(record, field, pattern, now)
        elif gone and not now and not is_meant_to_be_gone(code, record, gone[0]):
            yield Lost(record, field, pattern, [])


def fix(project: Project) -> Iterator[str]:
    from ..records import writer

    updated: dict[Record, Record] = {}
    for record, field, pattern, now in list(lost_patterns(Codebase(project), patterns(project))):
        if now:
            current = updated.get(record, record)
            kept = [old for old in current.items(field) if field in _FORBIDDING or old != pattern]
            values = [", ".join(now + kept)] if field == "affects" else now + kept
            updated[record] = writer.update(project, current, {field: values})
            yield f"{record.id} follows {pattern} to {', '.join(now)}."


def is_meant_to_be_gone(code: Codebase, record: Record, path: str) -> bool:
    """Whether the record forbids a removed file, or was written after it had gone."""
    forbidden = [pattern for field in _FORBIDDING for pattern in record.globs(field)]
    return globs.covers(forbidden, path) or _was_gone_before(code, record, path)


def _was_gone_before(code: Codebase, record: Record, path: str) -> bool:
    removal = code.removed_by[path]
    if not removal or not (record.commit or record.fields.keys() & _FORBIDDING):
        return False
    return _is_older(code, removal, record)


@functools.cache
def _is_older(code: Codebase, commit: str, record: Record) -> bool:
    if record.commit:
        return code.git("rev-list", "--count", f"{record.commit}..{commit}") == "0"
    return not code.git("grep", "-lF", f"-e{record.title}", commit, "--", code.project.memory_dir)


@functools.cache
def _gone_files(code: Codebase, pattern: str) -> list[str]:
    """The removed files that a pattern covered, unless it still covers one."""
    if pattern.startswith(("!", "~")) or ".." in pattern.split("/") or "\0" in pattern:
        return []
    root, top = code.project.root, globs.top(pattern)
    for folder in accumulate(top.split("/"), posixpath.join):
        if not os.path.lexists(f"{root}/{folder}"):
            code.sought.add(folder)
            return list(code.former.covered(pattern))
    # Most patterns cover a file at their top, which spares listing the repository.
    near = [top or pattern, *(f"{top}/{name}".lstrip("/") for name in files.names(f"{root}/{top}"))]
    on_disk = (p for p in near if globs.covers([pattern], p) and os.path.isfile(f"{root}/{p}"))
    if present := next(on_disk, "") or next(iter(code.present.covered(pattern)), ""):
        code.sought.add(present)
        return []
    return list(code.former.covered(pattern))


def _new_patterns(code: Codebase, pattern: str, gone: list[str]) -> list[str]:
    """Patterns for the files under their present names; none if they were removed."""
    found = {}
    for old in gone:
        new, seen = old, set()
        while new in code.removed_by and new not in seen:
            seen.add(new)
            new = _renames(code, code.removed_by[new]).get(new, "")
        if new and code.exists(new):
            found[_translated(code, pattern, old, new)] = new
    code.sought.update(found.values())
    return list(found) if len(found) <= _MOST_PATTERNS else []


def _translated(code: Codebase, pattern: str, old: str, new: str) -> str:
    """The pattern, changed as the file's path was. Where that would widen it, the path alone."""
    before, after = old.split("/"), new.split("/")
    top = globs.top(pattern) or pattern.rstrip("/")
    # The folders and the name below the pattern's top tell which folder has taken its place.
    below = len(before) - len(top.split("/"))
    if f"{old}/".startswith(f"{top}/") and 0 < below < len(after):
        folder = "/".join(after[:-below])
        if folder == top or _is_new(code, folder, code.removed_by[old]):
            pattern = pattern.replace(top, folder, 1)
    suffix, new_suffix = os.path.splitext(old)[1], os.path.splitext(new)[1]
    if suffix and pattern.endswith(f"*{suffix}"):
        pattern = pattern.removesuffix(suffix) + new_suffix
    return pattern if globs.covers([pattern], new) else new


@functools.cache
def _is_new(code: Codebase, folder: str, commit: str) -> bool:
    return not code.git("ls-tree", f"{commit}^" if commit else "HEAD", "--", folder)


@functools.cache
def _renames(code: Codebase, commit: str) -> dict[str, str]:
    """Old and new paths: of a commit or, with none, of the work since the last."""
    root, checkout = code.project.root, code.project.checkout
    listing = ("diff", "-z", "-M", "--name-status", "--diff-filter=R", "--relative")
    if commit or not checkout:
        parts = code.git(*listing, f"{commit}^", commit, "--").split("\0")
    else:
        parts = _with_untracked(root, checkout, *listing, "HEAD", "--")
    return dict(zip(parts[1::3], parts[2::3]))


def _with_untracked(root: str, checkout: Checkout, *command: str) -> list[str]:
    """git sees a plain `mv` only once it knows of the new file, so a copy of its index is told."""
    import shutil
    import tempfile

    with tempfile.TemporaryDirectory() as folder:
        env = {"GIT_INDEX_FILE": shutil.copy2(f"{checkout.git_dir}/index", folder)}
        # Where git may not write, as in a sandbox, only the staged renames are seen.
        with suppress(git.GitError):
            git.git(root, "add", "--intent-to-add", ".", env=env)
        return git.rows(root, *command, env=env)
