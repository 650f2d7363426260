"""Looking after the stored past: bringing sessions in, forgetting a message, and its health."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import closing
from datetime import datetime
from typing import TYPE_CHECKING, Any

from ..base import Refusal, files, jsonio
from ..base.secrets import redact
from ..base.text import words
from ..memory import session as sessions
from ..memory.episodes import Episodes, digest_number
from ..memory.project import Project
from ..memory.transcript import FORGOTTEN, Message, Transcript, within_limit
from . import embedding, index, meaning
from .documents import episode_key

if TYPE_CHECKING:
    from ..memory.episodes import Episode

#: So many of a message's words in a row are a quotation of it.
_QUOTED_WORDS = 4
#: Words with digits that are common, and so no sign of any one message.
_NOT_CODES = {"python3", "sqlite3", "base64", "sha256", "oauth2", "x86_64"}


class _PastMessage:
    """It may have several sessions, as a resumed or forked one repeats the earlier messages."""

    def __init__(self, when: str, session_ids: list[str], text: str) -> None:
        self.when, self.session_ids = when, session_ids
        self.text = redact(within_limit(text))


def import_sessions(
    project: Project, path: str | None, progress: Callable[[int, int], None]
) -> dict[str, Any]:
    """Add to the transcript from a session file or a folder of them, or else the clients' own."""
    from ..clients import history

    if not project.keeps_transcript:
        raise Refusal("This project keeps no transcript (`transcript: off`), so none is imported.")
    roots = [os.path.realpath(root) for root in project.roots()]

    def is_ours(folder: str) -> bool:
        return any(files.within(root, folder) for root in roots)

    logs = history.logs(path)
    sessions_of: dict[tuple[str, str], list[str]] = {}
    unreadable: dict[str, str] = {}
    for done, log in enumerate(logs, 1):
        try:
            for stamp, session, text in history.read(log, is_ours):
                sessions_of.setdefault((stamp, text), []).append(sessions.safe_id(session))
        except OSError as error:
            unreadable[log] = error.strerror or str(error)
        progress(done, len(logs))
    if path and not (sessions_of or unreadable):
        raise Refusal(f"{path} holds no agent's session that began in {project.root}.")
    said = [
        _PastMessage(when, sessions_of[stamp, text], text)
        for stamp, text in sorted(sessions_of, key=lambda stamp_and_text: stamp_and_text[0])
        if (when := _local_time(stamp))
    ]
    transcript = Transcript(project)
    with files.Locked(project.shared("_raw/.import.lock"), 60):
        new = _not_yet_logged(transcript, said)
        if new:
            transcript.extend([(past.when, past.session_ids[0], past.text) for past in new])
    return {
        "added": len(new),
        "sessions": len({past.session_ids[0] for past in new}),
        "known": len(said) - len(new),
        "unreadable": list(unreadable),
        "causes": unreadable,
    }


def forget(project: Project, message: Message) -> None:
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


def health(project: Project) -> list[tuple[bool, str]]:
    """For `doctor`: whether the index is well, and search by meaning, and a sentence on each."""
    return [_index_health(project), _model_health(project)]


def _local_time(stamp: str) -> str:
    try:
        moment = datetime.fromisoformat(stamp.replace("Z", "+00:00")).astimezone()
    except (ValueError, OverflowError):
        return ""
    return moment.strftime("%Y-%m-%d %H:%M:%S")


def _not_yet_logged(transcript: Transcript, said: list[_PastMessage]) -> list[_PastMessage]:
    """A message is known by its session and text; a forgotten one by its session and time."""
    unmatched: Counter[tuple[str, str]] = Counter()
    forgotten = []
    for message in transcript.messages():
        unmatched[message.session, _comparable(message.text)] += 1
        if message.text == FORGOTTEN:
            forgotten.append(message)
    new = []
    for past in said:
        keys = [(session, _comparable(past.text)) for session in past.session_ids]
        logged_as = max(keys, key=lambda key: unmatched[key])
        if unmatched[logged_as] > 0:
            unmatched[logged_as] -= 1
        else:
            new.append(past)
    for message in forgotten:
        at = datetime.fromisoformat(message.when)
        same_session = (past for past in new if message.session in past.session_ids)
        apart = {past: abs(datetime.fromisoformat(past.when) - at) for past in same_session}
        # Several messages within one second cannot be told apart, so none of them comes back.
        nearest = min(apart.values(), default=None)
        new = [past for past in new if past not in apart or apart[past] != nearest]
    return new


def _comparable(text: str) -> str:
    return " ".join(text[:10_000].split())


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
    for session in sessions.recent(project):
        commands = session.file("commands")
        if session.id == message.session or quotes(files.read_text(commands).replace("\0", " ")):
            files.remove(commands)
        state = jsonio.loads(session.peek().dumps())
        if session.id == message.session or _scrubbed(state, quotes) != state:
            # Read again under the lock, as a hook may have saved since.
            session.restore(_scrubbed(jsonio.loads(session.open().dumps()), quotes))
            if message.number in session.turn.messages:
                session.turn.commands = []
            session.save()


def _scrubbed(value: Any, quotes: Callable[[str], bool]) -> Any:
    if isinstance(value, dict):
        return {key: _scrubbed(item, quotes) for key, item in value.items() if not quotes(key)}
    if isinstance(value, list):
        return [_scrubbed(item, quotes) for item in value]
    return FORGOTTEN if isinstance(value, str) and quotes(value) else value


def _index_health(project: Project) -> tuple[bool, str]:
    try:
        import sqlite3

        with closing(sqlite3.connect(":memory:")) as db:
            db.execute("CREATE VIRTUAL TABLE probe USING fts5(text)")
    except Exception:  # noqa: BLE001
        return False, "This Python has no SQLite FTS5, so recall scans, slowly. Use one that has."
    path = project.path(index.NAME)
    existing = filter(os.path.exists, (path, os.path.dirname(path)))
    if not all(os.access(place, os.W_OK) for place in existing):
        return False, f"Recall cannot write {path}, so it scans, slowly. Make it writable."
    if not os.path.exists(path):
        return True, "The recall index is not built yet. The first look-back builds it."
    if damage := _damage(path):
        remedy = "Run `recall ANYTHING` to rebuild it"
        return False, f"The recall index is corrupt ({damage}). {remedy}."
    return True, "The recall index is sound."


def _damage(path: str) -> str:
    try:
        with closing(index.connect(path, 2)) as db:
            (verdict,) = db.execute("PRAGMA quick_check(1)").fetchone()
    except Exception as error:  # noqa: BLE001
        return "" if "locked" in str(error) else str(error)
    return "" if verdict == "ok" else str(verdict)[:60]


def _model_health(project: Project) -> tuple[bool, str]:
    setting = embedding.setting(project)
    if not setting:
        return True, "Search by meaning is off. `semantic enable` turns it on."
    try:
        with embedding.Embedder(setting, 10) as embed:
            embed(["Is it working?"])
    except (Refusal, OSError) as error:
        remedy = "Recall falls back on keywords; `semantic disable` turns it off"
        return False, f"Search by meaning is broken: {error}. {remedy}."
    return True, f"Search by meaning is on, with {setting['model']}."
