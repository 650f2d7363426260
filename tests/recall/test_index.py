"""The index follows the files, and recall outlives it."""

import os
import sqlite3
import sys
from contextlib import closing

import pytest

from support.recall import ask, ids, say
from throughline.project.project import Project
from throughline.recall import index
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


@pytest.mark.parametrize("kept", [0, 100, 4096, 12288])
def test_a_corrupt_index_is_reported_and_rebuilt(project, kept):
    data = (project.root / INDEX).read_bytes()
    project.write(INDEX, data[:kept] + b"\xa5" * (len(data) - kept))
    assert not index.health(Project(str(project.root)))[0]
    told = ask(project, "what did I say about the staging port?")
    assert "8443" in told and "scanned" not in told
    assert index.health(Project(str(project.root))) == (True, "The recall index is sound.")


def test_a_locked_index_is_left_alone_and_a_scan_answers(project):
    with closing(sqlite3.connect(project.root / INDEX)) as db:
        db.execute("BEGIN EXCLUSIVE")
        told = ask(project, "what did I say about the staging port?")
    assert "8443" in told and "scanned" in told


def test_a_scan_answers_where_the_index_cannot_be_written(project):
    expected = project.json("recall", "pnpm staging")["hits"]
    (project.root / INDEX).unlink()
    (project.root / INDEX).mkdir()
    answer = project.json("recall", "pnpm staging")
    assert answer["hits"] == expected and "scanned" in answer["notes"][0]


def test_a_scan_answers_without_sqlite(project):
    project.write("site/sitecustomize.py", "import sys; sys.modules['_sqlite3'] = None")
    answer = project.json("recall", "staging", env={"PYTHONPATH": str(project.root / "site")})
    assert answer["found"] and "scanned" in answer["notes"][0]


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


def test_a_scan_answers_in_codexs_read_only_sandbox(project, real_codex):
    # Started in a subfolder, the agent can write nothing above it.
    folder = project.write("sub/keep", "").parent
    command = "python3 ../.agents/throughline recall staging port > answer.txt"
    replies = [real_codex.Shell(command), real_codex.Say("Ok.")]
    real_codex.run_session(project.root, ["Go on."], replies, cwd=folder)
    answer = project.read("sub/answer.txt")
    assert "8443" in answer and "scanned" in answer
