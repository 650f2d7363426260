"""With no record and no handoff, a brief tells of the last session."""

import json
import re

import pytest

from support.recall import holding

EPISODES = "DOCS/_raw/episodes.jsonl"


def work(project, name, request, closing="Done.", edit="", end=True):
    session = project.session(name=name)
    session.prompt(request)
    if edit:
        session.edit(edit, f"{name}\n")
    session.stop(closing, active=True)
    if end:
        session.end()
    return session


def note(project, name="next"):
    return project.session(name=name).start().context.partition("Earlier sessions")[2]


def test_the_note_has_the_subject_the_place_the_files_the_check_and_the_loose_ends(project, client):
    project.git("checkout", "-qb", "feat/vat")
    session = project.session(client)
    session.prompt("hi")
    session.stop("Hello.")
    session.prompt("Add VAT to the cart.")
    session.edit("src/tax.py", "RATE = 20\n")
    session.after_shell("pytest -q", 0, "3 passed")
    session.after_shell("gh pr create --fill", 0, "https://example.com/shop/pull/42\n")
    session.stop("VAT is in. " + "It is rounded once. " * 80 + "Refunds still ignore it.")
    session.prompt("ok thanks, bye!")
    session.stop("Goodbye.")
    session.end()
    project.commit("One")
    project.commit("Two")
    project.write(EPISODES, re.sub(r'"when":"\d+', '"when":"2001', project.read(EPISODES)))

    told = note(project)

    assert "not a task" in told and 'Asked: "Add VAT to the cart."' in told and "bye" not in told
    assert re.search(rf"\d+ days ago, branch feat/vat, PR #42, {client}, 2 commits since", told)
    assert "Edited: src/tax.py" in told and "Last check: `pytest -q` passed\n" in told
    assert 'Loose ends: "Refunds still ignore it."' in told and "at work" not in told
    assert project.errors == ""


@pytest.mark.parametrize(
    ("commands", "expected"),
    [
        ([], "none was run"),
        ([("pytest | tail", 0, "1 failed"), ("ruff check", 0, "")], "`pytest` failed"),
    ],
)
def test_a_missing_or_failing_check_is_told(project, commands, expected):
    session = project.session()
    session.prompt("Add VAT.")
    session.edit("tax.py", "x")
    for command in commands:
        session.after_shell(*command)
    session.stop("That is as far as I got.")
    assert f"Last check: {expected}" in note(project)


def test_a_check_from_before_the_last_edit_is_not_passed_off_as_current(project):
    session = project.session()
    session.prompt("Add VAT.")
    session.after_shell("pytest", 0, "3 passed")
    session.edit("tax.py", "x")
    assert "`pytest` passed, before the last edit" in note(project)


def test_commits_that_a_merge_brought_are_counted(project):
    work(project, "a", "Add VAT.")
    other = project.worktree("other")
    other.commit("One")
    other.commit("Two")
    project.git("merge", "-q", "other")
    assert "2 commits since" in note(project)


def test_this_branch_comes_first_and_another_session_at_work_is_named(project):
    work(project, "a", "Add VAT.")
    other = project.worktree("search")
    work(other, "b", "Speed up the search.", end=False)
    work(project, "c", "thanks")

    first, second = note(project).split("- Another")
    assert "Add VAT." in first and "at work" not in first
    assert "Speed up" in second and "another worktree" in second and "still be at work" in second
    assert 'Asked: "Speed up the search."' in note(other, "there")


@pytest.mark.parametrize("then", ["is killed", "exits", "gets another prompt"])
def test_a_turn_with_no_stop_is_remembered_once(project, then):
    session = project.session()
    session.prompt("Add VAT.")
    session.edit("tax.py", "x")
    if then == "exits":
        session.end()
    elif then == "gets another prompt":
        session.prompt("ok")
        session.stop("Fine.")
    for name in ("next", "later"):
        told = note(project, name)
        assert told.count("Add VAT.") == 1 and "tax.py" in told
        assert ("in the middle of a turn" in told) == (then != "gets another prompt")
    assert project.read(EPISODES).count("Add VAT.") == 1 and project.errors == ""


def test_a_busy_session_replaces_what_another_noted_of_its_turn(project):
    session = project.session()
    session.prompt("Add VAT.")
    assert "still be at work" in note(project)
    session.stop("VAT is in.")
    session.end()
    told = note(project, "later")
    assert "VAT is in." in told and "middle" not in told and "Another" not in told


