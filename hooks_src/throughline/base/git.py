"""The one way in which git is run, and the questions that several parts put to it.

"No" and "git is broken" are never confused: `ask` answers "" for the first and raises `GitError`
for the second. `checkout.py` has what can be known without starting git.
"""

from __future__ import annotations

import io
import os

from . import Refusal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

#: The mode of a submodule's entry in a tree or an index.
SUBMODULE = "160000"
#: How git says that a commit or a path does not exist. That is an answer, and no failure.
_NO_SUCH_THING = (
    "unknown revision|bad revision|bad object(?! head)|valid (object|commit) name|revision range"
    "|resolve revision|not have any commits|does not exist|but not in|not a tree object"
    "|outside repository|beyond a symbolic link|is in submodule|expected commit type"
    "|did not match any file"
)


class GitError(Refusal):
    """git is missing, or has failed."""


class GitSaidNo(GitError):
    """git works, and its answer is no: nothing matches, or there is no such thing."""


def git(cwd: str, *args: str, stdin: str = "", env: dict[str, str] | None = None) -> str:
    """What git printed, unstripped. Bytes that are not UTF-8 survive a round trip."""
    # Most hooks never start git, and this import takes longer than most git commands do.
    import subprocess

    command = ["git", "-C", cwd, "-c", "core.quotepath=off", "-c", "core.fsmonitor=false", *args]
    env = {**_inherited(cwd), "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C", **(env or {})}
    given = stdin.encode("utf-8", "surrogateescape")
    try:
        done = subprocess.run(command, input=given, capture_output=True, env=env, check=False)
    except FileNotFoundError:
        raise GitError("git is not installed, or not on PATH") from None
    except OSError as error:
        raise GitError(f"git cannot be started: {error.strerror}") from None
    if done.returncode:
        raise _error(cwd, done.returncode, done.stderr.decode("utf-8", "replace").strip())
    return done.stdout.decode("utf-8", "surrogateescape")


def ask(cwd: str, *args: str, stdin: str = "") -> str:
    """git's answer, stripped; "" if that is no, or outside a repository. A failure is raised."""
    try:
        return git(cwd, *args, stdin=stdin).strip() if _top(cwd) else ""
    except GitSaidNo:
        return ""


def rows(cwd: str, *args: str, env: dict[str, str] | None = None) -> list[str]:
    """What a command that was given `-z` printed."""
    return [row for row in git(cwd, *args, env=env).split("\0") if row]


def head(cwd: str) -> str:
    return ask(cwd, "rev-parse", "--short", "--verify", "--quiet", "HEAD")


def commit(cwd: str, name: str) -> str:
    """The full id of the commit that `name` means, or ""."""
    return ask(cwd, "rev-parse", "--verify", "--quiet", f"{name}^{{commit}}")


def blobs(cwd: str, names: list[str]) -> dict[str, str]:
    """The text of each blob that exists, from one git process. A name is as in `HEAD:./a.py`."""
    names = [name for name in dict.fromkeys(names) if "\n" not in name]
    output = git(cwd, "cat-file", "--batch", stdin="\n".join([*names, ""])) if names else ""
    answers, found = io.BytesIO(output.encode("utf-8", "surrogateescape")), {}
    for name in names:
        # Each answer is a line "ID TYPE SIZE" and that many bytes, or a line "NAME missing".
        *_, kind, size = answers.readline().split()
        content = answers.read(int(size) + 1) if size.isdigit() else b""
        if content and kind == b"blob":
            found[name] = content[:-1].decode("utf-8", "surrogateescape")
    return found


def uncommitted(root: str, prefix: str = "") -> list[str]:
    """The files under `root` that differ from HEAD or are new, those in submodules included.

    `prefix` is the path of `root` in its repository: "" or "sub/folder/".
    """
    options = ("--porcelain", "-z", "-uall", "--no-renames", "--ignore-submodules=none")
    found = []
    for row in rows(root, "status", *options, "--", "."):
        # A row is two letters, a space, and the path from the top of the repository.
        path = row[3:].removeprefix(prefix)
        found.append(path)
        if not row.startswith("??") and _is_submodule(root, path):
            found += [f"{path}/{inner}" for inner in uncommitted(f"{root}/{path}")]
    return found


