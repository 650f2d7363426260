"""The verbs that write and read records."""

from __future__ import annotations

import argparse
import copy
import sys

from ..base import Refusal, UsageError
from ..base.secrets import redact
from ..base.text import clip, words
from ..memory import journal, shapes, writer
from ..memory.kinds import BLOCKING, KINDS, RULE_FIELDS, RULE_KINDS
from ..memory.project import Project
from ..memory.record import ID, LINKS, Record, status_word, unsaved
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
    "forbid command pattern": "a regular expression that no command may match; repeatable",
    "ask command": "a command that needs the user's consent; repeatable",
    "unless": "words that let a forbidden command pass, such as --unless=--frozen; repeatable",
    "forbid path": "a pattern for files that must not be edited; repeatable",
    "forbid read": "a pattern for files that must not be read; repeatable",
    "forbid text": "text that must not be added; repeatable",
    "forbid pattern": "a regular expression that added text must not match; repeatable",
    "require": "a command that must have passed; give --before too; repeatable",
    "before": "commit, push or done: the step that waits for --require; repeatable",
    "also change": "a pattern for files that must change when those of --affects do; repeatable",
    "require message": "a regular expression that a commit message must match; repeatable",
    "forbid message": "a regular expression that a commit message must not match; repeatable",
    "protect branch": "a branch that takes no commit and no push; repeatable",
    "instead": "the way forward, which a denial gives",
    "quote": "the user's own words",
    "tags": "comma-separated",
    "entity": "a thing that the record is about; repeatable",
    **dict.fromkeys(LINKS, "another record's id; repeatable"),
}
MAX_GOTCHA = 2000

_ADDABLE_KINDS = "decision requirement failure lesson fact runbook plan flow change".split()
_REQUIRED_FIELD = {"decision": "why", "requirement": "accept", "failure": "symptom"}
_LEVELS = ("E0", "E1", "E2", "E3", "E4", "E5")
#: Fields whose values are written on one line, with commas between them.
_ON_ONE_LINE = ("affects", "tags", "entity", *LINKS)
#: Links that must name a record. The others may name any thing.
_LINKS_TO_RECORDS = ("parent", "supersedes", "restores")
#: Fields that `set` adds to, and does not replace.
_GROWING = ("tags", "entity", *(link for link in LINKS if link != "parent"))
#: Fields that a decision keeps for good, once it is more than proposed.
_SUBSTANCE = ("why", "chosen", "rejected", "quote")
#: What `list` leaves out unless it is asked.
_ENDED = ("superseded", "rejected", "satisfied", "fixed", "done", "dropped", "resumed")
_HISTORY_KINDS = ("journal", "run", "change")
#: From here on, scripts such as Chinese put no spaces between words.
_FIRST_UNSPACED = "\u2e80"


