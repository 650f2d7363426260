"""Lessons, facts, runbooks, changes and flows."""

import time

import pytest


def test_a_lesson_is_a_numbered_rule_in_the_brief(project, session):
    assert project.json("add", "lesson", "Run migrations before seeding")["id"] == "LES-001"
    assert "LES-001 Run migrations before seeding" in session.start().context


def test_the_brief_has_a_facts_line_and_not_its_body(project, session):
    project.run("add", "fact", "Staging is reset on Mondays", "--body", "Ask Ops for a delay.")
    project.run("add", "fact", "cdn", "--body", "Images are cached for a week\nPurge by tag.")
    project.write("DOCS/facts/vat.md", "---\r\nname: vat\r\ndescription: VAT is 20%\r\n---\r\nHMRC")
    brief = session.start().context
    for line in ("Staging is reset on Mondays", "cdn: Images are cached", "vat: VAT is 20%"):
        assert line in brief
    assert "Ask Ops" not in brief and "Purge" not in brief and "HMRC" not in brief
    project.run("forget", "cdn")
    assert "Images" not in session.start().context
    project.run("check")


@pytest.mark.parametrize(
    ("second", "refused"),
    [
        ("The staging DB listens on port 5433", True),
        ("staging database runs on port 5433 now, behind the VPN", True),
        ("The production database runs on port 5433", False),
        ("The staging cache runs on port 6379", False),
        ("The staging database is reset on Mondays", False),
    ],
)
def test_a_near_duplicate_fact_is_refused_in_favour_of_the_first(project, second, refused):
    first = project.json("add", "fact", "The staging database runs on port 5433")
    done = project.run("add", "fact", second, code=int(refused))
    assert (first["path"] in done.stderr) is refused
    if refused:
        project.run("add", "fact", second, "--relates-to", first["id"])
    project.run("check")


def test_a_runbook_has_a_purpose_steps_and_dated_gotchas(project, session):
    project.run("add", "runbook", "Deploy", "--body", "Build the image\nPush it")
    project.run("gotcha", "deploy", "Stop the workers first")
    project.run("gotcha", "Deploy", "The token is ghp_" + "a1B2" * 9 + "\n## Steps")
    today = time.strftime("%Y-%m-%d")
    text = project.read("DOCS/runbooks/deploy.md")
    assert "- Purpose: Deploy" in text and "1. Build the image\n2. Push it" in text
    assert text.endswith(f"workers first\n- {today}: The token is [REDACTED] ## Steps\n")
    brief = session.start().context
    assert "\ndeploy" in brief and "Build the image" not in brief


def test_a_gotcha_joins_the_others_in_a_hand_typed_runbook(project):
    path = project.write("DOCS/runbooks/a.md", "# A\r\n### GOTCHAS:\r\n- old\r\n\r\n## Links\r\n")
    project.run("gotcha", "a", "new")
    assert (
        f"- old\r\n- {time.strftime('%Y-%m-%d')}: new\r\n\r\n## Links".encode() in path.read_bytes()
    )


@pytest.mark.parametrize(
    "given", [("VAT is in", "--implements", "REQ-001"), ("REQ-001",), ("VAT",)]
)
def test_a_change_is_filled_from_the_requirement_the_commit_and_the_runs(project, given):
    project.run("add", "requirement", "Totals include VAT", "--accept", "100 becomes 120")
    project.run("add", "requirement", "Search is quick", "--accept", "under a second")
    run = "# Run\n- For: REQ-001\n- Command: pytest -k vat\n- Exit: 0\n- Level: E2\n"
    project.write("DOCS/runs/one.md", run)
    commit = project.commit("Add VAT")
    text = project.read(project.json("add", "change", *given)["path"])
    for said in ("Totals include VAT", "REQ-001", "100 becomes 120", commit[:7], "pytest -k vat"):
        assert said in text
    assert "Search" not in text and project.json("show", "REQ-001")["kind"] == "requirement"


def test_adding_a_flow_again_rewrites_its_section_in_place(project):
    for title in ("Search", "Checkout", "Login"):
        project.run("add", "flow", title, "--body", f"{title}.py:start\n{title}.py:finish")
    project.run("add", "flow", "checkout", "--body", "pay.py:charge", "--changed", "one step")
    assert [flow["title"] for flow in project.json("list", "flow")].count("Checkout") == 1
    text = project.read("DOCS/FLOW.md")
    assert "Checkout.py" not in text and "2. Login.py:finish" in text
    assert text.index("## Login") < text.index("pay.py:charge") < text.index("## Search")
    assert "- Entry: pay.py:charge\n- Changed this pass: one step" in text
    project.run("add", "flow", "Checkout", code=1)
    assert project.read("DOCS/FLOW.md") == text


def test_editing_a_file_of_a_flow_brings_one_reminder(project, session):
    project.run("add", "flow", "Checkout", "--body", "`src/cart.py:total`, then `pay.py:charge`")
    session.start()
    assert session.edit("lib/cart.py", "x = 1").context == ""
    assert '"Checkout"' in session.edit("src/cart.py", "x = 1").context
    assert session.edit("src/cart.py", "x = 2").context == ""
    assert project.errors == ""


def test_a_tiny_project_gains_each_home_on_first_use(make_project):
    project = make_project(tier="tiny")
    project.write("app.py", "def main(): ...\n")
    for kind in ("lesson", "fact", "runbook", "plan", "flow", "change"):
        project.run("add", kind, f"First {kind}", "--body", "app.py:main")
    project.run("handoff", "--stopped", "here", "--next", "go on")
    assert "First plan" in project.session().start().context
    project.run("check")


def test_flows_whose_titles_differ_only_in_symbols_are_both_kept(project):
    titles = ("GET /users", "GET /users/*", "get /users/*")
    ids = [project.json("add", "flow", t, "--body", f"step for {t}")["id"] for t in titles]
    assert ids == ["get-users", "get-users-2", "get-users-2"]
    assert "step for GET /users\n" in project.read("DOCS/FLOW.md")
    project.run("check")


def test_set_keeps_front_matter_as_front_matter(project):
    project.write("DOCS/facts/vat.md", "---\nname: vat\ndescription: VAT is 20%\n---\nHMRC\n")
    project.run("set", "vat", "--description", "VAT is 21%")
    assert (
        project.read("DOCS/facts/vat.md") == "---\nname: vat\ndescription: VAT is 21%\n---\nHMRC\n"
    )
