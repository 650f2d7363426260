"""Taking over a project made from the PowerShell templates. Each step is safe to run again."""

from __future__ import annotations

import filecmp
import itertools
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .base import Refusal, files, git
from .base.secrets import redact
from .base.text import clip, one_line
from .history.transcript import Transcript
from .project.kinds import KINDS, LEGACY_LOG, Kind, is_legacy_log
from .project.project import TRANSCRIPT, Project
from .records import plans, reader, store, writer
from .records.record import Record, canonical_id
from .records.renumber import renumber
from .views.output import is_ours

ARCHIVE = "archive/legacy"
#: A JSON object, such as a line of the legacy log.
Entry = dict[str, Any]

_SCRIPT = re.compile(
    r"hooks[\\/]+(?:goal_convergence|index_semantic|inject_context|inject_decisions_preedit"
    r"|inject_on_prompt|log_user_message|recall|record_decision|render_decision_tree"
    r"|verify_governance|verify_project_setup)\.ps1"
)
#: A message's header: its time and, if it has no number, its session.
_HEADER = re.compile(
    r"(?m)^(\ufeff?===== \[[^\]\n]*\])(?: (?:session|thread)=(\S*)(?= =====\r?$))?"
)
_TITLE_SECTION = re.compile(r"(?ms)\A\s*# .*?(?=^#|\Z)")
_OUR_ID = re.compile(r"DEC-\d+")
_STATUSES = {"pending": "proposed", "rejected": "rejected", "superseded": "superseded"}
_NO_REASON = "not recorded in the legacy project"
_LONGEST_TITLE = 290


def copy_in(project: Project, source: str) -> list[str]:
    """Bring in a legacy memory folder that is not the project's own. It is left as it is."""
    new = _not_yet_copied(project, source)
    kinds = [kind for kind in KINDS.values() if kind.ledger in new]
    # This comes first, while every id in the memory still means one of the project's own records.
    done = [line for kind in kinds if kind.prefix for line in _free_ids(project, kind, source)]
    if TRANSCRIPT in new:
        _copy_transcript(project, new.pop(TRANSCRIPT))
    for name, path in new.items():
        for kind in (kind for kind in kinds if kind.ledger == name):
            _append_to_ledger(project, kind, redact(files.read_text(str(path))))
        is_in_use = os.path.exists(project.path(name))
        files.write(project.path(f"{ARCHIVE}/{name}" if is_in_use else name), path.read_bytes())
    if new:
        done.append(f"Copied {len(new)} files; those with a name in use are in {ARCHIVE}/.")
    return done


def number_messages(project: Project) -> list[str]:
    """Number the entries of the oldest templates by their place, and replace secrets."""
    transcript, places = Transcript(project), itertools.count(1)

    def numbered(header: re.Match[str]) -> str:
        number = next(places)
        return header[0] if header[2] is None else f"{header[1]} session={header[2]} msg={number}"

    with transcript.locked():
        before = files.read_from(transcript.path, 0).decode("utf-8", "surrogateescape")
        after = _HEADER.sub(numbered, redact(before))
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
    names = sorted(entries, key=lambda name: not _OUR_ID.fullmatch(name))
    records = {name: _merge_entry(project, name, entries[name]) for name in names}
    for name, record in records.items():
        parent = canonical_id(str(entries[name].get("parent", "ROOT")))
        if parent != "ROOT" and not record.all("parent"):
            parent_id = records[parent].id if parent in records else parent
            writer.update(project, record, {"parent": [parent_id]})
    files.write(archive, archived + redact(text), durable=True)
    if os.path.samefile(folder, project.path()):
        files.remove(log)
        # Their drawings make way for ours. They quote messages, so they stay out of git.
        for name in ("decision_tree.txt", "decision_tree_FULL.txt", "GOAL_STATUS.md"):
            if not is_ours(project, name):
                os.renames(project.path(name), project.path(f"decision_tree_history/legacy_{name}"))
    done = f"Merged {len(records)} decisions from the log, now kept as {ARCHIVE}/decisions.jsonl."
    return [done, *_supply_reasons(project)]


def retire_hooks(project: Project) -> list[str]:
    """Remove the entries that call the legacy scripts, which would log every message twice."""
    done = []
    for name in (".claude/settings.json", ".codex/hooks.json"):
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
        kept = {event: list(_without_scripts(groups)) for event, groups in hooks.items()}
        if kept != hooks:
            settings["hooks"] = kept
            files.write(path, json.dumps(settings, indent=2, ensure_ascii=False) + "\n")
            done.append(f"Removed the PowerShell hook entries from {name}; the scripts remain.")
    return done


def left_to_do(project: Project) -> list[str]:
    """The steps that are the user's to take."""
    memory, steps = project.memory_dir, []
    if git.ask(project.root, "ls-files", "-ci", "--exclude-standard", "--", memory):
        paths = f'"{memory}/_raw" "{memory}/decision_tree*" "{memory}/GOAL_STATUS.md"'
        untrack = f"git rm -r --cached --ignore-unmatch {paths}"
        steps.append(f"Derived files are still tracked. Untrack them: `{untrack}`.")
    for name in ("CLAUDE.md", "AGENTS.md"):
        if ".ps1" in files.read_text(os.path.join(project.root, name)):
            steps.append(f"{name} still tells the agent to run .ps1 scripts: remove those lines.")
    return steps


