"""The error boundary for hooks. Each event's module lists its steps; one failing stops no other."""

from __future__ import annotations

import os
import sys
import time

from ..agents import Reply, encode
from ..base import files, jsonio
from ..memory.project import Project, vendored_root
from ..memory.session import Session

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..agents import Event

MAX_PAYLOAD = 8_000_000
_BRIEF_BUDGET, _BUDGET = 6000, 1000


def main(arguments: list[str]) -> None:
    data = sys.stdin.buffer.read(MAX_PAYLOAD + 1)
    # Read to the end even what will not be used, so that the client's write does not fail.
    while len(data) > MAX_PAYLOAD and sys.stdin.buffer.read(1 << 16):
        pass
    if os.environ.get("THROUGHLINE", "").lower() == "off":
        return
    try:
        answer = _answer(data, arguments)
    except Exception:  # noqa: BLE001
        project = Project(vendored_root())
        if os.path.isdir(project.path()):
            project.log_error("reading a payload")
        return
    if answer:
        sys.stdout.write(jsonio.dumps(answer) + "\n")
        sys.stdout.flush()


def _answer(data: bytes, arguments: list[str]) -> dict[str, Any]:
    if len(data) > MAX_PAYLOAD:
        limit = f"over its limit of {MAX_PAYLOAD:,} bytes"
        return {"systemMessage": f"Throughline neither logged nor checked an event {limit}."}
    payload = jsonio.loads(data.decode("utf-8", "replace").removeprefix("\ufeff"))
    client = "codex" if "codex" in arguments else "claude"
    event: Event = _load("agents", client).decode(payload)
    project = Project(vendored_root(), event.workspace)
    if not event.kind or not os.path.isdir(project.path()):
        return {}
    session = Session(project, event.session, event.agent).open()
    reply = Reply(_BRIEF_BUDGET if event.kind == "start" else _BUDGET)
    session.data.update(client=event.client, root=project.root)
    session.data.setdefault("fired", {})[event.name] = time.time()
    for step in (*_load("events", event.kind).STEPS, _note_event):
        try:
            step(event, project, session, reply)
        except Exception:  # noqa: BLE001
            project.log_error(f"{event.name}: {step.__name__}")
    try:
        session.save()
    except OSError:
        project.log_error("saving the session state")
    return encode(event, reply)


def _load(package: str, name: str) -> Any:
    # `importlib` would cost more to load than the module that it fetched.
    return __import__(f"throughline.{package}.{name}", fromlist=["*"])


def _note_event(event: Event, project: Project, session: Session, reply: Reply) -> None:
    """Keep a receipt of all that was said, for `doctor --session`."""
    now = time.time()
    session.data["last"] = (event.kind, event.source, now)
    if reply.context or reply.block or reply.left_out:
        said = "\n".join([*reply.context, reply.block]).strip()
        words = (word.strip("():;,.") for word in said.split())
        ids = [w for w in words if w.startswith(("DEC-", "LES-", "REQ-", "FAIL-", "ADR-"))]
        entry = {
            "at": now,
            "event": event.name,
            "bytes": len(said.encode("utf-8", "replace")),
            "ids": list(dict.fromkeys(ids)),
            "left_out": reply.left_out,
            "denied": bool(reply.block),
        }
        files.append(session.file("receipt"), f"{jsonio.dumps(entry)}\n".encode())
