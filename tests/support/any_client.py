"""Play one script on any real client, offline, against a scripted model.

    run = REAL["gemini"].play(project, ["fix it"], [Shell("pytest"), Say("Done.")])
    assert "DEC-001" in run.seen[0]

Each client gets the project's scratch folder as its home, a dummy key, and none of the caller's
environment except PATH. With `resumes`, it goes on with the last session in that home.
`play_in_terminal` plays one prompt in the client's own interface, until the script's last step.
Claude Code and Codex have harnesses of their own, with more options.
"""

from __future__ import annotations

import json
import os
import signal
import subprocess
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from . import claude_client, codex_client, terminal

#: OpenCode 2 refuses a summary that has none of its headings.
SUMMARY = "## Objective\n- MOCK SUMMARY"
#: Seconds. Only a session that has gone wrong waits this long.
_TIMEOUT = 480


@dataclass(frozen=True)
class Say:
    """It ends the turn. With `full`, the reply reports a context that needs compacting."""

    text: str
    full: bool = False


@dataclass(frozen=True)
class Shell:
    command: str
    full: bool = False


@dataclass(frozen=True)
class Write:
    path: str
    content: str
    full: bool = False


@dataclass(frozen=True)
class Delegate:
    """Start a subagent, which takes the next steps of the script. Not in Codex or Gemini."""

    task: str


@dataclass(frozen=True)
class Call:
    """Any tool, by the client's own name for it."""

    name: str
    arguments: dict
    full: bool = False


@dataclass
class Run:
    #: The text of each request that took a step of the script, instructions included.
    seen: list[str] = field(default_factory=list)
    #: What the client printed.
    printed: str = ""


def _text(value):
    if isinstance(value, (dict, list)):
        items = value.values() if isinstance(value, dict) else value
        return "\n".join(filter(None, map(_text, items)))
    return value if isinstance(value, str) else ""


class Claude:
    name, variable = "claude", "CLAUDE_CODE_BIN"

    def play(self, project, prompts, script, env=None, resumes=False):
        steps = [self._step(step, project.root) for step in script]
        options = {"home": project.scratch, "args": ["--continue"] if resumes else []}
        run = claude_client.run_session(
            project.root, prompts, steps, env=env, timeout=_TIMEOUT, **options
        )
        return Run([run.seen(index) for index in range(len(run.requests))], run.stderr)

    @codex_client.offline
    def play_in_terminal(self, project, prompt, script):
        steps = [self._step(step, project.root) for step in script]
        with claude_client.mock_model(steps) as (run, url):
            config = {
                "hasCompletedOnboarding": True,
                "customApiKeyResponses": {"approved": ["dummy"]},
                "projects": {str(project.root): {"hasTrustDialogAccepted": True}},
            }
            _write_json(project.scratch / ".claude.json", config)
            (project.scratch / "tmp").mkdir(exist_ok=True)
            env = claude_client.client_env(project.scratch) | {"ANTHROPIC_BASE_URL": url}
            options = ["--permission-mode", "default", "--allowedTools", "Bash,Grep,Write"]
            command = [os.environ[self.variable], prompt, *options]
            shown = terminal.run_until(
                lambda: len(run.requests) >= len(steps), command, project.root, env, _TIMEOUT
            )
        return Run([run.seen(index) for index in range(len(steps))], shown)

    def _step(self, step, root):
        if isinstance(step, Delegate):
            task = {"description": "look", "prompt": step.task, "subagent_type": "Explore"}
            step = Call("Agent", {**task, "run_in_background": False})
        if isinstance(step, Say):
            block = step.text
        elif isinstance(step, Shell):
            block = claude_client.ToolCall("Bash", {"command": step.command})
        elif isinstance(step, Write):
            given = {"file_path": str(root / step.path), "content": step.content}
            block = claude_client.ToolCall("Write", given)
        else:
            block = claude_client.ToolCall(step.name, step.arguments)
        return claude_client.Reply([block], input_tokens=990_000 if step.full else 100)


class Codex:
    name, variable = "codex", "CODEX_BIN"

    def play(self, project, prompts, script, env=None, resumes=False):
        replies = []
        for step in script:
            replies.append(self._step(step))
            if step.full:
                replies.append(codex_client.Say(SUMMARY))
        options = {"state_dir": project.scratch, "resumes": resumes}
        run = codex_client.run_session(
            project.root, prompts, replies, env=env, timeout=_TIMEOUT, **options
        )
        seen = [
            _text(request.body["input"])
            for request, reply in zip(run.requests, [*replies, None])
            if reply != codex_client.Say(SUMMARY)
        ]
        return Run(seen, "".join(done.stderr for done in run.runs))

    @codex_client.offline
    def play_in_terminal(self, project, prompt, script):
        with codex_client.mock_model([self._step(step) for step in script]) as model:
            env = codex_client.prepare_home(
                project.scratch, model.server_port, codex_client.CODE_MODE_MODEL, project.root
            )
            codex_client.trust_hooks(project.root, env, _TIMEOUT)
            # Its background server would outlive the test.
            options = ["--no-daemon", "--ask-for-approval", "never"]
            command = [codex_client.client_path(), *options, prompt]
            shown = terminal.run_until(
                lambda: not model.replies, command, project.root, env, _TIMEOUT
            )
        return Run([_text(request.body["input"]) for request in model.requests], shown)

    def _step(self, step):
        tokens = 150_000 if step.full else 10
        if isinstance(step, Say):
            return codex_client.Say(step.text, tokens)
        if isinstance(step, Shell):
            return codex_client.Shell(step.command, tokens=tokens)
        lines = [f"*** Add File: {step.path}", *(f"+{line}" for line in step.content.splitlines())]
        return codex_client.Patch("\n".join(["*** Begin Patch", *lines, "*** End Patch"]), tokens)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))))
        answer, streamed = self.server.answer(self.path, body)
        data = (f"data: {json.dumps(answer)}\n\n" if streamed else json.dumps(answer)).encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if streamed else "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *args):
        """Keep the access log out of test output."""


