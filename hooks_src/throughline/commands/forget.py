"""Erase a message from the transcript and all that is derived from it, or delete a wrong fact."""

from __future__ import annotations

import argparse

from ..base import Refusal, files
from ..memory import writer
from ..memory.project import Project
from ..memory.transcript import Transcript
from ..recall import forgetting as recall
from ..views import forgetting as views
from . import Result

EXAMPLE = "forget --msg 12"


def configure(parser: argparse.ArgumentParser) -> None:
    which = parser.add_mutually_exclusive_group(required=True)
    which.add_argument("name", nargs="?", metavar="NAME", help="a fact's name")
    which.add_argument("--msg", type=int, metavar="N", help="a message's number")


def run(args: argparse.Namespace, project: Project) -> Result:
    return _message(args.msg, project) if args.name is None else _fact(args.name, project)


def _fact(name: str, project: Project) -> Result:
    facts = project.records.named(f"fact:{name}")
    if not facts and (others := project.records.named(name)):
        raise Refusal(f"{others[0].id} is a {others[0].kind}, and only a fact can be deleted.")
    record = project.records.get(f"fact:{name}")
    files.remove(project.path(writer.home_of(project, record)))
    return Result(f"Deleted {record.path}.", record.as_json())


def _message(number: int, project: Project) -> Result:
    transcript = Transcript(project)
    message = transcript.forget(number)
    if message is None:
        raise Refusal(f"This clone's transcript has no message {number}.")
    recall.forget(project, message)
    views.forget(project, message)
    cited = f"msg {number}@{transcript.tag()}"
    quoting = [record.id for record in project.records.of() if cited in record.get("source")]
    lines = [f"Forgot message {number}."]
    if quoting:
        lines.append(f"It is still quoted in {', '.join(quoting)}: edit the `Quote` line by hand.")
    return Result("\n".join(lines), {"msg": number, "still_quoted_in": quoting})
