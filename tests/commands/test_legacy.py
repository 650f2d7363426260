import json

import pytest

DECISIONS = """# Architectural decisions

## Decision template

```text
## DEC-XXX — Title
Status: proposed / accepted / superseded
```

## DEC-001 — Store orders in Postgres

Date: 2026-03-01
Status: accepted

Context:
Orders need transactions.

Decision:
Postgres 16

Alternatives considered:
- Mongo: no joins
- SQLite

Supersedes:

Verification: load test

## DEC-002 — REST API
Status: accepted
Decision: REST
"""
LOG = [
    {"_comment": "Append-only decision log."},
    {"id": "ROOT", "title": "Run a book shop"},
    {
        "id": "DEC-001",
        "msg": 1,
        "title": "database",
        "options": ["Postgres", "Oracle"],
        "chosen": "Postgres",
        "parent": "ROOT",
        "status": "chosen",
        "commit": "abc1234",
        "ts": "2026-03-01 10:00:00",
    },
    {
        "id": "DEC-007",
        "msg": 2,
        "title": "queue",
        "options": "redis",
        "chosen": "redis",
        "parent": "DEC-001",
        "status": "chosen",
        "commit": "",
        "ts": "2026-03-02 10:00:00",
    },
    {"id": "DEC-007", "msg": 2, "title": "queue", "options": None, "status": "superseded"},
]
TRANSCRIPT = (
    "\r\n===== [2026-03-01 09:59:00 +05:30] thread=old =====\r\nuse postgres\r\n"
    "\r\n===== [2026-03-02 09:59:00 +05:30] session=old msg=2 =====\r\n"
    "queue, DB_PASSWORD=hunter22\r\n"
)


def write_legacy(project, folder):
    project.write(f"{folder}/DECISIONS.md", DECISIONS.replace("\n", "\r\n"))
    project.write(f"{folder}/_raw/decisions.jsonl", "".join(json.dumps(e) + "\r\n" for e in LOG))
    project.write(f"{folder}/_raw/user_messages.txt", TRANSCRIPT)
    project.write(f"{folder}/plans/README.md", "# Plans\n")


@pytest.fixture
def legacy(make_project):
    project = make_project(goal="")
    write_legacy(project, "DOCS")
    settings = json.loads(project.read(".claude/settings.json"))
    scripts = ["hooks\\log_user_message.ps1", "hooks\\our_own.ps1"]
    handlers = [{"type": "command", "command": f"powershell -File {script}"} for script in scripts]
    settings["hooks"]["UserPromptSubmit"].append({"hooks": handlers})
    project.write(".claude/settings.json", json.dumps(settings))
    return project


def assert_taken_over(project):
    first, queue = project.json("show", "DEC-001"), project.json("show", "DEC-007")
    assert first["fields"]["rejected"] == ["Mongo: no joins", "SQLite"]
    assert "Oracle" in first["text"] and "load test" in first["text"]
    assert (first["msg"], first["commit"], first["date"]) == (1, "abc1234", "2026-03-01")
    assert (queue["status"], queue["fields"]["parent"], queue["msg"]) == (
        "superseded",
        ["DEC-001"],
        2,
    )
    assert project.json("show", "--msg", 1)["text"] == "use postgres"
    assert "hunter22" not in project.transcript
    assert project.read("DOCS/archive/legacy/decisions.jsonl").count("\n") == len(LOG)
    assert "Run a book shop" in project.session().start().context
    project.run("check")


def test_import_loses_nothing_and_numbering_continues(legacy):
    legacy.run("import", "legacy")
    assert_taken_over(legacy)
    settings = legacy.read(".claude/settings.json")
    assert "log_user_message" not in settings and "our_own.ps1" in settings
    legacy.session().prompt("hello")
    assert legacy.json("show", legacy.decide("Next"))["msg"] == 3
    assert legacy.json("list", "decision")[0]["id"] == "DEC-008"


def test_their_drawings_are_left_alone_until_the_import_sets_them_aside(legacy):
    legacy.write("DOCS/decision_tree.txt", "Their tree")
    legacy.run("tree")
    legacy.run("import", "legacy")
    legacy.run("tree")
    assert legacy.read("DOCS/decision_tree_history/legacy_decision_tree.txt") == "Their tree"
    assert "DEC-007" in legacy.read("DOCS/decision_tree.txt")


def test_a_second_import_changes_nothing(legacy):
    legacy.run("import", "legacy")
    legacy.run("tree")
    legacy.commit()
    assert "Nothing new" in legacy.run("import", "legacy").stdout
    assert legacy.git("status", "--porcelain") == ""


