"""The verbs that write and read records."""

from __future__ import annotations

import argparse
import copy
import sys

from ..base import Refusal, UsageError
from ..base.secrets import redact
from ..base.text import clip
from ..memory import journal, shapes, writer
from ..memory.kinds import KINDS, RULE_KINDS
from ..memory.project import Project
from ..memory.record import FORBIDS, ID, LINKS, Record, status_word
from ..memory.transcript import Transcript
from ..proof import evidence
from ..rules import compiler
from . import Result, Verb

#: In the order in which a record shows them.
FIELDS = {
    "status": "one of the kind's statuses",
    "why": "the reason",
    "chosen": "the option taken",
    "rejected": "an option not taken, and why; repeatable",
    "accept": "an acceptance criterion; repeatable",
    "level": "the evidence level needed, E0 to E5",
    "symptom": "what is seen",
    "cause": "the root cause",
    "test": "the regression test's command",
    "description": "one line that says what it is",
    "purpose": "what a runbook is for",
    "entry": "a flow's entry point",
    "changed": "what this pass changed in a flow",
    "model": "the model that a plan needs; give --why too",
    "affects": "a gitignore pattern for the files concerned; repeatable",
    "forbid command": "a command that must not run; repeatable",
    "forbid path": "a pattern for files that must not be edited; repeatable",
    "forbid text": "text that must not be added; repeatable",
    "quote": "the user's own words",
    "tags": "comma-separated",
    "entity": "a thing that the record is about; repeatable",
    **dict.fromkeys(LINKS, "another record's id; repeatable"),
}
_ON_ONE_LINE = ("affects", "tags", "entity", *LINKS)


def _add_field_flags(parser: argparse.ArgumentParser) -> None:
    for name, purpose in FIELDS.items():
        flag = "--" + name.replace(" ", "-")
        metavar = "ID" if name in LINKS else "TEXT"
        parser.add_argument(flag, dest=name, action="append", metavar=metavar, help=purpose)
    parser.add_argument("--pin", action=argparse.BooleanOptionalAction, help="always in the brief")


def _read_fields(args: argparse.Namespace, project: Project, kind: str) -> dict[str, list[str]]:
    """The fields given, checked."""
    draft = Record(kind, "", "", "", 0)
    draft.fields = fields = {name: vars(args)[name] for name in FIELDS if vars(args)[name]}
    if "status" in fields:
        fields["status"] = [status_word(kind, fields["status"][-1])]
        if fields["status"][0] not in KINDS[kind].statuses or not args.status[-1].strip():
            raise UsageError(f"A {kind}'s status is one of: {', '.join(KINDS[kind].statuses)}.")
    if "level" in fields:
        fields["level"] = [fields["level"][-1].strip().upper()]
        if fields["level"][0] not in [f"E{level}" for level in range(6)]:
            raise UsageError("An evidence level is one of E0 to E5.")
    if any(name in fields for name in FORBIDS) and kind not in ("decision", "lesson"):
        raise UsageError("Only a decision or a lesson can forbid something.")
    for name in LINKS:
        for target in draft.links(name):
            strict = ID.fullmatch(target) or name in ("parent", "supersedes", "restores")
            if strict and not project.records.named(target):
                raise Refusal(f'--{name.replace(" ", "-")}: no record is called "{target}".')
        if name in fields:
            fields[name] = draft.links(name)
    for name in _ON_ONE_LINE:
        if name in fields:
            fields[name] = [", ".join(fields[name])]
    if flaws := compiler.flaws(draft):
        raise Refusal(f"The rule cannot be used: {flaws[0][1]}. {flaws[0][2]}.")
    if args.pin is not None:
        fields["pin"] = ["yes"] if args.pin else []
    return fields


def warn_of_secrets(fields: dict[str, list[str]]) -> None:
    if any(redact(text) != text for values in fields.values() for text in values):
        print("A secret in it was replaced by [REDACTED].", file=sys.stderr)


_KINDS = (
    "decision",
    "requirement",
    "failure",
    "lesson",
    "fact",
    "runbook",
    "plan",
    "flow",
    "change",
)
_NEEDED = {"decision": "why", "requirement": "accept", "failure": "symptom"}


