"""What a session remembers of its tests, builds and linters."""

from __future__ import annotations

import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..session.state import Session
    from ..shell.checks import Check

_MOST_FAILING = 10
_MOST_PATHS = 20
#: Characters of a command that a message shows. More are searched for secrets.
_SHOWN, _SEARCHED = 120, 2000


class Checks:
    """Kept with the session: `session.state(Checks)`."""

    def __init__(self) -> None:
        #: When tests last passed, and when a build, a type check or a linter did.
        self.tested = self.built = 0.0
        #: What has failed and not passed since, oldest first: its "command", its time "at", the
        #: "scope" of its tests (None for a build), and whether it was "raised" with the agent.
        self.failing: list[dict[str, Any]] = []
        #: The latest check: its "command", its time "at", and whether it "passed" (None if hidden).
        self.last: dict[str, Any] | None = None
        #: A command that has run the tests, to suggest.
        self.test_command = ""
        #: When each test in the background started, by its tool call.
        self.in_background: dict[str, float] = {}

    def note_pass(self, check: Check, is_certain: bool) -> None:
        self.last = {"command": _shown(check), "passed": is_certain or None, "at": time.time()}
        if not check.tests:
            self.built = time.time()
            self.failing = [run for run in self.failing if run["scope"]]
            return
        self.tested, scope = time.time(), check.scope
        # Every Stop loads this module, and has no use for the shell reader.
        from ..shell.checks import covers

        self.failing = [r for r in self.failing if not (r["scope"] and covers(scope, r["scope"]))]
        if is_certain and not (self.test_command and (scope["paths"] or scope["picked"])):
            self.test_command = _shown(check)

    def note_failure(self, check: Check) -> None:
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
