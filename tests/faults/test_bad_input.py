"""Whatever arrives and whatever state the cache is in, a hook exits 0 and the session goes on."""

import json
import os

import pytest

from support.project import Answer
from throughline.base import files

CAP = "ulimit -v 300000; "


@pytest.mark.parametrize(
    "data",
    [b"", b"{", b"[]", b"null", b"\xff\xfe", b'{"hook_event_name": 7}', b"[" * 200_000],
    ids=lambda data: repr(data[:9]),
)
def test_a_malformed_payload_is_met_with_silence(project, client, data):
    done = project.fire(client, project.launcher(client, "PreToolUse"), data)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


@pytest.mark.parametrize("megabytes, cause", [(20, "8,000,000 bytes"), (3, "limit of 2,000,000")])
def test_a_prompt_past_a_limit_is_named_to_the_user_under_a_memory_cap(
    project, session, megabytes, cause
):
    payload = session.payload("UserPromptSubmit", prompt="word " * (megabytes * 200_000))
    command = CAP + project.launcher(session.client, "UserPromptSubmit")
    answer = Answer.parse(project.fire(session.client, command, json.dumps(payload).encode()))
    assert cause in answer.notice and not answer.context and len(project.transcript) < 30_000
    assert project.errors == ""


def test_a_file_past_the_limit_is_named_under_a_memory_cap(project, session):
    project.run("add", "lesson", "Still given")
    os.truncate(project.memory / "DECISIONS.md", 2_000_000_000)
    payload = json.dumps(session.payload("SessionStart", source="startup")).encode()
    command = CAP + project.launcher(session.client, "SessionStart")
    brief = Answer.parse(project.fire(session.client, command, payload)).context
    assert "16,000,000 bytes" in brief and "Still given" in brief
    assert "16,000,000 bytes" in project.run("add", "decision", "T", "--why", "w", code=1).stderr


def test_a_message_waits_out_a_held_lock_and_doctor_says_so(project, session):
    with files.Locked(str(project.memory / "_raw/.lock"), 1):
        session.prompt("said under the lock")
        assert "holds the lock" in project.run("doctor", code=1).stdout
    session.prompt("said after")
    assert [project.json("show", "--msg", n)["text"] for n in (1, 2)] == [
        "said under the lock",
        "said after",
    ]


@pytest.mark.parametrize(
    "name",
    [
        "DECISIONS.md",
        "decisions",
        "_raw",
        "_raw/user_messages.txt",
        ".cache",
        "GOAL_STATUS.md",
        "decision_tree",
        ".",
    ],
)
def test_no_link_out_of_the_memory_is_followed(project, session, tmp_path, name):
    outside = tmp_path / "outside"
    outside.mkdir()
    planted = "## DEC-001 — PLANTED\n- Why: w\n"
    (outside / "DECISIONS.md").write_text(planted)
    link = project.memory / name
    if link.exists():
        link.rename(tmp_path / "moved")
    link.parent.mkdir(exist_ok=True)
    link.symlink_to(outside / "DECISIONS.md" if link.suffix in (".md", ".txt") else outside)
    said = session.start().raw + session.prompt("why did we choose that?").raw
    project.run("add", "decision", "T", "--why", "w", code=None)
    said += session.stop().raw + project.run("list", code=None).stdout
    assert "PLANTED" not in said
    assert [(path.name, path.read_text()) for path in outside.iterdir()] == [
        ("DECISIONS.md", planted)
    ]
