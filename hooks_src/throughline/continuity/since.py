"""What has changed since a handoff: decisions, commits and files."""

from __future__ import annotations

from ..base import git
from ..base.text import clip
from ..memory.project import Project
from ..memory.record import ID, canonical_id
from . import checkpoint
from .parking import Note


def decisions(project: Project, note: Note) -> list[str]:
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


def work(project: Project, note: Note) -> tuple[str, list[str], list[str]]:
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
