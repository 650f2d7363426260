"""Whose rule it is: personal rules, packs, and the two layouts."""

import json
import re

import pytest

from support.project import git

LEDGER = """# Decisions

## DEC-001 — pnpm only

- Why: lockfiles drifted
- Forbid command: npm install

## No force pushes

- Why: history was lost
- Protect branch: release

## DEC-003 — Use Mongo

- Status: rejected
- Forbid command: psql
"""


def denial(project, command):
    return project.session().before_shell(command).denial


def tracked_text(project):
    project.commit()
    return project.git("log", "-p", "-1") + project.git("grep", "-ih", "german", check=False)


def test_a_personal_rule_holds_in_every_worktree_and_reaches_no_teammate(project):
    other = project.worktree("other")
    assert not denial(project, "yarn add x")
    mine = other.decide("Answer in German", "--personal", "--forbid-command", "yarn")
    assert (mine, project.decide("pnpm only")) == ("MY-DEC-001", "DEC-001")
    assert mine in denial(project, "yarn add x")
    assert "German" in other.session().start().context
    assert other.git("status", "--porcelain") == ""
    assert "German" not in tracked_text(project)
    assert "German" not in project.clone("theirs").session().start().context
    project.run("check")
    project.run("set", "my-dec-1", "--status", "retired")
    assert not denial(other, "yarn add x")


def test_a_personal_rule_is_in_nothing_that_is_shared_and_survives_git_clean(project):
    base = project.git("rev-parse", "HEAD")
    project.decide("Answer in German", "--personal", "--forbid-command", "yarn", "--tags", "german")
    project.decide("pnpm only")
    session = project.session()
    session.start()
    assert session.before_shell("yarn").denial
    project.run("allow", "MY-DEC-001", "--why", "German again", session=session.id)
    project.run("handoff", "--stopped", "Here", "--next", "Go on", session=session.id)
    project.run("report")
    shared = project.read("DOCS/report.html") + project.run("review", base).stdout
    shared += tracked_text(project)
    assert "pnpm only" in shared and not re.search("German|MY-DEC", shared)
    project.git("clean", "-fdxq")
    assert project.json("show", "MY-DEC-001")["title"] == "Answer in German"


def test_no_link_crosses_between_a_personal_rule_and_the_teams(project):
    flags = ("decision", "Answer in German", "--why", "w", "+", "lesson", "Be brief")
    assert [r["id"] for r in project.json("add", "--personal", *flags)] == [
        "MY-DEC-001",
        "MY-LES-001",
    ]
    project.decide("pnpm only")
    for args, cause in (
        (["add", "decision", "T", "--why", "w", "--supersedes", "Answer in German"], "is personal"),
        (["add", "decision", "T", "--why", "as MY-DEC-001 says"], "is personal"),
        (["set", "DEC-001", "--relates-to", "MY-LES-001"], "is personal"),
        (["set", "MY-DEC-001", "--supersedes", "DEC-001"], "whole team"),
        (["add", "plan", "Holiday", "--personal"], "Only a decision or a lesson"),
    ):
        assert cause in project.run(*args, code=None).stderr
    project.decide("Answer in French", "--personal", "--supersedes", "MY-DEC-001")
    project.append(
        "DOCS/_raw/personal.txt", "\n## DEC-009 — Typed\n- Why: w\n- Supersedes: DEC-001\n"
    )
    in_force = {record["id"] for record in project.json("list")}
    assert in_force == {"DEC-001", "MY-DEC-002", "MY-DEC-009", "MY-LES-001"}


@pytest.fixture
def source(tmp_path):
    """A repository with a memory, and nothing else of Throughline's."""
    folder = tmp_path / "Acme"
    (folder / "DOCS").mkdir(parents=True)
    (folder / "DOCS/DECISIONS.md").write_text(LEDGER, "utf-8")
    git(folder, "init", "-q")
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "Rules")
    return folder


