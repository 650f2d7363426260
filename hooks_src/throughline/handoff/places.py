"""Where handoff notes are, in any worktree of the clone, and the private copies kept of them.

Every start and every Stop loads this module, so whatever reads a note is imported when needed.
"""

from __future__ import annotations

import os

from ..base import Refusal, files
from ..memory.project import Project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..step import Hook

NOTES = "handoffs"
#: Private copies, which outlive a note's worktree or branch and tell all that it was resumed.
COPIES = "_raw/handoffs"


class Note:
    """One copy of a handoff: `home` is its file in the memory of `worktree`."""

    def __init__(self, worktree: Project, home: str) -> None:
        from ..memory import journal, reader
        from ..memory.kinds import KINDS

        self.worktree = worktree
        self.home = home
        text = files.read_text(worktree.path(home))
        records, _ = reader.read_file(text, KINDS["handoff"], f"{worktree.memory_dir}/{home}")
        self.record = records[0]
        self.name = self.record.id
        self.next = journal.part(self.record, "next")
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
                write_copy(copy, resumed[note.key].record.text + "\n")
        elif not note.is_private and note.record.get("branch") == branch(project):
            write_copy(copy, note.record.text + "\n")


def write_copy(path: str, text: str) -> None:
    from ..base.secrets import redact

    text = redact(text)
    if files.read_text(path) != text:
        files.write(path, text, durable=True)
