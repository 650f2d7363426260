"""git: where a folder stands in its clone, and the one way in which git is run."""

from __future__ import annotations

import os
import sys

from . import Refusal, files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

#: What HEAD names where the refs are in a reftable, which only git can read.
_REFTABLE_HEAD = ".invalid"
_SUBMODULE = "160000"
#: The tag that `ls-files -v` gives an ordinary file.
_WATCHED = "H"
_CHUNK = 1 << 16
#: How git says that a commit or a path does not exist. That is an answer, and no failure.
_NO_SUCH_THING = (
    "unknown revision",
    "bad revision",
    "bad object",
    "valid object name",
    "valid commit name",
    "invalid revision range",
    "unable to resolve revision",
    "does not have any commits",
    "does not exist",
    "but not in",
    "not a tree object",
    "outside repository",
    "beyond a symbolic link",
    "is in submodule",
    "expected commit type",
    "did not match any file",
)

#: Why `ask` has had to answer "" in this process. The user is told, and no result is cached.
failures: list[str] = []


class Checkout:
    """One working tree: `top` is its root, `common` the git folder that all worktrees share."""

    def __init__(self, top: str) -> None:
        self.top = self.main = top
        self.git_dir, self.common = _git_folders(top)
        #: Our own folder among git's, which no commit, `git clean` or `git stash` reaches.
        self.store = os.path.join(self.common, "throughline")
        #: A bare clone or a submodule has no main checkout, so one worktree stands in for it.
        self.has_stand_in = os.path.basename(self.common) != ".git" or (
            self.common == self.git_dir != os.path.join(top, ".git")
        )
        if self.has_stand_in:
            self.main = self._stand_in() or top
        else:
            self.main = os.path.dirname(self.common)

    def _stand_in(self) -> str:
        top = files.read_text(f"{self.store}/main")
        if not top or not os.path.isfile(f"{top}/.git"):
            return ""
        is_of_this_clone = os.path.realpath(_git_folders(top)[1]) == os.path.realpath(self.common)
        return top if is_of_this_clone else ""

    def keep_stand_in(self) -> None:
        """Have `main` stay the same for all worktrees, for as long as it exists."""
        if self.has_stand_in and not self._stand_in():
            files.write(f"{self.store}/main", self.main)

    def branch(self) -> str:
        """The branch that is checked out; "" if HEAD is detached."""
        name = files.read_text(f"{self.git_dir}/HEAD").strip().partition("refs/heads/")[2]
        if name == _REFTABLE_HEAD:
            return ask(self.top, "symbolic-ref", "--quiet", "HEAD").removeprefix("refs/heads/")
        return name

    def head_files(self) -> list[str]:
        """Files of which one changes whenever HEAD moves. They need not exist."""
        return [f"{self.git_dir}/{name}" for name in ("HEAD", "logs/HEAD", "reftable/tables.list")]

    def head_log(self) -> str:
        """The path of a file that gains a line "OLD NEW...<tab>WHAT" with each move of HEAD.

        A reftable has no such file, so git's log is written out again when the table has changed.
        """
        tables = f"{self.git_dir}/reftable/tables.list"
        if not os.path.exists(tables):
            return f"{self.git_dir}/logs/HEAD"
        log = f"{self.git_dir}/throughline-head.log"
        state = str(files.state_of([tables]))
        if files.read_text(f"{log}.state") != state:
            listing = ("--walk-reflogs", "--no-show-signature", "--format=%H%x09%gs", "HEAD", "--")
            lines, old = [], "0"
            for move in reversed(ask(self.top, "log", *listing).splitlines()):
                lines.append(f"{old} {move}\n")
                old = move.partition("\t")[0]
            if not failures and os.access(self.git_dir, os.W_OK):
                files.write(log, "".join(lines))
                files.write(f"{log}.state", state)
        return log

    def may_have_a_stash(self) -> bool:
        """False where that is sure without starting git."""
        return any(os.path.exists(f"{self.common}/{n}") for n in ("logs/refs/stash", "reftable"))

    def worktrees(self) -> list[str]:
        """The roots of all the clone's working trees that still exist."""
        folder = os.path.join(self.common, "worktrees")
        tops = [self.main, self.top]
        for name in files.names(folder):
            pointer = files.read_text(os.path.join(folder, name, "gitdir"))
            if pointer:
                tops.append(os.path.dirname(_follow(os.path.join(folder, name), pointer)))
        return [top for top in dict.fromkeys(tops) if os.path.isdir(top)]


