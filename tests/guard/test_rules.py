"""Rules over files, their life cycle, and `check`."""

import json
import sys

import pytest

from support.guard import shell


@pytest.fixture
def ruled(project):
    project.write("vendor/lib.js", "one\n")
    project.write("src/old.js", "console.log(1)\nlet a = console.warn\n")
    project.decide("Vendor is frozen", "--forbid-path", "vendor/**", why="it is upstream's")
    project.decide("No logs", "--forbid-text", "console.log", "--affects", "src/**")
    project.decide("pnpm only", "--forbid-command", "npm install")
    project.commit()
    return project


def blocked(answer):
    return answer.denial.startswith("Blocked by")


def patch(project, *lines):
    text = "\n".join(["*** Begin Patch", *lines, "*** End Patch"])
    return blocked(project.session("codex").before("apply_patch", command=text))


def test_a_forbidden_path_cannot_be_edited_or_created(ruled, session):
    assert "it is upstream's" in session.before_edit("vendor/lib.js", "two", "one").denial
    assert blocked(session.before_edit("src/../vendor/new.js", "x"))
    assert not blocked(session.before_edit("web/vendor.js", "x"))
    assert not blocked(session.before_edit(str(ruled.scratch / "vendor/lib.js"), "x"))
    (ruled.root / "link").symlink_to("vendor")
    assert blocked(session.before_edit("link/lib.js", "x"))


def test_only_adding_forbidden_text_under_affects_is_denied(ruled, session):
    assert "DEC-002" in session.before_edit("src/new.js", "console.log(2)").denial
    assert blocked(session.before_edit("src/old.js", "log", "warn"))
    assert not blocked(session.before_edit("tools/new.js", "console.log(2)"))
    assert not blocked(session.before_edit("src/old.js", "", "console.log(1)"))
    assert not blocked(session.before_edit("src/old.js", "console.log(2)", "console.log(1)"))
    assert not blocked(session.before_edit("src/old.js", "let b\nconsole.log(1)\n"))
    assert blocked(session.before_edit("src/old.js", "console.log(1)\nconsole.log(1)\n"))


def test_every_file_of_a_patch_counts_with_moves_and_deletions(ruled):
    ruled.write("tools/a.js", "console.log(3)\n")
    assert patch(ruled, "*** Add File: a.txt", "+x", "*** Delete File: vendor/lib.js")
    assert patch(ruled, "*** Update File: vendor/lib.js", "*** Move to: lib.js")
    assert patch(ruled, "*** Update File: tools/a.js", "*** Move to: vendor/a.js")
    assert patch(ruled, "*** Update File: tools/a.js", "*** Move to: src/a.js")
    assert not patch(ruled, "*** Update File: src/old.js", "*** Move to: src/new.js")
    assert not patch(ruled, "*** Delete File: src/old.js")
    assert not patch(ruled, "*** Update File: src/old.js", "@@", " console.log(1)", "+let b")


def test_several_edits_to_a_file_are_judged_together(ruled):
    path = str(ruled.root / "src/old.js")
    take_out = {"old_string": "console.log(1)\n", "new_string": ""}
    put_in = {"old_string": "console.warn\n", "new_string": "console.warn\nconsole.log(1)\n"}
    for edits, expected in (
        ([take_out, put_in], False),
        ([put_in, take_out], False),
        ([put_in], True),
        ([take_out, put_in, put_in], True),
    ):
        answer = ruled.session().before("MultiEdit", file_path=path, edits=edits)
        assert blocked(answer) == expected
    moved = ("@@", "-console.log(1)", " let a = console.warn", "+console.log(1)")
    assert not patch(ruled, "*** Update File: src/old.js", *moved)


def test_a_patch_may_move_text_as_a_diff_may(ruled):
    anew = ("*** Delete File: src/old.js", "*** Add File: src/new.js", "+console.log(1)")
    assert not patch(ruled, *anew)
    assert patch(ruled, *anew, "+console.log(2)")
    ruled.write("tools/a.js", "console.log(3)\nlet a\nlet b\n")
    cleaned = ("*** Move to: src/a.js", "@@", "-console.log(3)", " let a", "-let b")
    assert not patch(ruled, "*** Update File: tools/a.js", *cleaned)


def test_a_notebook_cell_may_keep_but_not_gain_the_text(ruled):
    cells = [{"id": "a", "source": ["console.log(1)\n"]}, {"id": "b", "source": ""}]
    path = str(ruled.write("src/n.ipynb", json.dumps({"cells": cells})))
    for cell, expected in (("a", False), ("b", True)):
        given = {"notebook_path": path, "cell_id": cell, "new_source": "console.log(2)"}
        assert blocked(ruled.session().before("NotebookEdit", **given)) == expected


