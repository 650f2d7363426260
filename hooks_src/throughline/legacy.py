"""Taking over a project made from the PowerShell templates. Each step is safe to run again."""

from __future__ import annotations

import filecmp
import glob
import json
import os
import re
import shutil
from typing import Any

from .base import Refusal, files, git
from .base.files import within
from .base.secrets import redact
from .base.text import clip, one_line
from .check.renumber import renumber
from .memory import plans, reader, writer
from .memory.kinds import KINDS, Kind
from .memory.project import Project
from .memory.record import Record, canonical_id
from .memory.transcript import NAME, Transcript
from .memory.writer import LEGACY_LOG

ARCHIVE = "archive/legacy"
_SCRIPT = re.compile(
    r"hooks[\\/]+(?:goal_convergence|index_semantic|inject_context|inject_decisions_preedit"
    r"|inject_on_prompt|log_user_message|recall|record_decision|render_decision_tree"
    r"|verify_governance|verify_project_setup)\.ps1"
)
_UNNUMBERED = re.compile(r"(\ufeff?===== \[[^\]]*\]) (?:session|thread)=(\S*) =====(\r?)")


def copy_in(project: Project, source: str) -> list[str]:
    """Bring in a legacy memory folder that is not the project's own. It is left as it is."""
    ledgers = {kind.ledger: kind for kind in KINDS.values()}
    new, done = _not_yet_copied(project, source), []
    # First, while every id in the memory still means one of the project's own records.
    for name in filter(ledgers.__contains__, new):
        done += _make_way(project, ledgers[name], source)
    if NAME in new:
        _copy_transcript(project, new.pop(NAME))
    for name, path in new.items():
        if name in ledgers:
            _append(project, ledgers[name], redact(files.read_text(path)))
        ours = project.path(name)
        target = project.path(f"{ARCHIVE}/{name}") if os.path.exists(ours) else ours
        os.makedirs(os.path.dirname(target), exist_ok=True)
        shutil.copyfile(path, target)
    said = f"Copied {len(new)} files; those with a name in use are in {ARCHIVE}/."
    return done + [said] * bool(new)


def _not_yet_copied(project: Project, source: str) -> dict[str, str]:
    """Each file's path, by its name in the memory."""
    found = {}
    for path in sorted(glob.glob(os.path.join(glob.escape(source), "**"), recursive=True)):
        name = os.path.relpath(path, source).replace(os.sep, "/")
        if not os.path.isfile(path) or not within(os.path.realpath(source), path):
            continue
        ours, kept = project.path(name), project.path(f"{ARCHIVE}/{name}")
        if name == LEGACY_LOG or name.startswith("decision_tree") or os.path.exists(kept):
            continue
        if not (os.path.exists(ours) and filecmp.cmp(path, ours, shallow=False)):
            found[name] = path
    return found


def _make_way(project: Project, kind: Kind, source: str) -> list[str]:
    """Renumber the project's own records, so that the ids in the legacy files stay true."""
    if not kind.prefix:
        return []
    theirs = reader.read_ledger(files.read_text(os.path.join(source, kind.ledger)), kind, "")[0]
    log = files.read_text(os.path.join(source, LEGACY_LOG))
    logged = re.findall(rf'(?i)"id": ?"{kind.prefix}-(\d{{1,9}})"', log)
    taken = {*map(int, logged), *(record.number for record in theirs)} - {0}
    done: list[str] = []
    with project.writing():
        while clashing := [r for r in project.records.of(kind.name) if r.number in taken]:
            done.append(renumber(project, clashing[0], above=max(taken)))
    return done


def _append(project: Project, kind: Kind, text: str) -> None:
    # Where any heading opens an entry, their title would pass for one.
    text = text if kind.prefix else re.sub(r"(?ms)\A\s*# .*?(?=^#|\Z)", "", text)
    writer.rewrite(project, kind.ledger, lambda ours: f"{ours}\n{text}")


