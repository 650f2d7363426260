"""Reading a test runner's verdict where the line hides the exit code."""

import random

import pytest

from throughline.proof.verdict import FAILED, NOTHING_RAN, PASSED, UNKNOWN
from throughline.proof.verdict import verdict as verdict_of
from throughline.shell.programs import calls

#: How each runner ends when it passes, and when it fails.
RUNNERS = {
    "pytest": (
        "======== 2 passed, 1 xfailed, 3 warnings in 65.5s (0:01:05) ========",
        "==== 10 failed, 1 passed, 1 xfailed in 0.83s ====",
    ),
    "pytest -q": ("..x   [100%]\n2 passed in 0.35s", "ERROR test_a.py\n1 error in 0.25s"),
    "python -m unittest": (
        "Ran 3 tests in 0.001s\n\nOK (expected failures=1)",
        "Ran 3 tests in 0.002s\n\nFAILED (failures=1, expected failures=1)",
    ),
    "go test ./...": (
        "ok  \tshop/cart\t(cached)\n?   \tshop\t[no test files]\nok  \tshop/pay\t0.2s",
        "FAIL\tshop/cart [build failed]\nok  \tshop/pay\t0.2s",
    ),
    "cargo test": (
        "test result: ok. 2 passed; 0 failed; 0 ignored; 0 filtered out; finished in 0.00s",
        "test result: FAILED. 1 passed; 1 failed; 0 ignored; 0 filtered out; finished in 0.61s",
    ),
    "npx jest": (
        "Test Suites: 1 passed, 1 total\nTests:       2 passed, 2 total\nTime:        3.77 s",
        "Test Suites: 1 failed, 1 total\nTests:       0 total\nTime:        1.778 s",
    ),
    "npx vitest run": (
        " Test Files  1 passed (1)\n      Tests  2 passed (2)\n   Duration  1.82s",
        "      Tests  1 failed | 1 passed (2)\n   Duration  5.28s",
    ),
    "bun test": (" 12 pass\n 0 fail\n 26 expect() calls", " 12 pass\n 2 fail\n 26 expect() calls"),
    "npx mocha": ("  2 passing (25ms)", "  1 passing (34ms)\n  1 failing\n\n  1) a:\n   Error: no"),
    "npx playwright test": (
        "  1 flaky\n  2 passed (8.0s)",
        "  1 failed\n    p.spec.js:1:42 › a ───\n  1 passed (14.8s)",
    ),
    "node --test": ("# pass 2\n# fail 0", "# pass 1\n# fail 1"),
    "mvn test": (
        "[INFO] Tests run: 2, Failures: 0, Errors: 0, Skipped: 0\n[INFO] BUILD SUCCESS",
        "[ERROR] Tests run: 2, Failures: 0, Errors: 1, Skipped: 0",
    ),
    "./gradlew test": ("BUILD SUCCESSFUL in 9s", "2 tests completed, 1 failed"),
    "dotnet test": (
        "Passed!  - Failed:     0, Passed:     3, Skipped:     0, Total:     3, Duration: 5 ms",
        "Failed!  - Failed:     1, Passed:     2, Skipped:     0, Total:     3, Duration: 5 ms",
    ),
    "dotnet test --tl": (
        "Test summary: total: 3, failed: 0, succeeded: 3, skipped: 0, duration: 1.2s",
        "Test summary: total: 3, failed: 1, succeeded: 2, skipped: 0, duration: 1.2s",
    ),
    "npx ava": ("  1 test passed", "  1 test failed"),
    "swift test": (
        "Executed 2 tests, with 0 failures (0 unexpected)",
        "Executed 2 tests, with 1 failure (0 unexpected)",
    ),
    "rake test": (
        "2 runs, 2 assertions, 0 failures, 0 errors, 1 skips",
        "2 runs, 2 assertions, 1 failures, 0 errors, 0 skips",
    ),
    "swift test --parallel": (
        "Executed 0 tests, with 0 failures\n\u2714 Test run with 3 tests passed after 0.1 seconds.",
        "Executed 1 test, with 0 failures\n\u2718 Test run with 3 tests failed after 0.1 seconds.",
    ),
    "phpunit": ("OK (1 test, 1 assertion)", "FAILURES!\nTests: 1, Assertions: 1, Failures: 1."),
    "mix test": ("1 doctest, 2 tests, 0 failures", "1 doctest, 2 tests, 1 failure"),
    "bats t": ("1..1\nok 1 a", "1..1\nnot ok 1 a"),
    "rspec": ("2 examples, 0 failures, 1 pending", "2 examples, 1 failure"),
}
#: How runners end when no test ran: there were none, none matched, or all were skipped.
NONE_RAN = (
    "==== 2 skipped in 0.01s ====",
    "3 deselected in 0.01s",
    "Ran 0 tests in 0.000s\n\nOK",
    "Ran 2 tests in 0.000s\n\nOK (skipped=2)",
    "testing: warning: no tests to run\nPASS\nok  \tshop\t0.003s [no tests to run]",
    "=== RUN   TestA\n--- SKIP: TestA (0.00s)\nPASS\nok  \tshop\t0.003s",
    "?   \tshop\t[no test files]",
    "test result: ok. 0 passed; 0 failed; 1 ignored; 0 measured; 0 filtered out; finished in 0.00s",
    "# tests 0\n# suites 0\n# pass 0\n# fail 0",
    "ok 1 - a # SKIP\n1..1\n# tests 1\n# pass 0\n# fail 0\n# skipped 1",
    "PASS ./a.test.js\nTest Suites: 1 passed, 1 total\nTests:       1 todo, 1 total",
    "No tests found, exiting with code 0",
    " Test Files  1 skipped (1)\n      Tests  1 skipped (1)",
    "No test files found, exiting with code 0",
    "  0 passing (1ms)\n  1 pending",
    " 0 pass\n 1 skip\n 0 fail",
    "2 examples, 0 failures, 2 pending",
    "0 runs, 0 assertions, 0 failures, 0 errors, 0 skips",
    "OK, but incomplete, skipped, or risky tests!\nTests: 1, Assertions: 0, Skipped: 1.",
    "1..0",
    "There are no tests to run",
    "  INFO  No tests found.",
    "No test is available in shop.dll.",
    "DONE 0 tests in 0.1s",
    "00:01 +0 ~2: All tests skipped.",
    "\tshop\t\tcoverage: 0.0% of statements",
    "make: Nothing to be done for 'test'.",
    'None of the selected packages has a "test" script',
    "[INFO] Tests run: 2, Failures: 0, Errors: 0, Skipped: 2\n[INFO] BUILD SUCCESS",
    "[INFO] No tests to run.\n[INFO] BUILD SUCCESS",
    "> Task :test NO-SOURCE\n\nBUILD SUCCESSFUL in 1s",
)
#: How runners end when they never get as far as a test.
DIED = (
    "ImportError while loading conftest '/shop/conftest.py'.\nE   ImportError: no cart",
    "ERROR: usage: pytest [options]\npytest: error: unrecognized arguments: --fast",
    "no tests ran in 0.00s\nERROR: file or directory not found: a.py",
    "django.core.exceptions.ImproperlyConfigured: no key\nTraceback (most recent call last):",
    "    at readInitialOptions (/shop/node_modules/jest-config/index.js:1190:60)",
    "a_test.rb:1:in `require': cannot load such file -- cart (LoadError)",
    "PHP Fatal error:  Uncaught Error: Call to undefined function cart()",
    "error: unclosed table, expected `]`",
    "Fatal Python error: Segmentation fault",
)
#: What tests and the programs under them print along the way.
NOISE = (
    "[Queue] 3 failed attempts, giving up",
    "error: Database connection failed",
    "test_failed_login PASSED",
    "  ✓ reports 2 failures",
    "FAIL-001 is the record for this",
    "Found 2 errors.",
    "Imported 9 rows, 1 failed",
    "ok then",
    "FAILED to connect, trying again",
    "",
)


