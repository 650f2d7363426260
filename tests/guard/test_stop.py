"""The review at Stop: what commands changed, and claims of being done."""

import shutil

import pytest

from support.guard import attempt, shell
from support.project import Project
from throughline.proof.done import ALL_TESTS_PASS, CHECKS_PASS, TESTS_PASS, claim
from throughline.shell.effects import Effects, covers
from throughline.shell.programs import calls


@pytest.fixture
def ruled(project):
    project.write("vendor/lib.js", "one\n")
    project.write("src/a.js", "let a\n")
    project.write(".gitignore", ".env\ndist/\n")
    project.decide("Frozen", *(f"--forbid-path={path}" for path in ("vendor/**", ".env", "dist/")))
    project.decide("No logs", "--forbid-text", "console.log", "--affects", "src/**")
    project.commit()
    yield project
    assert project.errors == ""


@pytest.mark.parametrize(
    "command, rule",
    [
        ("sed -i s/one/two/ vendor/lib.js", "DEC-001"),
        ("cd vendor && rm *.js", "DEC-001"),
        ("git mv vendor/lib.js lib.js", "DEC-001"),
        ("echo KEY=1 >> .env", "DEC-001"),
        ("python3 -c \"open('vendor/new.js', 'w')\"", "DEC-001"),
        ("echo two > vendor/lib.js && git commit -qam Work", "DEC-001"),
        ("echo 'console.log(a)' >> src/a.js", "DEC-002"),
        ("printf 'console.%s' log > src/b.js", "DEC-002"),
        ("ls src/* | xargs sed -i s/let/console.log/; git commit -qam Work", "DEC-002"),
    ],
)
def test_what_a_command_changed_is_caught_once(ruled, session, command, rule):
    session.prompt("Go.")
    shell(session, command)
    assert rule in session.stop().block
    again = session.stop(active=True)
    assert not again.block and rule in again.notice
    session.prompt("Leave it.")
    shell(session, "python3 -c pass")
    assert not session.stop().raw


@pytest.mark.parametrize(
    "command",
    [
        "sed -i s/absent/x/ vendor/lib.js",
        "sed -i s/one/two/ vendor/lib.js; git checkout vendor",
        "cp vendor/lib.js copy.js",
        "mkdir vendor/__pycache__; python3 -c \"open('vendor/__pycache__/a.pyc', 'w')\"",
        "python3 -c \"import os; os.mkdir('dist'); open('dist/out.js', 'w')\"",
        "echo 'console.log(a)' > tool.js",
    ],
)
def test_a_harmless_command_passes(ruled, command):
    session = ruled.session()
    session.prompt("Go.")
    shell(session, command)
    assert not session.stop().raw


@pytest.mark.parametrize("command", ["", "ls vendor", "python3 -c pass"])
def test_the_users_own_change_is_shown_and_never_blocks(ruled, session, command):
    session.prompt("Go.")
    if command:
        shell(session, command)
    ruled.write("vendor/lib.js", "mine\n")
    answer = session.stop("All done.")
    assert not answer.block and "vendor/lib.js" in answer.notice


@pytest.mark.parametrize("command", ["sleep 0", "cat vendor/lib.js", "pytest --version; pytest x"])
def test_a_save_during_a_command_that_writes_nothing_is_not_the_agents(ruled, command):
    session = ruled.session()
    session.prompt("Go.")
    shell(session, command, meanwhile=lambda: ruled.write("vendor/lib.js", "mine\n"))
    assert not session.stop().block


def test_another_sessions_change_is_not_blamed_on_this_one(ruled, session):
    other = ruled.session(name="s2", env={"THROUGHLINE_ENFORCEMENT": "warn"})
    session.prompt("Go.")
    shell(session, "python3 -c pass", meanwhile=lambda: other.edit("vendor/lib.js", "theirs"))
    assert not session.stop().block


@pytest.mark.parametrize("command", ["git pull -q ../scratch1/other main", "sh sync.sh"])
def test_a_pull_is_not_blamed(ruled, session, command):
    ruled.write("sync.sh", "git pull -q ../scratch1/other main")
    other = ruled.clone("other")
    other.write("vendor/lib.js", "two\n")
    other.commit()
    session.prompt("Go.")
    shell(session, command)
    shell(session, "git commit -q --allow-empty -m Work")
    assert ruled.read("vendor/lib.js") == "two\n" and not session.stop("Done.").block


@pytest.mark.parametrize(
    "command",
    [
        "git stash -q && git stash pop -q",
        "chmod -R u+w .",
        "sed -i s/let/const/ src/a.js",
        "ls src/* | xargs sed -i s/let/const/",
        "sed -i '2{/console.log/d}' src/a.js",
        "mv src/a.js src/b.js",
    ],
)
def test_what_was_uncommitted_before_the_turn_is_not_blamed(ruled, command):
    ruled.write("vendor/lib.js", "mine\n")
    ruled.append("src/a.js", "console.log(1)\nconsole.log(2)\n")
    session = ruled.session()
    session.prompt("Go.")
    shell(session, command)
    assert not session.stop().block


@pytest.mark.parametrize("in_git", [True, False])
def test_a_project_in_a_subfolder_or_without_git_is_covered(ruled, tmp_path, in_git):
    root = shutil.copytree(ruled.root, tmp_path / "mono/app", ignore=shutil.ignore_patterns(".git"))
    project = Project(root, ruled.scratch)
    if in_git:
        project.git("init", "-q", "..")
        project.commit()
    session = project.session()
    session.prompt("Go.")
    shell(session, "sed -i s/one/two/ vendor/lib.js")
    assert "changing vendor/lib.js" in session.stop().block and project.errors == ""
    assert ("DEC-001" in project.run("check", "--diff", "HEAD", code=1).stdout) == in_git