def _git_folders(top: str) -> tuple[str, str]:
    """A working tree's own git folder, and the one that it shares."""
    entry = os.path.join(top, ".git")
    if not os.path.isfile(entry):
        return entry, entry
    own = _follow(top, files.read_text(entry).removeprefix("gitdir:"))
    return own, _follow(own, files.read_text(f"{own}/commondir"))


def _follow(folder: str, pointer: str) -> str:
    return os.path.normpath(os.path.join(folder, pointer.strip()))


def find_checkout(folder: str) -> Checkout | None:
    while not os.path.exists(os.path.join(folder, ".git")):
        folder, below = os.path.split(folder)
        if not below:
            return None
    return Checkout(folder)


class GitError(Refusal):
    """git is missing, or has failed."""


class GitSaidNo(GitError):
    """git works, and its answer is no: nothing matches, or there is no such thing."""


def git(cwd: str, *args: str, stdin: str = "", env: dict[str, str] | None = None) -> str:
    """What git printed, unstripped. Bytes that are not UTF-8 survive a round trip."""
    command = ["git", "-C", cwd, "-c", "core.quotepath=off", "-c", "core.fsmonitor=false", *args]
    environment = {**_inherited(cwd), "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C", **(env or {})}
    start = _run if sys.platform == "win32" else _spawn
    try:
        code, output, errors = start(command, environment, stdin.encode("utf-8", "surrogateescape"))
    except FileNotFoundError:
        raise GitError("git is not installed, or not on PATH") from None
    except OSError as error:
        raise GitError(f"git cannot be started: {error.strerror}") from None
    if code:
        raise _error(cwd, code, errors.decode("utf-8", "replace").strip())
    return output.decode("utf-8", "surrogateescape")


def _inherited(cwd: str) -> dict[str, str]:
    """The environment. In a commit hook it would send git to the wrong folder or index."""
    env = {key: text for key, text in os.environ.items() if key not in ("GIT_DIR", "GIT_WORK_TREE")}
    if "GIT_INDEX_FILE" in env and (checkout := find_checkout(cwd)):
        index = os.path.join(checkout.top, env["GIT_INDEX_FILE"])
        if not files.within(os.path.realpath(checkout.git_dir), index):
            del env["GIT_INDEX_FILE"]
    return env


def _error(cwd: str, code: int, said: str) -> GitError:
    if "safe.directory" in said:
        checkout = find_checkout(cwd)
        remedy = f'git config --global --add safe.directory "{checkout.top if checkout else cwd}"'
        return GitError(
            f"git refuses this repository, as another user owns it. If you trust it, run `{remedy}`"
        )
    if "git diff --no-index" in said:
        # This is all that `git diff` says of a repository that it cannot open. Others say why.
        git(cwd, "rev-parse", "--git-dir")
    # A plain no is exit code 1 and no complaint. A git that cannot start may also exit with 1.
    complaints = [line for line in said.splitlines() if not line.startswith(("warning:", "hint:"))]
    is_missing = any(words in said.lower() for words in _NO_SUCH_THING)
    if (code == 1 and not complaints) or (is_missing and "bad object HEAD" not in said):
        return GitSaidNo(said)
    return GitError(f"git failed: {said or f'exit code {code}'}")


def _run(command: list[str], env: dict[str, str], given: bytes) -> tuple[int, bytes, bytes]:
    import subprocess

    done = subprocess.run(command, input=given, capture_output=True, env=env, check=False)
    return done.returncode, done.stdout, done.stderr


