"""`handoff` and `resume`: parking work, and picking it up."""

from __future__ import annotations

import argparse
import contextlib
import re
from typing import Any

from ..base import Refusal, UsageError, files, git
from ..base.secrets import redact
from ..base.text import clip, one_line
from ..handoff import checkpoint, parking
from ..project.project import Project
from ..records import writer
from ..records.record import Record, unsaved
from . import Result, Verb
from .fields import keep_personal_apart, warn_of_secrets

_FIELDS = {
    "stopped": "where the work stands",
    "why": "why it stops here",
    "next": "the one next action",
    "open": "an open question; repeatable",
    "runs": "jobs still running; repeatable",
}
_REQUIRED = ("stopped", "next")
#: What git and the system say when a sandbox keeps `.git` from being written.
_READ_ONLY = re.compile("(?i)read-only|permission denied|insufficient permission|not permitted")
_MOST_SHOWN, _MOST_COMMITS = 30, 500


class HandoffVerb(Verb):
    """Park the work: a note, a journal entry and a git checkpoint that changes none of your
    files.
    """

    example = 'handoff --stopped "cart totals pass; tax is untested" --next "write the tax test"'

    def configure(self, parser: argparse.ArgumentParser) -> None:
        options: dict[str, Any] = {"action": "append", "default": [], "metavar": "TEXT"}
        for field, meaning in _FIELDS.items():
            parser.add_argument(f"--{field}", required=field in _REQUIRED, help=meaning, **options)
        parser.add_argument("--name", default="", help="the note's name; by default, from --next")

    def run(self, args: argparse.Namespace, project: Project) -> Result:
        given = {field: list(filter(str.strip, getattr(args, field))) for field in _FIELDS}
        if any(len(given[field]) != 1 for field in _REQUIRED):
            raise UsageError("Give --stopped and --next once each, and neither of them empty.")
        keep_personal_apart(project, unsaved("handoff", given))
        warn_of_secrets(given)
        with contextlib.ExitStack() as stack:
            # Two worktrees must not take one name. A sandbox may forbid the lock that they share.
            with contextlib.suppress(OSError):
                stack.enter_context(files.Locked(project.shared(".cache/handoff.lock"), wait=30))
            note = parking.park(project, given, args.name)
        note, made, gap, code = _with_checkpoint(project, note)
        outcome = f"Checkpoint {made[:7]} is at {note.get('checkpoint')}. {gap}".rstrip()
        outcome = outcome if made else f"Checkpoint not made: {gap}."
        # Where a sandbox forbids this, the Stop hook does it.
        with contextlib.suppress(OSError):
            parking.keep_copies(project)

        lines = [f"{field.capitalize()}: {text}" for field in _FIELDS for text in note.all(field)]
        opening = f"Resume the parked work: run `{project.command} resume {note.id}`."
        block = "\n".join([opening, *lines])
        paste = f"Paste this into the next session:\n\n```\n{block}\n```"
        data = {"name": note.id, "checkpoint": made or None, "gap": gap, "block": block}
        return Result(f"Parked in {note.path}.\n{outcome}\n\n{paste}", note.as_json() | data, code)


class ResumeVerb(Verb):
    """Print a handoff and what has changed since, and unpark it for every worktree of the clone."""

    example = "resume"

    def configure(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("name", nargs="?", default="", metavar="NAME", help="or a part of it")
        parser.add_argument("--list", action="store_true", help="only list what is parked")

    def run(self, args: argparse.Namespace, project: Project) -> Result:
        waiting = parking.parked(project)
        if args.list or not (waiting or args.name):
            listed = "\n".join(parking.describe(waiting)) or "Nothing is parked."
            return Result(listed, {"parked": [note.record.as_json() for note in waiting]})
        note = parking.find(project, args.name)
        since = {"decisions": parking.decisions_since(project, note), "commits": [], "files": []}
        try:
            remark = _compare_work(project, note.record, since)
        except git.GitError as error:
            remark = f"What else has changed is not known, as {error}"

        text = redact(note.record.text)
        lines = [text, "", "## Changed since", ""]
        for title, items in since.items():
            lines += [f"{title.capitalize()}:"] if items else []
            lines += [f"- {item}" for item in items[:_MOST_SHOWN]]
            lines += [f"- and {len(items) - _MOST_SHOWN} more"] if items[_MOST_SHOWN:] else []
        lines.append(remark)
        if note.worktree is not project and not note.is_private:
            lines.append(f"The note, and any work left uncommitted, is in {note.worktree.root}.")
        parking.unpark(project, note)
        data = note.record.as_json() | {"name": note.name, "status": "resumed", "text": text}
        return Result("\n".join([*lines, "", f"Unparked {note.name}."]), data | since)


def _with_checkpoint(project: Project, note: Record) -> tuple[Record, str, str, int]:
    """The note; the commit and what that lacks, or "" and the reason; and the exit code."""
    earlier = note.get("checkpoint")
    try:
        if not project.checkout:
            raise Refusal("this folder is not in a git repository")
        # The note is part of the checkpoint, so it names the ref before the ref exists.
        note = writer.update(project, note, {"checkpoint": [checkpoint.free_ref(project, note)]})
        made, left_out = checkpoint.make(project.checkout, note.get("checkpoint"))
        lacks = f"It lacks {clip(', '.join(left_out), 1000)}." if left_out else ""
        return note, made, lacks, 0
    except (Refusal, OSError) as error:
        gap = clip(redact(one_line(str(error))), 400)
        if _READ_ONLY.search(gap):
            gap = "git is read-only here; in a sandbox, run the same handoff again with approval"
        # A checkpoint from the last time stays the note's.
        said = [earlier] if earlier.startswith(checkpoint.REFS) else [f"not made: {gap}"]
        note = writer.update(project, note, {"checkpoint": said})
        return note, "", gap, 1 if isinstance(error, checkpoint.SecretFound) else 0


def _compare_work(project: Project, note: Record, since: dict[str, list[str]]) -> str:
    """Add the commits and files that have changed to `since`, and say what they differ from."""
    root, ref = project.root, checkpoint.ref_of(project, note)
    saved, began = git.commit(root, ref), note.commit and git.commit(root, note.commit)
    if not (project.checkout and (saved or began)):
        return "The files cannot be compared: git has no checkpoint or commit of this note."
    span = f"{began}..HEAD" if began else "HEAD"
    log = git.ask(root, "log", "--format=%h %s", f"-{_MOST_COMMITS}", span, "--")
    memory = project.prefix + project.memory_dir
    own = (f"{memory}/handoffs/{note.id}.md", f"{memory}/PROJECT_LOG.md")
    found = checkpoint.differences(project.checkout, saved or began)
    since["commits"] = log.splitlines()
    since["files"] = [f"{how}: {path}" for path, how in found.items() if path not in own]
    if not any(since.values()):
        return "Nothing has changed."
    return f"The files are compared with what `git show {ref if saved else note.commit}` shows."
