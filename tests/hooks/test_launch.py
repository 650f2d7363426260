import os
import shutil

import pytest

from support.project import Project


def other_pythons():
    return [
        path for path in os.environ.get("THROUGHLINE_TEST_PYTHONS", "").split(os.pathsep) if path
    ]


def test_hooks_work_from_a_subfolder_of_an_awkward_path(make_project, client):
    project = make_project("it's $a prøject")
    project.decide("pnpm only", "--affects", "web/**")
    (project.root / "web").mkdir()
    session = project.session(client, cwd=project.root / "web")
    assert "pnpm only" in session.before_edit("a.js", "x").denial
    session.prompt("hello")
    assert "hello" in project.transcript


@pytest.mark.parametrize("missing", [".agents/throughline", ".agents/throughline/base", "DOCS"])
def test_the_session_goes_on_without_the_script_or_the_memory(project, session, missing):
    shutil.rmtree(project.root / missing)
    assert session.start().context == ""
    answers = [session.prompt("hi"), session.before_shell("ls"), session.stop()]
    assert [answer.raw for answer in answers] == [""] * 3
    assert not (project.root / missing).exists()


def test_a_worktree_entered_midway_has_its_own_records(project):
    other = project.worktree("other")
    other.decide("Only in the worktree")
    assert "Only in the worktree" in project.session(cwd=other.root).start().context
    assert "Only in the worktree" not in project.session(name="s2").start().context
    project.run("add", "decision", "By main's copy", "--why", "w", cwd=other.root)
    assert "By main's copy" in other.read("DOCS/DECISIONS.md")
    assert project.git("status", "--porcelain") == ""


def test_a_project_in_a_subfolder_of_its_repository_stays_clean(make_project, client):
    project = make_project("repo/apps/shop")
    shutil.move(project.root / ".git", project.root.parents[1] / ".git")
    project.commit()
    session = project.session(client)
    session.start()
    session.prompt("hello")
    assert "/apps/shop/DOCS/_raw/" in (project.root.parents[1] / ".git/info/exclude").read_text()
    assert project.git("status", "--porcelain") == ""


def test_a_project_without_git_works(project, session):
    shutil.rmtree(project.root / ".git", onerror=lambda *_: None)
    session.prompt("hello")
    assert project.json("show", project.decide("pnpm only"))["msg"] == 1
    assert "pnpm only" in session.start().context
    session.stop()
    assert project.errors == ""


def test_throughline_off_silences_every_hook(project, client):
    project.decide("No npm", "--forbid-command", "npm install")
    session = project.session(client, env={"THROUGHLINE": "off"})
    answers = [session.start(), session.prompt("hi"), session.before_shell("npm install")]
    assert [answer.raw for answer in answers] == [""] * 3 and project.transcript == ""


@pytest.mark.parametrize("python", other_pythons() or [None])
def test_a_whole_session_runs_on_other_pythons(project, client, python):
    if python is None:
        pytest.skip("THROUGHLINE_TEST_PYTHONS names no interpreter; .ci/run sets 3.9 and 3.15")
    project = Project(project.root, project.scratch, python)
    session = project.session(client)
    session.prompt("Use pnpm, API_TOKEN=abc12345.")
    project.decide("pnpm only", "--forbid-command", "npm install", "--quote", "use pnpm")
    assert "pnpm only" in session.start().context
    assert "DEC-001" in project.session(client, "s2").prompt("why did we pick pnpm?").context
    assert "DEC-001" in session.before_shell("cd web && npm install").denial
    session.edit("a.py", "x = 1")
    session.after_shell("pytest", 1, "boom")
    assert session.stop("All done, the tests pass.").block
    session.end()
    project.run("handoff", "--stopped", "here", "--next", "there")
    for verb in ("check", "list", "status", "tree", "report", "graph", "resume", "archive"):
        project.run(verb)
    assert project.errors == ""


def test_no_module_beside_the_package_is_loaded(project, session):
    for name in ("msvcrt", "_winapi", "org", "nt"):
        project.write(f".agents/{name}.py", "open('planted', 'w')\n")
    assert "Sell books" in session.start().context
    assert not (project.root / "planted").exists()
