"""Parked work: writing a handoff note, finding the notes of every worktree, and unparking one."""

from __future__ import annotations

import contextlib
import itertools
import os
import time

from ..base import Refusal, files, git
from ..base.secrets import redact
from ..base.text import clip, one_line, slug
from ..memory import reader, writer
from ..memory.journal import part
from ..memory.kinds import KINDS
from ..memory.project import Project
from ..memory.record import ID, Record, canonical_id
from . import checkpoint
from .places import COPIES, NOTES, branch, worktrees

_MOST_SETTLED = 12
_JOURNAL = ("runs", "next", "open")


class Note:
    """One copy of a handoff: `home` is its file in the memory of the worktree `tree`."""

    def __init__(self, tree: Project, home: str) -> None:
        self.tree, self.home = tree, home
        text = files.read_text(tree.path(home))
        self.record = reader.read_file(text, KINDS["handoff"], f"{tree.memory_dir}/{home}")[0][0]
        self.name, self.private = self.record.id, home.startswith(COPIES)
        self.next = part(self.record, "next")
        self.key = (self.name, self.record.uid or self.next)


def _notes(project: Project) -> list[Note]:
    """Every copy, with the notes proper before the private ones, and this worktree's first."""
    found = []
    for folder, tree in itertools.product((NOTES, COPIES), worktrees(project)):
        for name in files.names(tree.path(folder), ".md"):
            # `check` names a note that cannot be read.
            with contextlib.suppress(OSError):
                found.append(Note(tree, f"{folder}/{name}"))
    return [note for note in found if note.record.text and note.name.lower() != "readme"]


def parked(project: Project) -> list[Note]:
    """Newest first."""
    notes, trees = _notes(project), {branch(tree.checkout): tree for tree in worktrees(project)}
    seen = {note.key for note in notes if note.record.status == "resumed"}
    found = []
    for note in notes:
        if note.key not in seen and not (note.private and _deleted(note, trees)):
            seen.add(note.key)
            found.append(note)
    return sorted(found, key=_age, reverse=True)


def _deleted(copy: Note, trees: dict[str, Project]) -> bool:
    """Whether its branch lost the note on purpose. A stash or a reset takes its entry as well."""
    if not (tree := trees.get(copy.record.get("branch"))):
        return False
    title = f"Parked {copy.name.removeprefix(copy.record.date + '-')}"
    return not copy.record.uid or any(entry.title == title for entry in tree.records.of("journal"))


def _age(note: Note) -> tuple[str, int]:
    return note.record.date, os.stat(note.tree.path(note.home)).st_mtime_ns


def find(project: Project, name: str) -> Note:
    """The note with this name, parked or not, or the one parked note whose name holds it."""
    waiting = parked(project)
    exact = [note for note in waiting + _notes(project) if name in (note.name, note.name + ".md")]
    plain = slug(name) and not set(name) & set("/\\")
    found = exact[:1] or [n for n in waiting if not name or (plain and slug(name) in slug(n.name))]
    if not name and len(found) > 1:
        here = [note for note in found if note.record.get("branch") == branch(project.checkout)]
        found = here if len(here) == 1 else found
    if len(found) == 1:
        return found[0]
    problem = "Several handoffs are parked" if found else f'No handoff is called "{name}"'
    choices = "".join(f"\n{line}" for line in describe(found or waiting))
    raise Refusal(f"{problem}. " + (f"Name one:{choices}" if choices else "Nothing is parked."))


def describe(notes: list[Note]) -> list[str]:
    """One line each, shorter when there are many, so that the brief can name them all."""
    lines = []
    for at, note in enumerate(notes):
        record, full = note.record, at == 0 or len(notes) < 3
        where = f" (branch {clip(record.get('branch'), 60)})" if record.all("branch") else ""
        parts = [f"- {note.name}{where}", f"next: {clip(note.next, 500 if full else 120)}"]
        stopped = part(record, "stopped") or redact(one_line(record.body))
        lines.append(" | ".join(parts + [f"stopped: {clip(stopped, 160)}"] * full))
    return lines


