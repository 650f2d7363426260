"""Reads the rules of another repository or folder, for a pack.

The source is only ever read as text. A URL is cloned without a checkout, so none of its hooks,
filters, links or submodules comes into play.
"""

from __future__ import annotations

import contextlib
import json
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from ..base import Refusal, files, git
from ..base.text import clip, one_line
from ..project.kinds import KINDS, RULE_KINDS
from ..project.project import SETTINGS, Project
from ..records import store
from ..records.record import Record
from .flaws import flaws

MOST_RULES = 2000
_URL = r"\w+://|[\w.-]+@[\w.-]+:"
_CREDENTIALS = r"(?<=://)[^/]*:[^/]*@|(?<=^https://)[^/]*@|(?<=^http://)[^/]*@"
_FETCHING = {"GIT_ALLOW_PROTOCOL": "file:git:http:https:ssh", "GIT_TERMINAL_PROMPT": "0"}
#: The names, in a memory folder, of the files that hold rules.
_RULE_FILES = "|".join(
    rf"{re.escape(KINDS[kind].ledger)}|{KINDS[kind].folder}/\w[^/\\:\n]*\.md" for kind in RULE_KINDS
)
Texts = dict[str, str]


@dataclass
class Source:
    address: str
    #: The files of its rules, by their names in its memory folder.
    texts: Texts
    commit: str = ""
    #: Which state of it was read, in words.
    pin: str = "no commit, as the folder is not in git"


def read(project: Project, given: str) -> Source:
    if re.match(_URL, given):
        url, _, ref = given.partition("#")
        return _read_repository(url, ref, re.sub(_CREDENTIALS, "", given))
    folder = Path(given).resolve()
    if not folder.is_dir():
        raise Refusal(f"{given} is neither a folder nor a git URL.")
    if folder.samefile(project.root) or folder == Path(project.path()).resolve():
        raise Refusal("That is this project. Give the one whose rules it should follow.")
    # An absolute path would put the user's home folder into a tracked file. Another drive has no
    # relative one.
    root = Path(project.main_root).resolve()
    address = Path(os.path.relpath(folder, root) if folder.drive == root.drive else folder)
    if (folder / "HEAD").is_file() and (folder / "objects").is_dir():
        return _read_repository(str(folder), "", address.as_posix())
    return _read_folder(folder, address.as_posix())


def rules_of(source: Source) -> tuple[list[Record], list[str]]:
    """The source's rules in force, and what else in their files could not be read."""
    with TemporaryDirectory() as folder:
        copy = Project(folder)
        for name, text in source.texts.items():
            if re.search(r"(?m)^<<<<<<< |[\0\udc80-\udcff]", text):
                raise Refusal(f"{name} of {source.address} has a merge conflict, or is not UTF-8.")
            files.write(copy.path(name), text)
        rules, problems = store.load(copy).rules(), store.load(copy).problems(*RULE_KINDS)
    if not 0 < len(rules) <= MOST_RULES:
        found = f"{source.address} has {len(rules):,} decisions and lessons in force"
        raise Refusal(f"{found}, and a pack holds 1 to {MOST_RULES:,}.")
    for rule in rules:
        if found_flaws := flaws(rule):
            problem = f"{rule.id} of {source.address} cannot be used: {found_flaws[0].problem}"
            raise Refusal(f"{problem}. Mend it there.")
    return rules, [str(problem).removeprefix(f"{copy.memory_dir}/") for problem in problems]


def _read_repository(url: str, ref: str, address: str) -> Source:
    # `clone` takes a branch or a tag, and a commit has to be fetched.
    is_commit = re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", ref)
    options = ["--quiet", "--bare", "--no-local", "--depth=1", "--template="]
    options += [f"--branch={ref}"] if ref and not is_commit else []
    with TemporaryDirectory() as clone:
        try:
            git.git(clone, "clone", *options, "--", url, clone, env=_FETCHING)
            if is_commit:
                git.git(clone, "fetch", "--quiet", "--depth=1", "origin", ref, env=_FETCHING)
            commit = git.git(clone, "rev-parse", "--verify", ref if is_commit else "HEAD").strip()
        except git.GitError as error:
            said = clip(one_line(re.sub(_CREDENTIALS, "", str(error))), 300)
            raise Refusal(f"{address} could not be fetched: {said}") from None
        tree = git.git(clone, "ls-tree", "-rlz", commit)
        # Links and submodules have other modes than 100...
        rows = re.findall(r"(?:^|\0)100\d+ blob \w+ +(\d+)\t([^\0]+)", tree)
        sizes = {path: int(size) for size, path in rows}

        def read_files(paths: list[str]) -> Texts:
            if sum(sizes.get(path, 0) for path in paths) > files.MAX_FILE:
                raise Refusal(f"The rules of {address} pass the limit of {files.MAX_FILE:,} bytes.")
            blobs = git.blobs(clone, [f"{commit}:{path}" for path in paths if path in sizes])
            return {name.partition(":")[2]: text for name, text in blobs.items()}

        texts = _rule_files(lambda _: list(sizes), read_files)
    return Source(address, texts, commit, f"commit {commit}")


def _read_folder(folder: Path, address: str) -> Source:
    def list_files(memory: str) -> list[str]:
        found = [*(folder / memory).glob("*.md"), *(folder / memory).glob("*/*.md")]
        return sorted(path.relative_to(folder).as_posix() for path in found)

    def read_files(paths: list[str]) -> Texts:
        present = [path for path in paths if os.path.lexists(folder / path)]
        for path in present:
            if not (files.within(str(folder), str(folder / path)) and (folder / path).is_file()):
                raise Refusal(f"{address}/{path} is not a plain file of that folder.")
        return {path: files.read_text(str(folder / path)) for path in present}

    source = Source(address, _rule_files(list_files, read_files))
    # A folder need not be in git. `git status` is not asked, as it would run the folder's filters.
    with contextlib.suppress(git.GitError):
        source.commit = git.git(str(folder), "rev-parse", "--verify", "HEAD").strip()
        source.pin = f"commit {source.commit}, with uncommitted changes if it had any"
    return source


def _rule_files(
    list_files: Callable[[str], list[str]], read_files: Callable[[list[str]], Texts]
) -> Texts:
    """Where a source has no settings, its ledgers are in `DOCS` or at its root."""
    memories = ["DOCS/", ""]
    if settings := read_files([SETTINGS]).get(SETTINGS, "").removeprefix("\ufeff"):
        try:
            memories = [json.loads(settings).get("memory_dir", "DOCS").strip("/") + "/"]
        except (ValueError, AttributeError):
            raise Refusal(f"The source's {SETTINGS} is not valid.") from None
    for memory in memories:
        wanted = re.compile(f"{re.escape(memory)}(?:{_RULE_FILES})")
        if texts := read_files([path for path in list_files(memory) if wanted.fullmatch(path)]):
            break
    return {path.removeprefix(memory): text for path, text in texts.items()}
