"""A generated project, driven the way its users and their clients drive it."""

import compileall
import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import copier

REPO = Path(__file__).resolve().parents[2]
CLIENTS = ("claude", "codex")
#: Most behaviour is tested on the two above. These are held to it in tests/clients.
OTHER_CLIENTS = ("copilot", "gemini", "opencode", "cursor")
_ENTRIES = {
    "claude": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "copilot": ".github/hooks/throughline.json",
    "gemini": ".gemini/settings.json",
    "cursor": ".cursor/hooks.json",
}
_ROOT_VARIABLES = {
    "claude": ["CLAUDE_PROJECT_DIR"],
    "copilot": ["CLAUDE_PROJECT_DIR", "COPILOT_PROJECT_DIR"],
    "gemini": ["CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR"],
    "cursor": ["CLAUDE_PROJECT_DIR", "CURSOR_PROJECT_DIR"],
}
GIT_ENV = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{who}_NAME": "Test" for who in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{who}_EMAIL": "test@example.invalid" for who in ("AUTHOR", "COMMITTER")},
}


def git(folder, *args, check=True):
    env = {**os.environ, **GIT_ENV}
    done = subprocess.run(
        ["git", *map(str, args)], cwd=folder, env=env, capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 0 or not check, done.stdout + done.stderr
    return done.stdout.strip()


def snapshot_template(target):
    """A committed copy of the working tree, so that Copier sees edits that are not committed."""
    for name in git(REPO, "ls-files", "-z", "-co", "--exclude-standard").split("\0"):
        if (REPO / name).is_file() and not name.startswith("tests/"):
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPO / name, target / name)
    _first_commit(target, "Template")
    return target


def _first_commit(folder, message):
    """Packed, and without git's sample hooks: each loose file would be copied for each test."""
    git(folder, "init", "-qb", "main")
    for sample in folder.glob(".git/hooks/*.sample"):
        sample.unlink()
    git(folder, "config", "maintenance.auto", "false")
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", message)
    git(folder, "repack", "-adqn")


def render(template, target, **answers):
    usual = {"project_name": "shop", "goal": "Sell books online with a fast checkout."}
    data = {**usual, "agent": "both", **answers}
    copier.run_copy(str(template), target, data=data, defaults=True, quiet=True)
    return target


def settle(root):
    """Compile and commit a new project, as a day's use would have."""
    compileall.compile_dir(root / ".agents/throughline", quiet=2)
    _first_commit(root, "Add Throughline")


def copy_project(source, target):
    shutil.copytree(source, target, symlinks=True, copy_function=_copy_or_link)
    # Otherwise git would read every file again, each time that a hook asks what has changed.
    git(target, "update-index", "-q", "--refresh")


def _copy_or_link(source, target):
    """Python replaces its bytecode and never edits it, so copies can share those files."""
    if source.endswith(".pyc"):
        os.link(source, target)
    else:
        shutil.copy2(source, target)


@dataclass
class Answer:
    """What a hook replied."""

    raw: str = ""
    context: str = ""
    denial: str = ""
    block: str = ""
    notice: str = ""
    question: str = ""

    @classmethod
    def parse(cls, done):
        assert done.returncode == 0, done.stderr
        data = json.loads(done.stdout or b"{}")
        specific = data.get("hookSpecificOutput", {})
        decision = specific.get("permissionDecision")
        assert decision in (None, "deny", "ask")
        reason = specific.get("permissionDecisionReason", "")
        return cls(
            done.stdout.decode(),
            specific.get("additionalContext", ""),
            reason if decision == "deny" else "",
            data.get("reason", ""),
            data.get("systemMessage", ""),
            reason if decision == "ask" else "",
        )


