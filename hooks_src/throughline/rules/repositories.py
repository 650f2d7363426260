"""Which repository a call works in: a checkout of this clone, or some other."""

from __future__ import annotations

import os

from ..base import files
from ..base.checkout import find_checkout
from ..project.project import Project
from ..shell.programs import Call, path_from

_TEMPORARY_FOLDERS = ("/tmp", "/var/tmp", "/var/folders")


def work_folder(call: Call) -> str:
    """Where a call works, after an option such as git's `-C`; "" if that cannot be known."""
    if call.given.has("--git-dir") or any(each.startswith("GIT_DIR=") for each in call.assigned):
        return ""
    folder = call.folder
    for word in call.given.values("--directory"):
        folder = path_from(folder, word)
    return folder


def git_calls(line: list[Call], *subcommands: str) -> list[Call]:
    return [call for call in line if call.name == "git" and call.given.subcommand in subcommands]


def top_of(project: Project, folder: str) -> str:
    """The root of the clone's working tree that holds a folder; "" for any other repository."""
    # A folder that the line has yet to make is most likely a new worktree or a new repository.
    if not os.path.isdir(folder):
        return ""
    if not project.checkout:
        return project.root if files.within(os.path.realpath(project.root), folder) else ""
    checkout = find_checkout(folder)
    common = os.path.realpath(project.checkout.common)
    return checkout.top if checkout and os.path.realpath(checkout.common) == common else ""


def is_in_new_repository(project: Project, call: Call, earlier: list[Call]) -> bool:
    """Whether the line has run `git init` there, or where only the shell knows."""
    folder = work_folder(call)
    for init in git_calls(earlier, "init"):
        made = path_from(work_folder(init), [*init.given.operands, "."][1])
        if not (made and folder):
            return not folder
        if made != top_of(project, made) and files.within(os.path.realpath(made), folder):
            return True
    return False


def is_in_throwaway(project: Project, call: Call, earlier: list[Call]) -> bool:
    """Whether git runs in a repository that is only an experiment. A push from one is real."""
    if call.name != "git" or git_calls([call], "push") or call.given.has("--global", "--system"):
        return False
    if is_in_new_repository(project, call, earlier):
        return True
    folder = work_folder(call)
    if not folder or top_of(project, folder) or project.relative(folder):
        return False
    folders = filter(None, [*_TEMPORARY_FOLDERS, os.environ.get("TMPDIR"), os.environ.get("TEMP")])
    is_temporary = any(files.within(os.path.realpath(each), folder) for each in folders)
    return is_temporary and not git_calls(earlier, "worktree")
