"""`import transcripts`, on session files that the real clients wrote."""

import re
import shutil

import pytest

from support.recall import holding, ids

OFF = {"THROUGHLINE": "off"}


def said(project):
    return re.findall(r"(?m)^===== .*\n(.*)", project.transcript)


def test_only_the_users_words_come_from_claude_and_only_once(project, real_claude, tmp_path):
    task = {"description": "look", "prompt": "CHILD_TASK", "subagent_type": "Explore"}
    spawn = real_claude.ToolCall("Agent", {**task, "run_in_background": False})
    prompts = ["paint the zeppelin", "/compact", "export API_TOKEN=abcdef1234567890abcdef"]
    home = project.scratch
    real_claude.run_session(project.root, prompts, [spawn, "Seen.", "A.", "B."], home=home, env=OFF)
    (tmp_path / "elsewhere").mkdir()
    real_claude.run_session(tmp_path / "elsewhere", ["another project"], ["C."], home=home)
    assert "100%" in project.run("import", "transcripts").stderr
    assert said(project) == ["paint the zeppelin", "export API_TOKEN=[REDACTED]"]
    assert ids(project, "zeppelin") == ["msg 1"]
    assert project.json("import", "transcripts")["added"] == 0


def test_only_the_users_words_come_from_codex(project, real_codex):
    codex = real_codex
    replies = [codex.Shell("true", tokens=150_000), *map(codex.Say, ("SUMMARY", "A", "B"))]
    codex.run_session(project.root, ["go on", "go on"], replies, state_dir=project.scratch, env=OFF)
    home = project.scratch / "home/.codex"
    (rollout,) = home.rglob("rollout-*.jsonl")
    rollout.write_bytes(rollout.read_bytes() + b'["user"]\n{"type": "user", "cut sh')
    done = project.json("import", "transcripts", env={"CODEX_HOME": str(home)})
    assert (done["added"], done["sessions"], said(project)) == (2, 1, ["go on", "go on"])
    assert project.json("import", "transcripts", shutil.copy(rollout, home / "a"))["added"] == 0


def test_what_the_hook_logged_or_the_user_forgot_is_not_added(project, real_claude):
    prompts = ["first", "plum zeppelin", "third"]
    real_claude.run_session(project.root, prompts, ["A.", "B.", "C."], home=project.scratch)
    project.run("forget", "--msg", 2)
    # A fork repeats the messages under another session's name.
    (file,) = project.scratch.glob(".claude/projects/*/*.jsonl")
    file.with_name("0.jsonl").write_bytes(file.read_bytes().replace(file.stem.encode(), b"fork"))
    assert project.json("import", "transcripts")["added"] == 0
    assert holding("zeppelin", project.memory) == []


def test_compressed_sessions_are_counted_and_named(project):
    for name in ("a", "b"):
        packed = project.scratch / f".codex/sessions/2026/rollout-{name}.jsonl.zst"
        packed.parent.mkdir(parents=True, exist_ok=True)
        packed.write_bytes(b"\x28\xb5\x2f\xfd")
    printed = project.run("import", "transcripts").stdout
    assert printed.count("Could not read") == 2 and str(packed) in printed and "zstd -d" in printed
    assert str(packed) in project.run("import", "transcripts", packed, code=None).stdout


@pytest.mark.parametrize("name", ["missing", "START_HERE.md"])
def test_a_path_with_no_sessions_is_refused(project, name):
    assert name in project.run("import", "transcripts", name, code=1).stderr


def test_nothing_is_imported_where_no_transcript_is_kept(make_project):
    project = make_project(transcript="off")
    assert "transcript: off" in project.run("import", "transcripts", code=1).stderr
