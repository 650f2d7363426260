"""The legacy `decisions.jsonl`, a second source of decisions, merged into the Markdown."""

from __future__ import annotations

import json
import os
import re
from typing import Any

from ..base import Refusal, files
from ..base.secrets import redact
from ..base.text import clip, one_line
from ..memory import state, writer
from ..memory.ids import LEGACY_LOG
from ..memory.project import Project
from ..memory.record import Record, canonical_id
from ..memory.transcript import Transcript
from .takeover import ARCHIVE

_STATUSES = {"pending": "proposed", "rejected": "rejected", "superseded": "superseded"}
VIEW_MARK = '"throughline"'
_OUR_ID = re.compile(r"DEC-\d+")
_NO_REASON = "not recorded in the legacy project"


def merge(project: Project, folder: str) -> list[str]:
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
    stated = "root goal" in files.read_text(project.path(state.NAME)).lower()
    if goal.strip() and not (stated and state.State(project).goal):
        writer.rewrite(project, state.NAME, change)
