"""The memory's files that cannot be read, hold a secret, or link to nothing."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from ..base import files, globs
from ..base.secrets import redact, redact_record
from ..project.kinds import PACKS
from ..project.project import UNTRACKED, Project
from ..records import store
from ..records.codebase import Codebase
from ..records.markdown import visible
from ..records.record import Finding

#: What was true on its day, or in another project, is not held to the present.
_HISTORY = ("PROJECT_LOG.md", "archive/", "handoffs/", "changes/", "runs/", f"{PACKS}/")
_NO_DOCUMENTS = [*UNTRACKED, ".*", "*~", "Thumbs.db"]
#: `[text](<target>)` or `[text](target)`, with a group for each form.
_LINK = r"(?<![\w\\\]])\[(?:\\.|[^\]\\]){0,600}\]\((?:<([^>#\n]+)|([^\s)#]+))[^)]{0,99}\)"
#: `[[name]]`, but not an index or an attribute of C++.
_NAMED = (
    r"(?<![\w)\]])\[\[(?!\d+\]|(?:no(?:discard|return)|(?:un)?likely|deprecated|fallthrough"
    r"|maybe_unused)\])([\w-]+)\]\]"
)
_LONGEST_LINE = 4000


def findings(code: Codebase) -> Iterator[Finding]:
    project, foreign = code.project, _not_memory(code)
    # The reader names a file of records that it cannot read.
    named = {problem.path for problem in store.load(project).problems()}
    for file in sorted(Path(project.path()).rglob("*")):
        name = file.relative_to(project.path()).as_posix()
        path = f"{project.memory_dir}/{name}"
        if globs.covers(_NO_DOCUMENTS, name) or file.is_dir():
            continue
        try:
            text = files.read_text(project.path(name))
        except OSError as error:
            if name.endswith(".md") and path not in named:
                yield Finding(path, 1, f"cannot be read ({error})", "Mend it")
            continue
        yield from _secrets(path, "" if "\0" in text else text)
        if name.endswith(".md") and not name.startswith(_HISTORY) and path not in foreign:
            yield from _dangling_links(project, path, text)


def _secrets(path: str, text: str) -> list[Finding]:
    """A finding at the first line of each run of lines that holds one."""
    kept = set(redact_record(text).split("\n"))
    changed = [number for number, line in enumerate(text.split("\n"), 1) if line not in kept]
    remedy = "Remove it and, if it was ever committed, replace the secret"
    starts = [number for number in changed if number - 1 not in changed]
    return [Finding(path, number, "holds what looks like a secret", remedy) for number in starts]


def _dangling_links(project: Project, path: str, text: str) -> Iterator[Finding]:
    # A record that was moved out of its ledger keeps the links that it had there.
    folders = (os.path.dirname(path), ".", project.memory_dir)
    for number, line in enumerate(visible(text), 1):
        if "[" not in line or line.startswith((">", "- Quote:", "- Forbid", "- Require")):
            continue
        prose = re.sub("`[^`]*`", "", line[:_LONGEST_LINE])
        dangling = [n for n in re.findall(_NAMED, prose) if not store.load(project).named(n)]
        for forms in re.findall(_LINK, prose):
            target = unquote("".join(forms)).replace("\\", "/")
            is_file = re.search("[./]", target) and not re.search(r"[:?\0]|^/|^www\.", target)
            if is_file and not any(os.path.exists(f"{project.root}/{f}/{target}") for f in folders):
                dangling.append(target)
        for name in dangling:
            yield Finding(
                path, number, f"a dangling link to {redact(name)}", "Correct or remove it"
            )


def _not_memory(code: Codebase) -> set[str]:
    """Documents that the folder held before it was the memory, and files that git ignores."""
    memory = f":(literal){code.project.memory_dir}"
    added = code.git("log", "--diff-filter=A", "--format=%H^", "--", f"{memory}/.gitignore").split()
    paths = code.git("ls-tree", "-rz", "--name-only", added[-1] if added else "HEAD", "--", memory)
    ignored = code.git("ls-files", "-zoi", "--exclude-standard", "--", memory).split("\0")
    # A project may keep its whole memory out of git.
    is_all_ignored = f"{code.project.memory_dir}/INDEX.md" in ignored
    return {*paths.split("\0"), *([] if is_all_ignored else ignored)}
