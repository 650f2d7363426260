"""The work in progress as a commit under a ref of our own, and what has changed since."""

from __future__ import annotations

import os
import re
import shutil
import tempfile
from typing import NamedTuple

from ..base import Refusal, secrets
from ..base.git import Checkout, ask, commit, git, rows, texts_at, uncommitted
from ..base.secret_patterns import looks_random
from ..base.text import slug
from ..project.project import Project
from ..records.record import Record

REFS = "refs/throughline/handoffs/"
_MOST_COMMITS = 500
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

#: In these files a bare word is a variable or a type. In any other, it may be a value.
_CODE = re.compile(
    r"(?i)\.(?:pyi?|[cm]?[jt]sx?|vue|svelte|go|rs|rb|php|java|kts?|scala|swift|dart|cs|fs|lua|exs?"
    r"|erl|hs|ml|clj|[ch](?:pp|c)?|mm?|r|jl|zig|pl|tf)$"
)
#: Other files hold random ids, checksums and encoded pictures. In these, such a word is a key.
_ENVIRONMENT = re.compile(r"(?i)(?:^|/)\.env(?!.*(?:example|sample|template))[^/]*$|\.env$")
_PLACEHOLDER = re.compile(
    r"(?i)example|sample|dummy|fake|mock|test|change.?me|placeholder|(?-i:xxx|XXX)|[$<{]"
)
#: Code that only handles keys has their first and last lines, but nothing like this between.
_KEY_MATERIAL = re.compile(r"[A-Za-z\d+/]{40}")
#: How much of its line is read before a value.
_LONGEST_LEAD = 220
#: Shorter plain words are the passwords of local services, such as "postgres".
_SHORTEST_PLAIN_WORD = 10


class SecretFound(Refusal):
    """The new content holds a secret."""


class Secret(NamedTuple):
    line: int
    value: str


class Difference(NamedTuple):
    #: "new", "changed" or "missing".
    how: str
    path: str


class WorkSince(NamedTuple):
    #: What the files are compared with: the checkpoint's ref, the note's commit, or "".
    base: str
    commits: list[str]
    files: list[str]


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
        env = {"GIT_INDEX_FILE": _copy_of_index(checkout, folder), **_IDENTITY}
        if head:
            changed = rows(top, "diff", "-z", "--name-only", head, "--", env=env)
        else:
            changed = rows(top, "ls-files", "-z", env=env)
        untracked = rows(top, "ls-files", "-z", "--others", "--exclude-standard")
        _require_fit_to_commit(top, changed + untracked)

        git(top, "-c", "core.splitIndex=false", "-c", "core.safecrlf=false", "add", "-A", env=env)
        tree = git(top, "write-tree", env=env).strip()
        options = ["--no-gpg-sign", "-m", f"Checkpoint {ref.removeprefix(REFS)}"]
        if head:
            options += ["-p", head]
        made = git(top, "commit-tree", *options, tree, env=env).strip()
        git(top, "update-ref", ref, made, env=env)
    return made


def left_out(checkout: Checkout) -> list[str]:
    """The submodules and other inner repositories with work that no checkpoint can hold."""
    top = checkout.top
    inner = [path for path in uncommitted(top) if os.path.lexists(f"{top}/{path}/.git")]
    return [path for path in inner if uncommitted(f"{top}/{path}")]


def work_since(project: Project, note: Record) -> WorkSince:
    ref = ref_for(project, note.id)
    saved = commit(project.root, ref)
    began = commit(project.root, note.commit) if note.commit else ""
    if not project.checkout or not (saved or began):
        return WorkSince("", [], [])
    span = f"{began}..HEAD" if began else "HEAD"
    log = ask(project.root, "log", "--format=%h %s", f"-{_MOST_COMMITS}", span, "--")
    memory = project.prefix + project.memory_dir
    written_by_handoff = (f"{memory}/handoffs/{note.id}.md", f"{memory}/PROJECT_LOG.md")
    differences = _differences(project.checkout, saved or began)
    files = [f"{d.how}: {d.path}" for d in differences if d.path not in written_by_handoff]
    return WorkSince(ref if saved else note.commit, log.splitlines(), files)


