"""Stamps: values that change with the memory's files, and so tell when a table is out of date."""

from __future__ import annotations

import os
import time

from ..base import files
from .adr_places import prose_in
from .kinds import KINDS, NUMBERED, PACKS, PERSONAL
from .project import SETTINGS, UNTRACKED
from .table import Built, Derived, Table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .project import Project

#: Bytes of numbered records, about 1,500 of them, past which hooks leave slow work to the verbs.
LARGE_MEMORY = 400_000
#: Bytes of git's index, about 30,000 files, past which they do the same.
LARGE_REPOSITORY = 3_000_000


def stamp(project: Project, kinds: tuple[str, ...], extra: tuple[str, ...] = ()) -> str:
    """A value that changes with any file of these kinds, or `extra` in the memory, or an update.

    Each file is looked at once, until `Project.reload`.
    """
    memory = project.path() + os.sep
    states = [_state(project, os.path.join(project.root, SETTINGS))]
    states += [_state(project, memory + name) for name in extra]
    if "decision" in kinds or "lesson" in kinds:
        # A rule's `Until` names a day or a plan.
        kinds = (*kinds, "plan")
        states += [_state(project, memory + "BUILD_TRACKER.md"), *time.localtime()[:3]]
    for kind in kinds:
        if kind not in project.file_states:
            project.file_states[kind] = files.state_of(files_of(project, kind))
        states.append(project.file_states[kind])
    return f"{files.state_of([], tuple(states)):x}"


def is_large(project: Project) -> bool:
    """Whether the numbered records are past `LARGE_MEMORY`. Nothing is parsed to find out."""
    paths = [path for kind in NUMBERED for path in files_of(project, kind)]
    return sum(os.path.getsize(path) for path in paths if os.path.isfile(path)) > LARGE_MEMORY


def has_large_repository(project: Project) -> bool:
    if not project.checkout:
        return False
    index = os.path.join(project.checkout.git_dir, "index")
    return os.path.isfile(index) and os.path.getsize(index) > LARGE_REPOSITORY


def adr_files(project: Project) -> list[str]:
    """The files that may be ADRs, from the root."""
    return prose_in(project, adr_places(project).get("places"))


def adr_places(project: Project) -> Derived:
    """Its row "places" lists the unusual places of ADRs. git is asked again when HEAD moves."""
    return Derived(project, "adr-places", "any", _find_adr_places)


def _find_adr_places(project: Project) -> Built:
    from ..base.git import GitError
    from .adr_search import places

    try:
        found = places(project, tracked_only=has_large_repository(project))
    except GitError as error:
        known = Table(project, "adr-places").get("places", [])
        return Built({"places": known, "git failed": str(error)}, complete=False)
    log = [f"{project.checkout.git_dir}/logs/HEAD"] if project.checkout else []
    return Built({"places": found}, opened=log)


def homes(project: Project, kinds: tuple[str, ...]) -> list[str]:
    """The ledger and the folder of each of these kinds, from the project's root."""
    names = [name for kind in kinds for name in (KINDS[kind].ledger, KINDS[kind].folder)]
    return [f"{project.memory_dir}/{name}" for name in names if name]


def written_names(project: Project) -> tuple[str, ...]:
    """The files and folders at the top of the memory that are neither derived nor private."""
    untracked = [name.rstrip("/") for name in UNTRACKED]
    return tuple(name for name in files.names(project.path()) if name not in untracked)


def _state(project: Project, path: str) -> int:
    if path not in project.file_states:
        project.file_states[path] = files.state_of([path])
    return project.file_states[path]


def files_of(project: Project, name: str) -> list[str]:
    """The files that may hold records of one kind."""
    kind, memory = KINDS[name], project.path() + os.sep
    paths = [memory + kind.ledger] if kind.ledger else []
    if kind.folder:
        folder = memory + kind.folder
        paths += [f"{folder}/{file}" for file in files.names(folder, ".md")]
    if name == "decision":
        paths += [f"{project.root}/{path}" for path in adr_files(project)]
        # These hold lessons too, but nothing is derived from lessons alone.
        paths += [f"{memory}{PACKS}/{file}" for file in files.names(memory + PACKS, ".md")]
        paths.append(project.shared(PERSONAL))
    return paths
