"""From which files of a folder `grep -r` or `rg` would print."""

from __future__ import annotations

import os

from ..base import git, globs
from .programs import Call
from .syntax import Vague

_MOST_SEARCHED = 200


def printed_from(call: Call, folder: str, paths: list[str]) -> list[str]:
    """Those of these paths, which start at the folder that the call is given."""
    given = call.given
    present = [path for path in paths if os.path.isfile(os.path.join(folder, path))]
    paths = _opened(call, folder, present)[:_MOST_SEARCHED]
    patterns = given.values("-e", "--regexp") or given.operands[:1]
    if not (paths and all(patterns)) or Vague in map(type, patterns) or given.has("-v", "-f"):
        return paths
    # git knows each of the three kinds of pattern.
    is_extended = call.name in ("rg", "egrep") or given.has("-E", "-P")
    syntax = "-F" if given.has("-F") else "-P" if is_extended else "-G"
    options = ["--no-index", "-lz", syntax, *filter(given.has, ("-i", "-w"))]
    options += [f"-e{each}" for each in patterns]
    try:
        return git.rows(folder, "grep", *options, "--", *paths)
    except git.GitError as error:
        return [] if isinstance(error, git.GitSaidNo) else paths


def _opened(call: Call, folder: str, paths: list[str]) -> list[str]:
    given = call.given
    chosen = given.values("--include", "--glob") + [f"*.{each}" for each in given.values("--type")]
    chosen += [f"!{each}" for each in given.values("--exclude", "--exclude-dir")]
    if any(each[:1] != "!" for each in chosen):
        return [path for path in paths if globs.covers(chosen, path)]
    paths = [path for path in paths if globs.covers(["*", *chosen], path)]
    # ripgrep passes over what is ignored or hidden. Each `-u` takes back one of the two.
    if call.name == "rg" and not (given.has("--hidden") or given.values("-u")[1:]):
        paths = [path for path in paths if "/." not in f"/{path}"]
    minds_git = call.name == "rg" or "git" in call.surroundings
    if paths and minds_git and not given.has("-u", "--no-ignore"):
        ignored = git.ask(folder, "check-ignore", "-z", "--stdin", stdin="\0".join(paths))
        return sorted(set(paths).difference(ignored.split("\0")))
    return paths
