"""Drive the real Codex CLI against a scripted, local mock of the Responses API.

    result = run_session(project, ["fix it"], [Shell("pytest"), Say("done")])
    assert "DEC-001" in result.requests[0].text("developer")

``CODEX_BIN`` names the client (``npm install @openai/codex``). The client gets a
throwaway HOME and CODEX_HOME, a dummy key and none of the caller's environment
except PATH. Where the tests may make one (as root), each session runs in a network
namespace of its own, which holds nothing but the mock.

Standard library only, Python 3.10+, POSIX. Written against codex-cli 0.177.3 on Linux.
"""

from __future__ import annotations

import ctypes
import functools
import json
import os
import signal
import subprocess
import tempfile
import threading
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Literal

from .claude_client import loopback_up

Json = dict[str, Any]
HookTrust = Literal["bypass", "persisted", "none"]

CLIENT_ENV_VAR = "CODEX_BIN"
#: Calls ``exec_command`` and ``apply_patch`` as ordinary tools.
DIRECT_MODEL = "gpt-5.5"
#: Calls them from JavaScript inside one ``exec`` tool, as current models do.
CODE_MODE_MODEL = "gpt-6.2-sol"
#: A reply that reports more ``tokens`` than this makes the client compact.
COMPACT_LIMIT = 100_000
RESUME = ("resume", "--last")
#: The terminal interface asks for a title beside the turn. It does without one.
_TITLE_REQUEST = "Do not answer the request.\n\nUser prompt:"


@dataclass(frozen=True)
class Say:
    """An assistant message. It ends the turn, or answers a compaction request."""

    text: str
    tokens: int = 10


@dataclass(frozen=True)
class Shell:
    """A shell command; ``options`` are further ``exec_command`` arguments."""

    command: str
    options: Mapping[str, Any] | None = None
    tokens: int = 10


@dataclass(frozen=True)
class Patch:
    """An ``apply_patch`` call, from ``*** Begin Patch`` to ``*** End Patch``."""

    patch: str
    tokens: int = 10


@dataclass(frozen=True)
class Call:
    """Any tool: a mapping makes a function call, a string a custom tool call."""

    name: str
    arguments: Mapping[str, Any] | str
    namespace: str | None = None
    tokens: int = 10


@dataclass(frozen=True)
class Kill:
    """No reply: the client is killed as it waits for one."""


Reply = Say | Shell | Patch | Call | Kill


@dataclass(frozen=True)
class Request:
    """One request body, as the model would have received it."""

    body: Json

    def text(self, role: str | None = None) -> str:
        """Join the text of all messages, or of those with one role."""
        return "\n".join(
            _flatten(item["content"])
            for item in self.body["input"]
            if item.get("type") == "message" and role in (None, item["role"])
        )

    def tool_outputs(self) -> list[str]:
        """List the tool results in the conversation so far, oldest first."""
        return [
            _flatten(item["output"])
            for item in self.body["input"]
            if item.get("type", "").endswith("_call_output")
        ]


@dataclass(frozen=True)
class Result:
    """What the model received and what the client printed, one run per prompt."""

    requests: list[Request]
    runs: list[subprocess.CompletedProcess[str]]
    unused_replies: list[Reply]


def _flatten(content: str | list[Json]) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(part.get("text", "") for part in content)


def _as_call(reply: Shell | Patch | Call, code_mode: bool) -> Call:
    if isinstance(reply, Call):
        return reply
    if isinstance(reply, Shell):
        call = Call("exec_command", {"cmd": reply.command, **(reply.options or {})})
    else:
        call = Call("apply_patch", reply.patch)
    if code_mode:
        return Call("exec", f"text(await tools.{call.name}({json.dumps(call.arguments)}));")
    return call


def _output_item(reply: Reply, number: int, code_mode: bool) -> Json:
    if isinstance(reply, Say):
        content = [{"type": "output_text", "text": reply.text}]
        return {"type": "message", "id": f"msg_{number}", "role": "assistant", "content": content}
    call = _as_call(reply, code_mode)
    item: Json = {"call_id": f"call_{number}", "name": call.name}
    if call.namespace:
        item["namespace"] = call.namespace
    if isinstance(call.arguments, str):
        return {**item, "type": "custom_tool_call", "input": call.arguments}
    return {**item, "type": "function_call", "arguments": json.dumps(dict(call.arguments))}


