"""The highest number that an id has taken, here and wherever else this clone can see."""

from __future__ import annotations

import re
from contextlib import suppress

from ..base import Refusal, files, git
from ..project.kinds import LEGACY_LOG, Kind, is_legacy_log
from ..project.project import Project
from .markdown import visible

_MOST_BRANCHES = 200


def highest_in(kind: Kind, texts: list[str]) -> int:
    """The highest number of an id that opens a line or stands near the start of a heading."""
    dash = r"[-_ \u2010\u2011\u2013\u2014]?"
    pattern = re.compile(rf"(?i)(?: {{0,3}}#.{{0,30}}?|[*_]*)\b{kind.prefix}{dash}(\d{{1,9}})\b")
    matches = (pattern.match(line) for text in texts for line in visible(text) if line)
    return max((int(match[1]) for match in matches if match), default=0)


def highest_here(project: Project, kind: Kind) -> int:
    """In this checkout. Call it under the write lock."""
    texts = [files.read_text(project.path(kind.ledger))]
    texts.append("\n".join(files.names(project.path(kind.folder), ".md")))
    # Until a legacy log is imported, it may be the only place that holds a number.
    if is_legacy_log(log := files.read_text(project.path(LEGACY_LOG))):
        texts += re.findall(r'"id": ?"([^"]*)"', log)
    return highest_in(kind, texts)


def highest_elsewhere(project: Project, kind: Kind) -> int:
    """In other worktrees and on the latest branches, remote ones too. It takes no lock."""
    numbers = [0]
    # What is wrong with git or in another worktree is no reason to refuse a record in this one.
    with suppress(git.GitError):
        numbers.append(highest_in(kind, _texts_on_branches(project, kind)))
    for root in set(project.roots()) - {project.root}:
        with suppress(OSError, ValueError, Refusal):
            numbers.append(highest_here(Project(root), kind))
    return max(numbers)


def _texts_on_branches(project: Project, kind: Kind) -> list[str]:
    """Each version of the kind's ledger, and of its folder's listing."""
    latest = ("--sort=-committerdate", f"--count={_MOST_BRANCHES}", "refs/heads", "refs/remotes")
    tips = git.ask(project.root, "for-each-ref", "--format=%(objectname)", *latest).split()
    homes = [f"{project.prefix}{project.memory_dir}/{home}" for home in (kind.ledger, kind.folder)]
    wanted = "".join(f"{tip}:{home}\n" for tip in tips for home in homes)
    objects = git.ask(project.root, "cat-file", "--batch-check", stdin=wanted)
    readers = {"blob": ("cat-file", "blob"), "tree": ("ls-tree", "--full-tree", "--name-only")}
    found = set(re.findall(r"(?m)^(\w+) (blob|tree) \d+$", objects))
    return [git.ask(project.root, *readers[sort], name) for name, sort in found]
