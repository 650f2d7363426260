"""The verb that erases a message or a fact."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from ..base import Refusal, files, jsonio
from ..base.words import words
from ..history import backup
from ..history.episodes import Episodes, texts
from ..history.inbox import Inbox
from ..history.transcript import FORGOTTEN, Message, Transcript
from ..project.project import Project
from ..recall import caches
from ..records import store, writer
from ..remember.attempts import Attempts
from ..session.state import recent
from ..views import redraw
from . import Result, Verb

if TYPE_CHECKING:
    from ..history.episodes import Episode

#: So many of a message's words in a row are a quotation of it.
_QUOTED_WORDS = 4
#: Words with digits that are common, and so no sign of any one message.
_NOT_CODES = {"python3", "sqlite3", "base64", "sha256", "oauth2", "x86_64"}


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


def _delete_fact(name: str, project: Project) -> Result:
    facts = store.load(project).named(f"fact:{name}")
    if not facts and (others := store.load(project).named(name)):
        raise Refusal(f"{others[0].id} is a {others[0].kind}, and only a fact can be deleted.")
    record = store.load(project).get(f"fact:{name}")
    files.remove(project.path(writer.home_of(project, record)))
    return Result(f"Deleted {record.path}.", record.as_json())


def _forget_message(number: int, project: Project) -> Result:
    transcript = Transcript(project)
    message = transcript.get(number)
    if message is None:
        raise Refusal(f"This clone's transcript has no message {number}.")
    transcript.forget(number)
    _erase_traces(project, message)
    Inbox(project).forget(number)
    redraw.forget(project, message)
    for cache in (f"{root}/{project.memory_dir}/.cache" for root in project.roots()):
        for name in files.names(cache, ".table"):
            files.remove(f"{cache}/{name}")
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
    quotes = _quotation_test(message.text, (text for entry in earlier for text in texts(entry)))

    def draws_on_it(episode: Episode) -> bool:
        return message.number in episode["msgs"] or any(map(quotes, texts(episode)))

    emptied = episodes.empty(draws_on_it)
    _scrub_sessions(project, message, quotes)
    caches.erase(project, [message.number], emptied)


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
            if session.id == message.session:
                session.state(Attempts).tried = []
            # The turn's closing words may quote the message, however this verb was started.
            session.turn.forgot = session.turn.open
            session.save()


def _scrubbed(value: Any, quotes: Callable[[str], bool]) -> Any:
    if isinstance(value, dict):
        return {key: _scrubbed(item, quotes) for key, item in value.items() if not quotes(key)}
    if isinstance(value, list):
        return [_scrubbed(item, quotes) for item in value]
    return FORGOTTEN if isinstance(value, str) and quotes(value) else value