class MockModel(ThreadingHTTPServer):
    """A loopback server that records each request and streams the next reply."""

    def __init__(self, replies: Sequence[Reply], code_mode: bool) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.replies = deque(replies)
        self.requests: list[Request] = []
        self.client_group: int | None = None
        self._code_mode = code_mode
        self._lock = threading.Lock()

    def answer(self, body: Json) -> list[Json]:
        """Record ``body`` and return the events that answer it; none if out of script."""
        if _TITLE_REQUEST in Request(body).text():
            return []
        with self._lock:
            self.requests.append(Request(body))
            number = len(self.requests)
            if not self.replies:
                return []
            reply = self.replies.popleft()
        if isinstance(reply, Kill):
            assert self.client_group
            os.killpg(self.client_group, signal.SIGKILL)
            return []
        response = {"id": f"resp_{number}"}
        usage = {"input_tokens": reply.tokens, "output_tokens": 0, "total_tokens": reply.tokens}
        item = _output_item(reply, number, self._code_mode)
        return [
            {"type": "response.created", "response": response},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {**response, "usage": usage}},
        ]


class _Handler(BaseHTTPRequestHandler):
    server: MockModel

    def do_POST(self) -> None:
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if not self.path.endswith("/responses"):
            self.send_error(404)
            return
        events = self.server.answer(json.loads(raw))
        if not events:
            with suppress(ConnectionError):  # The client may have been killed.
                self.send_error(400, "mock script exhausted")
            return
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in events:
            self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

    def log_message(self, format: str, *args: Any) -> None:
        """Keep the access log out of test output."""


@contextmanager
def mock_model(replies: Sequence[Reply], code_mode: bool = True) -> Iterator[MockModel]:
    """Serve ``replies`` for the length of the ``with`` block."""
    with MockModel(replies, code_mode) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def client_path() -> str:
    """Return the client named by ``CODEX_BIN``; PATH is never searched."""
    path = os.environ.get(CLIENT_ENV_VAR, "")
    if not os.path.isfile(path):
        raise RuntimeError(f"set {CLIENT_ENV_VAR} to the path of a codex executable")
    return os.path.abspath(path)


def prepare_home(
    state: Path, port: int, model: str, trusted_project: Path | None, config: str = ""
) -> dict[str, str]:
    """Write a throwaway home under ``state`` and return the client's environment.

    ``config`` is TOML placed after the top-level keys, so it may add keys and tables.
    """
    home = state / "home"
    codex_home = home / ".codex"
    # The client sets up no helper binaries when CODEX_HOME is inside TMPDIR.
    tmp = state / "tmp"
    codex_home.mkdir(parents=True, exist_ok=True)
    tmp.mkdir(exist_ok=True)
    lines = [
        f"model = {json.dumps(model)}",
        'model_provider = "mock"',
        'sandbox_mode = "workspace-write"',
        # Otherwise a test project in the temporary folder is more writable than a real one.
        "sandbox_workspace_write.exclude_slash_tmp = true",
        f"model_auto_compact_token_limit = {COMPACT_LIMIT}",
        "check_for_update_on_startup = false",
        "analytics.enabled = false",
        "features.plugins = false",
        config,
        "[model_providers.mock]",
        'name = "mock"',
        f'base_url = "http://127.0.0.1:{port}/v1"',
        'env_key = "MOCK_API_KEY"',
        'wire_api = "responses"',
        "request_max_retries = 0",
        "stream_max_retries = 0",
    ]
    if trusted_project is not None:
        lines += [f"[projects.{_toml_key(str(trusted_project))}]", 'trust_level = "trusted"']
    (codex_home / "config.toml").write_text("\n".join(lines) + "\n", encoding="utf-8")
    return {
        "PATH": os.environ.get("PATH", os.defpath),
        "HOME": str(home),
        "CODEX_HOME": str(codex_home),
        "TMPDIR": str(tmp),
        "LANG": "C.UTF-8",
        "MOCK_API_KEY": "dummy",
    }


def _toml_key(key: str) -> str:
    return json.dumps(key, ensure_ascii=False)


