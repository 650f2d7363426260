"""Resolving the conflicts that a merge, a rebase, a revert or a cherry-pick left in the memory."""

from __future__ import annotations

from contextlib import suppress
from functools import partial

from ..base import files, git
from ..project.kinds import KINDS, PACKS, Kind
from ..project.project import Project
from . import merge, renumber, store, writer
from .markdown import conflict_line, conflict_sides

#: Besides the records' own files, these are lists that two branches add to.
_LISTS = (store.TRACKER, "ALLOWANCES.md")


def resolve(project: Project) -> list[str]:
    """Merge each conflicted file from its three versions in git's index, and say what was done.

    A file is staged once nothing in it is left to choose.
    """
    records, done, to_stage = store.load(project), [], []
    records.of()
    names = [path.removeprefix(f"{project.memory_dir}/") for path in records.texts]
    for name in [name for name in (*names, *_LISTS) if _has_markers(project, name)]:
        path, home = f"{project.memory_dir}/{name}", name.split("/")[0].replace(PACKS, "decisions")
        kind = next((kind for kind in KINDS.values() if home in (kind.ledger, kind.folder)), None)
        stages = [f":{stage}:./{path}" for stage in (1, 2, 3)]
        # If the markers were committed, git has no versions left, and the file's two sides serve.
        blobs = git.blobs(project.root, stages) if project.checkout else {}
        if not (blobs or conflict_line(files.read_text(project.path(name)))):
            continue
        versions = [blobs.get(s, "").removeprefix("\ufeff").replace("\r\n", "\n") for s in stages]
        is_resolved = False
        with suppress(merge.Conflict):
            text = writer.rewrite(project, name, partial(_merged, kind, versions))
            is_resolved = merge.OURS not in text
        if is_resolved:
            done.append(f"Resolved the conflict in {path}{', and staged it' if blobs else ''}.")
            to_stage += [f":(literal){path}"] if blobs else []
        else:
            done.append(f"In {path} both sides changed the same thing: choose at the markers.")
    if to_stage:
        done += renumber.renumber_clashes(project)
        git.git(project.root, "add", "--", *to_stage)
    return done


def _has_markers(project: Project, name: str) -> bool:
    # The audit names a file that cannot be read.
    with suppress(OSError):
        return "<<<<<<< " in files.read_text(project.path(name))
    return False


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
