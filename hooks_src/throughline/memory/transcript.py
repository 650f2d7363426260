"""Every user message, word for word and numbered, in one file for all worktrees of a clone.

A line of a message that could pass for a header is stored behind one more backslash.
"""

from __future__ import annotations

import os
import time

from ..base import files, jsonio
from ..base.secrets import redact

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from .project import Project


NAME = "_raw/user_messages.txt"
FORGOTTEN = "[forgotten]"
MAX_MESSAGE = 2_000_000
_OPENING = "===== ["
_BOUNDARY = b"\n===== ["
_WAITING = "_raw/waiting"


class Message:
    """`start` and `end` are byte offsets, which hold until a message is forgotten."""

    def __init__(self, number: int, when: str, session: str, text: str) -> None:
        self.number, self.when, self.session, self.text = number, when, session, text
        self.start = self.end = 0


class Transcript:
    def __init__(self, project: Project) -> None:
        self._project = project
        self.path = project.shared(NAME)

    def locked(self, wait: float = 30) -> files.Locked:
        return files.Locked(self._project.shared("_raw/.lock"), wait)

    def log(self, text: str, session: str) -> int:
        """Add what the user just said and return its number.

        If the lock is stuck, the message waits in a file of its own for the next writer.
        """
        entry = (time.strftime("%Y-%m-%d %H:%M:%S"), session, redact(text))
        try:
            return self._extend([entry], wait=0.8)
        except TimeoutError:
            name = f"{_WAITING}/{time.time_ns()}-{os.getpid()}.json"
            files.write(self._project.shared(name), jsonio.dumps(entry))
            raise

    def extend(self, entries: list[tuple[str, str, str]]) -> int:
        """Add (time, session, text) entries and return the last number."""
        return self._extend([(when, who, redact(text)) for when, who, text in entries], wait=30)

    def _extend(self, entries: list[tuple[str, str, str]], wait: float) -> int:
        with self.locked(wait):
            names = files.names(self._project.shared(_WAITING), ".json")
            waiting = [self._project.shared(f"{_WAITING}/{name}") for name in names]
            entries = [*(jsonio.loads(files.read_text(path)) for path in waiting), *entries]
            last = next(self.backwards(), None)
            # The oldest legacy transcripts have entries with no number, which import gives them.
            first = 1 + (last.number if last else files.read_text(self.path).count(_OPENING))
            data = b"".join(_entry(Message(n, *entry)) for n, entry in enumerate(entries, first))
            if last is None:
                # The folder ignores itself, whatever becomes of the other ignore files.
                files.write(self._project.shared("_raw/.gitignore"), "*\n")
            files.append(self.path, self._mending() + data)
            for path in waiting:
                files.remove(path)
        return first + len(entries) - 1

    def _mending(self) -> bytes:
        """What a file cut short by a kill or an editor lacks before the next header."""
        if not self.size():
            return b""
        with open(self.path, "rb") as file:
            file.seek(-1, os.SEEK_END)
            return b"" if file.read() == b"\n" else b"\n\n"

    def size(self) -> int:
        return os.path.getsize(self.path) if os.path.exists(self.path) else 0

    def messages(self, start: int = 0) -> Iterator[Message]:
        """Oldest first, from a byte offset at which an entry starts."""
        if not self.size():
            return
        with open(self.path, "rb") as file:
            file.seek(start)
            held = b""
            while True:
                chunk = file.read(max(1 << 18, len(held)))
                held += chunk
                found = _split(held, start)
                # The last entry may go on in the next chunk.
                yield from found[:-1] if chunk else found
                if not chunk:
                    return
                if found:
                    held, start = held[found[-1].start - start :], found[-1].start

    def backwards(self) -> Iterator[Message]:
        """Newest first, reading no more of the file than is asked for."""
        end, span = self.size(), 1024
        while end:
            start = max(0, end - span)
            with open(self.path, "rb") as file:
                file.seek(start)
                data = file.read(end - start)
            cut = (data.find(_BOUNDARY) + 1 or len(data)) if start else 0
            found = _split(data[cut:], start + cut)
            yield from reversed(found)
            if not start:
                return
            end = found[0].start if found else end
            span = min(span * 4, 1 << 20) if found else span * 4

    def latest(self, session: str, count: int = 1, reach: int = 2000) -> list[Message]:
        """A session's last messages, newest first, from among the last `reach` of all."""
        found = []
        for back, message in enumerate(self.backwards()):
            if session in ("", message.session) and message.text != FORGOTTEN:
                found.append(message)
            if len(found) == count or back == reach:
                break
        return found

    def get(self, number: int) -> Message | None:
        return next((message for message in self.backwards() if message.number == number), None)

    def forget(self, number: int) -> Message | None:
        """Blank a message and return what it was. Its number is never used again."""
        with self.locked():
            message = self.get(number)
            if message:
                blank = _entry(Message(number, message.when, message.session, FORGOTTEN))
                with open(self.path, "rb") as file:
                    data = file.read()
                files.write(self.path, data[: message.start] + blank + data[message.end :], True)
                os.chmod(self.path, 0o600)
        return message

    def tag(self) -> str:
        """Four characters that name this transcript, from its first header; "" if it has none."""
        first = next(self.messages(), None)
        if first is None:
            return ""
        number = int.from_bytes(f"{first.when}{first.session}".encode(), "big") % 456959
        return "".join(chr(ord("a") + number // 26**place % 26) for place in range(4))


def _entry(message: Message) -> bytes:
    text = message.text
    if _OPENING in text:
        lines = text.split("\n")
        text = "\n".join("\\" * line.lstrip("\\").startswith(_OPENING) + line for line in lines)
    header = f"{_OPENING}{message.when}] session={message.session} msg={message.number} ====="
    return f"{header}\n{text}\n\n".encode("utf-8", "replace")


def _split(data: bytes, offset: int) -> list[Message]:
    """The entries in `data`, which starts at the beginning of a line, at `offset` in the file."""
    heads = []
    at = 0
    while at < len(data):
        body = data.find(b"\n", at) + 1 or len(data)
        line = data[at : min(body, at + 300)].decode("utf-8", "replace").removeprefix("\ufeff")
        when, _, rest = line.removeprefix(_OPENING).partition("] session=")
        session, _, number = rest.rstrip().removesuffix(" =====").rpartition(" msg=")
        if line.startswith(_OPENING) and line.rstrip().endswith(" =====") and number.isdecimal():
            heads.append((at, body, line.endswith("\r\n"), Message(int(number), when, session, "")))
        at = data.find(_BOUNDARY, at) + 1 or len(data)
    ends = [head[0] for head in heads[1:]] + [len(data)]
    for index, (at, body, crlf, message) in enumerate(heads):
        text = data[body : ends[index]].decode("utf-8", "replace")
        text = (text.replace("\r\n", "\n") if crlf else text).removesuffix("\n").removesuffix("\n")
        if "\\" + _OPENING in text:
            lines = text.split("\n")
            text = "\n".join(
                line.removeprefix("\\") if line.lstrip("\\").startswith(_OPENING) else line
                for line in lines
            )
        message.text, message.start, message.end = text, offset + at, offset + ends[index]
    return [head[3] for head in heads]
