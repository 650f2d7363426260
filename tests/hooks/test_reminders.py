import itertools

import pytest


@pytest.fixture
def crowded(project):
    """More rules than a brief holds; the oldest, about invoices, is left out of it."""
    entry = "## DEC-{0:03} — Widget{0} uses gadget{0}\n- Why: {1}\n\n"
    first = "## DEC-001 — Invoices round half to even\n- Why: auditors\n- Affects: billing/**\n\n"
    rest = "".join(entry.format(n, "a long reason " * 6) for n in range(2, 200))
    project.write("DOCS/DECISIONS.md", first + rest)
    return project


@pytest.mark.parametrize(
    "prompt", ["Fix the rounding on invoices", "look at billing/tax.py", "does dec-001 hold"]
)
def test_a_rule_that_bears_on_the_prompt_is_given_once(crowded, session, prompt):
    assert "auditors" not in session.start().context
    given = session.prompt(prompt).context
    assert "auditors" in given and "background only (not a request)" in given
    assert "why: auditors" not in session.prompt(prompt).context
    session.start("compact")
    assert "auditors" in session.prompt(prompt).context


def test_a_rule_from_the_brief_returns_when_it_has_faded_and_is_the_topic(project):
    project.decide("Integration tests avoid mocks and stubs", why="they hid an outage")
    session, on_topic = project.session(), "Write stubs and mocks for the integration suite"
    assert "hid an outage" in session.start().context
    assert session.prompt(on_topic).context == ""
    for _ in range(7):
        session.prompt("ok")
    assert session.prompt("The integration is late. Mocks of the logo. Ticket stubs.").context == ""
    assert "hid an outage" in session.prompt(on_topic).context
    assert session.prompt(on_topic).context == ""


def test_unrelated_prompts_cost_little_and_ok_nothing(crowded):
    session = crowded.session()
    session.start()
    assert session.prompt("ok").raw == ""
    verbs = ["Add", "Fix", "Rename", "Move", "Style", "Test", "Hide", "Sort", "Centre", "Document"]
    things = [
        "footer",
        "menu",
        "avatar",
        "spinner",
        "form",
        "tooltip",
        "modal",
        "tab",
        "icon",
        "map",
    ]
    answers = [session.prompt(f"{v} the {t}") for v, t in itertools.product(verbs, things)]
    assert sum(len(answer.context.encode()) for answer in answers) <= 10_000


def test_pinned_rules_return_every_twenty_prompts(project):
    project.decide("Never force-push", "--pin")
    session = project.session()
    session.start()
    given = [n for n in range(1, 42) if "force-push" in session.prompt("next").context]
    assert given == [20, 40]


def test_a_hand_edit_reaches_the_next_prompt(project, session):
    project.decide("Tabs", why="old reason")
    session.start()
    project.write("DOCS/DECISIONS.md", project.read("DOCS/DECISIONS.md").replace("old", "new"))
    assert "new reason" in session.prompt("ok").context
    assert session.prompt("ok").raw == ""


def test_a_rule_that_ends_is_named_with_its_successor(project, session):
    project.decide("Use MySQL")
    session.start()
    project.decide("Use Postgres", "--supersedes", "DEC-001")
    given = session.prompt("ok").context
    assert "No longer in force: DEC-001" in given and "Use Postgres" in given


def test_the_agents_own_new_rule_is_not_read_back_to_it(project, session):
    session.start()
    printed = project.run("add", "decision", "Tabs", "--why", "taste").stdout
    session.after_shell("python3 .agents/throughline add decision Tabs --why taste", 0, printed)
    assert session.prompt("ok").raw == ""


def test_a_rule_from_elsewhere_is_not_taken_for_the_agents_own(project, session):
    session.start()
    project.decide("Spaces in YAML")
    line = "python3 .agents/throughline add decision Tabs --why taste > /dev/null"
    session.before_shell(line)
    project.decide("Tabs")
    session.after_shell(line)
    context = session.prompt("ok").context
    assert "Spaces in YAML" in context and "Tabs" not in context


@pytest.mark.parametrize(
    ("title", "prompt"),
    [
        ("Deployments wait for Monday", "deploy it"),
        ("Facturación en euros", "arregla la facturacion"),
        ("Never cache getUserById", "speed up get_user_by_id"),
    ],
)
def test_a_prompt_finds_a_rule_in_another_form_of_its_words(crowded, session, title, prompt):
    ledger = crowded.read("DOCS/DECISIONS.md")
    crowded.write("DOCS/DECISIONS.md", ledger.replace("Invoices round half to even", title))
    assert title not in session.start().context
    assert title in session.prompt(prompt).context


def test_a_secret_typed_into_a_rule_is_not_repeated(project, session):
    session.start()
    typed = "\n## DEC-001 — Staging\n- Why: it is at postgres://app:hunter2hunter2@db/app\n"
    project.append("DOCS/DECISIONS.md", typed)
    context = session.prompt("ok").context
    assert "DEC-001 Staging" in context and "hunter2" not in context


def test_always_repeats_within_the_budget(crowded, client):
    session = crowded.session(client, env={"THROUGHLINE_REMINDERS": "always"})
    session.start()
    for answer in (session.prompt("ok"), session.prompt("ok"), session.before_edit("a.txt", "x")):
        assert "DEC-199" in answer.context and len(answer.context.encode()) <= 1000


def test_reading_a_file_delivers_its_rules_so_that_the_edit_passes(crowded):
    session = crowded.session()
    session.start()
    assert (
        "auditors" in session.before("Read", file_path=str(crowded.root / "billing/a.py")).context
    )
    assert session.before_edit("billing/a.py", "x").raw == ""


def test_a_command_that_names_a_file_delivers_its_rules(crowded, session):
    crowded.write("billing/a.py", "")
    assert session.before_shell("ls -la").raw == ""
    assert "auditors" in session.before_shell("sed -n 1,20p 'billing/a.py'").context


def test_an_edit_is_held_once_a_turn_and_its_retry_passes(crowded, session):
    session.prompt("go")
    crowded.decide("Strict types", "--affects", "*.ts")
    assert "auditors" in session.before_edit("billing/a.py", "x").denial
    assert session.before_edit("billing/a.py", "x").raw == ""
    second = session.before_edit("web/b.ts", "x")
    assert "Strict types" in second.context and not second.denial


@pytest.mark.parametrize(
    "content, env", [("x" * 2100, {}), ("x", {"THROUGHLINE_ENFORCEMENT": "warn"})]
)
def test_a_large_edit_or_a_warning_project_is_never_held(crowded, client, content, env):
    answer = crowded.session(client, env=env).before_edit("billing/a.py", content)
    assert "auditors" in answer.context and not answer.denial
