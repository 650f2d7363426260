"""What the user erases is gone, or they are told where it remains."""

import json

import pytest

from throughline import commands

SAID = "From now on, keep the zebra ledger in the okapi vault"
SETTINGS = ".agents/throughline/settings.json"


def holders(*roots):
    paths = (path for root in roots for path in root.rglob("*") if path.is_file())
    return sorted(str(path) for path in paths if b"zebra" in path.read_bytes().lower())


def talk(project, name):
    session = project.session(name=name)
    session.start()
    session.prompt(SAID)
    session.after_shell("grep zebra ledger.txt", 2, "grep: zebra: No such file")
    session.stop("I moved the zebra ledger.", active=True)
    project.run("recall", "zebra ledger")
    project.run("report", "--with-transcript")
    session.start("compact")
    return session


def test_forget_all_leaves_no_word_in_any_worktree_or_in_gits_folder(project):
    side = project.worktree("side")
    talk(project, "a")
    talk(side, "b")
    project.decide("Mine", "--personal", "--quote", "the zebra ledger")
    own = [project.write(f"DOCS/{name}", "Mine.") for name in ("_raw/a.csv", "decision_tree_a.txt")]
    assert side.json("forget", "--all")["remains"] == []
    assert holders(project.root, side.root) == []
    assert all(path.exists() for path in own) and project.json("list", "decision") == []
    session = project.session(name="c")
    assert "zebra" not in session.start().context
    session.prompt("hello again")
    assert "msg=3 =====\nhello again" in project.transcript and project.errors == ""


@pytest.mark.parametrize("what", [["--all"], ["--msg", "1"]])
def test_each_record_commit_and_stash_that_holds_the_words_is_named(project, what):
    project.session().prompt(SAID)
    project.session().prompt("something else")
    project.run("add", "failure", "Lost", "--symptom", "no zebra ledger in the okapi vault")
    project.commit()
    commit = project.git("log", "-1", "--format=%h")
    project.git("stash", "-a")
    project.write("DOCS/handoffs/a.md", "# A\n- Next: keep the zebra ledger safe\n")
    done = project.json("forget", *what)
    assert {"DOCS/handoffs/a.md", f"commit {commit}", "stash@{0}"} <= set(done["remains"])
    assert all(
        path.removeprefix(f"{project.root}/") in done["remains"] for path in holders(project.memory)
    )
    assert what == ["--all"] or "FAIL-001" in done["still_quoted_in"]


def test_a_repeated_checkpoint_that_holds_the_words_is_named(project):
    project.session().prompt(SAID)
    project.run("handoff", "--stopped", "half done", "--next", "go on")
    project.write("DOCS/notes.md", SAID)
    project.run("handoff", "--stopped", "half done", "--next", "go on")
    ref = project.git("for-each-ref", "--format=%(refname)", "refs/throughline")
    assert f"checkpoint {ref}" in project.json("forget", "--all")["remains"]


def test_forget_that_was_killed_finishes_when_it_is_run_again(project, monkeypatch):
    talk(project, "a")
    later = project.session(name="b")
    later.prompt("go on")
    later.stop("I will keep the zebra ledger in the okapi vault.")

    def killed(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(commands, "vendored_root", lambda: str(project.root))
    monkeypatch.setattr("throughline.history.episodes.Episodes.empty", killed)
    assert commands.main(["forget", "--msg", "1"]) == 130
    project.run("forget", "--msg", 1)
    assert holders(project.root) == []


def test_an_emptied_transcript_is_quoted_nowhere(project):
    talk(project, "a")
    project.write("DOCS/_raw/user_messages.txt", "")
    assert "zebra" not in project.session(name="b").start().context
    assert project.json("recall", "okapi vault")["hits"] == project.json("list", "inbox") == []


def test_transcript_off_holds_on_an_older_branch_until_it_is_turned_on_again(project):
    def commit_setting(value):
        project.write(
            SETTINGS,
            json.dumps(json.loads(project.read(SETTINGS)) | {"transcript": value}, indent=2),
        )
        project.commit()

    project.git("branch", "older")
    commit_setting("off")
    session = project.session()
    session.start()
    project.git("switch", "older")
    assert "turned off in this clone" in session.start().notice
    session.prompt(SAID)
    assert holders(project.root) == []
    project.git("switch", "-")
    commit_setting("private")
    assert not session.start().notice
    session.prompt("hello")
    assert "hello" in project.transcript
