"""Print a handoff and what has changed since, and unpark it for every worktree of the clone."""

from __future__ import annotations

import argparse

from ..base.secrets import redact
from ..continuity import checkpoint, parking, since
from ..memory.project import Project
from . import Result

EXAMPLE = "resume"
_MOST_LISTED = 30


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", default="", metavar="NAME", help="or a part of it")
    parser.add_argument("--list", action="store_true", help="only list what is parked")


def run(args: argparse.Namespace, project: Project) -> Result:
    waiting = parking.parked(project)
    if args.list or not (waiting or args.name):
        listed = "\n".join(parking.describe(waiting)) or "Nothing is parked."
        return Result(listed, {"parked": [note.record.as_json() for note in waiting]})
    note = parking.find(project, args.name)
    base, commits, files = since.work(project, note)
    changes = {"decisions": since.decisions(project, note), "commits": commits, "files": files}
    titles = ("Decisions since", "Commits since", f"Files here, against {base}")
    text = redact(note.record.text)
    lines = [text, "", "## Changed since", ""]
    for title, found in zip(titles, changes.values()):
        more = [f"and {len(found) - _MOST_LISTED} more"] * (len(found) > _MOST_LISTED)
        lines += [f"{title}:"] * bool(found) + [f"- {x}" for x in found[:_MOST_LISTED] + more]
    if not base:
        lines.append("The files cannot be compared: git has no checkpoint or commit of this note.")
    elif not any(changes.values()):
        lines.append("Nothing has changed.")
    if note.tree is not project and not note.private:
        lines.append(f"The note, and any work left uncommitted, is in {note.tree.root}.")
    if files and base.startswith(checkpoint.REFS):
        lines.append(f"`git show {base}` shows the work as it was parked.")
    parking.unpark(project, note)
    data = {"name": note.name, "status": "resumed", "text": text, **changes}
    return Result("\n".join([*lines, "", f"Unparked {note.name}."]), note.record.as_json() | data)
