"""The next free number, across the clone's worktrees and branches."""

from __future__ import annotations

import re

from ..base import files, git
from .kinds import Kind
from .markdown import visible
from .project import Project

LEGACY_LOG = "_raw/decisions.jsonl"
_MOST_BRANCHES = 200


def highest_here(project: Project, kind: Kind) -> int:
    """The highest number in this checkout. Call it under the write lock."""
    names = files.names(project.path(kind.folder), ".md")
    log = files.read_text(project.path(LEGACY_LOG)) if kind.name == "decision" else ""
    # Until a legacy log is imported, it may be the only place that holds a number.
    names += re.findall(r'"id": ?"([^"]*)"', log) if '"_comment"' in log[:20] else []
    return _highest(kind, [files.read_text(project.path(kind.ledger)), *names])


def highest_elsewhere(project: Project, kind: Kind) -> int:
    """The highest number in other worktrees and on branches, remote ones too. It takes no lock."""
    if not project.checkout:
        return 0
    found = [_highest(kind, _on_branches(project, kind))]
    for root in project.roots():
        if root != project.root:
            try:
                found.append(highest_here(Project(root), kind))
            except (OSError, ValueError):
                continue
    return max(found)


def _on_branches(project: Project, kind: Kind) -> list[str]:
    listing = ("for-each-ref", "--sort=-committerdate", f"--count={_MOST_BRANCHES}")
    tips = git.ask(project.root, *listing, "--format=%(objectname)", "refs/heads", "refs/remotes")
    memory = project.prefix + project.memory_dir
    homes = [
        f"{tip}:{memory}/{home}\n" for tip in tips.split() for home in (kind.ledger, kind.folder)
    ]
    if not homes:
        return []
    texts = []
    objects = git.ask(project.root, "cat-file", "--batch-check", stdin="".join(homes))
    for name, form in set(re.findall(r"(?m)^(\w+) (blob|tree) \d+$", objects)):
        show = ("cat-file", "blob") if form == "blob" else ("ls-tree", "--full-tree", "--name-only")
        texts.append(git.ask(project.root, *show, name))
    return texts


def _highest(kind: Kind, texts: list[str]) -> int:
    opening = re.compile(
        rf"(?im)^(?: {{0,3}}#.{{0,30}}?|[*_]*)\b{kind.prefix}[-_ ‐‑–—]?(\d{{1,9}})\b"
    )
    found = (opening.findall("\n".join(visible(text))) for text in texts)
    return max((int(number) for numbers in found for number in numbers), default=0)
