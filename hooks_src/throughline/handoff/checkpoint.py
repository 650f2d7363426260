"""The work in progress as a commit under a ref of our own, and what has changed since."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from ..base import Refusal
from ..base.checkout import Checkout
from ..base.git import commit, git, rows, texts_at, uncommitted
from ..base.text import slug
from ..project.project import Project
from ..records.record import Record
from .leaks import secrets_in

REFS = "refs/throughline/handoffs/"
_MOST_NEW_BYTES = 200_000_000
#: git takes a file for binary if it has a NUL among this many bytes.
_BINARY_PROBE = 8000
#: A checkpoint is made even where git has not been told who the user is.
_IDENTITY = ("-c", "user.name=Throughline", "-c", "user.email=throughline@localhost")
_PLAINLY = ("-c", "core.splitIndex=false", "-c", "core.safecrlf=false")
#: Files that are there to hold secrets. One that git does not track yet is left out unread.
_PRIVATE = re.compile(
    r"(?i)(^|/)(\.env|id_(rsa|dsa|ecdsa|ed25519)|\.(net|npm|pypi)rc$|\.(pgpass|htpasswd|dev\.vars)$"
    r"|\.?((git-)?credentials|secrets?|service.?account[^/]*)(\.(json|ya?ml|toml|ini))?$)"
    r"|\.(env|key|pem|p8|p12|pfx|ppk|jks|keystore|kdbx|tfvars(\.json)?|tfstate(\.backup)?)$"
)


class SecretFound(Refusal):
    """The new content holds a secret."""


def ref_of(project: Project, note: Record) -> str:
    """The ref that a note names, or else the usual one for it."""
    if note.get("checkpoint").startswith(REFS):
        return note.get("checkpoint")
    # Projects in two folders of one repository may each have a note of this name.
    return f"{REFS}{note.id}+{slug(project.prefix)}" if project.prefix else REFS + note.id


def free_ref(project: Project, note: Record) -> str:
    """The note's own ref or, if the usual one is another note's, a new one."""
    ref = ref_of(project, note)
    is_taken = ref != note.get("checkpoint") and commit(project.root, ref)
    return f"{ref}.{note.uid}" if is_taken else ref


def make(checkout: Checkout, ref: str) -> tuple[str, list[str]]:
    """The commit, and what it lacks. Nothing reaches git's store until all of it is scanned."""
    top, head, earlier = checkout.top, commit(checkout.top, "HEAD"), commit(checkout.top, ref)
    with _copy_of_index(checkout) as env:
        found, left_out = _compare(top, head, env)
        _require_fit_to_commit(top, [path for path in found if found[path] != "missing"])
        # Just what was scanned: `git add -A` would take more, and fails on a sandbox's devices.
        staging = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
        git(top, *_PLAINLY, *staging, stdin="".join(f"{path}\0" for path in found), env=env)
        tree = git(top, "write-tree", env=env).strip()
    options = ["--no-gpg-sign", "-m", f"Checkpoint {ref.removeprefix(REFS)}"]
    # As a parent, the checkpoint of the same handoff's last time stays reachable.
    options += [word for parent in (head, earlier) if parent for word in ("-p", parent)]
    made = git(top, *_IDENTITY, "commit-tree", *options, tree).strip()
    git(top, *_IDENTITY, "update-ref", ref, made, earlier)
    return made, left_out


def differences(checkout: Checkout, base: str) -> dict[str, str]:
    """Each file that is "new", "changed" or "missing" against a commit. git may be read-only."""
    with _copy_of_index(checkout) as env:
        return _compare(checkout.top, base, env)[0]


def _compare(top: str, base: str, env: dict[str, str]) -> tuple[dict[str, str], list[str]]:
    """Set the index to `base`. Return how files differ from it, and what no checkpoint takes."""
    # `--reset` keeps what the index knows of unchanged files, so git need not read them all.
    git(top, *_PLAINLY, "read-tree", *(["--reset", base] if base else ["--empty"]), env=env)
    changed = rows(
        top, "diff", "-z", "--name-status", "--no-renames", "--ignore-submodules=none", env=env
    )
    # The rows alternate between a letter for the status, and a path.
    letters = dict(zip(changed[1::2], changed[::2]))
    found = {path: "missing" if letters[path] == "D" else "changed" for path in letters}
    new = rows(top, "ls-files", "-z", "--others", "--exclude-standard", env=env)
    # git lists an inner repository as a folder.
    private = {path for path in new if _PRIVATE.search(path) or path.endswith("/")}
    found |= {path: "new" for path in new if path not in private}
    submodules = [path for path in letters if os.path.lexists(f"{top}/{path}/.git")]
    unsaved = [
        f"the uncommitted work in {path}" for path in submodules if uncommitted(f"{top}/{path}")
    ]
    return {p: how for p, how in found.items() if not _is_device(f"{top}/{p}")}, unsaved + sorted(
        private
    )


def _is_device(path: str) -> bool:
    """A sandbox hides a file by mounting a device in its place."""
    return os.path.exists(path) and not any(
        is_a(path) for is_a in (os.path.isfile, os.path.isdir, os.path.islink)
    )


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
