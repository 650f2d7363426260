"""One real client works and simply exits, or is killed, and the other starts knowing of it."""

import pytest

TASK, CLOSING = "Add VAT to the cart.", "VAT is in. Refunds still ignore it."
WRONG, RIGHT = "make tests", "make test"
PATCH = "*** Begin Patch\n*** Add File: tax.py\n+RATE = 20\n*** End Patch"


@pytest.fixture
def shop(project, find_tool):
    find_tool("make")
    project.write("Makefile", "test:\n\t@echo 1 passed\n")
    project.commit()
    return project


def write_tax(claude, project):
    return claude.ToolCall("Write", {"file_path": str(project.root / "tax.py"), "content": "x"})


def assert_tells_the_story(first_request):
    assert f'Asked: "{TASK}"' in first_request and "Refunds still ignore it." in first_request
    assert "Edited: tax.py" in first_request and f"`{RIGHT}` passed" in first_request
    assert f"`{WRONG}` failed" in first_request and f"`{RIGHT}` worked" in first_request
    assert "at work" not in first_request.partition("Earlier sessions")[2].partition("\n\n")[0]


def test_codex_starts_with_what_claude_left(shop, real_claude, real_codex):
    commands = [real_claude.ToolCall("Bash", {"command": line}) for line in (WRONG, RIGHT)]
    real_claude.run_session(shop.root, [TASK], [write_tax(real_claude, shop), *commands, CLOSING])
    run = real_codex.run_session(shop.root, ["Hello."], [real_codex.Say("Hi.")])
    assert_tells_the_story(run.requests[0].text("developer"))
    assert shop.errors == ""


def test_claude_starts_with_what_codex_left(shop, real_claude, real_codex):
    codex = real_codex
    replies = [codex.Patch(PATCH), codex.Shell(WRONG), codex.Shell(RIGHT), codex.Say(CLOSING)]
    codex.run_session(shop.root, [TASK], replies)
    assert_tells_the_story(real_claude.run_session(shop.root, ["Hello."], ["Hi."]).seen(0))
    assert shop.errors == ""


def test_a_killed_claude_leaves_its_request_and_files_to_codex(project, real_claude, real_codex):
    kill = real_claude.ToolCall("Bash", {"command": "kill -9 $PPID"})
    killed = real_claude.run_session(project.root, [TASK], [write_tax(real_claude, project), kill])
    assert killed.returncode == -9
    run = real_codex.run_session(project.root, ["Hello."], [real_codex.Say("Hi.")])
    note = run.requests[0].text("developer").partition("in the middle of a turn")[2]
    assert TASK in note and "tax.py" in note


def test_a_killed_codex_leaves_its_request_and_files_to_claude(project, real_claude, real_codex):
    codex = real_codex
    killed = codex.run_session(project.root, [TASK], [codex.Patch(PATCH), codex.Kill()])
    assert killed.runs[0].returncode == -9
    seen = real_claude.run_session(project.root, ["Hello."], ["Hi."]).seen(0)
    note = seen.partition("in the middle of a turn")[2]
    assert TASK in note and "tax.py" in note
