"""Is the working agreement whole, and does it reach each client?"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import Any

from .. import clients
from ..base import VENDORED, files
from ..project.project import Project
from ..records.record import Finding
from .hook_entries import read, setting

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
_IMPORT = re.compile(r"(?<!\S)@((?:\\ |[^\s#])+)")
_CODE_OR_COMMENT = re.compile(r"(?s)```.*?```|`[^`\n]*`|<!--.*?-->")
_MOST_LOADED = 200
_BLOCK_END = "<!-- throughline:end -->"


def rulebooks(project: Project) -> list[str]:
    """The files that hold the agreement: those that we wrote, and any with it in a block."""
    names = list(project.settings.get("rulebooks", []))
    for client in clients.chosen(project.settings).values():
        if not client["rule_file"]:
            opened = [client["rulebook"], *client["reads"][0][:1]]
            names += [name for name in opened if "throughline:begin" in read(project, name)]
    return list(dict.fromkeys(names))


def findings(project: Project) -> Iterator[Finding]:
    names = rulebooks(project)
    holders = {_real(project, name): name for name in names if os.path.isfile(_real(project, name))}
    for name in holders.values():
        if lost := "; ".join(_lost_rules(read(project, name))):
            remedy = f"Put it back, in any words; `git log -p -- {name}` shows the earlier text"
            yield Finding(name, 1, f"the working agreement no longer says: {lost}", remedy)
    for client in clients.chosen(project.settings).values():
        loaded = _loaded(project, client)
        if reached := [holders[path] for path in loaded if path in holders]:
            yield from _cut_off(project, client, reached[0])
        # Beside an own rulebook with no block of ours, the session brief carries the agreement.
        elif holders and (client["rule_file"] or client["rulebook"] in names):
            yield from _undelivered(project, client, next(iter(holders)))


def _lost_rules(text: str) -> list[str]:
    # Our own directive must not end a comment that was put round the whole text.
    text = text.replace("<!-- markdownlint-disable-file -->", "")
    visible = " ".join(re.sub(r"(?s)<!--.*?(-->|\Z)", "", text).split())
    return [rule for rule, words in _CORE_RULES.items() if not re.search(words, visible, re.I)]


def _loaded(project: Project, client: dict[str, Any]) -> list[str]:
    """The real paths of what a client reads: of each list of choices the first, and its imports."""
    names = []
    for choices in client["reads"]:
        names += [name for name in choices if os.path.isfile(_real(project, name))][:1]
    try:
        listed = setting(project, client, client.get("reads_setting")) or []
    except ValueError:
        listed = [client["rulebook"]]  # The broken file has its own finding.
    names += listed if isinstance(listed, list) else [listed]
    found = [_real(project, str(name)) for name in names]
    # The list grows as it is walked. An import starts from the real file's folder, not a link's.
    for path in found if client["expands_imports"] else ():
        for name in _IMPORT.findall(_CODE_OR_COMMENT.sub("", read(project, path))):
            target = _real(project, os.path.join(os.path.dirname(path), name.replace("\\ ", " ")))
            if len(found) < _MOST_LOADED and os.path.isfile(target) and target not in found:
                found.append(target)
    return found


def _undelivered(project: Project, client: dict[str, Any], holder: str) -> Iterator[Finding]:
    name, preferred = client["rulebook"], client["reads"][0][0]
    problem = f"does not bring the working agreement to {client['label']}"
    if client["rule_file"]:
        target = os.path.relpath(holder, os.path.dirname(_real(project, name)))
        target = target.replace(os.sep, "/").replace(" ", "\\ ")
        yield Finding(name, 1, problem, f"Add the line `@{target}`")
    elif "reads_setting" in client:
        remedy = f'Add "{name}" to the list at {".".join(client["reads_setting"])}'
        yield Finding(client["settings"], 1, problem, remedy)
    elif os.path.isfile(_real(project, preferred)):
        problem = f"is read in place of {name}, and {problem}"
        yield Finding(preferred, 1, problem, "Run `throughline update`, which adds it there")


def _cut_off(project: Project, client: dict[str, Any], name: str) -> Iterator[Finding]:
    if not (limit := client["rulebook_bytes"]):
        return
    config, key = client["bytes_setting"]
    if raised := re.search(rf"(?m)^{key}\s*=\s*(\d[\d_]{{0,9}})", read(project, config)):
        limit = int(raised[1].replace("_", ""))
    with open(_real(project, name), "rb") as file:
        seen = file.read(min(limit, files.MAX_FILE)).decode("utf-8", "replace")
    if any(mark in read(project, name) and mark not in seen for mark in (_BLOCK_END, VENDORED)):
        problem = f"{client['label']} stops reading here, at {limit:,} bytes, before the agreement"
        remedy = f"Move the agreement higher, raise {key} in {config}, or run `throughline update`"
        yield Finding(name, seen.count("\n") + 1, problem, remedy)


def _real(project: Project, name: str) -> str:
    return os.path.realpath(os.path.join(project.root, name))
