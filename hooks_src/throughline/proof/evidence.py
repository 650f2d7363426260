"""The recorded runs that back a satisfied requirement or a fixed failure."""

from __future__ import annotations

import functools
import hashlib
import os
import re
import sys
from typing import Any, NamedTuple

from ..base import Refusal, files, git
from ..project.project import Project
from ..records import store
from ..records.codebase import Paths
from ..records.record import Record
from ..records.store import Records
from ..session import changes
from ..shell.effects import Effects, does_work
from ..shell.programs import calls
from . import runs as run_log

#: For each kind of record, the status that needs evidence.
_CLAIMS = {"requirement": "satisfied", "failure": "fixed"}
#: The level of a run or a record that names none. Nothing is done below it.
DEFAULT_LEVEL = "E2"
_UNKNOWN_FILES = "unknown"


class Lack(NamedTuple):
    """What a record's status is missing."""

    missing: str
    remedy: str


class Snapshot:
    """The content of the project's own files at one moment."""

    def __init__(self, project: Project) -> None:
        self._project = project
        #: False if git would not list them. No digest then matches another.
        self.is_known = True
        try:
            self._ids = _ids_from_git(project) if project.checkout else _ids_without_git(project)
        except git.GitError as error:
            git.failures.append(str(error))
            self._ids, self.is_known = {}, False
        self._paths = Paths(self._ids)
        self._digests: dict[tuple[str, ...], str] = {}

    def covered(self, patterns: list[str]) -> list[str]:
        """The files that these patterns cover; with no pattern, all code."""
        if not patterns:
            return sorted(path for path in self._ids if changes.is_code(self._project, path))
        return sorted(self._paths.covered(*patterns))

    def digest(self, patterns: list[str]) -> str:
        """It changes with any covered file. Runs store it, so its recipe must stay as it is."""
        if not self.is_known:
            return _UNKNOWN_FILES
        key = tuple(patterns)
        if key not in self._digests:
            listing = ascii([(path, self._ids[path]) for path in self.covered(patterns)])
            self._digests[key] = hashlib.sha256(listing.encode()).hexdigest()[:16]
        return self._digests[key]


def for_record(project: Project, record: Record) -> list[dict[str, Any]]:
    """The runs for a record, newest first, as `status` and the report show them."""
    return [
        {
            "id": run.id,
            "path": run.path,
            "commit": run.commit,
            "date": run.date,
            "command": run.get("command"),
            "exit": _exit_code(run),
            "level": _level(run),
            "stale": _is_stale(project, run),
        }
        for run in _runs(project, record)
    ]


def needed(record: Record) -> str:
    """The level of evidence that a record asks for."""
    return max(_level(record), DEFAULT_LEVEL)


def backing(project: Project, record: Record) -> Record | None:
    """The newest run that passed at the level needed, and that no later failure contradicts."""
    later_failures: list[Record] = []
    for run in _runs(project, record):
        if _exit_code(run) != 0:
            later_failures.append(run)
            continue
        contradicted = any(_contradicts(failure, run) for failure in later_failures)
        if _level(run) >= needed(record) and not contradicted:
            return run
    return None


def failing(project: Project, record: Record) -> str:
    """The command that failed when last run, though the record is satisfied or fixed; else ""."""
    if not _makes_a_claim(record):
        return ""
    runs = _runs(project, record)
    if runs and _exit_code(runs[0]) != 0 and not backing(project, record):
        return runs[0].get("command")
    failed = run_log.failed(project)
    lines = _own_commands(project, record) if failed else []
    return next((line for line in lines if not failed.keys().isdisjoint(_names(project, line))), "")


def commands_table(project: Project) -> dict[str, Any]:
    """The names of the commands that back a record, for the hooks to know one when it fails."""
    records = store.load(project).of(*_CLAIMS)
    lines = {line for record in records for line in _own_commands(project, record)}
    return {name: 1 for line in lines for name in _names(project, line)}


