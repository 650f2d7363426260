"""Is Throughline set up: files present, hooks registered, the rulebook whole, nothing exposed?"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from .. import clients
from ..base import RESTORE, VENDORED, Refusal, files, git
from ..project.project import SETTINGS, Project
from ..records.record import Finding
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
_IMPORT = re.compile(r"(?<!\S)@((?:\\ |[^\s#])+)")
_CODE_OR_COMMENT = re.compile(r"(?s)```.*?```|`[^`\n]*`|<!--.*?-->")
_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\\n]|\\.)*")|//[^\r\n]*|/\*[\s\S]*?(?:\*/|\Z)')
_MOST_LOADED = 200
_BLOCK_END = "<!-- throughline:end -->"
_PUT_BACK = "Restore it from git, or run `throughline init` to put back what is missing"


class _IgnoreLine(NamedTuple):
    path: str
    number: int
    pattern: str


def findings(project: Project) -> list[Finding]:
    if not project.settings:
        return [Finding(SETTINGS, 1, "is missing or empty", _PUT_BACK)]
    chosen = list(clients.chosen(project.settings).values())
    rulebooks = _rulebooks(project, chosen)
    found = [*_moved_memory(project), *_documents(project, rulebooks), *_code(project)]
    found += [*_ignored_by_git(project), *_exposed(project)]
    names = [*rulebooks, *(client["rulebook"] for client in chosen), "START_HERE.md"]
    found += _case_clashes(project, [name for name in names if _read(project, name)])
    for client in chosen:
        if client["settings"]:
            found += _unregistered(project, client)
        else:
            found += _no_plugin(project, client)
        found += _undelivered(project, client, rulebooks)
    return found


def warnings(project: Project) -> list[Finding]:
    """What git keeps from a clone, though the hooks need it. Some projects want that."""
    losses = {f"{project.memory_dir}/DECISIONS.md": "the decisions"}
    for client in clients.chosen(project.settings).values():
        losses[client["settings"] or client["plugin"]] = f"the hooks for {client['label']}"
    found = []
    for name, loss in losses.items():
        if line := _line_that_ignores(project, name):
            problem = f"`{line.pattern}` makes git ignore {name}, so a clone would lack {loss}"
            remedy = f"To share it, narrow that line or run `git add --force {name}`"
            found.append(Finding(line.path, line.number, problem, remedy))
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
    names += ["pyproject.toml", "hatch.toml", "package.json", "MANIFEST.in"]
    names += ["Dockerfile", ".dockerignore"]
    names += [file.name for file in guest.ignore_files(Path(project.root), project.memory_dir)]
    for client in clients.facts().values():
        names += [client["rulebook"], client["settings"], client.get("plugin", "")]
        names += [name for choices in client["reads"] for name in choices]
        names += client.get("bytes_setting", [])[:1]
    return [name for name in dict.fromkeys(names) if name]


def blank_comments(text: str) -> str:
    """JSON with spaces in place of its comments, so that every position stays true."""
    return _STRING_OR_COMMENT.sub(lambda found: found[1] or re.sub(".", " ", found[0]), text)


def _rulebooks(project: Project, chosen: list[dict[str, Any]]) -> list[str]:
    """The files that hold the agreement: those that we wrote, and any with it in a block."""
    names = list(project.settings.get("rulebooks", []))
    for client in chosen:
        if not client["rule_file"]:
            read = [client["rulebook"], *client["reads"][0][:1]]
            names += [name for name in read if "throughline:begin" in _read(project, name)]
    return list(dict.fromkeys(names))


def _moved_memory(project: Project) -> Iterator[Finding]:
    """It comes first, as putting each missing file back would start a second, empty memory."""
    try:
        project.require_memory()
    except Refusal as refusal:
        problem, _, remedy = str(refusal).removesuffix(".").partition(". ")
        yield Finding(SETTINGS, 1, problem, remedy)


def _documents(project: Project, rulebooks: list[str]) -> Iterator[Finding]:
    homes = _STANDARD if project.settings.get("tier") == "standard" else _BASIC
    documents = [*rulebooks, *(f"{project.memory_dir}/{name}.md" for name in homes)]
    filled_in = [*rulebooks, *(f"{project.memory_dir}/{name}.md" for name in _FILLED_IN)]
    for name in documents:
        if not os.path.isfile(os.path.join(project.root, name)):
            yield Finding(name, 1, "is missing", _PUT_BACK)
        elif name in rulebooks:
            yield from _gutted(name, _read(project, name))
        yield from _leftovers(project, name, filled=name in filled_in)
    yield from _leftovers(project, "START_HERE.md", filled=True)
    yield from _leftovers(project, SETTINGS, filled=False)
    for folder in dict.fromkeys(client["skills"] for client in clients.facts().values()):
        for skill in sorted(Path(project.root).glob(f"{folder}/*/SKILL.md")):
            yield from _leftovers(project, project.relative(str(skill)), filled=False)


def _code(project: Project) -> Iterator[Finding]:
    listed = manifest.hashes(project)
    if not listed:
        yield Finding(manifest.MANIFEST, 1, "is missing or unreadable", RESTORE)
        return
    for name in manifest.altered(project):
        if os.path.isfile(os.path.join(project.root, name)):
            problem = "is generated, and differs from its manifest"
            yield Finding(name, 1, problem, RESTORE)
        else:
            yield Finding(name, 1, "is missing", _PUT_BACK)
    for path in sorted(Path(project.root, VENDORED).rglob("*.py")):
        name = path.relative_to(project.root).as_posix()
        if name not in listed:
            yield Finding(name, 1, "is not in the manifest of the generated code", "Delete it")


def _ignored_by_git(project: Project) -> Iterator[Finding]:
    # The folder's own .gitignore frees its files from every pattern but one for a folder above.
    if line := _line_that_ignores(project, _HOOK, "--no-index"):
        problem = f"`{line.pattern}` makes git ignore {VENDORED}, so a clone would lack the hooks"
        remedy = f"Remove that line, or add `!.agents/` and `!**/{VENDORED}/` after it"
        yield Finding(line.path, line.number, problem, remedy)


def _line_that_ignores(project: Project, name: str, *options: str) -> _IgnoreLine | None:
    """Only a shared .gitignore counts: .git/info/exclude is how to use Throughline alone."""
    answer = git.ask(project.root, "check-ignore", *options, "--verbose", name)
    found = re.match(r"((?:.*/)?\.gitignore):(\d+):([^!].*)\t", answer)
    if not found or os.path.isabs(found[1]) or not project.checkout:
        return None
    path = Path(os.path.relpath(os.path.join(project.checkout.top, found[1]), project.root))
    return _IgnoreLine(path.as_posix(), int(found[2]), found[3])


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


def _case_clashes(project: Project, names: list[str]) -> Iterator[Finding]:
    """Where the disk has already merged two spellings, only git's index still has both."""
    ours = list(dict.fromkeys([project.memory_dir, *names]))
    tracked = git.ask(project.root, "ls-files", "-z", "--", *(f":(icase,literal){n}" for n in ours))
    present = set(tracked.split("\0"))
    for name in ours:
        for path in (Path(name), *list(Path(name).parents)[:-1]):
            beside = files.names(os.path.join(project.root, path.parent))
            present.update((path.parent / other).as_posix() for other in beside)
    clashes = {}
    for name in ours:
        for other in sorted(present):
            if spellings := _first_clash(name, other):
                clashes[spellings[1]] = spellings[0]
    for theirs, name in clashes.items():
        problem = f"differs from {name} only by case, so macOS and Windows merge the two"
        remedy = "Rename it"
        if name == project.memory_dir:
            remedy += (
                f", or move the memory: `git mv {name} FOLDER`, then "
                "`throughline update --data memory_dir=FOLDER`"
            )
        yield Finding(theirs, 1, problem, remedy)


