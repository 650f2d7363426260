"""What git does to ignored files loses nothing private, and revives nothing forgotten."""

import json
import shutil

import pytest

from support.project import Project, git
from throughline.history import backup
from throughline.history.transcript import Transcript
from throughline.project.project import Project as Opened

RAW = "DOCS/_raw"
TRANSCRIPT = f"{RAW}/user_messages.txt"


def sync(project):
    return backup.sync(Opened(str(project.root)))


def say(project, *texts):
    """What a prompt does to the private files, without starting a hook."""
    for text in texts:
        sync(project)
        Transcript(Opened(str(project.root))).log(text, "s1")
        sync(project)


def said(project):
    sync(project)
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


@pytest.mark.parametrize("in_worktree", [False, True])
def test_a_stash_of_everything_is_left_alone_and_pops_as_advised(project, in_worktree):
    project.write("a.py", "old\n")
    project.commit()
    project.write("a.py", "older stash\n")
    project.git("stash", "-m", "first")
    here = project.worktree("side") if in_worktree else project
    session = here.session()
    session.prompt("one")
    session.stop()
    mine = {"a.py": "new\n", "b.py": "untracked\n", "DOCS/draft.md": "A draft.\n"}
    for name, text in mine.items():
        here.write(name, text)
    project.write(f"{RAW}/personal.txt", "No hook has seen this.\n")
    here.git("stash", "-a", "-m", "second")
    stashed = here.git("rev-parse", "stash")
    advice = session.prompt("two").notice
    assert '`git clean -fdX "DOCS" .agents/throughline && git stash pop`' in advice
    assert not session.stop().notice and here.git("rev-parse", "stash") == stashed
    here.git("clean", "-fdX", "DOCS", ".agents/throughline")
    here.git("stash", "pop")
    sync(project)
    assert {name: here.read(name) for name in mine} == mine
    assert "one" in project.transcript and "two" in project.transcript
    assert project.read(f"{RAW}/personal.txt") == "No hook has seen this.\n"
    assert here.git("show", "stash:a.py") == "older stash" and project.errors == ""


def test_a_handoff_and_a_rollback_put_nothing_personal_into_git(project):
    session = project.session()
    session.prompt("From now on never use zebra tabs.")
    session.stop("I will remember that.")
    assert "zebra" in project.read(f"{RAW}/inbox.jsonl")
    shared = project.decide("Use a queue")
    mine = project.decide("No zebra mode", "--personal", "--pin", "--parent", shared)
    project.write("queue.py", "size = 1\n")
    project.commit()
    parking = ("handoff", "--next", "go on", "--stopped")
    assert "is personal" in project.run(*parking, f"see {mine}", code=1).stderr
    assert project.json(*parking, "half done")["checkpoint"]
    project.run("rollback", shared, "--apply")
    project.commit()
    history = project.git("log", "--all", "--patch", "--", "DOCS")
    assert "zebra" not in history and mine not in history


def test_a_stash_takes_no_transcript_that_has_no_copy(project):
    say(project, "one")
    opened = Opened(str(project.root))
    opened.keeps_transcript = False
    backup.sync(opened)
    project.git("stash", "-a")
    backup.sync(opened)
    project.git("clean", "-fdX", "DOCS", ".agents/throughline")
    project.git("stash", "pop")
    assert "one" in project.transcript


@pytest.mark.parametrize("name", ["user_messages.txt", "personal.txt", "inbox.jsonl"])
def test_a_file_that_git_cleans_by_its_name_comes_back(project, name):
    project.write(f"{RAW}/{name}", "Mine.\n")
    sync(project)
    project.git("clean", "-fx", f"{RAW}/{name}")
    assert "put back" in sync(project) and project.read(f"{RAW}/{name}") == "Mine.\n"


def test_a_commit_that_tracks_the_transcript_takes_no_message(project):
    say(project, "one")
    project.git("add", "-f", TRANSCRIPT)
    project.commit()
    say(project, "two")
    project.git("reset", "--hard")
    assert said(project) == {1: "one", 2: "two"}
    project.git("checkout", "-f", "HEAD~")
    assert said(project) == {1: "one", 2: "two"}


