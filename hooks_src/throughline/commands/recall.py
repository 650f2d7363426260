"""The verbs that search the past and forget it."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from ..base import Refusal, UsageError, files, jsonio
from ..base.text import clip, words
from ..history import backup, episodes
from ..history.episodes import Episodes, digest_number
from ..history.inbox import Inbox
from ..history.transcript import FORGOTTEN, Message, Transcript
from ..project.project import TRANSCRIPT, Project
from ..recall import embedding, index, meaning
from ..recall.documents import episode_key
from ..recall.ranking import Hit
from ..recall.search import Search, not_found, pointer
from ..records import store, writer
from ..session.state import Session, current_id, recent
from ..views import redraw
from . import ProgressBar, Result, Verb

if TYPE_CHECKING:
    from ..history.episodes import Episode

#: So many of a message's words in a row are a quotation of it.
_QUOTED_WORDS = 4
#: Words with digits that are common, and so no sign of any one message.
_NOT_CODES = {"python3", "sqlite3", "base64", "sha256", "oauth2", "x86_64"}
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
        path, status = f"{project.memory_dir}/{TRANSCRIPT}", None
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
    facts = store.load(project).named(f"fact:{name}")
    if not facts and (others := store.load(project).named(name)):
        raise Refusal(f"{others[0].id} is a {others[0].kind}, and only a fact can be deleted.")
    record = store.load(project).get(f"fact:{name}")
    files.remove(project.path(writer.home_of(project, record)))
    return Result(f"Deleted {record.path}.", record.as_json())


def _forget_message(number: int, project: Project) -> Result:
    transcript = Transcript(project)
    message = transcript.forget(number)
    if message is None:
        raise Refusal(f"This clone's transcript has no message {number}.")
    _erase_traces(project, message)
    Inbox(project).forget(number)
    redraw.forget(project, message)
    cited = f"msg {number}@{transcript.tag()}"
    quoting = [record.id for record in store.load(project).of() if cited in record.get("source")]
    lines = [f"Forgot message {number}."]
    if held := backup.stashes(project):
        lines.append(
            f"A stash ({', '.join(held)}) holds an older transcript. Popping it does not bring the "
            "message back; drop it to erase that copy."
        )
    if quoting:
        lines.append(f"It is still quoted in {', '.join(quoting)}: edit the `Quote` line by hand.")
    return Result("\n".join(lines), {"msg": number, "still_quoted_in": quoting})


def _erase_traces(project: Project, message: Message) -> None:
    """Remove all that derives from a message. It is what the transcript held before blanking it."""
    episodes = Episodes(project)
    earlier = (episode for _, episode in episodes.read() if _came_before(episode, message))
    quotes = _quotation_test(message.text, (text for entry in earlier for text in _texts(entry)))

    def draws_on_it(episode: Episode) -> bool:
        return message.number in episode["msgs"] or any(map(quotes, _texts(episode)))

    keys = [message.number]
    for number in episodes.empty(draws_on_it):
        keys += [episode_key("episode", number), episode_key("digest", digest_number(number))]
    _scrub_sessions(project, message, quotes)
    for checkout in index.checkouts(project):
        # FTS5 keeps the words of a deleted row, so the whole index goes.
        index.discard(checkout)
        meaning.drop_vectors(checkout, keys)


def _texts(episode: Episode) -> list[str]:
    return [episode["request"], episode["closing"], *episode["commands"]]


def _came_before(episode: Episode, message: Message) -> bool:
    if message.number in episode["msgs"]:
        return False
    # Within one second, the numbers of the messages give the order.
    return (episode["when"], max(episode["msgs"], default=0)) < (message.when, message.number)


def _quotation_test(message: str, earlier: Iterable[str]) -> Callable[[str], bool]:
    """A test for a run of the message's words, or for one of them that looks like a code.

    Episodes cannot be rebuilt, so wording that was in use `earlier` is no sign of this message.
    """
    length = min(_QUOTED_WORDS, len(words(message)))

    def signs_in(text: str) -> set[str]:
        said = words(text)
        signs = {word for word in said if len(word) > 5 and any(map(str.isdigit, word))}
        signs -= _NOT_CODES
        # Anyone may say "yes" or "go on".
        if len(text) > 11:
            signs.update(" ".join(said[at : at + length]) for at in range(len(said) - length + 1))
        return signs

    own = signs_in(message) if length and message != FORGOTTEN else set()
    for text in earlier:
        own -= signs_in(text)
    return lambda text: not own.isdisjoint(signs_in(text))


def _scrub_sessions(project: Project, message: Message, quotes: Callable[[str], bool]) -> None:
    for session in recent(project):
        commands = session.file("commands")
        if session.id == message.session or quotes(files.read_text(commands).replace("\0", " ")):
            files.remove(commands)
        state = jsonio.loads(session.peek().dumps())
        is_working = session.turn.open
        if is_working or session.id == message.session or _scrubbed(state, quotes) != state:
            # Read again under the lock, as a hook may have saved since.
            session.restore(_scrubbed(jsonio.loads(session.open().dumps()), quotes))
            if message.number in session.turn.messages:
                session.turn.commands = []
            # The turn's closing words may quote the message, however this verb was started.
            session.turn.forgot = session.turn.open
            session.save()


def _scrubbed(value: Any, quotes: Callable[[str], bool]) -> Any:
    if isinstance(value, dict):
        return {key: _scrubbed(item, quotes) for key, item in value.items() if not quotes(key)}
    if isinstance(value, list):
        return [_scrubbed(item, quotes) for item in value]
    return FORGOTTEN if isinstance(value, str) and quotes(value) else value
