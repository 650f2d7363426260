"""Noting in the turn what a tool has done: its edits, its command, and its span of time."""

from __future__ import annotations

import time

from ..base import files
from .hook import EVENT_DELAY, Hook, head_log_size

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .state import Ran, Span

#: The session's state is read and written at every event, so a turn keeps only its latest.
_MOST_EDITED = 500
_MOST_COMMANDS = 30
_MOST_SPANS = 100
_MOST_TARGETS = 50
#: Characters kept of a command. More are searched for secrets, so that none is cut in half.
_COMMAND_KEPT = 200
_COMMAND_SEARCHED = 2000


def note_edits(hook: Hook) -> None:
    edited = hook.turn.edited
    for edit in hook.event.edits:
        for path in (edit.path, edit.moved_to):
            if path and (relative := hook.project.relative(path)):
                edited[relative] = time.time()
    oldest_first = sorted(edited, key=lambda path: edited[path])
    for path in oldest_first[:-_MOST_EDITED]:
        del edited[path]


def note_command(hook: Hook) -> None:
    _keep_command_line(hook)
    started, effects = hook.started, hook.effects
    if not (started and effects and effects.touches):
        return
    targets = [hook.project.relative(path) for path in effects.targets[:_MOST_TARGETS]]
    span: Span = {
        "start": started["at"],
        "end": time.time(),
        "writes": effects.writes,
        "tidies": effects.writes and effects.tidies,
        "targets": [path for path in targets if path],
        "log_before": started["log_size"],
        "log_after": head_log_size(hook.project),
    }
    _keep_span(hook, span)


def note_unknown_tool(hook: Hook) -> None:
    """A tool that names no file, such as an MCP server's, may have written any."""
    now, log_size = time.time(), head_log_size(hook.project)
    span: Span = {
        # No event tells of its start, which was after the session's last event.
        "start": max(hook.session.last_at, now - (hook.event.duration or 0) - EVENT_DELAY),
        "end": now,
        "writes": True,
        "tidies": False,
        "targets": [],
        "log_before": log_size,
        "log_after": log_size,
    }
    _keep_span(hook, span)


def _keep_span(hook: Hook, span: Span) -> None:
    hook.turn.spans.append(span)
    del hook.turn.spans[:-_MOST_SPANS]


def _keep_command_line(hook: Hook) -> None:
    from ..base.secrets import redact

    event, turn, verbs = hook.event, hook.turn, hook.verbs
    if verbs and not hook.project.keeps_transcript:
        # A command such as `add --quote` repeats the user's words, which are not to be kept.
        command = "throughline"
    else:
        command = redact(event.command[:_COMMAND_SEARCHED])[:_COMMAND_KEPT]
    ran: Ran = {
        "command": command,
        "exit": event.exit_code,
        "at": time.time(),
        "verbs": verbs,
        "verdict": "",
    }
    turn.commands.append(ran)
    del turn.commands[:-_MOST_COMMANDS]
    # These are kept for trying a new rule against. Our own verbs may quote the user.
    if hook.project.keeps_transcript and not verbs:
        files.append(hook.session.file("commands"), f"{command}\0".encode("utf-8", "replace"))
