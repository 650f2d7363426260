"""The registered hook commands, in each shell that a client may hand them to."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from support.copies import EVERY_CLIENT, installer, load, update, write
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
        (self.bin / "git").symlink_to(shutil.which("git"))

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


def as_cursor_starts(command, way, payload, folder):
    """The line that Cursor hands to a shell, and the standard input that it gives."""
    if way == "here-document":
        return f"{command} <<'CURSOR_HOOK_EOF'\n{payload}\nCURSOR_HOOK_EOF", ""
    if way == "pipe":
        write(folder, {"payload.json": payload})
        return f"Get-Content '{folder}/payload.json' -Raw | & {{ $input | {command} }}", ""
    return command, payload


@pytest.mark.parametrize(
    ("way", "shell"),
    [
        *(("here-document", shell) for shell in ("sh", "bash", "zsh")),
        *(("input", shell) for shell in ("sh", "bash", "zsh", "pwsh")),
        ("pipe", "pwsh"),
    ],
)
def test_cursors_payload_arrives_as_text_however_it_starts_the_entry(
    make_project, find_tool, way, shell
):
    project = make_project(clients=EVERY_CLIENT)
    project.decide("pnpm only", "--forbid-command", "npm install")
    session, words = (
        project.session("cursor"),
        "Привет 用户: `touch a` $(touch b) '; touch c; ' \\n",
    )
    env = project.hook_env("cursor") | {"CURSOR_VERSION": "3", "POWERSHELL_TELEMETRY_OPTOUT": "1"}
    env |= {k: v for k, v in os.environ.items() if k.startswith("DOTNET_")}

    def send(command, event, **fields):
        payload = json.dumps(session.payload(event, **fields), ensure_ascii=False)
        line, stdin = as_cursor_starts(command, way, payload, project.scratch)
        options = {"cwd": project.root, "env": env, "capture_output": True, "encoding": "utf-8"}
        return subprocess.run([find_tool(shell), "-c", line], input=stdin, **options).stdout.strip()

    own = session.launcher("PreToolUse", "Shell")
    assert send(own, "UserPromptSubmit", prompt=words) == "{}"
    denied = send(own, "PreToolUse", tool_name="Shell", tool_input={"command": "npm install"})
    assert json.loads(denied)["permission"] == "deny"
    if way == "here-document":
        # It starts Claude Code's entries in the same way.
        assert send(project.launcher("claude", "Stop"), "Stop", text=words) in ("", "{}")
    assert project.said == [words] and project.errors == ""
    assert not any((project.root / name).exists() for name in "abc")


def test_cursors_entry_leaves_a_worktrees_git_as_it_was(make_project):
    tree = make_project(clients=EVERY_CLIENT).worktree("feature")
    tree.write(".agents/throughline/hook.py", "import os; print(os.environ.get('GIT_DIR'))")
    assert tree.fire("cursor", tree.launcher("cursor", "stop"), b"{}").stdout == b"None"


def test_doctor_names_a_cursor_that_has_only_claude_codes_entries(make_project):
    project = make_project(agent="claude")
    line, _ = as_cursor_starts(project.launcher("claude", "Stop"), "here-document", "{}", None)
    assert project.fire("cursor", line, b"", env={"CURSOR_VERSION": "3"}).stdout == b"{}\n"
    assert "with cursor among the clients" in project.run("doctor", code=1).stdout


@pytest.mark.parametrize("tool", ["copier", "installer"])
def test_an_update_replaces_what_an_earlier_release_wrote(make_project, template, tool):
    project = make_project(clients=EVERY_CLIENT)
    names = [row["settings"] for row in clients.facts().values() if row["settings"]]
    wanted = {name: load(project.root / name) for name in names}
    for name in names:
        text = re.sub(
            r"Grep\||grep_search\||read_powershell\||StrReplace\|ApplyPatch\|",
            "",
            project.read(name),
        )
        earlier = "echo --% >/dev/null; python3 .agents/throughline/hook.py cursor"
        project.write(name, re.sub(r"git --git-dir.*' throughline", earlier, text))
    project.commit()
    assert sum(load(project.root / name) != wanted[name] for name in names) == 4
    if tool == "copier":
        update(project.root)
    else:
        assert installer(template, "update", cwd=project.root).returncode == 0
    assert {name: load(project.root / name) for name in names} == wanted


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
