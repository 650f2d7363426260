"""Reading what a test runner, a build or a linter printed."""

from __future__ import annotations

import functools
import re

#: Characters read at each end of a long output. A runner sums up at the end.
_HEAD, _TAIL = 2000, 8000
#: A longer line is a log or data, and no summary.
_LONGEST_LINE = 400
COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
#: What `grep -n`, a logger, a task runner or Compose puts before a line.
_LABEL = re.compile(r"^(\d+: ?|\[\S*\] |[^\s:]+:[^\s:]\S*(?<!\d): |\S+ \| )")

_TEST_FAILED = re.compile(
    r"(--- )?FAIL(:? |$)|FAILED \(|\(fail\) |rspec \./|Test [Rr]un (summary: )?Failed"
    r"|\u2716 failing tests:|Exception during run:|(?=.*(::| > ))(.* )?FAILED( |$)"
)
_TEST_PASSED = re.compile(
    r"(--- )?PASS(:? |$)|OK( \(|$)|Test Run Successful|ok \S+ (\(cached\)|\d\S*s)(?!.*\[no tests)"
)
#: The words of a summary's counts. RSpec and Maven count what ran, and then what failed.
_BAD = "fail failed failing failure failures error errors".split()
_GOOD = "pass passed passing example examples run succeeded".split()
_OTHER = """test tests suite suites file files result ok total completed skip skipped pending todo
ignored flaky xfailed xpassed deselected warning warnings assertions in occurred outside of summary
""".split()

#: Build tools, task runners and shells say only that something went wrong.
_BROKE = re.compile(
    r"BUILD FAIL(URE|ED)|Build FAILED|FAILURE: Build failed|Failed to execute goal |\[Help 1\] "
    r"|error: (could not compile|test failed|script \"|Recipe )|Error: No tests found"
    r"|npm (error|ERR!) |ELIFECYCLE |ERR_PNPM_|error Command failed|make: \*\*\* "
    r"|ERROR task failed|task: Failed to run task"
    r"|.*(: command not found|: No module named | during collection !| error [TC]S\d)"
)
_BUILT = re.compile(r"BUILD SUCCESS|Build succeeded|All checks passed!|Success: no issues|0 issues")
#: Errors of a compiler or a linter. ESLint passes with warnings, and Go has none.
_FINDING = re.compile(
    r"Found [1-9]\d* error(?!.* 0 remaining)|\u2716 .* problem(?!.*\(0 errors)|error\[E"
    r"|\S+:\d+: error:|\S+\.go:[\d:]+:( |$)"
)


class Reading:
    """What an output shows. Each is True for a pass, False for a failure and None for neither."""

    def __init__(self, output: str) -> None:
        if len(output) > _HEAD + _TAIL:
            # Whole lines only: "10 failed" must not be cut to "0 failed".
            head, tail = output[:_HEAD].rpartition("\n")[0], output[-_TAIL:].partition("\n")[2]
            output = f"{head}\n{tail}"
        whole = [line for line in COLOUR.sub("", output).splitlines() if len(line) <= _LONGEST_LINE]
        lines = [_LABEL.sub("", " ".join(line.split())) for line in whole]
        results = {at: each for at, each in enumerate(map(_of_tests, lines)) if each is not None}
        last = max(results, default=0)
        #: By a test runner's own lines. One failure outweighs the passes of other packages.
        self.tests = all(results.values()) if results else None
        #: By the last of those alone.
        self.ending = results.get(last)
        #: Whether a tool or the shell gave up. An error before a test summary is only noise.
        self.broke = any(map(_BROKE.match, lines[last:]))
        #: Whether a compiler or a linter found errors. Tests print such lines and still pass.
        self.findings = any(map(_FINDING.match, lines))
        #: Whether a build or a linter says that all is well.
        self.built = any(map(_BUILT.match, lines))


#: Each call of a line asks about the same output.
reading_of = functools.lru_cache(maxsize=2)(Reading)


def _of_tests(line: str) -> bool | None:
    if _TEST_FAILED.match(line):
        return False
    if _TEST_PASSED.match(line):
        return True
    counted = _counted(line.lower()) if re.search("(?i)pass|fail|error", line) else set()
    if counted.intersection(_BAD):
        return False
    return True if counted.intersection(_GOOD) else None


def _counted(line: str) -> set[str]:
    """What "1 failed, 2 passed in 3s" or "tests run: 3, failures: 0" counts at least one of."""
    counted = set()
    for at, clause in enumerate(re.split(r"[,;|(]", line)):
        if set(re.findall(r"(?<![\w.])[a-z_]\w*", clause)) <= {*_BAD, *_GOOD, *_OTHER}:
            counts = re.findall(r"(?<![\w.])(\d+) ([a-z]+)", clause)
            counts = counts or [pair[::-1] for pair in re.findall(r"([a-z]+):? (\d+)\W*$", clause)]
            counted |= {word for number, word in counts if number.strip("0")}
        elif at == 0:
            # A line that opens with any other word is a program's own log.
            break
    return counted