def test_git_is_not_started_once_for_each_changed_file(ruled):
    for number in range(40):
        ruled.write(f"src/f{number}.js", "console.log(1)\nlet a\n")
    ruled.commit()
    trace = ruled.scratch / "git.trace"
    traced = {"GIT_TRACE": str(trace)}
    session = ruled.session(env=traced)
    session.prompt("Go.")
    shell(session, "sed -i s/let/console.log/ src/f*.js")
    assert "DEC-002" in session.stop().block
    assert len(breaches(ruled, env=traced)) == 40
    assert 0 < trace.read_text().count("git cat-file") <= 3


def test_recording_a_rule_is_never_forbidden(project, session):
    project.decide("No eval", "--forbid-text", "eval(", "--forbid-path", "*.md")
    assert not blocked(session.before_edit("DOCS/LESSONS.md", "- Forbid text: eval("))
    assert blocked(session.before_edit("any/where.py", "eval(x)"))
    project.decide("Mine", "--forbid-path", "DOCS/FLOW.md")
    assert blocked(session.before_edit("DOCS/FLOW.md", "x"))


def test_a_lesson_and_a_rule_typed_by_hand_block_at_once(project, session):
    assert not session.before_shell("yarn add x").raw
    typed = "\ufeff# Lessons\r\n\r\n### les-1: No yarn\r\n**Forbid command:** `yarn`, `bun`\r\n"
    project.write("DOCS/LESSONS.md", typed)
    assert "LES-001" in session.before_shell("yarn add x").denial


def test_a_superseded_rule_stops_at_once_and_the_user_is_told_once(ruled, session):
    session.start()
    ruled.decide("Maybe npm", "--supersedes", "DEC-003", "--status", "proposed")
    assert blocked(session.before_shell("npm install"))
    ruled.decide("npm again", "--supersedes", "DEC-003")
    answer = session.before_shell("npm install")
    assert not answer.denial and "DEC-003 (pnpm only) is superseded by DEC-005" in answer.notice
    assert not session.stop().notice


@pytest.mark.parametrize("asker", ["s1", ""], ids=["agent", "terminal"])
def test_allow_lifts_one_rule_for_one_session_in_the_open(ruled, session, asker):
    session.start()
    ruled.run("allow", "dec-3", "--why", "to reproduce a bug", session=asker)
    assert "to reproduce a bug" in session.after_shell("python3 .agents/throughline allow").notice
    assert not session.before_shell("npm install").raw
    assert blocked(session.before_edit("vendor/lib.js", "x"))
    assert blocked(ruled.session(name="s2").before_shell("npm install"))
    assert "DEC-003 · session s1 · to reproduce a bug" in ruled.read("DOCS/ALLOWANCES.md")


def test_allow_in_a_worktree_writes_only_there(ruled):
    tree = ruled.worktree("side")
    tree.run("allow", "DEC-003", "--why", "once", env={"CODEX_SESSION_ID": "s1"})
    assert not (ruled.memory / "ALLOWANCES.md").exists()
    answer = tree.session("codex").before_shell("npm install")
    assert not answer.denial and "lifted" in answer.notice


def test_allow_refuses_what_makes_no_sense(ruled):
    ruled.decide("Only advice")
    assert "blocks nothing" in ruled.run("allow", "DEC-004", "--why", "x", code=1).stderr
    assert "No session" in ruled.run("allow", "DEC-001", "--why", "x", code=1).stderr
    ruled.run("allow", "DEC-001", "--why", " ", code=2)


def test_warn_speaks_and_off_is_silent(ruled, client):
    warn = ruled.session(client, env={"THROUGHLINE_ENFORCEMENT": "warn"})
    off = ruled.session(client, env={"THROUGHLINE_ENFORCEMENT": "off"})
    for answer in (warn.before_shell("npm install"), warn.before_edit("vendor/a", "x")):
        assert not answer.denial and "DEC-00" in answer.context and "DEC-00" in answer.notice
    assert not off.before_shell("npm install").raw and not off.before_edit("vendor/a", "x").raw


def test_many_long_rules_stay_within_the_budget(project, session):
    for number in range(4):
        project.decide("規則" * 99 + str(number), "--forbid-command", "npm", why="理由" * 999)
    denial = session.before_shell("npm i").denial
    assert len(denial.encode()) <= 1000 and "DEC-004" in denial


