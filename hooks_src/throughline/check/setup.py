"""Is Throughline set up: its files present and whole, shared through git, and nothing exposed?"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

from .. import clients
from ..base import RESTORE, VENDORED, Refusal, files, git
from ..project.project import SETTINGS, Project
from ..records.markdown import visible
from ..records.record import Finding
from . import agreement, hook_entries, manifest, packaging
from .hook_entries import HOOK, read

#: The memory's files. The first two hold answers, such as the project's name.
_BASIC = ("INDEX", "CURRENT_STATE", "DECISIONS")
_STANDARD = (
    *("REQUIREMENTS", "FAILURE_REGISTRY", "LESSONS", "PROJECT_LOG", "BUILD_TRACKER", "FLOW"),
    *("ANTI_DRIFT_PROTOCOL", "CHANGE_POLICY", "CHANGE_RECORD_TEMPLATE", "GIT_RUNBOOK"),
    "HANDOVER_RUNBOOK",
)
_NAMES = "project[_ ]name|owner|goal|root[_ ]goal|created|date|memory_dir"
_UNFILLED = re.compile(rf"(?i:\{{[{{!]=? *({_NAMES}) *=?[!}}]\}})|<({_NAMES.upper()})>")
_PUT_BACK = "Restore it from git, or run `throughline init` to put back what is missing"


def findings(project: Project) -> Iterator[Finding]:
    if not project.settings:
        yield Finding(SETTINGS, 1, "is missing or empty", _PUT_BACK)
        return
    # This comes first, as putting each missing file back would start a second, empty memory.
    try:
        project.require_memory()
    except Refusal as refusal:
        problem, _, remedy = str(refusal).removesuffix(".").partition(". ")
        yield Finding(SETTINGS, 1, problem, remedy)
    for audit in (_pages, _code, _exposed, _union_merge, _case_clashes, hook_entries.findings):
        yield from audit(project)
    yield from agreement.findings(project)


def warnings(project: Project) -> list[Finding]:
    """What git keeps from a clone, though the hooks need it. Some projects want that."""
    needed = [c["settings"] or c["plugin"] for c in clients.chosen(project.settings).values()]
    found: list[Finding] = []
    for name in (f"{project.memory_dir}/DECISIONS.md", *needed):
        remedy = f"To share it, narrow that line or run `git add --force {name}`"
        found += _ignored(project, name, remedy)
    return found


def fix(project: Project) -> Iterator[str]:
    for file in packaging.ignore_files(Path(project.root), project.memory_dir):
        if file.exposed():
            files.write(str(file.path.resolve()), file.with_block())
            yield f"{file.name} now keeps the private files out of {file.packed_into}."


def _pages(project: Project) -> Iterator[Finding]:
    names = (*_BASIC, *_STANDARD) if project.settings.get("tier") == "standard" else _BASIC
    homes = [f"{project.memory_dir}/{name}.md" for name in names]
    rulebooks = agreement.rulebooks(project)
    for name in (*rulebooks, *homes):
        if not Path(project.root, name).is_file():
            yield Finding(name, 1, "is missing", _PUT_BACK)
    skills = [project.relative(str(p)) for p in Path(project.root).glob(".*/skills/*/SKILL.md")]
    for name in skills:
        if VENDORED in read(project, name) and read(project, name).startswith("___"):
            remedy = "Restore it from git, and give mdformat its plugin mdformat-frontmatter"
            yield Finding(name, 1, "a formatter has ruined this skill's front matter", remedy)
    for_git = [f"{project.memory_dir}/.git{name}" for name in ("ignore", "attributes")]
    for name in (*rulebooks, *homes, "START_HERE.md", SETTINGS, *skills, *for_git):
        before, conflict, _ = f"\n{read(project, name)}".partition("\n<<<<<<< before updating")
        if conflict:
            remedy = "Keep your version or the template's, and delete the markers"
            yield Finding(name, before.count("\n") + 1, "an update left a conflict here", remedy)
    # Only these take answers. In a record, a placeholder may be the subject.
    for name in (*rulebooks, *homes[:2], "START_HERE.md"):
        for number, line in enumerate(visible(read(project, name)), 1):
            blank = _UNFILLED.search(re.sub(r"`[^`]*`", "", line))
            if blank and blank[0] not in json.dumps(project.settings):
                yield Finding(name, number, f"{blank[0]} is not filled in", "Write the real value")


def _code(project: Project) -> Iterator[Finding]:
    listed = manifest.hashes(project)
    if not listed:
        yield Finding(manifest.MANIFEST, 1, "is missing or unreadable", RESTORE)
        return
    for name in manifest.altered(project):
        if Path(project.root, name).is_file():
            yield Finding(name, 1, "is generated, and differs from its manifest", RESTORE)
        else:
            yield Finding(name, 1, "is missing", _PUT_BACK)
    for path in sorted(Path(project.root, VENDORED).rglob("*.py")):
        if (name := path.relative_to(project.root).as_posix()) not in listed:
            yield Finding(name, 1, "is not in the manifest of the generated code", "Delete it")
    # The folder's own .gitignore frees its files from every pattern but one for a folder above.
    remedy = f"Remove that line, or add `!.agents/` and `!**/{VENDORED}/` after it"
    yield from _ignored(project, HOOK, remedy, "--no-index")


def _ignored(project: Project, name: str, remedy: str, *options: str) -> Iterator[Finding]:
    """Only a shared .gitignore counts: .git/info/exclude is how to use Throughline alone."""
    answer = git.ask(project.root, "check-ignore", *options, "--verbose", name)
    found = re.match(r"((?:.*/)?\.gitignore):(\d+):([^!].*)\t", answer)
    if found and project.checkout and not os.path.isabs(found[1]):
        path = Path(os.path.relpath(Path(project.checkout.top, found[1]), project.root))
        problem = f"`{found[3]}` makes git ignore {name}, so a clone would lack it"
        yield Finding(path.as_posix(), int(found[2]), problem, remedy)


def _exposed(project: Project) -> Iterator[Finding]:
    root, memory = Path(project.root), project.memory_dir
    if not re.search(r"(?m)^(/|\*\*/)?_raw\b", read(project, f"{memory}/.gitignore")):
        problem = "does not keep the private transcript out of git"
        yield Finding(f"{memory}/.gitignore", 1, problem, "Add the line `/_raw/`")
    for name, problem, remedy in packaging.leaks(root, memory, project.command):
        yield Finding(name, 1, problem, remedy)


def _union_merge(project: Project) -> Iterator[Finding]:
    ledger = f"{project.memory_dir}/DECISIONS.md"
    if git.ask(project.root, "check-attr", "merge", "--", ledger).endswith(": union"):
        remedy = "Take `merge=union` out of the .gitattributes that sets it"
        yield Finding(ledger, 1, "is merged by union, which can drop a rule's lines unseen", remedy)


def _case_clashes(project: Project) -> Iterator[Finding]:
    """Where the disk has already merged two spellings, only git still has both."""
    names = [client["rulebook"] for client in clients.chosen(project.settings).values()]
    names += [*agreement.rulebooks(project), "START_HERE.md"]
    memory = project.memory_dir.partition("/")[0]
    ours = {name.lower(): name for name in names if read(project, name)} | {memory.lower(): memory}
    committed = git.ask(project.root, "ls-tree", "-z", "--name-only", "HEAD").split("\0")
    for theirs in sorted({*committed, *files.names(project.root)}):
        if (name := ours.get(theirs.lower(), theirs)) != theirs:
            problem = f"differs from {name} only by case, so macOS and Windows merge the two"
            move = f", or `git mv {name} FOLDER` and `throughline update --data memory_dir=FOLDER`"
            yield Finding(theirs, 1, problem, "Rename it" + (move if name == memory else ""))
