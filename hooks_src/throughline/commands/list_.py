"""List the records that are in force or open; with --all, those that have ended too."""

from __future__ import annotations

import argparse

from ..base.text import clip
from ..memory.kinds import KINDS, RULE_KINDS
from ..memory.project import Project
from . import Result

EXAMPLE = "list decision --all"
_ENDED = ("superseded", "rejected", "satisfied", "fixed", "done", "dropped", "resumed")
_HISTORY = ("journal", "run", "change")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("kind", nargs="?", type=_singular, choices=[*KINDS, "rule"])
    parser.add_argument("--all", action="store_true", help="include what has ended")


def _singular(word: str) -> str:
    singular = word.lower().removesuffix("s")
    return singular if singular in (*KINDS, "rule") else word


def run(args: argparse.Namespace, project: Project) -> Result:
    usual = [kind for kind in KINDS if args.all or kind not in _HISTORY]
    kinds = RULE_KINDS if args.kind == "rule" else [args.kind] if args.kind else usual
    records = [r for kind in kinds for r in reversed(project.records.of(kind))]
    if not args.all:
        records = [
            r for r in records if (r.is_rule if args.kind == "rule" else r.status not in _ENDED)
        ]
    lines = [f"{r.id:9} {r.kind:11} {r.status:10} {clip(r.title, 200)}" for r in records]
    lines = lines or ["No records."]
    if problems := project.records.problems(*kinds):
        lines.append(f"{len(problems)} more could not be read in full: see `check`.")
    return Result("\n".join(lines), [record.as_json() for record in records])
