"""Is Throughline set up: files present, hooks registered, the rulebook whole, nothing exposed?"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .. import clients
from ..base import VENDORED, files, git
from ..memory.project import SETTINGS, Project
from ..memory.record import Finding
from . import guest, manifest

_HOOK = f"{VENDORED}/hook.py"
#: The memory's files that hold answers, such as the project's name.
_FILLED_IN = ("INDEX", "CURRENT_STATE")
_BASIC = (*_FILLED_IN, "DECISIONS")
_STANDARD = (
    *_BASIC,
    *("REQUIREMENTS", "FAILURE_REGISTRY", "LESSONS", "PROJECT_LOG", "BUILD_TRACKER", "FLOW"),
    *("ANTI_DRIFT_PROTOCOL", "CHANGE_POLICY", "CHANGE_RECORD_TEMPLATE", "GIT_RUNBOOK"),
    "HANDOVER_RUNBOOK",
)
#: Each rule is known by words that any wording of it would use, on one line or the next.
_CORE_RULES = {
    "record decisions as they are taken": r"(record|add|writ|log)\w*\W.{0,60}decision",
    "supersede, never rewrite": r"supersed",
    "keep CURRENT_STATE.md true": r"current.state",
    "call nothing done below E2": r"(done|finish|complet).{0,80}(E2|test|evidence)|E2.{0,80}done",
    "stop at the third identical failure": r"(third|three|\b3(rd)?\b).{0,40}(fail|strike|tr[iy])",
    "state every fallback": r"fall.?back",
    'say "not found" rather than invent': r"not found|invent|ma[dk]e.{0,12} up|fabricat",
}
_NAMES = "project[_ ]name|owner|goal|root[_ ]goal|created|date|memory_dir"
_UNFILLED = re.compile(rf"(?i:\{{[{{!]=? *({_NAMES}) *=?[!}}]\}})|<({_NAMES.upper()})>")
_RESTORE = "Restore it from git, or run `throughline init` to put back what is missing"


def findings(project: Project) -> list[Finding]:
    if not project.settings:
        return [Finding(SETTINGS, 1, "is missing or empty", _RESTORE)]
    chosen = list(clients.chosen(project.settings).values())
    rulebooks = _rulebooks(project, chosen)
    found = [*_documents(project, rulebooks), *_code(project), *_ignored_by_git(project)]
    found += _exposed(project)
    for client in chosen:
        if client["settings"]:
            found += _unregistered(project, client)
        if client["rule_file"] and client["rulebook"] not in rulebooks:
            found += _not_imported(project, client, rulebooks)
    return found


def fix(project: Project) -> list[str]:
    """Add our lines to each ignore file that lets a private file be packed."""
    fixed = []
    for file in guest.ignore_files(Path(project.root), project.memory_dir):
        if file.exposed():
            files.write(str(file.path.resolve()), file.with_block())
            fixed.append(f"{file.name} now keeps the private files out of {file.packed_into}.")
    return fixed


def watched(project: Project) -> list[str]:
    """The files that the findings rest on, from the root. Some may not exist."""
    names = ["START_HERE.md", f"{project.memory_dir}/.gitignore", manifest.MANIFEST]
    names += ["pyproject.toml", "package.json", "MANIFEST.in", "Dockerfile", ".dockerignore"]
    names += [file.name for file in guest.ignore_files(Path(project.root), project.memory_dir)]
    for client in clients.facts().values():
        names += [client["rulebook"], client["settings"], client["rule_file"]]
    return [name for name in dict.fromkeys(names) if name]


def _rulebooks(project: Project, chosen: list[dict[str, Any]]) -> list[str]:
    """The files that hold the agreement: those that we wrote, and any with it in a block."""
    names = list(project.settings.get("rulebooks", []))
    for client in chosen:
        name = client["rulebook"]
        if not client["rule_file"] and "throughline:begin" in _read(project, name):
            names.append(name)
    return list(dict.fromkeys(names))


def _documents(project: Project, rulebooks: list[str]) -> Iterator[Finding]:
    homes = _STANDARD if project.settings.get("tier") == "standard" else _BASIC
    documents = [*rulebooks, *(f"{project.memory_dir}/{name}.md" for name in homes)]
    filled_in = [*rulebooks, *(f"{project.memory_dir}/{name}.md" for name in _FILLED_IN)]
    for name in documents:
        if not os.path.isfile(os.path.join(project.root, name)):
            yield Finding(name, 1, "is missing", _RESTORE)
        elif name in rulebooks:
            yield from _gutted(name, _read(project, name))
        yield from _leftovers(project, name, filled=name in filled_in)
    yield from _leftovers(project, "START_HERE.md", filled=True)


def _code(project: Project) -> Iterator[Finding]:
    listed = manifest.hashes(project)
    if not listed:
        yield Finding(manifest.MANIFEST, 1, "is missing or unreadable", manifest.RESTORE)
        return
    for name in manifest.altered(project):
        if os.path.isfile(os.path.join(project.root, name)):
            problem = "is generated, and differs from its manifest"
            yield Finding(name, 1, problem, manifest.RESTORE)
        else:
            yield Finding(name, 1, "is missing", _RESTORE)
    for path in sorted(Path(project.root, VENDORED).rglob("*.py")):
        name = path.relative_to(project.root).as_posix()
        if name not in listed:
            yield Finding(name, 1, "is not in the manifest of the generated code", "Delete it")


def _ignored_by_git(project: Project) -> Iterator[Finding]:
    """Only a shared .gitignore counts: .git/info/exclude is how to use Throughline alone."""
    # The folder's own .gitignore frees its files from every pattern but one for a folder above.
    answer = git.ask(project.root, "check-ignore", "--no-index", "--verbose", _HOOK)
    found = re.match(r"((?:.*/)?\.gitignore):(\d+):([^!].*)\t", answer)
    if not found or os.path.isabs(found[1]) or not project.checkout:
        return
    source, line, pattern = found.groups()
    name = Path(os.path.relpath(os.path.join(project.checkout.top, source), project.root))
    problem = f"`{pattern}` makes git ignore {VENDORED}, so a clone would lack the hooks"
    remedy = f"Remove that line, or add `!.agents/` and `!**/{VENDORED}/` after it"
    yield Finding(name.as_posix(), int(line), problem, remedy)


def _exposed(project: Project) -> Iterator[Finding]:
    root, memory = Path(project.root), project.memory_dir
    if not re.search(r"(?m)^(/|\*\*/)?_raw\b", _read(project, f"{memory}/.gitignore")):
        problem = "does not keep the private transcript out of git"
        yield Finding(f"{memory}/.gitignore", 1, problem, "Add the line `/_raw/`")
    for file in guest.ignore_files(root, memory):
        if private_file := file.exposed():
            problem = f"lets {private_file}, which is private, into {file.packed_into}"
            remedy = f"Run `{project.command} check --fix`, which adds marked lines to this file"
            yield Finding(file.name, 1, problem, remedy)
    for forced in guest.forced_in(root, memory):
        problem = f"{forced.key} packs {forced.private_file}, which is private"
        remedy = f"No ignore file can undo that: narrow the setting, or exclude {memory} there"
        yield Finding(forced.name, 1, problem, remedy)


def _read(project: Project, name: str) -> str:
    try:
        return files.read_text(os.path.join(project.root, name))
    except OSError:
        return ""


def _gutted(name: str, text: str) -> Iterator[Finding]:
    # Our own directive must not end a comment that was put round the whole text.
    text = text.replace("<!-- markdownlint-disable-file -->", "")
    visible = " ".join(re.sub(r"(?s)<!--.*?(-->|\Z)", "", text).split())
    lost = [
        rule for rule, words in _CORE_RULES.items() if not re.search(words, visible, re.IGNORECASE)
    ]
    if lost:
        remedy = f"Put it back, in any words; `git log -p -- {name}` shows the earlier text"
        yield Finding(name, 1, f"the working agreement no longer says: {'; '.join(lost)}", remedy)


def _leftovers(project: Project, name: str, filled: bool) -> Iterator[Finding]:
    """`filled` is for files that take answers; in a record, a placeholder may be the subject."""
    fenced = False
    for number, line in enumerate(_read(project, name).split("\n"), 1):
        if line.lstrip().startswith(("```", "~~~")):
            fenced = not fenced
        if line.startswith("<<<<<<< before updating"):
            remedy = "Keep your version or the template's, and delete the markers"
            yield Finding(name, number, "an update left a conflict here", remedy)
        elif filled and not fenced:
            blank = _UNFILLED.search(re.sub(r"`[^`]*`", "", line))
            if blank and blank[0] not in json.dumps(project.settings):
                yield Finding(name, number, f"{blank[0]} is not filled in", "Write the real value")


def _unregistered(project: Project, client: dict[str, Any]) -> Iterator[Finding]:
    name = client["settings"]
    text = _read(project, name)
    try:
        settings = json.loads(text or "{}")
        hooks = dict(settings.get("hooks", {}))
    except (ValueError, TypeError, AttributeError) as error:
        problem = "is not valid settings JSON, so no hook runs"
        yield Finding(name, getattr(error, "lineno", 1), problem, "Mend it or restore it from git")
        return
    absent = [event for event in client["events"] if _HOOK not in json.dumps(hooks.get(event))]
    if absent:
        remedy = "Run `throughline update` or `copier update` to put the entries back"
        yield Finding(name, 1, f"has no Throughline hook for {', '.join(absent)}", remedy)
    for key, value in settings.items():
        unknown = client["only_settings_keys"] and key not in client["only_settings_keys"]
        if unknown or (key == client["off_switch"] and value):
            line = text.count("\n", 0, text.find(f'"{key}"')) + 1
            yield Finding(name, line, f'"{key}" turns off every hook in this file', "Remove it")


def _not_imported(
    project: Project, client: dict[str, Any], rulebooks: list[str]
) -> Iterator[Finding]:
    loaded = _read(project, client["rulebook"])
    if client["rule_file"]:
        loaded += _read(project, client["rule_file"])
    if rulebooks and not re.search(rf"@.*(AGENTS|RULEBOOK)\.md|{VENDORED}", loaded):
        problem = f"does not bring the working agreement to {client['label']}"
        yield Finding(client["rulebook"], 1, problem, f"Add the line `@{rulebooks[0]}`")
