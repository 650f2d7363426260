"""Bounded reads, atomic writes and a lock that the system frees when its holder dies."""

from __future__ import annotations

import os
import sys
import time

MAX_FILE = 16_000_000
_BINARY = getattr(os, "O_BINARY", 0)
#: Seconds between the tries at a rename. Together they stay under the second that a hook may wait.
_PAUSES = (0.005, 0.02, 0.05, 0.1, 0.2, 0.4)


def read_text(path: str, limit: int = MAX_FILE) -> str:
    """A file's text with plain newlines, or "" if it is absent. Stray bytes survive a rewrite."""
    try:
        if os.path.getsize(path) > limit:
            raise OSError(f"larger than the limit of {limit:,} bytes")
        with open(path, encoding="utf-8", errors="surrogateescape") as file:
            return file.read().removeprefix("\ufeff")
    except (FileNotFoundError, NotADirectoryError):
        return ""


def read_from(path: str, start: int) -> bytes:
    """The rest of a file, or b"" if it is absent. A negative `start` counts from the end."""
    # Opening a pipe would wait for ever.
    if not os.path.isfile(path):
        return b""
    with open(path, "rb") as file:
        file.seek(start if start >= 0 else max(0, os.path.getsize(path) + start))
        return file.read()


def write(path: str, content: str | bytes, durable: bool = False) -> None:
    """Replace a file in one step, so that a kill or a full disk leaves the old one whole."""
    data = content.encode("utf-8", "surrogateescape") if isinstance(content, str) else content
    folder, name = os.path.split(path)
    os.makedirs(folder, exist_ok=True)
    draft = os.path.join(folder, f".{name[:80]}.{os.urandom(4).hex()}.tmp")
    try:
        with open(draft, "xb") as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        replace(draft, path)
    except BaseException:
        remove(draft)
        raise


def overwrite(path: str, text: str) -> None:
    """Write a small derived file in place. A kill may damage it, so its reader must not mind.

    Some file systems flush a file that replaces another, which costs more than the rest of a step.
    """
    fd = _open(path, os.O_WRONLY)
    try:
        os.ftruncate(fd, os.write(fd, text.encode("utf-8", "surrogateescape")))
    finally:
        os.close(fd)


def replace(source: str, target: str) -> None:
    """Rename over a file. Windows refuses that for as long as a reader has the file open."""
    for pause in _PAUSES:
        try:
            return os.replace(source, target)
        except PermissionError:
            time.sleep(pause)
    return os.replace(source, target)


def append(path: str, data: bytes) -> None:
    """Add to the end of a file, whole or not at all."""
    fd = _open(path, os.O_WRONLY | os.O_APPEND)
    try:
        written = os.write(fd, data)
        if written < len(data):
            os.ftruncate(fd, os.fstat(fd).st_size - written)
            raise OSError(f"no space left to write {path}")
    finally:
        os.close(fd)


def remove(path: str) -> None:
    if os.path.lexists(path):
        os.unlink(path)


def names(folder: str, suffix: str = "") -> list[str]:
    """The visible entries of a folder that may be absent, sorted."""
    try:
        found = os.listdir(folder)
    except (FileNotFoundError, NotADirectoryError):
        return []
    return sorted(name for name in found if name.lower().endswith(suffix) and name[0] != ".")


def state_of(paths: list[str], more: tuple[int, ...] = ()) -> int:
    """A value that changes when one of the files does, or `more`."""
    facts = [more]
    for path in paths:
        try:
            info = os.stat(path)
            facts.append((info.st_mtime_ns, info.st_ctime_ns, info.st_size, info.st_ino))
        except OSError:
            facts.append(())
    # Unlike that of text, the hash of numbers is the same in every process.
    return hash(tuple(facts)) % 2**64


def _open(path: str, flags: int) -> int:
    flags |= os.O_CREAT | _BINARY
    try:
        return os.open(path, flags, 0o600)
    except FileNotFoundError:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        return os.open(path, flags, 0o600)


if sys.platform == "win32":
    import msvcrt

    def _try_lock(fd: int) -> None:
        # Windows locks are mandatory, so take a byte that no reader will want.
        os.lseek(fd, 2**30, os.SEEK_SET)
        try:
            msvcrt.locking(fd, msvcrt.LK_NBLCK, 1)
        except OSError as error:
            # C libraries differ in the error that they give for a lock that is held.
            raise BlockingIOError from error
        os.lseek(fd, 0, os.SEEK_SET)

else:
    import fcntl

    def _try_lock(fd: int) -> None:
        fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)


def lock(path: str, wait: float) -> int:
    """Open `path` under an exclusive lock, which closing the descriptor frees."""
    fd = _open(path, os.O_RDWR)
    deadline = time.monotonic() + wait
    while True:
        try:
            _try_lock(fd)
            return fd
        except BlockingIOError:
            if time.monotonic() > deadline:
                os.close(fd)
                raise TimeoutError(f"another process holds the lock {path}") from None
            time.sleep(0.002)


class Locked:
    """`with Locked(path, seconds):`. The same object may be entered again inside the block."""

    def __init__(self, path: str, wait: float) -> None:
        self._path, self._wait = path, wait
        self._depth = self._fd = 0

    def __enter__(self) -> None:
        if not self._depth:
            self._fd = lock(self._path, self._wait)
        self._depth += 1

    def __exit__(self, *error: object) -> None:
        self._depth -= 1
        if not self._depth:
            os.close(self._fd)


def native(path: str) -> str:
    """On Windows, `/c/shop` (Git Bash), `/cygdrive/c/shop` and `/c:/shop` are all `C:/shop`."""
    if os.name != "nt" or not path.startswith("/"):
        return path
    drive, _, rest = path.removeprefix("/cygdrive")[1:].partition("/")
    return f"{drive[0].upper()}:/{rest}" if len(drive.removesuffix(":")) == 1 else path


def within(folder: str, path: str) -> bool:
    """Whether `path`, with its links followed, is the real folder `folder` or lies in it."""
    return (os.path.realpath(path) + os.sep).startswith(folder.rstrip(os.sep) + os.sep)
