"""Searching by users' regular expressions, so that none can hang a hook.

Nothing in the searching process can stop `re`: it keeps other threads waiting, does not always heed
a signal, and Windows has no alarm. So a child searches, and ends itself when its time is up. On
Windows the child is this file, run as a script, so it imports nothing of ours.
"""

from __future__ import annotations

import faulthandler
import marshal
import os
import re
import sys
import time

_SECONDS_FOR_ONE, _SECONDS_FOR_ALL = 1.0, 3.0
_MOST_OPEN_FILES = 1024


class Searcher:
    """It starts its child at the first search, and gives up on all after `seconds` of them."""

    def __init__(self, seconds: float = _SECONDS_FOR_ALL) -> None:
        #: The patterns that it gave up on. From then on they match nothing.
        self.too_slow: list[str] = []
        self.seconds_left = seconds
        self._child: _Child | None = None

    def find(self, pattern: str, text: str, by_line: bool = False) -> list[tuple[int, int]]:
        """Where each match starts and ends. With `by_line`, `^` and `$` hold for every line."""
        if pattern in self.too_slow:
            return []
        if self.seconds_left > 0:
            child = self._child = self._child or _Child()
            started = time.monotonic()
            try:
                marshal.dump((pattern, str(text), by_line), child.requests)
                child.requests.flush()
                return list(marshal.load(child.answers))
            except EOFError:
                self._child = None
            finally:
                self.seconds_left -= time.monotonic() - started
        self.too_slow.append(pattern)
        return []


class _Child:
    """A process that runs `_serve` until its requests end."""

    def __init__(self) -> None:
        requests, answers = os.pipe(), os.pipe()
        if sys.platform == "win32":
            from subprocess import DEVNULL, Popen

            command = [sys.executable, "-I", "-S", __file__]
            self._process = Popen(command, stdin=requests[0], stdout=answers[1], stderr=DEVNULL)
        # A fork costs a tenth of what a new interpreter does.
        elif child := os.fork():
            self._id = child
        else:
            try:
                os.dup2(requests[0], 0)
                os.dup2(answers[1], 1)
                os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
                # It must not keep the parent's locks.
                os.closerange(3, _MOST_OPEN_FILES)
                _serve()
            finally:
                os._exit(0)
        os.close(requests[0])
        os.close(answers[1])
        self.requests, self.answers = os.fdopen(requests[1], "wb"), os.fdopen(answers[0], "rb")

    def __del__(self) -> None:
        self.requests.close()
        self.answers.close()
        if sys.platform == "win32":
            self._process.wait()
        else:
            os.waitpid(self._id, 0)


def _serve() -> None:
    with open(0, "rb") as requests, open(1, "wb") as answers:
        while requests.peek(1):
            pattern, text, by_line = marshal.load(requests)
            # This watchdog is a thread of C, which needs nothing of the interpreter.
            faulthandler.dump_traceback_later(_SECONDS_FOR_ONE, exit=True, file=2)
            spans = [match.span() for match in re.finditer(pattern, text, re.M if by_line else 0)]
            faulthandler.cancel_dump_traceback_later()
            marshal.dump(spans, answers)
            answers.flush()


if __name__ == "__main__":
    _serve()
