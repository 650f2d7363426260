"""`import`: the verb that brings in what was written elsewhere."""

from __future__ import annotations

import argparse
import os

from ..base import Refusal
from ..memory.project import Project
from ..recall import upkeep
from . import ProgressBar, Result, Verb


class ImportVerb(Verb):
    """Bring in this project's past sessions, or take over a project made from the PowerShell
    templates.

    transcripts  the user's own words from Claude Code's and Codex's logs, or from those under PATH
    legacy       this project's DOCS/, or the legacy project at PATH

    A second run adds nothing.
    """

    example = "import transcripts"

    def configure(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("source", choices=("transcripts", "legacy"))
        parser.add_argument("path", nargs="?", metavar="PATH")

    def run(self, args: argparse.Namespace, project: Project) -> Result:
        if args.path and not os.path.exists(args.path):
            raise Refusal(f"{args.path} does not exist.")
        if args.source == "legacy":
            return _import_legacy(project, args.path)
        data = upkeep.import_sessions(project, args.path, ProgressBar("Reading sessions"))
        return Result(f"Imported {data['added']} messages from {data['sessions']} sessions.", data)


def _import_legacy(project: Project, path: str | None) -> Result:
    from .. import legacy

    folders = [os.path.join(path or project.root, "DOCS"), path or project.path()]
    source = next((f for f in folders if os.path.isfile(os.path.join(f, "DECISIONS.md"))), None)
    if source is None:
        raise Refusal(f"{path or project.root} holds no DOCS/DECISIONS.md to import.")
    done = [] if os.path.samefile(source, project.path()) else legacy.copy_in(project, source)
    done += legacy.number_messages(project)
    done += legacy.merge_decisions(project, source)
    done += legacy.retire_hooks(project)
    left = legacy.left_to_do(project)
    return Result(
        "\n".join((done or ["Nothing new to import."]) + left), {"done": done, "left": left}
    )
