"""The hook protocol that Claude Code began, as far as the clients that adopted it agree."""

from __future__ import annotations

import os

from ..base import files, jsonio
from . import Client, Edit, Event, Reply, part, required, string

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any

    from ..session.state import Session

KINDS = {
    "SessionStart": "start",
    "SubagentStart": "start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before_tool",
    "PostToolUse": "after_tool",
    "PostToolUseFailure": "after_tool",
    "Stop": "stop",
    "SessionEnd": "end",
}
#: Some clients submit the reason for a send-back as if the user had typed it. This marks it.
SENT_BACK = "Throughline's check at the end of the turn:"
#: The elements in which clients wrap a prompt from a task, another agent or themselves.
_ENVELOPES = """
task-notification agent-message cross-session-message teammate-message channel system-reminder
subagent_notification system_notification hook_prompt
"""
_PREFACE = "Another Claude session sent a message"
#: The elements in which a client or an editor adds context before or after the typed words.
_CONTEXT = r"ide_\w+|system[-_]reminder|hook_context|browser_instruction|current_datetime"
#: Codex's editors put the selection, the open tabs and more under headings, before this one.
_REQUEST = (
    r"(?s)(?:# .*\n## My request for Codex"
    r"|# (?:Context from my IDE|Files mentioned|Selected text).*\n## My request):\s*"
)
_ATTACHED = (
    "\n<system_note>\nThe user has explicitly selected",
    "\n--- Content from referenced files ---",
)
#: Bytes that are read from the end of a client's log: a few at first, and then at most.
_LOG_TAILS = (200_000, 4_000_000)


class HookJsonClient(Client):
    #: The kind of each event, by the client's name for it.
    kinds = KINDS
    #: Tools that reach the hook and change no file. Any other that is not known may have.
    harmless_tools: tuple[str, ...] = ()
    #: The tools that read a file, write a whole one, and replace a text in one.
    read_tool = write_tool = replace_tool = ""
    #: What their inputs are called: the whole text, the new text and the old.
    content_key, new_key, old_key = "content", "new_string", "old_string"
    #: The input that names their file, and the one that has every copy of a text replaced.
    path_key, everywhere_key = "file_path", "replace_all"

    def decode(self, payload: dict[str, Any]) -> Event:
        """All but what a tool does, since each client has tools of its own."""
        name = required(payload, "hook_event_name")
        kind = self.kinds.get(name, "")
        event = Event(kind, string(payload, "session_id"), string(payload, "cwd"))
        event.name = name
        event.log = string(payload, "transcript_path")
        event.agent = string(payload, "agent_id")
        event.turn = string(payload, "prompt_id") or string(payload, "turn_id")
        event.call = string(payload, "tool_use_id")
        event.raw_input = payload.get("tool_input")
        event.source = string(payload, "source") or string(payload, "reason")
        event.continued = bool(payload.get("stop_hook_active"))
        if event.kind == "prompt":
            prompt = required(payload, "prompt")
            event.text = without_context(prompt)
            is_only_context = prompt.strip() and not event.text.strip()
            event.from_user = not (event.agent or is_only_context) and is_typed(event.text)
        elif event.kind == "stop":
            event.text = string(payload, "last_assistant_message")
        elif event.kind == "after_tool" and payload.get("tool_name") in self.harmless_tools:
            # It still carries any context that waits.
            event.kind = "aside"
        return event

    def read_file_tool(self, event: Event, tool: str) -> None:
        """Fill in what the tool reads or edits, if it is one of the three that work on a file."""
        if not tool or tool not in (self.read_tool, self.write_tool, self.replace_tool):
            return
        given = event.raw_input
        path = event.absolute(string(given, "path") or required(given, self.path_key))
        if tool == self.read_tool:
            event.read = path
        elif tool == self.write_tool and self.content_key in given:
            event.edits = [Edit(path, string(given, self.content_key), whole=True)]
        else:
            for each in given.get("edits") or [given]:
                edit = Edit(path, string(each, self.new_key), string(each, self.old_key))
                edit.everywhere = bool(part(each, self.everywhere_key))
                event.edits.append(edit)

    def encode(self, event: Event, reply: Reply) -> dict[str, Any]:
        """Only these fields: Codex discards a reply that has any other."""
        answer: dict[str, Any] = {}
        specific = {}
        if reply.context and event.kind not in ("stop", "end"):
            specific["additionalContext"] = valid("\n".join(reply.context))
        if reply.block and event.kind == "before_tool":
            specific.update(permissionDecision="deny", permissionDecisionReason=valid(reply.block))
        elif reply.question and event.kind == "before_tool":
            question = valid(reply.question)
            specific.update(permissionDecision="ask", permissionDecisionReason=question)
        elif reply.block and event.kind == "stop" and not event.continued:
            answer.update(decision="block", reason=valid(reply.block))
        if specific:
            answer["hookSpecificOutput"] = {"hookEventName": event.name, **specific}
        if reply.notices:
            answer["systemMessage"] = valid("\n".join(reply.notices))
        return answer


