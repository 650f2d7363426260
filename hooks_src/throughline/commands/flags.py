"""The flags that `add` and `set` share: one for each field, with the same name."""

from __future__ import annotations

import argparse
import sys

from ..base import Refusal, UsageError
from ..base.secrets import redact
from ..guard import index
from ..memory.kinds import KINDS
from ..memory.project import Project
from ..memory.record import FORBIDS, ID, LINKS, Record, status_word

#: In the order in which a record shows them.
FIELDS = {
    "status": "one of the kind's statuses",
    "why": "the reason",
    "chosen": "the option taken",
    "rejected": "an option not taken, and why; repeatable",
    "accept": "an acceptance criterion; repeatable",
    "level": "the evidence level needed, E0 to E5",
    "symptom": "what is seen",
    "cause": "the root cause",
    "test": "the regression test's command",
    "description": "one line that says what it is",
    "purpose": "what a runbook is for",
    "entry": "a flow's entry point",
    "changed": "what this pass changed in a flow",
    "model": "the model that a plan needs; give --why too",
    "affects": "a gitignore pattern for the files concerned; repeatable",
    "forbid command": "a command that must not run; repeatable",
    "forbid path": "a pattern for files that must not be edited; repeatable",
    "forbid text": "text that must not be added; repeatable",
    "quote": "the user's own words",
    "tags": "comma-separated",
    "entity": "a thing that the record is about; repeatable",
    **dict.fromkeys(LINKS, "another record's id; repeatable"),
}
_ON_ONE_LINE = ("affects", "tags", "entity", *LINKS)


def add_to(parser: argparse.ArgumentParser) -> None:
    for name, purpose in FIELDS.items():
        flag = "--" + name.replace(" ", "-")
        metavar = "ID" if name in LINKS else "TEXT"
        parser.add_argument(flag, dest=name, action="append", metavar=metavar, help=purpose)
    parser.add_argument("--pin", action=argparse.BooleanOptionalAction, help="always in the brief")


def read(args: argparse.Namespace, project: Project, kind: str) -> dict[str, list[str]]:
    """The fields given, checked."""
    draft = Record(kind, "", "", "", 0)
    draft.fields = fields = {name: vars(args)[name] for name in FIELDS if vars(args)[name]}
    if "status" in fields:
        fields["status"] = [status_word(kind, fields["status"][-1])]
        if fields["status"][0] not in KINDS[kind].statuses or not args.status[-1].strip():
            raise UsageError(f"A {kind}'s status is one of: {', '.join(KINDS[kind].statuses)}.")
    if "level" in fields:
        fields["level"] = [fields["level"][-1].strip().upper()]
        if fields["level"][0] not in [f"E{level}" for level in range(6)]:
            raise UsageError("An evidence level is one of E0 to E5.")
    if any(name in fields for name in FORBIDS) and kind not in ("decision", "lesson"):
        raise UsageError("Only a decision or a lesson can forbid something.")
    for name in LINKS:
        for target in draft.links(name):
            strict = ID.fullmatch(target) or name in ("parent", "supersedes", "restores")
            if strict and not project.records.named(target):
                raise Refusal(f'--{name.replace(" ", "-")}: no record is called "{target}".')
        if name in fields:
            fields[name] = draft.links(name)
    for name in _ON_ONE_LINE:
        if name in fields:
            fields[name] = [", ".join(fields[name])]
    if flaws := index.flaws(draft):
        raise Refusal(f"The rule cannot be used: {flaws[0][1]}. {flaws[0][2]}.")
    if args.pin is not None:
        fields["pin"] = ["yes"] if args.pin else []
    return fields


def warn_of_secrets(fields: dict[str, list[str]]) -> None:
    if any(redact(text) != text for values in fields.values() for text in values):
        print("A secret in it was replaced by [REDACTED].", file=sys.stderr)
