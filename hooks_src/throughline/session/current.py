"""Which session a verb is run from."""

from __future__ import annotations

import os

from .. import clients
from .state import safe_id


def current_id() -> str:
    """The session whose agent is running this command; "" for a person at a terminal."""
    # Where one client runs inside another, the later row is the likelier one to be inside.
    for row in reversed(clients.facts().values()):
        if found := os.environ.get(row["session_variable"] or ""):
            return safe_id(found)
    return ""
