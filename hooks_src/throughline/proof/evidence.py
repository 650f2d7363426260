"""The runs that back a claim."""

from __future__ import annotations

import functools
import hashlib
import os
import re
import sys
from typing import Any

from ..base import Refusal, files, git
from ..memory.codebase import Paths
from ..memory.project import Project
from ..memory.record import Record
from ..memory.store import Records
from ..work import changes

_CLAIMS = (("requirement", "satisfied"), ("failure", "fixed"))


def for_record(project: Project, record: Record) -> list[dict[str, Any]]:
    """The runs for a record, newest first. One is stale once the files that it covered change."""
    return [
        {
            **{name: getattr(run, name) for name in ("id", "path", "commit", "date")},
            "command": run.get("command"),
            "exit": _exit(run),
            "level": _level(run),
            "stale": run.get("files") != _now(project, project.records).mark(run.globs("covers")),
        }
        for run in _runs(project, record)
    ]


def needed(record: Record) -> str:
    """The level that a record asks for. Nothing is done below E2."""
    return max(_level(record), "E2")


def backing(project: Project, record: Record) -> Record | None:
    """The newest run that passed at the level needed, and that no later failure contradicts."""
    failed: list[Record] = []
    for run in _runs(project, record):
        if _exit(run) != 0:
            failed.append(run)
        elif _level(run) >= needed(record) and not any(
            later.get("command") == run.get("command") or _level(later) <= _level(run)
            for later in failed
        ):
            return run
    return None


def lack(project: Project, record: Record) -> tuple[str, str] | None:
    """What the status that a record claims is missing, and the remedy."""
    if (record.kind, record.status) not in _CLAIMS:
        return None
    name, level = record.id or "ID", needed(record)
    if record.kind == "failure" and not record.items("test"):
        return "no regression test", f"Write one, and name it: `set {name} --test COMMAND`"
    if backing(project, record):
        return None
    last = next(iter(_runs(project, record)), None)
    seen = f" (the last was at {_level(last)}, with exit code {_exit(last)})" if last else ""
    remedy = f"`{project.command} run --for {name} --level {level} -- COMMAND`"
    first = "Record one with" if record.id else "Add it with no status, then use"
    return f"no passing run at {level} or above{seen}", f"{first} {remedy}"


def require(project: Project, record: Record) -> None:
    """Refuse unless the runs back the status that `record`, as it is about to be saved, claims."""
    if project.enforcement == "off" or (record.kind, record.status) not in _CLAIMS:
        return
    if missing := lack(project, record):
        name = record.id or f"A new {record.kind}"
        message = f"{name} has {missing[0]}, so nothing shows it {record.status}. {missing[1]}."
        if project.enforcement == "block":
            raise Refusal(message)
        print(f"Warning: {message}", file=sys.stderr)
    elif all(run["stale"] for run in for_record(project, record) if run["exit"] == 0):
        print("Warning: the evidence is stale, as files have changed since.", file=sys.stderr)


def _runs(project: Project, record: Record) -> list[Record]:
    filed = _filed(project.records)
    named = [r for r in filed.get(record.id, []) if not (record.uid and r.get("for uid"))]
    # A run whose exit code was hidden is neither a pass nor a failure.
    found = {run for run in (*named, *filed.get(record.uid, [])) if not run.get("masked")}
    return sorted(found, key=lambda run: (run.get("finished") or run.date, run.id), reverse=True)


@functools.lru_cache(maxsize=1)
def _filed(records: Records) -> dict[str, list[Record]]:
    filed: dict[str, list[Record]] = {}
    for run in records.of("run"):
        for name in run.links("for") + run.all("for uid"):
            filed.setdefault(name, []).append(run)
    return filed


@functools.lru_cache(maxsize=1)
def _now(project: Project, loaded: Records) -> Snapshot:
    """One look at the files for each reading of the records."""
    return Snapshot(project)


def _level(record: Record) -> str:
    match = re.search(r"\bE?([0-5])\b", record.get("level").upper())
    return f"E{match[1]}" if match else "E2"


def _exit(run: Record) -> int | None:
    return int(run.get("exit")) if re.fullmatch(r"-?\d{1,10}", run.get("exit")) else None


class Snapshot:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._blobs = _blobs(project)
        self._marks: dict[tuple[str, ...], str] = {}
        self._paths = Paths(self._blobs)

    def covered(self, patterns: list[str]) -> list[str]:
        """The files that these patterns cover; with no pattern, all code."""
        if not patterns:
            return sorted(path for path in self._blobs if changes.is_code(self._project, path))
        return sorted(self._paths.covered(*patterns))

    def mark(self, patterns: list[str]) -> str:
        if tuple(patterns) not in self._marks:
            listing = ascii([(path, self._blobs[path]) for path in self.covered(patterns)])
            self._marks[tuple(patterns)] = hashlib.sha256(listing.encode()).hexdigest()[:16]
        return self._marks[tuple(patterns)]


def _blobs(project: Project) -> dict[str, str]:
    """Each file's id in git, which already knows those of the files that have not changed."""
    root = project.root
    if not project.checkout:
        return {path: _digest(f"{root}/{path}") for path in changes.walk(project, [""])}
    staged = (row.partition("\t") for row in git.ask(root, "ls-files", "-sz").split("\0") if row)
    blobs = {path: facts.split()[1] for facts, _, path in staged if changes.is_project_work(project, path)}
    changed = []
    for path in git.ask(root, "ls-files", "-moz", "--exclude-standard").split("\0"):
        if not os.path.lexists(f"{root}/{path}"):
            blobs.pop(path, None)
        elif (
            changes.is_project_work(project, path)
            and os.path.isfile(f"{root}/{path}")
            and path.isprintable()
        ):
            changed.append(path)
    listed = "".join(f"{root}/{path}\n" for path in changed)
    hashed = git.ask(root, "hash-object", "--stdin-paths", stdin=listed) if changed else ""
    return {**blobs, **dict(zip(changed, hashed.split()))}


def _digest(path: str) -> str:
    try:
        content = files.read_text(path) if os.path.isfile(path) else ""
    except OSError:
        return str(os.path.getsize(path))
    return hashlib.sha256(content.encode("utf-8", "surrogateescape")).hexdigest()