def _first_clash(path: str, other: str) -> tuple[str, str] | None:
    """Both paths up to their first difference, if that is only one of case."""
    parts, other_parts = path.split("/"), other.split("/")
    for depth, (part, other_part) in enumerate(zip(parts, other_parts), 1):
        if part.lower() != other_part.lower():
            break
        if part != other_part:
            return "/".join(parts[:depth]), "/".join(other_parts[:depth])
    return None


def _read(project: Project, name: str) -> str:
    try:
        return files.read_text(os.path.join(project.root, name))
    except OSError:
        return ""


def _lost_rules(text: str) -> list[str]:
    # Our own directive must not end a comment that was put round the whole text.
    text = text.replace("<!-- markdownlint-disable-file -->", "")
    visible = " ".join(re.sub(r"(?s)<!--.*?(-->|\Z)", "", text).split())
    return [
        rule for rule, words in _CORE_RULES.items() if not re.search(words, visible, re.IGNORECASE)
    ]


def _gutted(name: str, text: str) -> Iterator[Finding]:
    if lost := _lost_rules(text):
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
        settings = _settings(project, client)
        hooks = dict(settings.get("hooks", {}))
    except (ValueError, TypeError, AttributeError) as error:
        problem = "is not valid settings JSON, so no hook runs"
        yield Finding(name, getattr(error, "lineno", 1), problem, "Mend it or restore it from git")
        return
    absent = [event for event in client["events"] if _HOOK not in json.dumps(hooks.get(event))]
    if absent:
        remedy = "Run `throughline update` or `copier update` to put the entries back"
        yield Finding(name, 1, f"has no Throughline hook for {', '.join(absent)}", remedy)
    allowed = client["only_settings_keys"] or settings
    silencing = [key for key in settings if key not in allowed]
    if settings.get(client["off_switch"]):
        silencing.append(client["off_switch"])
    if _nested(settings, client.get("on_switch")) is False:
        silencing.append(client["on_switch"][0])
    for key in silencing:
        line = text.count("\n", 0, text.find(f'"{key}"')) + 1
        yield Finding(name, line, f'"{key}" turns off every hook in this file', "Remove it")


