"""Each refusal names its cause and changes nothing."""

import pytest

from support.project import Project, git
from support.rollback import everything


def refused(project, *args):
    before = everything(project)
    message = project.run("rollback", *(args or ["DEC-002"]), "--apply", code=1).stderr
    assert everything(project) == before
    return message


def test_uncommitted_code(built):
    built.write("src/base.py", "edited")
    assert "uncommitted code in src/base.py" in refused(built)
    assert "--apply would refuse" in built.run("rollback", "DEC-002").stdout


@pytest.mark.parametrize("ignored", [False, True])
def test_a_file_in_the_way(built, ignored):
    built.git("rm", "-q", "src/base.py")
    built.commit()
    built.append(".git/info/exclude", "base.py\n" * ignored)
    built.write("src/base.py", "mine")
    assert "in the way: src/base.py" in refused(built)


def test_a_conflict(built):
    built.write("src/cache.py", "built upon\n")
    built.commit()
    assert "conflicts with later work in src/cache.py" in refused(built, "DEC-002", "--only")


@pytest.mark.parametrize("doing", ["merge", "rebase"])
def test_a_merge_or_rebase_under_way(built, doing):
    built.git("switch", "-qc", "side", "HEAD~1")
    built.write("src/ci.yml", "another\n")
    built.commit()
    built.git(doing, "main", check=False)
    assert f"A {doing} is under way" in refused(built)


def test_a_commit_lost_to_a_squash(built):
    built.git("reset", "-q", "--soft", "HEAD~5")
    built.commit("Squashed")
    assert "squash" in refused(built)


def test_a_shallow_clone(built):
    git(built.scratch, "clone", "-q", "--depth", "1", built.root.as_uri(), "shallow")
    assert "shallow clone" in refused(Project(built.scratch / "shallow", built.scratch))


def test_a_message_with_no_decision(built):
    assert "Message 6 produced no decision" in refused(built, "--msg", 6)


def test_no_git(built):
    assert (
        "git is not installed" in built.run("rollback", "DEC-002", env={"PATH": ""}, code=1).stderr
    )
    (built.root / ".git").rename(built.scratch / "git")
    assert "not in a git repository" in refused(built)


def test_codexs_sandbox_previews_and_asks_for_approval_to_apply(built, real_codex):
    before, command = everything(built), "python3 .agents/throughline rollback DEC-002"
    replies = [
        real_codex.Shell(command),
        real_codex.Shell(f"{command} --apply"),
        real_codex.Say("Ok."),
    ]
    run = real_codex.run_session(built.root, ["Go back."], replies)
    preview, applied = run.requests[-1].tool_outputs()
    assert "src/cache.py" in preview and "with approval" in applied
    assert everything(built) == before


def test_a_decision_from_before_the_first_commit(project):
    project.git("update-ref", "-d", "HEAD")
    project.decide("First")
    project.commit()
    assert "before the first commit" in refused(project, "DEC-001")


def test_no_git_identity(built):
    built.env = {name: value for name, value in built.env.items() if not name.endswith("_EMAIL")}
    built.git("config", "user.useConfigOnly", "true")
    assert "user.email" in refused(built)
