"""The memory as files: secrets in them, links that lead nowhere, and what nothing reaches."""

from __future__ import annotations

import os
import re
from urllib.parse import quote, unquote

from ..base import files, globs
from ..base.secrets import redact
from ..memory import tracker, writer
from ..memory.codebase import Codebase
from ..memory.kinds import KINDS
from ..memory.markdown import visible
from ..memory.project import UNTRACKED, Project
from ..memory.record import Finding

_INDEX, _OTHERS = "INDEX.md", "## Other files"
_UNREACHED = "no index reaches it"
_ROOTS = (_INDEX, "README.md", "RULEBOOK.md", "CURRENT_STATE.md", "ALLOWANCES.md", tracker.NAME)
#: The template's guides, which an index that the project already had does not know.
_GUIDES = (
    *("ANTI_DRIFT_PROTOCOL.md", "BOOTSTRAP_PROMPT.md", "CHANGE_POLICY.md", "GIT_RUNBOOK.md"),
    *("CHANGE_RECORD_TEMPLATE.md", "HANDOVER_RUNBOOK.md", "STARTUP_MESSAGE.md"),
)
#: What was true on its day is not held to the present.
_HISTORY = ("PROJECT_LOG.md", "archive/", "handoffs/", "changes/", "runs/")
_LINK = re.compile(
    r"(?<![\w\\\]])\[(?:\\.|[^\]\\]){0,600}\]\((?:<([^>#\n]+)|([^\s)#]+))[^)]{0,99}\)"
)
#: `[[name]]`, but not an index or an attribute of C++.
_NAMED = re.compile(
    r"(?<![\w)\]])\[\[(?!\d+\]|(?:no(?:discard|return)|(?:un)?likely|deprecated|fallthrough"
    r"|maybe_unused)\])([\w-]+)\]\]"
)


def findings(code: Codebase) -> list[Finding]:
    project = code.project
    texts, found = _read(code)
    loose = []
    for name, text in texts.items():
        path, clean = f"{project.memory_dir}/{name}", redact(text)
        if clean != text:
            kept = set(clean.split("\n"))
            lines = [n for n, line in enumerate(text.split("\n"), 1) if line not in kept] or [1]
            remedy = "Remove it and, if it was ever committed, replace the secret"
            starts = (n for n in lines if n - 1 not in lines)
            found += [Finding(path, n, "holds what looks like a secret", remedy) for n in starts]
        if name.endswith(".md") and not name.startswith(_HISTORY):
            for line, target in _dangling(code, path, text):
                problem = f"a dangling link to {redact(target)}"
                loose.append(Finding(path, line, problem, "Correct or remove it"))
    remedy = f"Link it from {_INDEX}, as `check --fix` does, or move it to its kind's home"
    for name in _unreached(project, texts):
        loose.append(Finding(f"{project.memory_dir}/{name}", 1, _UNREACHED, remedy))
    others = _not_memory(code) if loose else set()
    return found + [finding for finding in loose if finding.path not in others]


def _not_memory(code: Codebase) -> set[str]:
    """Documents that the folder held before it was the memory, and files that git ignores."""
    memory = f":(literal){code.project.memory_dir}"
    added = code.git("log", "--diff-filter=A", "--format=%H^", "--", f"{memory}/.gitignore").split()
    before = added[-1] if added else "HEAD"
    earlier = code.git("ls-tree", "-rz", "--name-only", before, "--", memory)
    ignored = code.git("ls-files", "-zoi", "--exclude-standard", "--", memory)
    # A project may keep its whole memory out of git.
    whole = f"{code.project.memory_dir}/{_INDEX}" in ignored.split("\0")
    return set(earlier.split("\0")) | set(() if whole else ignored.split("\0"))


def fix(project: Project) -> list[str]:
    found = (f.path for f in findings(Codebase(project)) if f.problem == _UNREACHED)
    names = [path[len(project.memory_dir) + 1 :] for path in found]

    def change(text: str) -> str:
        heading = f"\n{_OTHERS}\n\n" * (_OTHERS not in text)
        links = "".join(f"- [{re.sub(r'[][<]', '', name)}]({quote(name)})\n" for name in names)
        return text.rstrip("\n") + "\n" + heading + links

    if names:
        writer.rewrite(project, _INDEX, change)
    return [f"Linked {name} from {_INDEX}." for name in names]


def _read(code: Codebase) -> tuple[dict[str, str], list[Finding]]:
    """The text of each file that is not derived or private, by its name in the memory."""
    project, texts, unread = code.project, {}, []
    homes = {home for kind in KINDS.values() for home in (kind.ledger, kind.folder)}
    for folder, below, names in os.walk(project.path()):
        inside = f"{folder}/"[len(project.path()) + 1 :].replace(os.sep, "/")
        below[:] = sorted(name for name in below if name[0] != "." and name != "_raw")
        for name in (inside + name for name in sorted(names) if name[0] != "."):
            if globs.covers(list(UNTRACKED), name) or name.endswith(("Thumbs.db", "~")):
                continue
            path = f"{project.memory_dir}/{name}"
            watched = name.endswith(".md") and (inside.rstrip("/") or name) in homes
            code.opened.update([path] * (not watched))
            try:
                text = files.read_text(project.path(name))
                texts[name] = "" if "\0" in text else text
            except OSError as error:
                # The reader names a record's file that it cannot read.
                if name.endswith(".md") and not watched:
                    unread.append(Finding(path, 1, f"cannot be read ({error})", "Mend it"))
    return texts, unread


def _dangling(code: Codebase, path: str, text: str) -> list[tuple[int, str]]:
    found = []
    for number, line in enumerate(visible(text) if "](" in text or "[[" in text else (), 1):
        line = "" if line.startswith((">", "- Quote:", "- Forbid")) else line[:4000]
        line = re.sub("`[^`]*`", "", line)
        found += [(number, n) for n in _NAMED.findall(line) if not code.project.records.named(n)]
        for target in (unquote(a or b).replace("\\", "/") for a, b in _LINK.findall(line)):
            if re.search("[./]", target) and not re.search(r"[:?\0]|^/|^www\.", target):
                places = [f"{os.path.dirname(path)}/{target}", target]
                code.sought.update(places[:1])
                if not any(os.path.exists(f"{code.project.root}/{place}") for place in places):
                    found.append((number, target))
    return found


def _unreached(project: Project, texts: dict[str, str]) -> list[str]:
    """A record is reached by its kind's index, and any file by a reached one that names it."""
    homes = {writer.home_of(project, record) for record in project.records.of()}
    homes.update(_ROOTS, _GUIDES, (kind.ledger for kind in KINDS.values()))
    # A folder's README describes the folder, and the legacy archive is only kept.
    homes.update(n for n in texts if n.endswith("/README.md") or n.startswith("archive/legacy/"))
    left, reached = [name for name in texts if name not in homes], list(homes & texts.keys())
    while left and reached:
        text = unquote("\n".join(texts[name] for name in reached))
        linked = (target.removeprefix("./").rstrip("/") + "/" for _, target in _LINK.findall(text))
        folders = tuple(linked)
        reached = [
            name
            for name in left
            if name.startswith(folders)
            or re.search(rf"(?<![\w-]){re.escape(name.rpartition('/')[2])}(?!\w)", text)
        ]
        left = [name for name in left if name not in reached]
    return left
