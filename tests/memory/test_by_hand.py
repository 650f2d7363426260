"""Memory typed by hand is read as it was meant, or named by `check`."""

import pytest

LIVE = "\n## DEC-002 — Use spaces\nWhy: w\n"


@pytest.mark.parametrize(
    "text, status",
    [
        ("## ~~DEC-001 — Use tabs~~\nWhy: w\n", "superseded"),
        ("## DEC-001 — Use tabs (superseded)\nWhy: w\n", "superseded"),
        ("## Rejected\n### DEC-001 — Use tabs\nWhy: w\n", "rejected"),
        ("## DEC-001 — Use tabs\nDate: 2026-01-01 | Status: rejected\nWhy: w\n", "rejected"),
        ("## DEC-001 — Use tabs\n| Status | proposed |\n|---|---|\n| Why | w |\n", "proposed"),
        ("## DEC-001 — Use tabs\n**Why** w\n**Status** proposed\n", "proposed"),
        ("## DEC-001 — Use tabs\n- Why: w\n- Status - proposed\n", "proposed"),
    ],
)
def test_a_decision_marked_as_not_in_force_is_no_rule(project, text, status):
    project.write("DOCS/DECISIONS.md", "# Decisions\n\n" + text + LIVE)
    assert project.json("show", "DEC-001")["status"] == status
    brief = project.session().start().context
    assert "Use spaces" in brief and "Use tabs" not in brief
    project.run("set", "DEC-001", "--status", "active")
    assert project.json("show", "DEC-001")["status"] == "active"


def test_superseding_nothing_ends_no_rule(project):
    text = "## DEC-003 — Wrap\nWhy: w\nSupersedes: nothing; see DEC-002\n"
    project.write("DOCS/DECISIONS.md", text + LIVE)
    assert project.json("show", "DEC-002")["status"] == "active"


def test_a_subheading_that_repeats_the_id_is_part_of_the_record(project):
    project.write("DOCS/DECISIONS.md", LIVE + "\n### DEC-002 follow-up\nMakefiles keep tabs.\n")
    assert "Makefiles keep tabs." in project.json("show", "DEC-002")["body"]
    project.run("check")


def test_a_decision_under_a_bare_date_is_named_by_its_choice(project):
    project.write("DOCS/DECISIONS.md", "### 2026-08-11\nDecision: Use UTC\nWhy: w\n")
    assert project.json("show", "use-utc")["date"] == "2026-08-11"


@pytest.mark.parametrize(
    "name, text",
    [
        ("DECISIONS.md", "| ID | Decision |\n|---|---|\n| DEC-001 | Use tabs |\n"),
        ("DECISIONS.md", "- DEC-001 — Use tabs\n  - Why: w\n"),
        ("PROJECT_LOG.md", "- 2026-12-24: added VAT\n"),
    ],
)
def test_entries_in_a_list_or_a_table_are_named(project, name, text):
    project.append(f"DOCS/{name}", "\n" + text)
    assert "a list or a table" in project.run("check", code=1).stdout


def test_a_journal_that_grows_downward_gives_its_last_entries(project):
    example = "\n## Entry template\n\n---\n## YYYY-MM-DD — Example\n- Status: DONE / TODO\n"
    entries = (f"\n## 2026-03-02 {hour}:00 — At {hour}\nMoved: x\n" for hour in (10, 11, 12))
    project.append("DOCS/PROJECT_LOG.md", example + "".join(entries))
    brief = project.session().start().context
    assert "At 12" in brief and "At 11" in brief and "At 10" not in brief
    assert len(project.json("list", "journal")) == 3
    project.run("check")
    project.run("handoff", "--stopped", "Halfway", "--next", "Go on")
    titles = [entry["title"] for entry in project.json("list", "journal")]
    assert "At 12" in titles[1] and "At 10" in titles[3]


def test_a_plan_takes_the_same_status_words_as_the_tracker(project):
    for name, status in (("a", "On hold"), ("b", "DOING"), ("c", "not started")):
        project.write(
            f"DOCS/plans/{name}.md", f"# Plan {name}\nStatus: {status}\n- [ ] do {name}\n"
        )
        project.append("DOCS/BUILD_TRACKER.md", f"- [{name}](plans/{name}.md), not done\n")
    assert "next item: do b" in project.session().start().context
    project.run("check")


def test_a_conflict_in_the_tracker_is_named(project):
    project.append("DOCS/BUILD_TRACKER.md", "<<<<<<< HEAD\n")
    assert "merge conflict" in project.run("check", code=1).stdout


def test_the_goal_status_is_not_taken_for_the_goal(project):
    project.write("DOCS/CURRENT_STATE.md", "## Goal status\nfine\n## ROOT goal\nSell maps\n")
    assert "Sell maps" in project.session().start().context


def test_a_new_record_does_not_come_between_a_group_and_its_records(project):
    project.write("DOCS/DECISIONS.md", "# Decisions\n\n## Rejected\n### DEC-001 — Tabs\nWhy: w\n")
    project.decide("Spaces")
    assert [record["title"] for record in project.json("list")] == ["Spaces"]
