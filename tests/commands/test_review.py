import re

import pytest
from markdown_it import MarkdownIt

from support.project import Project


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
    hostile = "<img src=x onerror=y> ![a](b) [c](d) `<b>` \\[e](f) *g* ``h` <i> https://j www.k"
    branch.decide(hostile, "--forbid-text", hostile, why=f"# {hostile}")
    text = branch.run("review", "main").stdout
    assert "https\\://j www\\.k" in text
    page = MarkdownIt("commonmark").render(text)
    assert set(re.findall(r"<(\w+)", page)) <= {"h2", "h3", "ul", "li", "strong", "code"}
    assert "&lt;img src=x onerror=y&gt; ![a](b) [c](d)" in page


def test_it_says_what_was_edited_and_what_was_deleted(project):
    adr = "# {0}. Use {1}\n\n## Status\n\n{2}\n\n## Decision\n\nWe use {1}.\n"
    project.write("adr/0001-kafka.md", adr.format(1, "Kafka", "Accepted"))
    project.write("adr/0002-redis.md", adr.format(2, "Redis", "Accepted"))
    project.decide("Orders", "--chosen", "Postgres")
    project.run("add", "requirement", "Refunds", "--accept", "within a day")
    project.commit()
    project.git("checkout", "-qb", "work")
    project.append("adr/0001-kafka.md", "But only for orders.\n")
    project.git("rm", "-q", "adr/0002-redis.md")
    project.write("adr/0003-grpc.md", adr.format(3, "gRPC", "Proposed"))
    project.write("DOCS/REQUIREMENTS.md", "# Requirements\n")
    settings = ".agents/throughline/settings.json"
    project.write(settings, project.read(settings).replace('"block"', '"off"'))
    project.write("DOCS/DECISIONS.md", project.read("DOCS/DECISIONS.md").replace("Postgres", "CSV"))
    project.commit()

    review = project.json("review", "main")
    assert {row["id"]: row["change"] for row in review["decisions"] + review["requirements"]} == {
        "ADR-0001": "edited",
        "ADR-0002": "deleted",
        "ADR-0003": "added",
        "DEC-001": "edited",
        "REQ-001": "deleted",
    }
    text = project.run("review", "main").stdout
    assert "**Ended:** ADR-0002" in text
    assert "from block to off" in text.partition("###")[0]


def test_a_shallow_clone_says_what_it_cannot_know(branch):
    branch.decide("Cache for a minute")
    branch.commit()
    branch.git("commit", "-qm", "Later", "--allow-empty")
    shallow = branch.scratch / "shallow"
    branch.git("clone", "-q", "--depth=1", "--no-single-branch", branch.root.as_uri(), shallow)
    review = Project(shallow, branch.scratch).json("review", "origin/main")
    assert "--unshallow" in review["notices"][0]
    assert [(row["id"], row["author"]) for row in review["decisions"]] == [("DEC-005", None)]
