"""The interpreter that the hooks get, the disk that they write to, and what they have logged."""

from __future__ import annotations

import os
import shutil
import subprocess
import time

from ..base import files
from ..memory.project import ERROR_LOG, Project
from ..memory.transcript import Transcript
from . import Line

_PROBE = "import sys; assert sys.version_info >= (3, 9); print(sys.executable)"


def check(project: Project) -> list[Line]:
    return [_interpreter(), _disk(project), _errors(project)]


def _interpreter() -> Line:
    """The first that works, in the launcher's order."""
    for name in filter(None, (os.environ.get("THROUGHLINE_PYTHON"), "python3", "python", "py")):
        path = shutil.which(name)
        seconds, real = _start(path) if path else (0, "")
        if not real:
            continue
        bare = _start(real)[0]
        if seconds > 2.5 * bare and seconds - bare > 0.02:
            return "problem", (
                f"{path} is slow: it starts in {seconds * 1000:.0f} ms, {seconds / bare:.0f} times "
                "the interpreter behind it, as a pyenv or asdf shim does. "
                f"Set THROUGHLINE_PYTHON={real} in the shell that starts the client."
            )
        return "ok", f"The hooks run on {path}, which starts in {seconds * 1000:.0f} ms."
    return "problem", (
        "Hooks are not firing: the interpreter is missing. No python3, python or py of version 3.9 "
        "or later is on PATH. Install one, or set THROUGHLINE_PYTHON to its path."
    )


def _start(python: str) -> tuple[float, str]:
    """The best of three starts, and the real interpreter's path; "" if it is of no use."""
    times = []
    for _ in range(3):
        started = time.perf_counter()
        try:
            probe = [python, "-I", "-S", "-c", _PROBE]
            printed = subprocess.check_output(probe, stderr=subprocess.DEVNULL, timeout=10)
        except (OSError, subprocess.SubprocessError):
            return 0, ""
        times.append(time.perf_counter() - started)
    return min(times), os.fsdecode(printed).strip()


def _disk(project: Project) -> Line:
    if not os.path.isdir(project.path()):
        return "problem", f"{project.memory_dir}/ is missing, so the hooks do nothing. Restore it."
    try:
        files.write(project.path(".cache/probe"), "x")
        files.remove(project.path(".cache/probe"))
        # A worktree's sandbox may not write to the main checkout, though its hooks can.
        if project.root == project.main_root:
            with Transcript(project).locked(wait=1):
                pass
    except TimeoutError as error:
        return "problem", f"Messages wait to be logged: {error}. End that process."
    except OSError as error:
        return (
            "problem",
            f"The memory cannot be written ({error}). Free space, or mend its permissions.",
        )
    return "ok", "The memory can be written."


def _errors(project: Project) -> Line:
    log = project.shared(ERROR_LOG)
    since = time.strftime("%Y-%m-%d", time.localtime(time.time() - 7 * 86400))
    entries = [
        e.strip().split("\n") for e in f"\n{files.read_text(log)}".split("\n== ")[1:] if e >= since
    ]
    if not entries:
        return "ok", "No error was logged in the last week."
    last = "".join(f"\n    {entry[0]}: {entry[-1][:200]}" for entry in entries[-3:])
    return (
        "problem",
        (
            f"{len(entries)} errors were logged in the last week. Read {log}, and delete it "
            f"once they are mended. The latest:{last}"
        ),
    )
