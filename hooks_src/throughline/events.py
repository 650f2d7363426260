"""From a payload to a reply: runs the scripts that `hooks/__init__.py` lists for the event."""

from __future__ import annotations

import os
import time

from . import clients
from .base import RESTORE, Refusal, jsonio
from .clients import Client, Event, Reply
from .hooks import SCRIPTS
from .project.project import Project, vendored_root
from .session.hook import Hook
from .session.state import Session

#: For each kind of event, the function that a script has for it.
_ENTRY_POINTS = {
    "start": "on_start",
    "prompt": "on_prompt",
    "before_tool": "before_tool",
    "after_tool": "after_tool",
    "stop": "on_stop",
    "end": "on_end",
    # Something that only the client's adapter has to note.
    "aside": "",
}
#: Bytes of context that one reply may add.
_BRIEF_BUDGET, _BUDGET = 6000, 1000
#: Bytes of context that may wait for an event that can carry it.
_WAITING_BUDGET = 2500
_PASS_ON = "Throughline cannot show the user this, so pass it on in your next message:"


def answer(client_name: str, payload: bytes) -> str:
    """The JSON to print for a payload, or "". It never raises."""
    silence = ""
    try:
        text = payload.decode("utf-8", "replace").lstrip("\ufeff")
        fields = jsonio.loads(text.strip() or "{}")
        client = clients.sender(client_name, fields)
        silence = client.silence
        # A client that also runs another's entries is answered only through its own.
        if client.name != client_name and clients.has_own_entries(client.name, vendored_root()):
            return silence
        event = client.decode(fields)
        if event.kind not in _ENTRY_POINTS:
            return silence
        encoded = client.encode(event, _reply(client, event))
    except Exception as error:  # noqa: BLE001
        _log_unanswered(client_name)
        # The client's adapter may be what is damaged, so a start is known by its usual name.
        if isinstance(error, (ImportError, SyntaxError)) and b'"SessionStart"' in payload:
            return jsonio.dumps({"systemMessage": f"Throughline is off: {error}. {RESTORE}."})
        return silence
    return jsonio.dumps(encoded) if encoded else silence


def brief(project: Project) -> Reply:
    """The brief for an agent that has no hooks, and so no session to keep."""
    reply, start = Reply(_BRIEF_BUDGET), Event("start", "", project.root)
    hook = Hook(Client(), start, project, Session(project, ""), reply)
    _run("inject_context", hook)
    # An agent asks for this when no brief came, and damage to `hook.py` is one cause of that.
    _run("warn_of_damage", hook)
    _tell_of_failure(hook)
    reply.notices = [f"{_PASS_ON} {notice}" for notice in reply.notices]
    return reply


def _reply(client: Client, event: Event) -> Reply:
    reply = Reply(_BRIEF_BUDGET if event.kind == "start" else _BUDGET)
    try:
        project = Project(vendored_root(), event.workspace)
        project.require_memory()
    except Refusal as problem:
        if event.kind == "start" and not event.agent:
            reply.tell_user(f"Throughline is off, and no rule blocks: {problem}")
            _pass_on_notices(client, reply)
        return reply

    session = Session(project, event.session, event.agent).open(client.patience)
    session.client, session.root = client.name, project.root
    session.fired[event.name] = time.time()
    hook = Hook(client, event, project, session, reply)
    _run_scripts(hook)
    _tell_of_failure(hook)
    _pass_on_notices(client, reply)
    _carry_context(hook)
    session.note_event(event.kind, event.source)
    try:
        session.save()
        _keep_receipt(hook)
    except OSError:
        project.log_error("saving the session state")
    return reply


def _run_scripts(hook: Hook) -> None:
    event, session = hook.event, hook.session
    with hook.guard("following the session"):
        hook.client.follow(event, session)
    if event.kind == "start":
        session.context.start_due = "" if event.takes_context else event.source or "startup"
        if not event.takes_context:
            return
    elif event.takes_context and session.context.start_due:
        _start_late(hook)
    for name in _lists_for(hook):
        for script in SCRIPTS.get(name, ()):
            _run(script, hook)


