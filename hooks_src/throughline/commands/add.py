"""Record something. It takes its id, date, message number and commit by itself."""

from __future__ import annotations

import argparse

from ..base import UsageError
from ..base.secrets import redact
from ..continuity import homes
from ..guard import evidence
from ..memory import quotes
from ..memory.project import Project
from ..memory.record import Record
from . import Result, flags

EXAMPLE = (
    'add decision "pnpm only" --why "two lockfiles drifted" --chosen pnpm '
    '--rejected "npm — writes a second lockfile" --forbid-command "npm install"'
)
_KINDS = (
    "decision",
    "requirement",
    "failure",
    "lesson",
    "fact",
    "runbook",
    "plan",
    "flow",
    "change",
)
_NEEDED = {"decision": "why", "requirement": "accept", "failure": "symptom"}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("kind", type=str.lower, choices=_KINDS)
    parser.add_argument("title")
    parser.add_argument("--body", default="", metavar="TEXT", help="prose, steps or items")
    parser.add_argument("--name", default="", help="the file's name, if not from the title")
    flags.add_to(parser)


def run(args: argparse.Namespace, project: Project) -> Result:
    fields = flags.read(args, project, args.kind)
    needed = _NEEDED.get(args.kind)
    if needed and not "".join(fields.get(needed, [])).strip():
        raise UsageError(f"A {args.kind} needs --{needed}.")
    if "quote" in fields:
        fields["source"] = [quotes.source(project, quote) for quote in fields["quote"]]
    draft = Record(args.kind, "", args.title, "", 0)
    draft.fields = fields
    evidence.require(project, draft)
    flags.warn_of_secrets({**fields, "text": [args.title, args.body]})
    record = homes.add(project, args.kind, args.title, fields, args.body, redact(args.name))
    lines = [f"Recorded {record.id} in {record.path}: {record.title}"]
    lines += [f"Source: {source}" for source in record.all("source")]
    return Result("\n".join(lines), record.as_json())