class _OneProcessAPrompt:
    """A client that is started for each prompt, and resumes its session from the second on."""

    @codex_client.offline
    def play(self, project, prompts, script, env=None, resumes=False):
        with self._mock_model(project, script) as (run, own_env):
            for index, prompt in enumerate(prompts):
                arguments, stdin = self.command(prompt, resumes or index > 0)
                command = [os.environ[self.variable], *arguments]
                run.printed += _run(command, stdin, project.root, own_env | (env or {}))
        return run

    @codex_client.offline
    def play_in_terminal(self, project, prompt, script):
        with self._mock_model(project, script) as (run, env):
            command = [os.environ[self.variable], *self.interactive(prompt)]
            run.printed = terminal.run_until(
                lambda: len(run.seen) >= len(script), command, project.root, env, _TIMEOUT
            )
        return run

    @contextmanager
    def _mock_model(self, project, script):
        """The run that it fills in, and the client's environment."""
        run, steps = Run(), list(script)

        def next_step(text, summarising):
            if summarising:
                return Say(SUMMARY)
            run.seen.append(text)
            step = steps.pop(0) if steps else Say("(the script has ended)")
            return step if isinstance(step, (Say, Call)) else self.call(step, project.root)

        with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
            server.answer = lambda path, body: self.answer(path, body, next_step)
            threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
            (project.scratch / "tmp").mkdir(exist_ok=True)
            full_env = {
                "PATH": project.env["PATH"],
                "HOME": str(project.scratch),
                "TMPDIR": str(project.scratch / "tmp"),
                "PWD": str(project.root),
                "LANG": "C.UTF-8",
                **self.prepare(project, f"http://127.0.0.1:{server.server_port}"),
            }
            try:
                yield run, full_env
            finally:
                server.shutdown()


