"""Matching by users' globs and regular expressions, so that none can hang a hook.

Globs follow gitignore's rules, and are matched without `re` and without exponential backtracking.
Regular expressions are searched in a child process. On Windows that is this file, run as a script,
so it imports nothing of ours.
"""

from __future__ import annotations

import marshal
import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import IO, Any

_WILDCARDS = frozenset("*?[\\{")
_MOST_EXPANDED = 100
_SECONDS_FOR_ONE = 1.0
_SECONDS_FOR_ALL = 3.0
_MOST_OPEN_FILES = 1024
#: The value of `re.MULTILINE`.
_MULTILINE = 8


# Globs


def covers(patterns: list[str], path: str) -> bool:
    """Whether `path`, relative and with forward slashes, is covered. The last match decides."""
    for pattern in reversed(patterns):
        if any(_matches(each, path.split("/")) for each in expand(pattern.removeprefix("!"))):
            return not pattern.startswith("!")
    return False


def expand(pattern: str) -> list[str]:
    """`*.{ts,tsx}` as `*.ts` and `*.tsx`. Braces that hold no comma are part of a name."""
    if "," not in pattern:
        return [pattern]
    done: list[str] = []
    waiting = [pattern]
    while waiting and len(done) + len(waiting) < _MOST_EXPANDED:
        pattern = waiting.pop(0)
        head, _, tail = pattern.partition(",")
        before, opened, first = head.rpartition("{")
        if not opened or "}" not in tail:
            done.append(pattern)
            continue
        others, _, after = tail.partition("}")
        waiting += [before + choice.strip() + after for choice in (first, *others.split(","))]
    return done + waiting


def needle(pattern: str) -> str:
    """The longest text, in lower case, that every path which the pattern covers must hold."""
    plain = pattern.partition("[")[0].lower()
    for sign in "*?\\":
        plain = plain.replace(sign, "/")
    return max(plain.split("/"), key=len)


def anchor(pattern: str) -> str:
    """A key to file the pattern under: every path that it covers has it among its `anchors`."""
    parts = [part for part in pattern.removeprefix("./").split("/") if part]
    for part in reversed(parts):
        if _is_literal(part):
            return part
    if parts and "." in parts[-1]:
        extension = parts[-1].rpartition(".")[2]
        if _is_literal(extension) and "]" not in extension:
            return f"*.{extension}"
    return "*"


def anchors(path: str) -> list[str]:
    """The keys under which a pattern that covers this path may be filed, the closest first."""
    parts = path.split("/")
    extensions = ["*." + part.rpartition(".")[2] for part in parts if "." in part]
    return list(dict.fromkeys([*reversed(parts), *extensions, "*"]))


def top(pattern: str) -> str:
    """The folder or file that holds all that a pattern covers; "" for the whole project."""
    if "/" not in pattern.rstrip("/"):
        return ""
    literal = []
    for part in pattern.removeprefix("./").strip("/").split("/"):
        if not _is_literal(part):
            break
        literal.append(part)
    return "/".join(literal)


def _is_literal(part: str) -> bool:
    return _WILDCARDS.isdisjoint(part)


def _matches(pattern: str, names: list[str]) -> bool:
    # The commonest forms, `*` and `src/**`, need no search.
    if pattern == "*":
        return True
    folder, _, rest = pattern.partition("/")
    if rest == "**" and folder.strip(".") and _is_literal(folder):
        return len(names) > 1 and names[0] == folder
    folder_only = pattern.endswith("/")
    pattern = pattern.rstrip("/")
    parts = [part for part in pattern.split("/") if part not in ("", ".")]
    if not parts:
        return False
    if "/" not in pattern:
        parts.insert(0, "**")
    if parts[-1] == "**":
        parts[-1] = "*"
    # Each number of the path's leading names that the pattern's parts so far can account for.
    reached = {0}
    for part in parts:
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(names) and _fits(part, names[at])}
        if not reached:
            return False
    # Names may be left over, since matching a folder covers all that is in it.
    return not folder_only or min(reached) < len(names)


