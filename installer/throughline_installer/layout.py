"""Where things are in a project. Light enough to load before a verb is passed on."""

from __future__ import annotations

import sys
from pathlib import Path

from .vendored import CLIENTS, Refusal

VENDORED = ".agents/throughline"
SETTINGS = f"{VENDORED}/settings.json"
MANIFEST = f"{VENDORED}/manifest.json"
#: Each file that gets hook entries, and its client.
CLIENT_SETTINGS = {client["settings"]: client for client in CLIENTS.values() if client["settings"]}
PLUGINS = tuple(client["plugin"] for client in CLIENTS.values() if "plugin" in client)
RULEBOOKS: tuple[str, ...] = tuple(sorted({client["rulebook"] for client in CLIENTS.values()}))
#: Files that a client reads in place of its rulebook, where they exist.
OVERRIDES = tuple(
    client["reads"][0][0]
    for client in CLIENTS.values()
    if client["rulebook"] in client["reads"][0][1:]
)
#: The rulebook that clients share. A client with one of its own can import this from it.
SHARED_RULEBOOK = "AGENTS.md"
#: Commands that write a project's rulebooks anew, by the folder that they write them from.
_GENERATORS = {".ruler": "ruler apply", ".rulesync": "rulesync generate"}


def generators(root: Path) -> dict[str, str]:
    return {folder: command for folder, command in _GENERATORS.items() if (root / folder).is_dir()}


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
