"""What git does to ignored files loses nothing private, and revives nothing forgotten."""

import json
import shutil

import pytest

from support.project import Project, git
from throughline.memory import private
from throughline.memory.project import Project as Opened
from throughline.memory.transcript import Transcript

RAW = "DOCS/_raw"
TRANSCRIPT = f"{RAW}/user_messages.txt"


def settle(project):
    return private.settle(Opened(str(project.root)))


def say(project, *texts):
    """What a prompt does to the private files, without starting a hook."""
    for text in texts:
        settle(project)
        Transcript(Opened(str(project.root))).log(text, "s1")
        settle(project)


def said(project):
    settle(project)
    return {m.number: m.text for m in Transcript(Opened(str(project.root))).messages()}


def holders(project, text):
    paths = (path for path in project.root.rglob("*") if path.is_file())
    return [path for path in paths if text.encode() in path.read_bytes()]


def move_memory(project):
    """As a pull does it: the tracked files move, and the ignored ones stay behind."""
    for name in project.git("ls-files", "DOCS").split("\n"):
        project.write(name.replace("DOCS", "notes"), project.read(name))
        (project.root / name).unlink()
    settings = ".agents/throughline/settings.json"
    project.write(
        settings, json.dumps(json.loads(project.read(settings)) | {"memory_dir": "notes"})
    )


def bare_worktrees(project, *names):
    git(project.scratch, "clone", "-q", "--bare", project.root, "bare.git")
    for name in names:
        git(project.scratch / "bare.git", "worktree", "add", "-q", project.scratch / name)
    return [Project(project.scratch / name, project.scratch) for name in names]


def test_a_prompt_after_git_clean_goes_on_with_the_transcript(project):
    session = project.session()
    session.prompt("Ship on Friday")
    project.decide("No yarn", "--personal", "--forbid-command", "yarn")
    session.stop()
    project.git("clean", "-ffdx")
    assert "put back" in session.prompt("Make it blue").notice
    assert "Ship on Friday" in project.transcript and "msg=2 =====\nMake it" in project.transcript
    assert "No yarn" in session.before_shell("yarn add left-pad").denial
    project.git("clean", "-fdx")
    assert "Make it blue" in project.run("show", "--msg", 2).stdout
    assert project.git("status", "--porcelain") == project.errors == ""


@pytest.mark.parametrize("overwrites", [False, True])
def test_a_stash_loses_no_message_and_revives_none(project, overwrites):
    logs = [project.write(f"{RAW}/{name}.jsonl", "zebra\n") for name in ("inbox", "instructions")]
    say(project, "the zebra plan", "two")
    project.run("tree")
    project.git("stash", "-a")
    say(project, "three")
    # As forgetting leaves them: one gone, and one shorter.
    logs[0].unlink()
    logs[1].write_text("")
    project.run("forget", "--msg", 1)
    assert private.stashes(Opened(str(project.root))) == ["stash@{0}"]
    if overwrites:
        project.git("clean", "-fdx")
    project.git("stash", "pop", check=overwrites)
    assert said(project) == {1: "[forgotten]", 2: "two", 3: "three"}
    assert holders(project, "zebra") == []


def test_an_old_transcript_put_in_its_place_revives_nothing(project):
    say(project, "the zebra plan", "two")
    backup = project.transcript
    project.run("forget", "--msg", 1)
    project.write(TRANSCRIPT, backup)
    assert said(project) == {1: "[forgotten]", 2: "two"} and holders(project, "zebra") == []


def test_a_stash_and_its_pop_keep_an_edit_that_no_hook_has_seen(project):
    project.write(f"{RAW}/personal.md", "Old.\n")
    say(project, "one")
    project.write(f"{RAW}/personal.md", "New.\n")
    project.git("stash", "-a")
    project.git("stash", "pop")
    assert settle(project) == "" and project.read(f"{RAW}/personal.md") == "New.\n"


def test_two_versions_of_a_file_are_both_kept(project):
    project.write(f"{RAW}/personal.md", "Old.\n")
    settle(project)
    project.git("clean", "-fdx")
    project.write(f"{RAW}/personal.md", "New.\n")
    assert "two versions" in settle(project)
    texts = {path.read_text() for path in project.root.glob(f"{RAW}/personal.md*")}
    assert texts == {"Old.\n", "New.\n"}


def test_an_edit_or_a_deletion_by_hand_reaches_the_copy(project):
    say(project, "the zebra plan", "the okapi plan")
    project.write(TRANSCRIPT, project.transcript.replace("zebra", "other"))
    settle(project)
    assert holders(project, "zebra") == []
    (project.root / TRANSCRIPT).unlink()
    assert said(project) == {} and holders(project, "okapi") == []


@pytest.mark.parametrize("has_copy", [True, False])
def test_the_transcript_follows_a_pulled_move_of_the_memory(project, has_copy):
    say(project, "the zebra plan", "two")
    project.run("tree")
    if not has_copy:
        shutil.rmtree(project.root / ".git/throughline")
    move_memory(project)
    say(project, "three")
    assert said(project) == {1: "the zebra plan", 2: "two", 3: "three"}
    project.run("forget", "--msg", 1)
    assert "three" in project.transcript and holders(project, "zebra") == []


def test_a_bare_clones_worktrees_share_a_transcript_that_outlives_them(project):
    first, second = bare_worktrees(project, "first", "second")
    say(first, "one")
    say(second, "two")
    git(project.scratch / "bare.git", "worktree", "remove", first.root)
    second.session().prompt("three")
    assert said(second) == {1: "one", 2: "two", 3: "three"} and "one" in second.transcript


def test_transcripts_that_a_bare_clones_worktrees_kept_apart_are_joined(project):
    first, second = bare_worktrees(project, "first", "second")
    for worktree, text in ((first, "one"), (second, "two")):
        worktree.write(TRANSCRIPT, f"===== [2025-01-01 10:00:00] session=s msg=1 =====\n{text}\n\n")
    settle(first)
    assert said(second) == {1: "one", 2: "two"}


def test_no_hidden_copy_outlasts_the_setting_or_the_install(project):
    say(project, "the zebra plan")
    opened = Opened(str(project.root))
    opened.keeps_transcript = False
    private.settle(opened)
    assert holders(project, "zebra") == [project.root / TRANSCRIPT]
    settle(project)
    project.git("clean", "-fdx")
    private.discard_copy(Opened(str(project.root)))
    assert holders(project, "zebra") == [project.root / TRANSCRIPT]
    assert not (project.root / ".git/throughline").exists()
