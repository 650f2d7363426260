"""Reading what a test runner, a build or a linter printed, by the signs that they share."""

from __future__ import annotations

import functools
import re
from collections import Counter

#: Characters read at each end of a long output. A runner sums up at the end.
_HEAD, _TAIL = 2000, 8000
#: A longer line is a log or data, and no summary.
_LONGEST_LINE = 400
COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
#: What `grep -n`, a logger, a task runner or Compose puts before a line.
_LABEL = re.compile(r"^(\d+: ?|\[\S*\] |[^\s:]+:[^\s:]\S*(?<!\d): |\S+ \| )")

#: What a line says of tests. "No failure" is a pass unless another line says that none ran.
_FAILED, _PASSED, _NO_FAILURE, _NONE_RAN = "failed", "passed", "no failure", "none ran"
_SIGNS = {
    _FAILED: r"(--- )?FAIL(:? |$|URES!)|FAILED \(|\(fail\) |not ok \d|rspec \./"
    r"|\W*Test run with .* failed"
    r"|Test [Rr]un (summary: )?Failed|\u2716 failing tests:|(?=.*(::| > ))(.* )?FAILED( |$)"
    r"|\[ FAILED \]|Jest: .* threshold|!+ KeyboardInterrupt",
    _NONE_RAN: r"(?i:\W*(info |warn |there are )?no (\w+ )?(tests?|specs|examples) (\w+ )?"
    r"(ran|found|executed|match|to run|defined|available|yet))|\W*(All|DONE|Test run with) 0 tests"
    r"|No projects matched the filters|None of the selected packages|WARNING No tasks were executed"
    r"|make: (Nothing to be done for .test|.test. is up to date)|\S+ coverage: 0\.0% of"
    r"|.*(\[|warning: )no test|--- SKIP|1\.\.0$|ok \d.* # (?i:skip)"
    r"|Tests are skipped|.*[tT]est NO-SOURCE|.* \+0 .*: All tests skipped",
    _PASSED: r"\W*Test run with [1-9].* passed"
    r"|--- PASS|OK \([1-9]|ok \S+ \(cached\)|100% tests passed|\[ PASSED \] [1-9]"
    r"|[\d:]+ \+[1-9].*: All tests passed",
    _NO_FAILURE: r"(PASS|OK)$|OK \(expected|OK, but |PASS |ok \d+ |Test Run Successful"
    r"|(?i:\W*all (\d+ )?tests passed)",
}
#: What the words of a summary count. Files and suites "pass" when all their tests are skipped.
_COUNTED = {
    "bad": "fail failed failing failure failures error errors cancelled",
    "good": "pass passed passing succeeded",
    "all": "test tests example examples spec specs run runs total doctest doctests",
    "idle": "skip skips skipped pending todo ignored deselected excluded",
    "": "suite suites file files result ok completed flaky xfailed xpassed warning warnings in "
    "assertions occurred outside of summary executed with and seconds expected subtests",
}
_KIND_OF = {word: kind for kind, words in _COUNTED.items() for word in words.split()}

#: Build tools, task runners and shells say only that something went wrong.
_BROKE = re.compile(
    r"BUILD FAIL(URE|ED)|Build FAILED|FAILURE: Build failed|Failed to execute goal |\[Help 1\] "
    r"|error: (could not compile|(doc)?test failed|script \"|Recipe )|Error: No tests found"
    r"|npm (error|ERR!) |ELIFECYCLE |ERR_PNPM_|error Command failed|make\S*: \*\*\* "
    r"|(?i:\W*exit\D{0,8}[1-9]\d*\W*$)|ERROR task failed|task: Failed to run task"
    r"|Exception during run:|evaluation failed :\(|nox > .* failed|ERROR run failed"
    r"|.*(: (command )?not found$|: No module named | during collection !| error [TC]S\d)"
)
#: How any program dies. A test may log such a line and pass, so they count where nothing else does.
_DIED = re.compile(
    r"Traceback \(|panic: |Killed|Segmentation fault|at .*:\d+:\d+\)?$|(?i:failed to) "
    r"|\W*Unrecognized "
    r"|(\S+: )?(?i:(php )?(fatal )?error|fatal)\b[:\[ ]"
    r"|(E )?[\w.]*[a-z](Error|Exception)\b(:| \[| while |$)|.* \(\w+Error\)$"
)
_CLEAN = re.compile(
    r"BUILD SUCCESS|Build succeeded|Finished .*target|Success\b|Checked \d+ files?.*[Ff]ixe"
    r"|(?i:\W*(all .*(passed|clean|code style)\W*$|\d+ files? (already|left un)"
    r"|(found )?(0|no) (issues|errors|problems)))"
)
#: What a task runner, or an `echo` of the exit code, prints round any command.
_ECHO = re.compile(r"$|[>$] |(Finished|Done) in |yarn run |(?i:\W*(\w+\W)?exit\D{0,8}0\W*$)")
#: Errors of a compiler or a linter. ESLint passes with warnings, and Go has none.
_FINDING = re.compile(
    r"Found [1-9]\d* error(?!.* 0 remaining)|\u2716 .* problem(?!.*\(0 errors)|error\[E"
    r"|\S+:\d+: (error:|[A-Z]+\d+ )|\S+\.go:[\d:]+:( |$)"
)


