"""What the installer asks of git."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import git

_RECENT_COMMITS = 300


def start_if_none(root: Path) -> None:
    if not _succeeds(root, "rev-parse", "--git-dir"):
        git.Git(root).init()


def ignored(root: Path, names: list[str]) -> list[str]:
    if not root.is_dir() or not names:
        return []
    listed: str = git.Git(root).check_ignore("--", *names, with_exceptions=False)
    return listed.splitlines()


def count_authors(root: Path) -> int:
    """The people behind the recent commits. One person may have two names, or two addresses."""
    if not root.is_dir():
        return 0
    log = git.Git(root).log(f"-{_RECENT_COMMITS}", "--format=%aN%x00%aE", with_exceptions=False)
    people = [line.lower().partition("\0") for line in log.splitlines() if "[bot]" not in line]
    return min(len({name for name, _, _ in people}), len({address for _, _, address in people}))


def has_commit(folder: Path, commit: str) -> bool:
    return folder.is_dir() and _succeeds(folder, "cat-file", "-e", f"{commit}^{{commit}}")


def versions(root: Path, name: str) -> Iterator[bytes]:
    """The file as each commit that changed it left it, newest first."""
    run = git.Git(root)
    for commit in run.log("--format=%H", "--", name, with_exceptions=False).split():
        yield run.show(
            f"{commit}:./{name}",
            with_exceptions=False,
            stdout_as_string=False,
            strip_newline_in_stdout=False,
        )


def last_version_without(root: Path, name: str, marker: bytes) -> bytes | None:
    """The file as last committed before `marker` got into it."""
    for content in versions(root, name):
        if marker not in content:
            return content or None
    return None


def _succeeds(folder: Path, *args: str) -> bool:
    try:
        git.Git(folder).execute(["git", *args])
    except git.GitCommandError:
        return False
    return True
