"""The recorded runs that back a satisfied requirement or a fixed failure."""

from __future__ import annotations

import functools
import re
import sys
from datetime import datetime, timedelta, timezone
from typing import Any, NamedTuple

from ..base import Refusal, files, jsonio
from ..project.project import Project
from ..records import store
from ..records.record import Record
from ..shell.effects import Effects, does_work
from ..shell.programs import calls
from .runs import FAILED, failed, name_of
from .snapshot import UNKNOWN, Snapshot

#: For each kind of record, the status that needs evidence.
_CLAIMS = {"requirement": "satisfied", "failure": "fixed"}
#: The level of a run or a record that names none. Nothing is done below it.
DEFAULT_LEVEL = "E2"
#: Two clocks that are both right may be this far apart.
_CLOCK_SKEW = timedelta(minutes=1)


class Lack(NamedTuple):
    """What a record's status is missing."""

    missing: str
    remedy: str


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
    failures: list[Record] = []
    for run in _runs(project, record):
        if _exit_code(run) != 0:
            failures.append(run)
        elif _level(run) >= needed(record) and not any(_cancels(each, run) for each in failures):
            return run
    return None


def failing(project: Project, record: Record) -> str:
    """The command that failed when last run, though the record is satisfied or fixed; else ""."""
    if _CLAIMS.get(record.kind) != record.status:
        return ""
    runs = _runs(project, record)
    if runs and _exit_code(runs[0]) != 0 and not backing(project, record):
        return runs[0].get("command")
    _move_old_failures(project)
    names = failed(project)
    commands = _commands(project, record) if names else {}
    return next((line for name, line in commands.items() if name in names), "")


def backing_commands(project: Project) -> set[str]:
    """The names of the commands that back a record, for the hooks to know one when it fails."""
    records = store.load(project).of(*_CLAIMS)
    return {name for record in records for name in _commands(project, record)}


def lack(project: Project, record: Record) -> Lack | None:
    """None if the record claims nothing, or if its runs back the claim."""
    if _CLAIMS.get(record.kind) != record.status:
        return None
    name, level = record.id or "ID", needed(record)
    if record.kind == "failure" and not record.items("test"):
        return Lack("no regression test", f"Write one, and name it: `set {name} --test COMMAND`")
    if backing(project, record):
        return None
    missing = f"no passing run at {level} or above"
    if runs := _runs(project, record):
        missing += f" (the last was at {_level(runs[0])}, with exit code {_exit_code(runs[0])})"
    how = "Record one with" if record.id else "Add it with no status, then use"
    return Lack(missing, f"{how} `{project.command} run --for {name} --level {level} -- COMMAND`")


def require(project: Project, record: Record) -> None:
    """Refuse unless the runs back the status that `record`, as it is about to be saved, claims."""
    if project.enforcement == "off" or _CLAIMS.get(record.kind) != record.status:
        return
    if found := lack(project, record):
        name = record.id or f"A new {record.kind}"
        problem = f"{name} has {found.missing}, so nothing shows it {record.status}"
        if project.enforcement == "block":
            raise Refusal(f"{problem}. {found.remedy}.")
        print(f"Warning: {problem}. {found.remedy}.", file=sys.stderr)
    elif all(run["stale"] for run in for_record(project, record) if run["exit"] == 0):
        print("Warning: the evidence is stale, as files have changed since.", file=sys.stderr)


def _commands(project: Project, record: Record) -> dict[str, str]:
    """The lines that have passed for a record, and its regression tests, by their calls' names."""
    passed = [run.get("command") for run in _runs(project, record) if _exit_code(run) == 0]
    found: dict[str, str] = {}
    for line in {*passed, *record.all("test")}:
        working = filter(does_work, Effects(calls(line), project.root).calls)
        found |= {name_of(project, call): line for call in working}
    return found


def _cancels(failure: Record, passed: Record) -> bool:
    """Another command that fails at a higher level leaves the lower pass standing."""
    return failure.get("command") == passed.get("command") or _level(failure) <= _level(passed)


def _is_stale(project: Project, run: Record) -> bool:
    """Whether the files that a run covered have changed since."""
    now = _snapshot(project, store.load(project)).digest(*run.globs("covers"))
    return now == UNKNOWN or now != run.get("files")


def from_the_future(project: Project, record: Record) -> list[Record]:
    """The runs that a fast clock has dated. A new run overrules them, or they would outrank it."""
    now = f"{datetime.now(timezone.utc) + _CLOCK_SKEW:%Y-%m-%dT%H:%M:%S}"
    return [run for run in _all_runs(project, record) if run.get("finished") > now]


def _runs(project: Project, record: Record) -> list[Record]:
    """Newest first, without those that show nothing of the code as it is."""
    runs = _all_runs(project, record)
    void = {run.id for run in from_the_future(project, record) if _exit_code(run) == 0}
    void.update(name for run in runs for name in run.items("overrules"))
    shown = [run for run in runs if not (run.get("masked") or run.id in void)]
    return sorted(shown, key=lambda run: (run.get("finished") or run.date, run.id), reverse=True)


def _all_runs(project: Project, record: Record) -> set[Record]:
    runs = _runs_by_target(store.load(project))
    # Two records may share an id, so where both sides have a uid, only that counts.
    by_id = [run for run in runs.get(record.id, []) if not (record.uid and run.get("for uid"))]
    return {*runs.get(record.uid, []), *by_id}


def _move_old_failures(project: Project) -> None:
    """Earlier releases kept them among the caches, each under its name's remainder by a prime."""
    path = project.path(".cache/failing.json")
    if old := jsonio.loads_object(files.read_text(path)):
        found = failed(project)
        for name in backing_commands(project):
            if run := old.get(f"{int.from_bytes(name.encode(), 'big') % (2**64 - 59):x}"):
                found[name] = [run["program"], run["scope"]] if run["scope"] else []
        files.write(project.path(FAILED), jsonio.dumps(found))
        files.remove(path)


@functools.lru_cache(maxsize=1)
def _runs_by_target(records: store.Records) -> dict[str, list[Record]]:
    """The runs under each id and uid that they are for."""
    found: dict[str, list[Record]] = {}
    for run in records.of("run"):
        for name in run.links("for") + run.all("for uid"):
            found.setdefault(name, []).append(run)
    return found


@functools.lru_cache(maxsize=1)
def _snapshot(project: Project, records: store.Records) -> Snapshot:
    """`records` is only the cache's key: the files are looked at again when they are reloaded."""
    return Snapshot(project)


def _level(record: Record) -> str:
    match = re.search(r"\bE?([0-5])\b", record.get("level").upper())
    return f"E{match[1]}" if match else DEFAULT_LEVEL


def _exit_code(run: Record) -> int | None:
    return int(run.get("exit")) if re.fullmatch(r"-?\d{1,10}", run.get("exit")) else None