def _lists_for(hook: Hook) -> list[str]:
    """The keys of `SCRIPTS` that apply to an event."""
    event = hook.event
    name = _ENTRY_POINTS[event.kind]
    if not name.endswith("_tool"):
        return [name]
    signs = {"command": event.command, "edit": event.edits, "read": event.read or event.search}
    kinds = [kind for kind in signs if signs[kind]] or ["answer" if event.from_user else "other"]
    with hook.guard("reading the command"):
        effects = hook.effects
        if effects and (effects.writes or effects.switches or effects.targets or hook.verbs):
            kinds.insert(0, "change")
    return [f"{name}: {kind}" for kind in kinds]


def _start_late(hook: Hook) -> None:
    """Run the scripts of a start that had no event, or none that could carry the brief."""
    event, context = hook.event, hook.session.context
    start = Event("start", event.session, event.cwd)
    start.name, start.agent = event.name, event.agent
    start.source, context.start_due = context.start_due, ""
    hook.reply.room = _BRIEF_BUDGET
    starting = Hook(hook.client, start, hook.project, hook.session, hook.reply)
    for script in SCRIPTS["on_start"]:
        _run(script, starting)
    hook.acts += starting.acts
    hook.failures += starting.failures
    hook.reply.room = _BUDGET


def _pass_on_notices(client: Client, reply: Reply) -> None:
    if reply.notices and not client.shows_notices:
        reply.room = _WAITING_BUDGET
        for notice in reply.notices:
            reply.tell_agent(f"{_PASS_ON} {notice[:_BUDGET]}")
        reply.notices = []


def _carry_context(hook: Hook) -> None:
    """Context waits for an event that can carry it, and only then enters the receipt."""
    event, reply, waiting = hook.event, hook.reply, hook.session.waiting
    if event.takes_context:
        reply.room = _WAITING_BUDGET
        for text, ids in waiting.pop(event.agent, []):
            if text not in reply.context:
                reply.tell_agent(text, ids)
    elif reply.context:
        texts = waiting.setdefault(event.agent, [])
        texts += reply.take_back_context()
        while sum(len(text) for text, _ in texts) > _WAITING_BUDGET:
            del texts[0]
            reply.left_out += 1


def _run(name: str, hook: Hook) -> None:
    reply = hook.reply
    cited, said = len(reply.cited), (reply.block, reply.question, len(reply.notices))
    with hook.guard(name):
        # `importlib` would cost more to load than the script that it fetched.
        script = __import__(f"{__package__}.hooks.{name}", fromlist=["*"])
        getattr(script, _ENTRY_POINTS[hook.event.kind])(hook)
        ids = list(dict.fromkeys(reply.cited[cited:]))
        if ids or said[:2] != (reply.block, reply.question):
            did = _deed(hook, said, getattr(script, "DEED", "reminded"))
            hook.acts.append({"did": did, "step": name, "ids": ids})


def _deed(hook: Hook, said_before: tuple[str, str, int], usual: str) -> str:
    """What a script has just done, as one of `receipts.DEEDS`."""
    block, question, notices = said_before
    if hook.reply.block != block:
        return "sent_back" if hook.event.kind == "stop" else "denied"
    if hook.reply.question != question:
        return "asked"
    if len(hook.reply.notices) != notices:
        return "warned"
    return "briefed" if hook.event.kind == "start" else usual


def _log_unanswered(client_name: str) -> None:
    try:
        project = Project(vendored_root())
        if os.path.isdir(project.path()):
            project.log_error(f"a payload for {client_name} could not be read, and went unchecked")
    except (Refusal, OSError):
        pass


def _keep_receipt(hook: Hook) -> None:
    reply = hook.reply
    said = "\n".join([*reply.context, reply.block or reply.question]).strip()
    if not (said or reply.left_out or hook.acts):
        return
    from .history import receipts

    receipt: receipts.Receipt = {
        "at": time.time(),
        "session": hook.session.id,
        "event": hook.event.name,
        "bytes": len(said.encode("utf-8", "replace")),
        "ids": list(dict.fromkeys(reply.cited)),
        "left_out": reply.left_out,
        "denied": bool(reply.block),
        "acts": hook.acts,
    }
    receipts.keep(hook.project, receipt)


def _tell_of_failure(hook: Hook) -> None:
    if hook.failures:
        from .session.failures import tell_once

        tell_once(hook)
