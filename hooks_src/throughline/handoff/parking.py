"""Handoff notes: parking one, finding it from any worktree of the clone, and unparking it."""

from __future__ import annotations

import contextlib
import os
import time

from ..base import Refusal, files
from ..base.secrets import redact
from ..base.text import clip, one_line, slug
from ..project.kinds import KINDS
from ..project.project import Project
from ..records import plans, reader, store, writer
from ..records.record import ID, Record, canonical_id
from .places import COPIES, NOTES, branch, worktrees

#: How the title of a handoff's journal entry begins.
ENTRY_TITLE = "Parked "
#: A private copy is no page, which a site's builder would publish.
_SUFFIXES = {NOTES: ".md", COPIES: ".txt"}
#: A note lists this many of the newest decisions, and as many pinned rules.
_MOST_SETTLED = 12
_LONGEST_NAME = 50
#: The bytes of each part that the brief gives of the newest note. Of the others it gives the first.
_PARTS = {"next": 500, "stopped": 160, "open": 160, "runs": 70}


class Note:
    """One copy of a handoff: `home` is its file in the memory of `worktree`."""

    def __init__(self, worktree: Project, home: str) -> None:
        self.worktree, self.path = worktree, worktree.path(home)
        relative = f"{worktree.memory_dir}/{os.path.splitext(home)[0]}.md"
        self.record = reader.read_file(files.read_text(self.path), KINDS["handoff"], relative)[0][0]
        self.name = self.record.id
        self.is_private = home.startswith(COPIES)
        self.is_resumed = self.record.status == "resumed"
        #: The same in all copies of one handoff. A note typed by hand has no uid.
        self.key = (self.name, self.record.uid or plans.entry_part(self.record, "next"))


def all_notes(project: Project) -> list[Note]:
    """Every copy, with the notes proper before the private ones, and this worktree's first."""
    found, everywhere = [], worktrees(project)
    for worktree, folder in [(each, folder) for folder in (NOTES, COPIES) for each in everywhere]:
        for name in files.names(worktree.path(folder), _SUFFIXES[folder]):
            # `check` names a note that cannot be read.
            with contextlib.suppress(OSError):
                found.append(Note(worktree, f"{folder}/{name}"))
    return [note for note in found if note.record.text and note.name.lower() != "readme"]


def parked(project: Project) -> list[Note]:
    """One copy of each handoff that waits to be resumed, newest first."""
    notes = all_notes(project)
    resumed = {note.key for note in notes if note.is_resumed}
    by_branch = {branch(worktree): worktree for worktree in worktrees(project)}
    first_copies = {note.key: note for note in reversed(notes) if note.key not in resumed}
    found = [note for note in first_copies.values() if not _was_deleted(note, by_branch)]
    return sorted(found, key=lambda n: (n.record.date, os.stat(n.path).st_mtime_ns), reverse=True)


def find(project: Project, name: str) -> Note:
    """The note with this name, parked or not, or the one parked note whose name holds it.

    With no name, it is the only parked note, or the only one of this branch.
    """
    waiting = parked(project)
    if named := [n for n in waiting + all_notes(project) if name in (n.name, f"{n.name}.md")]:
        return named[0]
    if name:
        part = "" if "/" in name else slug(name)
        found = [note for note in waiting if part and part in slug(note.name)]
    else:
        here = [note for note in waiting if note.record.get("branch") == branch(project)]
        found = here if len(here) == 1 else waiting
    if len(found) == 1:
        return found[0]
    problem = "Several handoffs are parked" if found else f'No handoff is called "{name}"'
    choice = "Name one:" if waiting else "Nothing is parked."
    raise Refusal("\n".join([f"{problem}. {choice}", *describe(found or waiting)]))


def describe(notes: list[Note]) -> list[str]:
    """One line each, shorter when there are many, so that the brief can name them all."""
    lines = []
    for note in notes:
        texts = {part: plans.entry_part(note.record, part) for part in _PARTS}
        texts["stopped"] = texts["stopped"] or redact(one_line(note.record.body))
        sizes = _PARTS if note is notes[0] or len(notes) <= 2 else {"next": 120}
        parts = [f" | {part}: {clip(texts[part], sizes[part])}" for part in sizes if texts[part]]
        on = note.record.get("branch") and f" (branch {clip(note.record.get('branch'), 60)})"
        lines.append(f"- {note.name}{on}{''.join(parts)}")
    return lines