def valid(text: str) -> str:
    """One lone surrogate would make a client reject the whole reply."""
    return text.encode("utf-8", "replace").decode()


def is_typed(prompt: str) -> bool:
    """Whether a prompt holds anything but messages that a program wrapped."""
    rest = prompt.strip()
    if rest.startswith(_PREFACE) and rest.partition("\n")[2].lstrip().startswith("<"):
        return False
    if not rest.startswith("<"):
        return True
    while rest:
        names = (name for name in _ENVELOPES.split() if rest.startswith((f"<{name}>", f"<{name} ")))
        name = next(names, "")
        _, closed, rest = rest.partition(f"</{name}>")
        if not (name and closed):
            return True
        rest = rest.lstrip()
    return False


def without_context(prompt: str) -> str:
    """A prompt without what was put before or after the typed words, such as a selection."""
    if not (prompt.lstrip().startswith(("<", "# ")) or prompt.rstrip().endswith(">")):
        return prompt
    import re

    if preamble := re.match(_REQUEST, prompt.lstrip()):
        prompt = prompt.lstrip()[preamble.end() :]
    # A selection may itself hold a closing tag, so an editor's element runs to the last one.
    while block := re.match(rf"(?s)\s*<(?=({_CONTEXT})>)(?:ide_.*|.*?)</\1>\s*", prompt):
        prompt = prompt[block.end() :]
    while closing := re.search(rf"</({_CONTEXT})>\Z", prompt.rstrip()[-100:]):
        words, opened, _ = prompt.rpartition(f"\n<{closing[1]}>")
        if not opened:
            break
        prompt = words.rstrip()
    return prompt


def without_additions(prompt: str) -> str:
    """Gemini CLI also puts the files and agents that `@` names after the user's words."""
    for heading in _ATTACHED:
        prompt = prompt.partition(heading)[0]
    return without_context(prompt)


def read_search(event: Event, usual_mode: str = "content", any_case: bool = False) -> None:
    """Each client's search tool is ripgrep, under inputs that differ only in their names."""
    given = event.raw_input
    mode = string(given, "output_mode") or usual_mode
    if event.kind != "before_tool" or mode != "content" or part(given, "names_only"):
        return

    def listed(*keys: str) -> list[str]:
        values = [part(given, key) or [] for key in keys]
        return [
            each for value in values for each in (value if isinstance(value, list) else [value])
        ]

    options = [f"--glob={glob}" for glob in listed("glob", "include", "include_pattern")]
    options += [f"--type={kind}" for kind in listed("type")]
    options += ["--no-ignore"] if part(given, "no_ignore") else []
    options += ["-i"] if any_case or listed("-i", "case_insensitive") else []
    places = map(event.absolute, listed("path", "paths", "dir_path", "file_path") or ["."])
    event.search = ["rg", "--hidden", *options, "-e", string(given, "pattern"), "--", *places]


