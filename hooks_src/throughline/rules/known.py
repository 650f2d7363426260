"""What a session knows of the rules, and which of them each of its agents has been given.

Both go by a rule's digest, such as `DEC-004#9f2c`, which changes when its content does.
"""

from __future__ import annotations

from ..session.state import Session


class KnownRules:
    """A session's state."""

    def __init__(self) -> None:
        #: That of the rule index, when the session last looked.
        self.stamp = ""
        #: New and edited rules, which wait for the next prompt.
        self.changed: list[str] = []
        #: The ids of those that `allow` has lifted.
        self.lifted: list[str] = []
        #: The slow patterns, and other people's breaches, of which the user has been told.
        self.told: list[str] = []
        #: When each rule that came during the session began to hold, by id.
        self.recorded: dict[str, float] = {}


class GivenRules:
    """A context's state."""

    def __init__(self) -> None:
        self.seen: list[str] = []
        #: The ids of those that have ended since, until the agent has been told.
        self.ended: list[str] = []


def unseen(session: Session, digests: list[str]) -> list[str]:
    """Those that the agent has not been given, each once."""
    seen = set(session.context.state(GivenRules).seen)
    return [digest for digest in dict.fromkeys(digests) if digest not in seen]


def note_given(session: Session, digests: list[str]) -> None:
    session.context.state(GivenRules).seen += unseen(session, digests)
