"""What happens at each event, in order, and the error boundary around each step."""

from __future__ import annotations

import os
import time

from . import clients
from .base import RESTORE, Refusal, git, jsonio
from .clients import Client, Event, Reply
from .memory.project import Project, vendored_root
from .memory.session import Session
from .step import Hook

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

#: Each step is `module:function`, and the function takes a `Hook`. A step is imported only when
#: its turn comes, so one that is broken stops no other.
STEPS = {
    # A session or a subagent starts, or a context has been compacted.
    "start": (
        "memory.private:mind",
        "work.activity:open_session",
        "brief.notices:mind_model",
        "rules.index:watch",
        "brief.delivery:offer_records",
        "brief.delivery:offer_parked",
        "brief.delivery:offer_inbox",
        "brief.delivery:offer_other_branches",
        "brief.delivery:offer_cut_short",
        "brief.delivery:offer_facts",
        "brief.delivery:offer_audit",
        "brief.delivery:give_brief",
        "check.manifest:warn_of_damage",
    ),
    # A prompt arrives: from the user, or from the client for a task or a parent agent.
    "prompt": (
        "work.activity:begin_turn",
        "memory.private:mind",
        "work.activity:log_message",
        "proof.strikes:allow_retries",
        "proof.runs:note_background_test",
        "rules.index:watch",
        "rules.deny:hear_user",
        "rules.deny:note_passes",
        "rules.stated:hear",
        "memory.private:mind",
        "recall.turns:recall",
        "rules.reminders:announce",
        "rules.reminders:remind",
        "handoff.cut_short:note_client",
        "brief.notices:nudge_handoff",
        "brief.notices:mind_model",
    ),
    "before_tool": (
        "rules.deny:hold_to_rules",
        "proof.strikes:check_retry",
        "work.activity:note_start",
        "rules.reminders:remind_of_files",
        "brief.notices:mind_model",
    ),
    # A tool has run, well or badly. The user's answer to a question also arrives here.
    "after_tool": (
        "memory.private:mind",
        "work.activity:note_work",
        "work.activity:log_message",
        "rules.index:note_new_rules",
        "work.activity:note_window",
        "rules.deny:note_spelled",
        "rules.deny:hear_user",
        "rules.deny:note_passes",
        "proof.runs:note_test",
        "proof.strikes:count_failure",
        "brief.notices:mind_model",
        "brief.notices:remind_of_flows",
    ),
    # The agent ends its turn.
    "stop": (
        "rules.deny:review_changes",
        "proof.done:ask_for_tests",
        "rules.stated:hold_to_promise",
        "proof.goal:weigh_turn",
        "recall.turns:note_episode",
        "views.refresh:refresh_views",
        "views.refresh:refresh_graph",
        "brief.notices:mind_model",
        "handoff.parking:keep_handoffs",
        "memory.private:mind",
        "work.activity:end_turn",
    ),
    # The session ends. Clients allow this about a second.
    "end": (
        "work.activity:close_session",
        "brief.delivery:prepare_brief",
    ),
    # Something that only the client's adapter has to note.
    "aside": (),
}

