"""Noting what happens in a turn: the user's messages, and what each tool did."""

from __future__ import annotations

import os
import time

from ..base.secrets import redact
from ..memory.session import Turn, prune
from ..memory.transcript import MAX_MESSAGE, Transcript

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..memory.project import Project
    from ..memory.session import Ran, Session, Started, Window
    from ..step import Hook


def fingerprint(*parts: str) -> str:
    # A remainder by a prime is stable between processes, and needs no import.
    data = " ".join(" ".join(parts).split()).encode("utf-8", "replace")
    return f"{int.from_bytes(data, 'big') % (2**64 - 59):x}"


def head_log(project: Project) -> tuple[str, int]:
    """The log of HEAD and its size, which grows with every commit, pull and checkout."""
    path = f"{project.checkout.git_dir}/logs/HEAD" if project.checkout else ""
    return path, os.path.getsize(path) if os.path.isfile(path) else 0


def note_change(session: Session) -> None:
    """Something has happened that may mend a failing command, whichever agent runs it."""
    for context in session.contexts.values():
        context.stuck.clear()


def open_session(hook: Hook) -> None:
    hook.session.ended = ""
    hook.project.keep_untracked()


def close_session(hook: Hook) -> None:
    event, session = hook.event, hook.session
    session.ended = event.source or "other"
    session.note_event(event.kind, event.source)
    # Now, since the client may not wait for the steps that follow.
    session.save()
    prune(hook.project)


def end_turn(hook: Hook) -> None:
    turn = hook.session.turn
    turn.open = bool(hook.reply.block) and not hook.event.continued
    if turn.open:
        turn.sent_back = True


def begin_turn(hook: Hook) -> None:
    event, session = hook.event, hook.session
    # A message typed while the agent works joins the turn under way.
    joins = event.turn and session.turn.open and session.turn.id == event.turn
    if not event.agent and not joins:
        session.turn = Turn(event.turn)


def log_message(hook: Hook) -> None:
    event, project = hook.event, hook.project
    if not (event.from_user and event.text and project.keeps_transcript):
        return
    text = event.text
    if len(text) > MAX_MESSAGE:
        note = f"{len(text):,} characters, over the limit of {MAX_MESSAGE:,}"
        text = f"{text[:20_000].rpartition(' ')[0]}\n[only the start is kept: {note}]"
        hook.reply.tell_user(f"Throughline logged only the start of this message: {note}.")
    hook.session.turn.messages.append(Transcript(project).log(text, hook.session.id))
    project.keep_untracked()


def note_work(hook: Hook) -> None:
    event = hook.event
    turn = hook.session.turn
    paths = [
        hook.project.relative(p) for edit in event.edits for p in (edit.path, edit.moved_to) if p
    ]
    for path in filter(None, paths):
        turn.edited[path] = time.time()
    if event.command:
        # A command such as `add --quote` repeats the user's words.
        quoting = bool(hook.verbs) and not hook.project.keeps_transcript
        command = "throughline" if quoting else redact(event.command[:2000])[:200]
        entry: Ran = {
            "command": command,
            "exit": event.exit_code,
            "at": time.time(),
            "verbs": hook.verbs,
        }
        turn.commands = [*turn.commands[-29:], entry]


def note_own_records(hook: Hook) -> None:
    """A rule that the agent has just recorded is already in its context."""
    if "add" in hook.verbs:
        lines = hook.event.output[:4000].split("\n")
        added = [line.split()[1] for line in lines if line.startswith(("Recorded D", "Recorded L"))]
        hook.session.context.own = hook.session.context.own + added


def note_outcome(hook: Hook) -> None:
    project, session = hook.project, hook.session
    if project.enforcement == "off":
        return
    paths = [project.relative(edit.moved_to or edit.path) for edit in hook.event.edits]
    if hook.verbs or any(map(project.in_memory, paths)):
        from ..rules.index import current

        known = session.blocking
        ids = current(project, session, hook.reply).get("ids", [])
        # A rule that the agent records now cannot have been broken earlier in the turn.
        for rule in set(ids).difference(known[1].split()) if known[0] else ():
            session.turn.recorded[rule] = time.time()
    if hook.event.command:
        _note_command(hook)
    else:
        note_change(session)


def _note_command(hook: Hook) -> None:
    event, project, session = hook.event, hook.project, hook.session
    from ..shell.effects import Effects

    turn, now = session.turn, time.time()
    log_size = head_log(project)[1]
    unseen: Started = {"at": now, "cwd": event.cwd, "log_size": log_size}
    began = turn.running.pop(fingerprint(event.agent, event.command), unseen)
    # After a `cd`, the event names the folder in which the command ended.
    cwd = began["cwd"]
    effects = Effects(hook.calls, cwd)
    start = max(began["at"], 0 if event.duration is None else now - event.duration - 2)
    if effects.touches:
        targets = [path for path in map(project.relative, effects.targets[:50]) if path]
        window: Window = {
            "start": start,
            "end": now,
            "writes": effects.writes,
            "targets": targets,
            "log_before": began["log_size"],
            "log_after": log_size,
        }
        turn.windows = [*turn.windows[-99:], window]
    if effects.tests and event.exit_code == 0:
        turn.passed = now
    elif effects.tests and event.exit_code is None:
        turn.testing[event.call] = start
    if effects.mends:
        note_change(session)
    if event.exit_code or session.context.strikes:
        from ..proof.strikes import count

        count(event, cwd, effects, project, session, hook.reply)


def note_news(hook: Hook) -> None:
    note_change(hook.session)
    turn = hook.session.turn
    if hook.event.exit_code == 0 and (started := turn.testing.get(hook.event.call)):
        turn.passed = max(started, turn.passed)
