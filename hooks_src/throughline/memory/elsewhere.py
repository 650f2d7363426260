"""The rules that the user has stated on the clone's other branches and in its other worktrees."""

from __future__ import annotations

import os

from ..base import files, git
from . import derived, reader
from .kinds import KINDS, RULE_KINDS
from .project import Project
from .record import Record

_MOST_COMMITS = 300
_MOST_BRANCHES = 20
_HEADING = "\n## "


def stated_rules(project: Project) -> list[tuple[Record, str]]:
    """The user's own rules that other branches and worktrees have and this lacks, with where."""
    own = project.records.of(*RULE_KINDS)
    known = {record.uid for record in own if record.uid} | {record.title for record in own}
    found = []
    for place, texts in {**_in_worktrees(project), **_on_branches(project)}.items():
        records = [r for path, text in texts.items() for r in _new_in(project, path, text)]
        replaced = {name for record in records for name in record.links("supersedes")}
        for record in reversed(records):
            is_new = record.uid not in known and record.title not in known
            holds = record.is_rule and record.id not in replaced
            if is_new and holds and record.is_quoted_from_user:
                found.append((record, place))
                known.add(record.title)
    return found


def _in_worktrees(project: Project) -> dict[str, dict[str, str]]:
    """By worktree, the text of each ledger, and of each record's file that is not here."""
    found = {}
    for root in project.roots():
        if root == project.root:
            continue
        paths = []
        for home in derived.homes(project, RULE_KINDS):
            if home.endswith(".md"):
                paths.append(home)
            else:
                here = set(files.names(f"{project.root}/{home}"))
                theirs = files.names(f"{root}/{home}", ".md")
                paths += [f"{home}/{name}" for name in theirs if name not in here]
        memory = os.path.join(os.path.realpath(root), project.memory_dir)
        inside = [path for path in paths if files.within(memory, f"{root}/{path}")]
        texts = {path: files.read_text(f"{root}/{path}") for path in inside}
        found[f"worktree {os.path.basename(root)}"] = texts
    return found


def _on_branches(project: Project) -> dict[str, dict[str, str]]:
    """By branch, the text of each file of rules that its unmerged commits have changed."""
    unmerged = ("--branches", "--not", "HEAD", f"--max-count={_MOST_COMMITS}")
    listing = ("--no-show-signature", "--source", "--format=%x00%S", "--name-only", "--relative")
    homes = derived.homes(project, RULE_KINDS)
    changed: dict[str, set[str]] = {}
    for commit in git.ask(project.root, "log", *unmerged, *listing, "--", *homes).split("\0")[1:]:
        branch, *paths = commit.split("\n")
        changed.setdefault(branch, set()).update(path for path in paths if path.endswith(".md"))
    names = {
        f"refs/heads/{branch}:./{path}": (branch, path)
        for branch in list(changed)[:_MOST_BRANCHES]
        for path in sorted(changed[branch])
    }
    found: dict[str, dict[str, str]] = {}
    for name, text in git.blobs(project.root, list(names)).items():
        branch, path = names[name]
        found.setdefault(f"branch {branch}", {})[path] = text.replace("\r\n", "\n")
    return found


def _new_in(project: Project, path: str, text: str) -> list[Record]:
    """Only what differs from this checkout's file is parsed, as a ledger may be long."""
    own = files.read_text(project.path(path.removeprefix(f"{project.memory_dir}/")))
    same = {part.strip() for part in own.split(_HEADING)}
    opening, *parts = text.split(_HEADING)
    differing = [part for part in parts if part.strip() not in same]
    return reader.read_ledger(_HEADING.join([opening, *differing]), KINDS["decision"], path)[0]
