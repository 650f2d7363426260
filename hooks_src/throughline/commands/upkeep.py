"""The verbs that keep the memory tidy: `dismiss`, `gotcha`, `archive` and `layout`."""

from __future__ import annotations

import argparse

from ..base import Refusal, UsageError
from ..history.inbox import Inbox
from ..project.project import Project
from ..records import archive, layout, shapes, store
from . import Result, Verb, fields

MAX_GOTCHA = 2000


class DismissVerb(Verb):
    """Take a one-off request out of the inbox of unrecorded rules."""

    example = "dismiss 14"

    def configure(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("msg", type=int, metavar="MSG", help="its number in `list inbox`")

    def run(self, args: argparse.Namespace, project: Project) -> Result:
        if not Inbox(project).close([args.msg]):
            raise Refusal(f"The inbox has no message {args.msg}. `list inbox` shows it.")
        return Result(f"Dismissed msg {args.msg}.", {"dismissed": args.msg})


class GotchaVerb(Verb):
    """Add a dated gotcha to a runbook."""

    example = 'gotcha deploy "the migration needs the workers stopped first"'

    def configure(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("runbook", metavar="RUNBOOK", help="its name or its title")
        parser.add_argument("text", metavar="TEXT")

    def run(self, args: argparse.Namespace, project: Project) -> Result:
        if not 0 < len(args.text.strip()) <= MAX_GOTCHA:
            raise UsageError(f"A gotcha is a sentence or two: 1 to {MAX_GOTCHA:,} characters.")
        if not store.load(project).named(f"runbook:{args.runbook}"):
            raise Refusal(f'No runbook is called "{args.runbook}". `list runbook` shows them.')
        runbook = store.load(project).get(f"runbook:{args.runbook}")
        fields.warn_of_secrets({"text": [args.text]})
        entry = shapes.add_gotcha(project, runbook, args.text)
        data = {"id": runbook.id, "path": runbook.path, "gotcha": entry.removeprefix("- ")}
        return Result(f"Added to {runbook.path}:\n{entry}", data)


class ArchiveVerb(Verb):
    """Move the journal's past years to archive/, a file for each. They stay searchable."""

    example = "archive"

    def run(self, args: argparse.Namespace, project: Project) -> Result:
        moved = {f"{project.memory_dir}/{home}": n for home, n in archive.archive(project).items()}
        text = "\n".join(f"Entries moved to {path}: {count}." for path, count in moved.items())
        return Result(text or "The journal has no entry of a past year.", {"moved": moved})


class LayoutVerb(Verb):
    """Move the numbered records, word for word, to the layout that `record_layout` names.

    Change that answer with `throughline update --data record_layout=files` (or `ledger`).
    """

    example = "layout"

    def run(self, args: argparse.Namespace, project: Project) -> Result:
        name = project.settings.get("record_layout", "ledger")
        moved, left = layout.to_layout(project)
        lines = [f"The layout is `{name}`. Records moved to it: {len(moved)}."]
        if not (moved or left):
            other = "ledger" if name == "files" else "files"
            lines.append(f"To change it, first `throughline update --data record_layout={other}`.")
        lines += [
            f"{record.path}:{record.line}: {record.id} stays, as it would not read the same. "
            "Give it a heading with its id, and its own `Status`."
            for record in left
        ]
        ids = {"moved": [record.id for record in moved], "left": [record.id for record in left]}
        return Result("\n".join(lines), {"layout": name, **ids})
