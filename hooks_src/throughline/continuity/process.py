"""Naming the client's process, so that a later session can prove that it has gone."""

from __future__ import annotations

import os
import sys

_LAUNCHERS = ("sh", "bash", "dash", "ash", "zsh", "ksh", "fish", "busybox", "env", "timeout")


def client() -> list[str]:
    """Where it runs, its id and its start time; nothing where that cannot be known."""
    pid = str(os.getppid())
    while _place() and (found := _describe(pid)):
        name, parent, started = found
        if name not in _LAUNCHERS:
            return [_place(), pid, started]
        pid = parent
    return []


def is_running(process: list[str]) -> bool | None:
    """None for a process of another machine or container. An id may have been used again."""
    if not process or process[0] != _place() or not process[1].isdecimal():
        return None
    return _describe(process[1])[2:] == process[2:]


def _place() -> str:
    if sys.platform == "win32":
        return ""
    space = "/proc/self/ns/pid"
    return f"{os.uname().nodename} {os.readlink(space) if os.path.islink(space) else ''}"


def _describe(pid: str) -> list[str]:
    """A live process's name, parent and start time."""
    if not os.path.exists("/proc/self/stat"):
        return _ask_ps(pid)
    try:
        with open(f"/proc/{pid}/stat", encoding="utf-8", errors="replace") as file:
            name, _, rest = file.read().partition("(")[2].rpartition(")")
    except (FileNotFoundError, ProcessLookupError):
        return []
    fields = rest.split()
    return [] if fields[0] == "Z" else [name, fields[1], fields[19]]


def _ask_ps(pid: str) -> list[str]:
    import subprocess

    command = ["/bin/ps", "-o", "state=", "-o", "ppid=", "-o", "lstart=", "-o", "comm=", "-p", pid]
    done = subprocess.run(
        command, check=False, capture_output=True, env={"LC_ALL": "C", "TZ": "UTC"}
    )
    fields = done.stdout.decode("utf-8", "replace").strip().split(None, 7)
    if not fields or fields[0][0] == "Z":
        return []
    return [os.path.basename(fields[7]).lstrip("-"), fields[1], " ".join(fields[2:7])]
