"""The work in progress as a commit under a ref of our own, and what has changed since."""

from __future__ import annotations

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from ..base import Refusal
from ..base.checkout import Checkout
from ..base.git import commit, git, rows, texts_at, uncommitted
from ..base.text import slug
from ..project.project import Project
from .leaks import secrets_in

REFS = "refs/throughline/handoffs/"
_MOST_NEW_BYTES = 200_000_000
#: git takes a file for binary if it has a NUL among this many bytes.
_BINARY_PROBE = 8000
#: A checkpoint is made even where git has not been told who the user is.
_IDENTITY = ("-c", "user.name=Throughline", "-c", "user.email=throughline@localhost")
_PLAINLY = ("-c", "core.splitIndex=false", "-c", "core.safecrlf=false")
_UNTRACKED = ("ls-files", "-z", "--others", "--exclude-standard")


class SecretFound(Refusal):
    """The new content holds a secret."""


def ref_for(project: Project, name: str) -> str:
    # Projects in two folders of one repository may each have a note of this name.
    return f"{REFS}{name}+{slug(project.prefix)}" if project.prefix else REFS + name


def make(checkout: Checkout, ref: str) -> str:
    """Return the commit. Nothing reaches git's store until all of it has been scanned."""
    top, head = checkout.top, commit(checkout.top, "HEAD")
    with _copy_of_index(checkout) as env:
        listing = ("diff", "-z", "--name-only", head, "--") if head else ("ls-files", "-z")
        _require_fit_to_commit(top, rows(top, *listing, env=env) + rows(top, *_UNTRACKED))
        git(top, *_PLAINLY, "add", "-A", env=env)
        tree = git(top, "write-tree", env=env).strip()
    options = ["--no-gpg-sign", "-m", f"Checkpoint {ref.removeprefix(REFS)}"]
    options += ["-p", head] if head else []
    made = git(top, *_IDENTITY, "commit-tree", *options, tree).strip()
    git(top, *_IDENTITY, "update-ref", ref, made)
    return made


def left_out(checkout: Checkout) -> list[str]:
    """The submodules and other inner repositories with work that no checkpoint can hold."""
    top = checkout.top
    inner = [path for path in uncommitted(top) if os.path.lexists(f"{top}/{path}/.git")]
    return [path for path in inner if uncommitted(f"{top}/{path}")]


def differences(checkout: Checkout, base: str) -> dict[str, str]:
    """Each file that is "new", "changed" or "missing" against a commit. git may be read-only."""
    top = checkout.top
    with _copy_of_index(checkout) as env:
        # `--reset` keeps what the index knows of unchanged files, so git need not read them all.
        git(top, *_PLAINLY, "read-tree", "--reset", base, env=env)
        changed = rows(top, "diff", "-z", "--name-status", "--no-renames", env=env)
        new = dict.fromkeys(rows(top, *_UNTRACKED, env=env), "new")
    # The rows alternate between a letter for the status, and a path.
    letters = dict(zip(changed[1::2], changed[::2]))
    return {path: "missing" if letters[path] == "D" else "changed" for path in letters} | new


@contextlib.contextmanager
def _copy_of_index(checkout: Checkout) -> Iterator[dict[str, str]]:
    """The environment in which git works on a copy, and leaves the user's index alone."""
    with tempfile.TemporaryDirectory() as folder:
        index = os.path.join(folder, "index")
        with contextlib.suppress(FileNotFoundError):
            shutil.copy2(os.path.join(checkout.git_dir, "index"), index)
            # The copy of a read-only index would be read-only too.
            os.chmod(index, 0o600)
        yield {"GIT_INDEX_FILE": index}


def _require_fit_to_commit(top: str, paths: list[str]) -> None:
    plain = [
        path for path in paths if Path(top, path).is_file() and not Path(top, path).is_symlink()
    ]
    sizes = {path: Path(top, path).stat().st_size for path in plain}
    if sum(sizes.values()) > _MOST_NEW_BYTES:
        largest = max(sizes, key=lambda path: sizes[path])
        raise Refusal(
            f"the new files pass the limit of {_MOST_NEW_BYTES:,} bytes; ignore {largest}"
        )
    for path in plain:
        text = Path(top, path).read_text("utf-8", "surrogateescape")
        found = [] if "\0" in text[:_BINARY_PROBE] else secrets_in(path, text)
        committed = texts_at(top, "HEAD", [path] if found else []).get(path, "")
        if lines := [line for line, value in found if value not in committed.replace("\r\n", "\n")]:
            remedy = "remove it or have git ignore the file, then run the same handoff again"
            raise SecretFound(f"{path}:{lines[0]} holds what looks like a secret; {remedy}")