def list_hooks(cwd: Path, env: Mapping[str, str], timeout: float = 30) -> Json:
    """Ask the client which hooks it sees from ``cwd``, with their hash and trust."""
    messages: list[Json] = [
        {
            "id": 1,
            "method": "initialize",
            "params": {"clientInfo": {"name": "e2e", "version": "0"}},
        },
        {"method": "initialized"},
        {"id": 2, "method": "hooks/list", "params": {"cwds": [str(cwd)]}},
    ]
    with subprocess.Popen(
        [client_path(), "app-server"],
        cwd=cwd,
        env=env,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        encoding="utf-8",
    ) as server:
        assert server.stdin is not None and server.stdout is not None
        watchdog = threading.Timer(timeout, server.terminate)
        watchdog.start()
        try:
            server.stdin.writelines(json.dumps(message) + "\n" for message in messages)
            server.stdin.flush()
            for line in server.stdout:
                answer = json.loads(line)
                if answer.get("id") == 2:
                    if "error" in answer:
                        raise RuntimeError(f"hooks/list failed: {answer['error']}")
                    listing: Json = answer["result"]["data"][0]
                    return listing
        finally:
            watchdog.cancel()
            server.terminate()
    raise RuntimeError("the app server ended without answering hooks/list")


def trust_hooks(cwd: Path, env: Mapping[str, str], timeout: float = 30) -> None:
    """Record trust for every hook in the throwaway home, as ``/hooks`` would."""
    hooks = list_hooks(cwd, env, timeout)["hooks"]
    with (Path(env["CODEX_HOME"]) / "config.toml").open("a", encoding="utf-8") as config:
        for hook in hooks:
            config.write(f"[hooks.state.{_toml_key(hook['key'])}]\n")
            config.write(f'trusted_hash = "{hook["currentHash"]}"\n')


def _run(
    command: list[str],
    stdin: str,
    cwd: Path,
    env: Mapping[str, str],
    timeout: float,
    model: MockModel,
) -> subprocess.CompletedProcess[str]:
    """Run the client in its own process group: npm's launcher starts a child."""
    with subprocess.Popen(
        command,
        cwd=cwd,
        env=env,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        start_new_session=True,
    ) as client:
        model.client_group = client.pid
        try:
            stdout, stderr = client.communicate(stdin, timeout)
        except BaseException:
            os.killpg(client.pid, signal.SIGKILL)
            raise
    return subprocess.CompletedProcess(command, client.returncode, stdout, stderr)


def offline(function):
    """Run `function` in a thread whose network, and its children's, is only a new loopback."""

    def isolated(*args, **kwargs):
        new_network = 0x40000000  # CLONE_NEWNET, which applies to the calling thread alone
        if ctypes.CDLL(None).unshare(new_network) == 0:
            loopback_up()
        return function(*args, **kwargs)

    @functools.wraps(function)
    def run(*args, **kwargs):
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(isolated, *args, **kwargs).result()

    return run


@offline
def run_session(
    project: Path,
    prompts: Sequence[str],
    replies: Sequence[Reply],
    *,
    cwd: Path | None = None,
    code_mode: bool = True,
    trust_project: bool = True,
    hook_trust: HookTrust = "bypass",
    config: str = "",
    args: Sequence[str] = (),
    env: Mapping[str, str] | None = None,
    state_dir: Path | None = None,
    resumes: bool = False,
    timeout: float = 90,
) -> Result:
    """Send ``prompts`` to one Codex thread in ``project``; the model plays ``replies``.

    Each model request takes the next reply, including requests for a compaction
    summary and those after a blocked Stop; a request past the end of the script is
    recorded and refused, so the client exits 1. Every prompt is a new process, so
    from the second on SessionStart fires with source "resume". ``args`` go to
    ``codex exec`` (``--json``, say). Pass ``state_dir`` to keep the transcripts, and
    the same one with ``resumes`` to go on with its last thread.
    """
    project = project.resolve()
    cwd = (cwd or project).resolve()
    command = [client_path(), "exec", "--skip-git-repo-check", *args]
    if hook_trust == "bypass":
        command.append("--dangerously-bypass-hook-trust")
    with ExitStack() as stack:
        # A killed client's sandbox helper may still be writing there.
        scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        stack.enter_context(scratch)
        state = state_dir or Path(scratch.name)
        server = stack.enter_context(mock_model(replies, code_mode))
        client_env = prepare_home(
            state.resolve(),
            server.server_port,
            CODE_MODE_MODEL if code_mode else DIRECT_MODEL,
            project if trust_project else None,
            config,
        )
        client_env.update(env or {})
        if hook_trust == "persisted":
            trust_hooks(cwd, client_env)
        runs = []
        for prompt in prompts:
            resume = RESUME if runs or resumes else ()
            runs.append(_run([*command, *resume, "-"], prompt, cwd, client_env, timeout, server))
        return Result(server.requests, runs, list(server.replies))