def _run(command, stdin, cwd, env):
    """In a process group of its own, since a client starts children."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(
        command, cwd=cwd, env=env, encoding="utf-8", start_new_session=True, **pipes
    ) as client:
        try:
            printed = client.communicate(stdin, _TIMEOUT)[0]
        except BaseException:
            os.killpg(client.pid, signal.SIGKILL)
            raise
    assert client.returncode == 0, printed
    return printed


def _write_json(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(data), "utf-8")


class _ChatCompletions(_OneProcessAPrompt):
    def answer(self, _path, body, next_step):
        step = next_step(_text(body["messages"]), self.is_summarising(body))
        message = {"role": "assistant"}
        if isinstance(step, Say):
            message["content"] = step.text
        else:
            function = {"name": step.name, "arguments": json.dumps(step.arguments)}
            call = {"index": 0, "id": f"call_{os.urandom(6).hex()}", "type": "function"}
            message["tool_calls"] = [{**call, "function": function}]
        streamed, tokens = bool(body.get("stream")), 99_000 if step.full else 10
        choice = {"index": 0, "delta" if streamed else "message": message}
        choice["finish_reason"] = "stop" if isinstance(step, Say) else "tool_calls"
        usage = {"prompt_tokens": tokens, "completion_tokens": 1, "total_tokens": tokens + 1}
        kind = "chat.completion.chunk" if streamed else "chat.completion"
        answer = {"id": "reply", "object": kind, "created": 0, "model": "mock"}
        return {**answer, "choices": [choice], "usage": usage}, streamed


class Copilot(_ChatCompletions):
    name, variable = "copilot", "COPILOT_BIN"
    #: Where it unpacks itself. That takes seconds, so tests share one folder.
    cache = None

    def prepare(self, project, url):
        trusted = {"trustedFolders": [str(project.root)]}
        _write_json(project.scratch / ".copilot/config.json", trusted)
        return {
            "COPILOT_PKG_CACHE_HOME": str(self.cache or project.scratch),
            "COPILOT_OFFLINE": "true",
            "COPILOT_MODEL": "mock",
            "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
            "COPILOT_PROVIDER_API_KEY": "dummy",
            "COPILOT_PROVIDER_MAX_PROMPT_TOKENS": "100000",
        }

    def unpack(self, folder):
        env = {"PATH": os.environ["PATH"], "HOME": str(folder), "COPILOT_OFFLINE": "true"}
        env["COPILOT_PKG_CACHE_HOME"] = str(folder)
        command = [os.environ[self.variable], "--no-auto-update", "--version"]
        codex_client.offline(_run)(command, "", folder, env)

    def command(self, prompt, resumes):
        resume = ["--continue"] if resumes else []
        return ["--allow-all-tools", "--no-auto-update", *resume, f"--prompt={prompt}"], ""

    def interactive(self, prompt):
        return ["--allow-all-tools", "--no-auto-update", f"--interactive={prompt}"]

    def call(self, step, root):
        if isinstance(step, Shell):
            return Call("bash", {"command": step.command, "description": "run"}, step.full)
        if isinstance(step, Delegate):
            task = {"name": "look", "description": "look", "prompt": step.task}
            return Call("task", {**task, "agent_type": "general-purpose"})
        return Call("create", {"path": str(root / step.path), "file_text": step.content})

    def is_summarising(self, body):
        return body.get("tool_choice") == "none"


class OpenCode(_ChatCompletions):
    name, variable = "opencode", "OPENCODE_BIN"
    shell_tool, agent_tool, path_key, options = "bash", "task", "filePath", ()
    takes_command = True

    def prepare(self, project, url):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{url}/v1", "apiKey": "dummy"},
            "models": {"mock": {"limit": {"context": 100_000, "output": 4_000}}},
        }
        config = {"model": "mock/mock", "provider": {"mock": provider}, "autoupdate": False}
        config |= {"enabled_providers": ["mock"], "share": "disabled"}
        _write_json(project.scratch / ".config/opencode/opencode.json", config)
        return {
            "OPENCODE_DISABLE_MODELS_FETCH": "true",
            "OPENCODE_DISABLE_LSP_DOWNLOAD": "true",
            # Plugins wait for an npm install of the client's own; this makes it give up at once.
            "npm_config_offline": "true",
        }

    def command(self, prompt, resumes):
        # A title saves the request that would ask the model for one.
        resume = ["--continue"] if resumes else []
        arguments = ["run", "--title", "test", *self.options, *resume]
        if prompt.startswith("/") and self.takes_command:
            return [*arguments, "--command", *prompt[1:].split()], ""
        return arguments, prompt

    def interactive(self, prompt):
        return [*self.options, "--prompt", prompt]

    def call(self, step, root):
        if isinstance(step, Shell):
            return Call(self.shell_tool, {"command": step.command, "description": "run"}, step.full)
        if isinstance(step, Delegate):
            task = {"description": "look", "prompt": step.task}
            return Call(self.agent_tool, {**task, "agent": "general", "subagent_type": "general"})
        return Call("write", {self.path_key: str(root / step.path), "content": step.content})

    def is_summarising(self, body):
        return not body.get("tools") or "## Objective\n- [" in _text(body["messages"][-1])


class OpenCode2(OpenCode):
    variable = "OPENCODE2_BIN"
    shell_tool, agent_tool, path_key, options = "shell", "subagent", "path", ("--standalone",)
    takes_command = False


class Gemini(_OneProcessAPrompt):
    name, variable = "gemini", "GEMINI_BIN"

    def prepare(self, project, url):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
        }
        home = project.scratch / ".gemini"
        _write_json(home / "settings.json", settings)
        _write_json(home / "trustedFolders.json", {str(project.root): "TRUST_FOLDER"})
        return {
            "GEMINI_API_KEY": "dummy",
            "GOOGLE_GEMINI_BASE_URL": url,
            # Otherwise the client starts itself a second time, only to get a larger heap.
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }

    def command(self, prompt, resumes):
        # Naming a model keeps the client from asking a router model first.
        options = ["--model", "gemini-2.5-pro", "--approval-mode", "yolo"]
        resume = ["--resume", "latest"] if resumes else []
        return [*options, *resume, f"--prompt={prompt}"], ""

    def interactive(self, prompt):
        return [*self.command(prompt, resumes=False)[0][:-1], f"--prompt-interactive={prompt}"]

    def call(self, step, root):
        if isinstance(step, Shell):
            return Call("run_shell_command", {"command": step.command}, step.full)
        return Call("write_file", {"file_path": str(root / step.path), "content": step.content})

    def answer(self, path, body, next_step):
        if ":countTokens" in path:
            return {"totalTokens": 10}, False
        streamed = ":streamGenerateContent" in path
        step = next_step(_text([body.get("systemInstruction"), body["contents"]]), not streamed)
        if isinstance(step, Say):
            part = {"text": step.text}
        else:
            part = {"functionCall": {"name": step.name, "args": step.arguments}}
        tokens = 900_000 if step.full else 10
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        usage = {"promptTokenCount": tokens, "totalTokenCount": tokens}
        return {"candidates": [candidate], "usageMetadata": usage}, streamed


REAL = {
    "claude": Claude(),
    "codex": Codex(),
    "copilot": Copilot(),
    "gemini": Gemini(),
    "opencode": OpenCode(),
    "opencode2": OpenCode2(),
}
