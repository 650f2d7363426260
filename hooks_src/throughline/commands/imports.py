"""`import`: the verb that brings in what was written elsewhere. Each source has its own module."""

from __future__ import annotations

import argparse
import os

from .. import legacy
from ..base import Refusal, UsageError
from ..project.project import Project
from . import Result, Verb
from .import_rules import import_rules
from .import_transcripts import import_transcripts
from .packs import import_pack


class ImportVerb(Verb):
    """Bring in what was written elsewhere. A second run adds nothing.

    rules [FILE]...     the rules in AGENTS.md and the project's other rulebooks, or in each FILE:
                        it compiles the plainest and lists the rest; a preview, until --apply
    pack SOURCE         another repository's or folder's rules, copied in and pinned; again to
                        refresh them
    transcripts [PATH]  the user's own words from the clients' logs, or from those under PATH
    legacy [PATH]       this project's DOCS/, or the PowerShell-template project at PATH
    """

    example = "import rules --apply"

    def configure(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("source", choices=("rules", "pack", "transcripts", "legacy"))
        parser.add_argument("paths", nargs="*", metavar="PATH")
        parser.add_argument("--apply", action="store_true", help="record the rules")
        parser.add_argument("--skip", action="store_true", help="list these lines no more")
        parser.add_argument("--name", default="", help="the pack's name, if not from its source")

    def run(self, args: argparse.Namespace, project: Project) -> Result:
        if args.name and args.source != "pack":
            raise UsageError("Only `import pack` takes --name.")
        if args.source != "rules" and (args.apply or args.skip or len(args.paths) > 1):
            raise UsageError(
                f"`import {args.source}` takes one PATH at most, and no --apply or --skip."
            )
        path = args.paths[0] if args.paths else None
        if args.source == "pack":
            return import_pack(project, path, args.name)
        for given in args.paths:
            if not os.path.exists(given):
                raise Refusal(f"{given} does not exist.")
        if args.source == "rules":
            return import_rules(project, args.paths, args.apply, args.skip)
        if args.source == "legacy":
            return _import_legacy(project, path)
        return import_transcripts(project, path)


def _import_legacy(project: Project, path: str | None) -> Result:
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
