"""Print one record as it is written, or with --msg one message from the transcript."""

from __future__ import annotations

import argparse

from ..base import Refusal
from ..memory.project import Project
from ..memory.transcript import Transcript
from . import Result

EXAMPLE = "show DEC-004"


def configure(parser: argparse.ArgumentParser) -> None:
    which = parser.add_mutually_exclusive_group(required=True)
    which.add_argument("id", nargs="?", metavar="ID", help="an id, a uid or a name")
    which.add_argument("--msg", type=int, metavar="N")


def run(args: argparse.Namespace, project: Project) -> Result:
    if args.id is None:
        message = Transcript(project).get(args.msg)
        if message is None:
            raise Refusal(f"This clone's transcript has no message {args.msg}.")
        data = {"msg": message.number, "when": message.when, "text": message.text}
        return Result(f"msg {message.number}, {message.when}\n{message.text}", data)
    record = project.records.get(args.id)
    by = f" by {', '.join(later.id for later in record.successors)}" if record.successors else ""
    footer = f"{record.path}:{record.line} · {record.status}{by}"
    return Result(f"{record.text}\n\n{footer}", {**record.as_json(), "text": record.text})