class AddVerb(Verb):
    """Record something. It takes its id, date, message number and commit by itself."""

    example = (
        'add decision "pnpm only" --why "two lockfiles drifted" --chosen pnpm '
        '--rejected "npm — writes a second lockfile" --forbid-command "npm install"'
    )

    def configure(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("kind", type=str.lower, choices=_ADDABLE_KINDS)
        parser.add_argument("title")
        parser.add_argument("--body", default="", metavar="TEXT", help="prose, steps or items")
        parser.add_argument("--name", default="", help="the file's name, if not from the title")
        _add_field_flags(parser)

    def run(self, args: argparse.Namespace, project: Project) -> Result:
        fields = _read_fields(args, project, args.kind)
        _refuse_flaws(unsaved(args.kind, fields))
        required = _REQUIRED_FIELD.get(args.kind)
        if required and not "".join(fields.get(required, [])).strip():
            raise UsageError(f"A {args.kind} needs --{required}.")
        _add_quote_sources(project, fields)
        evidence.require(project, unsaved(args.kind, fields, args.title))
        warn_of_secrets({**fields, "text": [args.title, args.body]})
        record = shapes.add(project, args.kind, args.title, fields, args.body, redact(args.name))
        lines = [f"Recorded {record.id} in {record.path}: {record.title}"]
        lines += [f"Source: {source}" for source in record.all("source")]
        return Result("\n".join(lines), record.as_json())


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
        _refuse_rewriting_history(record, fields)
        _add_existing_values(record, fields)
        _add_quote_sources(project, fields)
        if fields.keys() & {*RULE_FIELDS, "affects"}:
            _refuse_flaws(unsaved(record.kind, {**record.fields, **fields}))
        if "status" in fields:
            draft = copy.copy(record)
            draft.fields = {**record.fields, **fields}
            evidence.require(project, draft)
        if "model" in fields:
            shapes.require_reason_for_model({**record.fields, **fields})
        warn_of_secrets(fields)
        record = writer.update(project, record, fields)
        record = shapes.after_set(project, record, fields)
        return Result(f"Updated {record.id} ({record.status}): {record.title}", record.as_json())


class ListVerb(Verb):
    """List the records that are in force or open; with --all, those that have ended too."""

    example = "list decision --all"

    def configure(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("kind", nargs="?", type=_singular, choices=[*KINDS, "rule"])
        parser.add_argument("--all", action="store_true", help="include what has ended")

    def run(self, args: argparse.Namespace, project: Project) -> Result:
        kinds = _kinds_to_list(args)
        records = [record for kind in kinds for record in reversed(project.records.of(kind))]
        if args.kind == "rule" and not args.all:
            records = [record for record in records if record.is_rule]
        elif not args.all:
            records = [record for record in records if record.status not in _ENDED]
        lines = [_list_line(record) for record in records] or ["No records."]
        if problems := project.records.problems(*kinds):
            lines.append(f"{len(problems)} more could not be read in full: see `check`.")
        return Result("\n".join(lines), [record.as_json() for record in records])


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
        footer = f"{record.path}:{record.line} · {record.status}"
        if record.successors:
            footer += f" by {', '.join(later.id for later in record.successors)}"
        return Result(f"{record.text}\n\n{footer}", {**record.as_json(), "text": record.text})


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
        data = {"id": runbook.id, "path": runbook.path, "gotcha": entry.removeprefix("- ")}
        return Result(f"Added to {runbook.path}:\n{entry}", data)


class ArchiveVerb(Verb):
    """Move the journal's past years to archive/, a file for each. They stay searchable."""

    example = "archive"

    def configure(self, parser: argparse.ArgumentParser) -> None:
        """It takes no arguments."""

    def run(self, args: argparse.Namespace, project: Project) -> Result:
        moved, lines = {}, []
        for home, count in journal.archive(project).items():
            path = f"{project.memory_dir}/{home}"
            moved[path] = count
            lines.append(f"Moved {count} {'entries' if count > 1 else 'entry'} to {path}.")
        text = "\n".join(lines) or "The journal has no entry of a past year."
        return Result(text, {"moved": moved})


def warn_of_secrets(fields: dict[str, list[str]]) -> None:
    texts = [text for name in fields if name not in RULE_FIELDS for text in fields[name]]
    if any(redact(text) != text for text in texts):
        print("A secret in it was replaced by [REDACTED].", file=sys.stderr)


def _add_field_flags(parser: argparse.ArgumentParser) -> None:
    for name, purpose in FIELDS.items():
        metavar = "ID" if name in LINKS else "TEXT"
        parser.add_argument(_flag(name), dest=name, action="append", metavar=metavar, help=purpose)
    parser.add_argument("--pin", action=argparse.BooleanOptionalAction, help="always in the brief")


def _flag(field: str) -> str:
    return "--" + field.replace(" ", "-")


def _read_fields(args: argparse.Namespace, project: Project, kind: str) -> dict[str, list[str]]:
    """The fields that the flags give, checked and in the form in which they are written."""
    fields = {name: getattr(args, name) for name in FIELDS if getattr(args, name)}
    if "status" in fields:
        fields["status"] = [_checked_status(kind, fields["status"][-1])]
    if "level" in fields:
        level = fields["level"][-1].strip().upper()
        if level not in _LEVELS:
            raise UsageError("An evidence level is one of E0 to E5.")
        fields["level"] = [level]
    if any(name in fields for name in RULE_FIELDS) and kind not in RULE_KINDS:
        raise UsageError("Only a decision or a lesson can forbid something.")
    for name in LINKS:
        if name in fields:
            fields[name] = _checked_links(project, name, unsaved(kind, fields).links(name))
    for name in _ON_ONE_LINE:
        if name in fields:
            fields[name] = [", ".join(fields[name])]
    if args.pin is not None:
        fields["pin"] = ["yes"] if args.pin else []
    return fields


def _refuse_flaws(draft: Record) -> None:
    if flaws := compiler.flaws(draft):
        _, problem, remedy = flaws[0]
        raise Refusal(f"The rule cannot be used: {problem}. {remedy}.")


def _checked_status(kind: str, typed: str) -> str:
    status, allowed = status_word(kind, typed), KINDS[kind].statuses
    if status not in allowed or not typed.strip():
        raise UsageError(f"A {kind}'s status is one of: {', '.join(allowed)}.")
    return status


def _checked_links(project: Project, field: str, targets: list[str]) -> list[str]:
    for target in targets:
        must_exist = field in _LINKS_TO_RECORDS or ID.fullmatch(target)
        if must_exist and not project.records.named(target):
            raise Refusal(f'{_flag(field)}: no record is called "{target}".')
    return targets


def _add_quote_sources(project: Project, fields: dict[str, list[str]]) -> None:
    if "quote" in fields:
        fields["source"] = [_quote_source(project, quote) for quote in fields["quote"]]


def _quote_source(project: Project, quote: str) -> str:
    """Whether the user said it. Letter case, spacing and punctuation do not count."""
    if not project.keeps_transcript:
        return "unchecked (no transcript is kept)"
    if wanted := " ".join(words(redact(quote))):
        # Only whole words match, in a script that has spaces between them.
        if max(wanted) < _FIRST_UNSPACED:
            wanted = f" {wanted} "
        transcript = Transcript(project)
        for message in transcript.backwards():
            if wanted in f" {' '.join(words(message.text))} ":
                return f"user (quote verified in msg {message.number}@{transcript.tag()})"
    return "agent (quote not found in the transcript)"


def _refuse_rewriting_history(record: Record, fields: dict[str, list[str]]) -> None:
    if record.successors and "status" in fields and fields["status"] != ["superseded"]:
        later = record.successors[-1].id
        raise Refusal(f"{later} supersedes {record.id}. To go back, supersede {later} in turn.")
    rewritten = [name for name in _SUBSTANCE if name in fields and record.all(name)]
    if rewritten and record.kind == "decision" and record.status != "proposed":
        raise Refusal(
            f"A decision is superseded, never rewritten, and {record.id} already has its "
            f"`{rewritten[0].capitalize()}`. Use `add decision … --supersedes {record.id}`."
        )


def _add_existing_values(record: Record, fields: dict[str, list[str]]) -> None:
    """Put the record's own values before the new ones, in the fields that `set` only adds to."""
    for name in _GROWING:
        if any(fields.get(name, ())):
            items = record.items(name) + fields[name][0].split(", ")
            fields[name] = [", ".join(dict.fromkeys(items))]
    # What a rule forbids can be taken back only while the rule is a proposal.
    if record.status != "proposed":
        for name in BLOCKING:
            if name in fields:
                fields[name] = list(dict.fromkeys(record.all(name) + fields[name]))


def _singular(word: str) -> str:
    singular = word.lower().removesuffix("s")
    return singular if singular in (*KINDS, "rule") else word


def _kinds_to_list(args: argparse.Namespace) -> list[str]:
    if args.kind == "rule":
        return list(RULE_KINDS)
    if args.kind:
        return [args.kind]
    return [kind for kind in KINDS if args.all or kind not in _HISTORY_KINDS]


def _list_line(record: Record) -> str:
    return f"{record.id:9} {record.kind:11} {record.status:10} {clip(record.title, 200)}"
