"""Handoff notes: parking one, finding it from any worktree of the clone, and unparking it.

Every start and every Stop loads this module, so the reader and the writer are imported late.
"""

from __future__ import annotations

import os
import time

from ..base import Refusal, files
from ..base.secrets import redact
from ..base.text import clip, one_line, slug
from ..project.project import Project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..records.record import Record
    from ..session.hook import Hook

NOTES = "handoffs"
#: Private copies, which outlive a note's worktree or branch and tell all that it was resumed.
COPIES = "_raw/handoffs"
#: A note lists this many of the newest decisions, and as many pinned rules.
_MOST_SETTLED = 12
_LONGEST_NAME = 50


class Note:
    """One copy of a handoff: `home` is its file in the memory of `worktree`."""

    def __init__(self, worktree: Project, home: str) -> None:
        from ..project.kinds import KINDS
        from ..records import plans, reader

        self.worktree = worktree
        self.home = home
        text = files.read_text(worktree.path(home))
        records, _ = reader.read_file(text, KINDS["handoff"], f"{worktree.memory_dir}/{home}")
        self.record = records[0]
        self.name = self.record.id
        self.next = plans.entry_part(self.record, "next")
        self.stopped = plans.entry_part(self.record, "stopped")
        self.is_private = home.startswith(COPIES)
        self.is_resumed = self.record.status == "resumed"
        #: The same in all copies of one handoff. A note typed by hand has no uid.
        self.key = (self.name, self.record.uid or self.next)


def all_notes(project: Project) -> list[Note]:
    """Every copy, with the notes proper before the private ones, and this worktree's first."""
    found = []
    everywhere = worktrees(project)
    for folder in (NOTES, COPIES):
        for worktree in everywhere:
            for name in files.names(worktree.path(folder), ".md"):
                try:
                    note = Note(worktree, f"{folder}/{name}")
                except OSError:
                    # `check` names a note that cannot be read.
                    continue
                if note.record.text and note.name.lower() != "readme":
                    found.append(note)
    return found


def worktrees(project: Project) -> list[Project]:
    """The project in each of the clone's worktrees, this one first."""
    found = [project]
    for root in project.roots():
        try:
            if os.path.samefile(root, project.root):
                continue
            other = Project(root)
            other.memory_dir = project.memory_dir
            # Each of these raises if a link leads out of that worktree's memory.
            other.path(NOTES)
            other.path(COPIES)
        except (OSError, Refusal):
            continue
        found.append(other)
    return found


def branch(project: Project) -> str:
    """The branch that is checked out; "" outside git."""
    checkout = project.checkout
    if not checkout:
        return ""
    return checkout.branch() or f"detached in {os.path.basename(checkout.top)}"


def stamp(project: Project) -> str:
    """A value that changes with any note or branch; "" if there has never been a note."""
    notes, heads = [], []
    for worktree in worktrees(project):
        folder = worktree.path(NOTES)
        notes += [f"{folder}/{name}" for name in files.names(folder, ".md")]
        if os.path.isdir(worktree.path(COPIES)):
            notes.append(worktree.path(COPIES))
        if worktree.checkout:
            heads += worktree.checkout.head_files()
    return f"{files.state_of(notes + heads):x}" if notes else ""


def keep_handoffs(hook: Hook) -> None:
    """At Stop. From a worktree, a sandboxed verb cannot write the main checkout, but a hook can."""
    project = hook.project
    ran_a_verb = any(ran["verbs"] for ran in hook.session.turn.commands)
    if ran_a_verb and project.root != project.main_root:
        keep_copies(project)


def keep_copies(project: Project) -> None:
    """Bring this worktree's notes, and its word on what was resumed, to the main checkout."""
    notes = all_notes(project)
    resumed = {note.key: note for note in notes if note.is_resumed}
    for note in notes:
        if note.worktree is not project:
            continue
        copy = project.shared(f"{COPIES}/{note.name}.md")
        if note.key in resumed:
            if note.is_private or os.path.exists(copy):
                _write_copy(copy, resumed[note.key].record.text + "\n")
        elif not note.is_private and note.record.get("branch") == branch(project):
            _write_copy(copy, note.record.text + "\n")


def parked(project: Project) -> list[Note]:
    """One copy of each handoff that waits to be resumed, newest first."""
    notes = all_notes(project)
    by_branch = {branch(worktree): worktree for worktree in worktrees(project)}
    seen = {note.key for note in notes if note.is_resumed}
    found = []
    for note in notes:
        if note.key in seen or (note.is_private and _was_deleted(note, by_branch)):
            continue
        seen.add(note.key)
        found.append(note)
    return sorted(found, key=_written_at, reverse=True)


