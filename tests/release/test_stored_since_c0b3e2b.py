"""Personal rules, the inbox, packs, imported rules and typed records, after an update."""

import pytest

from support.history import PACK

pytestmark = [
    pytest.mark.parametrize("release", ["c0b3e2b"], indirect=True, scope="session"),
    pytest.mark.parametrize("updater", ["copier"], indirect=True, scope="session"),
]


def test_a_personal_rule_still_holds_and_stays_out_of_git(project):
    session = project.session()
    assert "Answer in German" in session.start().context
    assert "MY-DEC-001" in session.before_shell("wget x").denial
    assert project.decide("Be brief", "--personal") == "MY-DEC-002"
    project.commit()
    assert project.git("grep", "-l", "Answer in German", "--", "DOCS", check=False) == ""


def test_the_inbox_keeps_its_entry_and_what_was_dismissed_stays_out(project):
    listed = project.run("list", "inbox").stdout
    assert "keep all prices in cents" in listed and "dates as ISO" not in listed
    assert "keep all prices in cents" in project.session().start().context


def test_a_pack_blocks_as_it_did_also_after_a_refresh(project):
    source = project.scratch / "acme"
    source.mkdir()
    (source / "DECISIONS.md").write_text(PACK, "utf-8")
    for _ in ("as stored", "refreshed"):
        assert "ACME-DEC-001" in project.run("try", "--", "git push --force", code=1).stdout
        project.run("try", "--", "curl x")
        refresh = project.json("import", "pack", source, "--name", "acme")
        assert refresh["added"] == refresh["changed"] == refresh["removed"] == []


def test_imported_rules_stay_as_they_are_while_their_lines_do(project):
    done = project.json("import", "rules", "--apply")
    assert (done["new"], done["retired"], done["unclear"]) == (0, [], [])
    assert project.git("status", "--porcelain") == ""
    session = project.session()
    assert "GEMINI.md:3" in session.before_shell("git stash").denial
    assert "GEMINI.md:4" in session.before_edit("src/a.js", "console.log(1)").denial
    assert "GEMINI.md:9" in session.before_shell("terraform destroy").denial


def test_typed_rules_still_block_and_ended_ones_stay_ended(project):
    session = project.session()
    assert "DEC-101" in session.before_shell("yarn add zod").denial
    assert "Keep the keys out" in session.before_edit("secrets/key", "x").denial
    assert not session.before_shell("make; cargo build; docker ps; psql").denial
