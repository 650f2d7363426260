"""Bring in this project's past sessions, or take over a project made from the PowerShell templates.

transcripts  the user's own words from Claude Code's and Codex's logs, or from those under PATH
legacy       this project's DOCS/, or the legacy project at PATH

A second run adds nothing.
"""

from __future__ import annotations

import argparse
import os

from ..base import Refusal
from ..memory.project import Project
from . import Result

EXAMPLE = "import transcripts"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", choices=("transcripts", "legacy"))
    parser.add_argument("path", nargs="?", metavar="PATH")


def run(args: argparse.Namespace, project: Project) -> Result:
    if args.path and not os.path.exists(args.path):
        raise Refusal(f"{args.path} does not exist.")
    if args.source == "legacy":
        return _legacy(project, args.path)
    from ..recall import importing

    data = importing.run(project, args.path)
    return Result(f"Imported {data['added']} messages from {data['sessions']} sessions.", data)


def _legacy(project: Project, path: str | None) -> Result:
    from ..legacy import decisions, takeover

    folders = [os.path.join(path or project.root, "DOCS"), path or project.path()]
    source = next((f for f in folders if os.path.isfile(os.path.join(f, "DECISIONS.md"))), None)
    if source is None:
        raise Refusal(f"{path or project.root} holds no DOCS/DECISIONS.md to import.")
    done = [] if os.path.samefile(source, project.path()) else takeover.copy_in(project, source)
    done += takeover.number_messages(project)
    done += decisions.merge(project, source)
    done += takeover.retire_hooks(project)
    left = takeover.left_to_do(project)
    return Result(
        "\n".join((done or ["Nothing new to import."]) + left), {"done": done, "left": left}
    )
