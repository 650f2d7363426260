"""Run the real Claude Code client, offline, against a scripted model.

    export CLAUDE_CODE_BIN=/path/to/a/fresh/claude
    run = run_session(project, ["fix it"], [ToolCall("Bash", {"command": "ls"}), "Done."])
    assert "DEC-001" in run.seen(0)

Each run re-executes this file inside an empty network namespace (Linux, needs
``unshare``), serves a mock Messages API on its loopback, and starts the client with
an environment built from scratch: a throwaway HOME and a dummy API key.
"""

from __future__ import annotations

import json
import os
import queue
import shutil
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import IO, Any, Union

CLIENT_ENV_VAR = "CLAUDE_CODE_BIN"
DEFAULT_TOOLS = ("Bash", "Read", "Edit", "Write", "NotebookEdit", "Agent", "Skill")
SUMMARY = "<summary>MOCK SUMMARY</summary>"
EXHAUSTED = "(mock script exhausted)"
_COMPACTION_MARKER = "create a detailed summary of"

Json = dict[str, Any]


@dataclass(frozen=True)
class ToolCall:
    """A tool call made by the scripted model."""

    name: str
    input: Mapping[str, Any]


@dataclass(frozen=True)
class Reply:
    """One model response. A bare ``str`` or ``ToolCall`` is shorthand for this."""

    blocks: Sequence[str | ToolCall]
    #: Only answer a request whose messages contain this text (for subagents).
    when: str = ""
    #: Reported context size; a large value provokes automatic compaction.
    input_tokens: int = 100


Step = Union[str, ToolCall, Reply]


@dataclass
class Run:
    """What the model received and what the client printed."""

    requests: list[Json] = field(default_factory=list)  # agent turns, in order
    compactions: list[Json] = field(default_factory=list)  # summary requests
    side_requests: list[Json] = field(default_factory=list)  # titles, token counts...
    events: list[Json] = field(default_factory=list)  # the client's stream-json output
    stderr: str = ""
    returncode: int = 0
    timed_out: bool = False
    unused_replies: int = 0

    @property
    def session_id(self) -> str:
        """The last session id reported (``/clear`` changes it)."""
        return str([e["session_id"] for e in self.events if e.get("session_id")][-1])

    @property
    def results(self) -> list[Json]:
        """The ``result`` event that ends each turn."""
        return [e for e in self.events if e.get("type") == "result"]

    def seen(self, index: int) -> str:
        """All conversation text in request ``index``, tool results included."""
        return "\n".join(_texts(self.requests[index]["messages"]))


def run_session(
    project: str | os.PathLike[str],
    prompts: Sequence[str],
    script: Sequence[Step],
    *,
    home: str | os.PathLike[str] | None = None,
    allowed_tools: Sequence[str] = DEFAULT_TOOLS,
    trusted: bool = True,
    args: Sequence[str] = (),
    env: Mapping[str, str] | None = None,
    linger: float = 0.0,
    timeout: float = 120.0,
) -> Run:
    """Start the client in ``project`` and send ``prompts``, one turn after another.

    The model answers with ``script``, in order; compaction is answered automatically.
    To resume, reuse ``home`` and pass ``args=["--resume", run.session_id]``.
    ``trusted`` records ``project`` as trusted in a new ``home``, as the first
    interactive launch would. ``linger`` keeps the session open that many seconds
    after the last turn, so that background tasks can report.
    """
    client = os.environ.get(CLIENT_ENV_VAR)
    if not client:
        raise RuntimeError(f"set {CLIENT_ENV_VAR} to the Claude Code executable")
    unshare = shutil.which("unshare")
    if not unshare:
        raise RuntimeError("unshare (util-linux) is needed to keep the client offline")
    cwd = str(Path(project).resolve())
    command = [os.path.abspath(client), "-p", "--verbose", "--include-hook-events"]
    command += ["--input-format", "stream-json", "--output-format", "stream-json"]
    if "--permission-mode" not in args:
        command += ["--permission-mode", "default"]
    if allowed_tools:
        command += ["--allowedTools", ",".join(allowed_tools)]

    with tempfile.TemporaryDirectory(prefix="claude-harness-") as scratch:
        home_dir = Path(home).resolve() if home else Path(scratch, "home")
        (home_dir / "tmp").mkdir(parents=True, exist_ok=True)
        config = home_dir / ".claude.json"
        if trusted and not config.exists():
            config.write_text(json.dumps({"projects": {cwd: {"hasTrustDialogAccepted": True}}}))
        spec = {
            "command": [*command, *args],
            "cwd": cwd,
            "env": {**client_env(home_dir), **(env or {})},
            "prompts": list(prompts),
            "script": [_encode(step) for step in script],
            "linger": linger,
            "timeout": timeout,
        }
        isolate = [unshare, "--net"] + (["--map-root-user"] if os.geteuid() else [])
        worker = subprocess.run(
            [*isolate, sys.executable, "-I", os.path.abspath(__file__)],
            input=json.dumps(spec),
            capture_output=True,
            text=True,
            env={},
            check=False,
        )
    if worker.returncode:
        raise RuntimeError(f"harness worker failed:\n{worker.stderr}")
    return Run(**json.loads(worker.stdout))


def client_env(home: Path) -> dict[str, str]:
    return {
        "HOME": str(home),
        "TMPDIR": str(home / "tmp"),
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), "/usr/bin", "/bin"]),
        "SHELL": "/bin/bash",
        "LANG": "C.UTF-8",
        "ANTHROPIC_API_KEY": "dummy",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
        "DISABLE_ERROR_REPORTING": "1",
        "DISABLE_TELEMETRY": "1",
    }


