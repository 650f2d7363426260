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

#: The views that may quote messages, each with words that show it to be ours and to do so.
_QUOTING = {
    "decision_tree_FULL.txt": b"Every user message",
    "decision_tree_history/*_decision_tree*.txt": b"",
    "decision_tree_history/legacy_*": b"",
    "report.html": b'name="transcript" content="included"',
    ".cache/*.db": b"",
    ".cache/*.table": b"",
}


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
            remove_what_quotes_messages(os.path.dirname(folder.path))
    rename_pages(project, copy)
    news = _put_back(Folder(here.path), copy)
    for folder in others:
        news += rename_pages(project, folder)
        news.append(f"Throughline moved your private files from {folder.path} to {here.path}.")
        for name in folder.files:
            news += _merge(here, name, here.read(name), folder.read(name))
        shutil.rmtree(folder.path, ignore_errors=True)
        remove_what_quotes_messages(os.path.dirname(folder.path))
    project.reload()
    return news


def rename_pages(project: Project, folder: Folder) -> list[str]:
    """Give each private page the suffix .txt. A page goes only once its text is safe.

    Where both exist, the page was typed since, or written on a branch with an older version.
    """
    news = []
    for page in folder.pages():
        name = page.removesuffix(".md") + ".txt"
        text, found = folder.read(name), folder.read(page)
        headings = {line for line in text.splitlines() if line.startswith(b"## ")}
        if headings.intersection(found.splitlines()):
            news += [] if found in text else _merge(folder, name, text, found)
        elif found not in text:
            folder.write(name, found if text in found else text + b"\n" + found)
        folder.remove(page)
    project.reload()
    folder.list_again()
    return news


def mend_transcript(here: Folder, copy: Folder) -> list[str]:
    """It may have been emptied, or overwritten from a backup or a commit that tracks it.

    Return the other files that were changed to match.
    """
    found, kept = here.read(MESSAGES), copy.read(MESSAGES)
    try:
        is_as_committed = git.ask(here.path, "ls-files", "-tcm", "--", MESSAGES) == f"H {MESSAGES}"
    except git.GitError:
        is_as_committed = False
    mended = merged(kept, found) if is_as_committed else without_forgotten(found, kept)
    if mended != found:
        here.write(MESSAGES, mended)
    if mended.strip():
        return []
    remove_what_quotes_messages(os.path.dirname(here.path))
    logs = [name for name in LOGS if name in here.files]
    for name in logs:
        here.write(name, b"")
    return logs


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
            f"{copy.path}. `forget --all` erases both."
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


def remove_what_quotes_messages(memory: str) -> None:
    for pattern, sign in _QUOTING.items():
        for path in glob.glob(f"{glob.escape(memory)}/{pattern}"):
            is_inside = os.path.isfile(path) and files.within(os.path.realpath(memory), path)
            if is_inside and (not sign or sign in files.read_from(path, 0)):
                files.remove(path)
