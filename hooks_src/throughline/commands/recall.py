"""The verbs that search the past and forget it."""

from __future__ import annotations

import argparse

from ..base import Refusal, UsageError, files
from ..base.text import clip
from ..memory import episodes, private, transcript, writer
from ..memory.inbox import Inbox
from ..memory.project import Project
from ..memory.session import Session, current_id
from ..memory.transcript import Transcript
from ..recall import embedding, meaning, upkeep
from ..recall.ranking import Hit
from ..recall.search import Search, not_found, pointer
from ..views import redraw
from . import ProgressBar, Result, Verb

_MOST_HITS = 200
#: Bytes for the line of an answer, of a miss, and for a text in JSON.
_ANSWER_BYTES, _MISS_BYTES, _JSON_BYTES = 400, 200, 600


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
        if not 1 <= args.k <= _MOST_HITS:
            raise UsageError(f"-k is {args.k}. Ask for 1 to {_MOST_HITS} hits.")
        session = Session(project, current_id()).peek() if current_id() else None
        search = Search(project, text, session).run(args.k)
        search.check_against_code(search.hits)
        lines = [pointer(hit, _ANSWER_BYTES) for hit in search.hits if hit.answers]
        if not search.found:
            lines.append(not_found(search.query))
        if misses := [f"  {pointer(hit, _MISS_BYTES)}" for hit in search.hits if not hit.answers]:
            lines += ["Weaker matches:" if search.found else "Nearest misses:", *misses]
        hits = [_as_json(hit, project) for hit in search.hits]
        data = {"found": search.found, "hits": hits, "notes": search.notes}
        return Result("\n".join(lines + search.notes), data)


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
            meaning.disable(project)
            folder = embedding.cache()
            text = f"Search by meaning is off. Anything that was downloaded is in {folder}."
            return Result(text, {"enabled": False})
        done = meaning.enable(project, args.ollama, ProgressBar("Indexing"))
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
        if args.name is None:
            return _forget_message(args.msg, project)
        return _delete_fact(args.name, project)


def _as_json(hit: Hit, project: Project) -> dict[str, object]:
    doc = hit.doc
    if doc.kind == "message":
        text = doc.text if len(doc.text) <= _JSON_BYTES else hit.passage
        path, status = f"{project.memory_dir}/{transcript.NAME}", None
    else:
        text = ": ".join(filter(None, (clip(doc.title, _JSON_BYTES), hit.passage)))
        path = doc.path or f"{project.memory_dir}/{episodes.NAME}"
        status = doc.status or "narrative"
    return {
        "id": doc.id or f"msg {doc.msg}",
        "kind": doc.kind,
        "path": path,
        "msg": doc.msg,
        "text": text,
        "check": hit.check,
        "missing": hit.missing or None,
        "date": doc.when[:10] or None,
        "status": status,
        "superseded_by": hit.superseded_by.split(", ") if hit.superseded_by else [],
        "via": hit.via or None,
        "answers": hit.answers,
    }


def _delete_fact(name: str, project: Project) -> Result:
    facts = project.records.named(f"fact:{name}")
    if not facts and (others := project.records.named(name)):
        raise Refusal(f"{others[0].id} is a {others[0].kind}, and only a fact can be deleted.")
    record = project.records.get(f"fact:{name}")
    files.remove(project.path(writer.home_of(project, record)))
    return Result(f"Deleted {record.path}.", record.as_json())


def _forget_message(number: int, project: Project) -> Result:
    transcript = Transcript(project)
    message = transcript.forget(number)
    if message is None:
        raise Refusal(f"This clone's transcript has no message {number}.")
    upkeep.forget(project, message)
    Inbox(project).forget(number)
    redraw.forget(project, message)
    cited = f"msg {number}@{transcript.tag()}"
    quoting = [record.id for record in project.records.of() if cited in record.get("source")]
    lines = [f"Forgot message {number}."]
    if held := private.stashes(project):
        lines.append(
            f"A stash ({', '.join(held)}) holds an older transcript. Popping it does not bring the "
            "message back; drop it to erase that copy."
        )
    if quoting:
        lines.append(f"It is still quoted in {', '.join(quoting)}: edit the `Quote` line by hand.")
    return Result("\n".join(lines), {"msg": number, "still_quoted_in": quoting})
