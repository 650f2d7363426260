"""Noting what happens in a session: its turns, the user's messages, and what each tool did."""

from __future__ import annotations

import os
import time

from ..base import files
from .state import Turn, prune

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..project.project import Project
    from .hook import Hook
    from .state import Ran, Started, Window

#: The session's state is read and written at every event, so a turn keeps only its latest.
_MOST_EDITED = 500
_MOST_COMMANDS = 30
_MOST_WINDOWS = 100
_MOST_TARGETS = 50
#: Characters kept of a command. More are searched for secrets, so that none is cut in half.
_COMMAND_KEPT = 200
_COMMAND_SEARCHED = 2000
#: Seconds that may pass between the end of a command and the event that tells of it.
_EVENT_DELAY = 2
_LARGE_PRIME = 2**64 - 59


def open_session(hook: Hook) -> None:
    hook.session.ended = ""
    hook.project.keep_untracked()


def close_session(hook: Hook) -> None:
    event, session = hook.event, hook.session
    session.ended = event.source or "other"
    session.note_event(event.kind, event.source)
    # Saved at once, since the client may not wait for the steps that follow.
    session.save()
    prune(hook.project)


def begin_turn(hook: Hook) -> None:
    event, session = hook.event, hook.session
    # A message typed while the agent works joins the turn under way.
    joins = event.turn and session.turn.open and session.turn.id == event.turn
    if not event.agent and not joins:
        session.turn = Turn(event.turn)
    if event.from_user:
        session.turn.from_user = True


def end_turn(hook: Hook) -> None:
    """The turn stays open if the agent is being sent back."""
    turn = hook.session.turn
    turn.open = bool(hook.reply.block) and not hook.event.continued
    if turn.open:
        turn.sent_back = True


def log_message(hook: Hook) -> None:
    event, project = hook.event, hook.project
    if not (event.from_user and event.text and project.keeps_transcript):
        return
    from ..history.transcript import Transcript, over_limit, within_limit

    if excess := over_limit(event.text):
        hook.reply.tell_user(f"Throughline logged only the start of this message: {excess}.")
    number = Transcript(project).log(within_limit(event.text), hook.session.id)
    hook.session.turn.messages.append(number)
    project.keep_untracked()


def note_start(hook: Hook) -> None:
    """Before a command: what Stop will need, to tell its changes from anyone else's."""
    event = hook.event
    if event.command and not hook.reply.block and hook.project.enforcement != "off":
        hook.session.turn.running[fingerprint(event.agent, event.command)] = _starting_now(hook)


def note_work(hook: Hook) -> None:
    """After a tool: the files that it edited, or the command that it ran."""
    _note_edits(hook)
    if hook.event.command:
        _note_command(hook)


def note_window(hook: Hook) -> None:
    """After a command: when it may have changed files. It sets `hook.started` and `.effects`."""
    event, project, turn = hook.event, hook.project, hook.session.turn
    if project.enforcement == "off":
        return
    if not event.command:
        _note_unknown_tool(hook)
        return
    from ..shell.effects import Effects

    ended = _starting_now(hook)
    started = turn.running.pop(fingerprint(event.agent, event.command), ended)
    if event.duration is not None:
        # The wait for the user's approval is no part of the command.
        started["at"] = max(started["at"], ended["at"] - event.duration - _EVENT_DELAY)
    # Not `event.cwd`: after a `cd`, that is the folder in which the command ended.
    effects = Effects(hook.calls, started["cwd"])
    hook.started, hook.effects = started, effects
    if not effects.touches:
        return
    targets = [project.relative(path) for path in effects.targets[:_MOST_TARGETS]]
    window: Window = {
        "start": started["at"],
        "end": ended["at"],
        "writes": effects.writes,
        "tidies": effects.writes and effects.tidies,
        "targets": [path for path in targets if path],
        "log_before": started["log_size"],
        "log_after": ended["log_size"],
    }
    turn.windows.append(window)
    del turn.windows[:-_MOST_WINDOWS]


def fingerprint(*parts: str) -> str:
    """A short name for a text, whatever its spacing."""
    data = " ".join(" ".join(parts).split()).encode("utf-8", "replace")
    # `hash` differs between processes, and `hashlib` is slow to import.
    return f"{int.from_bytes(data, 'big') % _LARGE_PRIME:x}"


def head_log_path(project: Project) -> str:
    """git's log of HEAD, which grows with every commit, pull and checkout; "" outside git."""
    return project.checkout.head_log() if project.checkout else ""


def head_log_size(project: Project) -> int:
    try:
        return os.path.getsize(head_log_path(project))
    except OSError:
        return 0


def _starting_now(hook: Hook) -> Started:
    event, rules = hook.event, hook.rule_index
    return {
        "at": time.time(),
        "cwd": event.cwd,
        "log_size": head_log_size(hook.project),
        "may_be_required": rules is None or rules.may_be_required(event.command),
    }


def _note_unknown_tool(hook: Hook) -> None:
    """A tool that names no file, such as an MCP server's, may have written any."""
    event, session = hook.event, hook.session
    if event.edits or event.read or event.from_user:
        return
    # No event tells of its start, which was after the session's last event.
    now, log_size = time.time(), head_log_size(hook.project)
    window: Window = {
        "start": max(session.last_at, now - (event.duration or 0) - _EVENT_DELAY),
        "end": now,
        "writes": True,
        "tidies": False,
        "targets": [],
        "log_before": log_size,
        "log_after": log_size,
    }
    session.turn.windows.append(window)
    del session.turn.windows[:-_MOST_WINDOWS]


def _note_edits(hook: Hook) -> None:
    edited = hook.session.turn.edited
    for edit in hook.event.edits:
        for path in (edit.path, edit.moved_to):
            if path and (relative := hook.project.relative(path)):
                edited[relative] = time.time()
    if len(edited) > _MOST_EDITED:
        oldest_first = sorted(edited, key=lambda path: edited[path])
        for path in oldest_first[:-_MOST_EDITED]:
            del edited[path]


def _note_command(hook: Hook) -> None:
    from ..base.secrets import redact

    event, turn, verbs = hook.event, hook.session.turn, hook.verbs
    if verbs and not hook.project.keeps_transcript:
        # A command such as `add --quote` repeats the user's words, which are not to be kept.
        command = "throughline"
    else:
        command = redact(event.command[:_COMMAND_SEARCHED])[:_COMMAND_KEPT]
    ran: Ran = {"command": command, "exit": event.exit_code, "at": time.time(), "verbs": verbs}
    turn.commands.append(ran)
    del turn.commands[:-_MOST_COMMANDS]
    # These are kept for trying a new rule against. Our own verbs may quote the user.
    if hook.project.keeps_transcript and not verbs:
        files.append(hook.session.file("commands"), f"{command}\0".encode("utf-8", "replace"))
