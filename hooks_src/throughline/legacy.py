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
from .base.secrets import redact
from .base.text import clip, one_line
from .history.transcript import Transcript
from .project.kinds import KINDS, LEGACY_LOG, Kind, is_legacy_log
from .project.project import TRANSCRIPT, Project
from .records import plans, reader, store, writer
from .records.moves import renumber
from .records.record import Record, canonical_id

ARCHIVE = "archive/legacy"
#: A line of the legacy log.
Entry = dict[str, Any]

_KIND_BY_LEDGER = {kind.ledger: kind for kind in KINDS.values() if kind.ledger}
_SETTINGS_FILES = (".claude/settings.json", ".codex/hooks.json")
_RULEBOOKS = ("CLAUDE.md", "AGENTS.md")
_SCRIPT = re.compile(
    r"hooks[\\/]+(?:goal_convergence|index_semantic|inject_context|inject_decisions_preedit"
    r"|inject_on_prompt|log_user_message|recall|record_decision|render_decision_tree"
    r"|verify_governance|verify_project_setup)\.ps1"
)
_UNNUMBERED_HEADER = re.compile(
    r"(?P<time>\ufeff?===== \[[^\]]*\]) (?:session|thread)=(?P<session>\S*)(?P<end> =====\r?)"
)
_TITLE_SECTION = re.compile(r"(?ms)\A\s*# .*?(?=^#|\Z)")
_OUR_ID = re.compile(r"DEC-\d+")
_STATUSES = {"pending": "proposed", "rejected": "rejected", "superseded": "superseded"}
_NO_REASON = "not recorded in the legacy project"
_LONGEST_TITLE = 290


def copy_in(project: Project, source: str) -> list[str]:
    """Bring in a legacy memory folder that is not the project's own. It is left as it is."""
    new = _not_yet_copied(project, source)
    done = []
    # This comes first, while every id in the memory still means one of the project's own records.
    for name in new:
        if name in _KIND_BY_LEDGER:
            done += _free_their_ids(project, _KIND_BY_LEDGER[name], source)
    if TRANSCRIPT in new:
        _copy_transcript(project, new.pop(TRANSCRIPT))
    for name, path in new.items():
        if name in _KIND_BY_LEDGER:
            _append_to_ledger(project, _KIND_BY_LEDGER[name], redact(files.read_text(path)))
        target = project.path(name)
        if os.path.exists(target):
            target = project.path(f"{ARCHIVE}/{name}")
        os.makedirs(os.path.dirname(target), exist_ok=True)
        shutil.copyfile(path, target)
    if new:
        done.append(f"Copied {len(new)} files; those with a name in use are in {ARCHIVE}/.")
    return done


def number_messages(project: Project) -> list[str]:
    """Number the entries of the oldest templates by their place, and replace secrets."""
    transcript = Transcript(project)
    if not transcript.size():
        return []
    with transcript.locked():
        with open(transcript.path, encoding="utf-8", errors="surrogateescape", newline="") as file:
            before = file.read()
        lines = redact(before).split("\n")
        number = 0
        for at, line in enumerate(lines):
            if line.lstrip("\ufeff").startswith("===== ["):
                number += 1
            if header := _UNNUMBERED_HEADER.fullmatch(line):
                session = header["session"]
                lines[at] = f"{header['time']} session={session} msg={number}{header['end']}"
        after = "\n".join(lines)
        if after == before:
            return []
        files.write(transcript.path, after, durable=True)
    return ["Numbered the transcript's messages and replaced the secrets in them."]


def merge_decisions(project: Project, folder: str) -> list[str]:
    """Add what only the log knows, then move it to the archive: its path is now a view's."""
    log = os.path.join(folder, LEGACY_LOG)
    archive = project.path(f"{ARCHIVE}/decisions.jsonl")
    text, archived = files.read_text(log), files.read_text(archive)
    if text in archived or not is_legacy_log(text):
        return _supply_reasons(project)
    entries = _read_log(text, log)
    _set_goal(project, str(entries.pop("ROOT", {}).get("title", "")))
    # Ids that are not numbers of ours get the next free ones, so they come last.
    names = [name for name in entries if _OUR_ID.fullmatch(name)]
    names += [name for name in entries if not _OUR_ID.fullmatch(name)]
    records = {name: _merge_entry(project, name, entries[name]) for name in names}
    for name, record in records.items():
        parent = canonical_id(str(entries[name].get("parent", "ROOT")))
        if parent != "ROOT" and not record.all("parent"):
            parent_id = records[parent].id if parent in records else parent
            writer.update(project, record, {"parent": [parent_id]})
    files.write(archive, archived + redact(text), durable=True)
    if os.path.samefile(folder, project.path()):
        files.remove(log)
    done = f"Merged {len(records)} decisions from the log, now kept as {ARCHIVE}/decisions.jsonl."
    return [done, *_supply_reasons(project)]


