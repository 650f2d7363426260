"""Packs a checkout's template for a wheel. The build hook runs this with no dependencies.

A snapshot holds the template's files, the git objects of their earlier revisions (an update
needs the old text to tell the user's edits from ours), and a stamp that names the revision.
"""

from __future__ import annotations

import json
import re
import shutil
import subprocess
from pathlib import Path

PARTS = ("copier.yml", "template", "partials", "hooks_src")
HISTORY = "history.pack"
STAMP = "stamp.json"


def take(checkout: Path, target: Path) -> None:
    bytecode = shutil.ignore_patterns("__pycache__", "*.pyc")
    for part in PARTS:
        if (checkout / part).is_dir():
            shutil.copytree(checkout / part, target / part, ignore=bytecode)
        else:
            shutil.copy(checkout / part, target / part)
    stamp: dict[str, object] = {"origin": checkout.as_posix(), "commit": "", "tags": {}}
    if (checkout / ".git").exists():
        objects = _git(
            checkout, "rev-list", "--objects", "--full-history", "--sparse", "HEAD", "--", *PARTS
        )
        pack = _git(checkout, "pack-objects", "--quiet", "--stdout", stdin=objects)
        (target / HISTORY).write_bytes(pack)
        stamp = {
            "origin": _origin(checkout),
            "commit": _line(checkout, "describe", "--tags", "--always"),
            "tags": {
                tag: _line(checkout, "rev-parse", f"refs/tags/{tag}^{{commit}}")
                for tag in _line(checkout, "tag", "--merged", "HEAD").split()
            },
        }
    (target / STAMP).write_text(json.dumps(stamp), encoding="utf-8")


def is_remote(url: str) -> bool:
    return bool(re.match(r"(git\+)?(https?|ssh|git)://|[\w.-]+@[\w.-]+:|g[hl]:", url))


def _origin(checkout: Path) -> str:
    """Where plain Copier can find this revision: the remote if it is pushed there, else here."""
    if _line(checkout, "branch", "--remotes", "--contains", "HEAD", "--list", "origin/*"):
        url = _line(checkout, "remote", "get-url", "origin")
        if is_remote(url):
            return "git+" + re.sub(r"^(https?://)[^/]*@", r"\1", url)
    return checkout.as_posix()


def _line(checkout: Path, *args: str) -> str:
    return _git(checkout, *args).decode().strip()


def _git(checkout: Path, *args: str, stdin: bytes = b"") -> bytes:
    command = ["git", "-C", str(checkout), *args]
    return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, check=True).stdout