def texts_at(root: str, revision: str, paths: list[str]) -> dict[str, str]:
    """The text of each of these files under `root` that a commit has, or its submodules have."""
    start = f"{revision}:./"
    texts = blobs(root, [start + path for path in paths])
    found = {name.removeprefix(start): text for name, text in texts.items()}
    for folder in {_submodule_of(root, path) for path in paths if path not in found} - {""}:
        pinned = ask(root, "rev-parse", "--verify", "--quiet", start + folder) or "HEAD"
        inner = [path.removeprefix(f"{folder}/") for path in paths if path.startswith(f"{folder}/")]
        for path, text in texts_at(f"{root}/{folder}", pinned, inner).items():
            found[f"{folder}/{path}"] = text
    return found


def file_ids(root: str, wanted: Callable[[str], bool]) -> dict[str, str]:
    """The object id of each wanted file under `root`, as it is on disk.

    A submodule has the id of its commit, and those of its files that differ from that are listed.
    """
    differing = rows(root, "ls-files", "--modified", "--others", "--exclude-standard", "-z")
    gone = {path for path in differing if not os.path.lexists(f"{root}/{path}")}
    ids = {}
    # git's index already has the ids of the files that have not changed.
    for row in rows(root, "ls-files", "--stage", "-v", "-z"):
        entry, _, path = row.partition("\t")
        if path in gone or not wanted(path):
            continue
        tag, mode, ids[path], _ = entry.split()
        if mode == SUBMODULE and _is_submodule(root, path):
            ids[path] = commit(f"{root}/{path}", "HEAD")
            inner = [f"{path}/{name}" for name in uncommitted(f"{root}/{path}")]
            ids.update(dict.fromkeys(filter(wanted, inner), "gone"))
            differing += inner
        elif tag != "H" and not os.path.islink(f"{root}/{path}"):
            # After `--assume-unchanged` or `--skip-worktree`, git does not look at the file.
            differing.append(path)
    # git takes the paths one to a line, so a name with a line break cannot be given.
    nameable = [path for path in differing if wanted(path) and path.isprintable()]
    if changed := [path for path in nameable if os.path.isfile(f"{root}/{path}")]:
        lines = "".join(f"{root}/{path}\n" for path in changed)
        ids.update(zip(changed, git(root, "hash-object", "--stdin-paths", stdin=lines).split()))
    return ids


def _top(folder: str) -> str:
    """The root of the working tree that holds a folder, or ""."""
    if os.path.exists(os.path.join(folder, ".git")):
        return os.path.realpath(folder)
    return _top(os.path.dirname(folder)) if os.path.basename(folder) else ""


def _inherited(cwd: str) -> dict[str, str]:
    """The environment. In a commit hook it would send git to the wrong folder or index."""
    env = {key: text for key, text in os.environ.items() if key not in ("GIT_DIR", "GIT_WORK_TREE")}
    if "GIT_INDEX_FILE" in env and _top(cwd) != _top(os.getcwd()):
        del env["GIT_INDEX_FILE"]
    return env


def _error(cwd: str, code: int, said: str) -> GitError:
    import re

    if "safe.directory" in said:
        remedy = f'If you trust it, run `git config --global --add safe.directory "{_top(cwd)}"`'
        return GitError(f"git refuses this repository, as another user owns it. {remedy}")
    if "git diff --no-index" in said:
        # This is all that `git diff` says of a repository that it cannot open. Others say why.
        git(cwd, "rev-parse", "--git-dir")
    # A plain no is exit code 1 and no complaint. A git that cannot start may also exit with 1.
    complains = any(not line.startswith(("warning:", "hint:")) for line in said.splitlines())
    if (code == 1 and not complains) or re.search(_NO_SUCH_THING, said.lower()):
        return GitSaidNo(said)
    return GitError(f"git failed: {said or f'exit code {code}'}")


def _is_submodule(root: str, folder: str) -> bool:
    return os.path.lexists(f"{root}/{folder}/.git") and not os.path.islink(f"{root}/{folder}")


def _submodule_of(root: str, path: str) -> str:
    """The outermost submodule that holds a path, or ""."""
    parts = path.split("/")
    folders = ("/".join(parts[:depth]) for depth in range(1, len(parts)))
    return next((folder for folder in folders if _is_submodule(root, folder)), "")
