"""Is it working here? Each check gives lines of (state, text): "ok", "note" or "problem"."""

from __future__ import annotations

import os
import shutil
import subprocess
import time

from .. import clients
from ..base import files, git
from ..history.backup import copy_folder
from ..history.transcript import Transcript
from ..project.project import ERROR_LOG, Project
from ..session import state as sessions

Line = tuple[str, str]


def firing(project: Project) -> list[Line]:
    fired: dict[str, dict[str, float]] = {}
    known = sessions.recent(project)
    for session in known[:200]:
        events = fired.setdefault(session.peek().client, {})
        for event, when in session.fired.items():
            events[event] = max(when, events.get(event, 0))
    chosen = clients.chosen(project.settings)
    lines: list[Line] = []
    for client, row in chosen.items():
        causes = clients.load(client).diagnose(
            project.root, project.main_root, {session.id for session in known}
        )
        if client in fired:
            lines.append(("ok", _last_fired(row["label"], fired[client])))
        else:
            trust = ", trust the folder" if row["asks_to_trust_hooks"] else ""
            advice = f"Start it at the project's root{trust} and send a prompt."
            lines.append(("note", f"{row['label']} hooks have never fired here. {advice}"))
        # With several set up, one that this person does not use is no fault.
        unused = len(chosen) > 1 and not os.path.isdir(clients.home(client))
        lines += [("note" if unused else "problem", cause) for cause in causes]
    for client, row in clients.facts().items():
        if client in fired and client not in chosen:
            remark = "The project has not chosen it; `throughline update` can add its own entries."
            lines.append(("ok", f"{_last_fired(row['label'], fired[client])} {remark}"))
    if os.environ.get("THROUGHLINE", "").lower() == "off":
        lines.append(("problem", "Hooks are not firing: THROUGHLINE=off is set. Unset it."))
    elif sessions.current_id() not in ("", *(session.id for session in known)):
        advice = (
            f"Start the client at the root, {project.root}, not in a subfolder; trust the hooks."
        )
        lines.append(("problem", f"Hooks are not firing in this session. {advice}"))
    if os.path.realpath(os.getcwd()) != os.path.realpath(project.root):
        lines.append(
            (
                "note",
                (
                    "This is a subfolder. A client started here may load no hooks: start it in "
                    f"{project.root}."
                ),
            )
        )
    return lines


def _last_fired(label: str, events: dict[str, float]) -> str:
    times = [f"{event} {moment(when)}" for event, when in sorted(events.items())]
    return f"{label} hooks last fired: {', '.join(times)}."


def moment(when: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(when))


_PROBE = "import sys; assert sys.version_info >= (3, 9); print(sys.executable)"


def machine(project: Project) -> list[Line]:
    return [_interpreter(), _disk(project), *_git(project), _errors(project)]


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


def _git(project: Project) -> list[Line]:
    if not project.checkout:
        return []
    try:
        git.git(project.root, "status", "--porcelain", "--untracked-files=no")
    except git.GitError as error:
        return [("problem", str(error))]
    return [("ok", f"git works. A copy of the private files is in {copy_folder(project)}.")]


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
