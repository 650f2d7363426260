"""The review at Stop of claims of being done."""

import pytest

from support.guard import attempt, shell
from throughline.proof.claims import ALL_TESTS_PASS, CHECKS_PASS, TESTS_PASS, claim


@pytest.fixture
def edited(project, session):
    project.write("tests/test_cart.py", "")
    session.prompt("Fix the checkout.")
    session.edit("src/cart.py", "total = 2\n")
    yield session
    assert project.errors == ""


def test_an_untested_claim_is_sent_back_once_in_a_turn(edited):
    block = edited.stop("Done, the total is fixed.").block
    assert "src/cart.py" in block and "run --" in block and "unverified" in block
    assert not edited.stop("Done.", active=True).raw and not edited.stop("Done.").raw
    edited.prompt("Is the checkout done?")
    assert not edited.stop("Yes, it is done.").raw


def test_stop_never_blocks_while_a_stop_hook_is_active(edited):
    assert not edited.stop("Done.", active=True).raw


PASSED, FAILED = "=== 32 passed in 0.4s ===", "=== 1 failed, 31 passed in 0.4s ==="
#: The commands that follow an edit, the last message, and what the agent is then told, if anything.
ENDINGS = [
    ([("pytest | tail", 0, PASSED)], "All tests pass.", ""),
    ([("pytest | grep -c x", 1, "0")], "All tests pass.", "leave out the pipe"),
    ([("pytest | head -3", 0, "collected 9 items")], "Done.", ""),
    ([("pytest", 0, "2 skipped in 1s")], "All tests pass.", "no test ran"),
    ([("go test ./... | tail", 0, "ok  shop 0.1s [no tests to run]")], "Done.", "no test ran"),
    ([("pytest | tail", 0, "ImportError while loading conftest")], "Done.", "`pytest` failed"),
    ([("pytest | tail", 0, FAILED)], "Done.", "`pytest` failed"),
    ([("pytest", 1, ""), ("ruff check", 0, "")], "Done.", "`pytest` failed"),
    ([("pytest", 0, ""), ("pytest", 1, "")], "Done.", "`pytest` failed"),
    ([("pytest", 1, FAILED)], "Done. The one failure is unrelated.", ""),
    ([("pytest", None, "")], "Done.", "is called done"),
    ([("./ci/go.sh", 0, PASSED)], "All tests pass.", ""),
    ([("cat old.log", 0, PASSED)], "Done.", "is called done"),
    ([("go build ./... | head", 0, "")], "Done, and the build passes.", ""),
    ([("mypy .", 0, "")], "The tests pass.", "are said to pass"),
    ([("npm run lint | tail", 0, "npm error code 1")], "Done.", "is called done"),
    ([("pytest", 0, ""), ("git stash; pytest; git stash pop", 0, FAILED)], "All tests pass.", ""),
    ([("pytest a.py", 1, ""), ("pytest a.py -k one", 0, "")], "All tests pass.", "`pytest a.py`"),
    ([("go vet && go test | tail", 1, "vet: no")], "Done.", "is called done"),
    ([("ruff check && pytest", 1, "Found 1 error.")], "Done.", "is called done"),
    ([("pytest", 127, ""), ("uv run pytest a.py", 0, "")], "All tests pass.", ""),
    ([("pytest", 127, "")], "Done.", "is called done"),
    ([("pytest", 1, FAILED)], "Done. The new test fails, as expected.", ""),
    ([("pytest", 1, ""), ("pytest a.py", 0, "")], "The new tests pass.", ""),
    ([("pytest a.py", 1, ""), ("make test", 0, "")], "All tests pass.", ""),
    ([("cargo test", 101, ""), ("npm test", 0, "")], "All tests pass.", "`cargo test` failed"),
    ([("pytest", 1, FAILED)], "Done. test_login fails, as there is no database here.", ""),
    ([("pytest", 1, FAILED)], "All tests pass except the one for login.", ""),
    ([("pytest", 1, FAILED)], "Fixed: test_login no longer fails.", "`pytest` failed"),
    ([("make", 2, "")], "Implemented. The build fails on a missing SDK.", ""),
]


def test_a_claim_is_held_to_the_checks_however_they_were_run(project):
    project.write("tests/test_cart.py", "")
    for number, (commands, message, told) in enumerate(ENDINGS):
        session = project.session(name=f"s{number}")
        session.edit("cart.py", f"total = {number}")
        for command in commands:
            session.after_shell(*command)
        block = session.stop(message).block
        assert told in block and bool(block) == bool(told), (commands, message)
    assert project.errors == ""