@pytest.mark.parametrize("as_url", [False, True])
def test_a_pack_is_pinned_and_blocks_and_a_refresh_shows_the_change(project, source, as_url):
    address = source.as_uri() if as_url else source
    project.decide("Tabs")
    assert not denial(project, "npm install")
    pack = project.json("import", "pack", address)
    assert (pack["commit"], pack["rules"]) == (git(source, "rev-parse", "HEAD"), 2)
    assert "ACME-DEC-001" in denial(project, "npm install") and not denial(project, "psql")
    unnumbered = max(pack["added"], key=len)
    assert project.decide("Spaces", "--supersedes", unnumbered) == "DEC-002"
    project.commit()
    project.run("check")
    assert "No rule has changed" in project.run("import", "pack", address).stdout
    assert project.git("status", "--porcelain") == ""

    changed = LEDGER.replace("npm install", "yarn").replace("rejected", "active")
    (source / "DOCS/DECISIONS.md").write_text(changed, "utf-8")
    git(source, "commit", "-qam", "Change")
    assert not denial(project, "yarn")
    printed = project.run("import", "pack", address).stdout
    for line in ("+ added ACME-DEC-003", "~ changed ACME-DEC-001", "- Forbid command: npm install"):
        assert line in printed
    assert denial(project, "yarn")
    assert project.json("show", unnumbered)["superseded_by"] == ["DEC-002"]


def test_a_pack_can_be_taken_at_an_earlier_commit(project, source):
    earlier = git(source, "rev-parse", "HEAD")
    (source / "DOCS/DECISIONS.md").write_text(LEDGER.replace("rejected", "active"), "utf-8")
    git(source, "commit", "-qam", "Change")
    pack = project.json("import", "pack", f"{source.as_uri()}#{earlier}")
    assert (pack["commit"], pack["rules"]) == (earlier, 2)


def test_a_local_decision_supersedes_a_packs_rule_and_nothing_else_changes_it(project, source):
    project.decide("Tabs")
    project.run("import", "pack", source, "--name", "org")
    assert "--supersedes" in project.run("set", "org-dec-1", "--status", "retired", code=1).stderr
    project.decide("npm is fine here", "--supersedes", "ORG-DEC-001")
    assert not denial(project, "npm install")
    assert project.json("show", "DEC-001")["status"] == "active"
    assert project.json("import", "pack", source)["pack"] == "org"


@pytest.mark.parametrize("is_typed", [False, True])
def test_a_link_follows_a_packs_rule_when_the_source_renumbers_it(project, tmp_path, is_typed):
    def publish(*rules):
        text = ""
        for number, (title, command, uid) in enumerate(rules, 1):
            text += f"## DEC-00{number} — {title}\n\n- Why: w\n- Forbid command: {command}\n"
            text += "\n" if is_typed else f"- Recorded: 2026-01-01 · uid {uid}\n\n"
        (tmp_path / "org").mkdir(exist_ok=True)
        (tmp_path / "org/DECISIONS.md").write_text(text, "utf-8")
        project.run("import", "pack", tmp_path / "org")
        lines = ("yarn", "npm i", "git push -f")
        return [line for line in lines if project.run("try", "--", line, code=None).returncode]

    yarn, npm = ("No yarn", "yarn", "aaaaaa"), ("No npm", "npm", "bbbbbb")
    force = ("Never force push", "git push --force", "cccccc")
    publish(yarn, npm)
    project.decide("npm is fine here", "--supersedes", "ORG-DEC-002")
    retitled = npm if is_typed else ("Only pnpm", *npm[1:])
    assert publish(yarn, force, retitled) == ["yarn", "git push -f"]
    assert publish(yarn) == ["yarn"]
    assert publish(yarn, force) == ["yarn", "git push -f"]


def test_a_pack_takes_neither_personal_rules_nor_the_claim_that_the_user_spoke(make_project):
    project, origin = make_project(), make_project("origin", record_layout="files")
    origin.session().prompt("always use pnpm")
    origin.run("add", "decision", "pnpm only", "--quote", "always use pnpm")
    origin.decide("Answer in German", "--personal")
    assert "with uncommitted changes" in project.run("import", "pack", origin.root).stdout
    (rule,) = project.json("list")
    assert (rule["id"], rule["pack"], rule["msg"]) == ("ORIGIN-DEC-001", "origin", None)
    assert "source" not in rule["fields"]
    project.run("check")