def test_a_subagent_and_the_session_itself_get_no_note(project):
    session = work(project, "a", "Add VAT.")
    assert "Add VAT." not in session.start("resume").context
    assert "Add VAT." not in project.session(name="b", agent="child").start().context


def test_secrets_are_replaced(project):
    secret = "abcdef1234567890abcdef"
    session = project.session()
    session.prompt(f"Deploy with API_TOKEN={secret}")
    session.after_shell(f"API_TOKEN={secret} ship -x", 2, f"unknown flag: -x (API_TOKEN={secret})")
    session.after_shell(f"mysql -p{secret}", 2, f"unknown option '-p{secret}'")
    session.stop(f"We still need API_TOKEN={secret}")
    assert "[REDACTED]" in note(project) and holding(secret, project.memory) == []


def test_with_the_transcript_off_only_the_files_are_named(make_project):
    project = make_project(transcript="off")
    session = project.session()
    session.prompt("Paint the zeppelin.")
    session.edit("paint.py", "x")
    session.after_shell("paint -x", 2, "unknown flag: -x, says the zeppelin")
    session.stop("The zeppelin still needs paint.")
    assert "paint.py" in note(project) and holding("zeppelin", project.memory) == []


@pytest.mark.parametrize("has_stopped", [True, False])
def test_a_forgotten_request_leaves_no_note(project, has_stopped):
    session = project.session()
    session.prompt("Paint the zeppelin.")
    session.after_shell("paint --zeppelin", 2, "unknown flag: --zeppelin")
    if has_stopped:
        session.stop("The zeppelin still needs paint.")
    project.run("forget", "--msg", 1)
    assert note(project) == "" and holding("zeppelin", project.memory) == []


def test_an_emptied_transcript_is_not_quoted_from_the_episodes(project):
    work(project, "a", "Paint the zeppelin.", "The zeppelin is red.", edit="paint.py")
    project.write("DOCS/_raw/user_messages.txt", "")
    assert note(project) == "" and "zeppelin" not in project.read("DOCS/_raw/episodes.jsonl")


def test_damaged_history_gives_a_shorter_brief(project):
    work(project, "a", "Add VAT.")
    good = json.loads(project.read(EPISODES))
    damage = ({"files": [7]}, {"mistakes": [{"wrong": 1}]}, {"msgs": "x"}, {"closing": None})
    lines = [json.dumps({**good, "n": 9 + n, "session": "z", **d}) for n, d in enumerate(damage)]
    project.append(EPISODES, "\n".join(["", *lines, '{"kind":"episode","n":', "\0\xff"]))
    answer = project.session(name="b").start()
    assert "Add VAT." in answer.context and not answer.notice
    project.write(EPISODES, b"\xff" * 5000)
    assert "ROOT goal" in project.session(name="c").start().context and project.errors == ""


def test_an_episode_that_an_earlier_version_stored_is_told(project):
    project.session(name="old").prompt("Add VAT.")
    project.session(name="old").stop("")
    stored = {"kind": "episode", "n": 1, "when": "2020-01-02 03:04:05", "session": "old"}
    stored |= {"msgs": [1], "request": "Add VAT.", "closing": "It is in.", "files": ["tax.py"]}
    project.write(EPISODES, json.dumps({**stored, "commands": ["pytest (ok)"]}))
    told = note(project)
    assert "Add VAT." in told and "tax.py" in told and "none was run" not in told


def test_what_nobody_recorded_keeps_a_brief_within_2500_bytes(project):
    for number, tool in enumerate(("alpha", "beta", "gamma", "delta", "omega")):
        session = project.session(name=tool)
        session.prompt(f"Remember: always wrap the {tool} module {'with great care ' * 20}.")
        session.edit(f"{'deep/' * 12}{tool}.py", "x")
        wrong = f"{tool} build {'--verbose ' * 4}--fast"
        session.after_shell(wrong, 2, f"{tool}: unknown flag: --fast {'and more ' * 9}")
        session.after_shell(wrong.removesuffix(" --fast"))
        session.stop(f"{'Much was done. ' * 30}Part {number} is still {'wide ' * 50}open.", True)
    brief = project.session(name="next").start().context
    assert len(brief.encode()) <= 2500
    assert all(part in brief for part in ("Last session", "went wrong", "Unconfirmed"))


def test_a_question_that_the_user_answered_is_no_loose_end(project):
    session = work(project, "a", "Add VAT.", "Refunds still lack it. Round up?", "tax.py", False)
    session.prompt("half even")
    session.stop("Noted.")
    assert 'Loose ends: "Refunds still lack it."' in note(project)
