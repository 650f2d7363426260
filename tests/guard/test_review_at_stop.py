"""The review at Stop of what commands changed."""

import shutil

import pytest

from support.guard import shell
from support.project import Project


@pytest.fixture
def ruled(project):
    project.write("vendor/lib.js", "one\n")
    project.write("src/a.js", "let a\n")
    project.write(".gitignore", ".env\ndist/\n")
    project.decide("Frozen", *(f"--forbid-path={path}" for path in ("vendor/**", ".env", "dist/")))
    project.decide("No logs", "--forbid-text", "console.log", "--affects", "src/**")
    project.commit()
    yield project
    assert project.errors == ""


@pytest.mark.parametrize(
    "command, rule",
    [
        ("ls vendor/* | xargs sed -i s/one/two/", "DEC-001"),
        ("python3 -c \"open('vendor/new.js', 'w')\"", "DEC-001"),
        ("ls vendor/* | xargs sed -i s/one/two/ && git commit -qam Work", "DEC-001"),
        ("(cd vendor); echo 'console.log(a)' >> src/a.js", "DEC-002"),
        ("printf 'console.%s' log > src/b.js", "DEC-002"),
        ("ls src/* | xargs sed -i s/let/console.log/; git commit -qam Work", "DEC-002"),
    ],
)
def test_what_a_command_changed_is_caught_once(ruled, session, command, rule):
    session.prompt("Go.")
    shell(session, command)
    assert rule in session.stop().block
    again = session.stop(active=True)
    assert not again.block and rule in again.notice
    session.prompt("Leave it.")
    shell(session, "python3 -c pass")
    assert not session.stop().raw


@pytest.mark.parametrize(
    "command",
    [
        "ls vendor/* | xargs sed -i s/absent/x/",
        "ls vendor/* | xargs sed -i s/one/two/; git checkout vendor",
        "cp vendor/lib.js copy.js",
        "mkdir vendor/__pycache__; python3 -c \"open('vendor/__pycache__/a.pyc', 'w')\"",
        "python3 -c \"import os; os.mkdir('dist'); open('dist/out.js', 'w')\"",
        "echo 'console.log(a)' > tool.js",
    ],
)
def test_a_harmless_command_passes(ruled, command):
    session = ruled.session()
    session.prompt("Go.")
    shell(session, command)
    assert not session.stop().raw


@pytest.mark.parametrize("command", ["", "ls vendor", "python3 -c pass"])
def test_the_users_own_change_never_blocks(ruled, session, command):
    session.prompt("Go.")
    if command:
        shell(session, command)
    ruled.write("vendor/lib.js", "mine\n")
    answer = session.stop("All done.")
    assert not answer.block
    # It is shown only where one of the turn's commands could have made it.
    assert ("vendor/lib.js" in answer.notice) == command.startswith("python3")


@pytest.mark.parametrize("command", ["sleep 0", "cat vendor/lib.js", "pytest --version; pytest x"])
def test_a_save_during_a_command_that_writes_nothing_is_not_the_agents(ruled, command):
    session = ruled.session()
    session.prompt("Go.")
    shell(session, command, meanwhile=lambda: ruled.write("vendor/lib.js", "mine\n"))
    assert not session.stop().block


def test_another_sessions_change_is_not_blamed_on_this_one(ruled, session):
    other = ruled.session(name="s2", env={"THROUGHLINE_ENFORCEMENT": "warn"})
    session.prompt("Go.")
    shell(session, "python3 -c pass", meanwhile=lambda: other.edit("vendor/lib.js", "theirs"))
    assert not session.stop().block


@pytest.mark.parametrize("command", ["git pull -q ../scratch1/other main", "sh sync.sh"])
def test_a_pull_is_not_blamed(ruled, session, command):
    ruled.write("sync.sh", "git pull -q ../scratch1/other main")
    other = ruled.clone("other")
    other.write("vendor/lib.js", "two\n")
    other.commit()
    session.prompt("Go.")
    shell(session, command)
    shell(session, "git commit -q --allow-empty -m Work")
    assert ruled.read("vendor/lib.js") == "two\n" and not session.stop("Done.").block


@pytest.mark.parametrize(
    "command",
    [
        "git stash -q && git stash pop -q",
        "chmod -R u+w .",
        "sed -i s/let/const/ src/a.js",
        "ls src/* | xargs sed -i s/let/const/",
        "sed -i '2{/console.log/d}' src/a.js",
        "mv src/a.js src/b.js",
    ],
)
def test_what_was_uncommitted_before_the_turn_is_not_blamed(ruled, command):
    ruled.write("vendor/lib.js", "mine\n")
    ruled.append("src/a.js", "console.log(1)\nconsole.log(2)\n")
    session = ruled.session()
    session.prompt("Go.")
    shell(session, command)
    assert not session.stop().block


@pytest.mark.parametrize("in_git", [True, False])
def test_a_project_in_a_subfolder_or_without_git_is_covered(ruled, tmp_path, in_git):
    root = shutil.copytree(ruled.root, tmp_path / "mono/app", ignore=shutil.ignore_patterns(".git"))
    project = Project(root, ruled.scratch)
    if in_git:
        project.git("init", "-q", "..")
        project.commit()
    session = project.session()
    session.prompt("Go.")
    shell(session, "ls vendor/* | xargs sed -i s/one/two/")
    assert "changing vendor/lib.js" in session.stop().block and project.errors == ""
    assert ("DEC-001" in project.run("check", "--diff", "HEAD", code=1).stdout) == in_git


def test_a_rule_holds_only_for_commands_after_it_was_recorded(ruled, session):
    session.prompt("Drop a.js, and leave src alone from now on.")
    shell(session, "rm src/a.js")
    shell(session, "python3 .agents/throughline add decision Src --why x --forbid-path 'src/**'")
    assert not session.stop().raw
    session.prompt("Leave lib alone too.")
    shell(session, "python3 .agents/throughline add decision Lib --why x --forbid-path lib.py")
    shell(session, "echo lib.py | xargs touch")
    assert "DEC-004" in session.stop().block


def test_a_lifted_rule_is_not_raised_at_stop(ruled, session):
    session.prompt("Go.")
    ruled.run("allow", "DEC-001", "--why", "agreed", session="s1")
    shell(session, "rm vendor/lib.js")
    assert not session.stop().raw


def test_what_an_mcp_tool_wrote_is_the_agents(ruled):
    session = ruled.session()
    session.prompt("Go.")
    ruled.write("vendor/lib.js", "two\n")
    session.send("PostToolUse", tool_name="mcp__files__write", tool_input={}, tool_response={})
    assert "DEC-001" in session.stop("Done.").block
