"""Resolving the conflicts that a merge, a rebase, a revert or a cherry-pick left in the memory."""

from __future__ import annotations

from functools import partial

from ..base import files, git
from ..project.kinds import KINDS, Kind
from ..project.project import Project
from . import merge, renumber, store, writer
from .markdown import conflict_sides

#: Besides the records' own files, these are lists that two branches add to.
_LISTS = (store.TRACKER, "ALLOWANCES.md")


def resolve(project: Project) -> list[str]:
    """Merge each conflicted file from its three versions in git's index, and say what was done.

    A file is staged once nothing in it is left to choose.
    """
    if not project.checkout:
        return []
    memory, done, resolved = f"{project.memory_dir}/", [], []
    unmerged = git.rows(project.root, "ls-files", "-z", "--unmerged", "--", f":(literal){memory}")
    for path in dict.fromkeys(row.partition("\t")[2] for row in unmerged):
        name = path.removeprefix(memory)
        kind = next((k for k in KINDS.values() if name.split("/")[0] in (k.ledger, k.folder)), None)
        # With no markers, someone has resolved it, or one side has deleted the whole file.
        if not (kind or name in _LISTS) or "<<<<<<< " not in files.read_text(project.path(name)):
            continue
        stages = [f":{stage}:./{path}" for stage in (1, 2, 3)]
        blobs = git.blobs(project.root, stages)
        versions = [blobs.get(s, "").removeprefix("\ufeff").replace("\r\n", "\n") for s in stages]
        try:
            text = writer.rewrite(project, name, partial(_merged, kind, versions))
        except merge.Conflict:
            done.append(f"Left the conflict in {path}: both sides changed the same thing.")
            continue
        if merge.OURS in text:
            done.append(f"Merged {path}, but for what both sides changed: choose at its markers.")
        else:
            done.append(f"Resolved the conflict in {path}, and staged it.")
            resolved.append(f":(literal){path}")
    if resolved:
        done += renumber.renumber_clashes(project)
        git.git(project.root, "add", "--", *resolved)
    return done


def _merged(kind: Kind | None, versions: list[str], text: str) -> str:
    base, ours, theirs = versions
    sides = conflict_sides(text, "")
    # What has been typed or chosen in the file since the conflict is in none of git's versions.
    known = {"", *"\n".join(versions).split("\n")}
    if merge.OURS in text or not known.issuperset("\n".join(sides).split("\n")):
        ours, theirs = sides
    if kind and kind.ledger:
        return merge.by_record(kind, base, ours, theirs)
    return merge.by_item(base, ours, theirs) + "\n"
