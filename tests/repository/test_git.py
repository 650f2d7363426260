"""git as it comes: reftables, submodules, and a git that refuses or fails."""

import os
import shutil

import pytest

from support.guard import shell
from support.project import GIT_ENV
from support.project import git as run
from throughline.base import files, git
from throughline.base.checkout import Checkout


@pytest.fixture(autouse=True)
def alone(monkeypatch):
    for name, value in GIT_ENV.items():
        monkeypatch.setenv(name, value)


def repository(folder, *options):
    folder.mkdir()
    run(folder, "init", "-qb", "main", *options, check=False)
    if not (folder / ".git").exists():
        pytest.skip(f"this git has no {options}; .ci/run also runs these tests on the newest")
    (folder / "a.py").write_text("old\n")
    run(folder, "add", "-A")
    run(folder, "commit", "-qm", "First")
    return folder


@pytest.mark.parametrize("options", [[], ["--ref-format=reftable"]])
def test_the_branch_and_the_moves_of_head_are_read_in_every_worktree(tmp_path, options):
    main = repository(tmp_path / "main", *options)
    run(main, "worktree", "add", "-qb", "fix/tax", tmp_path / "side")
    for folder, branch in ((main, "main"), (tmp_path / "side", "fix/tax")):
        checkout = Checkout(str(folder))
        assert (checkout.branch(), checkout.main) == (branch, str(main))
        parent, state = run(folder, "rev-parse", "HEAD"), files.state_of(checkout.head_files())
        size = os.path.getsize(checkout.head_log())
        run(folder, "commit", "-qm", "Second", "--allow-empty")
        assert files.state_of(checkout.head_files()) != state
        run(folder, "switch", "-q", "--detach")
        committed, switched = files.read_text(checkout.head_log())[size:].splitlines()
        assert committed.startswith(f"{parent} ") and committed.endswith("\tcommit: Second")
        assert "\tcheckout: " in switched and checkout.branch() == ""


def test_an_edit_in_a_submodule_is_a_change_like_any_other(tmp_path, monkeypatch):
    top, library = repository(tmp_path / "top"), repository(tmp_path / "library")
    run(top, "-c", "protocol.file.allow=always", "submodule", "add", "-q", library, "lib")
    run(top, "config", "submodule.lib.ignore", "all")
    run(top, "commit", "-qm", "Add the library")
    root = str(top)
    # As git sets them for a commit hook.
    monkeypatch.setenv("GIT_DIR", f"{root}/.git")
    monkeypatch.setenv("GIT_INDEX_FILE", f"{root}/.git/index")
    seen = [git.file_ids(root, bool)]
    for text in ("new\n", "newer\n"):
        (top / "lib/a.py").write_text(text)
        seen.append(git.file_ids(root, bool))
    assert git.uncommitted(root) == ["lib", "lib/a.py"]
    assert git.texts_at(root, "HEAD", ["lib/a.py", "lib/b.py"]) == {"lib/a.py": "old\n"}
    (top / "lib/a.py").unlink()
    seen.append(git.file_ids(root, bool))
    monkeypatch.delenv("GIT_DIR")
    monkeypatch.delenv("GIT_INDEX_FILE")
    run(top / "lib", "commit", "-qam", "Remove it")
    seen.append(git.file_ids(root, bool))
    assert len({str(ids) for ids in seen}) == len(seen)


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_an_edit_that_git_is_told_to_overlook_is_a_change(tmp_path, flag):
    top = repository(tmp_path / "top")
    before = git.file_ids(str(top), bool)
    run(top, "update-index", flag, "a.py")
    assert git.file_ids(str(top), bool) == before
    (top / "a.py").write_text("new\n")
    assert git.file_ids(str(top), bool) != before


def test_no_such_thing_is_an_answer_and_damage_is_a_failure(tmp_path):
    root = str(repository(tmp_path / "top"))
    questions = [
        ("rev-parse", "--verify", "--quiet", "nothing"),
        ("cat-file", "blob", "HEAD:b.py"),
        ("log", "abc1234..HEAD", "--"),
        ("log", f"{'a' * 40}..HEAD", "--"),
        ("diff", "a" * 40, "--"),
        ("merge-base", "a" * 40, "HEAD"),
        ("ls-tree", "nothing"),
        ("grep", "-l", "absent"),
    ]
    assert [git.ask(root, *question) for question in questions] == [""] * len(questions)
    assert git.head(str(tmp_path)) == ""
    (tmp_path / "top/.git/index").write_text("damaged")
    with pytest.raises(git.GitError, match="index"):
        git.ask(root, "ls-files")
    with pytest.raises(git.GitError, match="git failed"):
        git.uncommitted(root)