def test_a_rule_holds_only_for_commands_after_it_was_recorded(ruled, session):
    session.prompt("Drop a.js, and leave src alone from now on.")
    shell(session, "rm src/a.js")
    shell(session, "python3 .agents/throughline add decision Src --why x --forbid-path 'src/**'")
    assert not session.stop().raw
    session.prompt("Leave lib alone too.")
    shell(session, "python3 .agents/throughline add decision Lib --why x --forbid-path lib.py")
    shell(session, "touch lib.py")
    assert "DEC-004" in session.stop().block


def test_a_lifted_rule_is_not_raised_at_stop(ruled, session):
    session.prompt("Go.")
    ruled.run("allow", "DEC-001", "--why", "agreed", session="s1")
    shell(session, "rm vendor/lib.js")
    assert not session.stop().raw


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
    ([("pytest | grep -c x", 1, "0")], "All tests pass.", ""),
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


def test_what_an_mcp_tool_wrote_is_the_agents(ruled):
    session = ruled.session()
    session.prompt("Go.")
    ruled.write("vendor/lib.js", "two\n")
    session.send("PostToolUse", tool_name="mcp__files__write", tool_input={}, tool_response={})
    assert "DEC-001" in session.stop("Done.").block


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
def test_the_review_follows_enforcement(ruled, level):
    ruled.write("tests/a.test.js", "")
    session = ruled.session(env={"THROUGHLINE_ENFORCEMENT": level})
    session.prompt("Go.")
    shell(session, "echo x > vendor/lib.js")
    answer = session.stop("Done.")
    assert not answer.block
    assert ("DEC-001" in answer.notice) == ("no test" in answer.notice) == (level == "warn")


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


TESTS = """
python -m coverage run -m pytest
python -W error -m pytest
./gradlew :app:testDebugUnitTest
forge test
python3 -m pytest -q || exit 1
python3 -m pytest -q 2>&1
cd web && CI=1 npm test && echo ok
pnpm --filter api run test:unit
uv run --frozen pytest > out.txt
uv run --with httpx python -m pytest
conda run -n shop pytest
coverage run -m pytest
npm run e2e
python -m unittest discover
python3 tests/check.py
npx vitest run
go test ./...
cargo test
make check
./gradlew test
bash scripts/run_tests.sh
node --test
timeout 60 .venv/bin/pytest
docker compose exec app pytest
set -o pipefail; pytest | tail
(cd api; pytest)
pytest 2>&1 | tail -20
rtk pytest
rtk test bun run test
mise run test:ci
mise exec -- go test ./...
just lint test
mvn -q package
./gradlew build
bundle exec rspec
doppler run -- npx nyc mocha
dotnet test
npx playwright test
docker run --rm -v .:/app image pytest
"""
OTHER_CHECKS = """
npm run build
pnpm typecheck
bun run lint src/a.test.ts
npx tsc --noEmit
uv run ruff check tests/
python -m mypy tests
go vet ./test/...
go test -c ./cart
cargo clippy
golangci-lint run
mvn package -DskipTests
./gradlew build -x test
make -j 4
npx prettier --check .
./build.sh
"""
NO_CHECKS = """
pytest --collect-only
pip install pytest
uv add pytest
uv run app.py
npm install test
npm ci
npm run dev
npx prettier --write a.test.ts
ruff format .
mise run fmt
rtk git add a.test.ts
/tmp/shop-test help-me
test -f a.py
cat tests/test_a.py
mkdir tests
git commit -m test
python3 -c "print('test')"
"""


def checks(line):
    return Effects(calls(line), "/").checks


@pytest.mark.parametrize("lines, kind", [(TESTS, [True]), (OTHER_CHECKS, [False]), (NO_CHECKS, [])])
def test_tests_are_told_from_other_checks_and_other_commands(lines, kind):
    found = {line: [check.tests for check in checks(line)] for line in lines.strip().split("\n")}
    assert [line for line in found if found[line] != kind] == []


@pytest.mark.parametrize(
    "passed, failed, is_mended",
    [
        ("python -m pytest -x --tb short", "pytest a.py", True),
        ("pytest tests/", "pytest", True),
        ("pytest tests/cart", "pytest tests/cart/test_a.py::test_b", True),
        ("go test -run New ./cart", "go test -run Old ./cart/", True),
        ("go test ./...", "go test -v ./cart/...", True),
        ("go test -run Sum ./cart", "go test -run SumOfNone", True),
        ("pytest a.py::test_b", "pytest a.py", False),
        ("pytest b.py", "pytest a.py", False),
        ("go test ./cart", "go test ./...", False),
        ("npm test -- cart", "npm test", False),
        ("cargo test sums", "cargo test", False),
        ("mvn test -Dtest=CartTest", "mvn test", False),
        ("mvn -Dtest=CartTest test", "mvn test", False),
        ("pnpm --filter web test", "pnpm test", False),
        ("cargo test -p cart", "cargo test", False),
        ("go test -p 1 ./...", "go test ./...", True),
        ("npx vitest run", "npm test", True),
    ],
)
def test_a_narrower_run_does_not_mend_a_wider_one(passed, failed, is_mended):
    assert covers(checks(passed)[0].scope, checks(failed)[0].scope) == is_mended
