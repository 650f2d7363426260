"""What a checkout keeps of runs outside git: the last pass, and which evidence has failed."""

from __future__ import annotations

import time

from ..base import files, jsonio
from ..project.project import STATE, Project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..shell.programs import Call

#: Runs are only ever added to this tracked folder, which shows without a look at each.
FOLDER = "runs"
#: The commands that back a claim and failed when they were last run, by `name_of`.
FAILED = f"{STATE}/failing.json"
_LAST_PASS = f"{STATE}/last_pass"


def note_pass(project: Project) -> None:
    """A check has passed under `run`, which knows the true exit code even behind a pipe."""
    files.write(project.path(_LAST_PASS), jsonio.dumps({"at": time.time()}))


def last_pass(project: Project) -> float:
    """A time in the future is that of a clock that was wrong, and proves nothing."""
    at = jsonio.loads_object(files.read_text(project.path(_LAST_PASS))).get("at")
    return at if isinstance(at, float) and at <= time.time() else 0


def failed(project: Project) -> dict[str, Any]:
    return dict(jsonio.loads_object(files.read_text(project.path(FAILED))))


def name_of(project: Project, call: Call) -> str:
    """The same for `pytest a.py` and `python -m pytest -q ./a.py`, if run in the same folder."""
    # A start and a Stop load this module, and have no use for the shell reader.
    from ..shell.checks import work_of

    operands = [word.removeprefix("./").rstrip("/") for word in work_of(call) if word[:1] != "-"]
    return " ".join(" ".join([project.relative(call.folder), *operands]).split())