def retire_hooks(project: Project) -> list[str]:
    """Remove the entries that call the legacy scripts, which would log every message twice."""
    done = []
    for name in _SETTINGS_FILES:
        path = os.path.realpath(os.path.join(project.root, name))
        text = files.read_text(path)
        if not _SCRIPT.search(text):
            continue
        try:
            settings = json.loads(text)
        except ValueError as error:
            message = f"{name} is not valid JSON ({error}). Mend it and run this again."
            raise Refusal(message) from None
        hooks = settings.get("hooks", {})
        kept = {event: _without_scripts(groups) for event, groups in hooks.items()}
        if kept != hooks:
            settings["hooks"] = kept
            files.write(path, json.dumps(settings, indent=2, ensure_ascii=False) + "\n")
            done.append(f"Removed the PowerShell hook entries from {name}; the scripts remain.")
    return done


def left_to_do(project: Project) -> list[str]:
    """The steps that are the user's to take."""
    steps = []
    memory = project.memory_dir
    if git.ask(
        project.root, "ls-files", "--cached", "--ignored", "--exclude-standard", "--", memory
    ):
        steps.append(
            "Derived files are still tracked. Untrack them: `git rm -r --cached --ignore-unmatch "
            f'"{memory}/_raw" "{memory}/decision_tree*" "{memory}/GOAL_STATUS.md"`.'
        )
    for name in _RULEBOOKS:
        if ".ps1" in files.read_text(os.path.join(project.root, name)):
            step = f"{name} still tells the agent to run the .ps1 scripts: remove those lines."
            steps.append(step)
    return steps


def _not_yet_copied(project: Project, source: str) -> dict[str, str]:
    """Each file's path, by its name in the memory."""
    found = {}
    for path in sorted(glob.glob(os.path.join(glob.escape(source), "**"), recursive=True)):
        name = os.path.relpath(path, source).replace(os.sep, "/")
        if not os.path.isfile(path) or not files.within(os.path.realpath(source), path):
            continue
        # The log is merged in a later step, and the tree is drawn again.
        if name == LEGACY_LOG or name.startswith("decision_tree"):
            continue
        ours = project.path(name)
        is_archived = os.path.exists(project.path(f"{ARCHIVE}/{name}"))
        is_copied = os.path.exists(ours) and filecmp.cmp(path, ours, shallow=False)
        if not (is_archived or is_copied):
            found[name] = path
    return found


def _free_their_ids(project: Project, kind: Kind, source: str) -> list[str]:
    """Renumber the project's own records, so that the ids in the legacy files stay true."""
    if not kind.prefix:
        return []
    theirs, _ = reader.read_ledger(files.read_text(os.path.join(source, kind.ledger)), kind, "")
    log = files.read_text(os.path.join(source, LEGACY_LOG))
    logged = re.findall(rf'(?i)"id": ?"{kind.prefix}-(\d{{1,9}})"', log)
    taken = {int(number) for number in logged} | {record.number for record in theirs}
    # That is the number of every record that goes by a name.
    taken.discard(0)
    done = []
    with project.writing():
        while clashing := [own for own in store.load(project).of(kind.name) if own.number in taken]:
            done.append(renumber(project, clashing[0], above=max(taken)))
    return done


def _append_to_ledger(project: Project, kind: Kind, text: str) -> None:
    if not kind.prefix:
        # In these any heading opens an entry, so their file's title would pass for one.
        text = _TITLE_SECTION.sub("", text)
    writer.rewrite(project, kind.ledger, lambda ours: f"{ours}\n{text}")


def _copy_transcript(project: Project, path: str) -> None:
    """The legacy messages go first, so that the numbers its decisions cite stay true."""
    with open(path, "rb") as file:
        theirs = file.read()
    first_header = re.search(rb"===== \[([^\]]*)\]", theirs)
    if not first_header or not project.keeps_transcript:
        return
    transcript = Transcript(project)
    ours = list(transcript.messages())
    is_copied = any(message.when.encode() == first_header[1] for message in ours)
    if is_copied:
        return
    backup = transcript.path + ".before-import"
    with transcript.locked():
        files.write(backup, files.read_text(transcript.path))
        files.write(transcript.path, theirs, durable=True)
    number_messages(project)
    transcript.extend([(message.when, message.session, message.text) for message in ours])
    files.remove(backup)