def _settings(project: Project, client: dict[str, Any]) -> Any:
    text = _read(project, client["settings"])
    return json.loads((blank_comments(text) if client.get("allows_comments") else text) or "{}")


def _nested(settings: Any, keys: list[str] | None) -> Any:
    """The value at a section and a key; None if there is none."""
    section = settings.get(keys[0]) if keys and isinstance(settings, dict) else None
    return section.get(keys[1]) if keys and isinstance(section, dict) else None


def _no_plugin(project: Project, client: dict[str, Any]) -> Iterator[Finding]:
    if VENDORED not in _read(project, client["plugin"]):
        problem = f"does not load Throughline into {client['label']}, so no hook runs"
        remedy = "Delete what is there, and run `throughline update` to put it back"
        yield Finding(client["plugin"], 1, problem, remedy)


def _undelivered(
    project: Project, client: dict[str, Any], rulebooks: list[str]
) -> Iterator[Finding]:
    """Follow what the client loads, and see that the agreement is in it."""
    holders = {_real(project, name): name for name in rulebooks if _read(project, name)}
    first = _first_files(project, client)
    loaded = _with_imports(project, first) if client["expands_imports"] else first
    reached = [name for name in loaded if _real(project, name) in holders]
    if reached:
        yield from _cut_off(project, client, reached[0])
        return
    # Beside an own rulebook with no block of ours, the session brief carries the agreement.
    by_brief = not client["rule_file"] and client["rulebook"] not in rulebooks
    if by_brief or not holders:
        return
    problem = f"does not bring the working agreement to {client['label']}"
    if client["rule_file"]:
        name = client["rulebook"]
        start = os.path.dirname(_real(project, name))
        target = Path(os.path.relpath(next(iter(holders)), start)).as_posix().replace(" ", "\\ ")
        yield Finding(name, 1, problem, f"Add the line `@{target}`")
    elif "reads_setting" in client:
        remedy = f'Add "{client["rulebook"]}" to the list at {".".join(client["reads_setting"])}'
        yield Finding(client["settings"], 1, problem, remedy)
    elif first and first[0] == client["reads"][0][0]:
        problem = f"is read in place of {client['rulebook']}, and {problem}"
        yield Finding(first[0], 1, problem, "Run `throughline update`, which adds it there")


def _first_files(project: Project, client: dict[str, Any]) -> list[str]:
    """The rulebooks that a client opens: of each list of choices, the first that exists."""
    names = []
    for choices in client["reads"]:
        names += [name for name in choices if os.path.isfile(_real(project, name))][:1]
    if "reads_setting" in client:
        try:
            named = _nested(_settings(project, client), client["reads_setting"]) or []
        except ValueError:
            named = [client["rulebook"]]  # The broken file has its own finding.
        names += [str(name) for name in (named if isinstance(named, list) else [named])]
    return names


def _with_imports(project: Project, names: list[str]) -> list[str]:
    """An import starts from the folder of the real file, not from that of a link to it."""
    found = [_real(project, name) for name in names]
    for path in found:
        for target in _IMPORT.findall(_CODE_OR_COMMENT.sub("", _read(project, path))):
            target = os.path.join(os.path.dirname(path), target.replace("\\ ", " "))
            if len(found) < _MOST_LOADED and os.path.isfile(target):
                if _real(project, target) not in found:
                    found.append(_real(project, target))
    return found


def _real(project: Project, name: str) -> str:
    return os.path.realpath(os.path.join(project.root, name))


def _cut_off(project: Project, client: dict[str, Any], name: str) -> Iterator[Finding]:
    limit = client["rulebook_bytes"]
    if not limit or os.path.getsize(_real(project, name)) <= limit:
        return
    config, key = client["bytes_setting"]
    if raised := re.search(rf"(?m)^{key}\s*=\s*(\d[\d_]{{0,9}})", _read(project, config)):
        limit = int(raised[1].replace("_", ""))
    with open(_real(project, name), "rb") as file:
        seen = file.read(min(limit, files.MAX_FILE)).decode("utf-8", "replace")
    whole = _read(project, name)
    ours = (_BLOCK_END, VENDORED)
    if any(mark in whole and mark not in seen for mark in ours) or (
        _lost_rules(seen) != _lost_rules(whole)
    ):
        problem = (
            f"{client['label']} stops reading here, at {limit:,} bytes, and misses the working "
            "agreement"
        )
        remedy = f"Move the agreement higher, raise {key} in {config}, or run `throughline update`"
        yield Finding(name, seen.count("\n") + 1, problem, remedy)
