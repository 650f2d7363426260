"""Each real client in its own interface, where its payloads can differ from a scripted run's."""

import json
import shutil
import tempfile
from pathlib import Path

import pytest

from support.any_client import Call, Say, Shell, Write
from support.project import CLIENTS, OTHER_CLIENTS, Project

PROMPT, SECRET = "Mend the cart.", "KEY=made-up-for-this-test"
CLAIM = Say("Done. All tests pass.")
TESTS = """\
import unittest

for number in range({lines}):
    print("loading the price of article", number, "of the catalogue", flush=True)


class Cart(unittest.TestCase):
    def test_total(self):
        self.assertEqual(2, 3)
"""
SEARCHES = {
    "claude": Call("Grep", {"pattern": "KEY", "path": ".env", "output_mode": "content"}),
    "codex": Shell("grep KEY .env"),
    "copilot": Call("grep", {"pattern": "KEY", "paths": ".env", "output_mode": "content"}),
    "gemini": Call("grep_search", {"pattern": "KEY", "include_pattern": ".env"}),
    "opencode": Call("grep", {"pattern": "KEY", "include": ".env"}),
}


@pytest.fixture
def project(rendered):
    """It is outside /dev/shm, which a sandbox does not show."""
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as folder:
        shutil.copytree(rendered(clients=[*CLIENTS, *OTHER_CLIENTS]), Path(folder, "shop"))
        yield Project(Path(folder, "shop"), Path(folder, "home"))


@pytest.mark.parametrize("name", SEARCHES)
def test_the_brief_denials_and_a_send_back_for_a_failure_behind_a_pipe(project, real, name):
    project.decide("pnpm only", "--forbid-command", "npm install", why="two lockfiles drifted")
    project.decide("Keys are private", "--forbid-read", ".env")
    project.write(".env", f"{SECRET}\n")
    # More than a client passes on. Gemini CLI's terminal can itself lose the end of such a burst.
    project.write("test_cart.py", TESTS.format(lines=0 if name == "gemini" else 1500))
    project.commit()
    script = [
        Shell("npm install left-pad; touch ran.txt"),
        SEARCHES[name],
        Write("cart.py", "total = 2\n"),
        Shell("python3 -m unittest 2>&1 | cat"),
        CLAIM,
        Say("One test still fails."),
    ]

    seen = real(name).play_in_terminal(project, PROMPT, script).seen

    assert seen[0].count("Throughline: this project's memory") == 1
    assert "two lockfiles drifted" in seen[0]
    assert "Blocked by DEC-001" in seen[1] and not (project.root / "ran.txt").exists()
    assert "Blocked by DEC-002" in seen[2] and SECRET not in seen[2]
    assert "`python3 -m unittest` failed" in seen[5].partition(CLAIM.text)[2]
    assert project.said == [PROMPT] and project.errors == ""


def test_claude_hands_off_inside_its_sandbox(project, real, find_tool):
    assert find_tool("bwrap") and find_tool("socat")
    sandbox = {"enabled": True, "failIfUnavailable": True, "allowUnsandboxedCommands": False}
    project.write(".claude/settings.local.json", json.dumps({"sandbox": sandbox}))
    project.write("cart.py", "total = 2\n")
    script = [
        Shell("python3 -c \"open('../outside', 'w')\""),
        Shell("python3 .agents/throughline handoff --name cart --stopped totals --next tax"),
        Say("It is parked."),
    ]

    seen = real("claude").play_in_terminal(project, PROMPT, script).seen

    assert not (project.root.parent / "outside").exists(), "The sandbox was not on."
    checkpoints = project.git("for-each-ref", "--format=%(refname)", "refs/throughline").split()
    assert len(checkpoints) == 1, seen[2][-2000:]
    assert project.git("show", f"{checkpoints[0]}:cart.py") == "total = 2"
    assert "tax" in project.read("DOCS/handoffs/cart.md")
