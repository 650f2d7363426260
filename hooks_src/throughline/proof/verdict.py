"""Whether a command passed: by its exit code, or by what it printed where the line hides that."""

from __future__ import annotations

from ..shell.effects import Check, Effects, check_of, does_work, is_unknown

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..shell.programs import Call

    Outcome = tuple[Check, bool | None]

#: Characters read at each end of a long output. A runner sums up at the end.
_HEAD, _TAIL = 2000, 8000
#: Of a program that is not known to run tests, only this many at the end are looked at.
_ENDING = 1000
#: Of a longer shell line, only the last calls are weighed.
MOST_CALLS = 30
#: A longer line is a log or data, and no summary.
_LONGEST_LINE = 400

# Test runners: how their lines begin, and the words of their counts.

#: In order: go test, jest and vitest; unittest; bun; RSpec; dotnet; Node.js; mocha.
_TEST_FAILED = (
    *("FAIL ", "--- FAIL: "),
    *("FAIL: ", "FAILED ("),
    "(fail) ",
    "rspec ./",
    *("Test Run Failed.", "Test run summary: Failed!"),
    "✖ failing tests:",
    "Exception during run:",
)
_TEST_PASSED = ("PASS ", "--- PASS: ", "OK (", "Test Run Successful.")
_BAD = frozenset(("fail", "failed", "failing", "failure", "failures", "error", "errors"))
#: RSpec, Maven and unittest count what ran, and then what failed.
_GOOD = frozenset(("pass", "passed", "passing", "example", "examples", "run", "succeeded"))
_OTHER_COUNTED = """
test tests suite suites file files result ok total completed skip skipped pending todo ignored flaky
xfailed xpassed deselected warning warnings assertions in occurred outside of
summary
"""
_COUNTED = _BAD | _GOOD | frozenset(_OTHER_COUNTED.split())
_SEPARATORS = str.maketrans({**dict.fromkeys(";|(", ","), **dict.fromkeys("=.!)-#", " ")})

# Build tools, task runners and shells, which say only that something went wrong.

_BROKE_AT_START = (
    *("BUILD FAILURE", "Failed to execute goal ", "[Help 1] "),
    *("BUILD FAILED", "FAILURE: Build failed", "Build FAILED"),
    *("error: could not compile", "error: test failed"),
    "Error: No tests found",
    *(
        "npm error ",
        "npm ERR! ",
        "ELIFECYCLE ",
        "ERR_PNPM_",
        "error Command failed",
        'error: script "',
    ),
    *("make: *** ", "error: Recipe ", "ERROR task failed", "task: Failed to run task"),
)
_BROKE_ANYWHERE = (
    *(": command not found", ": No module named ", " during collection !"),
    *(" error TS", ": error CS"),
)
_BUILT = (
    *("BUILD SUCCESS", "Build succeeded."),
    *("All checks passed!", "Success: no issues found", "0 issues."),
)


class Reading:
    """What an output shows. Each is True for a pass, False for a failure and None for neither."""

    def __init__(self, output: str) -> None:
        if len(output) > _HEAD + _TAIL:
            # Whole lines only: "10 failed" must not be cut to "0 failed".
            head, tail = output[:_HEAD].rpartition("\n")[0], output[-_TAIL:].partition("\n")[2]
            output = f"{head}\n{tail}"
        whole = _without_colour(output).splitlines()
        lines = [_bare(line) for line in whole if 0 < len(line) <= _LONGEST_LINE]
        #: By a test runner's own lines.
        verdicts = [_of_tests(line) for line in lines]
        self.tests = _worst(set(verdicts))
        last = max((at for at, verdict in enumerate(verdicts) if verdict is not None), default=0)
        #: By the last of those alone.
        self.ending = verdicts[last] if verdicts else None
        #: By those of a build tool, a task runner or the shell. One before a summary is only noise.
        self.tools = _worst({_of_tools(line) for line in lines[last:]})
        self._lines = lines

    def has_findings(self) -> bool:
        """Whether a compiler or a linter found errors. Tests print such lines and still pass."""
        return any(map(_is_finding, self._lines))

    def is_clean(self) -> bool:
        """Whether a build or a linter, before or after the tests, says that it found nothing."""
        return any(line.startswith(_BUILT) for line in self._lines) and not self.has_findings()


#: The last reading, as each call of a line asks about the same output.
_readings: dict[str, Reading] = {}


def _read(output: str) -> Reading:
    if output not in _readings:
        _readings.clear()
        _readings[output] = Reading(output)
    return _readings[output]


def passed(call: Call, line: list[Call], exit_code: int | None, output: str) -> bool | None:
    """Whether one of a line's calls passed. None if neither the exit code nor the output shows."""
    check = check_of(call)
    others = [other for other in line[-MOST_CALLS:] if other is not call and does_work(other)]
    if exit_code == 0 and not call.masked:
        # A script may swallow the exit code. A failure that a pass follows was only retried.
        may_hide_one = check and check.tests and not others and "fail" in output[-_TAIL:].lower()
        return not (may_hide_one and _read(output).ending is False)
    if exit_code and not (call.masked or others):
        return False
    reading = _read(output)
    is_test = _is_test(call)
    if others and reading.tests is not None:
        # The tests' verdict is theirs alone, and whatever else went wrong is not.
        if is_test or check is None:
            return reading.tests
        return True if reading.is_clean() else None
    if exit_code and not call.masked:
        if call is _suspect([each for each in line if each is call or each in others]):
            return False
        if is_test:
            return None
    if check and not is_test and reading.has_findings():
        return False
    return _worst({reading.tests, reading.tools})