#: Loading modules is most of what an event costs, so these steps are loaded only if there is
#: something for them to do.
_ONLY_IF: dict[str, Callable[[Hook], object]] = {
    "brief.notices:mind_model": lambda hook: hook.event.model or hook.session.model,
    "brief.notices:nudge_handoff": lambda hook: "hand" in hook.event.text.lower(),
    "brief.notices:remind_of_flows": lambda hook: hook.event.edits,
    "handoff.cut_short:note_client": lambda hook: hook.session.process is None,
    "handoff.parking:keep_handoffs": lambda hook: hook.project.root != hook.project.main_root,
    "proof.done:ask_for_tests": lambda hook: hook.session.turn.edited or hook.session.turn.windows,
    "proof.runs:note_background_test": lambda hook: hook.event.call,
    "proof.strikes:allow_retries": lambda hook: hook.session.is_stuck,
    "proof.strikes:check_retry": lambda hook: hook.session.is_stuck,
    "proof.strikes:count_failure": lambda hook: hook.bears_on_strikes,
    "rules.deny:hear_user": lambda hook: hook.session.asked or hook.session.answered,
    "rules.deny:note_passes": lambda hook: hook.may_meet_a_requirement,
    "rules.deny:note_spelled": lambda hook: hook.event.given,
    "rules.index:note_new_rules": lambda hook: hook.event.edits or hook.verbs,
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
        fields = jsonio.loads(payload.decode("utf-8", "replace").lstrip("\ufeff"))
        client = clients.sender(client_name, fields)
        silence = client.silence
        # A guest runs its own entries as well, and is answered there.
        if client.name != client_name and clients.has_own_entries(client.name, vendored_root()):
            return silence
        event = client.decode(fields)
        if event.kind not in STEPS:
            return silence
        encoded = client.encode(event, _reply(client, event))
    except Exception as error:  # noqa: BLE001
        _log_unanswered()
        # The client's adapter may be what is damaged, so a start is known by its usual name.
        if _is_damage(error) and b'"SessionStart"' in payload:
            return jsonio.dumps({"systemMessage": f"Throughline is off: {error}. {RESTORE}."})
        return silence
    return jsonio.dumps(encoded) if encoded else silence


def brief(project: Project) -> Reply:
    """The brief for an agent that has no hooks, and so no session to keep."""
    reply, start = Reply(_BRIEF_BUDGET), Event("start", "", project.root)
    hook = Hook(Client(), start, project, Session(project, ""), reply)
    for step in STEPS["start"]:
        if step.startswith("brief.delivery:"):
            _run(step, hook)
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
    _take_steps(hook)
    if git.failures:
        _tell_of_failure(git.GitError(git.failures[0]), hook)
    _pass_on_notices(client, reply)
    _carry_context(hook)
    session.note_event(event.kind, event.source)
    try:
        session.save()
        _keep_receipt(hook)
    except OSError:
        project.log_error("saving the session state")
    return reply


def _take_steps(hook: Hook) -> None:
    event, session = hook.event, hook.session
    try:
        hook.client.follow(event, session)
    except Exception:  # noqa: BLE001
        hook.project.log_error(f"{event.name}: following the session")
    if event.kind == "start":
        session.context.start_due = "" if event.takes_context else event.source or "startup"
        if not event.takes_context:
            return
    elif event.takes_context and session.context.start_due:
        _start_late(hook)
    for step in STEPS[event.kind]:
        _run(step, hook)


def _start_late(hook: Hook) -> None:
    """Take the steps of a start that had no event, or none that could carry the brief."""
    event, context = hook.event, hook.session.context
    start = Event("start", event.session, event.cwd)
    start.name, start.agent, start.model = event.name, event.agent, event.model
    start.source, context.start_due = context.start_due, ""
    hook.reply.room = _BRIEF_BUDGET
    starting = Hook(hook.client, start, hook.project, hook.session, hook.reply)
    for step in STEPS["start"]:
        _run(step, starting)
    hook.acts += starting.acts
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


def _run(step: str, hook: Hook) -> None:
    module, _, function = step.partition(":")
    reply = hook.reply
    cited, said = len(reply.cited), (reply.block, reply.question, len(reply.notices))
    try:
        if step in _ONLY_IF and not _ONLY_IF[step](hook):
            return
        # `importlib` would cost more to load than the module that it fetched.
        loaded = __import__(f"{__package__}.{module}", fromlist=[function])
        getattr(loaded, function)(hook)
    except Exception as error:  # noqa: BLE001
        hook.project.log_error(f"{hook.event.name}: {function}")
        _tell_of_failure(error, hook)
        return
    ids = list(dict.fromkeys(reply.cited[cited:]))
    if ids or said[:2] != (reply.block, reply.question):
        hook.acts.append({"did": _deed(step, hook, said), "step": function, "ids": ids})


def _deed(step: str, hook: Hook, said_before: tuple[str, str, int]) -> str:
    """What a step has just done, as one of `receipts.DEEDS`."""
    block, question, notices = said_before
    if hook.reply.block != block:
        return "sent_back" if hook.event.kind == "stop" else "denied"
    if hook.reply.question != question:
        return "asked"
    if len(hook.reply.notices) != notices:
        return "warned"
    if hook.event.kind == "start" or ":announce" in step:
        return "briefed"
    return "recalled" if step.startswith("recall.") else "reminded"


def _tell_of_failure(error: Exception, hook: Hook) -> None:
    """Once in a session. Where its state cannot be saved, only the start can be sure of that."""
    session = hook.session
    if session.told_of_failure or not (hook.event.kind == "start" or session.can_save):
        return
    # A lock that is busy now will be free at the next event.
    if isinstance(error, TimeoutError):
        return
    session.told_of_failure = True
    if _is_damage(error):
        cause, remedy = f"its code is damaged ({error})", f"{RESTORE}."
    elif isinstance(error, git.GitError):
        cause, remedy = str(error), "Until git works, what has changed is not checked."
    else:
        cause, remedy = type(error).__name__, f"`{hook.project.command} doctor` has the details."
    hook.reply.tell_user(f"Throughline had to skip a step: {cause}. The others ran. {remedy}")


def _is_damage(error: Exception) -> bool:
    return isinstance(error, (ImportError, SyntaxError))


def _log_unanswered() -> None:
    try:
        project = Project(vendored_root())
        if os.path.isdir(project.path()):
            project.log_error("reading a payload")
    except (Refusal, OSError):
        pass


def _keep_receipt(hook: Hook) -> None:
    reply = hook.reply
    said = "\n".join([*reply.context, reply.block or reply.question]).strip()
    if not (said or reply.left_out or hook.acts):
        return
    from .memory import receipts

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