def verdict(line, output, exit_code=0):
    found = calls(line)
    return {PASSED: True, FAILED: False, UNKNOWN: None, NOTHING_RAN: NOTHING_RAN}[
        verdict_of(found[0], found, exit_code, output)
    ]


@pytest.mark.parametrize("command", RUNNERS)
def test_a_verdict_survives_noise_colour_labels_and_a_cut(command):
    chance = random.Random(command)
    for ending, expected in zip(RUNNERS[command], (True, False)):
        assert verdict(f"{command} | tail", ending) is expected
        for _ in range(30):
            noise = chance.choices(NOISE, k=chance.choice((3, 3, 3, 900)))
            label = chance.choice(("", "", "[test] ", "web:test: ", "app-1  | ", "12:"))
            lines = noise[chance.randrange(3) :] + ending.split("\n")
            lines = [line if line.startswith("[") else label + line for line in lines]
            painted = [line.replace(" ", " \x1b[1;32m", chance.randrange(3)) for line in lines]
            output = chance.choice(("\n", "\r\n")).join(painted)
            assert verdict(f"{command} 2>&1 | tail", output) is expected, output[-500:]


@pytest.mark.parametrize("ending", NONE_RAN)
def test_a_run_in_which_no_test_ran_is_no_pass_unless_another_package_had_some(ending):
    painted = ending.replace(" 0", " \x1b[32m0")
    for line in ("make test", "make test 2>&1 | tail -20"):
        assert verdict(line, ending) == verdict(line, painted) == NOTHING_RAN
        assert verdict(line, f"3 passed in 1s\n{ending}") is True


@pytest.mark.parametrize("ending", DIED)
def test_a_runner_that_dies_behind_a_pipe_has_failed(ending):
    assert verdict("make test 2>&1 | tail", ending) is False
    assert verdict("make test 2>&1 | tail", f"{ending}\n3 passed in 1s") is True


def test_no_part_of_a_run_with_no_test_reads_as_a_failure():
    chance = random.Random(2)
    for ending in NONE_RAN:
        assert verdict("make test | head", ending[: chance.randrange(len(ending))]) is not False


