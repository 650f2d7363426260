"""A second copy of the private folder, `_raw/`, kept where `git clean` and `git stash` do not go.

Everything reads and writes the folder itself, and `settle` brings the two into line. Both hold an
empty file, the mark, whose name changes whenever the copy changes other than by growing. A folder
with the copy's mark is the one that was copied, so an edit in it is the user's wish.
Any other folder is new, or has come out of a stash, and is merged with the copy.

git will not pop a stash over files that exist, and the hooks write theirs again at once. So they
are first moved out of the stash, which keeps all that is the user's.
"""

from __future__ import annotations

import os

from ..base import VENDORED, files, git
from ..project.project import INBOX, TRANSCRIPT, UNTRACKED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..project.project import Project
    from ..session.hook import Hook

    #: The size and the time of each file under a folder.
    Listing = dict[str, tuple[int, int]]

FOLDER = "_raw"
_TRANSCRIPT, _INBOX = os.path.basename(TRANSCRIPT), os.path.basename(INBOX)
#: Beside the transcript, these quote messages. With `transcript: off`, none has a second copy.
_LOGS = ("episodes.jsonl", _INBOX, "instructions.jsonl")
#: git deletes single files too, so these come back. To erase one, the user empties it.
_IRREPLACEABLE = (_TRANSCRIPT, "personal.md", _INBOX)
#: Messages wait here only until the transcript's lock is free.
_NOT_KEPT = "waiting"
_MARK = ".kept-"
#: Since this file was written, no `git stash --all` has swept the checkout.
_NOT_STASHED = ".cache/not-stashed"
#: Derived files that quote messages, and that `forget` cannot reach in a stash or a stray folder.
_QUOTING = ("decision_tree*.txt", "decision_tree_history/*", "report.html", ".cache/*.db")
#: A file has only grown if this many bytes before its former end are as they were.
_TAIL = 1 << 14
#: Seconds to wait for the lock. The next event does what a hook had to leave.
_HOOK_WAIT = 0.1


def mind(hook: Hook) -> None:
    """The step: before others read the folder, and again after they have written to it."""
    if hook.event.kind == "after_tool" and not (hook.event.command or hook.event.from_user):
        return
    if news := settle(hook.project, _HOOK_WAIT):
        hook.reply.tell_user(news)


def copy_folder(project: Project) -> str:
    """Where the second copy is; "" outside git."""
    if not project.checkout:
        return ""
    return os.path.normpath(f"{project.checkout.store}/private/{project.prefix}{FOLDER}")


def settle(project: Project, wait: float = 5) -> str:
    """Put back what git has taken, and copy what is new. Return what the user should hear."""
    if not project.checkout:
        return ""
    folder, copy = project.shared(FOLDER), copy_folder(project)
    here = _listing(folder)
    is_marked = bool(_marks(here))
    strays = _strays(project, is_marked)
    may_be_stashed = project.checkout.may_have_a_stash() and not (
        is_marked and os.path.exists(project.path(_NOT_STASHED))
    )
    if not (strays or may_be_stashed) and _to_keep(project, here) == _listing(copy):
        return ""
    with files.Locked(project.shared(f"{FOLDER}/.lock"), wait):
        news = _unstash(project, project.checkout) if may_be_stashed else []
        here, kept = _listing(folder), _listing(copy)
        is_the_same_folder = bool(_marks(kept)) and _marks(here) == _marks(kept)
        if strays or not is_the_same_folder:
            for place in (folder, *strays):
                _clear_if_outdated(place, copy)
            news += _put_back(project, _listing(folder), kept)
            news += [_take_in(project, stray) for stray in strays]
            project.reload()
            here = _listing(folder)
        elif deleted := [
            n for n in _IRREPLACEABLE if n in _to_keep(project, kept) and n not in here
        ]:
            news += _restore(project, deleted)
            project.reload()
            here = _listing(folder)
        if _update_copy(project, _to_keep(project, here), kept) or not is_the_same_folder:
            _renew_mark(project)
    return " ".join(news)


def discard_copy(project: Project) -> None:
    """At an uninstall: leave everything in the folder, and nothing among git's files."""
    import shutil

    settle(project)
    if project.checkout and os.path.isdir(copy_folder(project)):
        for name in _marks(_listing(copy_folder(project))):
            files.remove(project.shared(f"{FOLDER}/{name}"))
        shutil.rmtree(copy_folder(project))
        if not _listing(f"{project.checkout.store}/private"):
            shutil.rmtree(project.checkout.store)


