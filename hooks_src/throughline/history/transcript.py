"""Every user message, word for word and numbered, in one file for all worktrees of a clone.

An entry is a header line, the text, and a blank line. A line of the text that could pass for a
header is stored behind one more backslash.
"""

from __future__ import annotations

import os
import time

from ..base import files, jsonio
from ..base.secrets import redact
from ..project.project import TRANSCRIPT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from ..project.project import Project

FORGOTTEN = "[forgotten]"
#: In characters: the longest message that is kept whole, and how much is kept of a longer one.
MAX_MESSAGE = 2_000_000
_KEPT_OF_LONGER = 20_000

_WAITING = "_raw/waiting"
_OPENING = "===== ["
_CLOSING = " ====="
_BEFORE_HEADER = b"\n===== ["
_LONGEST_HEADER = 300
#: Seconds to wait for the lock: the user is waiting on a hook, and less so on a command.
_HOOK_WAIT = 0.8
_COMMAND_WAIT = 30.0
#: Reading starts with a few bytes, as most readers want one message, and grows up to this.
_FIRST_READ = 1024
_LARGEST_READ = 1 << 20
#: The largest prime that four letters can count to.
_TAG_MODULUS = 456_959


class Message:
    def __init__(self, number: int, when: str, session: str, text: str) -> None:
        self.number = number
        self.when = when
        self.session = session
        self.text = text
        #: The entry's byte offsets in the file, which hold until a message is forgotten.
        self.start = 0
        self.end = 0


class Transcript:
    def __init__(self, project: Project) -> None:
        self._project = project
        self.path = project.shared(TRANSCRIPT)

    def locked(self, wait: float = _COMMAND_WAIT) -> files.Locked:
        return files.Locked(self._project.shared("_raw/.lock"), wait)

    def log(self, text: str, session: str) -> int:
        """Add what the user just said and return its number.

        If the lock is stuck, the message waits in a file of its own for the next writer.
        """
        entry = (time.strftime("%Y-%m-%d %H:%M:%S"), session, redact(text))
        try:
            return self._append([entry], _HOOK_WAIT)
        except TimeoutError:
            name = f"{_WAITING}/{time.time_ns()}-{os.getpid()}.json"
            files.write(self._project.shared(name), jsonio.dumps(entry))
            raise

    def extend(self, entries: list[tuple[str, str, str]]) -> int:
        """Add (time, session, text) entries and return the last number."""
        redacted = [(when, session, redact(text)) for when, session, text in entries]
        return self._append(redacted, _COMMAND_WAIT)

    def size(self) -> int:
        return os.path.getsize(self.path) if os.path.exists(self.path) else 0

    def messages(self, start: int = 0) -> Iterator[Message]:
        """Oldest first, from a byte offset at which an entry starts."""
        if not self.size():
            return
        with open(self.path, "rb") as file:
            file.seek(start)
            unread, span = b"", _FIRST_READ
            while chunk := file.read(max(span, len(unread))):
                unread += chunk
                span = min(span * 4, _LARGEST_READ)
                if found := _parse(unread, start):
                    # The last entry may go on in the next chunk, so it is parsed again with that.
                    last = found.pop()
                    yield from found
                    unread = unread[last.start - start :]
                    start = last.start
            yield from _parse(unread, start)

    def backwards(self) -> Iterator[Message]:
        """Newest first, reading no more of the file than is asked for."""
        end, span = self.size(), _FIRST_READ
        while end:
            start = max(0, end - span)
            with open(self.path, "rb") as file:
                file.seek(start)
                data = file.read(end - start)
            if start == 0:
                yield from reversed(_parse(data, 0))
                return
            first_header = _next_header(data, 0)
            span *= 4
            if found := _parse(data[first_header:], start + first_header):
                yield from reversed(found)
                end = found[0].start
                span = min(span, _LARGEST_READ)

    def latest(self, session: str, count: int = 1, reach: int = 2000) -> list[Message]:
        """A session's last messages, newest first, from among the last `reach` of all."""
        found = []
        for distance, message in enumerate(self.backwards()):
            if session in ("", message.session) and message.text != FORGOTTEN:
                found.append(message)
            if len(found) == count or distance == reach:
                break
        return found

    def get(self, number: int) -> Message | None:
        return next((message for message in self.backwards() if message.number == number), None)

    def forget(self, number: int) -> Message | None:
        """Blank a message and return what it was. Its number is never used again."""
        with self.locked():
            message = self.get(number)
            if message is None:
                return None
            blank = _entry(number, message.when, message.session, FORGOTTEN)
            with open(self.path, "rb") as file:
                data = file.read()
            files.write(
                self.path, data[: message.start] + blank + data[message.end :], durable=True
            )
            os.chmod(self.path, 0o600)
        return message

    def tag(self) -> str:
        """Four letters that name this transcript, from its first header; "" if it has none."""
        first = next(self.messages(), None)
        if first is None:
            return ""
        number = int.from_bytes(f"{first.when}{first.session}".encode(), "big") % _TAG_MODULUS
        letters = ""
        for _ in range(4):
            number, digit = divmod(number, 26)
            letters += chr(ord("a") + digit)
        return letters

    def _append(self, entries: list[tuple[str, str, str]], wait: float) -> int:
        with self.locked(wait):
            names = files.names(self._project.shared(_WAITING), ".json")
            waiting = [self._project.shared(f"{_WAITING}/{name}") for name in names]
            entries = [jsonio.loads(files.read_text(path)) for path in waiting] + entries
            if last := next(self.backwards(), None):
                number = last.number
            else:
                # The oldest legacy transcripts have entries with no number. Import numbers them.
                number = files.read_text(self.path).count(_OPENING)
                # The folder ignores itself, whatever becomes of the other ignore files.
                files.write(self._project.shared("_raw/.gitignore"), "*\n")
            parts = [self._missing_line_end()]
            for when, session, text in entries:
                number += 1
                parts.append(_entry(number, when, session, text))
            files.append(self.path, b"".join(parts))
            for path in waiting:
                files.remove(path)
        return number

    def _missing_line_end(self) -> bytes:
        """What a file cut short by a kill or an editor lacks before the next header."""
        if not self.size():
            return b""
        with open(self.path, "rb") as file:
            file.seek(-1, os.SEEK_END)
            return b"" if file.read() == b"\n" else b"\n\n"