def test_a_bad_source_changes_nothing(project, source, tmp_path):
    project.run("import", "pack", source)
    project.commit()
    ledger = source / "DOCS/DECISIONS.md"

    def refusal(*args):
        said = project.run("import", "pack", *args, code=None)
        assert said.returncode and project.git("status", "--porcelain") == ""
        return said.stderr

    assert "neither a folder nor a git URL" in refusal(tmp_path / "absent")
    assert "neither a folder nor a git URL" in refusal("ext::git-upload-pack")
    assert "could not be fetched" in refusal((tmp_path / "absent").as_uri())
    assert "comes from" in refusal(source.as_uri())
    project.write("DOCS/packs/notes.md", "# Mine\n")
    project.commit()
    assert "no pack that we wrote" in refusal(source, "--name", "notes")
    assert "this project" in refusal(".")
    assert "cannot name a pack" in refusal(source, "--name", "../x")
    assert "cannot name a pack" in refusal(source, "--name", "my")
    for text, cause in (
        ("# Decisions\n", "has 0 decisions"),
        (LEDGER + "<<<<<<< HEAD\n", "merge conflict"),
        (LEDGER.replace("npm install", "a | b"), "cannot be used"),
    ):
        ledger.write_text(text, "utf-8")
        assert cause in refusal(source)
    ledger.unlink()
    (tmp_path / "outside.md").write_text(LEDGER, "utf-8")
    ledger.symlink_to(tmp_path / "outside.md")
    assert "not a plain file" in refusal(source)
    git(source, "commit", "-qam", "A link")
    assert "has 0 decisions" in refusal(source.as_uri(), "--name", "linked")


def move_to(project, layout):
    name = ".agents/throughline/settings.json"
    project.write(name, json.dumps(json.loads(project.read(name)) | {"record_layout": layout}))
    return project.json("layout")


def contents(project):
    records = project.json("list", "--all")
    return {r["id"]: {key: r[key] for key in r.keys() - {"path", "line"}} for r in records}


def test_written_records_move_to_files_and_back_byte_for_byte(project):
    project.run(
        *(
            "add",
            "decision",
            "npm",
            "--why",
            "w",
            "--affects",
            "src/**",
            "--body",
            "a\n\n```\nb\nc\nd\ne\n```",
        ),
        *("+", "decision", "pnpm", "--why", "w", "--supersedes", "DEC-001"),
        *("+", "requirement", "Fast", "--accept", "a", "+", "lesson", "Read first"),
    )
    project.commit()
    before = contents(project)
    assert len(move_to(project, "files")["moved"]) == 4
    assert "DEC-00" not in project.read("DOCS/DECISIONS.md") and contents(project) == before
    assert "rewritten" not in project.run("check", code=None).stdout
    assert len(move_to(project, "ledger")["moved"]) == 4
    assert project.git("diff", "DOCS") == project.git("ls-files", "-o", "--exclude-standard") == ""


def test_a_comment_that_closes_a_record_moves_with_it(project):
    project.write("DOCS/DECISIONS.md", LEDGER.replace("install\n", "install\n<!-- ask first -->\n"))
    move_to(project, "files")
    assert "ask first" in project.read(project.json("show", "DEC-001")["path"])
    move_to(project, "ledger")
    assert "install\n<!-- ask first -->\n" in project.read("DOCS/DECISIONS.md")


def test_a_typed_record_moves_unless_it_would_read_otherwise(project):
    grouped = "\n## Rejected\n\n### DEC-009 — Tabs\n\nWhy: w\n"
    project.write("DOCS/DECISIONS.md", (LEDGER + grouped).replace("\n", "\r\n"))
    before = contents(project)
    moved = move_to(project, "files")
    assert (len(moved["moved"]), moved["left"]) == (3, ["DEC-009"]) and contents(project) == before
    # As after a kill, when the files are written and the ledger is not.
    project.write("DOCS/DECISIONS.md", LEDGER + grouped)
    project.run("layout")
    assert len(project.json("list", "--all")) == 4
    assert move_to(project, "ledger")["left"] == [] and contents(project) == before
