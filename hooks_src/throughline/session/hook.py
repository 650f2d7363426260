"""What each script in `hooks/` is given: the event, the project, the session and the reply."""

from __future__ import annotations

import os
import time

from ..base.text import fingerprint

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..clients import Client, Event, Reply
    from ..history.receipts import Act
    from ..project.project import Project
    from ..shell.effects import Effects
    from ..shell.programs import Call
    from .state import Context, Session, Started, Turn

#: Seconds that may pass between the end of a command and the event that tells of it.
EVENT_DELAY = 2


class Hook:
    """One event on its way from a payload to a reply."""

    def __init__(
        self, client: Client, event: Event, project: Project, session: Session, reply: Reply
    ) -> None:
        self.client = client
        self.event = event
        self.project = project
        self.session = session
        self.reply = reply
        #: What went wrong inside a `guard`.
        self.failures: list[Exception] = []
        #: For the receipt: what each script did, if it did anything.
        self.acts: list[Act] = []
        #: Set by `rules.index.current`, so that the index is opened once.
        self.rule_index: Any = None
        self._calls: list[Call] | None = None
        self._started: Started | None = None
        self._effects: Effects | None = None

    @property
    def turn(self) -> Turn:
        return self.session.turn

    @property
    def context(self) -> Context:
        return self.session.context

    @property
    def calls(self) -> list[Call]:
        """The programs that the event's shell line starts. It is parsed once, on first use."""
        if not self.event.command:
            return []
        if self._calls is None:
            from ..shell.programs import calls

            self._calls = calls(self.event.command, self.event.dialect == "powershell")
        return self._calls

    @property
    def verbs(self) -> list[str]:
        """The Throughline verbs that the line runs."""
        return [call.verb for call in self.calls if call.verb]

    @property
    def command_key(self) -> str:
        """What ties the end of a command to its start, in `turn.running`."""
        return fingerprint(self.event.agent, self.event.command)

    def starting_now(self) -> Started:
        return {
            "at": time.time(),
            "cwd": self.event.cwd,
            "log_size": head_log_size(self.project),
        }

    @property
    def started(self) -> Started | None:
        """After a command: when and where it started. None at any other event."""
        event = self.event
        if self._started is None and event.kind == "after_tool" and event.command:
            started = self.turn.running.pop(self.command_key, None) or self.starting_now()
            if event.duration is not None:
                # The wait for the user's approval is no part of the command.
                started["at"] = max(started["at"], time.time() - event.duration - EVENT_DELAY)
            self._started = started
        return self._started

    @property
    def effects(self) -> Effects | None:
        """After a command: what it may have done. None at any other event."""
        if self._effects is None and self.started:
            from ..shell.effects import Effects

            # Not `event.cwd`: after a `cd`, that is the folder in which the command ended.
            self._effects = Effects(self.calls, self.started["cwd"])
        return self._effects

    def guard(self, name: str) -> Guard:
        """`with hook.guard(name):` logs a failure, tells the user once, and goes on."""
        return Guard(self, name)

    @property
    def may_send_back(self) -> bool:
        """The agent is sent back at most once in a turn, so that it can never loop."""
        if not (self.client.marks_continued or self.session.can_save):
            return False
        return not (self.event.continued or self.session.turn.sent_back)

    def object(self, fact: str, remedy: str, ids: list[str] | None = None) -> None:
        """At Stop: send the agent back or, where that is not allowed, warn the user."""
        if self.may_send_back and self.project.enforcement == "block":
            self.reply.send_back(f"{fact}\n{remedy}", ids)
        else:
            self.reply.tell_user(f"Throughline warning: {fact}")
            self.reply.cited += ids or []


class Guard:
    """The error boundary round a script, or a part of one."""

    def __init__(self, hook: Hook, name: str) -> None:
        self._hook, self._name = hook, name

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if isinstance(error, Exception):
            self._hook.project.log_error(f"{self._hook.event.name}: {self._name}")
            self._hook.failures.append(error)
            return True
        return False


def head_log_size(project: Project) -> int:
    """The size of git's log of HEAD, which grows with every commit, pull and checkout."""
    try:
        return os.path.getsize(project.checkout.head_log()) if project.checkout else 0
    except OSError:
        return 0