def park(project: Project, given: dict[str, list[str]], name: str) -> Record:
    """Write the note and its journal entry.

    The same handoff given again, as after a sandbox's approval, only updates the note.
    """
    said = [one_line(redact(given[part][0])) for part in ("stopped", "next")]
    fields = {"status": ["parked"], **given, "branch": [branch(project)]}
    today = time.strftime("%Y-%m-%d")
    with project.writing():
        for note in parked(project):
            is_same = said == [note.record.get("stopped"), note.record.get("next")]
            if is_same and note.worktree is project and not note.is_private:
                if name in ("", note.name):
                    return writer.update(project, note.record, fields)
        name = _free_name(project, redact(name) or " ".join([today, *said[1].split()[:4]]))
        record = writer.add(project, "handoff", f"Handoff {name}", fields, _settled(project), name)
        entry = {part: given[part] or ["none"] for part in ("runs", "next", "open")}
        title = f"{today} \u2014 {_entry_title(name, today)}"
        writer.add(project, "journal", title, {"moved": given["stopped"], **entry})
    return record


def unpark(project: Project, note: Note) -> None:
    """Mark the note itself where that can be written, and a private copy in any case."""
    if not note.is_private:
        with contextlib.suppress(OSError):
            writer.update(note.worktree, note.record, {"status": ["resumed"]})
    home, text = f"{COPIES}/{note.name}.txt", f"{note.record.text}\n\n- Status: resumed"
    try:
        _write_copy(project.shared(home), text)
    except OSError:
        # In a sandbox, a worktree cannot write the main checkout.
        _write_copy(project.path(home), text)


def keep_copies(project: Project) -> None:
    """Bring this worktree's notes, and its word on what was resumed, to the main checkout."""
    notes = all_notes(project)
    resumed = {note.key: note for note in notes if note.is_resumed}
    for note in (note for note in notes if note.worktree is project):
        copy = project.shared(f"{COPIES}/{note.name}.txt")
        if note.key in resumed:
            if note.is_private or os.path.exists(copy):
                _write_copy(copy, resumed[note.key].record.text)
        elif not note.is_private and note.record.get("branch") == branch(project):
            _write_copy(copy, note.record.text)


def decisions_since(project: Project, note: Note) -> list[str]:
    """The decisions that have ended, and those that are new, since the note was written."""
    matches = (ID.match(line.lstrip("-* ")) for line in note.record.body.split("\n"))
    ids = {canonical_id(match[0]) for match in matches if match}
    decisions = store.load(project).of("decision")
    settled = [record for record in decisions if record.id in ids]
    # The note lists the newest decisions of its day, so a higher number is a later one.
    newest = max((record.number for record in settled), default=0)
    new = [r for r in decisions if r.is_rule and r.number > newest and r.date >= note.record.date]
    lines = [f"now {r.status}: {r.id} {clip(r.title, 200)}" for r in settled if not r.is_rule]
    return lines + [f"new: {record.id} {clip(record.title, 200)}" for record in new]


def _write_copy(path: str, text: str) -> None:
    text = f"{redact(text)}\n"
    if files.read_text(path) != text:
        files.write(path, text, durable=True)


def _was_deleted(note: Note, by_branch: dict[str, Project]) -> bool:
    """Whether this is the private copy of a note that its branch lost on purpose.

    A stash or a reset takes the journal entry away with the note. Deleting the note leaves it, and
    one that was typed by hand never had any.
    """
    worktree = by_branch.get(note.record.get("branch"))
    if not (note.is_private and worktree):
        return False
    titles = [entry.title for entry in store.load(worktree).of("journal")]
    return not note.record.uid or _entry_title(note.name, note.record.date) in titles


def _entry_title(name: str, date: str) -> str:
    return ENTRY_TITLE + name.removeprefix(f"{date}-")


def _settled(project: Project) -> str:
    # The note is tracked, so it shows nothing personal.
    rules = [rule for rule in store.load(project).rules() if not rule.personal]
    pinned = [rule for rule in rules if rule.pinned][-_MOST_SETTLED:]
    decisions = [rule for rule in rules if rule.kind == "decision" and not rule.pack]
    listed = dict.fromkeys(reversed(pinned + decisions[-_MOST_SETTLED:]))
    lines = [f"- {rule.id} {clip(rule.title, 200)}" for rule in listed]
    if len(rules) > len(listed):
        lines.append(f"- and {len(rules) - len(listed)} more rules: `list rules`")
    return "## Already settled\n\n" + ("\n".join(lines) or "No decision is recorded yet.")


def _free_name(project: Project, wish: str) -> str:
    stem = slug(wish)[:_LONGEST_NAME].strip("-")
    if not stem:
        raise Refusal("The name has no letter or digit to make a file name from.")
    taken = {note.name for note in all_notes(project)}
    names = [stem, *(f"{stem}-{number}" for number in range(2, len(taken) + 2))]
    return next(name for name in names if name not in taken)
