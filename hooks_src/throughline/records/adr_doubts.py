"""For `check`: the files that may be decision records, and are not read or are no rules."""

from __future__ import annotations

import os
import posixpath
import re

from ..base import git
from ..project import adr_places, adr_search, derived
from ..project.kinds import PROSE_SUFFIXES
from ..project.project import SETTINGS, Project
from . import adr, store
from .adr_text import NUMBER, UNKNOWN
from .record import Finding

_OTHER_FORMATS = (".txt", ".org", ".tex", ".html", ".pdf", ".doc", ".docx", ".odt")
_MOST_OPENED = 300
_SETTING = f"`adr_folders` in {SETTINGS}"


def in_doubt(project: Project) -> list[Finding]:
    """What is searched, and is no rule because its status is missing or not known."""
    adrs = [record for record in store.load(project).of("decision") if record.foreign]
    problem = "has no status that is known, and so is no rule"
    remedy = "If it is one, give it `Status: accepted`; or else proposed, rejected or superseded"
    found = [each.finding(problem, remedy) for each in adrs if each.status == UNKNOWN]
    problem = "is named like a log of decisions, but no section has a status, so none is a rule"
    remedy = f"If they are rules, give each `Status: accepted`, or add the file to {_SETTING}"
    unused = set(adr.paths(project)) - {each.path for each in adrs}
    unusual = unused.intersection(derived.adr_places(project).get("places"))
    return found + [Finding(path, 1, problem, remedy) for path in sorted(unusual)]


def unread(project: Project) -> list[Finding]:
    """What looks like a decision record and is not read, one finding for each folder."""
    found = {}
    for folder in adr_places.named(project):
        if not os.path.exists(os.path.join(project.root, folder)):
            problem = f"{folder} is named as a folder of decision records, and is not there"
            found[folder] = Finding(SETTINGS, 1, problem, f"Correct {_SETTING}")
    for path in _numbered(project)[:_MOST_OPENED]:
        folder = posixpath.dirname(path)
        if path.lower().endswith(_OTHER_FORMATS) and re.search(adr_search.FOLDER, path):
            remedy = "Save it, or a copy beside it, as .md, .rst or .adoc"
            problem = "a decision record in this format is not read"
            found.setdefault(folder, Finding(path, 1, problem, remedy))
        elif folder not in found and _has_the_parts_of_one(project, path):
            problem = "this looks like a decision record, and its folder is not read"
            found[folder] = Finding(path, 1, problem, f'Add "{folder or path}" to {_SETTING}')
    return list(found.values())


def _numbered(project: Project) -> list[str]:
    """The documents that are numbered as ADRs are, and are not read in any format."""
    patterns = ("*adr*", "*decision*", "*[0-9][0-9][0-9][-_]*")
    try:
        listed = adr_search.candidates(project, derived.has_large_repository(project), *patterns)
    except git.GitError:
        # `check` says that git fails.
        return []
    known = {posixpath.splitext(path)[0] for path in derived.adr_files(project)}
    return [
        path
        for path in listed
        if path.lower().endswith(PROSE_SUFFIXES + _OTHER_FORMATS)
        and posixpath.splitext(path)[0] not in known
        and any(re.match(form, adr.file_stem(path)) for form in (NUMBER, adr_search.NAMED_AS_ADR))
        and adr.holds_a_record(project, path)
    ]


def _has_the_parts_of_one(project: Project, path: str) -> bool:
    try:
        text = adr.text_of(project, path) if path.lower().endswith(PROSE_SUFFIXES) else ""
    except OSError:
        return False
    return {"status", "chosen"} <= adr.read(text, path).fields.keys()