def outcomes(effects: Effects, exit_code: int | None, output: str) -> list[Outcome]:
    """Each check of a line, and whether it passed. Whatever prints a test summary ran tests."""
    checks = effects.checks[-MOST_CALLS:]
    if not any(check.tests for check in checks):
        unknown = [call for call in effects.calls if is_unknown(call)]
        if unknown and _read(output[-_ENDING:]).tests is not None:
            checks = [check for check in checks if check.call is not unknown[-1]]
            checks.append(Check(unknown[-1], [unknown[-1].name], tests=True))
    return [(check, passed(check.call, effects.calls, exit_code, output)) for check in checks]


def _is_test(call: Call) -> bool:
    check = check_of(call)
    return check is not None and check.tests


def _suspect(calls: list[Call]) -> Call:
    """Which call failed a line that shows no tests: the last, or the check that guards them."""
    last = calls[-1]
    guard = last.after
    if guard and guard in calls and _is_test(last) and check_of(guard) and not _is_test(guard):
        return guard
    return last


def _worst(verdicts: set[bool | None]) -> bool | None:
    """One failure outweighs any number of passes, as each package may have a summary."""
    if False in verdicts:
        return False
    return True if True in verdicts else None


def _without_colour(text: str) -> str:
    plain, *coloured = text.split("\x1b[")
    return plain + "".join(part.lstrip("0123456789;?")[1:] for part in coloured)


def _bare(line: str) -> str:
    """With single spaces, and no label such as `[INFO]`, `web:test:`, `app-1 |` or `grep -n`'s."""
    first, _, rest = " ".join(line.split()).partition(" ")
    number, colon, after = first.partition(":")
    if number.isdecimal() and colon:
        return f"{after} {rest}".strip()
    names_a_task = after.endswith(":") and "::" not in first and not _is_place(first)
    if names_a_task or (first[:1], first[-1:]) == ("[", "]"):
        return rest
    if rest.startswith("| "):
        return rest[2:]
    return f"{first} {rest}".strip()


def _of_tests(line: str) -> bool | None:
    if line == "FAIL" or line.startswith(_TEST_FAILED):
        return False
    if "FAILED" in line.split() and ("::" in line or " > " in line):
        # pytest, cargo and Gradle put the word beside the name of the test.
        return False
    if line in ("PASS", "OK") or line.startswith(_TEST_PASSED):
        return True
    if line.startswith("ok ") and line.count(" ") > 1:
        # go test names the package, and then its time.
        took = line.split()[2]
        if took == "(cached)" or (took[0].isdecimal() and took.endswith("s")):
            return None if "[no tests" in line else True
    return _of_counts(line)


def _of_counts(line: str) -> bool | None:
    """A summary such as "1 failed, 2 passed in 3s" or "Tests run: 3, Failures: 0"."""
    lowered = line.lower()
    if not ("pass" in lowered or "fail" in lowered or "error" in lowered):
        return None
    verdicts: set[bool | None] = set()
    for at, clause in enumerate(lowered.translate(_SEPARATORS).split(",")):
        words = [word for word in clause.replace(":", " ").split() if word.isascii()]
        if not all(word in _COUNTED or word[0].isdecimal() for word in words):
            # A line that opens with any other word is a program's own log.
            if at == 0:
                return None
            continue
        for word, count in _counts(words):
            if count.strip("0") and word in _BAD | _GOOD:
                verdicts.add(word in _GOOD)
    return _worst(verdicts)


def _counts(words: list[str]) -> list[tuple[str, str]]:
    """Each word with its number, which stands before it or, at a clause's end, after it."""
    pairs = list(zip(words, words[1:]))
    found = [(word, number) for number, word in pairs if number.isdecimal() and word.isalpha()]
    return found or [(word, number) for word, number in pairs[-1:] if number.isdecimal()]


def _of_tools(line: str) -> bool | None:
    if line.startswith(_BROKE_AT_START):
        return False
    if ": " in line and any(sign in line for sign in _BROKE_ANYWHERE):
        return False
    return True if line.startswith(_BUILT) else None


def _is_finding(line: str) -> bool:
    first, _, rest = line.partition(" ")
    if first == "Found":
        # ruff, mypy, tsc and Biome. After `--fix`, ruff also counts what it has mended.
        count, _, what = rest.partition(" ")
        return count != "0" and what.startswith("error") and " 0 remaining" not in what
    if first == "✖":
        # ESLint passes with warnings.
        return " problem" in rest and "(0 errors" not in rest
    if _is_place(first):
        # gcc, javac and mypy label their errors. Go has no warnings to tell them from.
        return rest.startswith("error:") or ".go:" in first
    # Rust numbers its errors.
    return first.startswith("error[E")


def _is_place(word: str) -> bool:
    """As in "cart.go:4:2:"."""
    return word.endswith(":") and word[:-1].rpartition(":")[2].isdecimal()
