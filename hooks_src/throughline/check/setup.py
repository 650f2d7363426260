"""Is Throughline set up: files present, hooks registered, the rulebook whole?"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator

from ..base import VENDORED, files
from ..memory.project import SETTINGS, Project
from ..memory.record import Finding

_HOOK = f"{VENDORED}/hook.py"
_HOOK_FILES = {"claude": ".claude/settings.json", "codex": ".codex/hooks.json"}
_EVENTS = "SessionStart SubagentStart UserPromptSubmit PreToolUse PostToolUse Stop SessionEnd"
_BASIC = "INDEX CURRENT_STATE DECISIONS"
_STANDARD = (
    " REQUIREMENTS FAILURE_REGISTRY LESSONS PROJECT_LOG BUILD_TRACKER FLOW ANTI_DRIFT_PROTOCOL"
    " CHANGE_POLICY CHANGE_RECORD_TEMPLATE GIT_RUNBOOK HANDOVER_RUNBOOK"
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
    memory, settings = project.memory_dir, project.settings
    rulebooks = list(settings.get("rulebooks", []))
    if "throughline:begin" in _read(project, "AGENTS.md") and settings.get("agent") != "claude":
        rulebooks.append("AGENTS.md")
    homes = _BASIC + (_STANDARD if settings.get("tier") == "standard" else "")
    documents = [*rulebooks, *(f"{memory}/{name}.md" for name in homes.split())]
    found = []
    for name in (*documents, _HOOK):
        if not os.path.isfile(os.path.join(project.root, name)):
            found.append(Finding(name, 1, "is missing", _RESTORE))
        elif name in rulebooks:
            found += _gutted(name, _read(project, name))
    for name in (*documents, "START_HERE.md"):
        found += _leftovers(project, name, filled=name in documents[: len(rulebooks) + 2])
    if not re.search(r"(?m)^(/|\*\*/)?_raw\b", _read(project, f"{memory}/.gitignore")):
        problem = "does not keep the private transcript out of git"
        found.append(Finding(f"{memory}/.gitignore", 1, problem, "Add the line `/_raw/`"))
    for client in _HOOK_FILES:
        if settings.get("agent") in (client, "both"):
            found += _unregistered(project, client)
    if settings.get("agent") != "codex" and "CLAUDE.md" not in rulebooks:
        found += _not_imported(project, rulebooks)
    return found


def _read(project: Project, name: str) -> str:
    try:
        return files.read_text(os.path.join(project.root, name))
    except OSError:
        return ""


def _gutted(name: str, text: str) -> Iterator[Finding]:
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
        fenced ^= line.lstrip().startswith(("```", "~~~"))
        if line.startswith("<<<<<<< before updating"):
            remedy = "Keep your version or the template's, and delete the markers"
            yield Finding(name, number, "an update left a conflict here", remedy)
        elif (filled or name == "START_HERE.md") and not fenced:
            blank = _UNFILLED.search(re.sub(r"`[^`]*`", "", line))
            if blank and blank[0] not in json.dumps(project.settings):
                yield Finding(name, number, f"{blank[0]} is not filled in", "Write the real value")


def _unregistered(project: Project, client: str) -> Iterator[Finding]:
    name = _HOOK_FILES[client]
    text = _read(project, name)
    try:
        settings = json.loads(text or "{}")
        hooks = dict(settings.get("hooks", {}))
    except (ValueError, TypeError, AttributeError) as error:
        problem = "is not valid settings JSON, so no hook runs"
        yield Finding(name, getattr(error, "lineno", 1), problem, "Mend it or restore it from git")
        return
    events = _EVENTS.split() + ["PostToolUseFailure"] * (client == "claude")
    if absent := [event for event in events if _HOOK not in json.dumps(hooks.get(event))]:
        remedy = "Run `throughline update` or `copier update` to put the entries back"
        yield Finding(name, 1, f"has no Throughline hook for {', '.join(absent)}", remedy)
    for key, value in settings.items():
        unknown = client == "codex" and key not in ("hooks", "description")
        if unknown or (key == "disableAllHooks" and value):
            line = text.count("\n", 0, text.find(f'"{key}"')) + 1
            yield Finding(name, line, f'"{key}" turns off every hook in this file', "Remove it")


def _not_imported(project: Project, rulebooks: list[str]) -> Iterator[Finding]:
    loaded = _read(project, "CLAUDE.md") + _read(project, ".claude/rules/throughline.md")
    if rulebooks and not re.search(rf"@.*(AGENTS|RULEBOOK)\.md|{VENDORED}", loaded):
        problem = "does not bring the working agreement to Claude Code"
        yield Finding("CLAUDE.md", 1, problem, f"Add the line `@{rulebooks[0]}`")