def stashes(project: Project) -> list[str]:
    """The stashes that hold a transcript, as `git stash --all` makes them."""
    names = git.ask(project.root, "stash", "list", "--format=%gd").split()
    path = f"{project.prefix}{project.memory_dir}/{TRANSCRIPT}"
    # A stash's third parent has the files that were not tracked.
    asked = "".join(f"{name}^3:{path}\n" for name in names)
    answers = git.ask(project.root, "cat-file", "--batch-check", stdin=asked).splitlines()
    return [name for name, answer in zip(names, answers) if not answer.endswith("missing")]


def _unstash(project: Project, checkout: git.Checkout) -> list[str]:
    """Move our files out of the newest stash. Where that fails, say how to pop it all the same."""
    files.write(project.path(_NOT_STASHED), "")
    was_swept = not _marks(_listing(project.shared(FOLDER)))
    try:
        news = _move_out_of_stash(project, checkout)
    except git.GitError:
        project.log_error("moving files out of a stash")
        news = []
    if was_swept and not news and (held := stashes(project)):
        news.append(
            f"{held[0]} holds Throughline's ignored files, and git will not pop it over newer "
            f'ones. When it is the newest stash, run `git clean -fdX "{project.memory_dir}" '
            f"{VENDORED} && git stash pop`. Your private files come back afterwards."
        )
    return news


def _move_out_of_stash(project: Project, checkout: git.Checkout) -> list[str]:
    stash = git.Stash(checkout.top)
    memory = f"{project.prefix}{project.memory_dir}/"
    private = f"{memory}{FOLDER}/"
    ours = [path for path in stash.untracked() if _is_ours(path, memory, project.prefix)]
    names = [path.removeprefix(private) for path in ours if path.startswith(private)]
    # All worktrees share the stashes. Those of the others hold nothing private, only derived files.
    if not any(name.startswith((_MARK, *_IRREPLACEABLE, "handoffs/")) for name in names):
        names = []
    # Under an older mark they may quote what has been forgotten, or be all there is of a message.
    if not ours or (names and _marks(_listing(copy_folder(project))).keys().isdisjoint(names)):
        return []
    news = []
    for path, data in stash.read([private + name for name in names]).items():
        name = path.removeprefix(private)
        # To replace a lock's file would let a second process take the lock.
        if not name.endswith(".lock"):
            news += _merge(project, name, _read(project.shared(f"{FOLDER}/{name}")), data)
    stash.move_out(ours, checkout.main if names else checkout.top)
    project.reload()
    moved = (
        "Throughline moved its own ignored files out of your newest stash, as git could not pop "
        "it otherwise. Your files are still in it."
    )
    return [moved, *news]


def _is_ours(path: str, memory: str, prefix: str) -> bool:
    """Whether the hooks write this ignored file. `path` and `memory` start at git's top."""
    from fnmatch import fnmatchcase

    if path.startswith(memory):
        first, slash, _ = path.removeprefix(memory).partition("/")
        return any(fnmatchcase(first + slash, pattern) for pattern in UNTRACKED)
    return path.startswith(f"{prefix}{VENDORED}/") and "/__pycache__/" in path


