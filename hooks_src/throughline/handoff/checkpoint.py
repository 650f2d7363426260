"""The work in progress as a commit under a ref of our own, made through a temporary index."""

from __future__ import annotations

import os
import re
import shutil
import tempfile
from typing import NamedTuple

from ..base import Refusal
from ..base.git import Checkout, ask, git
from ..base.secret_patterns import REDACTED
from ..base.secrets import redact
from ..base.text import slug
from ..memory.project import Project

REFS = "refs/throughline/handoffs/"
_MOST_NEW_BYTES = 200_000_000
#: A checkpoint is made even where git has not been told who the user is.
_IDENTITY = {
    "GIT_AUTHOR_NAME": "Throughline",
    "GIT_AUTHOR_EMAIL": "throughline@localhost",
    "GIT_COMMITTER_NAME": "Throughline",
    "GIT_COMMITTER_EMAIL": "throughline@localhost",
}
#: git takes a file for binary if it has a NUL among this many bytes.
_BINARY_PROBE = 8000

#: In these files a value needs no quotes. Anywhere else, a bare word is a variable or a type.
_CONFIGURATION = re.compile(
    r"(?i)(?:^|/)[^./]*$|\.(?:env|ini|cfg|conf|ya?ml|properties|txt|md|log|sh|\w*rc)\b"
)
_PLACEHOLDER = re.compile(
    r"(?i)example|sample|dummy|fake|mock|test|change.?me|placeholder|xxx|[$<{]"
)
_PRIVATE_KEY = re.compile(
    r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----.{0,120}?([A-Za-z\d+/]{40,})"
)
#: In code, a value is written out if it follows one of these, or stands in a URL.
_BEFORE_A_LITERAL = ("'", '"', "Bearer ", "bearer ", "Basic ", "basic ")
_LONGEST_URL_START = 220


class SecretFound(Refusal):
    """The new content holds a secret."""


class Secret(NamedTuple):
    line: int
    value: str


class Difference(NamedTuple):
    #: "new", "changed" or "missing".
    how: str
    path: str


def ref_for(project: Project, name: str) -> str:
    # Projects in two folders of one repository may each have a note of this name.
    if project.prefix:
        return f"{REFS}{name}+{slug(project.prefix)}"
    return REFS + name


def make(checkout: Checkout, ref: str) -> str:
    """Return the commit. Nothing reaches git's store until all of it has been scanned."""
    top = checkout.top
    head = ask(top, "rev-parse", "--verify", "--quiet", "HEAD")
    with tempfile.TemporaryDirectory() as folder:
        index = os.path.join(folder, "index")
        real_index = os.path.join(checkout.git_dir, "index")
        if os.path.exists(real_index):
            shutil.copy2(real_index, index)
            # The copy of a read-only index would be read-only too.
            os.chmod(index, 0o600)
        env = {"GIT_INDEX_FILE": index, **_IDENTITY}

        if head:
            changed = git(top, "diff", "-z", "--name-only", head, "--", env=env)
        else:
            changed = git(top, "ls-files", "-z", env=env)
        untracked = git(top, "ls-files", "-z", "--others", "--exclude-standard")
        _require_fit_to_commit(top, _rows(changed) + _rows(untracked))

        git(top, "-c", "core.splitIndex=false", "-c", "core.safecrlf=false", "add", "-A", env=env)
        tree = git(top, "write-tree", env=env).strip()
        options = ["--no-gpg-sign", "-m", f"Checkpoint {ref.removeprefix(REFS)}"]
        if head:
            options += ["-p", head]
        commit = git(top, "commit-tree", *options, tree, env=env).strip()
        git(top, "update-ref", ref, commit, env=env)
    return commit


def differences(checkout: Checkout, base: str) -> list[Difference]:
    """How the files differ from a commit, new ones included. It needs no write access to git."""
    top = checkout.top
    with tempfile.TemporaryDirectory() as folder:
        env = {"GIT_INDEX_FILE": os.path.join(folder, "index")}
        git(top, "-c", "core.splitIndex=false", "read-tree", base, env=env)
        rows = _rows(git(top, "diff", "-z", "--name-status", env=env))
        new = _rows(git(top, "ls-files", "-z", "--others", "--exclude-standard", env=env))
    # The rows alternate between a letter for the status, and a path.
    found = [
        Difference("missing" if letter == "D" else "changed", path)
        for letter, path in zip(rows[::2], rows[1::2])
    ]
    return found + [Difference("new", path) for path in new]


def secrets_in(path: str, text: str) -> list[Secret]:
    """What looks like a secret in a file. Stricter than `redact`, as a find stops the work."""
    found = [
        Secret(text.count("\n", 0, match.start()) + 1, match[1])
        for match in _PRIVATE_KEY.finditer(text)
    ]
    # A marker that the file already has must not pass for one that `redact` put there.
    for number, line in enumerate(text.replace(REDACTED, "*").split("\n"), 1):
        # The values that were redacted are the gaps between the pieces that are left.
        pieces = redact(line).split(REDACTED)
        start = 0
        for before, after in zip(pieces, pieces[1:]):
            start += len(before)
            end = line.find(after, start + 1) if after else len(line)
            value = line[start:end]
            start += len(value)
            if _is_secret(path, before, value):
                found.append(Secret(number, value))
    return found


def _rows(output: str) -> list[str]:
    return [row for row in output.split("\0") if row]


def _require_fit_to_commit(top: str, paths: list[str]) -> None:
    sizes = {}
    for path in paths:
        full_path = os.path.join(top, path)
        if os.path.isfile(full_path) and not os.path.islink(full_path):
            sizes[path] = os.path.getsize(full_path)
    if sum(sizes.values()) > _MOST_NEW_BYTES:
        largest = max(sizes, key=lambda path: sizes[path])
        raise Refusal(
            f"the new files pass the limit of {_MOST_NEW_BYTES:,} bytes; ignore {largest}"
        )
    for path in sizes:
        _require_no_new_secret(top, path)


def _require_no_new_secret(top: str, path: str) -> None:
    with open(os.path.join(top, path), encoding="utf-8", errors="surrogateescape") as file:
        text = file.read()
    if "\0" in text[:_BINARY_PROBE]:
        return
    secrets = secrets_in(path, text)
    committed = ask(top, "cat-file", "blob", f"HEAD:{path}") if secrets else ""
    for secret in secrets:
        if secret.value not in committed:
            remedy = "remove it or have git ignore the file, then run the same handoff again"
            raise SecretFound(f"{path}:{secret.line} holds what looks like a secret; {remedy}")


def _is_secret(path: str, before: str, value: str) -> bool:
    """`before` is the text that leads up to the value in its line."""
    has_a_known_form = redact(value) != value
    if has_a_known_form:
        return True
    if _PLACEHOLDER.search(value):
        return False
    if _CONFIGURATION.search(path):
        return _looks_random(value) or len(value) >= 20 or os.path.basename(path) == ".env"
    is_literal = before.endswith(_BEFORE_A_LITERAL) or "://" in before[-_LONGEST_URL_START:]
    return is_literal and _looks_random(value) and len(value) >= 10


def _looks_random(value: str) -> bool:
    """Whether it is one word with both letters and digits."""
    return " " not in value and bool(re.search(r"\d", value) and re.search("[A-Za-z]", value))