class Project:
    def __init__(self, root, scratch, python=sys.executable):
        self.root, self.scratch, self.python = Path(root), Path(scratch), str(python)
        self.scratch.mkdir(parents=True, exist_ok=True)
        kept = ("PATH", "SYSTEMROOT", "TEMP", "TMP", "PATHEXT")
        self.env = {name: os.environ[name] for name in kept if name in os.environ} | GIT_ENV
        self.env["PATH"] = str(Path(python).parent) + os.pathsep + self.env["PATH"]
        self.env |= {"HOME": str(self.scratch), "USERPROFILE": str(self.scratch)}

    @property
    def memory(self):
        settings = json.loads(self.read(".agents/throughline/settings.json"))
        return self.root / settings["memory_dir"]

    @property
    def transcript(self):
        path = self.memory / "_raw/user_messages.txt"
        return path.read_bytes().decode() if path.exists() else ""

    @property
    def said(self):
        """The text of each message in the transcript."""
        return [text.strip() for text in re.split(r"(?m)^===== .*\n", self.transcript)[1:]]

    @property
    def errors(self):
        """What the hooks have logged."""
        path = self.memory / ".cache/errors.log"
        return path.read_text("utf-8") if path.exists() else ""

    def read(self, name):
        return (self.root / name).read_text("utf-8")

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix == ".pyc":
            path.unlink(missing_ok=True)  # Other tests share it.
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def append(self, name, text):
        return self.write(name, self.read(name) + text)

    def git(self, *args, check=True):
        return git(self.root, *args, check=check)

    def commit(self, message="Work"):
        self.git("add", "-A")
        self.git("commit", "-qm", message, "--allow-empty")
        return self.git("rev-parse", "HEAD")

    def worktree(self, name):
        self.git("worktree", "add", "-q", self.scratch / name)
        return Project(self.scratch / name, self.scratch, self.python)

    def clone(self, name):
        git(self.scratch, "clone", "-q", self.root, name)
        return Project(self.scratch / name, self.scratch, self.python)

    def run(self, *args, code=0, session="", env=None, cwd=None):
        """Run a verb. `session` makes it the agent's call; `code=None` accepts any exit code."""
        env = self.env | ({"CLAUDE_CODE_SESSION_ID": session} if session else {}) | (env or {})
        command = [self.python, str(self.root / ".agents/throughline"), *map(str, args)]
        cwd = cwd or self.root
        done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, encoding="utf-8")
        assert code in (None, done.returncode), done.stdout + done.stderr
        assert "unexpected" not in done.stderr and "Traceback" not in done.stderr, self.errors
        return done

    def json(self, verb, *args, **options):
        return json.loads(self.run(verb, "--json", *args, **options).stdout)

    def decide(self, title, *flags, why="it was agreed", **options):
        return self.json("add", "decision", title, "--why", why, *flags, **options)["id"]

    def launcher(self, client, event, tool=""):
        """The registered command for an event, or None if no entry matches."""
        for group in json.loads(self.read(_ENTRIES[client]))["hooks"].get(event, []):
            if not tool or re.fullmatch(group.get("matcher", ".*"), tool):
                commands = (h.get("command") or h["bash"] for h in group.get("hooks", [group]))
                return next(command for command in commands if "throughline" in command)

    def hook_env(self, client):
        return self.env | dict.fromkeys(_ROOT_VARIABLES.get(client, []), str(self.root))

    def fire(self, client, command, data, cwd=None, env=None):
        env = self.hook_env(client) | (env or {})
        shell = shutil.which("sh" if client == "claude" else "bash")
        return subprocess.run(
            [shell, "-c", command], input=data, cwd=cwd or self.root, env=env, capture_output=True
        )

    def session(self, client="claude", name="s1", agent="", cwd=None, env=None):
        from .other_sessions import SESSIONS

        return SESSIONS.get(client, Session)(self, client, name, agent, cwd or self.root, env)


