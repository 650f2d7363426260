"""What each step of an event is given. `events.py` lists the steps."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..clients import Client, Event, Reply
    from ..history.receipts import Act
    from ..project.project import Project
    from ..rules.index import RuleIndex
    from ..shell.effects import Effects
    from ..shell.programs import Call
    from .state import Context, Session, Started, Turn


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
        #: The files that changed in this turn, once a step has had to ask git.
        self.changed_paths: list[str] | None = None
        #: After a command: how it started and what it may have done. `note_window` sets both.
        self.started: Started | None = None
        self.effects: Effects | None = None
        #: After a command: a test, a build or a linter in it failed, whatever the exit code.
        self.failed_a_check = False
        #: At Stop: the goal status, once `weigh_turn` has worked it out.
        self.goal_status = ""
        #: At a start: the `Section`s that steps have offered for the brief.
        self.offered: list[Any] = []
        #: For the receipt: what each step did, if it did anything.
        self.acts: list[Act] = []
        #: Set by `rules.index.current`, so that the index is opened once.
        self.rule_index: RuleIndex | None = None
        self._calls: list[Call] | None = None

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
    def may_meet_a_requirement(self) -> bool:
        """After a command: whether a rule may ask for it, or for one in the background."""
        is_candidate = self.started is not None and self.started.get("may_be_required", True)
        return is_candidate or bool(self.session.awaited)

    @property
    def bears_on_strikes(self) -> bool:
        """After a tool: whether it failed, or may end a run of failures."""
        failed = self.event.exit_code or self.failed_a_check
        return bool(failed or self.session.context.strikes or self.session.is_stuck)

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
