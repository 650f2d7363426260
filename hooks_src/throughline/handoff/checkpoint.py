"""The work in progress as a commit under a ref of our own, made through a temporary index."""

from __future__ import annotations

import os
import re
import shutil
import tempfile

from ..base import Refusal
from ..base.git import Checkout, ask, git
from ..base.secret_patterns import REDACTED
from ..base.secrets import redact
from ..base.text import slug
from ..memory.project import Project

REFS = "refs/throughline/handoffs/"
MAX_NEW = 200_000_000
_IDENTITY = {
    f"GIT_{who}_{what}": value
    for who in ("AUTHOR", "COMMITTER")
    for what, value in (("NAME", "Throughline"), ("EMAIL", "throughline@localhost"))
}


class SecretFound(Refusal):
    """The new content holds a secret."""


def ref_for(project: Project, name: str) -> str:
    """Projects in two folders of one repository may each have a note of this name."""
    return REFS + name + f"+{slug(project.prefix)}" * bool(project.prefix)


def make(checkout: Checkout, ref: str) -> str:
    """Return the commit. Nothing reaches git's store until all of it has been scanned."""
    top, head = checkout.top, ask(checkout.top, "rev-parse", "--verify", "--quiet", "HEAD")
    with tempfile.TemporaryDirectory() as folder:
        env = {"GIT_INDEX_FILE": os.path.join(folder, "index"), **_IDENTITY}
        if os.path.exists(index := os.path.join(checkout.git_dir, "index")):
            shutil.copy2(index, env["GIT_INDEX_FILE"])
            os.chmod(env["GIT_INDEX_FILE"], 0o600)
        tracked = ("diff", "-z", "--name-only", head, "--") if head else ("ls-files", "-z")
        new = git(top, *tracked, env=env) + git(top, "ls-files", "-zo", "--exclude-standard")
        _scan(top, [path for path in new.split("\0") if path])
        git(top, "-c", "core.splitIndex=false", "-c", "core.safecrlf=false", "add", "-A", env=env)
        tree = git(top, "write-tree", env=env).strip()
        parents, message = ("-p", head) if head else (), f"Checkpoint {ref.removeprefix(REFS)}"
        commit = git(top, "commit-tree", "--no-gpg-sign", *parents, "-m", message, tree, env=env)
        git(top, "update-ref", ref, commit.strip(), env=env)
    return commit.strip()


def _scan(top: str, paths: list[str]) -> None:
    plain = {path: os.path.join(top, path) for path in paths}
    plain = {
        p: full for p, full in plain.items() if os.path.isfile(full) and not os.path.islink(full)
    }
    if sum(map(os.path.getsize, plain.values())) > MAX_NEW:
        largest = max(plain, key=lambda path: os.path.getsize(plain[path]))
        raise Refusal(f"the new files pass the limit of {MAX_NEW:,} bytes; ignore {largest}")
    for path, full in plain.items():
        with open(full, encoding="utf-8", errors="surrogateescape") as file:
            text = file.read()
        suspect = [] if "\0" in text[:8000] else lines_with_secrets(path, text)
        committed = ask(top, "cat-file", "blob", f"HEAD:{path}") if suspect else ""
        if number := next((number for number, secret in suspect if secret not in committed), 0):
            remedy = "remove it or have git ignore the file, then run the same handoff again"
            raise SecretFound(f"{path}:{number} holds what looks like a secret; {remedy}")


def changes(checkout: Checkout, base: str) -> list[tuple[str, str]]:
    """How the files differ from a commit, new ones included. It needs no write access to git."""
    with tempfile.TemporaryDirectory() as folder:
        env = {"GIT_INDEX_FILE": os.path.join(folder, "index")}
        git(checkout.top, "-c", "core.splitIndex=false", "read-tree", base, env=env)
        differing = git(checkout.top, "diff", "-z", "--name-status", env=env).split("\0")
        new = git(checkout.top, "ls-files", "-zo", "--exclude-standard", env=env).split("\0")
    words = ["missing" if letter == "D" else "changed" for letter in differing[:-1:2]]
    return [*zip(words, differing[1::2]), *(("new", path) for path in new if path)]


#: In these a value needs no quotes. Anywhere else, a bare word is a variable or a type.
_CONFIGURATION = re.compile(
    r"(?i)(?:^|/)[^./]*$|\.(?:env|ini|cfg|conf|ya?ml|properties|txt|md|log|sh|\w*rc)\b"
)
_PLACEHOLDER = re.compile(
    r"(?i)example|sample|dummy|fake|mock|test|change.?me|placeholder|xxx|[$<{]"
)
_PRIVATE_KEY = re.compile(
    r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----.{0,120}?([A-Za-z\d+/]{40,})"
)


def lines_with_secrets(path: str, text: str) -> list[tuple[int, str]]:
    """Each secret, after the number of its line."""
    found = [(text.count("\n", 0, m.start()) + 1, m[1]) for m in _PRIVATE_KEY.finditer(text)]
    for number, line in enumerate(text.replace(REDACTED, "*").split("\n"), 1):
        pieces, start = redact(line).split(REDACTED), 0
        for before, after in zip(pieces, pieces[1:]):
            start += len(before)
            value = line[start : line.find(after, start + 1) if after else None]
            start += len(value)
            if _is_secret(path, before, value):
                found.append((number, value))
    return found


def _is_secret(path: str, before: str, value: str) -> bool:
    if redact(value) != value:
        return True
    if _PLACEHOLDER.search(value):
        return False
    literal = before.endswith(("'", '"', "earer ", "asic ")) or "://" in before[-220:]
    mixed = re.search(r"\d", value) and re.search("[A-Za-z]", value) and " " not in value
    if _CONFIGURATION.search(path):
        return bool(mixed) or len(value) >= 20 or os.path.basename(path) == ".env"
    return literal and bool(mixed) and len(value) >= 10