def over_limit(text: str) -> str:
    """By how much a message is too long to keep whole, in words for the user; "" if it is not."""
    if len(text) <= MAX_MESSAGE:
        return ""
    return f"{len(text):,} characters, over the limit of {MAX_MESSAGE:,}"


def within_limit(text: str) -> str:
    """A message as it is kept: whole or, if that is too long, its start and a note."""
    if excess := over_limit(text):
        start = text[:_KEPT_OF_LONGER].rpartition(" ")[0]
        return f"{start}\n[only the start is kept: {excess}]"
    return text


def merged(trusted: bytes, other: bytes) -> bytes:
    """One transcript from two. What only `other` has goes last, with its number if that is free."""
    ours = _parse(trusted, 0)
    by_moment: dict[tuple[str, str], list[Message]] = {}
    for message in ours:
        by_moment.setdefault((message.when, message.session), []).append(message)
    number = ours[-1].number if ours else 0
    parts = [without_forgotten(trusted, other), b"" if trusted.endswith(b"\n") else b"\n\n"]
    for message in _parse(other, 0):
        alike = by_moment.get((message.when, message.session), [])
        twins = [m for m in alike if m.text == message.text or FORGOTTEN in (m.text, message.text)]
        if twins:
            alike.remove(twins[0])
        else:
            number = max(number + 1, message.number)
            parts.append(_entry(number, message.when, message.session, message.text))
    return b"".join(parts)


def without_forgotten(data: bytes, other: bytes) -> bytes:
    """A transcript in which each message is blank that is blank in another copy of it."""
    if FORGOTTEN.encode() not in other:
        return data
    blank = {(m.number, m.when, m.session) for m in _parse(other, 0) if m.text == FORGOTTEN}
    parts, done = [], 0
    for message in _parse(data, 0):
        header = (message.number, message.when, message.session)
        if header in blank and message.text != FORGOTTEN:
            parts += [data[done : message.start], _entry(*header, FORGOTTEN)]
            done = message.end
    return b"".join([*parts, data[done:]])


def _entry(number: int, when: str, session: str, text: str) -> bytes:
    if _OPENING in text:
        lines = ["\\" + line if _like_header(line) else line for line in text.split("\n")]
        text = "\n".join(lines)
    header = f"{_OPENING}{when}] session={session} msg={number}{_CLOSING}"
    return f"{header}\n{text}\n\n".encode("utf-8", "replace")


def _like_header(line: str) -> bool:
    return line.lstrip("\\").startswith(_OPENING)


def _next_header(data: bytes, start: int) -> int:
    """The offset of the next line that starts as a header does, or of the end."""
    found = data.find(_BEFORE_HEADER, start)
    return len(data) if found < 0 else found + 1


def _parse(data: bytes, offset: int) -> list[Message]:
    """The entries in `data`, which starts at the beginning of a line, at `offset` in the file."""
    found: list[Message] = []
    at = 0
    while at < len(data):
        if message := _parse_header(data[at : at + _LONGEST_HEADER]):
            message.start = offset + at
            found.append(message)
        at = _next_header(data, at)
    end = offset + len(data)
    for message in reversed(found):
        message.end = end
        message.text = _parse_text(data[message.start - offset : end - offset])
        end = message.start
    return found


def _parse_header(data: bytes) -> Message | None:
    """The message, with no text yet, whose header is the first line of `data`."""
    line = data.partition(b"\n")[0].decode("utf-8", "replace").removeprefix("\ufeff").rstrip()
    if not (line.startswith(_OPENING) and line.endswith(_CLOSING)):
        return None
    when, _, rest = line[len(_OPENING) : -len(_CLOSING)].partition("] session=")
    session, _, number = rest.rpartition(" msg=")
    return Message(int(number), when, session, "") if number.isdecimal() else None


def _parse_text(entry: bytes) -> str:
    header, _, text = entry.decode("utf-8", "replace").partition("\n")
    # A header that ends in CRLF shows that an editor has converted the whole file.
    if header.endswith("\r"):
        text = text.replace("\r\n", "\n")
    text = text.removesuffix("\n").removesuffix("\n")
    if "\\" + _OPENING in text:
        lines = text.split("\n")
        text = "\n".join(line.removeprefix("\\") if _like_header(line) else line for line in lines)
    return text
