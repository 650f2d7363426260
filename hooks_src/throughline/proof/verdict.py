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

PASSED, FAILED, NOTHING_RAN, UNKNOWN = "passed", "failed", "ran no test", "outcome unknown"
#: The exit code of a command that was stopped with Ctrl-C.
INTERRUPTED = 130
#: These say nothing of the code: the command timed out, could not start, or was stopped.
UNFINISHED = (124, 126, 127, INTERRUPTED, 137, 143)
#: Of a longer shell line, only the last calls are weighed.
MOST_CALLS = 30
#: The characters at an output's end that are glanced at, to spare most commands a full reading.
_ENDING = 1000
#: With none of these in its ending, a test run that exits with 0 has plainly passed.
_DOUBTFUL = "fail|skip|no |no-source|none of|make: |pending|todo|deselect| 0 |..0| 0.0%".split("|")
#: After these, the output is only a part of what was printed.
_FILTERS = ("head", "grep", "egrep", "rg", "sed", "awk", "select-string")


def checks_run(hook: Hook) -> list[tuple[Check, str]]:
    """After a tool: each test, build and linter that it ran, with its verdict."""
    return outcomes(hook.effects, hook.event.exit_code, hook.event.output) if hook.effects else []


def worst(ran: list[tuple[Check, str]]) -> str:
    """Of several checks; "" if none fell short of a pass."""
    return next((each for each in (FAILED, NOTHING_RAN, UNKNOWN) if each in dict(ran).values()), "")


def outcomes(effects: Effects, exit_code: int | None, output: str) -> list[tuple[Check, str]]:
    """Each check of a line, with its verdict. Whatever prints a test summary ran tests."""
    checks = effects.checks[-MOST_CALLS:]
    unknown = [call for call in effects.calls if is_unknown(call)]
    if unknown and not any(check.tests for check in checks):
        if _mentions(output, "pass", "fail", "ok") and read(output[-_ENDING:]).tests is not None:
            checks = [check for check in checks if check.call is not unknown[-1]]
            checks.append(Check(unknown[-1], [unknown[-1].name], tests=True))
    return [(check, verdict(check.call, effects.calls, exit_code, output)) for check in checks]


def verdict(call: Call, line: list[Call], exit_code: int | None, output: str) -> str:
    """How one of a line's calls ended."""
    check = check_of(call)
    is_test = bool(check and check.tests)
    working = [each for each in line[-MOST_CALLS:] if each is call or does_work(each)]
    is_alone = len(working) < 2
    if exit_code == 0 and (not call.masked or _echoes_zero(call, line, output)):
        if not (is_test and _mentions(output, *_DOUBTFUL)):
            return PASSED
        # A script may swallow the exit code. A failure that a pass follows was only retried.
        if is_alone and read(output).ends_in_failure:
            return FAILED
        return NOTHING_RAN if read(output).none_ran else PASSED
    may_be_to_blame = bool(exit_code) and not call.masked
    if may_be_to_blame and is_alone:
        return FAILED
    reading = read(output)
    if reading.tests is not None and not is_alone:
        # The tests' verdict is theirs alone, and whatever else went wrong is not.
        if is_test or not check:
            return PASSED if reading.tests else FAILED
        return PASSED if reading.is_clean else UNKNOWN
    if may_be_to_blame and call is _suspect(working):
        return FAILED
    if may_be_to_blame and is_test:
        return UNKNOWN
    # Silence is a pass, as from a linter, unless the output went to a file.
    is_silent = reading.is_silent and exit_code == 0 and not call.writes
    return PASSED if is_silent else _by_output(reading, is_test, line, is_alone)


def _by_output(reading: Reading, is_test: bool, line: list[Call], is_alone: bool) -> str:
    if reading.broke or reading.tests is False or (reading.findings and not is_test):
        return FAILED
    if reading.tests or (reading.is_clean and not is_test):
        return PASSED
    filters = [call for call in line if call.piped]
    lacks_ending = any(call.name in _FILTERS for call in filters)
    # Without its ending, an error in a run of tests may be only what one of them logged.
    # Beside a build, it may be that of the program that was built.
    if reading.died and not reading.built and (not lacks_ending if is_test else is_alone):
        return FAILED
    if reading.none_ran and is_test:
        # Another package's tests may be in the part that was left out.
        is_cut = lacks_ending or any(reading.length >= _lines_kept(call) > 0 for call in filters)
        return UNKNOWN if is_cut else NOTHING_RAN
    return PASSED if reading.built else UNKNOWN


def _echoes_zero(call: Call, line: list[Call], output: str) -> bool:
    """Whether the line ends with the call and an `echo "exit: $?"`, which printed 0."""
    said = " ".join(line[-1].args) if line[-2:-1] == [call] and line[-1].name == "echo" else ""
    return "$?" in said and f"\n{output.rstrip()}".endswith("\n" + said.replace("$?", "0"))


def _lines_kept(call: Call) -> int:
    """How many lines a `tail` lets through; 0 for any other program."""
    digits = "".join(filter(str.isdecimal, "".join(call.args)))
    return int(digits[:9] or 10) if call.name == "tail" else 0


def read(output: str) -> Reading:
    # Reading needs `re`, which costs as much as the rest of a tool event.
    from .output import reading_of

    return reading_of(output)


def _mentions(output: str, *signs: str) -> bool:
    # A colour's code ends in "m", and stands right before the number that it paints.
    ending = f" {' '.join(output[-_ENDING:].lower().replace('m0', 'm 0').split())} "
    return any(sign in ending for sign in signs)


def _suspect(calls: list[Call]) -> Call:
    """Which call failed a line that shows no tests: the last, or the check that guards them."""
    last = calls[-1]
    tests, guard = check_of(last), check_of(last.after) if last.after in calls else None
    return guard.call if tests and tests.tests and guard and not guard.tests else last
