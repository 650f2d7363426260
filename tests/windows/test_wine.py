"""The hooks and the verbs that need no git, on a Windows Python under Wine."""

import json
import os
import shutil
import subprocess
from pathlib import Path, PureWindowsPath

import pytest

from support import unavailable

PLAY = Path(__file__).with_name("play.py")


class Windows:
    """A project as a Windows Python sees it. Wine shows the whole disk as drive Z."""

    def __init__(self, project, python, prefix):
        self.project, self.python = project, python
        self.root = "Z:" + str(PureWindowsPath(project.root))
        self.in_git_bash = f"/z{project.root}"
        self.env = project.env | {
            "WINEPREFIX": str(prefix),
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": "mscoree=;mshtml=",
            "LANG": "C.UTF-8",
        }

    def start(self, *args):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = ["wine", self.python, "-I", "-S", *map(str, args)]
        return subprocess.Popen(command, cwd=self.project.root, env=self.env, **pipes)

    def play(self, *items):
        output, errors = self.start(PLAY).communicate(json.dumps(items).encode(), timeout=300)
        assert output, errors
        return json.loads(output)

    def event(self, name, client="claude", session="s1", **fields):
        common = {"client": client, "session_id": session, "cwd": self.root}
        return {**common, "hook_event_name": name, **fields}

    def before(self, tool, client="claude", **given):
        return self.event("PreToolUse", client, tool_name=tool, tool_input=given)


@pytest.fixture
def windows(project, once):
    python = os.environ.get("THROUGHLINE_TEST_WINDOWS_PYTHON", "")
    if not (os.path.isfile(python) and shutil.which("wine")):
        unavailable("it needs Wine, and THROUGHLINE_TEST_WINDOWS_PYTHON; .ci/run provides both")

    def boot(prefix):
        Windows(project, python, prefix).start("-c", "pass").communicate(timeout=600)

    return Windows(project, python, once("wine", boot))


def is_denied(answer):
    return answer.get("hookSpecificOutput", {}).get("permissionDecision") == "deny"


def test_rules_hold_however_windows_spells_a_path_or_a_command(windows):
    project, root, bash_root = windows.project, windows.root, windows.in_git_bash
    project.write(".env", "KEY=1\n")
    project.write("vendor/v.js", "1\n")
    project.decide("pnpm only", "--forbid-command", "npm install")
    project.decide("Secrets stay unread", "--forbid-read", ".env")
    project.decide("Vendored code stays", "--forbid-path", "vendor/**")
    project.decide("No commits on main", "--protect-branch", "main")
    forbidden = [
        windows.before("Bash", command=f"cd {bash_root} && git commit -m x"),
        windows.before("Bash", command=f"cat {bash_root}/.env"),
        windows.before("Bash", command="npm.cmd install"),
        windows.before("PowerShell", command="type .env"),
        windows.before("PowerShell", command=f"Get-Content '{root}\\.ENV'"),
        windows.before("PowerShell", command="Set-Location web; NPM install"),
        windows.before("PowerShell", command="Remove-Item -Recurse .\\vendor"),
        windows.before("Bash", "codex", command="type .env"),
        windows.before("Read", file_path=f"{root.lower()}\\.env"),
        windows.before("Read", file_path=f"{bash_root}/.env"),
        windows.before("Write", file_path=f"{root}\\Vendor\\new.js", content="1"),
    ]
    allowed = [
        windows.before("Bash", command=f"cat {bash_root}/vendor/v.js"),
        windows.before("PowerShell", command="pnpm install; Write-Output 'npm install'"),
        windows.before("Write", file_path=f"{root}\\src\\new.js", content="1"),
    ]
    answers = windows.play(*forbidden, *allowed)
    denied = [each for each, answer in zip(forbidden + allowed, answers) if is_denied(answer)]
    assert denied == forbidden


def test_a_session_is_remembered_and_the_verbs_work(windows):
    shutil.rmtree(windows.project.root / ".git")
    windows.project.write("src/cart.py", "total = 0\n")
    edit = {"file_path": f"{windows.root}\\src\\cart.py", "content": "total = 0\n"}
    verbs = [
        [
            "add",
            "decision",
            "Caf\u00e9 prices in cents",
            "--why",
            "rounding",
            "--affects",
            "src/**",
        ],
        ["set", "DEC-001", "--pin"],
        ["recall", "prices"],
        *(["list"], ["status"], ["tree"], ["report"], ["graph"], ["stats"], ["brief"]),
    ]
    answers = windows.play(
        windows.event("SessionStart", source="startup"),
        windows.event("UserPromptSubmit", prompt="Round the cart's total to whole cents."),
        windows.event("PostToolUse", tool_name="Write", tool_input=edit, tool_response={}),
        windows.event("Stop", last_assistant_message="I have changed the total."),
        windows.event("SessionEnd", reason="other"),
        *verbs,
        windows.event("SessionStart", session="s2", source="startup"),
        ["forget", "--all"],
    )
    assert [answer for answer in answers if answer.get("code")] == []
    brief = answers[-2]["hookSpecificOutput"]["additionalContext"]
    assert "whole cents" in brief and "src/cart.py" in brief and "Caf\u00e9 prices" in brief
    assert "systemMessage" not in answers[-2] and "whole cents" not in windows.project.transcript


def test_writers_take_turns_at_the_lock_and_the_door_answers(windows):
    shutil.rmtree(windows.project.root / ".git")
    adding = [
        windows.start(".agents/throughline", "add", "decision", f"Rule {number}", "--why", "w")
        for number in range(4)
    ]
    outputs = [process.communicate(timeout=300) for process in adding]
    assert [process.returncode for process in adding] == [0] * 4, outputs
    assert len({record["id"] for record in windows.project.json("list", "rules")}) == 4
    payload = json.dumps(windows.event("SessionStart", source="startup")).encode()
    door = windows.start(".agents/throughline/hook.py", "claude")
    assert b"Rule 3" in door.communicate(payload, timeout=300)[0]
    assert windows.project.errors == ""
