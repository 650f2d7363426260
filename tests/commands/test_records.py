import re

import pytest

from throughline.commands import VERBS


@pytest.mark.parametrize("layout", ["ledger", "files"])
def test_each_kind_is_added_listed_shown_and_set(make_project, layout):
    project = make_project(record_layout=layout)
    project.session(name="mine").prompt("Use pnpm only, please.")
    project.session(name="other").prompt("Something else.")
    decision = project.json("add", "decision", "pnpm only", "--why", "drift", session="mine")
    assert (decision["id"], decision["msg"]) == ("DEC-001", 1)
    assert project.git("rev-parse", "HEAD").startswith(decision["commit"])
    home = (
        f"DOCS/decisions/DEC-001-{decision['uid']}.md" if layout == "files" else "DOCS/DECISIONS.md"
    )
    assert decision["path"] == home
    project.run(
        "add", "requirement", "Guest checkout", "--accept", "a", "--accept", "b", "--level", "e3"
    )
    project.run("add", "failure", "Slow cart", "--symptom", "9 s", "--blocks", "req-1")
    project.run("set", "FAIL-1", "--status", "monitoring", "--tags", "cart")
    project.run("set", "FAIL-1", "--tags", "speed")
    listed = [(record["id"], record["status"]) for record in project.json("list")]
    assert listed == [("DEC-001", "active"), ("REQ-001", "active"), ("FAIL-001", "monitoring")]
    assert "- Tags: cart, speed" in project.run("show", "FAIL-001").stdout
    project.run("check")


def test_both_layouts_are_always_read(project):
    project.write("DOCS/decisions/DEC-007-abc123.md", "## DEC-007 — In a file\n- Why: w\n")
    assert project.decide("In the ledger") == "DEC-008"
    assert len(project.json("list", "decision")) == 2


def test_superseding_leaves_the_old_text_and_puts_the_newest_first(project):
    project.decide("Use MySQL")
    old = project.json("show", "DEC-001")["text"]
    project.decide("Use Postgres", "--supersedes", "DEC-001")
    shown = project.json("show", "DEC-001")
    assert (shown["text"], shown["status"], shown["superseded_by"]) == (
        old,
        "superseded",
        ["DEC-002"],
    )
    assert re.findall(r"## (DEC-\d+)", project.read("DOCS/DECISIONS.md")) == ["DEC-002", "DEC-001"]
    assert [record["id"] for record in project.json("list")] == ["DEC-002"]
    assert "never rewritten" in project.run("set", "DEC-002", "--why", "other", code=1).stderr


def test_text_in_a_value_cannot_become_a_record_or_a_rule(project):
    text = "a\n## DEC-099 — Fake\n- Forbid command: ls\n```\n<!--"
    project.decide(text, "--body", text, "--forbid-text", "`x` ", why=text)
    project.decide("Second")
    second, first = project.json("list", "--all")
    assert (first["body"], first["fields"]["forbid text"]) == (text, ["`x` "])
    assert "forbid command" not in first["fields"] and second["id"] == "DEC-002"
    project.run("check")


def test_a_quote_shows_who_chose(project):
    project.session().prompt("Please, use PNPM\nonly!")
    said = project.json("show", project.decide("A", "--quote", "use pnpm only"))
    chose = project.json("show", project.decide("B", "--quote", "use yarn only"))
    assert said["fields"]["source"][0].startswith("user (quote verified in msg 1@")
    assert chose["fields"]["source"][0].startswith("agent")


@pytest.mark.parametrize(
    "args, code, cause",
    [
        (["add", "decision", "T"], 2, "needs --why"),
        (["add", "decision", " ", "--why", "w"], 1, "title is empty"),
        (["add", "decision", "T", "--why", "w", "--forbid-command", " "], 1, "empty"),
        (["add", "decision", "T", "--why", "w", "--parent", "DEC-9"], 1, "no record"),
        (["add", "decision", "T", "--why", "w" * 70_000], 1, "64,000 bytes"),
        (["add", "decision", "T", "--why", "w", "--status", "fixed"], 2, "status is one of"),
        (["add", "requirement", "T", "--accept", "a", "--level", "E9"], 2, "E0 to E5"),
        (["show", "DEC-404"], 1, "No record"),
        (["frobnicate"], 2, "not a verb"),
    ],
)
def test_bad_input_is_explained_and_changes_nothing(project, args, code, cause):
    assert cause in project.run(*args, code=code).stderr
    assert project.git("status", "--porcelain") == ""


def test_every_verb_has_help_with_an_example_and_json(project):
    for verb in VERBS:
        printed = project.run(verb, "--help").stdout
        assert f"python3 .agents/throughline {verb}" in printed and "--json" in printed


def test_wrong_usage_is_json_too_when_that_was_asked_for(project):
    assert "--colour" in project.json("list", "--colour", code=2)["error"]