def _copy_transcript(project: Project, path: str) -> None:
    """The legacy messages go first, so that the numbers its decisions cite stay true."""
    transcript = Transcript(project)
    with open(path, "rb") as file:
        theirs = file.read()
    first = re.search(rb"===== \[[^\]]*\]", theirs)
    ours = list(transcript.messages())
    if (
        not first
        or not project.keeps_transcript
        or any(f"===== [{m.when}]".encode() == first[0] for m in ours)
    ):
        return
    with transcript.locked():
        files.write(transcript.path + ".before-import", files.read_text(transcript.path))
        files.write(transcript.path, theirs, durable=True)
    number_messages(project)
    transcript.extend([(message.when, message.session, message.text) for message in ours])
    files.remove(transcript.path + ".before-import")


def number_messages(project: Project) -> list[str]:
    """Number the entries of the oldest templates by their place, and replace secrets."""
    transcript = Transcript(project)
    if not transcript.size():
        return []
    with transcript.locked():
        with open(transcript.path, encoding="utf-8", errors="surrogateescape", newline="") as file:
            before = file.read()
        lines, place = redact(before).split("\n"), 0
        for at, line in enumerate(lines):
            place += line.lstrip("\ufeff").startswith("===== [")
            if match := _UNNUMBERED.fullmatch(line):
                lines[at] = f"{match[1]} session={match[2]} msg={place} ====={match[3]}"
        if "\n".join(lines) == before:
            return []
        files.write(transcript.path, "\n".join(lines), durable=True)
    return ["Numbered the transcript's messages and replaced the secrets in them."]


def retire_hooks(project: Project) -> list[str]:
    """Remove the entries that call the legacy scripts, which would log every message twice."""
    done = []
    for name in (".claude/settings.json", ".codex/hooks.json"):
        path = os.path.join(project.root, name)
        text = files.read_text(path)
        if not _SCRIPT.search(text):
            continue
        try:
            settings = json.loads(text)
        except ValueError as error:
            raise Refusal(
                f"{name} is not valid JSON ({error}). Mend it and run this again."
            ) from None
        before = json.dumps(settings)
        for event, groups in list(settings.get("hooks", {}).items()):
            for group in groups:
                group["hooks"] = [
                    h for h in group.get("hooks", []) if not _SCRIPT.search(json.dumps(h))
                ]
            settings["hooks"][event] = [group for group in groups if group["hooks"]]
        if json.dumps(settings) != before:
            files.write(
                os.path.realpath(path), json.dumps(settings, indent=2, ensure_ascii=False) + "\n"
            )
            done.append(f"Removed the PowerShell hook entries from {name}; the scripts remain.")
    return done


def left_to_do(project: Project) -> list[str]:
    steps = []
    tracked = git.ask(
        project.root, "ls-files", "-ci", "--exclude-standard", "--", project.memory_dir
    )
    if tracked:
        steps.append(
            "Derived files are still tracked. Untrack them: `git rm -r --cached --ignore-unmatch "
            f'"{project.memory_dir}/_raw" "{project.memory_dir}/decision_tree*" '
            f'"{project.memory_dir}/GOAL_STATUS.md"`.'
        )
    for name in ("CLAUDE.md", "AGENTS.md"):
        if ".ps1" in files.read_text(os.path.join(project.root, name)):
            steps.append(
                f"{name} still tells the agent to run the .ps1 scripts: remove those lines."
            )
    return steps


_STATUSES = {"pending": "proposed", "rejected": "rejected", "superseded": "superseded"}
VIEW_MARK = '"throughline"'
_OUR_ID = re.compile(r"DEC-\d+")
_NO_REASON = "not recorded in the legacy project"