def find(project: Project, name: str) -> Note:
    """The note with this name, parked or not, or the one parked note whose name holds it.

    With no name, it is the only parked note, or the only one of this branch.
    """
    waiting = parked(project)
    for note in waiting + all_notes(project):
        if name in (note.name, f"{note.name}.md"):
            return note
    if name:
        found = [note for note in waiting if _is_part_of(name, note.name)]
    else:
        here = [note for note in waiting if note.record.get("branch") == branch(project)]
        found = here if len(here) == 1 else waiting
    if len(found) == 1:
        return found[0]
    problem = "Several handoffs are parked" if found else f'No handoff is called "{name}"'
    if not waiting:
        raise Refusal(f"{problem}. Nothing is parked.")
    raise Refusal("\n".join([f"{problem}. Name one:", *describe(found or waiting)]))


def describe(notes: list[Note]) -> list[str]:
    """One line each, shorter when there are many, so that the brief can name them all."""
    lines = []
    for note in notes:
        record = note.record
        line = f"- {note.name}"
        if record.all("branch"):
            line += f" (branch {clip(record.get('branch'), 60)})"
        if note is notes[0] or len(notes) <= 2:
            stopped = note.stopped or redact(one_line(record.body))
            line += f" | next: {clip(note.next, 500)} | stopped: {clip(stopped, 160)}"
        else:
            line += f" | next: {clip(note.next, 120)}"
        lines.append(line)
    return lines


def park(project: Project, given: dict[str, list[str]], name: str) -> Record:
    """Write the note and its journal entry.

    The same handoff given again, as after a sandbox's approval, only updates the note.
    """
    from ..records import writer

    stopped = one_line(redact(given["stopped"][0]))
    next_step = one_line(redact(given["next"][0]))
    fields = {"status": ["parked"], **given, "branch": [branch(project)]}
    body = _already_settled(project)
    today = time.strftime("%Y-%m-%d")
    with project.writing():
        for note in parked(project):
            is_here = note.worktree is project and not note.is_private
            is_same = note.record.get("stopped") == stopped and note.record.get("next") == next_step
            if is_here and is_same and name in ("", note.name):
                return writer.update(project, note.record, fields)
        first_words = " ".join(next_step.split()[:4])
        name = _free_name(project, redact(name) or f"{today} {first_words}")
        record = writer.add(project, "handoff", f"Handoff {name}", fields, body, name)
        entry = {"moved": given["stopped"]}
        for field in ("runs", "next", "open"):
            entry[field] = given[field] or ["none"]
        writer.add(project, "journal", f"{today} — {_journal_title(name, today)}", entry)
    return record


def unpark(project: Project, note: Note) -> None:
    """Mark the note itself where that can be written, and a private copy in any case."""
    import contextlib

    from ..records import writer

    if not note.is_private:
        with contextlib.suppress(OSError):
            writer.update(note.worktree, note.record, {"status": ["resumed"]})
    home = f"{COPIES}/{note.name}.md"
    text = f"{note.record.text}\n\n- Status: resumed\n"
    try:
        _write_copy(project.shared(home), text)
    except OSError:
        # In a sandbox, a worktree cannot write the main checkout.
        _write_copy(project.path(home), text)


def decisions_since(project: Project, note: Note) -> list[str]:
    """The decisions that have ended, and those that are new, since the note was written."""
    from ..records import store
    from ..records.record import ID, canonical_id

    matches = (ID.match(line.lstrip("-* ")) for line in note.record.body.split("\n"))
    settled = {canonical_id(match[0]) for match in matches if match}
    decisions = store.load(project).of("decision")
    # The note lists the newest decisions of its day, so a higher number is a later one.
    newest = max((record.number for record in decisions if record.id in settled), default=0)
    lines = []
    for record in decisions:
        if record.id in settled and not record.is_rule:
            lines.append(f"now {record.status}: {record.id} {clip(record.title, 200)}")
        elif record.is_rule and record.number > newest and record.date >= note.record.date:
            lines.append(f"new: {record.id} {clip(record.title, 200)}")
    return lines


def _write_copy(path: str, text: str) -> None:
    text = redact(text)
    if files.read_text(path) != text:
        files.write(path, text, durable=True)


def _was_deleted(copy: Note, by_branch: dict[str, Project]) -> bool:
    """Whether a private copy's branch lost the note on purpose.

    A stash or a reset takes the journal entry away with the note. Deleting the note leaves it.
    """
    from ..records import store

    worktree = by_branch.get(copy.record.get("branch"))
    if not worktree:
        return False
    if not copy.record.uid:
        # It was typed by hand, so it never had an entry.
        return True
    title = _journal_title(copy.name, copy.record.date)
    return any(entry.title == title for entry in store.load(worktree).of("journal"))


def _journal_title(name: str, date: str) -> str:
    return f"Parked {name.removeprefix(date + '-')}"


def _written_at(note: Note) -> tuple[str, int]:
    return note.record.date, os.stat(note.worktree.path(note.home)).st_mtime_ns


def _is_part_of(part: str, name: str) -> bool:
    is_path = "/" in part or "\\" in part
    return not is_path and bool(slug(part)) and slug(part) in slug(name)


def _already_settled(project: Project) -> str:
    # The note is tracked, so it shows nothing personal.
    from ..records import store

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
    name, number = stem, 1
    while name in taken:
        number += 1
        name = f"{stem}-{number}"
    return name