def _fits(pattern: str, name: str) -> bool:
    # The literal reading comes first: `[id]` is a common folder name in web projects.
    if pattern == name:
        return True
    if _is_literal(pattern):
        return False
    in_pattern = in_name = 0
    # After a mismatch, only the latest `*` is tried again, with one more character.
    after_star: int | None = None
    star_reach = 0
    while in_name < len(name):
        if pattern.startswith("*", in_pattern):
            in_pattern += 1
            after_star, star_reach = in_pattern, in_name
        elif width := _match_character(pattern, in_pattern, name[in_name]):
            in_pattern += width
            in_name += 1
        elif after_star is not None:
            star_reach += 1
            in_pattern, in_name = after_star, star_reach
        else:
            return False
    return not pattern[in_pattern:].strip("*")


def _match_character(pattern: str, at: int, char: str) -> int:
    """How much of the pattern is used up in matching one character; 0 for no match."""
    if pattern.startswith("\\", at):
        return 2 if pattern.startswith(char, at + 1) else 0
    if pattern.startswith("[", at):
        negated = pattern.startswith(("!", "^"), at + 1)
        first = at + 2 if negated else at + 1
        # A `]` that comes first is a member, and does not close the class.
        end = pattern.find("]", first + 1)
        if end > 0:
            return end + 1 - at if _in_class(pattern[first:end], char) != negated else 0
    return 1 if pattern.startswith(("?", char), at) else 0


def _in_class(members: str, char: str) -> bool:
    for at, member in enumerate(members):
        is_range = member == "-" and 0 < at < len(members) - 1
        if is_range and members[at - 1] <= char <= members[at + 1]:
            return True
        if not is_range and member == char:
            return True
    return False


# Regular expressions. Nothing in the searching process can stop `re`: it keeps other threads
# waiting, does not always heed a signal, and Windows has no alarm. So the child ends itself.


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
                spans: list[tuple[int, int]] = marshal.load(child.answers)
                return spans
            except EOFError:
                self._child = None
            finally:
                self.seconds_left -= time.monotonic() - started
        self.too_slow.append(pattern)
        return []


class _Child:
    """A process that runs `_serve` until its requests end."""

    requests: IO[bytes]
    answers: IO[bytes]

    if sys.platform == "win32":

        def __init__(self) -> None:
            from subprocess import DEVNULL, PIPE, Popen

            command = [sys.executable, "-I", "-S", __file__]
            self._process = Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
            assert self._process.stdin and self._process.stdout
            self.requests, self.answers = self._process.stdin, self._process.stdout

        def __del__(self) -> None:
            self._process.communicate()

    else:

        def __init__(self) -> None:
            requests, answers = os.pipe(), os.pipe()
            # A fork costs a tenth of what a new interpreter does.
            self._id = os.fork()
            if not self._id:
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
            os.waitpid(self._id, 0)


def _regex_compiler() -> Any:
    """The part of `re` that compiles. The rest, with `enum`, costs twice as much to load."""
    if sys.version_info < (3, 11):
        return __import__("sre_compile")
    # Only the child is left with this empty package in the place of `re`.
    package = type(sys)("re")
    package.__path__ = [os.path.join(folder, "re") for folder in sys.path]
    sys.modules.setdefault("re", package)
    return __import__("re._compiler", fromlist=["compile"])


def _serve() -> None:
    import faulthandler

    compiler, compiled = _regex_compiler(), {}
    with open(0, "rb") as requests, open(1, "wb") as answers:
        while requests.peek(1):
            pattern, text, by_line = marshal.load(requests)
            # This watchdog is a thread of C, which needs nothing of the interpreter.
            faulthandler.dump_traceback_later(_SECONDS_FOR_ONE, exit=True, file=2)
            if (pattern, by_line) not in compiled:
                compiled[pattern, by_line] = compiler.compile(pattern, _MULTILINE if by_line else 0)
            spans = [match.span() for match in compiled[pattern, by_line].finditer(text)]
            faulthandler.cancel_dump_traceback_later()
            marshal.dump(spans, answers)
            answers.flush()


if __name__ == "__main__":
    _serve()