def _spawn(command: list[str], env: dict[str, str], given: bytes) -> tuple[int, bytes, bytes]:
    """As `_run`. Importing `subprocess` takes longer than most git commands do."""
    source, output, errors = os.pipe(), os.pipe(), os.pipe()
    gits_ends = (source[0], output[1], errors[1])
    actions = [(os.POSIX_SPAWN_DUP2, pipe, number) for number, pipe in enumerate(gits_ends)]
    try:
        child = os.posix_spawnp("git", command, env, file_actions=actions)
    except OSError:
        for pipe in (source[1], output[0], errors[0]):
            os.close(pipe)
        raise
    finally:
        for pipe in gits_ends:
            os.close(pipe)
    printed = _exchange(source[1], given, [output[0], errors[0]])
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), printed[0], printed[1]


def _exchange(source: int, given: bytes, outputs: list[int]) -> list[bytes]:
    """Write to one pipe, read the others, and close all. git would wait on any that was left."""
    import select

    chunks: dict[int, list[bytes]] = {pipe: [] for pipe in outputs}
    reading, writing, unsent = list(outputs), [source], memoryview(given)
    os.set_blocking(source, False)
    while reading or writing:
        readable, writable, _ = select.select(reading, writing, [])
        if writable:
            try:
                unsent = unsent[os.write(source, unsent[:_CHUNK]) :]
            except BrokenPipeError:
                # git has ended early, and its exit code tells why.
                unsent = unsent[:0]
            if not unsent:
                os.close(writing.pop())
        for pipe in readable:
            chunks[pipe].append(os.read(pipe, _CHUNK))
            if not chunks[pipe][-1]:
                reading.remove(pipe)
                os.close(pipe)
    return [b"".join(chunks[pipe]) for pipe in outputs]


def ask(cwd: str, *args: str, stdin: str = "") -> str:
    """git's answer, stripped, or "" if it has none. A failure is noted in `failures`.

    Where "" would be taken for "nothing has changed", call `git`, which raises.
    """
    try:
        return git(cwd, *args, stdin=stdin).strip()
    except GitSaidNo:
        return ""
    except GitError as error:
        if find_checkout(cwd):
            failures.append(str(error))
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
    if not names:
        return {}
    output = git(cwd, "cat-file", "--batch", stdin="".join(f"{name}\n" for name in names))
    # Each answer is a line "ID TYPE SIZE" and that many bytes, or a line that ends in "missing".
    data, at, found = output.encode("utf-8", "surrogateescape"), 0, {}
    for name in names:
        start = data.index(b"\n", at) + 1
        header = data[at:start].split()
        at = start
        if header[-1].isdigit():
            end = start + int(header[-1])
            at = end + 1
            if header[-2] == b"blob":
                found[name] = data[start:end].decode("utf-8", "surrogateescape")
    return found