def note_answers(event: Event, answers: Iterable[tuple[str, str]]) -> None:
    """What the user answered to the agent's questions counts as their words."""
    event.text = "\n".join(f"[asked: {ask}] {answer}" for ask, answer in answers if answer)
    event.from_user = bool(event.text)


def marked(reason: str) -> str:
    return valid(f"{SENT_BACK}\n{reason}")


def pass_over_echo(event: Event, session: Session) -> None:
    """Our own reason, come back as a prompt, is not the user's and begins no turn."""
    awaited = session.turn.sent_back and session.turn.open
    if event.kind == "prompt" and awaited and SENT_BACK in event.text:
        continue_turn(event, session)


def continue_turn(event: Event, session: Session) -> None:
    """The prompt is a hook's reason for sending the agent back, so the turn goes on."""
    event.kind, event.takes_context = "aside", False
    session.turn.open = True


def start_unannounced(event: Event, session: Session, source: str) -> None:
    """A session whose first event is no start is still owed its brief."""
    if not session.last_kind and event.kind != "start":
        session.context.start_due = source


def read_patch(patch: str, event: Event) -> list[Edit]:
    """One edit for each file that a patch adds, updates, moves or deletes."""
    found: list[tuple[Edit, list[str], list[str]]] = []
    for line in patch.split("\n"):
        # A header may be indented, except within an update, where that is a line of context.
        is_in_update = found and not found[-1][0].whole
        action, _, path = (line.rstrip() if is_in_update else line.strip()).partition(":")
        if path and action in ("*** Add File", "*** Update File", "*** Delete File"):
            edit = Edit(event.absolute(path.strip()), whole=action != "*** Update File")
            edit.deleted = action == "*** Delete File"
            found.append((edit, [], []))
        elif found and action == "*** Move to":
            found[-1][0].moved_to = event.absolute(path.strip())
        elif found and line[:1] in ("+", "-"):
            _, added, removed = found[-1]
            (added if line[0] == "+" else removed).append(line[1:])
    for edit, added, removed in found:
        edit.added, edit.removed = "\n".join(added), "\n".join(removed)
    return [edit for edit, _, _ in found]


def latest_entries(log: str, *texts: str) -> Iterator[Any]:
    """The JSON lines of a client's log that hold all these texts, the last first.

    No log's format is stable, so a caller takes a miss to mean "not known".
    """
    wanted = [text.encode("utf-8", "replace") for text in texts]
    for size in _LOG_TAILS:
        tail = log_tail(log, size)
        for line in reversed(tail.split(b"\n")):
            if all(text in line for text in wanted) and (entry := jsonio.loads_object(line)):
                yield entry
        if len(tail) < size:
            return


def newly_logged(log: str, session: Session) -> bytes:
    """The whole lines that a client's log has gained since this was last asked."""
    size = os.path.getsize(log) if os.path.isfile(log) else 0
    known = session.client_notes.get("log_read", 0)
    start = max(known if known <= size else 0, size - _LOG_TAILS[-1])
    gained = _read_from(log, start)
    gained = gained[: gained.rfind(b"\n") + 1]
    session.client_notes["log_read"] = start + len(gained)
    return gained


def with_end(start: str, saved: str) -> str:
    """An output that the client has cut short, with its end from the file that has it all."""
    end = log_tail(saved, _LOG_TAILS[0]).decode("utf-8", "replace")
    # A short file is read whole, and so has the start in it.
    return end if end.startswith(start[:100]) else f"{start}\n{end}"


def log_tail(log: str, size: int = _LOG_TAILS[-1]) -> bytes:
    """A client's log, or the end of a long one."""
    return _read_from(log, -size)


def _read_from(log: str, start: int) -> bytes:
    try:
        return files.read_from(log, start)
    except OSError:
        return b""
