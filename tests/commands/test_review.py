import re

import pytest
from markdown_it import MarkdownIt


@pytest.fixture
def branch(project):
    project.decide("Web stack")
    project.decide("Leave the vendor folder", "--forbid-path", "vendor/**", "--parent", "DEC-001")
    project.decide("pnpm only", "--forbid-command", "npm install", "--forbid-command", "yarn")
    project.decide("No sudo", "--forbid-command", "sudo")
    project.commit()
    project.git("checkout", "-qb", "work")
    return project


def test_review_puts_what_happened_to_the_rules_first(branch):
    branch.session().prompt("we never log card numbers")
    branch.run("set", "DEC-002", "--status", "rejected")
    ledger = branch.read("DOCS/DECISIONS.md")
    branch.write("DOCS/DECISIONS.md", re.sub(r"- Forbid command: `?yarn`?\n", "", ledger))
    branch.run("allow", "DEC-004", "--why", "one install", session="s1")
    flags = (
        "--quote",
        "never log card numbers",
        "--forbid-text",
        "log(card",
        "--parent",
        "DEC-001",
    )
    branch.decide("No card numbers in logs", *flags)
    branch.git("add", "-A")
    branch.git("commit", "-qm", "Rules", "--author", "Second Author <second@example.invalid>")
    branch.decide("Cache for a minute")
    branch.decide("Answer in German", "--personal")
    branch.run("add", "requirement", "Guest checkout", "--accept", "no account")
    branch.run("run", "--for", "REQ-001", "--", "python3", "-c", "raise SystemExit(1)", code=1)

    review = branch.json("review", "main")
    assert [(rule["change"], rule["id"]) for rule in review["rules"]] == [
        ("ended", "DEC-002"),
        ("weakened", "DEC-003"),
        ("lifted", "DEC-004"),
        ("added", "DEC-005"),
    ]
    made = {row["id"]: (row["author"], row["user_said"]) for row in review["decisions"]}
    assert (made["DEC-005"], made["DEC-006"]) == (("Second Author", True), (None, False))
    assert [run["exit"] for run in review["requirements"][0]["evidence"]] == [1]
    tree = [(row["id"], row["depth"]) for row in review["tree"]]
    assert tree[:3] == [("DEC-001", 0), ("DEC-002", 1), ("DEC-005", 1)]
    text = branch.run("review", "main").stdout
    assert text.index("no decision supersedes it") < text.index("### Decisions")
    assert "German" not in text + str(review)


def test_a_formatters_pass_is_no_change_and_a_wrong_ref_is_refused(branch):
    branch.write("DOCS/DECISIONS.md", branch.read("DOCS/DECISIONS.md").replace("\n", "\r\n"))
    assert "Nothing in it has changed" in branch.run("review", "main").stdout
    assert "names no commit" in branch.run("review", "mian", code=1).stderr


def test_record_text_stays_text(branch):
    hostile = "<img src=x onerror=y> ![a](b) [c](d) `<b>` \\[e](f) *g* ``h` <i>"
    branch.decide(hostile, "--forbid-text", hostile, why=f"# {hostile}")
    page = MarkdownIt("commonmark").render(branch.run("review", "main").stdout)
    assert set(re.findall(r"<(\w+)", page)) <= {"h2", "h3", "ul", "li", "strong", "code"}
    assert "&lt;img src=x onerror=y&gt; ![a](b) [c](d)" in page


def test_a_rule_that_forbids_what_another_requires_is_a_warning(branch):
    branch.decide("Install first", "--require", "npm install", "--before", "commit")
    assert "DEC-005 requires" in branch.json("review", "main")["warnings"][0]
    check = branch.json("check")
    assert check["ok"] and "DEC-005 requires" in check["warnings"][0]["problem"]
