"""Which repository a call works in: a checkout of this clone, or some other."""

from __future__ import annotations

import os

from ..base import files
from ..base.checkout import find_checkout
from ..project.project import Project
from ..shell.programs import Call, path_from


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


def is_elsewhere(project: Project, call: Call, earlier: list[Call]) -> bool:
    """Whether a call works in another repository, where no rule holds. A submodule is ours."""
    folder = work_folder(call)
    if call.given.has("--global", "--system"):
        return False
    for maker in git_calls(earlier, "init", "clone"):
        named = maker.given.operands[1:] or ["."]
        # A clone that is given no folder is named after its source.
        is_source = maker.given.subcommand == "clone" and len(named) == 1
        name = named[-1].rpartition("/")[2].removesuffix(".git") if is_source else named[-1]
        made = path_from(work_folder(maker), name)
        is_new = made and made != top_of(project, made)
        if not folder or (is_new and files.within(os.path.realpath(made), folder)):
            return True
    if not folder or folder == project.root or git_calls(earlier, "worktree"):
        return False
    if checkout := find_checkout(folder):
        ours = project.checkout and os.path.realpath(project.checkout.common)
        return not (ours and files.within(ours, checkout.common))
    # In a plain folder, such as `/tmp`, any other program may well act on the whole machine.
    return call.name == "git" and not project.relative(folder)
