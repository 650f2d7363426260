"""Sessions of Copilot CLI, Gemini CLI, OpenCode and Cursor, as payloads.

Each takes Claude Code's names for events, and hears only what its client would.
"""

import json

from .project import Answer, Session


class _Other(Session):
    #: The client's name for each event, where it has another.
    names = {}
    #: The tools that run a command, read, write and edit; and the fields of the file tools.
    shell, read, write, replace = "Bash", "Read", "Write", "Edit"
    path, content, old, new = "file_path", "content", "old_string", "new_string"

    def launcher(self, event, tool):
        return self.project.launcher(self.client, self.names.get(event, event), tool)

    def payload(self, event, **fields):
        name = self.names.get(event, event)
        return {"hook_event_name": name, "session_id": self.id, "cwd": str(self.cwd), **fields}

    def heard(self, event, done):
        assert done.returncode == 0, done.stderr
        data = json.loads(done.stdout or "{}")
        return Answer(done.stdout.decode(), **self.understood(event, data))

    def write_log(self, *entries):
        self.log.parent.mkdir(parents=True, exist_ok=True)
        with self.log.open("a") as log:
            log.writelines(json.dumps(entry, separators=(",", ":")) + "\n" for entry in entries)

    def before_shell(self, command):
        return self.before(self.shell, command=command)

    def before_read(self, name):
        return self.before(self.read, **{self.path: str(self.cwd / name)})

    def after_shell(self, command, code=0, output=""):
        outcome = self.outcome(code, output)
        return self._tool("PostToolUse", self.shell, {"command": command}, **outcome)

    def edit_call(self, name, new, old):
        path = {self.path: str(self.cwd / name)}
        if old is None:
            return self.write, {**path, self.content: new}
        return self.replace, {**path, self.old: old, self.new: new}


class Copilot(_Other):
    path, content, old, new = "path", "file_text", "old_str", "new_str"

    def __init__(self, *args):
        super().__init__(*args)
        self.log = self.project.scratch / f".copilot/session-state/{self.id}/events.jsonl"

    def payload(self, event, **fields):
        payload = super().payload(event, timestamp="2026-01-05T10:00:00.000Z", **fields)
        if self.agent:
            payload |= {"session_id": self.agent, "agent_id": self.agent}
            payload["parent_agent_id"] = self.id
        return payload

    def understood(self, _event, data):
        kind = {"deny": "denial", "ask": "question"}.get(data.get("permissionDecision"))
        verdict = {kind: data["permissionDecisionReason"]} if kind else {}
        block = data["reason"] if data.get("decision") == "block" else ""
        return {"context": data.get("additionalContext", ""), "block": block, **verdict}

    def start(self, source="new"):
        return super().start(source)

    def outcome(self, code, output):
        last = f"<shellId: {self._calls} completed with exit code {code}>"
        text = "<command started in background>" if code is None else f"{output}\n{last}"
        return {"tool_result": {"result_type": "success", "text_result_for_llm": text}}

    def stop(self, message="ok", active=False, other_reason=""):
        self.write_log({"type": "assistant.message", "data": {"content": message}})
        answer = self.send("Stop", transcript_path=str(self.log), stop_hook_active=active)
        ended = {"hookType": "agentStop", "output": {"reason": other_reason}}
        self.write_log({"type": "hook.end", "data": ended})
        return answer

    def compact(self):
        self.write_log({"type": "session.compaction_complete", "data": {"success": True}})


