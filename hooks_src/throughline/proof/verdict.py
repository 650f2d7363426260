"""Whether a command passed: by its exit code, or by what it printed where the line hides that.

This one verdict serves claims of being done, required steps, strikes, evidence and the history.
"""

from __future__ import annotations

from ..shell.checks import Check, check_of
from ..shell.effects import Effects, does_work, is_unknown

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..session.hook import Hook
    from ..shell.programs import Call
    from .output import Reading

PASSED, FAILED, UNKNOWN = "passed", "failed", "unknown"
#: The exit code of a command that was stopped with Ctrl-C.
INTERRUPTED = 130
#: These say nothing of the code: the command timed out, could not start, or was stopped.
UNFINISHED = (124, 126, 127, INTERRUPTED, 137, 143)
#: Of a longer shell line, only the last calls are weighed.
MOST_CALLS = 30
#: The characters at an output's end that are glanced at, to spare most commands a full reading.
_ENDING = 1000


def checks_run(hook: Hook) -> list[tuple[Check, str]]:
    """After a tool: each test, build and linter that it ran, with its verdict."""
    return outcomes(hook.effects, hook.event.exit_code, hook.event.output) if hook.effects else []


def outcomes(effects: Effects, exit_code: int | None, output: str) -> list[tuple[Check, str]]:
    """Each check of a line, with its verdict. Whatever prints a test summary ran tests."""
    checks = effects.checks[-MOST_CALLS:]
    unknown = [call for call in effects.calls if is_unknown(call)]
    if unknown and not any(check.tests for check in checks) and _mentions(output, "pass fail ok"):
        if read(output[-_ENDING:]).tests is not None:
            checks = [check for check in checks if check.call is not unknown[-1]]
            checks.append(Check(unknown[-1], [unknown[-1].name], tests=True))
    return [(check, verdict(check.call, effects.calls, exit_code, output)) for check in checks]


def verdict(call: Call, line: list[Call], exit_code: int | None, output: str) -> str:
    """How one of a line's calls ended."""
    check = check_of(call)
    is_test = bool(check and check.tests)
    working = [each for each in line[-MOST_CALLS:] if each is call or does_work(each)]
    is_alone = len(working) < 2
    if exit_code == 0 and not call.masked:
        # A script may swallow the exit code. A failure that a pass follows was only retried.
        may_hide_one = is_test and is_alone and _mentions(output, "fail")
        return FAILED if may_hide_one and read(output).ending is False else PASSED
    may_be_to_blame = bool(exit_code) and not call.masked
    if may_be_to_blame and is_alone:
        return FAILED
    reading = read(output)
    if reading.tests is not None and not is_alone:
        # The tests' verdict is theirs alone, and whatever else went wrong is not.
        if is_test or not check:
            return PASSED if reading.tests else FAILED
        return PASSED if reading.built and not reading.findings else UNKNOWN
    if may_be_to_blame and call is _suspect(working):
        return FAILED
    if may_be_to_blame and is_test:
        return UNKNOWN
    if reading.broke or reading.tests is False or (reading.findings and not is_test):
        return FAILED
    return PASSED if reading.tests or reading.built else UNKNOWN


def read(output: str) -> Reading:
    # Reading needs `re`, which costs as much as the rest of a tool event.
    from .output import reading_of

    return reading_of(output)


def _mentions(output: str, words: str) -> bool:
    ending = output[-_ENDING:].lower()
    return any(word in ending for word in words.split())


def _suspect(calls: list[Call]) -> Call:
    """Which call failed a line that shows no tests: the last, or the check that guards them."""
    last = calls[-1]
    tests, guard = check_of(last), check_of(last.after) if last.after in calls else None
    return guard.call if tests and tests.tests and guard and not guard.tests else last