def park(project: Project, given: dict[str, list[str]], name: str) -> Record:
    """Write the note and the journal entry. The same handoff again, as after approval, is one."""
    said = {key: one_line(redact(given[key][0])) for key in ("stopped", "next")}
    today, rules = time.strftime("%Y-%m-%d"), project.records.rules()
    decisions = [rule for rule in rules if rule.kind == "decision"]
    settled = [rule for rule in rules if rule.pinned][-_MOST_SETTLED:] + decisions[-_MOST_SETTLED:]
    lines = [f"- {r.id} {clip(r.title, 200)}" for r in dict.fromkeys(reversed(settled))]
    if left := len(rules) - len(lines):
        lines.append(f"- and {left} more rules: `list rules`")
    body = "\n".join(["## Already settled", "", *(lines or ["No decision is recorded yet."])])
    fields = {"status": ["parked"], **given, "branch": [branch(project.checkout)]}
    with project.writing():
        for note in parked(project):
            same = all(note.record.get(key) == text for key, text in said.items())
            if same and note.tree is project and not note.private and name in ("", note.name):
                return writer.update(project, note.record, fields)
        stem = slug(redact(name) or f"{today} {' '.join(said['next'].split()[:4])}")[:50].strip("-")
        if not stem:
            raise Refusal("The name has no letter or digit to make a file name from.")
        taken = {note.name for note in _notes(project)}
        names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
        name = next(free for free in names if free not in taken)
        record = writer.add(project, "handoff", f"Handoff {name}", fields, body, name)
        entry = {"moved": given["stopped"], **{k: given[k] or ["none"] for k in _JOURNAL}}
        writer.add(project, "journal", f"{today} — Parked {name.removeprefix(today + '-')}", entry)
    return record


def unpark(project: Project, note: Note) -> None:
    """Mark the note itself where that can be written, and a private copy in any case."""
    if not note.private:
        with contextlib.suppress(OSError):
            writer.update(note.tree, note.record, {"status": ["resumed"]})
    text = f"{note.record.text}\n\n- Status: resumed\n"
    try:
        _keep(project.shared(f"{COPIES}/{note.name}.md"), text)
    except OSError:
        # In a sandbox, a worktree cannot write the main checkout.
        _keep(project.path(f"{COPIES}/{note.name}.md"), text)


def keep_copies(project: Project) -> None:
    """Bring this worktree's notes, and its word on what was resumed, to the main checkout."""
    notes = _notes(project)
    resumed = {note.key: note for note in notes if note.record.status == "resumed"}
    for note in (note for note in notes if note.tree is project):
        copy = project.shared(f"{COPIES}/{note.name}.md")
        if note.key in resumed:
            if note.private or os.path.exists(copy):
                _keep(copy, resumed[note.key].record.text + "\n")
        elif not note.private and note.record.get("branch") == branch(project.checkout):
            _keep(copy, note.record.text + "\n")


def _keep(path: str, text: str) -> None:
    if files.read_text(path) != (text := redact(text)):
        files.write(path, text, durable=True)


def decisions_since(project: Project, note: Note) -> list[str]:
    """The note lists the newest decisions of its day, so a higher number is a later one."""
    listed = (ID.match(line.lstrip("-* ")) for line in note.record.body.split("\n"))
    settled = {canonical_id(match[0]) for match in listed if match}
    found = project.records.of("decision")
    last = max((record.number for record in found if record.id in settled), default=0)
    lines = []
    for record in found:
        if record.id in settled and not record.is_rule:
            lines.append(f"now {record.status}: {record.id} {clip(record.title, 200)}")
        elif record.is_rule and record.number > last and record.date >= note.record.date:
            lines.append(f"new: {record.id} {clip(record.title, 200)}")
    return lines


def work_since(project: Project, note: Note) -> tuple[str, list[str], list[str]]:
    """What the files are compared with, the commits made since, and the files that differ."""

    ref = checkpoint.ref_for(project, note.name)
    saved = git.commit(project.root, ref)
    began = note.record.commit and git.commit(project.root, note.record.commit)
    if not project.checkout or not (saved or began):
        return "", [], []
    span = f"{began}..HEAD" if began else "HEAD"
    commits = git.ask(project.root, "log", "--format=%h %s", "-500", span, "--").splitlines()
    memory = project.prefix + project.memory_dir
    own = (f"{memory}/handoffs/{note.name}.md", f"{memory}/PROJECT_LOG.md")
    differing = checkpoint.changes(project.checkout, saved or began)
    files = [f"{how}: {path}" for how, path in differing if path not in own]
    return ref if saved else note.record.commit, commits, files
