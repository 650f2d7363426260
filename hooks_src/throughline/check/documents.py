"""The memory's files that cannot be read, hold a secret, link to nothing, or have no link."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from urllib.parse import quote, unquote

from ..base import files, globs
from ..base.secrets import redact, redact_record
from ..project.kinds import GUIDES, KINDS, PACKS
from ..project.project import UNTRACKED, Project
from ..records import store, writer
from ..records.codebase import Codebase
from ..records.markdown import visible
from ..records.record import Finding

_INDEX, _OTHERS = "INDEX.md", "## Other files"
#: The pages that need no link: the entry points, and the guides, which a user's own index lacks.
_ROOTS = (_INDEX, "CURRENT_STATE.md", "ALLOWANCES.md", "BUILD_TRACKER.md", *GUIDES)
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
    project = code.project
    texts, unreadable = _read_all(project)
    named = {problem.path for problem in store.load(project).problems()}
    yield from (finding for finding in unreadable if finding.path not in named)
    foreign = _not_memory(code)
    for name, text in texts.items():
        path = f"{project.memory_dir}/{name}"
        yield from _secrets(path, text)
        if name.endswith(".md") and not name.startswith(_HISTORY) and name not in foreign:
            yield from _dangling_links(project, path, text)
    remedy = f"Link it from {_INDEX}, as `check --fix` does, or move it to its kind's home"
    for name in sorted(_unreached(project, texts) - foreign):
        yield Finding(f"{project.memory_dir}/{name}", 1, "no index reaches it", remedy)


def fix(project: Project) -> list[str]:
    """Link from the index each file that nothing links to."""
    names = sorted(_unreached(project, _read_all(project)[0]) - _not_memory(Codebase(project)))

    def with_links(text: str) -> str:
        heading = "" if _OTHERS in text else f"\n{_OTHERS}\n\n"
        links = "".join(f"- [{re.sub(r'[][<]', '', name)}]({quote(name)})\n" for name in names)
        return text.rstrip("\n") + "\n" + heading + links

    if names:
        writer.rewrite(project, _INDEX, with_links)
    return [f"Linked {name} from {_INDEX}." for name in names]


def _read_all(project: Project) -> tuple[dict[str, str], list[Finding]]:
    """The text of each document by its name in the memory, and a finding for each unreadable."""
    texts, unreadable = {}, []
    for folder, below, names in os.walk(project.path()):
        inside = f"{folder}/"[len(project.path()) + 1 :].replace(os.sep, "/")
        below[:] = sorted(name for name in below if not name.startswith("."))
        for name in (inside + name for name in sorted(names)):
            try:
                if not globs.covers(_NO_DOCUMENTS, name):
                    text = files.read_text(project.path(name))
                    texts[name] = "" if "\0" in text else text
            except OSError as error:
                path = f"{project.memory_dir}/{name}"
                unreadable.append(Finding(path, 1, f"cannot be read ({error})", "Mend it"))
    return texts, [finding for finding in unreadable if finding.path.endswith(".md")]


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
        for target in _targets(prose):
            is_file = re.search("[./]", target) and not re.search(r"[:?\0]|^/|^www\.", target)
            if is_file and not any(os.path.exists(f"{project.root}/{f}/{target}") for f in folders):
                dangling.append(target)
        for name in dangling:
            yield Finding(
                path, number, f"a dangling link to {redact(name)}", "Correct or remove it"
            )


def _targets(text: str) -> list[str]:
    return [unquote("".join(forms)).replace("\\", "/") for forms in re.findall(_LINK, text)]


def _unreached(project: Project, texts: dict[str, str]) -> set[str]:
    """A record is reached by its kind's index, and any file by a reached one that names it."""
    roots = {r.path.removeprefix(f"{project.memory_dir}/") for r in store.load(project).of()}
    roots.update(_ROOTS, (kind.ledger for kind in KINDS.values()))
    # A folder's README describes the folder, and the legacy archive is only kept.
    roots.update(name for name in texts if globs.covers(["README.md", "archive/legacy/"], name))
    left, reached = texts.keys() - roots, texts.keys() & roots
    while left and reached:
        text = unquote("\n".join(texts[name] for name in reached))
        folders = tuple(target.removeprefix("./").rstrip("/") + "/" for target in _targets(text))
        reached = {name for name in left if name.startswith(folders) or _is_named(name, text)}
        left -= reached
    return left


def _is_named(name: str, text: str) -> bool:
    return bool(re.search(rf"(?<![\w-]){re.escape(os.path.basename(name))}(?!\w)", text))


def _not_memory(code: Codebase) -> set[str]:
    """Documents that the folder held before it was the memory, and files that git ignores."""
    folder = code.project.memory_dir
    memory = f":(literal){folder}"
    added = code.git("log", "--diff-filter=A", "--format=%H^", "--", f"{memory}/.gitignore").split()
    paths = code.git("ls-tree", "-rz", "--name-only", added[-1] if added else "HEAD", "--", memory)
    ignored = code.git("ls-files", "-zoi", "--exclude-standard", "--", memory).split("\0")
    # A project may keep its whole memory out of git.
    if f"{folder}/{_INDEX}" in ignored:
        ignored = []
    return {path.removeprefix(f"{folder}/") for path in (*paths.split("\0"), *ignored)}
