"""The folders in which a project may keep decision records (ADRs). Every event looks in them."""

from __future__ import annotations

import os

from ..base import files
from .kinds import PROSE_SUFFIXES
from .project import Project

#: Where ADRs are always looked for.
USUAL = "doc/adr docs/adr docs/decisions docs/architecture/decisions adr DECISIONS.md".split()
#: The table of the other places that `adr_search.py` has found.
TABLE = ".cache/adr-places.table"
#: A setting, or a link, could name a folder of any size.
_MOST_FOLDERS = 2000


def named(project: Project) -> list[str]:
    """The folders in the setting `adr_folders`, and in `.adr-dir`, which adr-tools writes."""
    setting = project.settings.get("adr_folders") or []
    given = setting if isinstance(setting, list) else str(setting).split(",")
    given = [*given, *files.read_text(os.path.join(project.root, ".adr-dir")).split("\n")]
    folders = (str(name).strip().replace("\\", "/").removeprefix("./").strip("/") for name in given)
    return [folder for folder in folders if folder.strip(".")]


def prose_in(project: Project, more_places: list[str]) -> list[str]:
    """The files that may be ADRs, relative to the root."""
    places = [*named(project), *USUAL, *more_places]
    found = []
    # The list grows as it is walked.
    for count, place in enumerate(places):
        if count > _MOST_FOLDERS or ".." in place.split("/"):
            continue
        try:
            entries = list(os.scandir(f"{project.root}/{place}"))
        except OSError:
            if place.lower().endswith(PROSE_SUFFIXES) and os.path.isfile(f"{project.root}/{place}"):
                found.append(place)
            continue
        for entry in entries:
            if entry.name.startswith("."):
                continue
            if entry.is_dir(follow_symlinks=False):
                places.append(f"{place}/{entry.name}")
            elif entry.name.lower().endswith(PROSE_SUFFIXES) and entry.is_file():
                found.append(f"{place}/{entry.name}")
    return sorted(set(found))
