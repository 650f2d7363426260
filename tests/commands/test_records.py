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


def test_add_and_set_say_that_a_quote_will_be_committed(project):
    add = ("add", "lesson", "No npm", "--quote", "never npm")
    assert "committed" in project.run(*add).stdout
    assert "committed" in project.run("set", "LES-001", "--quote", "no npm", "--json").stderr
    assert "committed" not in project.run(*add, "--personal").stdout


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


def test_one_call_adds_several_records_and_a_verified_quote_needs_no_reason(project):
    project.session().prompt("Use pnpm, never npm. Always install frozen.")
    added = project.json(
        *("add", "decision", "pnpm only", "--quote", "use pnpm", "--forbid-text", "+"),
        *("+", "decision", "Frozen", "--quote", "always install frozen", "--parent", "pnpm only"),
        *("--forbid-command", "pnpm install", "--unless", "--frozen-lockfile"),
        *("+", "fact", "The shop runs on port 8080"),
    )
    assert [record["kind"] for record in added] == ["decision", "decision", "fact"]
    assert added[0]["fields"]["forbid text"] == ["+"]
    assert added[1]["fields"]["unless"] == ["--frozen-lockfile"]
    project.run("check")
    unverified = project.run("add", "decision", "Yarn", "--quote", "use yarn", code=2)
    assert "needs --why" in unverified.stderr


def test_of_several_records_all_are_written_or_none(project):
    good = ("add", "decision", "A", "--why", "w", "+", "plan", "Ship it", "+")
    for bad in (["decision", "B"], ["lesson", " "], ["lesson", "B", "--parent", "DEC-9"], ["x"]):
        assert "Record 3 of 3" in project.run(*good, *bad, code=None).stderr
        assert project.git("status", "--porcelain") == ""
    project.run(*good, "lesson", "B")
    project.run("set", "DEC-001", "LES-001", "DEC-404", "--tags", "x", code=1)
    assert "Tags" not in project.read("DOCS/DECISIONS.md")
    changed = project.json("set", "DEC-001", "LES-001", "--tags", "x")
    assert [record["fields"]["tags"] for record in changed] == [["x"], ["x"]]


def test_a_rule_that_denies_its_own_way_forward_is_refused(project):
    add = ("add", "lesson", "Not the whole suite", "--forbid-command", "pytest")
    instead = ("--instead", "pytest tests/unit")
    assert "--unless" in project.run(*add, *instead, code=1).stderr
    assert project.git("status", "--porcelain") == ""
    project.run(*add)
    project.run("set", "LES-001", *instead, code=1)
    project.run("set", "LES-001", *instead, "--unless", "tests/unit")
    assert not project.session().before_shell("pytest tests/unit").denial


def test_an_empty_value_removes_a_field(project):
    project.decide("pnpm", "--forbid-command", "npm", "--forbid-path", "a/", "--tags", "js")
    project.commit()
    flags = ("--forbid-command", "", "--tags", "", "--forbid-path", "", "--forbid-path", "b/")
    fields = project.json("set", "DEC-001", *flags)["fields"]
    assert fields.keys() == {"why", "forbid path", "amended", "recorded"}
    assert fields["forbid path"] == ["b/"]
    project.run("check")


def test_a_retired_rule_stops_and_brings_back_no_earlier_one(project):
    project.decide("No npm", "--forbid-command", "npm")
    project.decide("No npm or yarn", "--forbid-command", "npm", "--supersedes", "DEC-001")
    project.commit()
    project.run("set", "DEC-002", "--status", "retired", "--why", "we left Node, now active in Go")
    assert not project.session().before_shell("npm install").denial
    retired = project.json("show", "DEC-002")
    assert (retired["status"], retired["fields"]["why"]) == ("retired", ["it was agreed"])
    assert "we left Node" in retired["text"] and project.json("list") == []
    project.run("check")


def test_a_rules_own_text_is_never_redacted(project):
    added = project.json("add", "lesson", "No default", "--forbid-text", 'password="admin123"')
    assert added["fields"]["forbid text"] == ['password="admin123"']
    project.run("check")


def test_list_since_takes_a_date_or_a_span(project):
    project.write("DOCS/LESSONS.md", "## 2020-01-05 — Old\n- Why: w\n\n## Undated\n- Why: w\n")
    project.decide("New")
    for when, titles in (("7d", ["New"]), ("today", ["New"]), ("5 Jan 2020", ["New", "Old"])):
        assert [record["title"] for record in project.json("list", "--since", when)] == titles
    assert "such as" in project.run("list", "--since", "01/02/2020", code=2).stderr


def test_a_decision_counts_the_uncommitted_files_that_a_rollback_would_take(project):
    for name in ("NOTES.md", ".ci/run", "AGENTS.md", ".claude/skills/handoff/SKILL.md"):
        project.write(name, "changed\n")
    assert "· uncommitted 2 ·" in project.json("show", project.decide("Tabs"))["text"]