def lack(project: Project, record: Record) -> Lack | None:
    """None if the record claims nothing, or if its runs back the claim."""
    if not _makes_a_claim(record):
        return None
    name, level = record.id or "ID", needed(record)
    if record.kind == "failure" and not record.items("test"):
        return Lack("no regression test", f"Write one, and name it: `set {name} --test COMMAND`")
    if backing(project, record):
        return None
    missing = f"no passing run at {level} or above"
    if runs := _runs(project, record):
        missing += f" (the last was at {_level(runs[0])}, with exit code {_exit_code(runs[0])})"
    command = f"`{project.command} run --for {name} --level {level} -- COMMAND`"
    if record.id:
        return Lack(missing, f"Record one with {command}")
    return Lack(missing, f"Add it with no status, then use {command}")


def require(project: Project, record: Record) -> None:
    """Refuse unless the runs back the status that `record`, as it is about to be saved, claims."""
    if project.enforcement == "off" or not _makes_a_claim(record):
        return
    if found := lack(project, record):
        name = record.id or f"A new {record.kind}"
        message = (
            f"{name} has {found.missing}, so nothing shows it {record.status}. {found.remedy}."
        )
        if project.enforcement == "block":
            raise Refusal(message)
        print(f"Warning: {message}", file=sys.stderr)
        return
    passed = [run for run in _runs(project, record) if _exit_code(run) == 0]
    if all(_is_stale(project, run) for run in passed):
        print("Warning: the evidence is stale, as files have changed since.", file=sys.stderr)


def _own_commands(project: Project, record: Record) -> list[str]:
    passed = [run.get("command") for run in _runs(project, record) if _exit_code(run) == 0]
    return list(dict.fromkeys(passed + record.all("test")))


def _names(project: Project, line: str) -> list[str]:
    effects = Effects(calls(line), project.root)
    placed = zip(effects.calls, effects.folders)
    return [run_log.name_of(project, call, folder) for call, folder in placed if does_work(call)]


def _makes_a_claim(record: Record) -> bool:
    return _CLAIMS.get(record.kind) == record.status


def _contradicts(failure: Record, passed: Record) -> bool:
    """Another command that fails at a higher level leaves the lower pass standing."""
    return failure.get("command") == passed.get("command") or _level(failure) <= _level(passed)


def _is_stale(project: Project, run: Record) -> bool:
    """Whether the files that a run covered have changed since."""
    now = _snapshot(project, store.load(project))
    return not now.is_known or run.get("files") != now.digest(run.globs("covers"))


def _runs(project: Project, record: Record) -> list[Record]:
    """Newest first. A run whose exit code was hidden is left out, as it shows nothing."""
    by_target = _runs_by_target(store.load(project))
    found = set(by_target.get(record.uid, []))
    for run in by_target.get(record.id, []):
        # Two records may share an id, so where both sides have a uid, only that counts.
        if not (record.uid and run.get("for uid")):
            found.add(run)
    shown = [run for run in found if not run.get("masked")]
    return sorted(shown, key=lambda run: (run.get("finished") or run.date, run.id), reverse=True)


@functools.lru_cache(maxsize=1)
def _runs_by_target(records: Records) -> dict[str, list[Record]]:
    """The runs under each id and uid that they are for."""
    found: dict[str, list[Record]] = {}
    for run in records.of("run"):
        for name in run.links("for") + run.all("for uid"):
            found.setdefault(name, []).append(run)
    return found


@functools.lru_cache(maxsize=1)
def _snapshot(project: Project, records: Records) -> Snapshot:
    """`records` is only the cache's key: the files are looked at again when they are reloaded."""
    return Snapshot(project)


def _level(record: Record) -> str:
    match = re.search(r"\bE?([0-5])\b", record.get("level").upper())
    return f"E{match[1]}" if match else DEFAULT_LEVEL


def _exit_code(run: Record) -> int | None:
    written = run.get("exit")
    return int(written) if re.fullmatch(r"-?\d{1,10}", written) else None


def _ids_from_git(project: Project) -> dict[str, str]:
    return git.file_ids(project.root, lambda path: changes.is_project_work(project, path))


def _ids_without_git(project: Project) -> dict[str, str]:
    return {path: _file_digest(f"{project.root}/{path}") for path in changes.walk(project, [""])}


def _file_digest(path: str) -> str:
    try:
        content = files.read_text(path) if os.path.isfile(path) else ""
    except OSError:
        # It is too large or may not be read.
        return str(os.path.getsize(path))
    return hashlib.sha256(content.encode("utf-8", "surrogateescape")).hexdigest()