def test_a_pass_that_is_cut_anywhere_never_reads_as_a_failure():
    for command, (ending, _) in RUNNERS.items():
        for at in range(len(ending)):
            assert verdict(f"{command} | head", ending[:at]) is not False, ending[:at]


def test_any_text_is_read_without_an_error():
    chance = random.Random(1)
    endings = " ".join(text for pair in [*RUNNERS.values(), NONE_RAN, DIED] for text in pair)
    pieces = [*endings.split(), *"\n\n\r:,|([²٣\0\ud800", "\x1b[", "9" * 5000, "ok "]
    for _ in range(500):
        output = chance.choice(("", " ")).join(chance.choices(pieces, k=chance.randrange(12)))
        assert verdict("pytest | tail", output) in (True, False, None, NOTHING_RAN)


@pytest.mark.parametrize(
    "line, exit_code, output, expected",
    [
        ("pytest | head", 0, "\n".join(NOISE), None),
        ("pytest | tail", 0, "no tests ran in 0.01s", NOTHING_RAN),
        ("go test ./... | tail -1", 0, "?   \tshop\t[no test files]", None),
        ("./lint.sh | tail", 0, "", True),
        ("./lint.sh; echo exit $?", 0, "Looking at 3 files\nexit 0", True),
        ("./lint.sh | tail; echo exit $?", 0, "cart.py has a tab\nexit 0", None),
        ("./lint.sh; echo exit $?", 0, "exit 10", False),
        ("go build && ./shop nope", 1, "Error: unknown command", None),
        ("npm run lint | tail", 0, "\n> shop@1.0.0 lint\n> eslint .\n", True),
        ("./lint.sh | tail", 0, "cart.py has a tab on line 3", None),
        ("pytest > out.txt; true", 0, "", None),
        ("cargo test | head", 0, "    Finished `test` profile target(s) in 0.2s", None),
        ("pytest | tail", 0, "bash: pytest: command not found", False),
        ("pytest | grep FAILED", 1, "", None),
        ("pytest --cov", 1, "3 passed in 1s", False),
        ("pytest && ruff check", 1, "3 passed in 1s\nFound 2 errors.", True),
        ("pytest && ruff check", 1, "", None),
        ("./run_tests.sh", 0, "1 failed, 2 passed in 1s", False),
        ("./run_tests.sh", 0, "1 failed in 1s\nOnce more\n1 passed in 1s", True),
        ("mvn test | tail", 0, "Tests run: 2, Failures: 0\n[INFO] BUILD FAILURE", False),
        ("npx tsc | head", 0, "a.ts(1,2): error TS2304: Cannot find name", False),
        ("pytest | tail", 0, "sh: nvm: command not found\n3 passed in 1s", True),
        ("pytest -v | head", 0, "test_a.py::test_b FAILED   [ 50%]", False),
        ("./gradlew test | head", 0, "CartTest > sums() FAILED", False),
        ("mvn test | tail -1", 0, "[ERROR] [Help 1] http://example.com/MojoFailure", False),
        ("ruff check | tail; pytest", 0, "All checks passed!\n1 passed in 1s", True),
        ("ruff check && pytest", 1, "a.py:1:1: F401 unused import", False),
        ("ruff check | tail", 0, "Found 2 errors.", False),
        ("ruff check --fix | tail", 0, "Found 2 errors (2 fixed, 0 remaining).", None),
        ("mypy . | tail", 0, "Success: no issues found in 3 source files", True),
        ("npx eslint . | tail", 0, "✖ 3 problems (1 error, 2 warnings)", False),
        ("npx eslint . | tail", 0, "✖ 2 problems (0 errors, 2 warnings)", None),
        ("go build ./... | head", 0, "# shop\n./cart.go:4:2: undefined: total", False),
        ("go test -v | head", 0, "    cart_test.go:12: adding an item", None),
        ("cargo check | head", 0, "error[E0425]: cannot find value `x`", False),
        ("npx mocha | tail", 0, " Exception during run: Error: Cannot find module 'x'", False),
        ("npx playwright test | tail", 0, "Error: No tests found.", False),
        ("node --test | grep fail", 0, "✖ failing tests:", False),
        ("pytest -qq | tail -1", 0, "!!! Interrupted: 1 error during collection !!!", False),
        ("dotnet test | tail", 0, "Test run summary: Failed!\n  failed: 0\n  succeeded: 4", False),
        ("tox | tail", 0, "3 passed in 1s\n  evaluation failed :( (2 seconds)", False),
        ("jest | tail", 0, "Jest: coverage threshold not met\nTests: 2 passed, 2 total", False),
        ("make test", 0, "make[1]: Nothing to be done for 'all'.\nfine", True),
        ("make | head", 0, "cart.c:3:5: error: expected ';'", False),
        ("make | head", 0, "cart.c:3:5: warning: unused variable", None),
    ],
)
def test_the_exit_code_and_the_output_are_weighed_together(line, exit_code, output, expected):
    assert verdict(line, output, exit_code) is expected