def test_a_failure_from_an_earlier_turn_is_raised_once(edited):
    attempt(edited, "pytest | tail", 0, FAILED)
    for told in (True, False):
        edited.prompt("Fix it.")
        edited.edit("src/cart.py", "total = 3\n")
        attempt(edited, "pytest tests/test_cart.py", 0)
        assert ("`pytest` failed" in edited.stop("All tests pass.").block) == told


def test_a_project_with_no_tests_is_not_asked_for_them(project):
    project.write("package.json", '{"scripts": {"test": "echo Error: no test specified"}}')
    session = project.session()
    session.edit("latest.js", "x")
    assert not session.stop("Done.").raw
    assert "are said to pass" in session.stop("Done, and the tests pass.").block
    session.prompt("Go on.")
    session.edit("src/lib.rs", "#[test]\nfn sums() {}")
    assert "is called done" in session.stop("Done.").block


def test_what_a_formatter_rewrites_needs_no_second_run(project, edited):
    attempt(edited, "pytest", 0)
    edited.before_shell("npx prettier --write .")
    project.write("src/cart.py", "total = 2  \n")
    edited.after_shell("npx prettier --write .")
    assert not edited.stop("All tests pass.").raw


def test_what_an_mcp_tool_wrote_needs_a_test(project, edited):
    attempt(edited, "pytest", 0)
    project.write("src/tax.py", "rate = 20\n")
    edited.send("PostToolUse", tool_name="mcp__files__write", tool_input={}, tool_response={})
    assert "src/tax.py" in edited.stop("Done.").block


def test_a_test_from_before_the_last_change_does_not_count(edited):
    attempt(edited, "pytest", 0)
    shell(edited, "sed -i s/2/3/ src/cart.py")
    assert edited.stop("Fixed.").block


@pytest.mark.parametrize(
    "check, counts",
    [
        ("python3 src/cart.py", True),
        ("grep -q total src/cart.py", True),
        ("python3 absent.py", False),
        ("'python3 absent.py | grep -v x || true'", False),
        ("true", False),
    ],
)
def test_run_knows_the_outcome_even_behind_a_pipe(edited, check, counts):
    shell(edited, f"python3 .agents/throughline run -- {check} | tail -1")
    assert bool(edited.stop("Done.").block) != counts


def test_a_scratch_file_that_is_gone_needs_no_test(edited):
    attempt(edited, "pytest", 0)
    edited.edit("probe.py", "print(1)")
    shell(edited, "rm probe.py")
    assert not edited.stop("Done.").raw


def test_what_a_program_puts_out_needs_no_test(edited):
    attempt(edited, "pytest", 0)
    shell(edited, "python3 src/cart.py > totals.csv; touch shop.db")
    assert not edited.stop("Done.").raw


def test_a_patch_that_failed_changed_no_code(project):
    session = project.session("codex")
    session.prompt("Go.")
    tool, given = session.edit_call("cart.py", "x", None)
    session.send("PostToolUse", tool_name=tool, tool_input=given, tool_response="Exit code: 1\n")
    assert not session.stop("Done.").raw


def test_a_background_test_counts_once_it_reports_a_pass(project):
    session = project.session()
    session.prompt("Go.")
    session.edit("cart.py", "x")
    attempt(session, "pytest", None, "")
    body = '<tool-use-id>call-2</tool-use-id><summary>"pytest" completed (exit code 0)</summary>'
    session.send("UserPromptSubmit", prompt=f"<task-notification>{body}</task-notification>")
    assert not session.stop("Done.").block


def test_code_that_a_command_wrote_needs_a_test_and_docs_do_not(project, session):
    project.write("tests/test_cart.py", "")
    session.prompt("Go.")
    session.edit("README.md", "Words.")
    shell(session, "echo more >> docs.md")
    assert not session.stop("Done.").raw
    shell(session, "echo 'x = 1' > cart.py")
    assert session.stop("Done.").block


@pytest.mark.parametrize("level", ["warn", "off"])
def test_the_review_follows_enforcement(project, level):
    session = project.session(env={"THROUGHLINE_ENFORCEMENT": level})
    session.prompt("Go.")
    session.edit("tests/a.test.js", "x")
    answer = session.stop("Done.")
    assert not answer.block and ("no test" in answer.notice) == (level == "warn")


