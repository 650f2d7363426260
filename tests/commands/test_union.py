"""What `merge=union` does to a revert, a dropped commit and a cherry-pick, with real git."""

import pytest


def commit_rules(project, with_code=True):
    """Commit a rule against npm and then one against yarn. Gives the base and the two commits."""
    commits = [project.git("rev-parse", "HEAD")]
    for tool in ("npm", "yarn"):
        project.decide(f"No {tool}", "--forbid-command", tool)
        if with_code:
            project.write(f"{tool}.txt", "banned\n")
        commits.append(project.commit(f"Ban {tool}"))
    return commits


def in_force(project):
    return [record["title"] for record in project.json("list", "rule")]


@pytest.mark.parametrize("how", ["revert", "revert that changes no file", "drop"])
def test_a_rule_that_outlived_its_commit_is_named_and_fix_ends_it(project, how):
    base, first, _ = commit_rules(project, with_code=how != "revert that changes no file")
    if how == "drop":
        project.git("rebase", "--onto", base, first)
    else:
        project.git("revert", "--no-edit", first, check=False)
    assert in_force(project) == ["No yarn", "No npm"]
    (finding,) = project.json("check", code=1)["findings"]
    assert "DEC-001 was kept by `merge=union`" in str(finding) and first[:7] in str(finding)
    project.run("check", "--fix")
    assert in_force(project) == ["No yarn"]


def test_a_rule_that_a_cherry_pick_brought_along_is_left_for_the_user_to_delete(project):
    base, _, second = commit_rules(project)
    project.git("switch", "-qc", "release", base)
    project.git("cherry-pick", second)
    assert "Delete the record" in project.run("check", "--fix", code=1).stdout
    assert in_force(project) == ["No yarn", "No npm"]
    ledger = project.read("DOCS/DECISIONS.md")
    project.write("DOCS/DECISIONS.md", ledger.replace("No npm\n", "No npm\n\n- Amended: kept\n"))
    project.run("check")
    project.write("DOCS/DECISIONS.md", ledger[: ledger.index("## DEC-001")])
    project.run("check")


def test_history_that_is_rewritten_without_a_loss_is_not_reported(project):
    base, first, second = commit_rules(project)
    for name, steps in {
        "reordered": [("cherry-pick", second), ("cherry-pick", first)],
        "squashed": [("cherry-pick", "-n", first, second), ("commit", "-C", second)],
        "reapplied": [("merge", second), ("revert", first), ("revert", "HEAD")],
    }.items():
        project.git("switch", "-qc", name, base)
        for verb, *args in steps:
            project.git(verb, "--no-edit", *args)
        assert "merge=union" not in project.run("check", code=None).stdout, name