class Stash:
    """The newest stash. Its third parent, if it has one, holds the files that were not tracked."""

    def __init__(self, top: str) -> None:
        self._top = top
        self._id = commit(top, "refs/stash")
        self._untracked = self._id and commit(top, f"{self._id}^3")

    def untracked(self) -> list[str]:
        if not self._untracked:
            return []
        return rows(self._top, "ls-tree", "-r", "-z", "--name-only", self._untracked)

    def read(self, paths: list[str]) -> dict[str, bytes]:
        texts = texts_at(self._top, self._untracked, paths)
        return {path: text.encode("utf-8", "surrogateescape") for path, text in texts.items()}

    def move_out(self, paths: list[str], top: str) -> None:
        """Write those of these untracked files that `top` lacks, and take all out of the stash."""
        import tempfile

        absent = "".join(f"{path}\0" for path in paths if not os.path.lexists(f"{top}/{path}"))
        with tempfile.TemporaryDirectory() as folder:
            env = {"GIT_INDEX_FILE": os.path.join(folder, "index")}
            plainly = ("-c", "core.autocrlf=false", "-c", "core.splitIndex=false")
            git(top, *plainly, "read-tree", self._untracked, env=env)
            git(top, *plainly, "checkout-index", "-f", "-z", "--stdin", stdin=absent, env=env)
            removal = ("update-index", "--force-remove", "-z", "--stdin")
            git(top, *plainly, *removal, stdin="\0".join([*paths, ""]), env=env)
            tree = git(top, *plainly, "write-tree", env=env).strip()
        old_tree = git(top, "rev-parse", f"{self._untracked}^{{tree}}").strip()
        untracked = self._rewritten(self._untracked, old_tree, tree)
        self._replace_with(self._rewritten(self._id, self._untracked, untracked))

    def _rewritten(self, original: str, old_id: str, new_id: str) -> str:
        """A commit that differs from `original` only in its tree or in one parent."""
        text = git(self._top, "cat-file", "commit", original).replace(old_id, new_id, 1)
        return git(self._top, "hash-object", "-t", "commit", "-w", "--stdin", stdin=text).strip()

    def _replace_with(self, new: str) -> None:
        """The new one is stored before the old one is dropped, so a kill leaves both."""
        title = git(self._top, "stash", "list", "-1", "--no-show-signature", "--format=%gs").strip()
        git(self._top, "update-ref", "-m", title, "refs/stash", new, self._id)
        if commit(self._top, "stash@{1}") == self._id:
            git(self._top, "stash", "drop", "--quiet", "stash@{1}")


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
    by_submodule: dict[str, list[str]] = {}
    for path in paths:
        if path not in found and (folder := _submodule_of(root, path)):
            by_submodule.setdefault(folder, []).append(path.removeprefix(f"{folder}/"))
    for folder, inner in by_submodule.items():
        pinned = ask(root, "rev-parse", "--verify", "--quiet", start + folder) or "HEAD"
        for path, text in texts_at(f"{root}/{folder}", pinned, inner).items():
            found[f"{folder}/{path}"] = text
    return found


def file_ids(root: str, wanted: Callable[[str], bool]) -> dict[str, str]:
    """The object id of each wanted file under `root`, as it is on disk.

    A submodule has the id of its commit, and those of its files that differ from that are listed.
    """
    ids, submodules, unwatched = {}, [], []
    # git's index already has the ids of the files that have not changed.
    for row in rows(root, "ls-files", "--stage", "-v", "-z"):
        entry, _, path = row.partition("\t")
        if wanted(path):
            tag, mode, ids[path], _ = entry.split()
            # After `--assume-unchanged` or `--skip-worktree`, git does not look at the file.
            if tag != _WATCHED and not os.path.islink(f"{root}/{path}"):
                unwatched.append(path)
            if mode == _SUBMODULE and _is_submodule(root, path):
                submodules.append(path)
    differing = rows(root, "ls-files", "--modified", "--others", "--exclude-standard", "-z")
    for path in differing:
        if not os.path.lexists(f"{root}/{path}"):
            ids.pop(path, None)
    for folder in submodules:
        ids[folder] = commit(f"{root}/{folder}", "HEAD")
        inner = [f"{folder}/{path}" for path in uncommitted(f"{root}/{folder}")]
        ids.update((path, "gone") for path in inner if wanted(path))
        differing += inner
    differing += unwatched
    # git takes the paths one to a line, so a name with a line break cannot be given.
    changed = [
        p for p in differing if wanted(p) and p.isprintable() and os.path.isfile(f"{root}/{p}")
    ]
    if changed:
        lines = "".join(f"{root}/{path}\n" for path in changed)
        ids.update(zip(changed, git(root, "hash-object", "--stdin-paths", stdin=lines).split()))
    return ids


def _is_submodule(root: str, folder: str) -> bool:
    return os.path.lexists(f"{root}/{folder}/.git") and not os.path.islink(f"{root}/{folder}")


def _submodule_of(root: str, path: str) -> str:
    """The outermost submodule that holds a path, or ""."""
    parts = path.split("/")
    folders = ("/".join(parts[:depth]) for depth in range(1, len(parts)))
    return next((folder for folder in folders if _is_submodule(root, folder)), "")