class Session:
    """Sends one client's payloads through the registered commands."""

    def __init__(self, project, client, name, agent, cwd, env):
        self.project, self.client, self.id, self.agent = project, client, name, agent
        self.cwd, self.env = cwd, env
        self.log = project.scratch / f"{name}.jsonl"
        self._turns = self._calls = 0
        #: The command and the payload of the latest event.
        self.sent = None

    def payload(self, event, **fields):
        turn = {"prompt_id" if self.client == "claude" else "turn_id": f"turn-{self._turns}"}
        common = {"session_id": self.id, "transcript_path": str(self.log), "cwd": str(self.cwd)}
        agent = {"agent_id": self.agent, "agent_type": "default"} if self.agent else {}
        return {**common, **turn, **agent, "hook_event_name": event, **fields}

    def send(self, event, **fields):
        command = self.launcher(event, fields.get("tool_name", ""))
        if command is None:
            return Answer()
        data = json.dumps(self.payload(event, **fields), ensure_ascii=False).encode()
        self.sent = command, data
        return self.heard(event, self.project.fire(self.client, command, data, self.cwd, self.env))

    def launcher(self, event, tool):
        return self.project.launcher(self.client, event, tool)

    def heard(self, _event, done):
        return Answer.parse(done)

    def start(self, source="startup", **fields):
        if self.agent:
            return self.send("SubagentStart", **fields)
        return self.send("SessionStart", source=source, **fields)

    def prompt(self, text, **fields):
        self._turns += 1
        return self.send("UserPromptSubmit", prompt=text, **fields)

    def stop(self, message="ok", active=False, **fields):
        return self.send("Stop", last_assistant_message=message, stop_hook_active=active, **fields)

    def end(self, reason="other"):
        return self.send("SessionEnd", reason=reason)

    def before(self, tool, **given):
        self._calls += 1
        return self._tool("PreToolUse", tool, given)

    def _tool(self, event, tool, given, **fields):
        call = f"call-{self._calls}"
        return self.send(event, tool_name=tool, tool_input=given, tool_use_id=call, **fields)

    def before_shell(self, command):
        return self.before("Bash", command=command)

    def before_read(self, name):
        return self.before("Read", file_path=str(self.cwd / name))

    def after_shell(self, command, code=0, output=""):
        """Report an outcome as this client does. `code=None` is one that cannot be known."""
        given = {"command": command}
        if self.client == "codex":
            self._calls += 1
            item = {"type": "CommandExecution", "id": f"call-{self._calls}", "exit_code": code}
            line = {"type": "event_msg", "payload": {"type": "item_completed", "item": item}}
            with self.log.open("a") as log:
                log.write(json.dumps(line) + "\n")
            return self._tool("PostToolUse", "Bash", given, tool_response=output)
        if code:
            error = f"Exit code {code}\n{output}"
            return self._tool("PostToolUseFailure", "Bash", given, error=error, is_interrupt=False)
        result = {"stdout": output, "stderr": ""} | ({} if code == 0 else {"backgroundTaskId": "b"})
        return self._tool("PostToolUse", "Bash", given, tool_response=result)

    def edit_call(self, name, new, old):
        if self.client == "claude":
            path = str(self.cwd / name)
            if old is None:
                return "Write", {"file_path": path, "content": new}
            return "Edit", {"file_path": path, "old_string": old, "new_string": new}
        head = [f"*** Add File: {name}"] if old is None else [f"*** Update File: {name}", "@@"]
        lines = ["-" + line for line in (old or "").splitlines()]
        lines += ["+" + line for line in new.splitlines()]
        patch = "\n".join(["*** Begin Patch", *head, *lines, "*** End Patch"])
        return "apply_patch", {"command": patch}

    def before_edit(self, name, new, old=None):
        tool, given = self.edit_call(name, new, old)
        return self.before(tool, **given)

    def edit(self, name, new, old=None):
        """Make an edit, between its two hooks, and return what the second replied."""
        assert not self.before_edit(name, new, old).denial
        path = self.cwd / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(new if old is None else path.read_text("utf-8").replace(old, new), "utf-8")
        tool, given = self.edit_call(name, new, old)
        result = "Exit code: 0\nOutput:\nSuccess." if self.client == "codex" else {}
        return self._tool("PostToolUse", tool, given, tool_response=result)