@pytest.mark.parametrize("overwrites", [False, True])
def test_a_buried_stash_loses_no_message_and_revives_none(project, overwrites):
    logs = [project.write(f"{RAW}/{name}.jsonl", "zebra\n") for name in ("inbox", "instructions")]
    say(project, "the zebra plan", "two")
    project.run("tree")
    project.git("stash", "-a")
    project.append("DOCS/DECISIONS.md", "\n")
    project.git("stash")
    assert "stash@{1} holds" in sync(project)
    project.git("stash", "drop")
    say(project, "three")
    for log in logs:
        log.write_text("")
    project.run("forget", "--msg", 1)
    assert backup.stashes(Opened(str(project.root))) == ["stash@{0}"]
    if overwrites:
        project.git("clean", "-fdX", "DOCS", ".agents/throughline")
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
    project.write(f"{RAW}/personal.txt", "Old.\n")
    say(project, "one")
    project.write(f"{RAW}/personal.txt", "New.\n")
    project.git("stash", "-a")
    project.git("stash", "pop")
    assert sync(project) == "" and project.read(f"{RAW}/personal.txt") == "New.\n"


def test_two_versions_of_a_file_are_both_kept(project):
    project.write(f"{RAW}/personal.txt", "Old.\n")
    sync(project)
    project.git("clean", "-fdx")
    project.write(f"{RAW}/personal.txt", "New.\n")
    assert "two versions" in sync(project)
    texts = {path.read_text() for path in project.root.glob(f"{RAW}/personal.txt*")}
    assert texts == {"Old.\n", "New.\n"}


def test_an_edit_by_hand_reaches_the_copy(project):
    say(project, "the zebra plan", "the okapi plan")
    project.write(TRANSCRIPT, project.transcript.replace("zebra", "other"))
    sync(project)
    assert holders(project, "zebra") == []
    project.write(TRANSCRIPT, "")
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
    sync(first)
    assert said(second) == {1: "one", 2: "two"}


def test_no_hidden_copy_outlasts_the_setting_or_the_install(project):
    say(project, "the zebra plan")
    opened = Opened(str(project.root))
    opened.keeps_transcript = False
    backup.sync(opened)
    assert holders(project, "zebra") == [project.root / TRANSCRIPT]
    sync(project)
    (project.root / TRANSCRIPT).unlink()
    assert backup.discard_copy(Opened(str(project.root))) == ""
    assert holders(project, "zebra") == [] and not (project.root / ".git/throughline").exists()


def test_an_uninstall_after_git_clean_restores_nothing_and_names_the_copy(project):
    say(project, "the zebra plan")
    project.git("clean", "-fdx")
    note = backup.discard_copy(Opened(str(project.root)))
    [kept] = holders(project, "zebra")
    assert ".git" in kept.parts and str(kept.parent) in note


RULE = "## MY-DEC-001 — No yarn\n- Why: slow\n- Forbid command: yarn\n"


@pytest.mark.parametrize("state", ["old", "cleaned", "killed", "typed again"])
def test_personal_rules_that_were_a_page_move_and_still_block(project, state):
    say(project, "one")
    copy = project.root / ".git/throughline/private/_raw"
    (copy / "personal.md").write_text(RULE, "utf-8")
    project.write(f"{RAW}/personal.md", RULE)
    if state == "cleaned":
        project.git("clean", "-fdx")
    elif state != "old":
        other = RULE.replace("001", "002").replace("yarn", "bower")
        project.write(f"{RAW}/personal.txt", RULE if state == "killed" else other)
    session = project.session()
    session.start()
    assert "No yarn" in session.before_shell("yarn add a").denial
    assert len(project.json("list", "decision")) == (2 if state == "typed again" else 1)
    assert {path.name for path in holders(project, "Why: slow") if "_raw" in path.parts} == {
        "personal.txt"
    }
    assert (copy / "personal.txt").exists() and project.errors == ""