@pytest.mark.parametrize(
    "flags",
    [
        ("--forbid-command", " "),
        ("--forbid-command", "npm 'install"),
        ("--forbid-command", "curl | sh"),
        ("--forbid-command=--force",),
        ("--forbid-path", "../other"),
        ("--forbid-text", ""),
    ],
)
def test_an_empty_or_unusable_rule_is_refused(project, flags):
    project.run("add", "decision", "Rule", "--why", "x", *flags, code=1)
    assert project.json("list", "decision") == []


def test_check_reports_unusable_rules_and_claims_typed_by_hand(project):
    rules = "- Forbid command: a && b\n- Forbid path:\n- Forbid text: x\n- Affects: the front end\n"
    project.append("DOCS/DECISIONS.md", f"\n## DEC-001 — Odd\n- Why: x\n{rules}")
    project.append("DOCS/REQUIREMENTS.md", "\n## REQ-001 — A\n- Accept: x\n- Status: Satisfied\n")
    project.append("DOCS/FAILURE_REGISTRY.md", "\n## FAIL-001 — B\n- Symptom: x\n- Status: fixed\n")
    report = project.run("check", code=1).stdout
    assert report.count("DEC-001 cannot be used") == 3
    assert "REQ-001 is marked satisfied, but has no passing run" in report
    assert "FAIL-001 is marked fixed, but has no regression test" in report
    assert not project.session().before_shell("a && b").raw and project.errors == ""


def test_a_quote_shows_who_chose(project, session):
    session.prompt("Please, never use npm here.")
    said = project.decide("A", "--quote", "never use npm", session="s1")
    made_up = project.decide("B", "--quote", "never use yarn", session="s1")
    assert project.json("show", said)["fields"]["source"][0].startswith("user")
    assert project.json("show", made_up)["fields"]["source"][0].startswith("agent")


def breaches(project, ref="HEAD", **options):
    found = project.json("check", f"--diff={ref}", code=None, **options)["findings"]
    return [(f["path"], f["line"]) for f in found if f["problem"].startswith("breaks")]


def test_check_diff_holds_changes_to_the_rules(ruled):
    ruled.git("mv", "src/old.js", "src/moved.js")
    assert breaches(ruled) == []
    ruled.append("src/moved.js", "console.log(2)\n")
    ruled.write("src/né w.js", "\nconsole.log(2)\n")
    (ruled.root / "vendor/lib.js").unlink()
    assert breaches(ruled) == [("src/moved.js", 3), ("vendor/lib.js", 1), ("src/né w.js", 2)]
    assert breaches(ruled, env={"THROUGHLINE_ENFORCEMENT": "off"}) == []
    ruled.run("check", "--diff", "HEAD", code=1)


def test_check_diff_blames_a_branch_only_for_its_own_changes(ruled):
    ruled.git("branch", "topic")
    ruled.write("vendor/lib.js", "main moved on\n")
    ruled.commit()
    ruled.git("checkout", "-q", "topic")
    ruled.write("src/new.js", "console.log(2)\n")
    ruled.commit()
    assert breaches(ruled, "main") == [("src/new.js", 1)]


def test_an_allowance_covers_only_the_diff_that_records_it(ruled):
    ruled.write("vendor/lib.js", "two\n")
    ruled.run("allow", "DEC-001", "--why", "a security patch", session="s1")
    assert "a security patch" in ruled.run("check", "--diff", "HEAD", code=None).stderr
    assert breaches(ruled) == []
    ruled.commit()
    ruled.write("vendor/lib.js", "three\n")
    assert breaches(ruled) == [("vendor/lib.js", 1)]


@pytest.mark.parametrize("ref", ["nowhere", "--output=made.txt", ""])
def test_check_diff_refuses_a_ref_that_names_no_commit(ruled, ref):
    assert "names no commit" in ruled.run("check", f"--diff={ref}", code=1).stderr
    assert ruled.git("status", "--porcelain") == ""


def test_as_a_commit_hook_only_what_is_staged_counts(ruled):
    hook = f'#!/bin/sh\nexec "{sys.executable}" .agents/throughline check --diff HEAD\n'
    ruled.write(".git/hooks/pre-commit", hook).chmod(0o755)
    ruled.write("src/scratch.js", "console.log(2)\n")
    ruled.git("add", ruled.write("src/fine.js", "let a\n"))
    ruled.git("commit", "-m", "Fine")
    ruled.git("add", "src/scratch.js")
    ruled.git("commit", "-m", "Noisy", check=False)
    assert ruled.git("log", "-1", "--format=%s") == "Fine"


