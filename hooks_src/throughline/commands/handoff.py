"""Park the work: a note, a journal entry and a git checkpoint that changes none of your files."""

from __future__ import annotations

import argparse
import contextlib
from typing import Any

from ..base import Refusal, UsageError
from ..base.secrets import redact
from ..base.text import clip, one_line
from ..continuity import checkpoint, parking
from ..memory import writer
from ..memory.project import Project
from . import Result, flags

EXAMPLE = 'handoff --stopped "cart totals pass; tax is untested" --next "write the tax test"'
_FIELDS = ("stopped", "why", "next", "open", "runs")
_READ_ONLY = ("read-only", "permission denied", "insufficient permission", "not permitted")


def configure(parser: argparse.ArgumentParser) -> None:
    options: dict[str, Any] = {"action": "append", "default": [], "metavar": "TEXT"}
    parser.add_argument("--stopped", required=True, help="where the work stands", **options)
    parser.add_argument("--why", help="why it stops here", **options)
    parser.add_argument("--next", required=True, help="the one next action", **options)
    parser.add_argument("--open", help="an open question; repeatable", **options)
    parser.add_argument("--runs", help="jobs still running; repeatable", **options)
    parser.add_argument("--name", default="", help="the note's name; by default, from --next")


def run(args: argparse.Namespace, project: Project) -> Result:
    given = {name: [text for text in vars(args)[name] if text.strip()] for name in _FIELDS}
    if len(given["stopped"]) != 1 or len(given["next"]) != 1:
        raise UsageError("Give --stopped and --next once each, and neither of them empty.")
    flags.warn_of_secrets(given)
    note = parking.park(project, given, args.name)
    # The note is part of the checkpoint, so it names the ref before the ref exists.
    ref, commit, gap, code = checkpoint.ref_for(project, note.id), "", "", 0
    note = writer.update(project, note, {"checkpoint": [ref]})
    try:
        if not project.checkout:
            raise Refusal("this folder is not in a git repository")
        commit = checkpoint.make(project.checkout, ref)
    except (Refusal, OSError) as error:
        gap, code = (
            clip(redact(one_line(str(error))), 400),
            isinstance(error, checkpoint.SecretFound),
        )
        if not code and any(sign in gap.lower() for sign in _READ_ONLY):
            gap = "git is read-only here; in a sandbox, run the same handoff again with approval"
        note = writer.update(project, note, {"checkpoint": [f"not made: {gap}"]})
    with contextlib.suppress(OSError):
        parking.keep_copies(project)
    block = [f"Resume the parked work: run `{project.command} resume {note.id}`."]
    block += [f"{name.capitalize()}: {text}" for name in _FIELDS for text in note.all(name)]
    saved = f"Checkpoint not made: {gap}." if gap else f"Checkpoint {commit[:7]} is at {ref}."
    lines = [f"Parked in {note.path}.", saved, "", "Paste this into the next session:", ""]
    data = {"name": note.id, "checkpoint": commit or None, "gap": gap, "block": "\n".join(block)}
    return Result("\n".join([*lines, "```", *block, "```"]), note.as_json() | data, int(code))