class AddVerb(Verb):
    """Record something. It takes its id, date, message number and commit by itself."""

    example = (
        'add decision "pnpm only" --why "two lockfiles drifted" --chosen pnpm '
        '--rejected "npm — writes a second lockfile" --forbid-command "npm install"'
    )

    def configure(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("kind", type=str.lower, choices=_KINDS)
        parser.add_argument("title")
        parser.add_argument("--body", default="", metavar="TEXT", help="prose, steps or items")
        parser.add_argument("--name", default="", help="the file's name, if not from the title")
        _add_field_flags(parser)

    def run(self, args: argparse.Namespace, project: Project) -> Result:
        fields = _read_fields(args, project, args.kind)
        needed = _NEEDED.get(args.kind)
        if needed and not "".join(fields.get(needed, [])).strip():
            raise UsageError(f"A {args.kind} needs --{needed}.")
        if "quote" in fields:
            fields["source"] = [shapes.quote_source(project, quote) for quote in fields["quote"]]
        draft = Record(args.kind, "", args.title, "", 0)
        draft.fields = fields
        evidence.require(project, draft)
        warn_of_secrets({**fields, "text": [args.title, args.body]})
        record = shapes.add(project, args.kind, args.title, fields, args.body, redact(args.name))
        lines = [f"Recorded {record.id} in {record.path}: {record.title}"]
        lines += [f"Source: {source}" for source in record.all("source")]
        return Result("\n".join(lines), record.as_json())


_SUBSTANCE = ("why", "chosen", "rejected", "quote")
_GROWING = ("tags", "entity", *(link for link in LINKS if link != "parent"))


class SetVerb(Verb):
    """Change a record's status, tags, links or other fields. An empty value removes the field."""

    example = "set REQ-002 --status satisfied"

    def configure(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("id", metavar="ID")
        _add_field_flags(parser)

    def run(self, args: argparse.Namespace, project: Project) -> Result:
        record = project.records.get(args.id)
        fields = _read_fields(args, project, record.kind)
        if not fields:
            raise UsageError("Nothing to set. Give --status, or another field's flag.")
        _keep_history(record, fields)
        for name in _GROWING:
            if any(fields.get(name, ())):
                fields[name] = [
                    ", ".join(dict.fromkeys(record.items(name) + fields[name][0].split(", ")))
                ]
        for name in FORBIDS if record.status != "proposed" else ():
            if name in fields:
                fields[name] = list(dict.fromkeys(record.all(name) + fields[name]))
        if "quote" in fields:
            fields["source"] = [shapes.quote_source(project, quote) for quote in fields["quote"]]
        if "status" in fields:
            draft = copy.copy(record)
            draft.fields = {**record.fields, **fields}
            evidence.require(project, draft)
        if "model" in fields:
            shapes.need_reason({**record.fields, **fields})
        warn_of_secrets(fields)
        record = shapes.after_set(project, writer.update(project, record, fields), fields)
        return Result(f"Updated {record.id} ({record.status}): {record.title}", record.as_json())


def _keep_history(record: Record, fields: dict[str, list[str]]) -> None:
    if record.successors and fields.get("status", ["superseded"]) != ["superseded"]:
        later = record.successors[-1].id
        raise Refusal(f"{later} supersedes {record.id}. To go back, supersede {later} in turn.")
    rewritten = [name for name in _SUBSTANCE if name in fields and record.all(name)]
    if rewritten and record.kind == "decision" and record.status != "proposed":
        raise Refusal(
            f"A decision is superseded, never rewritten, and {record.id} already has its "
            f"`{rewritten[0].capitalize()}`. Use `add decision … --supersedes {record.id}`."
        )


_ENDED = ("superseded", "rejected", "satisfied", "fixed", "done", "dropped", "resumed")
_HISTORY = ("journal", "run", "change")


class ListVerb(Verb):
    """List the records that are in force or open; with --all, those that have ended too."""

    example = "list decision --all"

    def configure(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("kind", nargs="?", type=_singular, choices=[*KINDS, "rule"])
        parser.add_argument("--all", action="store_true", help="include what has ended")

    def run(self, args: argparse.Namespace, project: Project) -> Result:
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


def _singular(word: str) -> str:
    singular = word.lower().removesuffix("s")
    return singular if singular in (*KINDS, "rule") else word


class ShowVerb(Verb):
    """Print one record as it is written, or with --msg one message from the transcript."""

    example = "show DEC-004"

    def configure(self, parser: argparse.ArgumentParser) -> None:
        which = parser.add_mutually_exclusive_group(required=True)
        which.add_argument("id", nargs="?", metavar="ID", help="an id, a uid or a name")
        which.add_argument("--msg", type=int, metavar="N")

    def run(self, args: argparse.Namespace, project: Project) -> Result:
        if args.id is None:
            message = Transcript(project).get(args.msg)
            if message is None:
                raise Refusal(f"This clone's transcript has no message {args.msg}.")
            data = {"msg": message.number, "when": message.when, "text": message.text}
            return Result(f"msg {message.number}, {message.when}\n{message.text}", data)
        record = project.records.get(args.id)
        by = (
            f" by {', '.join(later.id for later in record.successors)}" if record.successors else ""
        )
        footer = f"{record.path}:{record.line} · {record.status}{by}"
        return Result(f"{record.text}\n\n{footer}", {**record.as_json(), "text": record.text})


MAX_GOTCHA = 2000


class GotchaVerb(Verb):
    """Add a dated gotcha to a runbook."""

    example = 'gotcha deploy "the migration needs the workers stopped first"'

    def configure(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("runbook", metavar="RUNBOOK", help="its name or its title")
        parser.add_argument("text", metavar="TEXT")

    def run(self, args: argparse.Namespace, project: Project) -> Result:
        if not 0 < len(args.text.strip()) <= MAX_GOTCHA:
            raise UsageError(f"A gotcha is a sentence or two: 1 to {MAX_GOTCHA:,} characters.")
        if not project.records.named(f"runbook:{args.runbook}"):
            raise Refusal(f'No runbook is called "{args.runbook}". `list runbook` shows them.')
        runbook = project.records.get(f"runbook:{args.runbook}")
        warn_of_secrets({"text": [args.text]})
        entry = shapes.add_gotcha(project, runbook, args.text)
        data = {"id": runbook.id, "path": runbook.path, "gotcha": entry[2:]}
        return Result(f"Added to {runbook.path}:\n{entry}", data)


class ArchiveVerb(Verb):
    """Move the journal's past years to archive/, a file for each. They stay searchable."""

    example = "archive"

    def configure(self, parser: argparse.ArgumentParser) -> None:
        """It takes no arguments."""

    def run(self, args: argparse.Namespace, project: Project) -> Result:
        moved = {f"{project.memory_dir}/{home}": n for home, n in journal.archive(project).items()}
        lines = [
            f"Moved {n} {'entries' if n > 1 else 'entry'} to {path}." for path, n in moved.items()
        ]
        return Result(
            "\n".join(lines) or "The journal has no entry of a past year.", {"moved": moved}
        )