def _without_scripts(groups: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """An event's groups of hooks without the legacy scripts, and without any group left empty."""
    kept = []
    for group in groups:
        hooks = [hook for hook in group.get("hooks", []) if not _SCRIPT.search(json.dumps(hook))]
        if hooks:
            kept.append({**group, "hooks": hooks})
    return kept


def _read_log(text: str, path: str) -> dict[str, Entry]:
    """The entries by id. The last line for an id wins, but for the values that it leaves blank."""
    entries: dict[str, Entry] = {}
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            entry = dict(json.loads(line))
        except (ValueError, TypeError):
            message = f"{path}:{number} is not a JSON object. Mend it and run this again."
            raise Refusal(message) from None
        if entry.get("id"):
            given = {key: value for key, value in entry.items() if value}
            entries.setdefault(canonical_id(str(entry["id"])), {}).update(given)
    return entries


def _merge_entry(project: Project, name: str, entry: Entry) -> Record:
    """Make the entry a decision, or add what it knows to the decision that has its id."""
    title = str(entry.get("title") or name)
    fields = _fields_of(project, entry)
    keeps_id = _OUR_ID.fullmatch(name)
    if keeps_id and (found := store.load(project).named(name)):
        missing = _missing_from(found[0], title, fields)
        return writer.update(project, found[0], missing) if missing else found[0]
    title = clip(title, _LONGEST_TITLE)
    fields = {"why": [_NO_REASON], **fields}
    if keeps_id:
        return writer.add(project, "decision", title, fields, name=name)
    return writer.add(project, "decision", title, {**fields, "legacy id": [name]})


def _fields_of(project: Project, entry: Entry) -> dict[str, list[str]]:
    chosen = str(entry.get("chosen", ""))
    options = entry.get("options", [])
    if not isinstance(options, list):
        # PowerShell writes a list of one as its only item.
        options = [options]
    stamp = []
    if entry.get("ts"):
        stamp.append(str(entry["ts"]))
    if entry.get("msg"):
        tag = Transcript(project).tag()
        stamp.append(f"msg {entry['msg']}@{tag}" if tag else f"msg {entry['msg']}")
    if entry.get("commit"):
        stamp.append(f"commit {entry['commit']}")
    # With nothing chosen yet, nothing is rejected.
    others = "rejected" if chosen else "options"
    return {
        "status": [_STATUSES.get(str(entry.get("status")).lower(), "")],
        "chosen": [chosen],
        others: [str(option) for option in options if str(option) != chosen],
        "recorded": [" · ".join(stamp)],
    }


def _missing_from(record: Record, title: str, fields: dict[str, list[str]]) -> dict[str, list[str]]:
    """What the log says and the record does not. Where they differ, the record's words stay."""
    written = record.text.lower()
    missing = {}
    if title.lower() not in written:
        missing["logged as"] = [title]
    for name, values in fields.items():
        if name == "status":
            if record.written_status == "active":
                missing[name] = values
        elif not record.all(name):
            missing[name] = values
        elif name != "recorded":
            missing[f"logged {name}"] = [value for value in values if value.lower() not in written]
    return {name: values for name, values in missing.items() if any(values)}


def _supply_reasons(project: Project) -> list[str]:
    """The legacy form had no `Why`, which `check` asks of every decision."""
    bare = [
        record
        for record in store.load(project).of("decision")
        if record.all("chosen") and not (record.all("why") or record.all("context") or record.body)
    ]
    for record in bare:
        writer.update(project, record, {"why": [_NO_REASON]})
    return [f"{len(bare)} decisions give no reason, and now say so."] if bare else []


def _set_goal(project: Project, goal: str) -> None:
    """Write the ROOT goal, unless there is one."""
    heading = "## ROOT goal\n"
    section = f"{heading}\n{one_line(redact(goal))}\n"

    def change(text: str) -> str:
        if heading in text:
            return text.replace(heading, section, 1)
        return f"{text.rstrip()}\n\n{section}"

    # `State` also takes their `Primary objective` for a goal, but that is another statement.
    names_root_goal = "root goal" in files.read_text(project.path(plans.STATE)).lower()
    if goal.strip() and not (names_root_goal and plans.State(project).goal):
        writer.rewrite(project, plans.STATE, change)
