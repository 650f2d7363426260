"""Records as people and agents really type them."""

import pytest

CLEAN = """# Decisions

## DEC-002 — pnpm only

- Why: two lockfiles drifted and broke CI.
- Rejected: npm
- Rejected: yarn
- Affects: package.json, web/**
- Forbid command: npm install
- Supersedes: DEC-001

## DEC-001 — Any manager

- Why: no reason yet
"""
HEAD, NEWER, OLDER = CLEAN.replace("\n## ", "\0## ").split("\0")
SPELLINGS = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "bom with no title": "\ufeff" + NEWER + "\n" + OLDER,
    "no final newline": CLEAN.rstrip(),
    "no blank lines": CLEAN.replace("\n\n", "\n"),
    "many blank lines": CLEAN.replace("\n", "\n\n"),
    "trailing spaces": CLEAN.replace("\n", "  \n"),
    "title above": "Exported 2026-12-01\n\n# 2026-12-01 export\n\n" + CLEAN,
    "no bullets": CLEAN.replace("\n- ", "\n"),
    "no-break spaces": CLEAN.replace(" ", "\xa0"),
    "stars": CLEAN.replace("\n- ", "\n* "),
    "bold": CLEAN.replace("- Why:", "**Why:**").replace("- Affects:", "- **Affects**:"),
    "letter case": CLEAN.replace("Why", "WHY")
    .replace("DEC-", "dec-")
    .replace("Forbid c", "forbid C"),
    "hyphen": CLEAN.replace(" — ", " - "),
    "colon": CLEAN.replace(" — ", ": "),
    "short ids": CLEAN.replace("DEC-00", "DEC-"),
    "other levels": CLEAN.replace("## DEC-002", "#### DEC-002").replace("## DEC-001", "# DEC-001"),
    "bold id": CLEAN.replace("## DEC-002 — pnpm only", "**DEC-002 — pnpm only**"),
    "oldest first": f"{HEAD}\n{OLDER}\n{NEWER}",
    "wrapped": CLEAN.replace("drifted and", "drifted\n  and").replace("no reason", "no\nreason"),
    "nested list": CLEAN.replace("Rejected: npm\n- Rejected: yarn", "Rejected:\n  - npm\n  - yarn"),
    "backticks": CLEAN.replace("npm install", "`npm install`"),
    "grouped by date": CLEAN.replace("## DEC-002", "## 2026-08-11\n\n### DEC-002"),
    "examples": CLEAN + "\n<!--\n## DEC-008 — No\n- Why: no\n-->\n",
    "fenced example": CLEAN.replace(
        "ns\n", "ns\n\n````md\n```\n## DEC-009 — No\n- Why: no\n````\n", 1
    ),
}


def summary(project):
    records = project.json("list", "decision", "--all")
    return sorted((r["id"], r["title"], r["status"], r["fields"]) for r in records)


@pytest.mark.parametrize("name", SPELLINGS)
def test_every_spelling_reads_as_the_clean_file(project, name):
    project.write("DOCS/DECISIONS.md", CLEAN)
    expected = summary(project)
    assert [row[2] for row in expected] == ["superseded", "active"]
    project.write(
        "DOCS/DECISIONS.md",
        SPELLINGS[name]
        .replace("Supersedes: dec", "Supersedes: DEC")
        .replace("Supersedes: DEC-1", "Supersedes: DEC-001"),
    )
    assert summary(project) == expected
    assert project.decide("Next") == "DEC-003"
    assert summary(project)[:2] == expected
    project.run("check")


@pytest.mark.parametrize(
    "date",
    ["2026-08-21", "2026/8/21", "21 Aug 2026", "August 21st, 2026", "21.08.2026", "8/21/2026"],
)
def test_a_decision_headed_by_a_date_has_its_slug_as_id(project, date):
    project.append(
        "DOCS/DECISIONS.md",
        f"\n### {date} — Money is an integer\nWhy: floats\nAlternative rejected: decimal\n",
    )
    record = project.json("show", "money-is-an-integer")
    assert (record["date"], record["fields"]["rejected"]) == ("2026-08-21", ["decimal"])


def test_unknown_fields_prose_and_line_endings_survive_a_change(project):
    text = "## DEC-001 — Tabs\r\n\r\n**Status:** Accepted\r\nOwner: design\r\n\r\nSome prose.\r\n"
    project.write("DOCS/DECISIONS.md", text)
    record = project.json("show", "dec-1")
    assert (record["status"], record["fields"]["owner"], record["body"]) == (
        "active",
        ["design"],
        "Some prose.",
    )
    project.run("set", "DEC-001", "--status", "rejected")
    changed = text.replace("**Status:** Accepted", "- Status: rejected")
    assert (project.memory / "DECISIONS.md").read_bytes() == changed.encode()


@pytest.mark.parametrize(
    "text, cause",
    [
        (b"## DEC-002\n- Why: w\n", "no title"),
        (b"## DEC- - Title\n- Why: w\n", "no number"),
        (b"## Use tabs\nThe linter wants them.\n", "not read as a record"),
        (b"## DEC-002 - T\n- Why: w\n- Status: maybe\n", "unknown status"),
        (b"## 01/02/2026 - T\n- Why: w\n", "ambiguous date"),
        (b"## DEC-002 - Caf\xe9\n- Why: w\n", "not UTF-8"),
        (b"```\n", "never closed"),
        (b"<<<<<<< HEAD\n", "merge conflict"),
        (b"## DEC-002 - T\n", "no `Why`"),
        (b"## DEC-002 - T\n- Why: w\n- Parent: DEC-077\n", "which is no record"),
        (b"## DEC-001 - Twin\n- Why: w\n", "is also the id"),
    ],
)
def test_check_names_what_is_wrong_and_the_rest_still_load(project, text, cause):
    project.write(
        "DOCS/DECISIONS.md", b"# Decisions\n\n" + text + b"\n## DEC-001 - Sound\n- Why: w\n"
    )
    (finding,) = [f for f in project.json("check", code=1)["findings"] if cause in f["problem"]]
    assert finding["path"] == "DOCS/DECISIONS.md" and finding["line"] >= 3 and finding["remedy"]
    assert "Sound" in project.run("list").stdout


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_a_ledger_in_another_encoding_is_named_to_the_user_and_never_written_to(project, encoding):
    path = project.write("DOCS/DECISIONS.md", CLEAN.encode(encoding))
    for name in ("first", "second"):
        notice = project.session(name=name).start().notice
        assert "DOCS/DECISIONS.md" in notice and "Save it as UTF-8" in notice
    assert "UTF-8" in project.run("check", "--fix", code=1).stdout
    assert "UTF-8" in project.run("add", "decision", "T", "--why", "w", code=1).stderr
    assert path.read_bytes() == CLEAN.encode(encoding)


def test_the_user_hears_of_a_goal_in_another_encoding(project):
    project.write("DOCS/CURRENT_STATE.md", "## ROOT goal\nSell maps\n".encode("utf-16"))
    assert "DOCS/CURRENT_STATE.md" in project.session().start().notice
