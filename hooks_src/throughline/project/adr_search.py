"""Asking git where, besides the usual places, a project may keep its decision records (ADRs)."""

from __future__ import annotations

import os
import re

from ..base import VENDORED, git
from .adr_places import USUAL
from .kinds import KINDS, PROSE_SUFFIXES
from .project import Project

FOLDER = r"(?i)(?:^|/)\.?(?:adrs?|(?:[a-z]+[-_ ])?decisions?(?:[-_ ](?:records|log))?)(?=/)"
NAMED_AS_ADR = r"(?i)(?:\w+[-_])?adr[-_ ]?(?:[a-z]+[-_])?\d"
#: The name of one file that holds many decisions.
LOG = r"(?i)(?:adrs?|(?:[a-z]+[-_])?decisions|decisions?[-_](?:log|records))$"
#: Folders that hold other people's decisions, or made-up ones.
_NOT_OURS = (
    r"(?i)(?:^|/)(?:vendor|node_modules|third[-_]party|site-packages|tests?|testdata|_*fixtures_*"
    r"|examples?|templates?|skills|commands|prompts)/"
)


def places(project: Project, tracked_only: bool) -> list[str]:
    """The folders, and the single files, that are named for decisions."""
    found = set()
    for path in candidates(project, tracked_only, "*adr*", "*decision*"):
        name, suffix = os.path.splitext(os.path.basename(path))
        if suffix.lower() not in PROSE_SUFFIXES:
            continue
        if folder := re.search(FOLDER, path):
            found.add(path[: folder.end()])
        elif re.match(NAMED_AS_ADR, name) or re.match(LOG, name):
            found.add(path)
    return sorted(found.difference(USUAL))


def candidates(project: Project, tracked_only: bool, *patterns: str) -> list[str]:
    """The files that match, are this project's own, and are not read already as its memory."""
    if not project.checkout:
        return []
    untracked = () if tracked_only else ("-o", "--exclude-standard")
    wanted = [f":(icase){pattern}" for pattern in patterns]
    listed = git.git(project.root, "ls-files", "-zc", *untracked, "--", *wanted).split("\0")
    homes = tuple(f"{project.memory_dir}/{k.folder}/" for k in KINDS.values() if k.folder)
    homes += (f"{project.memory_dir}/{KINDS['decision'].ledger}",)
    ours = (path for path in listed if not (path.startswith(homes) or re.search(_NOT_OURS, path)))
    return [path for path in ours if not _is_in_inner_project(project, path)]


def _is_in_inner_project(project: Project, path: str) -> bool:
    above = [path[:at] for at, letter in enumerate(path) if letter == "/"]
    return any(os.path.isdir(f"{project.root}/{folder}/{VENDORED}") for folder in above)