def test_work_before_the_import_overwrites_no_log_and_takes_no_used_id(legacy, session):
    log = legacy.read("DOCS/_raw/decisions.jsonl")
    session.prompt("hello")
    assert legacy.decide("Early") == "DEC-008"
    session.stop()
    legacy.run("tree")
    assert legacy.read("DOCS/_raw/decisions.jsonl") == log
    legacy.run("import", "legacy")
    assert_taken_over(legacy)


def test_a_legacy_project_elsewhere_is_copied_in_once(make_project):
    project = make_project(goal="")
    project.session().prompt("said before the import")
    write_legacy(project, "../old/DOCS")
    project.run("import", "legacy", "../old")
    assert "Nothing new" in project.run("import", "legacy", "../old").stdout
    assert_taken_over(project)
    assert project.json("show", "--msg", 3)["text"] == "said before the import"
    assert (project.root / "../old/DOCS/_raw/decisions.jsonl").exists()


def test_a_damaged_log_line_is_named_and_the_log_stays(legacy):
    legacy.append("DOCS/_raw/decisions.jsonl", '{"id": "DEC-0')
    assert "decisions.jsonl:6" in legacy.run("import", "legacy", code=1).stderr
    assert "_comment" in legacy.read("DOCS/_raw/decisions.jsonl")


def test_the_legacy_index_and_state_lose_no_goal_and_raise_no_finding(legacy):
    legacy.write("DOCS/INDEX.md", "# Index\n\nSee STATECHART.md.\n")
    legacy.write("DOCS/CURRENT_STATE.md", "# State\n\n- Primary objective: `Ship by May`\n")
    legacy.run("import", "legacy")
    assert_taken_over(legacy)
    assert "Ship by May" in legacy.read("DOCS/CURRENT_STATE.md")


def test_a_record_of_our_own_makes_way_for_a_legacy_one_with_its_id(make_project):
    project = make_project(goal="")
    project.decide("Use tabs")
    project.decide("Use spaces", "--supersedes", "DEC-001")
    project.append("DOCS/CURRENT_STATE.md", "\nSee DEC-002.\n")
    write_legacy(project, "../old/DOCS")
    project.write(
        "../old/DOCS/PROJECT_LOG.md", "# Log\n\nNewest first.\n\n## 2026-03-01 — Go\n\nx\n"
    )
    assert "Renumbered DEC-001" in project.run("import", "legacy", "../old").stdout
    assert "Nothing new" in project.run("import", "legacy", "../old").stdout
    assert_taken_over(project)
    tabs, spaces = project.json("show", "Use tabs"), project.json("show", "Use spaces")
    assert tabs["superseded_by"] == [spaces["id"]] == ["DEC-009"] and "Oracle" not in tabs["text"]
    assert "See DEC-009." in project.read("DOCS/CURRENT_STATE.md")
    assert [entry["title"] for entry in project.json("list", "journal")] == ["Go"]


def test_making_way_leaves_the_ids_that_legacy_records_cite(project):
    project.run("add", "requirement", "Ours", "--accept", "a")
    project.write("../old/DOCS/DECISIONS.md", "## DEC-001 — Queue\nWhy: w\nImplements: REQ-001\n")
    project.write("../old/DOCS/REQUIREMENTS.md", "## REQ-001 — Theirs\nAccept: b\n")
    project.run("import", "legacy", "../old")
    assert project.json("show", "DEC-001")["fields"]["implements"] == ["REQ-001"]
    assert project.json("show", "REQ-001")["title"] == "Theirs"


def test_a_pending_decision_has_rejected_nothing(legacy):
    entry = {"id": "DEC-009", "title": "cache", "options": ["a", "b"], "status": "pending"}
    legacy.append("DOCS/_raw/decisions.jsonl", json.dumps(entry))
    legacy.run("import", "legacy")
    fields = legacy.json("show", "DEC-009")["fields"]
    assert fields["options"] == ["a", "b"] and "rejected" not in fields


def test_a_log_that_has_our_name_as_a_value_is_still_merged(legacy):
    entry = {"id": "DEC-009", "title": "memory tool", "chosen": "throughline"}
    legacy.append("DOCS/_raw/decisions.jsonl", f"\n{json.dumps(entry)}\n")
    legacy.run("import", "legacy")
    assert legacy.json("show", "DEC-009")["fields"]["chosen"] == ["throughline"]
