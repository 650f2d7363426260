"""Every user message, word for word and numbered, in one file for all worktrees of a clone.

An entry is a header line, the text, and a blank line. A line of the text that could pass for a
header is stored behind one more backslash. Every prompt loads this, so it does without `re`.
"""

from __future__ import annotations

import mmap
import os
import time
from itertools import islice

from ..base import files, jsonio
from ..base.secrets import redact
from ..project.project import TRANSCRIPT, Project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

FORGOTTEN = "[forgotten]"
#: In characters: the longest message that is kept whole, and how much is kept of a longer one.
MAX_MESSAGE = 2_000_000
_KEPT_OF_LONGER = 20_000

_WAITING = "_raw/waiting"
_OPENING, _NEXT_ENTRY = "===== [", b"\n===== ["
_LONGEST_HEADER = 300
#: Seconds to wait for the lock: the user is waiting on a hook, and less so on a command.
_HOOK_WAIT, _COMMAND_WAIT = 0.8, 30.0
#: The largest prime that four letters can count to.
_TAG_MODULUS = 456_959


class Message:
    def __init__(self, number: int, when: str, session: str, text: str) -> None:
        self.number, self.when, self.session, self.text = number, when, session, text
        #: The entry's byte offsets in the file, which hold until a message is forgotten.
        self.start = self.end = 0

    def as_entry(self) -> bytes:
        lines = self.text.split("\n")
        text = "\n".join("\\" + line if _is_like_a_header(line) else line for line in lines)
        header = f"{_OPENING}{self.when}] session={self.session} msg={self.number} ====="
        return f"{header}\n{text}\n\n".encode("utf-8", "replace")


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
        return os.path.getsize(self.path) if os.path.isfile(self.path) else 0

    def messages(self, start: int = 0) -> Iterator[Message]:
        """Oldest first, from a byte offset at which an entry starts."""
        return parse(self._mapped(), start)

    def backwards(self) -> Iterator[Message]:
        """Newest first, reading no more of the file than is asked for."""
        data = self._mapped()
        start = end = len(data)
        while start:
            start = data.rfind(_NEXT_ENTRY, 0, start) + 1
            if message := _header_at(data, start):
                yield _with_text(message, data, end)
                end = start

    def latest(self, session: str, count: int = 1, reach: int = 2000) -> list[Message]:
        """A session's last messages, newest first, from among the last `reach` of all."""
        recent = islice(self.backwards(), reach + 1)
        own = (each for each in recent if session in ("", each.session) and each.text != FORGOTTEN)
        return list(islice(own, count))

    def get(self, number: int) -> Message | None:
        data, ending = self._mapped(), f" msg={number} =====".encode()
        at = len(data)
        while (at := data.rfind(ending, 0, at)) >= 0:
            # A message may quote a header, but never at the start of a line.
            start = data.rfind(b"\n", 0, at) + 1
            if (message := _header_at(data, start)) and message.number == number:
                return next(parse(data, start))
        return None

    def forget(self, number: int | None) -> None:
        """Blank a message or, with None, all of them. A number is never used again."""
        with self.locked():
            data = files.read_from(self.path, 0)
            chosen = [message for message in parse(data) if number in (None, message.number)]
            # What stands above the first header is no numbered message, but may be the user's.
            above = 0 if number else chosen[0].start if chosen else len(data)
            files.write(self.path, blanked(data, chosen)[above:], durable=True)
            os.chmod(self.path, 0o600)

    def tag(self) -> str:
        """Four letters that name this transcript, from its first header; "" if it has none.

        Records cite a message with them, so how they are worked out can never change.
        """
        first = next(self.messages(), None)
        if first is None:
            return ""
        number = int.from_bytes(f"{first.when}{first.session}".encode(), "big") % _TAG_MODULUS
        return "".join(chr(ord("a") + number // 26**place % 26) for place in range(4))

    def _mapped(self) -> bytes | mmap.mmap:
        if not self.size():
            return b""
        with open(self.path, "rb") as file:
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)

    def _append(self, entries: list[tuple[str, str, str]], wait: float) -> int:
        with self.locked(wait):
            folder = self._project.shared(_WAITING)
            waiting = [f"{folder}/{name}" for name in files.names(folder, ".json")]
            entries = [jsonio.loads(files.read_text(path)) for path in waiting] + entries
            if last := next(self.backwards(), None):
                number = last.number
            else:
                # The oldest legacy transcripts have entries with no number. Import numbers them.
                number = files.read_text(self.path).count(_OPENING)
                # The folder ignores itself, whatever becomes of the other ignore files.
                files.write(self._project.shared("_raw/.gitignore"), "*\n")
            added = [Message(at, *entry).as_entry() for at, entry in enumerate(entries, number + 1)]
            files.append(self.path, b"".join([line_end(files.read_from(self.path, -1)), *added]))
            for path in waiting:
                files.remove(path)
        return number + len(entries)


def within_limit(text: str) -> str:
    """A message as it is kept: whole or, if that is too long, its start and a note."""
    if len(text) <= MAX_MESSAGE:
        return text
    start = text[:_KEPT_OF_LONGER].rpartition(" ")[0]
    return f"{start}\n[only the start is kept: {excess(text)}]"


def excess(text: str) -> str:
    return f"{len(text):,} characters, over the limit of {MAX_MESSAGE:,}"


def line_end(data: bytes) -> bytes:
    """What a transcript that a kill or an editor cut short lacks before the next header."""
    return b"\n\n" if data[-1:].strip(b"\n") else b""


def blanked(data: bytes, messages: list[Message]) -> bytes:
    """A transcript with these of its messages forgotten."""
    parts, done = [], 0
    for each in messages:
        blank = Message(each.number, each.when, each.session, FORGOTTEN)
        parts += [data[done : each.start], blank.as_entry()]
        done = each.end
    return b"".join([*parts, data[done:]])


def parse(data: bytes | mmap.mmap, start: int = 0) -> Iterator[Message]:
    """The messages in a transcript's content, from an offset at which a line starts."""
    previous = None
    while start < len(data):
        if message := _header_at(data, start):
            if previous:
                yield _with_text(previous, data, start)
            previous = message
        start = data.find(_NEXT_ENTRY, start) + 1 or len(data)
    if previous:
        yield _with_text(previous, data, len(data))


def _header_at(data: bytes | mmap.mmap, start: int) -> Message | None:
    """The message, with no text yet, whose header is the line at this offset."""
    line = data[start : start + _LONGEST_HEADER].partition(b"\n")[0].decode("utf-8", "replace")
    when, _, rest = line.removeprefix("\ufeff").partition("] session=")
    session, _, number = rest.rstrip().removesuffix(" =====").rpartition(" msg=")
    if not (when.startswith(_OPENING) and number.isdecimal()):
        return None
    message = Message(int(number), when.removeprefix(_OPENING), session, "")
    message.start = start
    return message


def _with_text(message: Message, data: bytes | mmap.mmap, end: int) -> Message:
    header, _, text = data[message.start : end].decode("utf-8", "replace").partition("\n")
    # A header that ends in CRLF shows that an editor has converted the whole file.
    if header.endswith("\r"):
        text = text.replace("\r\n", "\n")
    if _OPENING in text:
        text = "\n".join(
            line.removeprefix("\\") if _is_like_a_header(line) else line
            for line in text.split("\n")
        )
    message.text, message.end = text.removesuffix("\n").removesuffix("\n"), end
    return message


def _is_like_a_header(line: str) -> bool:
    return line.lstrip("\\").startswith(_OPENING)
