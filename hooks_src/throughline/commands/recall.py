"""The verbs that search the past."""

from __future__ import annotations

import argparse

from ..base import UsageError
from ..base.text import clip
from ..history import episodes
from ..project.project import TRANSCRIPT, Project
from ..recall import setting
from ..recall.pointers import Pointer, checked, not_found
from ..recall.search import Search
from ..session.current import current_id
from ..session.state import Session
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
        pointers = checked(project, search.hits)
        lines = [each.line(_ANSWER_BYTES) for each in pointers if each.hit.answers]
        if not search.found:
            lines.append(not_found(search.query))
        if misses := [f"  {each.line(_MISS_BYTES)}" for each in pointers if not each.hit.answers]:
            lines += ["Weaker matches:" if search.found else "Nearest misses:", *misses]
        hits = [_as_json(each, project) for each in pointers]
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
        from ..recall import meaning

        if args.ollama is not None and (args.action == "disable" or not args.ollama.strip()):
            raise UsageError("--ollama goes with `enable`, and takes the name of a model.")
        if args.action == "disable":
            meaning.disable(project)
            folder = setting.cache()
            text = f"Search by meaning is off. Anything that was downloaded is in {folder}."
            return Result(text, {"enabled": False})
        done = meaning.enable(project, args.ollama, ProgressBar("Indexing"))
        return Result(f"Search by meaning is on, with {done['model']}.", done)


def _as_json(pointer: Pointer, project: Project) -> dict[str, object]:
    hit, doc = pointer.hit, pointer.doc
    if doc.kind == "message":
        text = doc.text if len(doc.text) <= _JSON_BYTES else pointer.passage
        path, status = f"{project.memory_dir}/{TRANSCRIPT}", None
    else:
        text = ": ".join(filter(None, (clip(doc.title, _JSON_BYTES), pointer.passage)))
        path = doc.path or f"{project.memory_dir}/{episodes.NAME}"
        status = doc.status or "narrative"
    return {
        "id": doc.id or f"msg {doc.msg}",
        "kind": doc.kind,
        "path": path,
        "msg": pointer.msg,
        "text": text,
        "check": pointer.check,
        "missing": pointer.missing or None,
        "date": doc.when[:10] or None,
        "status": status,
        "superseded_by": hit.superseded_by,
        "via": hit.via or None,
        "answers": hit.answers,
    }
