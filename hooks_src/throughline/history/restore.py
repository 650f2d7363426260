"""Bringing private files back from their copy, or from a folder that nothing reads any more."""

from __future__ import annotations

import glob
import os
import shutil

from ..base import files, git
from ..project.project import Project
from .folder import FOLDER, IRREPLACEABLE, LOGS, MESSAGES, Folder
from .merging import merged, without_forgotten
from .transcript import FORGOTTEN

#: Derived files that quote messages, and that `forget` cannot reach in a stash or an old folder.
_QUOTING = ("decision_tree*.txt", "decision_tree_history/*", "report.html", ".cache/*.db")


def restore(project: Project, copy: Folder, unread: list[str]) -> list[str]:
    """Fill the private folder from its copy and these others. Return what the user should hear."""
    here = Folder(project.shared(FOLDER))
    # The folder ignores itself, whatever becomes of the other ignore files.
    here.write(".gitignore", b"*\n")
    others = [Folder(path) for path in unread]
    for folder in (here, *others):
        # A folder that is older than the backup may still quote a message that was forgotten.
        if folder.stamps.keys() - copy.stamps.keys() and FORGOTTEN.encode() in copy.read(MESSAGES):
            folder.remove(*LOGS)
            _remove_what_quotes_messages(folder)
    news = _put_back(Folder(here.path), copy)
    for folder in others:
        news.append(f"Throughline moved your private files from {folder.path} to {here.path}.")
        for name in folder.files:
            news += _merge(here, name, here.read(name), folder.read(name))
        shutil.rmtree(folder.path, ignore_errors=True)
        _remove_what_quotes_messages(folder)
    project.reload()
    return news


def mend_transcript(here: Folder, copy: Folder) -> None:
    """It may have been overwritten with an older one, from a backup or a commit that tracks it."""
    found, kept = here.read(MESSAGES), copy.read(MESSAGES)
    try:
        is_as_committed = git.ask(here.path, "ls-files", "-tcm", "--", MESSAGES) == f"H {MESSAGES}"
    except git.GitError:
        is_as_committed = False
    mended = merged(kept, found) if is_as_committed else without_forgotten(found, kept)
    if mended != found:
        here.write(MESSAGES, mended)


def _put_back(here: Folder, copy: Folder) -> list[str]:
    # A folder with the backup's stamp is the one that was copied, even if it was stashed since.
    is_same = bool(copy.stamps) and here.stamps.keys() == copy.stamps.keys()
    news = []
    for name in copy.files.keys() & here.files.keys() if here.stamps != copy.stamps else ():
        trusted, found = copy.read(name), here.read(name)
        if not is_same or trusted.startswith(found):
            news += _merge(here, name, trusted, found)
    absent = copy.files.keys() - here.files.keys()
    if missing := absent & IRREPLACEABLE if is_same else absent:
        for name in missing:
            here.take(name, copy)
        news.append(
            f"Throughline put back your private files in {here.path} from their copy in "
            f"{copy.path}. To erase one, delete it in both folders."
        )
    return news


def _merge(here: Folder, name: str, trusted: bytes, found: bytes) -> list[str]:
    """Write one file from two versions, and lose nothing of either but what was forgotten."""
    news = []
    if found.startswith(trusted) or trusted.startswith(found):
        trusted = max(trusted, found, key=len)
    elif name == MESSAGES:
        trusted = merged(trusted, found)
    elif name not in LOGS:  # Another version of a log may still quote what has been forgotten.
        aside = f"{name}.{os.urandom(2).hex()}.other"
        here.write(aside, found)
        news.append(f"There were two versions of {name}: the other is {here.path}/{aside}.")
    here.write(name, trusted)
    return news


def _remove_what_quotes_messages(private: Folder) -> None:
    memory = os.path.dirname(private.path)
    for pattern in _QUOTING:
        for path in glob.glob(f"{glob.escape(memory)}/{pattern}"):
            if os.path.isfile(path) and files.within(os.path.realpath(memory), path):
                files.remove(path)
