"""The index follows the files, and recall outlives it."""

import os
import sys

import pytest

from support.recall import ask, ids, say
from throughline.project.project import Project
from throughline.recall import caches
from throughline.recall.search import Search

INDEX = "DOCS/.cache/recall.db"
PYTHONS = os.environ.get("THROUGHLINE_TEST_PYTHONS", sys.executable).split(os.pathsep)


@pytest.fixture
def project(project):
    project.decide("pnpm only")
    say(project, "the staging port is 8443")
    assert ids(project, "staging port") == ["msg 1"]
    return project


def test_edits_by_hand_are_seen_at_once(project):
    project.write("DOCS/DECISIONS.md", project.read("DOCS/DECISIONS.md").replace("pnpm", "yarn"))
    project.write("DOCS/_raw/user_messages.txt", project.transcript.replace("staging", "preview"))
    found = [ids(project, query) for query in ("pnpm", "yarn", "staging", "preview")]
    assert found == [[], ["DEC-001"], [], ["msg 1"]]


def test_recall_leaves_git_status_as_it_was(project):
    project.commit()
    session = project.session()
    session.prompt("why pnpm?")
    session.stop()
    assert project.git("status", "--porcelain") == ""


def test_a_damaged_index_changes_no_answer(project):
    expected, whole = project.json("recall", "pnpm staging"), (project.root / INDEX).read_bytes()
    cut = [whole[:kept] + b"\xa5" * (len(whole) - kept) for kept in (0, 4096)]
    # SQLite itself would find no fault with the last of these.
    for damaged in (*cut, whole[:100], bytes(len(whole)), whole.replace(b"8443", b"1111")):
        project.write(INDEX, damaged)
        assert project.json("recall", "pnpm staging") == expected


def test_what_was_taken_out_of_the_transcript_is_not_quoted(project):
    session = project.session()
    session.prompt("the vault phrase is plum zeppelin")
    session.stop("I have noted plum zeppelin.")
    say(project, "padding " * 20_000)
    assert set(ids(project, "zeppelin")) == {"msg 2", "episode 1"}
    whole = project.transcript
    for edited in (whole.replace("zeppelin", "XXXXXXXX"), ""):
        # In place, and far from the end.
        with open(project.memory / "_raw/user_messages.txt", "w") as file:
            file.write(edited)
        assert project.json("recall", "zeppelin")["hits"] == []
        assert project.json("recall", "where did we leave off?")["hits"] == []


def test_a_prompt_does_not_wait_for_an_index_that_is_in_use(project):
    with caches.database(Project(str(project.root)), caches.INDEX, 1):
        told = ask(project, "what did I say about the staging port?")
    assert "8443" in told and "scanned" in told


def test_the_answer_is_the_same_where_the_index_cannot_be_written(project):
    expected = project.json("recall", "pnpm staging")["hits"]
    (project.root / INDEX).unlink()
    (project.root / INDEX).mkdir()
    answer = project.json("recall", "pnpm staging")
    assert answer["hits"] == expected and "scanned" in answer["notes"][0]


def test_a_link_in_place_of_the_index_is_not_followed(project, tmp_path):
    outside = tmp_path / "outside"
    outside.write_text("mine")
    (project.root / INDEX).unlink()
    (project.root / INDEX).symlink_to(outside)
    assert ids(project, "pnpm") == ["DEC-001"] and outside.read_text() == "mine"


def test_a_short_history_is_indexed_however_little_time_is_left(project):
    (project.root / INDEX).unlink()
    hurried = Search(Project(str(project.root)), "staging port", None, seconds=0).run(3)
    assert hurried.found and hurried.notes == []


def test_a_prompt_builds_a_slice_and_says_so_while_the_verb_waits_for_all(project):
    say(project, *(f"filler {number}" for number in range(1000)), "the zeppelin is late")
    (project.root / INDEX).unlink()
    hurried = Search(Project(str(project.root)), "pnpm", None, seconds=0).run(3)
    assert hurried.found and "not searched yet" in hurried.notes[0]
    assert ids(project, "zeppelin")[0] == "msg 1002"


@pytest.mark.parametrize("python", PYTHONS)
def test_the_hook_uses_the_index_on_each_python(project, python):
    session = project.session(env={"THROUGHLINE_PYTHON": python})
    told = session.prompt("what did I say about the staging port?").context
    assert "8443" in told and "scanned" not in told and project.errors == ""


def test_recall_answers_in_codexs_read_only_sandbox(project, real_codex):
    # Started in a subfolder, the agent can write nothing above it.
    folder = project.write("sub/keep", "").parent
    command = "python3 ../.agents/throughline recall staging port > answer.txt 2>&1"
    replies = [real_codex.Shell(command), real_codex.Say("Ok.")]
    real_codex.run_session(project.root, ["Go on."], replies, cwd=folder)
    answer = project.read("sub/answer.txt")
    assert "8443" in answer and "scanned" in answer