def test_git_is_given_and_may_print_more_than_a_pipe_holds(tmp_path):
    root = str(repository(tmp_path / "top"))
    asked = "HEAD:a.py\n" * 10_000
    assert git.git(root, "cat-file", "--batch", stdin=asked).count("old\n") == 10_000
    assert git.git(root, "--version", stdin=asked).startswith("git version")


def test_a_rename_that_a_reader_holds_up_is_tried_again(tmp_path, monkeypatch):
    refusals, replace = [PermissionError(13, "Access is denied")], os.replace

    def held_up(source, target):
        if refusals:
            raise refusals.pop()
        replace(source, target)

    monkeypatch.setattr(os, "replace", held_up)
    files.write(str(tmp_path / "note"), "whole")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["whole"] and not refusals


@pytest.mark.parametrize("option", ["--ref-format=reftable", "--object-format=sha256"])
def test_rules_handoffs_and_rollbacks_work_in_a_repository_of_another_format(project, option):
    shutil.rmtree(project.root / ".git")
    project.git("init", "-qb", "main", option, check=False)
    if not (project.root / ".git").exists():
        pytest.skip(f"this git has no {option}; .ci/run also runs these tests on the newest")
    project.commit()
    decision = project.decide("Nothing generated", "--forbid-path", "gen.py")
    session = project.session()
    session.prompt("Build it")
    shell(session, "echo x > name; cp name $(echo gen).py; git add -A; git commit -qm Build")
    assert decision in session.stop("Done.").block
    note = project.json("handoff", "--stopped", "built", "--next", "undo it")
    assert note["checkpoint"] and "Branch: main" in project.read(note["path"])
    project.run("rollback", decision, "--apply")
    assert not (project.root / "gen.py").exists() and project.errors == ""


def test_a_git_that_fails_is_not_taken_for_no_change(project):
    project.decide("Nothing generated", "--forbid-path", "gen.py")
    session = project.session()
    session.prompt("Build it")
    shell(session, "touch $(echo gen).py; echo damaged > .git/index")
    assert "git failed" in session.stop("Done.").notice
    assert "git failed" in project.run("check", "--diff", "HEAD", code=1).stderr


def test_a_repository_that_git_refuses_is_named_with_the_remedy(project):
    refused = {"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"}
    if "safe.directory" not in run(project.root, "help", "--config", check=False):
        pytest.skip("this git refuses no repository")
    said = project.run("add", "decision", "Use cents", "--why", "rounding", env=refused).stderr
    assert "--add safe.directory" in said
    assert "--add safe.directory" in project.session(env=refused).start().notice


@pytest.mark.skipif(os.name == "nt", reason="the stand-in for git is a shell script")
@pytest.mark.parametrize("mode, cause", [(0o755, "xcrun"), (0o644, "cannot be started")])
def test_a_git_that_cannot_start_has_not_said_no(tmp_path, monkeypatch, mode, cause):
    root = str(repository(tmp_path / "top"))
    (tmp_path / "git").write_text("#!/bin/sh\necho 'xcrun: error: no tools' >&2\nexit 1\n")
    (tmp_path / "git").chmod(mode)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(git.GitError, match=cause):
        git.head(root)


def test_a_lost_commit_at_head_is_a_failure(tmp_path):
    top = repository(tmp_path / "top")
    (top / ".git/refs/heads/main").write_text("a" * 40 + "\n")
    with pytest.raises(git.GitError, match="bad object"):
        git.ask(str(top), "status", "--short")


def test_a_handoff_says_what_git_could_not_keep_or_compare(project):
    library = repository(project.scratch / "library")
    project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library, "lib")
    project.commit()
    project.write("lib/a.py", "new\n")
    parked = project.run("handoff", "--stopped", "half done", "--next", "finish").stdout
    assert "lacks the uncommitted work in lib" in parked
    project.append(".git/config", "[damaged\n")
    assert "is not known, as git failed" in project.run("resume").stdout
