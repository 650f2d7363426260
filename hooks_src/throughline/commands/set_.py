"""Change a record's status, tags, links or other fields. An empty value removes the field."""

from __future__ import annotations

import argparse
import copy

from ..base import Refusal, UsageError
from ..continuity import homes
from ..guard import evidence
from ..memory import quotes, writer
from ..memory.project import Project
from ..memory.record import FORBIDS, LINKS, Record
from . import Result, flags

EXAMPLE = "set REQ-002 --status satisfied"
_SUBSTANCE = ("why", "chosen", "rejected", "quote")
_GROWING = ("tags", "entity", *(link for link in LINKS if link != "parent"))


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID")
    flags.add_to(parser)


def run(args: argparse.Namespace, project: Project) -> Result:
    record = project.records.get(args.id)
    fields = flags.read(args, project, record.kind)
    if not fields:
        raise UsageError("Nothing to set. Give --status, or another field's flag.")
    _keep_history(record, fields)
    for name in _GROWING:
        if any(fields.get(name, ())):
            fields[name] = [
                ", ".join(dict.fromkeys(record.items(name) + fields[name][0].split(", ")))
            ]
    for name in FORBIDS if record.status != "proposed" else ():
        if name in fields:
            fields[name] = list(dict.fromkeys(record.all(name) + fields[name]))
    if "quote" in fields:
        fields["source"] = [quotes.source(project, quote) for quote in fields["quote"]]
    if "status" in fields:
        draft = copy.copy(record)
        draft.fields = {**record.fields, **fields}
        evidence.require(project, draft)
    if "model" in fields:
        homes.need_reason({**record.fields, **fields})
    flags.warn_of_secrets(fields)
    record = homes.after_set(project, writer.update(project, record, fields), fields)
    return Result(f"Updated {record.id} ({record.status}): {record.title}", record.as_json())


def _keep_history(record: Record, fields: dict[str, list[str]]) -> None:
    if record.successors and fields.get("status", ["superseded"]) != ["superseded"]:
        later = record.successors[-1].id
        raise Refusal(f"{later} supersedes {record.id}. To go back, supersede {later} in turn.")
    rewritten = [name for name in _SUBSTANCE if name in fields and record.all(name)]
    if rewritten and record.kind == "decision" and record.status != "proposed":
        raise Refusal(
            f"A decision is superseded, never rewritten, and {record.id} already has its "
            f"`{rewritten[0].capitalize()}`. Use `add decision … --supersedes {record.id}`."
        )