def merge_decisions(project: Project, folder: str) -> list[str]:
    """Add what only the log knows, then move it to the archive: its path is now a view's."""
    log, kept = os.path.join(folder, LEGACY_LOG), project.path(f"{ARCHIVE}/decisions.jsonl")
    text, archived = files.read_text(log), files.read_text(kept)
    if text in archived or VIEW_MARK in text:
        return _supply_reasons(project)
    entries = _entries(text, log)
    _set_goal(project, str(entries.pop("ROOT", {}).get("title", "")))
    # Ids that are not numbers of ours get the next free ones, so they come last.
    names = sorted(entries, key=lambda name: not _OUR_ID.fullmatch(name))
    records = {name: _record(project, name, entries[name]) for name in names}
    for name, record in records.items():
        parent = canonical_id(str(entries[name].get("parent", "ROOT")))
        if parent != "ROOT" and not record.all("parent"):
            writer.update(
                project, record, {"parent": [records[parent].id if parent in records else parent]}
            )
    files.write(kept, archived + redact(text), durable=True)
    if os.path.samefile(folder, project.path()):
        files.remove(log)
    done = f"Merged {len(records)} decisions from the log, now kept as {ARCHIVE}/decisions.jsonl."
    return [done, *_supply_reasons(project)]


def _entries(text: str, path: str) -> dict[str, dict[str, Any]]:
    """By id. The last line for an id wins, and keeps what it leaves blank."""
    entries: dict[str, dict[str, Any]] = {}
    for number, line in enumerate(text.split("\n"), 1):
        try:
            entry = dict(json.loads(line)) if line.strip() else {}
        except (ValueError, TypeError):
            raise Refusal(
                f"{path}:{number} is not a JSON object. Mend it and run this again."
            ) from None
        if entry.get("id"):
            given = {key: value for key, value in entry.items() if value}
            entries.setdefault(canonical_id(str(entry["id"])), {}).update(given)
    return entries


def _record(project: Project, name: str, entry: dict[str, Any]) -> Record:
    keeps_id = bool(_OUR_ID.fullmatch(name))
    title, chosen = str(entry.get("title") or name), str(entry.get("chosen", ""))
    options = entry.get("options", [])
    # PowerShell writes a list of one as its only item.
    options = options if isinstance(options, list) else [options]
    stamp = [str(entry.get("ts", ""))]
    if entry.get("msg"):
        stamp.append(f"msg {entry['msg']}@{Transcript(project).tag()}".rstrip("@"))
    if entry.get("commit"):
        stamp.append(f"commit {entry['commit']}")
    fields = {
        "status": [_STATUSES.get(str(entry.get("status")).lower(), "")],
        "chosen": [chosen],
        # With nothing chosen yet, nothing is rejected.
        "rejected" if chosen else "options": [str(o) for o in options if str(o) != chosen],
        "recorded": [" · ".join(filter(None, stamp))],
    }
    found = project.records.named(name) if keeps_id else []
    if not found:
        fields = {"why": [_NO_REASON], **fields, "legacy id": [""] if keeps_id else [name]}
        return writer.add(project, "decision", clip(title, 290), fields, name=name * keeps_id)
    record, written = found[0], found[0].text.lower()
    added = {"logged as": [title] if title.lower() not in written else []}
    for field, values in fields.items():
        if field == "status":
            added[field] = values if record.written_status == "active" else []
        elif not record.all(field):
            added[field] = values
        elif field != "recorded":
            added[f"logged {field}"] = [value for value in values if value.lower() not in written]
    added = {field: values for field, values in added.items() if any(values)}
    return writer.update(project, record, added) if added else record


def _supply_reasons(project: Project) -> list[str]:
    """The legacy form had no `Why`, which `check` asks of every decision."""
    bare = [
        record
        for record in project.records.of("decision")
        if record.all("chosen") and not (record.all("why") or record.all("context") or record.body)
    ]
    for record in bare:
        writer.update(project, record, {"why": [_NO_REASON]})
    return [f"{len(bare)} decisions give no reason, and now say so."] if bare else []


def _set_goal(project: Project, goal: str) -> None:
    """Write the ROOT goal, unless there is one."""
    section = f"## ROOT goal\n\n{one_line(redact(goal))}\n"

    def change(text: str) -> str:
        before, found, after = text.partition("## ROOT goal\n")
        return before + section + after if found else f"{text.rstrip()}\n\n{section}"

    # Their `Primary objective` is another statement, and stays beside it.
    stated = "root goal" in files.read_text(project.path(plans.STATE)).lower()
    if goal.strip() and not (stated and plans.State(project).goal):
        writer.rewrite(project, plans.STATE, change)
