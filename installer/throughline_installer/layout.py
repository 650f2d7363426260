"""Where things are in a project. Light enough to load before a verb is passed on."""

from __future__ import annotations

import sys
from pathlib import Path

from .errors import Refusal

VENDORED = ".agents/throughline"
SETTINGS = f"{VENDORED}/settings.json"
CLIENT_SETTINGS = (".claude/settings.json", ".codex/hooks.json")
CLAUDE_RULE = ".claude/rules/throughline.md"
RULEBOOKS = ("AGENTS.md", "CLAUDE.md")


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
