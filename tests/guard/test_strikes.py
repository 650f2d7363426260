import pytest

from support.guard import attempt
from throughline.proof.strikes import signature


def strike_out(session, command="pytest -q", **outcome):
    return [attempt(session, command, **outcome).context for _ in range(3)]


def test_the_third_failure_warns_and_a_fourth_try_is_denied(project, session):
    session.prompt("Fix the total.")
    first, second, third = strike_out(session)
    assert not first and not second and "Stop and diagnose" in third
    attempt(session, "cat src/cart.py | head; git status", code=0)
    assert "three strikes" in session.before_shell("pytest  -q").denial
    assert not session.before_shell("pytest -q -x").denial
    assert not project.session(session.client, "s2").before_shell("pytest -q").denial
    assert project.errors == ""


def test_a_failure_that_only_the_output_shows_is_a_strike(session):
    assert "diagnose" in strike_out(session, "pytest | tail", code=0, output="1 failed in 2s")[2]
    assert session.before_shell("pytest | tail").denial


@pytest.mark.parametrize("by_session", [True, False])
def test_an_edit_by_another_session_or_by_the_user_allows_a_retry(project, by_session):
    project.write(".gitignore", ".env\n")
    session = project.session()
    strike_out(session)
    assert session.before_shell("pytest -q").denial
    if by_session:
        project.session(name="s2").edit(".env", "DB=test")
    else:
        project.write("src/cart.py", "total = 4")
    assert not session.before_shell("pytest -q").denial


def test_the_third_strike_cites_the_matching_failure(project, session):
    project.run("add", "failure", "Port taken", "--symptom", "address already in use")
    project.run("add", "failure", "Off by one", "--symptom", "total is 3", "--cause", "rounding")
    third = strike_out(session)[2]
    assert "FAIL-002" in third and "rounding" in third and "FAIL-001" not in third


@pytest.mark.parametrize(
    "change",
    [
        lambda session: session.edit("src/cart.py", "x"),
        lambda session: session.prompt("Try once more."),
        lambda session: session.project.run("add", "failure", "Total", "--symptom", "3"),
        lambda session: attempt(session, "docker compose up -d db", code=0),
        lambda session: attempt(session, "./serve &", code=None),
        lambda session: attempt(session, "echo X=1 >> .env", code=0),
        lambda session: attempt(session, "sleep 5", code=0),
        lambda session: attempt(session, "export DB=test", code=0),
    ],
    ids=["edit", "message", "failure", "service", "background", "redirect", "wait", "export"],
)
def test_a_change_allows_one_more_try(session, change):
    strike_out(session)
    change(session)
    assert "4 times" in attempt(session, "pytest -q").context
    assert session.before_shell("pytest -q").denial


@pytest.mark.parametrize(
    "command, code, output",
    [
        ("curl -sf localhost:3000/health", 7, "Connection refused"),
        ("sleep 2 && ./ready.sh", 1, "not yet"),
        ("gh pr checks 12", 8, "pending"),
        ("kill -0 123", 1, "No such process"),
        ("npx wait-on tcp:3000", 1, "Timed out"),
        ("grep -r TODO src", 1, ""),
        ("cd src && git grep TODO && echo found", 1, ""),
        ("pytest -q", None, ""),
        ("cat test.log", 0, "1 failed"),
    ],
)
def test_polling_no_match_and_unknown_outcomes_are_not_strikes(session, command, code, output):
    assert strike_out(session, command, code=code, output=output) == [""] * 3
    assert not session.before_shell(command).denial


def test_a_pass_or_another_failure_starts_the_count_again(session):
    outcomes = [(1, "2 failed"), (1, "2 failed"), (0, "ok"), (1, "2 failed"), (1, "2 failed")]
    for code, output in [*outcomes, (1, "1 failed"), (1, "1 failed"), (None, "")]:
        assert not attempt(session, "pytest", code, output).raw
    assert "diagnose" in attempt(session, "pytest", 1, "1 failed").context


def test_strikes_follow_enforcement(project):
    warn = project.session(name="a", env={"THROUGHLINE_ENFORCEMENT": "warn"})
    assert "diagnose" in strike_out(warn)[2]
    answer = warn.before_shell("pytest -q")
    assert not answer.denial and "three strikes" in answer.context
    off = project.session(name="b", env={"THROUGHLINE_ENFORCEMENT": "off"})
    assert strike_out(off) == [""] * 3 and not off.before_shell("pytest -q").raw


@pytest.mark.parametrize(
    "one, other",
    [
        ("=== 1 failed in 0.12s ===", "== 1 failed in 10.5s =="),
        ("Time: 1.2 s, took 31ms (0m1.5s)", "Time: 3 s, took 7ms (1m0.2s)"),
        ("<Cart object at 0x7f3a2c>", "<Cart object at 0x10ffee>"),
        ("no /tmp/pytest-of-a/pytest-3/x", "no /tmp/pytest-of-a/pytest-41/x"),
        (r"C:\Users\a\Temp\abc\x", r"C:\Users\a\Temp\xyz\x"),
        ("2026-01-02T10:00:01Z pid=41 down", "2026-01-02T10:07:55Z pid=977 down"),
        ("[9:05:01] 127.0.0.1:50123", "[10:15:31] 127.0.0.1:4099"),
        ("id 3f2a9c1e-aaaa-4bbb-8ccc-0123456789ab", "id 77e0b1d2-1234-4abc-9def-ba9876543210"),
        ("thread 'main' (1234) panicked", "thread 'main' (99) panicked"),
        ("goroutine 17 [running]:", "goroutine 6 [running]:"),
        ("Total time: 01:12 min, Cart@1b6d358", "Total time: 02:03 min, Cart@74a1448"),
    ],
)
def test_one_failure_is_recognised_despite_its_noise(one, other):
    assert signature(one) == signature(other)


@pytest.mark.parametrize(
    "one, other",
    [
        ("assert 3 == 4", "assert 5 == 4"),
        ("assert 0.5 == 1", "assert 0.7 == 1"),
        ("2 failed in 1s", "1 failed in 1s"),
        ("FAILED test_a", "FAILED test_b"),
        ("KeyError: 'a'", "KeyError: 'b'"),
        ("a.py:10:1: error", "a.py:20:1: error"),
        ("shape 3x4", "shape 3x5"),
    ],
)
def test_different_failures_stay_apart(one, other):
    assert signature(one) != signature(other)


def test_an_mcp_tool_may_have_mended_it(project):
    session = project.session()
    strike_out(session)
    session.send("PostToolUse", tool_name="mcp__db__migrate", tool_input={}, tool_response={})
    assert not session.before_shell("pytest -q").denial


@pytest.mark.parametrize("mend", ["python3 .agents/throughline check --fix", "sort -o a.txt a.txt"])
def test_a_look_that_writes_may_have_mended_it(session, mend):
    strike_out(session)
    attempt(session, mend, 0, "")
    assert not session.before_shell("pytest -q").denial