def _listing(folder: str, below: str = "") -> Listing:
    """Links are left out, and so are hidden files, such as locks and drafts, but for marks."""
    found: Listing = {}
    try:
        entries = list(os.scandir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return found
    for entry in entries:
        name = entry.name
        if name == _NOT_KEPT or (name.startswith(".") and not name.startswith(_MARK)):
            continue
        if entry.is_dir(follow_symlinks=False):
            found.update(_listing(entry.path, f"{below}{name}/"))
        elif entry.is_file(follow_symlinks=False):
            try:
                info = entry.stat()
            except FileNotFoundError:
                continue
            found[below + name] = (info.st_size, info.st_mtime_ns)
    return found


def _marks(listing: Listing) -> Listing:
    return {name: state for name, state in listing.items() if name.startswith(_MARK)}


def _to_keep(project: Project, here: Listing) -> Listing:
    if project.keeps_transcript:
        return here
    return {name: state for name, state in here.items() if name not in (_TRANSCRIPT, *_LOGS)}


def _strays(project: Project, is_marked: bool) -> list[str]:
    """Private folders that nothing reads any more: of a former memory folder, or a worktree's."""
    checkout, found = project.checkout, []
    if not checkout:
        return []
    if checkout.has_stand_in and project.root != project.main_root:
        if os.path.exists(project.path(TRANSCRIPT)):
            found.append(project.path(FOLDER))
    if is_marked:
        return found
    # This file has listed each memory folder that the clone has had.
    start, end = f"/{project.prefix}", f"/{FOLDER}/"
    for line in dict.fromkeys(files.read_text(f"{checkout.common}/info/exclude").split("\n")):
        if line.startswith(start) and line.endswith(end):
            memory = line[len(start) : -len(end)].replace("\\", "")
            if _is_former_memory(project, memory):
                found.append(f"{project.main_root}/{memory}/{FOLDER}")
    return found


def _is_former_memory(project: Project, memory: str) -> bool:
    root = project.main_root
    folder = f"{root}/{memory}/{FOLDER}"
    if memory == project.memory_dir or not files.within(os.path.realpath(root), folder):
        return False
    listing, own = _listing(folder), project.shared(FOLDER)
    if not listing or os.path.islink(folder):
        return False
    if os.path.exists(own) and os.path.samefile(own, folder):
        return False
    # Another project, in a subfolder of this one, has lines there too.
    parts = memory.split("/")
    above = ["/".join([root, *parts[:depth], VENDORED]) for depth in range(1, len(parts))]
    return not any(map(os.path.isdir, above))


def _clear_if_outdated(folder: str, copy: str) -> None:
    """A folder with an older mark may quote what has been forgotten since. The copy does not."""
    from .transcript import FORGOTTEN

    has_old_mark = _marks(_listing(folder)).keys() - _marks(_listing(copy)).keys()
    if has_old_mark and FORGOTTEN.encode() in _read(f"{copy}/{_TRANSCRIPT}"):
        for name in _LOGS:
            files.remove(f"{folder}/{name}")
            if os.path.exists(f"{copy}/{name}"):
                _copy(f"{copy}/{name}", f"{folder}/{name}")
        _remove_what_quotes_messages(os.path.dirname(folder))


def _put_back(project: Project, here: Listing, kept: Listing) -> list[str]:
    """Bring the copy's files into a folder that is not the one which it was made of."""
    copy = copy_folder(project)
    # The folder ignores itself, whatever becomes of the other ignore files.
    files.write(project.shared(f"{FOLDER}/.gitignore"), "*\n")
    # It was stashed and popped, or copied, and the copy has at most grown meanwhile.
    came_back_whole = bool(kept) and _marks(here).keys() == _marks(kept).keys()
    absent = sorted(kept.keys() - here.keys() - _marks(kept).keys())
    missing = [name for name in absent if name in _IRREPLACEABLE or not came_back_whole]
    news = _restore(project, missing) if missing else []
    for name in (kept.keys() & here.keys()) - _marks(kept).keys():
        if here[name] != kept[name]:
            trusted, found = _read(f"{copy}/{name}"), _read(project.shared(f"{FOLDER}/{name}"))
            if not came_back_whole or trusted.startswith(found):
                news += _merge(project, name, trusted, found)

    for name in _marks(here).keys() - _marks(kept).keys():
        files.remove(project.shared(f"{FOLDER}/{name}"))
    for name in _marks(kept):
        _copy(f"{copy}/{name}", project.shared(f"{FOLDER}/{name}"))
    return news


def _restore(project: Project, names: list[str]) -> list[str]:
    copy = copy_folder(project)
    for name in names:
        _copy(f"{copy}/{name}", project.shared(f"{FOLDER}/{name}"))
    return [
        f"Throughline put back your private files in {project.memory_dir}/{FOLDER}/ from "
        f"their copy in {copy}. To erase one, delete it in both folders."
    ]


def _take_in(project: Project, stray: str) -> str:
    """Move a stray folder's files into the one that is read."""
    import shutil

    news, listing = [], _listing(stray)
    for name in listing.keys() - _marks(listing).keys():
        trusted = _read(project.shared(f"{FOLDER}/{name}"))
        news += _merge(project, name, trusted, _read(f"{stray}/{name}"))
    shutil.rmtree(stray, ignore_errors=True)
    _remove_what_quotes_messages(os.path.dirname(stray))
    moved = f"Throughline moved your private files from {stray} to {project.shared(FOLDER)}."
    return " ".join([moved, *news])


def _merge(project: Project, name: str, trusted: bytes, found: bytes) -> list[str]:
    """Write one file from two versions, and lose nothing of either but what was forgotten."""
    from .transcript import merged

    path, news = project.shared(f"{FOLDER}/{name}"), []
    if found.startswith(trusted):
        trusted = found
    elif name == _TRANSCRIPT and not trusted.startswith(found):
        trusted = merged(trusted, found)
    # Another version of a log may still quote what has been forgotten.
    elif not (trusted.startswith(found) or name in _LOGS):
        aside = f"{path}.{os.urandom(2).hex()}.other"
        _write(aside, found)
        news.append(f"There were two versions of {name}: the other is {aside}.")
    _write(path, trusted)
    return news


def _remove_what_quotes_messages(memory: str) -> None:
    import glob

    for pattern in _QUOTING:
        for path in glob.glob(f"{glob.escape(memory)}/{pattern}"):
            if os.path.isfile(path) and files.within(os.path.realpath(memory), path):
                files.remove(path)


def _update_copy(project: Project, here: Listing, kept: Listing) -> bool:
    """Return whether the copy has changed other than by growing."""
    copy, is_rewritten = copy_folder(project), False
    for name, state in here.items():
        if name.startswith(_MARK) or state == kept.get(name):
            continue
        source, target = project.shared(f"{FOLDER}/{name}"), f"{copy}/{name}"
        if name in kept and kept[name][0] < state[0] and _extend(source, target, state):
            continue
        if name == _TRANSCRIPT and name in kept:
            _mend_transcript(source, target)
        _copy(source, target)
        is_rewritten = True
    for name in kept.keys() - here.keys() - _marks(kept).keys():
        files.remove(f"{copy}/{name}")
        is_rewritten = True
    return is_rewritten


def _extend(source: str, target: str, state: tuple[int, int]) -> bool:
    """Add to the copy what the file has gained, unless its earlier part has changed too."""
    size, time = state
    with open(target, "rb") as old, open(source, "rb") as new:
        start = max(0, old.seek(0, os.SEEK_END) - _TAIL)
        old.seek(start)
        new.seek(start)
        tail, rest = old.read(), new.read(size - start)
    if not rest.startswith(tail):
        return False
    files.append(target, rest[len(tail) :])
    os.utime(target, ns=(time, time))
    return True


def _mend_transcript(transcript: str, copy: str) -> None:
    """It may have been overwritten with an older one, from a backup or a commit that tracks it."""
    from .transcript import merged, without_forgotten

    found = _read(transcript)
    states = git.ask(os.path.dirname(transcript), "ls-files", "-tcm", "--", _TRANSCRIPT)
    is_as_committed = states == f"H {_TRANSCRIPT}"
    mended = (
        merged(_read(copy), found) if is_as_committed else without_forgotten(found, _read(copy))
    )
    if mended != found:
        _write(transcript, mended)


def _renew_mark(project: Project) -> None:
    folder, copy = project.shared(FOLDER), copy_folder(project)
    old = [f"{place}/{name}" for place in (copy, folder) for name in _marks(_listing(place))]
    name = _MARK + os.urandom(4).hex()
    _write(f"{copy}/{name}", b"")
    _copy(f"{copy}/{name}", f"{folder}/{name}")
    for path in old:
        files.remove(path)
    if project.checkout:
        project.checkout.keep_stand_in()
        # markdownlint-cli2 looks for Markdown even in git's folder.
        files.write(f"{project.checkout.store}/private/.markdownlint.yaml", "default: false\n")


def _read(path: str) -> bytes:
    if not os.path.isfile(path):
        return b""
    with open(path, "rb") as file:
        return file.read()


def _write(path: str, data: bytes) -> None:
    files.write(path, data)
    os.chmod(path, 0o600)


def _copy(source: str, target: str) -> None:
    """With the file's time, by which the two are later seen to be the same."""
    time = os.stat(source).st_mtime_ns
    _write(target, _read(source))
    os.utime(target, ns=(time, time))