class Reading:
    """What an output shows."""

    def __init__(self, output: str) -> None:
        is_cut = len(output) > _HEAD + _TAIL or bool(re.search("truncated|\u2026", output))
        if len(output) > _HEAD + _TAIL:
            # Whole lines only: "10 failed" must not be cut to "0 failed".
            head, tail = output[:_HEAD].rpartition("\n")[0], output[-_TAIL:].partition("\n")[2]
            output = f"{head}\n{tail}"
        whole = [line for line in COLOUR.sub("", output).splitlines() if len(line) <= _LONGEST_LINE]
        text = "\n".join(_LABEL.sub("", f"{' '.join(line.split())} ").strip() for line in whole)
        # unittest sums up in two lines, and Go says "ok" of a package whose tests did not run.
        text = re.sub(r"Ran (\d+ tests?) in .*\n+OK", r"\1, 0 failed", text)
        # Of Bun's summary, `tail -3` leaves only this.
        text = re.sub(r"(?m)^0 fail\n\d+ expect.*", "OK", text)
        lines = re.sub(r"(no tests to run|--- SKIP.*)\nPASS\nok .*", r"\1", text).split("\n")
        signs = {at: sign for at, sign in enumerate(map(_sign, lines)) if sign}
        found, last = set(signs.values()), max(signs, default=0)
        #: No test ran, in any package of the run.
        self.none_ran = _NONE_RAN in found and found.isdisjoint((_PASSED, _FAILED))
        #: Whether tests passed; None if it does not show. One failure outweighs any passes.
        self.tests = None if self.none_ran or not found else _FAILED not in found
        # Go and Cargo report each package by itself, so one with tests may have been cut out.
        self.none_ran &= not (is_cut and re.search(r"\[no test|test result:", text))
        self.ends_in_failure = signs.get(last) == _FAILED
        #: Whether a tool or the shell gave up. An error before a test summary is only noise.
        self.broke = any(map(_BROKE.match, lines[last:]))
        self.died = self.tests is None and any(map(_DIED.match, lines))
        #: Whether a compiler or a linter found errors. Tests print such lines and still pass.
        self.findings = any(map(_FINDING.match, lines))
        #: Whether a build or a linter says that all is well.
        self.is_clean = any(map(_CLEAN.match, lines)) and not (self.findings or self.died)
        #: Gradle says no more than this of tests that pass.
        self.built = any(line.startswith("BUILD SUCCESS") for line in lines)
        self.length = len(whole)
        #: The command itself printed nothing.
        self.is_silent = all(map(_ECHO.match, lines)) and len(whole) == len(output.splitlines())
        #: The lines of counts, which hold nothing that the program under test printed.
        self.summary = [lines[at] for at in signs if _is_only_counts(lines[at])]


#: Each call of a line asks about the same output.
reading_of = functools.lru_cache(maxsize=2)(Reading)


def _sign(line: str) -> str:
    if sign := next((sign for sign, pattern in _SIGNS.items() if re.match(pattern, line)), ""):
        return sign
    counts = _counts(line.lower())
    ran = counts["good"] if "good" in counts else counts["all"] - counts["idle"]
    if counts["bad"]:
        return _FAILED
    if re.match(r"ok \S+ \d\S*s", line):
        # Go names a package, and then its time.
        return _PASSED
    if ran > 0 and counts.keys() & {"good", "bad"}:
        return _NO_FAILURE if re.match("Test (Suites|Files)", line) else _PASSED
    return _NONE_RAN if ran <= 0 and (counts["idle"] or counts.keys() & {"good", "all"}) else ""


def _counts(line: str) -> Counter[str]:
    """By kind, what "1 failed, 2 passed in 3s" or "tests run: 3, failures: 0" counts."""
    counts: Counter[str] = Counter()
    for at, clause in enumerate(re.split(r"[,;|(]", line)):
        if _is_only_counts(clause):
            pairs = re.findall(
                r"(?<![\w.])(\d{1,9}) (?:tests? (?=pass|fail|skip))?([a-z]+)", clause
            )
            after = re.findall(r"(?<!expected )\b([a-z]+)[:= ]+(\d{1,9})\W*$", clause)
            for number, word in pairs or [pair[::-1] for pair in after]:
                counts[_KIND_OF.get(word, "")] += int(number)
        elif at == 0:
            # A line that opens with any other word is a program's own log.
            break
    return counts


def _is_only_counts(text: str) -> bool:
    return _KIND_OF.keys() >= set(re.findall(r"(?<![\w.])[a-z_]\w*", text.lower()))