def _not_yet_copied(project: Project, source: str) -> dict[str, Path]:
    """Each file's path, by its name in the memory."""
    found = {}
    for path in sorted(filter(Path.is_file, Path(source).rglob("*"))):
        name = path.relative_to(source).as_posix()
        # The log is merged in a later step, and the tree is drawn again.
        is_left = name.startswith((LEGACY_LOG, "decision_tree")) or "/." in f"/{name}"
        if is_left or not files.within(os.path.realpath(source), str(path)):
            continue
        ours = project.path(name)
        is_copied = os.path.exists(ours) and filecmp.cmp(path, ours, shallow=False)
        if not (is_copied or os.path.exists(project.path(f"{ARCHIVE}/{name}"))):
            found[name] = path
    return found


def _free_ids(project: Project, kind: Kind, source: str) -> Iterator[str]:
    """Renumber the project's own records, so that the ids in the legacy files stay true."""
    theirs, _ = reader.read_ledger(files.read_text(os.path.join(source, kind.ledger)), kind, "")
    log = files.read_text(os.path.join(source, LEGACY_LOG))
    logged = re.findall(rf'(?i)"id": ?"{kind.prefix}-(\d{{1,9}})"', log)
    # 0 is the number of every record that goes by a name.
    taken = {*map(int, logged), *(record.number for record in theirs)} - {0}
    with project.writing():
        while clashing := [own for own in store.load(project).of(kind.name) if own.number in taken]:
            yield renumber(project, clashing[0], above=max(taken))


def _append_to_ledger(project: Project, kind: Kind, text: str) -> None:
    if not kind.prefix:
        # In these any heading opens an entry, so their file's title would pass for one.
        text = _TITLE_SECTION.sub("", text)
    writer.rewrite(project, kind.ledger, lambda ours: f"{ours}\n{text}")


def _copy_transcript(project: Project, path: Path) -> None:
    """The legacy messages go first, so that the numbers its decisions cite stay true."""
    theirs, transcript = path.read_bytes(), Transcript(project)
    ours, first = list(transcript.messages()), re.search(rb"===== \[([^\]]*)\]", theirs)
    is_new = first and all(message.when.encode() != first[1] for message in ours)
    if not (is_new and project.keeps_transcript):
        return
    backup = transcript.path + ".before-import"
    with transcript.locked():
        files.write(backup, files.read_text(transcript.path))
        files.write(transcript.path, theirs, durable=True)
    number_messages(project)
    transcript.extend([(message.when, message.session, message.text) for message in ours])
    files.remove(backup)


def _without_scripts(groups: list[Entry]) -> Iterator[Entry]:
    """An event's groups of hooks without the legacy scripts, and without any group left empty."""
    for group in groups:
        hooks = [hook for hook in group.get("hooks", []) if not _SCRIPT.search(json.dumps(hook))]
        if hooks:
            yield {**group, "hooks": hooks}


def _read_log(text: str, path: str) -> dict[str, Entry]:
    """The entries by id. The last line for an id wins, but for the values that it leaves blank."""
    entries: dict[str, Entry] = {}
    for number, line in enumerate(text.split("\n"), 1):
        try:
            entry = dict(json.loads(line.strip() or "{}"))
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
    fields = {"why": [_NO_REASON], **fields, "legacy id": [] if keeps_id else [name]}
    title = clip(title, _LONGEST_TITLE)
    return writer.add(project, "decision", title, fields, name=name if keeps_id else "")


def _fields_of(project: Project, entry: Entry) -> dict[str, list[str]]:
    chosen, options = str(entry.get("chosen", "")), entry.get("options", [])
    # PowerShell writes a list of one as its only item.
    options = options if isinstance(options, list) else [options]
    tag = Transcript(project).tag()
    forms = {"ts": "{}", "msg": f"msg {{}}@{tag}" if tag else "msg {}", "commit": "commit {}"}
    stamp = [form.format(entry[key]) for key, form in forms.items() if key in entry]
    # With nothing chosen yet, nothing is rejected.
    others = "rejected" if chosen else "options"
    return {
        "status": [_STATUSES.get(str(entry.get("status")).lower(), "")],
        "chosen": [chosen],
        others: [str(option) for option in options if str(option) != chosen],
        "recorded": [" \N{MIDDLE DOT} ".join(stamp)],
    }


def _missing_from(record: Record, title: str, fields: dict[str, list[str]]) -> dict[str, list[str]]:
    """What the log says and the record does not. Where they differ, the record's words stay."""
    written = record.text.lower()
    missing = {"logged as": [] if title.lower() in written else [title]}
    for name, values in fields.items():
        if record.written_status == "active" if name == "status" else not record.all(name):
            missing[name] = values
        elif name not in ("status", "recorded"):
            missing[f"logged {name}"] = [value for value in values if value.lower() not in written]
    return {name: values for name, values in missing.items() if any(values)}


def _supply_reasons(project: Project) -> list[str]:
    """The legacy form had no `Why`, which `check` asks of every decision."""
    chosen = [record for record in store.load(project).of("decision") if record.all("chosen")]
    bare = [r for r in chosen if not (r.all("why") or r.all("context") or r.body)]
    for record in bare:
        writer.update(project, record, {"why": [_NO_REASON]})
    return [f"{len(bare)} decisions give no reason, and now say so."] if bare else []


def _set_goal(project: Project, goal: str) -> None:
    """Write the ROOT goal, unless there is one."""
    heading = "## ROOT goal\n"
    section = f"{heading}\n{one_line(redact(goal))}\n"

    def change(text: str) -> str:
        before, found, after = text.partition(heading)
        return before + section + after if found else f"{text.rstrip()}\n\n{section}"

    # `State` also takes their `Primary objective` for a goal, but that is another statement.
    names_root_goal = "root goal" in files.read_text(project.path(plans.STATE)).lower()
    if goal.strip() and not (names_root_goal and plans.State(project).goal):
        writer.rewrite(project, plans.STATE, change)
