"""The registered hook commands, in each shell that a client may hand them to."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from support.copies import EVERY_CLIENT, load, write
from throughline import clients

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the stand-in interpreters are sh scripts")

PAYLOAD = '{"prompt": "Привет 用户 😀 $HOME"}'.encode()
ECHO = (
    "import json, os, sys\n"
    "print(json.dumps([sys.argv[1:], sys.flags.isolated, sys.flags.no_site,"
    " os.environ['VIA'], sys.stdin.buffer.read().hex()]))\n"
)
LAUNCHES = [
    ("claude", "command", "sh"),
    ("claude", "command", "bash"),
    ("claude", "command", "pwsh"),
    ("codex", "command", "bash"),
    ("codex", "commandWindows", "pwsh"),
]


#: The clients that deny a tool when its hook fails.
FAIL_CLOSED = [
    ("copilot", "bash", "bash"),
    ("gemini", "command", "bash"),
    ("cursor", "command", "sh"),
]


@pytest.fixture(scope="module")
def handlers(rendered):
    project, found = rendered(clients=EVERY_CLIENT), {}
    for client, row in clients.facts().items():
        events = load(project / row["settings"])["hooks"] if row["settings"] else {}
        groups = [group for groups in events.values() for group in groups]
        found[client] = [handler for group in groups for handler in group.get("hooks", [group])]
    return found


class Launch:
    def __init__(self, client, argv, tmp_path):
        self.client, self.argv, self.bin = client, argv, tmp_path / "my bin"
        self.root = write(tmp_path / "it's $a [prøj]", {".agents/throughline/hook.py": ECHO})
        (self.root / "src/deep").mkdir(parents=True)
        self.bin.mkdir()
        # conda-forge's pwsh is a shell script, which needs this.
        (self.bin / "dirname").symlink_to(shutil.which("dirname"))

    def interpreter(self, name, script=""):
        script = script or f'VIA={name} exec "{sys.executable}" "$@"'
        write(self.bin, {name: f"#!/bin/sh\n{script}\n"})
        (self.bin / name).chmod(0o755)
        return str(self.bin / name)

    def __call__(self, **env):
        """Which interpreter ran the hook, if any did."""
        env |= {"PATH": str(self.bin), "HOME": str(self.bin), "POWERSHELL_TELEMETRY_OPTOUT": "1"}
        env |= {k: v for k, v in os.environ.items() if k.startswith("DOTNET_")}
        if variable := clients.facts()[self.client]["root_variable"]:
            env[variable] = str(self.root)
        result = subprocess.run(
            self.argv, input=PAYLOAD, cwd=self.root / "src/deep", env=env, capture_output=True
        )
        assert (result.returncode, result.stderr) == (0, b"")
        if result.stdout.strip().decode() == clients.load(self.client).silence:
            return None
        args, isolated, no_site, via, stdin = json.loads(result.stdout)
        assert (args, isolated, no_site, stdin) == ([self.client], 1, 1, PAYLOAD.hex())
        return via


@pytest.fixture(params=LAUNCHES + FAIL_CLOSED, ids="-".join)
def launch(request, handlers, tmp_path):
    client, field, shell = request.param
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not on PATH")
    flags = ["-NoProfile", "-NonInteractive", "-Command"] if shell == "pwsh" else ["-c"]
    (command,) = {handler[field] for handler in handlers[client]}
    return Launch(client, [os.path.realpath(shutil.which(shell)), *flags, command], tmp_path)


def test_hook_runs_once_from_a_subfolder_of_an_awkward_path(launch):
    launch.interpreter("python3")
    launch.interpreter("python")
    assert launch() == "python3"


def test_only_python_exists(launch):
    launch.interpreter("python")
    assert launch() == "python"


def test_windows_store_stubs_are_passed_over(launch):
    for stub in ("python3", "python"):
        launch.interpreter(stub, "echo 'Python was not found' >&2; exit 49")
    launch.interpreter("py")
    assert launch() == "py"


def test_a_chosen_interpreter_comes_first(launch):
    launch.interpreter("python3")
    assert launch(THROUGHLINE_PYTHON=launch.interpreter("chosen")) == "chosen"


def test_no_interpreter_is_silent(launch):
    assert launch(THROUGHLINE_PYTHON="/no/such/python") is None


def test_a_missing_script_is_silent_and_no_outer_project_is_used(launch):
    launch.interpreter("python3")
    (launch.root / ".agents").rename(launch.root.parent / ".agents")
    write(launch.root, {".git": "gitdir: elsewhere\n"})
    assert launch() is None


def test_a_missing_script_outside_git_is_silent(launch):
    launch.interpreter("python3")
    shutil.rmtree(launch.root / ".agents")
    assert launch() is None


def test_every_entry_has_a_timeout(handlers):
    assert [len(handlers[client]) for client in ("claude", "codex")] == [8, 7]
    for client in ("claude", "codex", "cursor"):
        assert all(3 <= handler["timeout"] <= 30 for handler in handlers[client])
    assert all(3 <= handler["timeoutSec"] <= 30 for handler in handlers["copilot"])
    assert all(3000 <= handler["timeout"] <= 30_000 for handler in handlers["gemini"])


@pytest.mark.parametrize("launch", FAIL_CLOSED, indirect=True, ids="-".join)
@pytest.mark.parametrize("script", ["def (", "raise SystemExit(2)", "import no_such_module"])
def test_a_broken_script_is_silent(launch, script):
    launch.interpreter("python3")
    write(launch.root, {".agents/throughline/hook.py": script})
    assert launch() is None


def test_the_other_clients_powershell_commands_are_those_tested_above(handlers):
    claude, codex, copilot, gemini, *_ = (found[:1] for found in handlers.values())
    assert copilot[0]["powershell"] == codex[0]["commandWindows"].replace("codex", "copilot")
    renamed = claude[0]["command"].replace("claude", "gemini").replace("CLAUDE", "GEMINI")
    assert gemini[0]["command"] == renamed


@pytest.mark.parametrize("launch", [("cursor", "command", "pwsh")], indirect=True)
def test_cursors_command_answers_in_powershell_with_or_without_python(launch):
    assert launch() is None
    launch.interpreter("py")
    assert launch() == "py"


@pytest.mark.parametrize("shell", ["sh", "pwsh"])
def test_the_briefs_spelling_runs_where_only_py_works(project, find_tool, tmp_path, shell):
    machine = Launch("claude", [], tmp_path)
    for stub in ("python3", "python"):
        machine.interpreter(stub, "echo 'Python was not found' >&2; exit 49")
    machine.interpreter("py")
    env = {"PATH": f"{machine.bin}{os.pathsep}{project.env['PATH']}"}

    brief = project.session(env=env).start().context

    command = re.search(r"Commands: `(.*) VERB`", brief)[1]
    argv = [find_tool(shell), "-c", f"{command} list"]
    assert subprocess.run(argv, cwd=project.root, env=project.env | env).returncode == 0
    tool = "Bash" if shell == "sh" else "PowerShell"
    allowed = load(project.root / ".claude/settings.json")["permissions"]["allow"]
    assert f"{tool}({command} list *)" in allowed
