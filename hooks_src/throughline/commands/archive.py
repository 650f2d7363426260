"""Move the journal's past years to archive/, a file for each. They stay searchable."""

from __future__ import annotations

import argparse

from ..memory import journal
from ..memory.project import Project
from . import Result

EXAMPLE = "archive"


def configure(parser: argparse.ArgumentParser) -> None:
    """It takes no arguments."""


def run(args: argparse.Namespace, project: Project) -> Result:
    moved = {f"{project.memory_dir}/{home}": n for home, n in journal.archive(project).items()}
    lines = [f"Moved {n} {'entries' if n > 1 else 'entry'} to {path}." for path, n in moved.items()]
    return Result("\n".join(lines) or "The journal has no entry of a past year.", {"moved": moved})
