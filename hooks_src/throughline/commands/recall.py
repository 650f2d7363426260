"""The verbs that search the past, bring it in and forget it."""

from __future__ import annotations

import argparse
import os

from ..base import Refusal, UsageError, files
from ..base.text import clip
from ..memory import episodes, transcript, writer
from ..memory.project import Project
from ..memory.session import Session, current_id
from ..memory.transcript import Transcript
from ..recall import upkeep
from ..recall.answer import not_found, pointer, prepare
from ..recall.documents import MESSAGES
from ..recall.ranking import Hit
from ..recall.semantic import enabling, switch
from ..views import redraw
from . import Result, Verb

_MOST = 200


class RecallVerb(Verb):
    """Search the records, the transcript and past turns. Each hit is cited and checked."""

    example = "recall 'what did we decide about pricing?'"

    def configure(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("query", nargs="+", metavar="QUERY", help="a question or a few words")
        parser.add_argument("-k", type=int, default=5, metavar="N", help="how many hits (5)")

    def run(self, args: argparse.Namespace, project: Project) -> Result:
        text = " ".join(args.query)
        if not text.strip():
            raise UsageError("The query is empty. Give a question or a few words.")
        if not 1 <= args.k <= _MOST:
            raise UsageError(f"-k is {args.k}. Ask for 1 to {_MOST} hits.")
        session = Session(project, current_id()).peek() if current_id() else None
        search = prepare(project, text, session, float("inf")).run(args.k)
        lines = [pointer(hit, 400) for hit in search.hits if hit.answers]
        if not search.found:
            lines.append(not_found(search.query))
        if misses := [f"  {pointer(hit, 200)}" for hit in search.hits if not hit.answers]:
            lines += ["Weaker matches:" if search.found else "Nearest misses:", *misses]
        hits = [_as_json(hit, project) for hit in search.hits]
        data = {"found": search.found, "hits": hits, "notes": search.notes}
        return Result("\n".join(lines + search.notes), data)


def _as_json(hit: Hit, project: Project) -> dict[str, object]:
    doc, spoken = hit.doc, hit.doc.source == MESSAGES
    text = doc.text if spoken and len(doc.text) <= 600 else hit.passage
    return {
        "id": doc.id or f"msg {doc.msg}",
        "kind": doc.kind,
        "path": doc.path or f"{project.memory_dir}/{transcript.NAME if spoken else episodes.NAME}",
        "msg": doc.msg,
        "text": text if spoken else ": ".join(filter(None, (clip(doc.title, 600), text))),
        "check": hit.check,
        "missing": hit.missing or None,
        "date": doc.when[:10] or None,
        "status": doc.status or (None if spoken else "narrative"),
        "superseded_by": hit.superseded_by.split(", ") if hit.superseded_by else [],
        "via": hit.via or None,
        "answers": hit.answers,
    }


class SemanticVerb(Verb):
    """Turn search by meaning on or off, for this project on this machine.

    `enable` installs onnxruntime and all-MiniLM-L6-v2 in your cache folder, and indexes the memory.
    """

    example = "semantic enable"

    def configure(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("action", choices=("enable", "disable"))
        parser.add_argument("--ollama", metavar="MODEL", help="use this model of a local Ollama")

    def run(self, args: argparse.Namespace, project: Project) -> Result:
        if args.ollama is not None and (args.action == "disable" or not args.ollama.strip()):
            raise UsageError("--ollama goes with `enable`, and takes the name of a model.")
        if args.action == "disable":
            enabling.disable(project)
            text = f"Search by meaning is off. Anything that was downloaded is in {switch.cache()}."
            return Result(text, {"enabled": False})
        done = enabling.enable(project, args.ollama)
        return Result(f"Search by meaning is on, with {done['model']}.", done)


class ForgetVerb(Verb):
    """Erase a message from the transcript and all that is derived from it, or delete a wrong
    fact.
    """

    example = "forget --msg 12"

    def configure(self, parser: argparse.ArgumentParser) -> None:
        which = parser.add_mutually_exclusive_group(required=True)
        which.add_argument("name", nargs="?", metavar="NAME", help="a fact's name")
        which.add_argument("--msg", type=int, metavar="N", help="a message's number")

    def run(self, args: argparse.Namespace, project: Project) -> Result:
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
    upkeep.forget(project, message)
    redraw.forget(project, message)
    cited = f"msg {number}@{transcript.tag()}"
    quoting = [record.id for record in project.records.of() if cited in record.get("source")]
    lines = [f"Forgot message {number}."]
    if quoting:
        lines.append(f"It is still quoted in {', '.join(quoting)}: edit the `Quote` line by hand.")
    return Result("\n".join(lines), {"msg": number, "still_quoted_in": quoting})


class ImportVerb(Verb):
    """Bring in this project's past sessions, or take over a project made from the PowerShell
    templates.

    transcripts  the user's own words from Claude Code's and Codex's logs, or from those under PATH
    legacy       this project's DOCS/, or the legacy project at PATH

    A second run adds nothing.
    """

    example = "import transcripts"

    def configure(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("source", choices=("transcripts", "legacy"))
        parser.add_argument("path", nargs="?", metavar="PATH")

    def run(self, args: argparse.Namespace, project: Project) -> Result:
        if args.path and not os.path.exists(args.path):
            raise Refusal(f"{args.path} does not exist.")
        if args.source == "legacy":
            return _legacy(project, args.path)
        from ..recall import importing

        data = importing.run(project, args.path)
        return Result(f"Imported {data['added']} messages from {data['sessions']} sessions.", data)


def _legacy(project: Project, path: str | None) -> Result:
    from .. import legacy

    folders = [os.path.join(path or project.root, "DOCS"), path or project.path()]
    source = next((f for f in folders if os.path.isfile(os.path.join(f, "DECISIONS.md"))), None)
    if source is None:
        raise Refusal(f"{path or project.root} holds no DOCS/DECISIONS.md to import.")
    done = [] if os.path.samefile(source, project.path()) else legacy.copy_in(project, source)
    done += legacy.number_messages(project)
    done += legacy.merge_decisions(project, source)
    done += legacy.retire_hooks(project)
    left = legacy.left_to_do(project)
    return Result(
        "\n".join((done or ["Nothing new to import."]) + left), {"done": done, "left": left}
    )
