"""Is it working here? Each check gives lines of (state, text): "ok", "note" or "problem"."""

from __future__ import annotations

import os
import shutil
import subprocess
import time
from collections.abc import Iterator

from .. import clients
from ..base import files, git
from ..history.backup import copy_folder
from ..history.transcript import Transcript
from ..project.project import ERROR_LOG, Project
from ..session import state
from ..session.current import current_id
from ..views.output import in_the_way
from . import setup

Line = tuple[str, str]
_PROBE = "import sys; assert sys.version_info >= (3, 9); print(sys.executable)"
#: An interpreter is slow if it takes this many times as long as the real one, and this much more.
_SLOW_TIMES, _SLOW_SECONDS = 2.5, 0.02
_MOST_SESSIONS = 200


def checks(project: Project) -> list[Line]:
    found = [*_setup(project), *_clients(project), *_this_shell(project)]
    return [*found, _interpreter(), _disk(project), _errors(project)]


def moment(when: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(when))


def _clients(project: Project) -> Iterator[Line]:
    sessions, chosen = state.recent(project), clients.chosen(project.settings)
    fired: dict[str, dict[str, float]] = {}
    for session in reversed(sessions[:_MOST_SESSIONS]):
        fired.setdefault(session.peek().client, {}).update(session.fired)
    for client, row in clients.facts().items():
        if client in fired:
            times = ", ".join(f"{name} {moment(at)}" for name, at in sorted(fired[client].items()))
            remark = "" if client in chosen else " `throughline update` can add its own entries."
            yield "ok", f"{row['label']} hooks last fired: {times}.{remark}"
        elif client in chosen:
            trust = ", trust the folder" if row["asks_to_trust_hooks"] else ""
            advice = f"Start it at the project's root{trust} and send a prompt."
            yield "note", f"{row['label']} hooks have never fired here. {advice}"
    ids = {session.id for session in sessions}
    for client in chosen:
        # With several set up, one that this person does not use is no fault.
        is_unused = len(chosen) > 1 and not os.path.isdir(clients.home(client))
        for cause in clients.load(client).diagnose(project.root, project.main_root, ids):
            yield "note" if is_unused else "problem", cause


def _this_shell(project: Project) -> Iterator[Line]:
    advice = f"Start the client at the root, {project.root}, and trust the hooks."
    if os.environ.get("THROUGHLINE", "").lower() == "off":
        yield "problem", "Hooks are not firing: THROUGHLINE=off is set. Unset it."
    elif current_id() not in ("", *(session.id for session in state.recent(project))):
        yield "problem", f"Hooks are not firing in this session. {advice}"
    elif not os.path.samefile(".", project.root):
        yield "note", f"This is a subfolder, in which a client may load no hooks. {advice}"


def _interpreter() -> Line:
    """The first that works, in the launcher's order."""
    names = (os.environ.get("THROUGHLINE_PYTHON", ""), "python3", "python", "py")
    for path in filter(None, map(shutil.which, names)):
        try:
            seconds, real = _start(path)
            bare, _ = _start(real)
        except (OSError, subprocess.SubprocessError):
            continue
        found = f"The hooks run on {path}, which starts in {seconds * 1000:.0f} ms."
        if seconds > max(_SLOW_TIMES * bare, bare + _SLOW_SECONDS):
            advice = f"Set THROUGHLINE_PYTHON={real} in the shell that starts the client."
            return "problem", f"{found} That is slow, as a pyenv or asdf shim is. {advice}"
        return "ok", found
    advice = "Put Python 3.9 or later on PATH, or set THROUGHLINE_PYTHON to its path."
    return "problem", f"Hooks are not firing: the interpreter is missing. {advice}"


def _start(python: str) -> tuple[float, str]:
    """The best of three starts, and the real interpreter's path."""
    times, probe = [], [python, "-I", "-S", "-c", _PROBE]
    for _ in range(3):
        started = time.perf_counter()
        printed = subprocess.check_output(probe, stderr=subprocess.DEVNULL, timeout=10)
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
        return "problem", f"The memory cannot be written ({error}). Check space and permissions."
    return "ok", "The memory can be written."


def _setup(project: Project) -> Iterator[Line]:
    try:
        yield from (("problem", str(finding)) for finding in setup.findings(project))
        yield from (("note", str(warning)) for warning in setup.warnings(project))
        yield from (("note", notice) for notice in in_the_way(project))
        if project.checkout:
            git.git(project.root, "status", "--porcelain", "--untracked-files=no")
            yield "ok", f"git works. A copy of the private files is in {copy_folder(project)}."
    except git.GitError as error:
        yield "problem", str(error)


def _errors(project: Project) -> Line:
    log, since = project.shared(ERROR_LOG), moment(time.time() - 7 * 86400)
    # An entry opens with its date.
    entries = f"\n{files.read_text(log)}".split("\n== ")[1:]
    recent = [entry.strip().split("\n") for entry in entries if entry >= since]
    if not recent:
        return "ok", "No error was logged in the last week."
    latest = "".join(f"\n    {lines[0]}: {lines[-1][:200]}" for lines in recent[-3:])
    advice = f"Read {log}, and delete it once they are mended. The latest:{latest}"
    return "problem", f"{len(recent)} errors were logged in the last week. {advice}"
