"""Rules that end by themselves, dead ends, and a focus or a plan that the work has overtaken."""

import datetime
import os
import time

import pytest

from throughline.project.project import Project
from throughline.records import progress, store

TODAY = datetime.date.today()
NO_NPM = ("No npm", "--forbid-command", "npm")


def is_denied(project):
    return bool(project.session().before_shell("npm install").denial)


@pytest.mark.parametrize("how", ["done", "dropped", "ticked"])
def test_a_rule_ends_with_its_plan_and_stays_as_history(project, how):
    project.run("add", "plan", "Move to pnpm", "--body", "Swap the lockfile")
    project.decide(*NO_NPM, "--until", "plan:Move to pnpm")
    assert is_denied(project) and "plan:move-to-pnpm" in project.session().start().context
    path = "DOCS/plans/move-to-pnpm.md"
    if how == "ticked":
        project.write(path, project.read(path).replace("[ ]", "[x]"))
    else:
        project.run("set", "move-to-pnpm", "--status", how)
    assert not is_denied(project) and "No npm" not in project.session(name="s2").start().context
    assert project.json("list", "rule") == []
    assert "retired, as the plan move-to-pnpm is" in project.run("show", "DEC-001").stdout


def test_a_rule_holds_through_its_last_day_and_the_cache_notices_the_next(project):
    # In these two zones it is never the same day.
    west, east = {"TZ": "AAA+12"}, {"TZ": "BBB-12"}
    day = time.strftime("%Y-%m-%d", time.gmtime(time.time() - 12 * 3600))
    project.decide(*NO_NPM, "--until", day, env=west)
    assert project.session(env=west).before_shell("npm install").denial
    assert not project.session(env=east).before_shell("npm install").denial


def test_set_moves_the_end_or_removes_it(project):
    assert "ended already" in project.run("add", "lesson", *NO_NPM, "--until", "5 Jan 2020").stdout
    assert "--until" in project.run("set", "LES-001", "--status", "active", code=1).stderr
    for until, holds in ((TODAY, True), ("2020-01-05", False), ("", True)):
        project.run("set", "LES-001", "--until", until)
        assert is_denied(project) is holds


@pytest.mark.parametrize(
    "line, status, is_named",
    [
        ("**Until:** March 1st, 2020 (the launch)", "retired", False),
        ("- until: `Plan: Cart`", "retired", False),
        ("- Until: [Cart](plans/cart.md)", "retired", False),
        ("- Until: 2999-01-01", "active", False),
        ("- Until: -", "active", False),
        ("- Until: 01/02/2020", "active", True),
        ("- Until: plan:gone", "active", True),
        ("- Untill: 2020-03-01", "active", True),
    ],
)
def test_a_typed_end_is_read_or_named(tmp_path, line, status, is_named):
    (tmp_path / "DOCS/plans").mkdir(parents=True)
    (tmp_path / "DOCS/plans/cart.md").write_text("# Cart\nStatus: done\n")
    (tmp_path / "DOCS/LESSONS.md").write_text(f"## LES-1 No npm\n{line}\n- Forbid command: npm\n")
    records = store.load(Project(str(tmp_path)))
    assert (records.get("LES-1").status, bool(records.problems())) == (status, is_named)


@pytest.mark.parametrize(
    "kind, until, code",
    [("lesson", "soon", 2), ("lesson", "plan:none", 1), ("fact", "2999-01-01", 2)],
)
def test_an_end_that_would_never_come_is_refused(project, kind, until, code):
    project.run("add", kind, "No npm", "--until", until, code=code)
    assert project.git("status", "--porcelain") == ""


def test_a_dead_end_is_a_rejected_decision_and_no_rule(project):
    project.decide("Scrape the prices", "--status", "rejected", why="the site bans robots")
    assert project.json("list", "rule") == []
    assert project.json("show", "DEC-001")["status"] == "rejected"


def test_a_focus_is_as_old_as_its_own_text(project):
    project.write("DOCS/CURRENT_STATE.md", "## Goal\nSell\n\n## Focus\nThe cart\n")
    project.git("commit", "-qam", "Focus", "--date", f"@{int(time.time()) - 40 * 86400}")
    project.append("DOCS/CURRENT_STATE.md", "\n## Verified\nTotals\n")
    assert "40 days" in project.session().start().context
    project.write("DOCS/CURRENT_STATE.md", "## Goal\nSell\n\n## Focus\nSearch\n")
    assert "40 days" not in project.session(name="s2").start().context


@pytest.mark.parametrize(
    "path, subject, is_named",
    [
        ("src/tax.py", "Add VAT to the totals", True),
        ("src/pay.py", "Work", True),
        ("README.md", "Mend a typo", False),
        ("DOCS/notes.md", "Plan to add VAT to totals", False),
    ],
)
def test_a_plan_whose_work_was_committed_unticked_is_pointed_out(project, path, subject, is_named):
    project.run("add", "plan", "Cart", "--body", "Add VAT to totals\nTake cards in src/pay.py")
    project.commit()
    assert "tick" not in project.session().start().context
    project.write(path, "x = 1\n")
    project.commit(subject)
    assert ("tick" in project.session(name="s2").start().context) is is_named
    # Whoever has since edited the plan has seen that commit.
    plan = project.append("DOCS/plans/cart.md", "- [ ] Send a receipt\n")
    os.utime(plan, (time.time() + 5, time.time() + 5))
    loaded = Project(str(project.root))
    assert progress.overtaken(loaded, store.load(loaded).get("cart")) == ""