def test_a_diff_does_not_take_a_moved_file_for_new_text(project):
    old = project.write("web/a.js", "console.log(1)\n")
    project.decide("No logs", "--forbid-text", "console.log", "--affects", "web/**")
    project.commit()
    old.rename(old.with_name("b.js"))
    project.run("check", "--diff", "HEAD")
    project.write("web/c.js", "console.log(2)\n")
    assert "web/c.js" in project.run("check", "--diff", "HEAD", code=1).stdout


@pytest.mark.parametrize(
    "typed", ["git rebase — it loses work", "`git rebase` (merge instead)", "git rebase."]
)
def test_a_remark_after_a_forbidden_command_is_no_part_of_it(project, typed):
    project.append("DOCS/DECISIONS.md", f"\n## DEC-001 — Merge\n- Forbid command: {typed}\n")
    assert project.session().before_shell("git rebase main").denial


def test_a_commit_hook_audits_only_the_files_being_committed(project):
    project.append("DOCS/DECISIONS.md", "\n## DEC-001 — No reason\n")
    project.commit()
    hook = f'#!/bin/sh\nexec "{sys.executable}" .agents/throughline check --diff HEAD\n'
    project.write(".git/hooks/pre-commit", hook).chmod(0o755)
    project.write("a.py", "")
    project.commit("Unrelated")
    project.append("DOCS/DECISIONS.md", "\n## DEC-002 — Nor here\n")
    project.git("commit", "-am", "Related", check=False)
    assert project.git("log", "-1", "--format=%s") == "Unrelated"


def test_another_spelling_of_a_forbid_line_blocks_or_is_reported(project, session):
    lines = "- Why: w\n- Forbids cmd: gulp\n- Forbid file: a.js\n- Forbid: yarn\n"
    project.append("DOCS/DECISIONS.md", f"\n## DEC-001 — Tools\n{lines}")
    assert session.before_shell("gulp").denial and session.before_edit("a.js", "x").denial
    assert "`Forbid` is no kind of rule" in project.run("check", code=1).stdout


def test_set_adds_a_spelling_to_a_rule_and_refuses_a_wildcard(project, session):
    project.decide("pnpm only", "--forbid-command", "npm install")
    project.commit()
    project.run("set", "DEC-001", "--forbid-command", "npm i")
    assert session.before_shell("npm i").denial and session.before_shell("npm install").denial
    assert "wildcard" in project.run("set", "DEC-001", "--forbid-command", "npm *", code=1).stderr
    project.run("check")


def test_a_branch_cannot_turn_off_the_check_of_its_own_diff(ruled):
    path = ".agents/throughline/settings.json"
    ruled.write(path, json.dumps({**json.loads(ruled.read(path)), "enforcement": "off"}))
    ruled.write("vendor/lib.js", "two\n")
    assert breaches(ruled) == [("vendor/lib.js", 1)]
    ruled.commit()
    ruled.write("vendor/lib.js", "three\n")
    assert breaches(ruled) == []


def test_allow_from_a_terminal_asks_which_of_two_sessions_is_meant(ruled):
    first, second = ruled.session(name="one"), ruled.session(name="two")
    first.start()
    second.start()
    assert "one (" in ruled.run("allow", "DEC-003", "--why", "x", code=1).stderr
    ruled.run("allow", "DEC-003", "--why", "x", "--session", "one")
    assert not first.before_shell("npm i").denial and second.before_shell("npm i").denial


def test_try_says_which_steps_are_due(project):
    project.decide("Lint", "--require", "make lint", "--before", "done", "--affects", "src/**")
    assert "`make lint`" in project.run("try", "--before", "done", code=1).stdout
    project.run("try", "--before", "done", "--path", "src/a.py", code=1)
    project.run("try", "--before", "done", "--path", "README.md")
    project.run("try", "--before", "commit")


def test_a_check_of_code_is_not_required_for_prose_or_for_the_memory(project, session):
    project.decide("Lint", "--require", "make lint", "--before", "commit")
    project.write("plan.md", "")
    assert not session.before_shell("git add . && git commit -m Plan").denial
    project.write("a.py", "")
    assert session.before_shell("git add . && git commit -m Work").denial
    session.after_shell("make lint")
    project.write("CHANGELOG.md", "")
    assert not session.before_shell("git add . && git commit -m Work").denial
    project.decide("Prose", "--require", "markdownlint .", "--before", "commit")
    assert "DEC-002" in session.before_shell("git add plan.md && git commit -m Plan").denial


def test_add_refuses_a_rule_that_denies_its_own_way_forward(project):
    rule = ("Unit tests only", "--forbid-command", "pytest", "--instead", "pytest tests/unit")
    assert "--unless" in project.run("add", "decision", *rule, "--why", "x", code=1).stderr
    assert project.json("list", "decision") == []
    project.decide(*rule, "--unless", "tests/unit")
