"""A session that dies in the middle of a turn."""

import json
import os
import subprocess
import sys

import pytest

from throughline.handoff import cut_short

pytestmark = pytest.mark.skipif(os.name == "nt", reason="Windows has only the rule of a day idle")

#: Stands in for a client: it runs each hook that it is sent, and lives until it is killed.
CLIENT = """
import json, subprocess, sys
for line in sys.stdin:
    command, data = json.loads(line)
    subprocess.run(["sh", "-c", command], input=data.encode(), capture_output=True)
    print(flush=True)
"""


@pytest.fixture
def working():
    """Start a client that is in the middle of a turn."""
    started = []

    def start(project, client="claude", then=()):
        env = project.env | {"CLAUDE_PROJECT_DIR": str(project.root)}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        child = subprocess.Popen([sys.executable, "-c", CLIENT], cwd=project.root, env=env, **pipes)
        started.append(child)
        session = project.session(client, "first")
        tool, given = session.edit_call("src/tax.py", "rate = 20", None)
        events = [
            session.payload("SessionStart", source="startup"),
            session.payload("UserPromptSubmit", prompt="Add VAT to the cart"),
            session.payload("PostToolUse", tool_name=tool, tool_input=given),
            *then,
        ]
        for event in events:
            event = {**session.payload(""), **event}
            command = project.launcher(client, event["hook_event_name"])
            print(json.dumps([command, json.dumps(event)]), file=child.stdin, flush=True)
            child.stdout.readline()
        return child

    yield start
    for child in started:
        kill(child)


def kill(child):
    child.kill()
    child.wait()


def brief(project, name, source="startup"):
    context = project.session("claude", name).start(source).context
    assert project.errors == ""
    return context


def test_the_next_session_is_told_once_and_only_when_the_client_is_gone(project, client, working):
    child = working(project, client)
    assert "Automatic" not in brief(project, "beside")
    kill(child)
    assert "Automatic" not in brief(project, "cleared", "clear")
    assert "Automatic" not in project.session(agent="child").start().context
    assert "Automatic" not in brief(project.worktree("other"), "elsewhere")
    note = brief(project, "next").partition("Automatic")[2]
    assert "Add VAT to the cart" in note and "src/tax.py" in note
    assert "Automatic" not in brief(project, "later")


@pytest.mark.parametrize(
    "then",
    [
        [{"hook_event_name": "Stop"}],
        [{"hook_event_name": "SessionEnd", "reason": "clear"}],
        [{"hook_event_name": "SessionEnd", "reason": "prompt_input_exit"}],
        [
            {"hook_event_name": "SessionStart", "source": "clear", "session_id": "second"},
            {"hook_event_name": "SessionEnd", "reason": "other"},
        ],
    ],
)
def test_a_turn_that_ended_or_was_cleared_leaves_no_note(project, working, then):
    kill(working(project, then=then))
    assert "Automatic" not in brief(project, "next")


def test_a_closed_terminal_counts_as_a_death(project, working):
    kill(working(project, then=[{"hook_event_name": "SessionEnd", "reason": "other"}]))
    assert "Add VAT to the cart" in brief(project, "next")


def test_with_the_transcript_off_only_the_files_are_named(make_project, working):
    project = make_project(transcript="off")
    kill(working(project))
    note = brief(project, "next")
    assert "src/tax.py" in note and "VAT" not in note


def test_a_forgotten_request_is_not_repeated(project, working):
    kill(working(project))
    project.run("forget", "--msg", 1)
    assert "VAT" not in brief(project, "next")


def test_a_session_of_another_machine_is_dead_only_after_a_day_idle(project, working):
    kill(working(project))
    path = project.memory / ".cache/sessions/first.state"
    for idle, told in ((3600, False), (24 * 3600, True)):
        state = json.loads(path.read_text().partition(" ")[2])
        state["process"][0] = "another machine"
        state["last_at"] -= idle
        path.write_text(f"{len(json.dumps(state))} {json.dumps(state)}")
        assert ("Automatic" in brief(project, f"after-{idle}")) is told


@pytest.mark.skipif(not os.path.exists("/bin/ps"), reason="needs ps")
def test_without_proc_a_process_is_looked_up_with_ps(project, working):
    child = working(project)
    process = cut_short._ask_ps(str(child.pid))
    assert "python" in process["name"].lower() and ":" in process["started"]
    assert process["parent"] == str(os.getpid())
    kill(child)
    assert cut_short._ask_ps(str(child.pid)) is None
