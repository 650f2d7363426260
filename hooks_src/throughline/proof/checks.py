"""What a session remembers of its tests, builds and linters."""

from __future__ import annotations

import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..session.hook import Hook
    from ..session.state import Session
    from ..shell.checks import Check

_MOST_FAILING = 10
_MOST_PATHS = 20
#: Characters of a command that a message shows. More are searched for secrets.
_SHOWN, _SEARCHED = 120, 2000


class Checks:
    """Kept with the session: `session.state(Checks)`."""

    def __init__(self) -> None:
        #: When tests last passed, and when any check last ended with no sign of a failure.
        self.tested = self.checked = 0.0
        #: What has failed and not passed since, oldest first: its "command", its time "at", the
        #: "scope" of its tests (None for a build), and whether it was "raised" with the agent.
        self.failing: list[dict[str, Any]] = []
        #: The latest check: its "command", its time "at", and whether it "passed" (None if hidden).
        self.last: dict[str, Any] | None = None
        #: Why the latest run of tests is no proof, if it is none.
        self.doubt = ""
        #: A command that has run the tests, to suggest.
        self.test_command = ""
        #: When each test in the background started, by its tool call.
        self.in_background: dict[str, float] = {}

    def note(self, hook: Hook, ran: list[tuple[Check, str]]) -> None:
        """After a command, given each of its checks with the verdict."""
        from .verdict import FAILED, NOTHING_RAN, PASSED, UNFINISHED

        event, broke_off = hook.event, False
        # After `git stash`, it is the old code that fails.
        counts = not (hook.effects and hook.effects.switches) and event.exit_code not in UNFINISHED
        for check, verdict in ran:
            is_unfinished = event.exit_code is None and not (event.output or check.call.masked)
            if verdict == FAILED:
                # Tests that follow a failed build may never have begun.
                broke_off = bool(event.exit_code)
                if counts:
                    self._note_failure(check)
            elif is_unfinished and check.tests and hook.started:
                self.in_background[event.call] = hook.started["at"]
            elif verdict == NOTHING_RAN:
                self.doubt = "In the last run, no test ran."
            elif verdict == PASSED:
                self._note_pass(check, is_certain=True)
            elif not (check.tests and event.exit_code) or (check.call.masked and not broke_off):
                self._note_pass(check, is_certain=False)

    def _note_pass(self, check: Check, is_certain: bool) -> None:
        """Where nothing shows how it ended, it backs "done", but is no proof that tests pass."""
        self.checked = time.time()
        self.last = {"command": _shown(check), "passed": is_certain or None, "at": self.checked}
        if not check.tests:
            self.failing = [run for run in self.failing if run["scope"]]
            return
        if is_certain or not check.call.masked:
            self.tested, self.doubt = self.checked, ""
        else:
            self.doubt = "The last run hid its exit code and showed no pass: leave out the pipe."
        from ..shell.checks import covers

        scope = check.scope
        self.failing = [r for r in self.failing if not (r["scope"] and covers(scope, r["scope"]))]
        if is_certain and not (self.test_command and (scope["paths"] or scope["picked"])):
            self.test_command = _shown(check)

    def _note_failure(self, check: Check) -> None:
        self.last = {"command": _shown(check), "passed": False, "at": time.time()}
        scope = check.scope if check.tests else None
        if scope:
            scope["paths"] = [_redacted(path) for path in scope["paths"][:_MOST_PATHS]]
        others = [run for run in self.failing if run["scope"] != scope]
        self.failing = [*others, {**self.last, "scope": scope, "raised": False}][-_MOST_FAILING:]

    def note_background_pass(self, call: str) -> None:
        """It covers what came before its start."""
        if started := self.in_background.pop(call, 0):
            self.tested = max(self.tested, started)
            self.failing = [run for run in self.failing if run["at"] > started]


def last_check(session: Session) -> dict[str, Any] | None:
    return session.state(Checks).last


def failing_checks(session: Session) -> list[str]:
    return [run["command"] for run in session.state(Checks).failing]


def _shown(check: Check) -> str:
    return _redacted(" ".join(check.call.words))[:_SHOWN]


def _redacted(text: str) -> str:
    from ..base.secrets import redact

    return redact(text[:_SEARCHED])
