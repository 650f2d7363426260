"""Decisions that may contradict each other are named, and never refused."""

import pytest

from throughline.memory import reader, rivals
from throughline.memory.kinds import KINDS


@pytest.mark.parametrize(
    "first, second, is_named",
    [
        ("The timeout is 30 seconds", "The timeout is 60 seconds", True),
        ("HTTP timeout: 30s", "Set the HTTP client timeout to 2 minutes", True),
        ("Use Postgres for orders", "Orders are stored in MongoDB", True),
        ("Commit lockfiles", "Never commit lockfiles", True),
        ("Use pnpm instead of npm", "Use npm", True),
        ("Use pnpm\n- Rejected: npm — a second lockfile", "Switch to npm", True),
        ("Database\n- Chosen: Postgres", "Database\n- Chosen: MySQL, as we know it", True),
        ("Indent with tabs\n- Affects: web/**", "Indent with spaces\n- Affects: web/src/", True),
        ("Indent with tabs\n- Affects: web/**", "Indent with spaces\n- Affects: api/**", False),
        ("Indent with tabs", "Indent with spaces\n- Relates to: DEC-001", False),
        ("The timeout is 60 seconds", "The timeout is one minute", False),
        ("The read timeout is 30 seconds", "The write timeout is 60 seconds", False),
        ("Use Redis for sessions", "Use Redis for rate limits", False),
        ("Never use npm", "Never use yarn", False),
        ("Deploy on Tuesdays", "Deploy with Ansible", False),
        ("Rule 1", "Rule 2", False),
    ],
)
def test_two_values_for_one_subject_are_a_pair(first, second, is_named):
    text = f"## DEC-001 — {first}\n\n## DEC-002 — {second}\n"
    records, _ = reader.read_ledger(text, KINDS["decision"], "DECISIONS.md")
    assert bool(rivals.pairs(records)) == bool(rivals.pairs(records[::-1])) == is_named


def test_add_and_check_warn_until_the_two_are_linked(project):
    project.decide("The timeout is 30 seconds")
    added = project.run("add", "decision", "The timeout is 60 seconds", "--why", "w").stdout
    assert "`set DEC-002 --supersedes DEC-001`" in added
    assert "may contradict DEC-001" in project.run("check").stdout
    project.run("set", "DEC-002", "--supersedes", "DEC-001")
    assert project.json("check")["warnings"] == []
    project.decide("Commit lockfiles")
    project.decide("Never commit lockfiles")
    assert len(project.json("check")["warnings"]) == 1
    flags = ("--why", "w", "--supersedes", "DEC-002")
    assert project.json("add", "decision", "Timeout: 90s", *flags)["may_contradict"] == []
