"""What a checkout keeps of runs outside git: a short log, and which evidence has since failed."""

from __future__ import annotations

from ..base import files, jsonio
from ..base.text import fingerprint

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..project.project import Project
    from ..shell.programs import Call

#: Runs are only ever added to this tracked folder, which shows without a look at each.
FOLDER = "runs"
#: The commands that back a claim and failed when they were last run, by `name_of`.
FAILED = ".cache/failing.json"
_LOG = ".cache/runs.jsonl"
_MOST_LOGGED = 100


def log(project: Project, run: dict[str, Any]) -> None:
    with project.writing():
        lines = [*files.read_text(project.path(_LOG)).splitlines(), jsonio.dumps(run)]
        files.write(project.path(_LOG), "\n".join(lines[-_MOST_LOGGED:]) + "\n")


def last_pass(project: Project) -> float:
    """When a check last passed under `run`, which knows the true exit code even behind a pipe."""
    logged = map(jsonio.loads_object, files.read_text(project.path(_LOG)).splitlines())
    return max((run["at"] for run in logged if run.get("checks") and not run["exit"]), default=0)


def failed(project: Project) -> dict[str, Any]:
    return dict(jsonio.loads_object(files.read_text(project.path(FAILED))))


def name_of(project: Project, call: Call) -> str:
    """The same for `pytest a.py` and `python -m pytest -q ./a.py`, if run in the same folder."""
    # A start and a Stop load this module, and have no use for the shell reader.
    from ..shell.checks import work_of

    operands = [word.removeprefix("./").rstrip("/") for word in work_of(call) if word[:1] != "-"]
    return fingerprint(project.relative(call.folder), *operands)
