"""Many writers at once, and writers killed midway. Each is a process running the `add` verb."""

import subprocess

import pytest

# Each write reads its whole ledger, so the writers race through three ledgers, one after another.
# The kind, how many each writer adds, and the field that it needs.
ROUNDS = [("requirement", 50, "--accept"), ("failure", 50, "--symptom"), ("decision", 25, "--why")]
WRITERS = """
import contextlib, io, sys
sys.path.insert(0, ".agents")
from throughline.commands import main
kind, count, needed, writer = sys.argv[1:]
for n in range(int(count)):
    with contextlib.redirect_stdout(io.StringIO()):
        assert main(["add", kind, f"writer {writer} write {n}", needed, "w"]) == 0
"""
# Each child is killed at a chosen call or return, counted from where the writer takes over.
KILLS = """
import os, random, signal, sys
sys.path.insert(0, ".agents")
from throughline.commands import main
from throughline.records import writer

rewrite = writer._save

def add(title, kill_at):
    steps = 0
    def count(frame, event, argument):
        nonlocal steps
        if frame.f_code.co_filename.endswith(("writer.py", "files.py")):
            steps += 1
            if steps == kill_at:
                os.kill(os.getpid(), signal.SIGKILL)
    def watched_rewrite(*args):
        sys.setprofile(count)
        return rewrite(*args)
    writer._save = watched_rewrite
    main(["add", "decision", title, "--why", "the whole reason", "--chosen", "the last field"])
    sys.setprofile(None)
    return steps

add("warm", 0)
chance, steps, kills = random.Random(7), add("measure", 0), 0
while kills < 500:
    kill_at = chance.randint(1, steps)
    if not os.fork():
        add(f"write {kills}", kill_at)
        os._exit(0)
    kills += os.WIFSIGNALED(os.wait()[1])
"""


@pytest.fixture
def without_git(project):
    """Ids from other branches are tested elsewhere; here git would only add minutes."""
    (project.root / ".git").rename(project.scratch / "git")
    return project


def test_16_writers_make_2000_records_with_none_lost_or_repeated(without_git):
    project = without_git
    for kind, count, needed in ROUNDS:
        command = [project.python, "-c", WRITERS, kind, str(count), needed]
        writers = [
            subprocess.Popen([*command, str(n)], cwd=project.root, env=project.env)
            for n in range(16)
        ]
        assert [writer.wait() for writer in writers] == [0] * 16
    total = 0
    for kind, count, _ in ROUNDS:
        records = project.json("list", kind)
        numbers = sorted(int(record["id"].partition("-")[2]) for record in records)
        assert numbers == list(range(1, 16 * count + 1))
        total += len({record["title"] for record in records})
    assert total == 2000


def test_500_kills_during_a_write_damage_no_record(without_git):
    project = without_git
    subprocess.run(
        [project.python, "-c", KILLS],
        cwd=project.root,
        env=project.env,
        check=True,
        capture_output=True,
    )
    records = project.json("list", "decision")
    # Some kills came before the new file took the old one's place, and some after.
    assert 10 < len(records) < 490
    assert sorted(int(record["id"][4:]) for record in records) == list(range(1, len(records) + 1))
    assert all(r["fields"]["chosen"] == ["the last field"] and r["uid"] for r in records)
    assert project.decide("The lock is free") == f"DEC-{len(records) + 1:03}"
    assert not list(project.memory.glob(".*.tmp"))
