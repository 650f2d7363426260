import pytest

from support.project import Project, git

SAME = ["--chosen", "pnpm", "--rejected", "npm", "--rejected", "yarn", "--rejected", "bun"]
SAME += ["--affects", "web/**", "--forbid-command", "npm install", "--forbid-command", "npm i"]


def pull(project, other):
    other.commit()
    project.commit()
    project.git("pull", "-q", "--no-rebase", "--no-edit", other.root, "main", check=False)


def test_new_ids_skip_other_branches_and_worktrees(project):
    project.git("switch", "-qc", "feature")
    project.decide("On a branch")
    project.commit()
    project.git("switch", "-q", "main")
    assert project.worktree("other").decide("Uncommitted, in a worktree") == "DEC-002"
    assert project.decide("Here") == "DEC-003"


@pytest.mark.parametrize("layout", ["ledger", "files"])
@pytest.mark.parametrize("title", ["pnpm only", "another title"])
def test_twin_records_from_two_clones_merge_whole_and_in_force(make_project, layout, title):
    ours = make_project(record_layout=layout)
    theirs = ours.clone("theirs")
    written = []
    for clone, name in ((ours, "pnpm only"), (theirs, title)):
        clone.decide(name, *SAME, "--body", "one\ntwo\nthree\nfour\nfive")
        clone.run(
            "set", "DEC-001", "--tags", "js", "--pin", "--entity", "web", "--status", "active"
        )
        written.append(clone.json("show", "DEC-001"))
    pull(ours, theirs)
    for record in written:
        merged = ours.json("show", record["uid"])
        assert (merged["text"], merged["status"]) == (record["text"], "active")
    assert "check --fix" in ours.run("check", code=1).stdout
    ours.run("check", "--fix")
    assert sorted(record["id"] for record in ours.json("list")) == ["DEC-001", "DEC-002"]


def test_renumbering_carries_the_references_that_meant_the_record(project):
    theirs = project.clone("theirs")
    for clone, name in ((project, "ours"), (theirs, "theirs")):
        clone.decide(name)
        clone.run("add", "requirement", f"for {name}", "--accept", "a", "--depends-on", "DEC-001")
    theirs.decide("theirs again", "--supersedes", "DEC-001")
    pull(project, theirs)
    assert {r["title"] for r in project.json("list", "decision")} == {"ours", "theirs again"}
    project.run("check", "--fix")
    records = {record["title"]: record for record in project.json("list", "--all")}
    for name in ("ours", "theirs"):
        assert records[f"for {name}"]["fields"]["depends on"] == [records[name]["id"]]
    assert (records["ours"]["status"], records["theirs"]["status"]) == ("active", "superseded")


def test_two_successors_of_one_decision_are_reported(project):
    project.decide("Use MySQL")
    project.commit()
    theirs = project.clone("theirs")
    project.decide("Use Postgres", "--supersedes", "DEC-001")
    theirs.decide("Use SQLite", "--supersedes", "DEC-001")
    pull(project, theirs)
    assert "two successors" in project.run("check", "--fix", code=1).stdout
    project.decide("Postgres it is", "--supersedes", "DEC-002, DEC-003")
    project.run("check")


def test_a_pulled_rule_reaches_a_running_session(project, session):
    theirs = project.clone("theirs")
    session.start()
    theirs.decide("pnpm only")
    pull(project, theirs)
    assert "pnpm only" in session.prompt("ok").context


def test_a_fresh_crlf_clone_works_with_no_install_step(project, client):
    project.decide("pnpm only", "--forbid-command", "npm install")
    project.commit()
    git(project.scratch, "clone", "-q", "-c", "core.autocrlf=true", project.root, "crlf")
    clone = Project(project.scratch / "crlf", project.scratch)
    assert b"\r\n" in (clone.memory / "DECISIONS.md").read_bytes()
    session = clone.session(client)
    assert "pnpm only" in session.start().context
    assert session.before_shell("npm install").denial
    clone.run("check")
    assert clone.git("status", "--porcelain") == ""


def test_renumbering_follows_a_mention_by_the_commit_that_wrote_it(project):
    other = project.clone("other")
    for clone, name in ((project, "tabs"), (other, "spaces")):
        clone.decide(f"Use {name}")
        clone.run("add", "runbook", name, "--body", "Follow DEC-001")
        clone.commit(name)
    pull(project, other)
    project.run("check", "--fix", code=None)
    for name in ("tabs", "spaces"):
        decision = project.json("show", f"Use {name}")["id"]
        assert f"Follow {decision}" in project.read(f"DOCS/runbooks/{name}.md")


def test_rollback_tells_apart_the_commits_of_two_decisions_that_had_one_id(project):
    theirs = project.clone("theirs")
    for clone, name in ((project, "ann"), (theirs, "bob")):
        clone.decide(f"Keep {name}")
        clone.write(f"{name}.py", name)
        clone.commit("Work\n\nDecision: DEC-001")
    pull(project, theirs)
    project.run("check", "--fix")
    project.commit()
    for name, other in (("ann", "bob"), ("bob", "ann")):
        preview = project.run("rollback", f"Keep {name}", "--only").stdout
        assert f"{name}.py" in preview and f"{other}.py" not in preview


def test_renumbering_names_a_mention_in_the_current_state(project):
    theirs = project.clone("theirs")
    project.decide("Use tabs")
    theirs.decide("Use Postgres")
    theirs.append("DOCS/CURRENT_STATE.md", "\nNext: carry out DEC-001.\n")
    pull(project, theirs)
    assert "either could be meant: DOCS/CURRENT_STATE.md:" in project.run("check", "--fix").stdout
