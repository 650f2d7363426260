"""After a command: noting one that may have been called wrongly, and the few that follow it.

Every command loads this file, so it only takes notes. `cures.py` weighs them when the turn ends.
"""

from __future__ import annotations

import time

from ..base.secrets import REDACTED, find, redact
from ..base.text import both_ends, clip, one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    from ..session.hook import Hook

    class Attempt(TypedDict):
        command: str
        #: The line of its output that says what was wrong; "" if none does.
        error: str
        #: That line blames the call itself, and the exit code agrees.
        is_misuse: bool
        is_check: bool
        worked: bool
        at: float
        #: When the agent had last edited a file.
        last_edit: float


#: How shells and programs say that the call itself is wrong.
_MISUSE = (
    *("command not found", ": not found\n", "is not recognized", "cd: ", "cd:1: ", "usage: "),
    *("unknown flag", "unknown option", "unknown command", "unknown argument", "no such option"),
    *("unrecognized ", "unexpected argument", "illegal option", "invalid option", "invalid choice"),
    *("provided but not defined", "missing script", "no rule to make target", "no such command"),
    *("python: no module named", "python3: no module named", "is not a git command"),
)
_TROUBLE = ("error", "fatal", "no such", "cannot", "denied")
#: A cure is looked for among so many commands after a failure.
FOLLOWED = 5
_MOST_ATTEMPTS = 40
#: A complaint about a call is among the first few lines, and is short.
_FIRST_LINES, _OUTPUT_READ = 6, 2000
_COMMAND_BYTES, _ERROR_BYTES = 400, 90


class Attempts:
    def __init__(self) -> None:
        self.tried: list[Attempt] = []
        #: The end of the address of a pull request that a command opened.
        self.opened = ""


def note(hook: Hook) -> None:
    event, state = hook.event, hook.session.state(Attempts)
    output = both_ends(event.output, _OUTPUT_READ, _OUTPUT_READ)
    if "pr create" in event.command and "/pull/" in output:
        state.opened = "/pull/" + output.rpartition("/pull/")[2][:8]
    # A pipe hides the exit code.
    may_have_failed = event.exit_code != 0 or ("|" in event.command and len(output) < _OUTPUT_READ)
    misuse = _misuse(output, event.command) if may_have_failed else ""
    error = misuse or (_complaint(output) if event.exit_code else "")
    is_check = bool(hook.effects and hook.effects.checks)
    if error and is_check and _shows_failing_test(output):
        error = ""
    if error or any(earlier["error"] for earlier in state.tried[-FOLLOWED:]):
        # An error may repeat a secret without the words by which it is known for one.
        for start, end in find(event.command[:_OUTPUT_READ]):
            error = error.replace(event.command[start:end], REDACTED)
        attempt: Attempt = {
            "command": _short(hook, "".join(event.command.partition("<<")[:2]), _COMMAND_BYTES),
            "error": _short(hook, error, _ERROR_BYTES),
            "is_misuse": bool(misuse and event.exit_code),
            "is_check": is_check,
            "worked": event.exit_code == 0 and not misuse,
            "at": time.time(),
            "last_edit": max(hook.turn.edited.values(), default=0),
        }
        state.tried = [*state.tried, attempt][-_MOST_ATTEMPTS:]


def _misuse(output: str, command: str) -> str:
    for line in output.strip().splitlines()[:_FIRST_LINES]:
        lower = f"{line.lower()}\n"
        # A search for such words prints them too.
        if any(sign in lower and sign not in command.lower() for sign in _MISUSE):
            return line
    return ""


def _complaint(output: str) -> str:
    """The first line that names an error, or else the first of all."""
    # A line that ends in a colon goes on in the next.
    lines = [line for line in output.replace(":\n", ": ").splitlines() if line.strip()]
    named = [line for line in lines if any(word in line.lower() for word in _TROUBLE)]
    return (named or lines or [""])[0]


def _shows_failing_test(output: str) -> bool:
    from ..proof.verdict import read

    # Go reports a run in the wrong folder as a failure of its tests.
    return read(output).tests is False and "[setup failed]" not in output


def _short(hook: Hook, text: str, limit: int) -> str:
    """More is searched for secrets than is kept, so that none is cut in half."""
    line = one_line(redact(text[:_OUTPUT_READ])).replace(hook.project.root, ".")
    return clip(line, limit)
