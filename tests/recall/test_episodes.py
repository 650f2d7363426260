"""Episodes, and forgetting."""

import json

import pytest

from support.recall import ask, holding, ids


def episodes(project):
    return [json.loads(line) for line in project.read("DOCS/_raw/episodes.jsonl").split("\n")[1:]]


def turn(project, prompt, closing, name="s1"):
    session = project.session(name=name)
    session.prompt(prompt)
    session.stop(closing)


def test_a_turn_is_noted_and_recalled_as_narrative(project, session):
    session.prompt("speed up the export")
    session.edit("src/export.py", "rows = []")
    session.after_shell("make bench", code=2)
    session.stop("The culprit was a quadratic join. API_TOKEN=abcdef1234567890abcdef")
    noted = episodes(project)[-1]
    assert (noted["request"], noted["files"]) == ("speed up the export", ["src/export.py"])
    assert noted["commands"] == ["make bench (failed, exit 2)"]
    assert holding("abcdef1234567890", project.memory) == []
    told = ask(project, "what was that quadratic join?")
    assert "episode 1 (narrative, msg 1)" in told and "The culprit" in told
    assert project.errors == ""


def test_an_episode_ranks_below_a_record(project):
    turn(project, "set the upload limit", "The upload limit is 5 MB. Upload limit done.")
    project.decide("Files", why="the upload limit is 10 MB, as the proxy allows no more")
    found = ids(project, "upload limit")
    assert found.index("DEC-001") < found.index("episode 1")


def test_two_stops_in_a_turn_make_one_episode(project):
    session = project.session()
    session.prompt("look at the export")
    session.stop("The zeppelin was at fault.")
    session.stop("The zeppelin is untested.", active=True)
    (hit,) = project.json("recall", "zeppelin")["hits"]
    assert "untested" in hit["text"] and "at fault" in hit["text"]


def test_forgetting_reaches_a_digest_that_an_earlier_version_stored(project):
    turn(project, "paint the zeppelin", "Painted.")
    digest = json.dumps({**episodes(project)[0], "kind": "digest"})
    project.append("DOCS/_raw/episodes.jsonl", f"\n{digest}")
    project.run("forget", "--msg", 1)
    assert holding("zeppelin", project.memory) == []


def test_a_line_cut_short_loses_no_other_episode(project):
    turn(project, "one", "The balloon rose.")
    project.append("DOCS/_raw/episodes.jsonl", '\n{"kind":"epi')
    turn(project, "two", "The balloon fell.")
    assert sorted(ids(project, "balloon")) == ["episode 1", "episode 2"]


def test_without_a_transcript_only_files_and_commands_are_noted(make_project):
    project = make_project(transcript="off")
    session = project.session()
    session.prompt("what did we decide about the zeppelin?")
    session.edit("src/export.py", "rows = []")
    session.stop("Nothing on the zeppelin.")
    assert ids(project, "export.py") == ["episode 1"]
    assert holding("zeppelin", project.memory) == []


def test_a_forgotten_message_is_in_no_file_of_any_worktree(project):
    branch, session = project.worktree("branch"), project.session()
    session.prompt("the vault phrase is plum zeppelin")
    session.after_shell("echo zeppelin")
    session.stop("Kept: zeppelin.")
    turn(branch, "what did I say about the vault phrase?", "It is zeppelin.", "s2")
    turn(project, "write it down", "I wrote that the vault phrase is plum zeppelin", "s3")
    turn(project, "paint the balloon", "Painted.", "s4")
    assert ids(project, "zeppelin") and ids(branch, "zeppelin")
    project.run("forget", "--msg", 1)
    assert holding("zeppelin", project.memory, branch.memory) == []
    assert ids(branch, "zeppelin") == [] and "episode 4" in ids(project, "balloon")


def test_a_message_forgotten_during_its_turn_leaves_no_episode(project):
    session = project.session()
    session.prompt("plum zeppelin")
    project.run("forget", "--msg", 1)
    session.stop("I have forgotten plum zeppelin.")
    assert holding("zeppelin", project.memory) == []


@pytest.mark.parametrize(
    "door", [".agents/throughline", '".agents/throughline"', ".agents/throughline/", "$DOOR"]
)
def test_closing_words_do_not_bring_back_what_the_agent_forgot(project, door):
    turn(project, "the vault phrase is plum zeppelin", "Kept.")
    session = project.session()
    session.prompt("forget what I just said")
    project.run("forget", "--msg", 1)
    session.after_shell(f"python3 {door} forget --msg 1")
    session.stop('I have forgotten "the vault phrase is plum zeppelin".')
    assert holding("zeppelin", project.memory) == [] and project.errors == ""


@pytest.mark.parametrize(
    "prompt", ["where did we leave off?", "what were we working on last session?", "recap"]
)
def test_a_question_with_no_subject_gets_the_latest_turns(project, prompt):
    session = project.session()
    for request, closing in (("add avatars", "Avatars are in."), ("add coupons", "Half done.")):
        session.prompt(request)
        session.stop(closing)
    assert "Half done." in ask(project, prompt).split("\n")[1]
    assert ask(project, "what did we do three months ago?", "second") == ""
    assert project.errors == ""


def test_forgetting_spares_episodes_that_only_share_everyday_wording(project):
    session = project.session()
    for request in ("please run the tests", "wrong window: please run the tests on py3box", "tax"):
        session.prompt(request)
        session.after_shell("python3 test_cart.py")
        session.stop("I did please run the tests.")
    project.run("forget", "--msg", 2)
    assert [bool(episode["commands"]) for episode in episodes(project)] == [True, False, True]
