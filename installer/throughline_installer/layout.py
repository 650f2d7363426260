"""Where things are in a project. Light enough to load before a verb is passed on."""

from __future__ import annotations

import sys
from pathlib import Path

from .vendored import CLIENTS, Refusal

VENDORED = ".agents/throughline"
SETTINGS = f"{VENDORED}/settings.json"
MANIFEST = f"{VENDORED}/manifest.json"
CLIENT_SETTINGS: tuple[str, ...] = tuple(
    client["settings"] for client in CLIENTS.values() if client["settings"]
)
RULEBOOKS: tuple[str, ...] = tuple(sorted({client["rulebook"] for client in CLIENTS.values()}))
#: The rulebook that clients share. A client with one of its own can import this from it.
SHARED_RULEBOOK = "AGENTS.md"


def find_root(start: Path) -> Path:
    """The nearest folder at or above `start`, within its repository, that has Throughline."""
    for folder in (start, *start.parents):
        if (folder / VENDORED).is_dir():
            return folder
        if (folder / ".git").exists():
            break
    raise Refusal(f"Throughline is not installed in {start}. Run `throughline init` there first.")


def vendored_command(root: Path, *args: str) -> list[str]:
    return [sys.executable, str(root / VENDORED), *args]
