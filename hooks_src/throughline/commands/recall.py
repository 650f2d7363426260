"""Search the records, the transcript and past turns. Each hit is cited and checked."""

from __future__ import annotations

import argparse

from ..base import UsageError
from ..base.text import clip
from ..memory import episodes, transcript
from ..memory.project import Project
from ..memory.session import Session, current_id
from ..recall.answer import not_found, pointer, prepare
from ..recall.documents import MESSAGES
from ..recall.ranking import Hit
from . import Result

EXAMPLE = "recall 'what did we decide about pricing?'"
_MOST = 200


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("query", nargs="+", metavar="QUERY", help="a question or a few words")
    parser.add_argument("-k", type=int, default=5, metavar="N", help="how many hits (5)")


def run(args: argparse.Namespace, project: Project) -> Result:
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
