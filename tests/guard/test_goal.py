import pytest

ASIDES = (
    "Write a poem about penguins.",
    "Compare two espresso machines for me.",
    "Plan a holiday in Portugal.",
    "Explain the rules of cricket.",
)


def turn(session, request):
    session.prompt(request)
    return session.stop().notice


def test_the_status_is_written_quietly_after_a_turn(project, session):
    assert not turn(session, "Speed up the checkout.")
    written = project.read("DOCS/GOAL_STATUS.md")
    assert "ON-TRACK" in written and "early warning" in written
    assert project.git("status", "--porcelain") == "" and project.errors == ""
    assert "early warning" in project.run("status").stdout


@pytest.fixture
def planned(project):
    project.run("add", "plan", "Gift vouchers", "--status", "active", "--body", "- [ ] Redeem one")
    return project


def test_straying_from_the_goal_alone_is_written_and_never_told(project):
    session = project.session()
    assert not any(turn(session, request) for request in ASIDES)
    assert "DRIFTING" in project.read("DOCS/GOAL_STATUS.md")


def test_turns_that_the_user_did_not_start_are_no_drift(planned):
    session = planned.session()
    for aside in ASIDES:
        session.prompt("<task-notification>A task has ended</task-notification>")
        assert not session.stop(aside).notice
    assert planned.json("status")["status"] == "ON-TRACK"


def test_work_that_leads_on_from_the_plan_is_no_drift(planned):
    session = planned.session()
    requests = (
        "Gift vouchers need a balance, an expiry date and a ledger.",
        "Round the ledger balance to whole cents in each currency.",
        "Which currency has no cents? Yen, won and forint?",
        "Format yen and won without decimals on receipts.",
        "Print the receipts with wider margins and decimals aligned.",
    )
    assert not any(turn(session, request) for request in requests)


def test_drift_takes_several_turns_and_is_told_once(project, planned, session):
    notices = [turn(session, request) for request in (*ASIDES, ASIDES[0])]
    assert ["DRIFTING" in notice for notice in notices] == [False, False, False, True, False]
    assert "Gift vouchers" in notices[3] and project.json("status")["status"] == "DRIFTING"
    assert "penguin" not in project.read("DOCS/GOAL_STATUS.md")
    assert "ON-TRACK" in turn(session, "Back to selling books.")


def test_side_questions_and_small_talk_do_not_flip_it(planned):
    session = planned.session()
    small = ("ok", "continue", "run the tests", "thanks, commit that")
    for request in (*ASIDES[:2], "Fix the checkout.", *ASIDES[2:], *small):
        assert not turn(session, request)


@pytest.mark.parametrize(
    "record",
    [("plan", "Trip", "--body", "- [ ] Portugal"), ("requirement", "Trip", "--accept", "Portugal")],
)
def test_the_active_plan_and_the_requirements_count_as_the_goal(project, record):
    project.run("add", *record)
    session = project.session()
    assert not any(turn(session, request) for request in ASIDES)


def test_only_an_open_failure_that_blocks_something_blocks(project, session):
    project.run("add", "requirement", "Pay by card", "--accept", "a card is charged")
    project.run("add", "failure", "Typo", "--symptom", "teh")
    assert not turn(session, "ok")
    project.run("add", "failure", "Gateway down", "--symptom", "503", "--blocks", "REQ-001")
    assert "BLOCKED. FAIL-002 (Gateway down) blocks REQ-001" in turn(session, "ok")
    assert not turn(session, "ok")
    project.run("set", "FAIL-002", "--status", "monitoring")
    assert "0 of 1 requirements" in turn(session, "ok")


def test_with_no_goal_nothing_can_drift(make_project):
    project = make_project(goal="")
    assert not any(turn(project.session(), request) for request in ASIDES)
    assert "no ROOT goal" in project.json("status")["reason"]


def test_without_a_transcript_drift_is_judged_from_the_edits(make_project):
    project = make_project(transcript="off")
    project.run("add", "requirement", "Pay by card", "--accept", "a card is charged")
    session = project.session()
    for name in ("penguins", "espresso", "cricket"):
        session.prompt("A confidential wish.")
        session.edit(f"games/{name}.py", "x")
        notice = session.stop().notice
    assert "DRIFTING" in notice
    kept = [path.read_bytes() for path in project.memory.rglob("*") if path.is_file()]
    assert not any(b"confidential" in content for content in kept)
