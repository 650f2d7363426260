import re


def ledger(count, extra=""):
    entry = "## DEC-{0:03} — Rule {0}\n\n- Why: reason number {0} ends here\n\n"
    return "# Decisions\n\n" + extra + "".join(entry.format(n) for n in range(1, count + 1))


def test_brief_has_goal_rules_failures_and_the_transcripts_place(project, session):
    project.decide("pnpm only", "--rejected", "npm", why="two lockfiles drifted")
    project.run("add", "failure", "Cart total is off", "--symptom", "one cent short")
    project.run("add", "requirement", "Guest checkout", "--accept", "no account needed")
    brief = session.start().context
    for part in (
        "Sell books online",
        "DEC-001 pnpm only",
        "two lockfiles drifted",
        "one cent short",
        "REQ-001",
        "DOCS/_raw/user_messages.txt",
        "python3 .agents/throughline",
    ):
        assert part in brief


def test_an_empty_goal_is_asked_for(make_project):
    assert "Ask the user" in make_project(goal="").session().start().context


def test_only_active_decisions_are_rules(project, session):
    old = project.decide("Use MySQL")
    project.decide("Use Postgres", "--supersedes", old)
    project.decide("Use Oracle", "--status", "rejected")
    project.decide("Use Mongo", "--status", "proposed", "--supersedes", "DEC-002")
    brief = session.start().context
    assert "Postgres" in brief and not re.search("MySQL|Oracle|Mongo", brief)


def test_a_thousand_decisions_fit_whole_and_the_rest_are_counted(project, session):
    huge = (
        f"## DEC-1001 — Huge\n- Why: {'y' * 200_000}\n\n## Oldest pin\n- Why: kept\n- Pin: yes\n\n"
    )
    project.write("DOCS/DECISIONS.md", ledger(1000, huge))
    brief = session.start().context
    assert len(brief.encode()) <= 6000 and "yyy" not in brief and "Oldest pin" in brief
    shown = re.findall(r"- DEC-\d+ Rule (\d+)", brief)
    assert all(f"reason number {n} ends here" in brief for n in shown)
    left = int(re.search(r"\((\d+) more not shown: `.* list rules`", brief)[1])
    assert len(shown) + brief.count("DEC-1001 Huge") + left == 1001


def test_resume_and_compact_back_to_back_give_one_brief(project):
    project.decide("pnpm only")
    for name, order in (("a", ("resume", "compact")), ("b", ("compact", "resume"))):
        session = project.session("codex", name)
        session.prompt("Build X.")
        both = "".join(session.start(source).context for source in order)
        assert both.count("pnpm only") == 1 and both.count("Build X.") == 1


def test_a_subagent_is_briefed_and_tracked_apart(project, client):
    parent, child = project.session(client), project.session(client, agent="child")
    parent.start()
    project.decide("pnpm only", "--affects", "web/**")
    assert "pnpm only" in child.start().context
    assert child.before_edit("web/a.js", "x").raw == ""
    assert "pnpm only" in parent.before_edit("web/a.js", "x").denial


def test_an_unreadable_record_is_named_and_the_rest_load(project, session):
    project.write("DOCS/DECISIONS.md", ledger(2, "## DEC-x — Broken\nsome words\n\n"))
    brief = session.start().context
    assert "DOCS/DECISIONS.md:3" in brief and "Rule 1" in brief and "Rule 2" in brief


def test_codex_gets_the_agreement_beside_a_rulebook_that_hides_ours(project):
    assert "Working agreement" not in project.session("codex").start().context
    project.write("AGENTS.override.md", "Our own rules.\n")
    assert "Working agreement (read AGENTS.md" in project.session("codex", "s2").start().context


def test_a_session_that_ends_leaves_the_next_brief_ready(project, session):
    project.decide("pnpm only")
    session.end()
    before = {path: path.stat().st_mtime_ns for path in project.memory.glob(".cache/*.*")}
    assert "pnpm only" in project.session(session.client, "next").start().context
    assert before and all(path.stat().st_mtime_ns == when for path, when in before.items())


def test_answers_do_not_displace_the_request_after_a_compaction(project):
    session = project.session()
    session.prompt("Build gift cards.")
    for number in range(5):
        answers = {"answers": {f"Option {number}?": "No"}}
        session.send("PostToolUse", tool_name="AskUserQuestion", tool_response=answers)
    brief = session.start("compact").context
    assert 'first asked (msg 1): "Build gift cards."' in brief and "Option 4?" in brief


def test_a_section_that_fails_costs_no_other_and_the_user_is_told(project, session):
    project.decide("pnpm only")
    project.run("add", "fact", "Totals are in pence")
    project.append(".agents/throughline/brief/sections.py", "facts_table = None\n")
    answer = session.start()
    assert "pnpm only" in answer.context and "Totals are in pence" not in answer.context
    assert "had to skip a script" in answer.notice


def test_an_agent_with_no_hooks_can_print_the_brief(project):
    project.decide("pnpm only")
    printed = project.run("brief").stdout
    assert "Sell books online" in printed and "DEC-001 pnpm only" in printed
    assert not (project.memory / "_raw/.state/sessions").exists()


def test_what_the_user_said_what_blocks_and_what_was_used_outlast_newer_trivia(project):
    session = project.session()
    session.prompt("no, migrations are never edited once merged")
    project.run("add", "lesson", "Leave merged migrations", "--quote", "never edited once merged")
    project.decide("No sudo", "--forbid-command", "sudo")
    project.decide("Invoices are rounded half up")
    project.decide("Icons are outlined")
    assert "DEC-002" in session.prompt("what did we decide about rounding invoices?").context
    trivia = "\n## DEC-{0} — Trivia {0}\n\n- Why: {1}\n- Recorded: 2099-01-01\n"
    project.append(
        "DOCS/DECISIONS.md", "".join(trivia.format(n, "x " * 40) for n in range(100, 200))
    )
    brief = project.session(name="later").start().context
    given = re.findall(r"(?m)^- ((?:DEC|LES)-\d+)", brief)
    assert given[:4] == ["LES-001", "DEC-001", "DEC-002", "DEC-199"]
