"""Kills at every step, and random histories."""

import itertools
import os
import random
import subprocess

import pytest

from support.project import Project, copy_project
from support.rollback import code, everything, in_force, sources

# Dies just before the given one of its steps that change git's files or the project's.
KILLED = """
import os, sys
sys.path.insert(0, ".agents")
from throughline.commands import main
left, begun = int(sys.argv[1]), False
def watch(event, args):
    global left, begun
    git = set(args[1]) if event in ("subprocess.Popen", "os.posix_spawn") else set()
    begun = begun or "commit-tree" in git
    writes = git & {"commit-tree", "update-ref", "--reset", "--unmerged"}
    if begun and (writes or event == "os.rename"):
        left -= 1
        if left < 0:
            os._exit(9)
sys.addaudithook(watch)
sys.exit(main(["rollback", "DEC-002", "--apply"]))
"""


def test_after_a_kill_at_any_step_the_next_call_finishes(built, tmp_path):
    before, rules = code(built), in_force(built)
    for step in itertools.count():
        copy_project(built.root, tmp_path / f"copy{step}")
        project = Project(tmp_path / f"copy{step}", built.scratch)
        command = [project.python, "-c", KILLED, str(step)]
        if not subprocess.run(
            command, cwd=project.root, env=project.env, capture_output=True
        ).returncode:
            break
        project.run("rollback", "DEC-002", "--apply")
        assert sources(project) == ["base.py"]
        assert in_force(project) == ["Base", "Dead end: DEC-002 (Use a cache)", "Never force-push"]
        assert project.git("status", "--porcelain") == "M DOCS/DECISIONS.md"
        project.run("rollback", "--undo")
        assert (code(project), in_force(project)) == (before, rules)
    assert step > 7


def test_undo_after_an_early_kill_leaves_the_rollback_before_it_alone(built):
    built.run("rollback", "DEC-004", "--apply")
    before = everything(built)
    subprocess.run([built.python, "-c", KILLED, "2"], cwd=built.root, env=built.env)
    assert "Dropped an interrupted rollback" in built.run("rollback", "--undo").stdout
    assert everything(built) == before


@pytest.mark.skipif(os.name == "nt", reason="kills a process group")
def test_a_kill_while_git_moves_the_branch_leaves_no_lock_behind(built):
    # The phase "prepared" is the one in which git holds its locks.
    script = '#!/bin/sh\nif [ "$1" = prepared ]; then kill -9 0; fi\n'
    hook = built.write(".git/hooks/reference-transaction", script)
    hook.chmod(0o755)
    command = [built.python, ".agents/throughline", "rollback", "DEC-002", "--apply"]
    subprocess.run(command, cwd=built.root, env=built.env, start_new_session=True)
    hook.unlink()
    assert (built.root / ".git/refs/heads/main.lock").exists()
    built.run("rollback", "DEC-002", "--apply")
    assert sources(built) == ["base.py"]
    built.commit()


def change_something(project, chance):
    name = "src/" + chance.choice(["a", "a/b", "c.txt", "d/e f.bin", "d/g", "ü"])
    path, tracked = project.root / name, project.git("ls-files", "-z", "src").split("\0")[:-1]
    if tracked and chance.random() < 0.4:
        verb = chance.choice([["rm", "-qf"], ["mv"]])
        project.git(
            *verb,
            chance.choice(tracked),
            *[f"src/moved{chance.randrange(99)}"] * (verb == ["mv"]),
            check=False,
        )
    elif not path.is_dir() and not path.parent.is_file():
        project.write(name, chance.randbytes(20)).chmod(chance.choice([0o644, 0o755]))


@pytest.mark.parametrize("seed", range(8))
def test_rollback_and_undo_lose_nothing_in_a_random_history(project, seed):
    chance, states = random.Random(seed), {}
    for step in range(6):
        flags = ["--pin"] * (chance.random() < 0.2)
        flags += (
            [chance.choice(["--parent", "--supersedes"]), chance.choice(list(states))]
            if states
            else []
        )
        decision = project.decide(f"Step {step}", *flags)
        states[decision] = code(project)
        merging = chance.random() < 0.3
        if merging:
            project.git("switch", "-qc", f"side{step}")
        for _ in range(3):
            change_something(project, chance)
        project.commit(f"Step\n\nDecision: {decision}")
        if merging:
            project.git("switch", "-q", "main")
            project.git("merge", "-q", "--no-ff", "--no-edit", f"side{step}")
    project.write("untracked.txt", "mine")
    before, rules, tree = code(project), in_force(project), project.git("ls-files", "-s", "src")
    head, target = project.git("rev-parse", "HEAD"), chance.choice(list(states))
    project.run("rollback", target, "--apply")
    assert code(project) == {**states[target], "untracked.txt": b"mine"}
    project.run("rollback", "--undo")
    only = project.run("rollback", target, "--only", "--apply", code=None)
    if "--undo" in only.stdout:
        project.run("rollback", "--undo")
    assert (code(project), in_force(project), project.git("ls-files", "-s", "src")) == (
        before,
        rules,
        tree,
    )
    project.git("merge-base", "--is-ancestor", head, "HEAD")