def _encode(step: Step) -> Json:
    reply = step if isinstance(step, Reply) else Reply([step])
    blocks = [
        {"type": "text", "text": block}
        if isinstance(block, str)
        else {"type": "tool_use", "name": block.name, "input": dict(block.input)}
        for block in reply.blocks
    ]
    return {"blocks": blocks, "when": reply.when, "input_tokens": reply.input_tokens}


def _texts(node: object) -> Iterator[str]:
    if isinstance(node, str):
        yield node
    elif isinstance(node, list):
        for item in node:
            yield from _texts(item)
    elif isinstance(node, dict):
        yield from _texts(node.get("text", node.get("content")))


# Everything below runs inside the network namespace.


class _Model:
    """Records each request and chooses the reply to it."""

    def __init__(self, script: list[Json], run: Run) -> None:
        self.script = script
        self._run = run
        self._lock = threading.Lock()

    def answer(self, body: Json) -> Json:
        messages = body.get("messages", [])
        last_user = [m for m in messages if m["role"] == "user"][-1:]
        with self._lock:
            if _COMPACTION_MARKER in "\n".join(_texts(last_user)):
                self._run.compactions.append(body)
                return _encode(SUMMARY)
            if not body.get("tools"):
                self._run.side_requests.append(body)
                return _encode("ok")
            self._run.requests.append(body)
            text = "\n".join(_texts(messages))
            for index, reply in enumerate(self.script):
                if reply["when"] in text:
                    return self.script.pop(index)
            return _encode(EXHAUSTED)


def _message(reply: Json, model: str) -> Json:
    content = [
        {**block, "id": f"toolu_{uuid.uuid4().hex[:24]}"} if block["type"] == "tool_use" else block
        for block in reply["blocks"]
    ]
    return {
        "id": f"msg_{uuid.uuid4().hex[:24]}",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": content,
        "stop_reason": "tool_use" if any("id" in block for block in content) else "end_turn",
        "stop_sequence": None,
        "usage": {"input_tokens": reply["input_tokens"], "output_tokens": 10},
    }


def _stream(message: Json) -> Iterator[Json]:
    yield {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}}
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            start = {**block, "text": ""}
            delta = {"type": "text_delta", "text": block["text"]}
        else:
            start = {**block, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    stop = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": stop, "usage": message["usage"]}
    yield {"type": "message_stop"}


def _serve(model: _Model) -> ThreadingHTTPServer:
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            path = self.path.partition("?")[0]
            if path == "/v1/messages/count_tokens":
                self._send("application/json", json.dumps({"input_tokens": len(raw) // 4}))
            elif path == "/v1/messages":
                body = json.loads(raw)
                message = _message(model.answer(body), body["model"])
                if body.get("stream"):
                    frames = (
                        f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in _stream(message)
                    )
                    self._send("text/event-stream", "".join(frames))
                else:
                    self._send("application/json", json.dumps(message))
            else:
                self.send_error(404)

        def _send(self, content_type: str, text: str) -> None:
            data = text.encode()
            self.send_response(200)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

        def log_message(self, format: str, *args: Any) -> None:
            """Keep stderr for real errors."""

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server


@contextmanager
def mock_model(script: Sequence[Step]) -> Iterator[tuple[Run, str]]:
    """For a caller that starts the client itself: the run that is filled in, and the address."""
    run = Run()
    with _serve(_Model([_encode(step) for step in script], run)) as server:
        try:
            yield run, f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def loopback_up() -> None:
    import fcntl  # not available on Windows, where this module should still import

    set_flags, up_loopback_running = 0x8914, 0x49  # SIOCSIFFLAGS
    with socket.socket() as sock:
        fcntl.ioctl(sock, set_flags, struct.pack("16sH22x", b"lo", up_loopback_running))


def _read_events(stdout: IO[str], run: Run, turn_ended: queue.Queue[bool]) -> None:
    for line in stdout:
        try:
            event = json.loads(line)
        except ValueError:
            event = {"type": "unparsed", "line": line}
        run.events.append(event)
        if event.get("type") == "result":
            turn_ended.put(True)
    turn_ended.put(False)


def _drive(spec: Json) -> Run:
    run = Run()
    model = _Model(spec["script"], run)
    loopback_up()
    base_url = f"http://127.0.0.1:{_serve(model).server_port}"
    deadline = time.monotonic() + spec["timeout"]
    turn_ended: queue.Queue[bool] = queue.Queue()
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as stderr:
        client = subprocess.Popen(
            spec["command"],
            cwd=spec["cwd"],
            env={**spec["env"], "ANTHROPIC_BASE_URL": base_url},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            encoding="utf-8",
            start_new_session=True,
        )
        assert client.stdin and client.stdout
        reader = threading.Thread(
            target=_read_events, args=(client.stdout, run, turn_ended), daemon=True
        )
        reader.start()
        try:
            for prompt in spec["prompts"]:
                line = {"type": "user", "message": {"role": "user", "content": prompt}}
                print(json.dumps(line), file=client.stdin, flush=True)
                if not turn_ended.get(timeout=max(0, deadline - time.monotonic())):
                    break
            time.sleep(spec["linger"])
            client.stdin.close()
            client.wait(timeout=max(0, deadline - time.monotonic()))
        except BrokenPipeError:
            pass  # The client exited early; its stderr says why.
        except (queue.Empty, subprocess.TimeoutExpired):
            run.timed_out = True
            os.killpg(client.pid, signal.SIGKILL)
        run.returncode = client.wait()
        reader.join(timeout=5)
        stderr.seek(0)
        run.stderr = stderr.read()
    run.unused_replies = len(model.script)
    return run


if __name__ == "__main__":
    json.dump(asdict(_drive(json.load(sys.stdin))), sys.stdout)
