"""Whether what the memory says of the work has been overtaken by the work."""

from __future__ import annotations

import os
import re

from ..base import git, globs
from ..base.words import distinct_terms
from ..project.project import Project
from . import checklist, plans, store
from .codebase import files_in
from .record import Record

#: Commits that are read; commits after which any untouched plan is in doubt; and the share of an
#: item's terms that a commit's subject has if it is about that item.
_MOST_COMMITS, _MANY_COMMITS, _SHARE_OF_TERMS = 50, 10, 0.6


def focus_changed(project: Project) -> float:
    """When the text of the focus last changed, in seconds since 1970; 0 if there is none."""
    focus, path = plans.State(project).focus, project.path(plans.STATE)
    if not focus:
        return 0
    # A checkout renews the file's time, and so does an edit of another section.
    blame = git.ask(project.root, "blame", "-w", "--line-porcelain", "--", path)
    lines = re.findall(r"(?ms)^author-time (\d+)$.*?^\t([^\n]*)", blame)
    own = tuple(line.strip() for line in focus.split("\n") if line.strip())
    times = [int(when) for when, line in lines if line.strip().endswith(own)]
    return min(os.path.getmtime(path), max(times, default=float("inf")))


def overtaken(project: Project, plan: Record) -> str:
    """Why the plan's open items may be done though nobody ticked them; or ""."""
    left = [text for ticked, text in checklist.items(plan) if not ticked]
    served = store.load(project).targets(plan, "implements")
    if left and served and all(record.status in ("satisfied", "fixed") for record in served):
        return f"{served[0].id}, which it implements, is {served[0].status}"
    commits = _commits_since(project, plan) if left else []
    for item in left:
        terms, named = set(distinct_terms(item)), [path for path, _ in files_in(item)]
        for commit, subject, paths in commits:
            shared = len(terms.intersection(distinct_terms(subject)))
            is_about_it = shared >= max(_SHARE_OF_TERMS * len(terms), min(len(terms), 2), 1)
            if is_about_it or any(globs.covers(named, path) for path in paths):
                return f'commit {commit} looks like the work of "{item[:80]}"'
    is_many = len(commits) >= _MANY_COMMITS
    return f"{_MANY_COMMITS} commits or more have come since it was last ticked" if is_many else ""


def _commits_since(project: Project, plan: Record) -> list[tuple[str, str, list[str]]]:
    """The id, subject and files of each commit to the code since the plan's file last changed."""
    form = ("--format=%x00%h %ct %s", "--no-merges", "--no-show-signature", "--name-only")
    log = git.ask(project.root, "log", *form, "--relative", f"-{_MOST_COMMITS}", "--", ".")
    is_edited = git.ask(project.root, "status", "--porcelain", "--", f":(literal){plan.path}")
    saved = os.path.getmtime(f"{project.root}/{plan.path}") if is_edited else 0
    found = []
    for entry in log.split("\0")[1:]:
        head, *paths = filter(None, entry.split("\n"))
        commit, when, subject = f"{head} ".split(" ", 2)
        if int(when) < int(saved):
            break
        if code := [path for path in paths if not project.in_memory(path)]:
            # The commit that brings a plan may change the very files that the plan is about.
            found.append((commit, subject, [] if plan.path in paths else code))
        if plan.path in paths:
            break
    return found
