"""A second copy of the private folder, `_raw/`, kept where `git clean` and `git stash` do not go.

Everything reads and writes the folder itself, and `sync` brings the two into line. Both hold an
empty file, the stamp, whose name changes whenever the copy changes other than by growing. A folder
with the copy's stamp is the one that was copied, so an edit in it is the user's wish. Any other
folder is new, or has come out of a stash, and `restore.py` merges it with the copy.

This runs after every command, so it loads little until there is something to restore.
"""

from __future__ import annotations

import os

from ..base import VENDORED, files
from ..project.project import TRANSCRIPT, Project
from .folder import FOLDER, IRREPLACEABLE, LOGS, MESSAGES, STAMP, Folder

#: `git stash --all` takes this file too, so while it exists there is no new such stash.
_STASHES_SEEN = ".cache/not-stashed"
#: A file has only grown if this many bytes before its former end are as they were.
_TAIL = 1 << 14


def copy_folder(project: Project) -> str:
    """Where the second copy is; "" outside git."""
    if not project.checkout:
        return ""
    return os.path.normpath(f"{project.checkout.store}/private/{project.prefix}{FOLDER}")


def sync(project: Project, wait: float = 5) -> str:
    """Put back what git has taken, and copy what is new. Return what the user should hear."""
    checkout, here = project.checkout, Folder(project.shared(FOLDER), _not_copied(project))
    if here.pages():
        from .restore import rename_pages

        with files.Locked(project.shared(f"{FOLDER}/.lock"), wait):
            news = rename_pages(project, Folder(here.path))
        return " ".join([*news, sync(project, wait)]).strip()
    if not checkout:
        return ""
    if not (project.asks_for_transcript or os.path.exists(project.transcript_off)):
        files.write(
            project.transcript_off, "Delete this file to let the clone keep a transcript.\n"
        )
    news = _advice_on_a_stash(project) if checkout.may_have_a_stash() else []
    # The worktrees of a bare clone may each have begun a transcript before one stood in for all.
    is_apart = checkout.has_stand_in and project.root != project.main_root
    unread = [project.path(FOLDER)] if is_apart and os.path.exists(project.path(TRANSCRIPT)) else []
    copy = Folder(copy_folder(project))
    unread += [] if here.stamps else _former_folders(project, checkout.common)
    if not unread and (here.files, here.stamps) == (copy.files, copy.stamps):
        return " ".join(news)
    with files.Locked(project.shared(f"{FOLDER}/.lock"), wait):
        here, copy = _both(project)
        is_another = not here.stamps or here.stamps != copy.stamps
        if (
            unread
            or is_another
            or copy.pages()
            or IRREPLACEABLE & (copy.files.keys() - here.files.keys())
        ):
            from .restore import restore

            news += restore(project, Folder(copy.path, _not_copied(project)), unread)
            here, copy = _both(project)
        if _update(copy, here) or is_another:
            _renew_stamp(here, copy)
            checkout.keep_stand_in()
    return " ".join(news)


def discard_copy(project: Project) -> str:
    """At an uninstall. Nothing is restored, and a copy that is all there is stays, and is named."""
    import shutil

    if not project.checkout:
        return ""
    here, copy = Folder(project.shared(FOLDER)), Folder(copy_folder(project))
    # With the folder's stamp, whatever the folder lacks was deleted on purpose.
    if copy.files and here.stamps.keys() != copy.stamps.keys():
        return f"A copy of your private files is left in {copy.path}. Move it or delete it."
    here.remove(*here.stamps)
    files.remove(project.transcript_off)
    shutil.rmtree(copy.path, ignore_errors=True)
    if not Folder(project.checkout.store, ("main",)).files:
        shutil.rmtree(project.checkout.store, ignore_errors=True)
    return ""


def stashes(project: Project, holding: str = TRANSCRIPT) -> list[str]:
    """The stashes with this path of the memory, as `git stash --all` makes them."""
    from ..base import git

    path = f"{project.prefix}{project.memory_dir}/{holding}"
    try:
        names = git.ask(project.root, "stash", "list", "--format=%gd").split()
        # A stash's third parent has the files that were not tracked.
        asked = "".join(f"{name}^3:{path}\n" for name in names)
        answers = git.ask(project.root, "cat-file", "--batch-check", stdin=asked).splitlines()
    except git.GitError:
        project.log_error("listing the stashes")
        return []
    return [name for name, answer in zip(names, answers) if not answer.endswith("missing")]


def _advice_on_a_stash(project: Project) -> list[str]:
    if os.path.exists(project.path(_STASHES_SEEN)):
        return []
    files.write(project.path(_STASHES_SEEN), "")
    return [
        f"{name} holds Throughline's ignored files, and git will not pop it over newer ones. "
        f'When it is the newest stash, run `git clean -fdX "{project.memory_dir}" {VENDORED} && '
        "git stash pop`. Your private files come back afterwards."
        for name in (stashes(project, FOLDER) or stashes(project, ".cache"))[:1]
    ]


def _former_folders(project: Project, git_folder: str) -> list[str]:
    """The private folders left behind by moves of the memory, which git's excludes still list."""
    root, found = os.path.realpath(project.main_root), []
    for line in set(files.read_text(f"{git_folder}/info/exclude").replace("\\", "").split("\n")):
        if not (line.startswith(f"/{project.prefix}") and line.endswith(f"/{FOLDER}/")):
            continue
        parts = line[len(project.prefix) :].strip("/").split("/")
        path, own = os.path.join(root, *parts), project.shared(FOLDER)
        # Another project, in a subfolder of this one, has lines there too.
        above = [os.path.join(root, *parts[:depth], VENDORED) for depth in range(1, len(parts))]
        is_ours = os.path.realpath(path) == path and not any(map(os.path.isdir, above))
        if (
            is_ours
            and Folder(path).files
            and not (os.path.exists(own) and os.path.samefile(own, path))
        ):
            found.append(path)
    return found


def _not_copied(project: Project) -> tuple[str, ...]:
    return () if project.keeps_transcript else (MESSAGES, *LOGS)


def _both(project: Project) -> tuple[Folder, Folder]:
    return Folder(project.shared(FOLDER), _not_copied(project)), Folder(copy_folder(project))


def _update(copy: Folder, here: Folder) -> bool:
    """Return whether the copy has changed other than by growing."""
    changed = [name for name, state in here.files.items() if state != copy.files.get(name)]
    rewritten = [name for name in changed if not _extend(copy, here, name)]
    if MESSAGES in rewritten and MESSAGES in copy.files:
        from .restore import mend_transcript

        rewritten += mend_transcript(here, copy)
    for name in rewritten:
        copy.take(name, here)
    deleted = copy.files.keys() - here.files.keys()
    copy.remove(*deleted)
    return bool(rewritten or deleted)


def _extend(copy: Folder, here: Folder, name: str) -> bool:
    """Add to the copy what the file has gained, unless its earlier part has changed too."""
    size, time = here.files[name]
    if name not in copy.files or copy.files[name][0] >= size:
        return False
    start = max(0, copy.files[name][0] - _TAIL)
    tail, rest = copy.read(name, start), here.read(name, start)[: size - start]
    if rest.startswith(tail):
        files.append(f"{copy.path}/{name}", rest[len(tail) :])
        os.utime(f"{copy.path}/{name}", ns=(time, time))
    return rest.startswith(tail)


def _renew_stamp(here: Folder, copy: Folder) -> None:
    name = STAMP + os.urandom(4).hex()
    copy.write(name, b"")
    here.take(name, copy)
    copy.remove(*copy.stamps)
    here.remove(*here.stamps)