class Gemini(_Other):
    names = {
        "UserPromptSubmit": "BeforeAgent",
        "PreToolUse": "BeforeTool",
        "PostToolUse": "AfterTool",
        "Stop": "AfterAgent",
    }
    shell, read, write, replace = "run_shell_command", "read_file", "write_file", "replace"

    def __init__(self, *args):
        super().__init__(*args)
        self.log = self.project.scratch / f"gemini/chats/{self.id}.jsonl"
        self._typed = []

    def type(self, line):
        """What the terminal does with a line, before it sends a prompt."""
        when = f"2026-01-05T10:00:{len(self._typed):02}.000Z"
        self._typed.append({"sessionId": self.id, "message": line, "timestamp": when})
        self.log.parent.mkdir(parents=True, exist_ok=True)
        listing = self.log.parent.parent / "logs.json"
        listing.write_text(json.dumps(self._typed, indent=2))

    def payload(self, event, **fields):
        return super().payload(event, transcript_path=str(self.log), **fields)

    def understood(self, event, data):
        context = data.get("hookSpecificOutput", {}).get("additionalContext", "")
        kind = {"deny": "denial", "block": "block"}.get(data.get("decision"))
        return {
            "context": "" if event == "PreToolUse" else context,
            "notice": data.get("systemMessage", ""),
            **({kind: data["reason"]} if kind else {}),
        }

    def outcome(self, code, output):
        ending = {0: [], None: ["Signal: 15"]}.get(code, [f"Exit Code: {code}"])
        lines = [f"Output: {output or '(empty)'}", *ending, f"Process Group PGID: {self._calls}"]
        text = "\n".join(["<untrusted_context>", *lines, "</untrusted_context>"])
        return {"tool_response": {"llmContent": text, "returnDisplay": output}}

    def stop(self, message="ok", active=False):
        self.write_log({"type": "gemini", "content": message})
        return self.send("Stop", prompt_response=message, stop_hook_active=active)

    def compact(self):
        self.write_log({"$set": {"sessionId": self.id}}, {"$patch": {"removeIds": ["a"]}})


class OpenCode(_Other):
    """What the plugin sends to the door."""

    shell, read, write, replace = "bash", "read", "write", "edit"
    path, old, new = "filePath", "oldString", "newString"

    def launcher(self, _event, _tool):
        return f"exec python3 -I -S '{self.project.root}/.agents/throughline/hook.py' opencode"

    def heard(self, event, done):
        answer = Answer.parse(done)
        answer.notice = ""
        if event == "PreToolUse":
            answer.context = ""
        return answer

    def outcome(self, code, output):
        return {"tool_response": {"exit": code, "output": output}}

    def compact(self):
        return self.start("compact")


class Cursor(_Other):
    """Built from Cursor's documentation, and not from a run."""

    names = {
        "SessionStart": "sessionStart",
        "UserPromptSubmit": "beforeSubmitPrompt",
        "PreToolUse": "preToolUse",
        "PostToolUse": "postToolUse",
        "PostToolUseFailure": "postToolUseFailure",
        "Stop": "stop",
        "SessionEnd": "sessionEnd",
    }
    shell, replace = "Shell", "Write"
    _MAY_ANSWER = {
        "SessionStart": {"additional_context"},
        "PreToolUse": {"permission", "agent_message", "user_message"},
        "PostToolUse": {"additional_context"},
        "PostToolUseFailure": {"additional_context"},
        "Stop": {"followup_message"},
    }

    def payload(self, event, **fields):
        return {
            "hook_event_name": self.names.get(event, event),
            "conversation_id": self.id,
            "generation_id": f"turn-{self._turns}",
            "cursor_version": "3.18.0",
            "workspace_roots": [str(self.project.root)],
            "transcript_path": str(self.log),
            "cwd": "",
            **fields,
        }

    def understood(self, event, data):
        assert set(data) <= self._MAY_ANSWER.get(event, set())
        return {
            "context": data.get("additional_context", ""),
            "denial": data["agent_message"] if data.get("permission") == "deny" else "",
            "block": data.get("followup_message", ""),
        }

    def outcome(self, code, output):
        return {"tool_output": json.dumps({"exitCode": code, "stdout": output})}

    def stop(self, message="ok", active=False):
        blocks = [{"type": "text", "text": message}]
        if self.launcher("afterAgentResponse", ""):
            self.send("afterAgentResponse", text=message)
        else:
            self.write_log({"role": "assistant", "message": {"content": blocks}})
        return self.send("Stop", status="completed", loop_count=int(active))

    def compact(self):
        self.send("preCompact", trigger="auto")


SESSIONS = {"copilot": Copilot, "gemini": Gemini, "opencode": OpenCode, "cursor": Cursor}


def as_guest(session):
    """The same session, but its client finds only Claude Code's entries."""
    tools = {"Shell": "Bash"}
    session.launcher = lambda event, tool: session.project.launcher(
        "claude", event, tools.get(tool, tool)
    )
    return session