CLAIMS = """
Done.
**Done!** The cart now sums its lines.
All done — anything else?
I've fixed the rounding in `cart.py`.
Fixed the bug.
✅ Done
Tests: 12 passed
Feature implemented and tested.
Done, let me know if you want more.
Implemented the discount and wired it in.
The feature is complete.
Implementation complete.
The bug has been fixed.
All 12 tests pass.
Tests are passing now. Want me to commit?
It works now.
The checkout now works.
Everything is working.
You're all set.
The change is ready to merge.
I added the helper, and the tests pass.
I fixed it so that it does not crash.
No more crashes, the bug is fixed.
Done. I did not touch the tests.
All tests pass, with no test failures.
The bug is fixed in cart.py.
I'm done with the refactor.
The build is green.
Done. Pending orders now show first.
Fixed the bug where the tests failed on Windows.
12 tests passed, 0 failed.
Done. No tests fail.
All tests pass. Please try it.
Fixed: the job was not running on Sundays.
Fixed: the nightly job did not run on Sundays.
Fixed. The signature was not verified on upload.
Done. It does not run twice any more.
All tests pass. No need to run anything else.
All tests pass. Nothing else to run.
All tests pass, no manual verification required.
All tests pass. Previously 3 failed.
Fixed. The migration was never run in staging.
Done. Users without a confirmed email cannot log in.
Fixed the crash when the server is unavailable.
Done. Orders that are in progress show a spinner.
Implemented the retry. Want me to commit?
"""
NOT_CLAIMS = """
Done. As requested, I skipped running the tests.
Done — tests were skipped as you asked.
Fixed. I only checked that it compiles.
Implemented the endpoint. Tests: 3 failed, 10 passed.
Done. I haven't been able to check it in a browser.
Done. pytest isn't installed here.
Done. The tests need a database that isn't available.
ok
I changed the total.
Is it done?
Should I mark this as fixed?
I fixed the first half. Which format do you want for the rest?
This is not done yet.
It isn't fixed.
The tests don't pass.
Not all tests pass.
Done, but not tested.
Implemented. I haven't run the tests.
Fixed it, though I couldn't verify it here.
Done. I did not get to run the tests.
The work is done but unverified.
Done; two tests still fail.
This should be fixed now.
I think it is working.
It is almost done.
Step 1 is done.
I fixed a typo, next I'll do the parser.
Implemented, 2 tests are failing.
Work in progress: the parser is done.
The tests passed before my change.
Once the tests pass, it is done.
Run pytest to confirm that the tests pass.
The tests pass if the database is up.
You wrote "it is done" in the ticket.
The log prints `all tests pass`.
> All tests pass.
I am working on the parser.
The width is fixed at 80 columns.
Fixed-width columns are next.
Here is how it works.
The test passes a list to the parser.
Validation is done by the server.
The promise is resolved with the user id.
Completed orders are now hidden.
Here's what I've done: edited a.py.
I finished reading the code and have two questions.
I'm working through the list.
Done. No tests exist for this.
The server is ready on port 3000.
Goal: all tests pass.
TODO: make the tests pass
- [ ] tests pass
The tests pass None as the id.
Only 3 of 5 tests pass.
3 tests passed, 2 failed.
Tests pass on main but fail here.
I verified that the file exists.
Implemented. Please run `pytest` to verify.
Done; this repo has no tests.
Done. I have no way to test this here.
Fixed, pending verification.
Done. 2 tests fail, as they do on main.
Done. I did not execute anything.
Done. Testing is left to you.
Done. You'll need to test this on a device.
The tests are running in the background; the work is done.
Fixed. I only checked it by reading the code.
Done. The tests were not run.
Done. The migration has not been run.
Done, without running the tests.
Done. Couldn't run it here.
Fixed the parser without running anything.
Fixed the crash when the list is empty but could not test it.
Fixed the crash when the list is empty (untested).
Done. I never ran the tests.
"""


def test_claims_are_told_from_questions_hedges_and_quotations():
    assert [text for text in CLAIMS.strip().split("\n") if not claim(text)] == []
    assert [text for text in NOT_CLAIMS.strip().split("\n") if claim(text)] == []


@pytest.mark.parametrize(
    "message, kind",
    [
        ("All 12 tests pass.", ALL_TESTS_PASS),
        ("Lint is clean and the full test suite is green.", ALL_TESTS_PASS),
        ("Tests are passing now.", ALL_TESTS_PASS),
        ("All 5 new tests pass.", TESTS_PASS),
        ("The test passes.", TESTS_PASS),
        ("The tests in the cart pass.", TESTS_PASS),
        ("The build is green.", CHECKS_PASS),
    ],
)
def test_a_claim_about_some_tests_is_none_about_all(message, kind):
    assert claim(message) == kind


def test_the_history_has_the_same_verdict_of_a_piped_failure(project, edited):
    attempt(edited, "pytest tests/checkout | tail", 0, FAILED)
    edited.stop("The checkout is still wrong.")
    kept = "".join(path.read_text("utf-8") for path in project.memory.glob("_raw/*.jsonl"))
    assert "| tail (failed)" in kept and "(ok)" not in kept