def _differences(checkout: Checkout, base: str) -> list[Difference]:
    """How the files differ from a commit, new ones included. It needs no write access to git."""
    top = checkout.top
    with tempfile.TemporaryDirectory() as folder:
        env = {"GIT_INDEX_FILE": _copy_of_index(checkout, folder)}
        # `--reset` keeps what the index knows of unchanged files, so git need not read them all.
        git(top, "-c", "core.splitIndex=false", "read-tree", "--reset", base, env=env)
        changed = rows(top, "diff", "-z", "--name-status", env=env)
        new = rows(top, "ls-files", "-z", "--others", "--exclude-standard", env=env)
    # The rows alternate between a letter for the status, and a path.
    found = [
        Difference("missing" if letter == "D" else "changed", path)
        for letter, path in zip(changed[::2], changed[1::2])
    ]
    return found + [Difference("new", path) for path in new]


def _copy_of_index(checkout: Checkout, folder: str) -> str:
    index, real_index = os.path.join(folder, "index"), os.path.join(checkout.git_dir, "index")
    if os.path.exists(real_index):
        shutil.copy2(real_index, index)
        # The copy of a read-only index would be read-only too.
        os.chmod(index, 0o600)
    return index


def secrets_in(path: str, text: str) -> list[Secret]:
    """The secrets in a file. Placeholders and names in code pass, as a find stops the work."""
    found = []
    line, counted, strict = 1, 0, not _CODE.search(path)
    for start, end in secrets.find(text, strict, unnamed=bool(_ENVIRONMENT.search(path))):
        line, counted = line + text.count("\n", counted, start), start
        before = text[max(0, start - _LONGEST_LEAD) : start].rpartition("\n")[2]
        if _is_secret(path, before, text[start:end]):
            found.append(Secret(line, text[start:end]))
    return found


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
    _require_no_new_secret(top, list(sizes))


def _require_no_new_secret(top: str, paths: list[str]) -> None:
    suspects = {}
    for path in paths:
        with open(os.path.join(top, path), encoding="utf-8", errors="surrogateescape") as file:
            text = file.read()
        if "\0" not in text[:_BINARY_PROBE] and (found := secrets_in(path, text)):
            suspects[path] = found
    committed = texts_at(top, "HEAD", list(suspects))
    for path, found in suspects.items():
        before = committed.get(path, "").replace("\r\n", "\n")
        for secret in found:
            if secret.value not in before:
                remedy = "remove it or have git ignore the file, then run the same handoff again"
                raise SecretFound(f"{path}:{secret.line} holds what looks like a secret; {remedy}")


def _is_secret(path: str, before: str, value: str) -> bool:
    """`before` is the text that leads up to the value in its line."""
    if value.startswith("-----BEGIN"):
        return bool(_KEY_MATERIAL.search(value))
    has_a_known_form = secrets.redact(value) != value
    if has_a_known_form:
        return True
    if _PLACEHOLDER.search(value):
        return False
    if _ENVIRONMENT.search(path):
        return True
    if not _CODE.search(path):
        return _is_mixed(value) or looks_random(value) or _is_a_plain_password(before, value)
    if _is_in_a_string_or_comment(before):
        return _is_mixed(value) and len(value) >= (10 if "test" in path.lower() else 8)
    return looks_random(value)


def _is_a_plain_password(before: str, value: str) -> bool:
    """Translations and manifests give words to these names too, with capitals or hyphens."""
    is_given = before.rstrip(" \\\"'").endswith(("=", " is", "PASSWORD"))
    if is_given or (value.isalpha() and value.islower()):
        return len(value) >= _SHORTEST_PLAIN_WORD and " " not in value
    return len(value) >= 20 and " " not in value


def _is_in_a_string_or_comment(before: str) -> bool:
    is_quoted = before.endswith(("'", '"')) or any(before.count(mark) % 2 for mark in "'\"`")
    return is_quoted or "# " in before or "//" in before


def _is_mixed(value: str) -> bool:
    """Whether it is one word with both letters and digits."""
    return " " not in value and bool(re.search(r"\d", value) and re.search("[A-Za-z]", value))
