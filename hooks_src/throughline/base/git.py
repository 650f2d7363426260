"""Running git. `subprocess` is slow to import, so this stays off the prompt and tool paths."""

from __future__ import annotations

import os
import subprocess

from . import Refusal


class GitError(Refusal):
    """git is missing, or said no."""


def git(cwd: str, *args: str, stdin: str = "", env: dict[str, str] | None = None) -> str:
    """What git printed, unstripped. Bytes that are not UTF-8 survive a round trip."""
    try:
        done = subprocess.run(
            ["git", "-c", "core.quotepath=off", "-c", "core.fsmonitor=false", *args],
            cwd=cwd,
            input=stdin.encode("utf-8", "surrogateescape"),
            capture_output=True,
            env={**os.environ, "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C", **(env or {})},
            check=False,
        )
    except FileNotFoundError:
        raise GitError("git is not installed, or not on PATH") from None
    if done.returncode:
        raise GitError((done.stderr or done.stdout).decode("utf-8", "replace").strip())
    return done.stdout.decode("utf-8", "surrogateescape")


def ask(cwd: str, *args: str, stdin: str = "") -> str:
    """git's answer, stripped, or "" where there is no git, no repository or no such thing."""
    try:
        return git(cwd, *args, stdin=stdin).strip()
    except GitError:
        return ""


def head(cwd: str) -> str:
    return ask(cwd, "rev-parse", "--short", "--verify", "--quiet", "HEAD")


def commit(cwd: str, name: str) -> str:
    """The full id of the commit that `name` means, or ""."""
    return ask(cwd, "rev-parse", "--verify", "--quiet", f"{name}^{{commit}}")
