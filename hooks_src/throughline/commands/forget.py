"""The verb that erases a message, everything private, or a fact."""

from __future__ import annotations

import argparse
import glob
import itertools
import os
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..base import Refusal, files, git, jsonio
from ..base.words import words
from ..handoff.places import worktrees
from ..history import backup
from ..history.episodes import Episodes, texts
from ..history.folder import LOGS, MESSAGES
from ..history.inbox import Inbox
from ..history.restore import remove_what_quotes_messages
from ..history.transcript import FORGOTTEN, Message, Transcript
from ..project.project import STATE, Project
from ..proof.runs import FAILED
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
#: In characters. Anyone may say "yes" or "go on".
_LONGEST_ASSENT = 11
#: All that is private but the transcript. `_raw/` may hold the user's own files too.
_PRIVATE = (
    *(f"_raw/{name}*" for name in (*LOGS, "personal.", "allowances.", "decisions.jsonl")),
    *("_raw/handoffs", "_raw/waiting", "_raw/.*.tmp", ".cache/*", ".*.tmp"),
    *(f"{STATE}/*", f"{STATE}/.*.tmp"),
)
#: The failures name only commands that records hold. Without them, a requirement would be met.
_KEPT = (".lock", os.path.basename(FAILED))
#: Words with digits that are common, and so no sign of any one message.
_NOT_CODES = {"python3", "sqlite3", "base64", "sha256", "oauth2", "x86_64"}


class ForgetVerb(Verb):
    """Erase a message and all that is derived from it, or everything private, or a wrong fact.

    It names the records, commits and stashes that still hold the words.
    """

    example = "forget --msg 12"

    def configure(self, parser: argparse.ArgumentParser) -> None:
        which = parser.add_mutually_exclusive_group(required=True)
        which.add_argument("name", nargs="?", metavar="NAME", help="a fact's name")
        which.add_argument("--msg", type=int, metavar="N", help="a message's number")
        which.add_argument("--all", action="store_true", help="all messages and personal rules")

    def run(self, args: argparse.Namespace, project: Project) -> Result:
        if args.all:
            return _forget_all(project)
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
    _erase_traces(project, message)
    Inbox(project).forget(number)
    redraw.forget(project, message)
    _remove(project, (".cache/*.table", ".cache/sessions"))
    cited = f"msg {number}@{transcript.tag()}"
    records = store.load(project).of()
    holders = _holders({record.id: record.text for record in records}, [message])
    quoting = [r.id for r in records if r.id in holders or cited in r.get("source")]
    places = _places(project, [message])
    # Last, so that a run which was killed can be repeated with the words to look for.
    transcript.forget(number)
    lines = [f"Forgot message {number}.", *_advice(places)]
    if quoting:
        lines.append(f"The records that quote it: {', '.join(quoting)}.")
    return Result("\n".join(lines), {"msg": number, "still_quoted_in": quoting, "remains": places})


def _forget_all(project: Project) -> Result:
    transcript = Transcript(project)
    with transcript.locked():
        # First, or the files would be put back from it.
        if os.path.isdir(copy := backup.copy_folder(project)):
            shutil.rmtree(copy)
        caches.erase_all(project)
        _remove(project, _PRIVATE)
        for memory in _memories(project):
            remove_what_quotes_messages(memory)
    project.reload()
    places = _places(project, transcript.messages())
    transcript.forget(None)
    lines = ["Erased every message, all that was derived from them, and your personal rules."]
    return Result("\n".join([*lines, *_advice(places)]), {"all": True, "remains": places})


def _memories(project: Project) -> list[str]:
    """The memory folder of each worktree. An older branch may have it under another name."""
    found = [other.path() for other in worktrees(project)]
    for other in worktrees(project)[1:]:
        found.append(Project(other.root).path())
    return list(dict.fromkeys(found))


def _remove(project: Project, patterns: tuple[str, ...]) -> None:
    for memory, pattern in itertools.product(_memories(project), patterns):
        for path in glob.glob(f"{glob.escape(memory)}/{pattern}"):
            if path.endswith(_KEPT) or not files.within(os.path.realpath(memory), path):
                continue
            if os.path.isdir(path) and not os.path.islink(path):
                shutil.rmtree(path)
            else:
                files.remove(path)


def _places(project: Project, messages: Iterable[Message]) -> list[str]:
    """The files of each worktree's memory, the commits and the stashes that hold their words."""
    found = {}
    for path in (path for memory in _memories(project) for path in Path(memory).rglob("*")):
        is_log = path.name in (MESSAGES, *LOGS, "decision_tree_FULL.txt") or ".cache" in path.parts
        if path.is_file() and not (is_log or path.is_symlink()):
            text = files.read_from(str(path), -files.MAX_FILE).decode("utf-8", "replace")
            found[project.relative(str(path)) or str(path)] = text
    # A repeated checkpoint has two parents, and without `-c` git shows nothing of such a commit.
    log = ("log", "--all", "-c", "-U0", "--format=%x00%h%n%S", "--", project.memory_dir)
    try:
        commits = git.ask(project.root, *log).split("\0")[1:]
    except git.GitError as error:
        return [
            *_holders(found, messages),
            f"perhaps git's history, which was not searched: {error}",
        ]
    for commit in commits:
        name, ref, *lines = commit.split("\n")
        place = f"checkpoint {ref}" if ref.startswith("refs/throughline/") else f"commit {name}"
        found[place] = found.get(place, "") + "\n".join(
            line for line in lines if line.startswith("+")
        )
    return _holders(found, messages) + backup.stashes(project)


def _holders(texts: dict[str, str], messages: Iterable[Message]) -> list[str]:
    """The names of the texts that quote one of the messages."""
    signs = {name: _signs(text) for name, text in texts.items()}
    in_any, quoted = set[str]().union(*signs.values()), set[str]()
    spoken = {name: f" {' '.join(words(text))} " for name, text in texts.items()}
    short = set()
    for text in (message.text for message in messages if message.text != FORGOTTEN):
        quoted |= _signs(text) & in_any
        if len(said := words(text)) < _QUOTED_WORDS and len(text) > _LONGEST_ASSENT:
            short.add(f" {' '.join(said)} ")
    return [n for n in texts if signs[n] & quoted or any(each in spoken[n] for each in short)]


def _advice(places: list[str]) -> list[str]:
    listed = "".join(f"\n  {place}" for place in places)
    remedy = (
        "Edit a file, drop a stash, and delete a checkpoint with `git update-ref -d`. "
        "Only rewriting history changes a commit."
    )
    return [f"Words of yours remain in:{listed}\n{remedy}"] if places else []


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
    own = _signs(message, length) if length and message != FORGOTTEN else set()
    for text in earlier:
        own -= _signs(text, length)
    return lambda text: not own.isdisjoint(_signs(text, length))


def _signs(text: str, length: int = _QUOTED_WORDS) -> set[str]:
    """Each run of so many of its words, and each word that looks like a code."""
    said = words(text)
    signs = {word for word in said if len(word) > 5 and any(map(str.isdigit, word))} - _NOT_CODES
    if len(text) > _LONGEST_ASSENT:
        signs.update(" ".join(said[at : at + length]) for at in range(len(said) - length + 1))
    return signs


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
