"""The verbs on records.

`add` and `set` write them, and `list` and `show` read them. `dismiss`, `gotcha`, `archive` and
`layout` are upkeep. Arguments are checked here, and `memory/` does the writing.
"""

from __future__ import annotations

import argparse
import copy
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from datetime import date, timedelta
from itertools import takewhile

from ..base import Refusal, UsageError
from ..base.secrets import redact, redact_field
from ..base.text import clip, one_line, words
from ..history.inbox import Inbox
from ..history.transcript import Transcript
from ..project.kinds import BLOCKING, KINDS, RULE_FIELDS, RULE_KINDS
from ..project.project import Project
from ..proof import evidence
from ..records import shapes, store, writer
from ..records.markdown import split_date
from ..records.record import ENDED, ID, LINKS, PERSONAL_OWNER, Record, status_word, unsaved
from ..rules import language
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
    "unless": "words that let a forbidden command pass, such as --frozen; repeatable",
    "forbid path": "a pattern for files that must not be edited; repeatable",
    "forbid edit": "a pattern for files that only a generator may change; repeatable",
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
    "imported from": "FILE:LINE, the line of a rulebook that the rule enforces",
    "tags": "comma-separated",
    "entity": "a thing that the record is about; repeatable",
    **dict.fromkeys(LINKS, "another record's id; repeatable"),
}
MAX_GOTCHA = 2000

_ADDABLE_KINDS = "decision requirement failure lesson fact runbook plan flow change".split()
#: Between two records of one `add`. No shell gives it a meaning.
_SEPARATOR = "+"
_OTHER_FLAGS = ("--json", "--help", "--pin", "--no-pin", "--personal", "--body", "--name")
_LEVELS = ("E0", "E1", "E2", "E3", "E4", "E5")
#: Fields whose values are written on one line, with commas between them.
_ON_ONE_LINE = ("affects", "tags", "entity", *LINKS)
#: Links that must name a record. The others may name any thing.
_LINKS_TO_RECORDS = ("parent", "supersedes", "restores")
_ENDING_LINKS = ("supersedes", "restores")
#: Fields that `set` adds to, and does not replace.
_GROWING = ("tags", "entity", *(link for link in LINKS if link != "parent"))
#: Fields that a decision keeps for good, once it is more than proposed.
_SUBSTANCE = ("why", "chosen", "rejected", "quote")
#: What `list` leaves out unless it is asked.
_ENDED = (*ENDED, "satisfied", "fixed", "done", "dropped", "resumed")
_HISTORY_KINDS = ("journal", "run", "change")
_DAYS_IN = {"d": 1, "w": 7, "m": 31}
#: From here on, scripts such as Chinese put no spaces between words.
_FIRST_UNSPACED = "\u2e80"


# `add`


class AddVerb(Verb):
    """Record something. It takes its id, date, message number and commit by itself.

    For several records at once, all or none, put a lone + before each further kind and title.
    A decision needs no --why if its --quote is found among the user's messages.
    """

    example = (
        'add decision "pnpm only" --why "two lockfiles drifted" --forbid-command "npm install" '
        '+ decision "No commits on main" --quote "never commit to main" --protect-branch main'
    )

    def configure(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("kind", type=str.lower, choices=_ADDABLE_KINDS)
        parser.add_argument("title")
        parser.add_argument("--body", default="", metavar="TEXT", help="prose, steps or items")
        parser.add_argument("--name", default="", help="the file's name, if not from the title")
        parser.add_argument(
            "--personal",
            action="store_true",
            help="keep a decision or lesson out of git; before the first kind, it covers them all",
        )
        _add_field_flags(parser)

    def parse(self, parser: argparse.ArgumentParser, arguments: list[str]) -> argparse.Namespace:
        groups = _split_at_separators(_with_dashed_values_joined(arguments))
        parsed = []
        for number, group in enumerate(groups, 1):
            with _naming_record(number, len(groups)):
                parsed.append(parser.parse_args(group))
        if "--personal" in takewhile(lambda word: word.startswith("-"), arguments):
            for args in parsed:
                args.personal = True
        return argparse.Namespace(json=any(args.json for args in parsed), records=parsed)

    def run(self, args: argparse.Namespace, project: Project) -> Result:
        count, records = len(args.records), []
        with writer.all_or_none(project) if count > 1 else nullcontext():
            for number, one in enumerate(args.records, 1):
                with _naming_record(number, count):
                    records.append(_add(one, project))
        return _as_one_result([_announce(project, record) for record in records])


def _split_at_separators(arguments: list[str]) -> list[list[str]]:
    """The arguments of each record. A `+` that is a flag's value, or a title, separates nothing."""
    takes_a_value = {*map(_flag, FIELDS), "--body", "--name"}
    groups: list[list[str]] = [[]]
    for word in arguments:
        group = groups[-1]
        if word == _SEPARATOR and len(group) > 1 and group[-1] not in takes_a_value:
            groups.append([])
        else:
            group.append(word)
    return groups


@contextmanager
def _naming_record(number: int, count: int) -> Iterator[None]:
    """Of several records, say which one a refusal is about."""
    try:
        yield
    except Refusal as error:
        if count == 1:
            raise
        raise type(error)(f"Nothing was recorded. Record {number} of {count}: {error}") from None


def _add(args: argparse.Namespace, project: Project) -> Record:
    fields = _read_fields(args, project, args.kind)
    if empty := [name for name in RULE_FIELDS if fields.get(name) == []]:
        raise Refusal(f"The rule cannot be used: its `{empty[0].capitalize()}` is empty.")
    fields = {name: values for name, values in fields.items() if values}
    _refuse_flaws(unsaved(args.kind, fields))
    _add_quote_sources(project, fields)
    draft = unsaved(args.kind, fields, args.title)
    draft.body, draft.personal = args.body, args.personal
    if missing := draft.missing_field:
        unverified = " Its --quote is not in the user's messages." if draft.all("quote") else ""
        raise UsageError(f"A {args.kind} needs --{missing}.{unverified}")
    if args.personal and args.kind not in RULE_KINDS:
        raise UsageError("Only a decision or a lesson can be personal. Record it as a lesson.")
    keep_personal_apart(project, draft)
    evidence.require(project, draft)
    warn_of_secrets({**fields, "text": [args.title, args.body]})
    if args.personal:
        return writer.add(project, args.kind, args.title, fields, args.body, personal=True)
    return shapes.add(project, args.kind, args.title, fields, args.body, redact(args.name))


def _announce(project: Project, record: Record) -> Result:
    lines, data = [f"Recorded {record.id} in {record.path}: {record.title}"], record.as_json()
    lines += [f"Source: {source}" for source in record.all("source")]
    if language.blocks(record):
        from .rules import reach

        hits, data["reach"] = reach(project, record)
        lines += [hits] if hits else []
    return Result("\n".join(lines), data)


# `set`


class SetVerb(Verb):
    """Change the status, tags, links or other fields of one record, or of several alike.

    An empty value removes the field. `--status retired --why TEXT` ends a rule with no successor.
    """

    example = "set REQ-002 REQ-003 --status satisfied"

    def configure(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("ids", nargs="+", metavar="ID")
        _add_field_flags(parser)

    def parse(self, parser: argparse.ArgumentParser, arguments: list[str]) -> argparse.Namespace:
        return parser.parse_intermixed_args(_with_dashed_values_joined(arguments))

    def run(self, args: argparse.Namespace, project: Project) -> Result:
        with writer.all_or_none(project):
            records = [_set(store.load(project).get(name), args, project) for name in args.ids]
        return _as_one_result(
            [Result(f"Updated {r.id} ({r.status}): {r.title}", r.as_json()) for r in records]
        )


def _set(record: Record, args: argparse.Namespace, project: Project) -> Record:
    fields = _read_fields(args, project, record.kind)
    if not fields:
        raise UsageError("Nothing to set. Give --status, or another field's flag.")
    today = time.strftime("%Y-%m-%d")
    if fields.get("status") == ["retired"]:
        # The record's own `Why` is history; this one says why it ends.
        reason = " ".join(fields.pop("why", ()))
        fields["status"] = [f"retired on {today}" + (f": {reason}" if reason else "")]
    _refuse_rewriting_history(record, fields)
    _add_existing_values(record, args, fields)
    _add_quote_sources(project, fields)
    draft = copy.copy(record)
    draft.fields = {name: values for name, values in {**record.fields, **fields}.items() if values}
    if fields.keys() & {*RULE_FIELDS, "affects"}:
        _refuse_new_flaws(record, draft)
    changed = unsaved(record.kind, fields)
    changed.personal = record.personal
    keep_personal_apart(project, changed)
    if "status" in fields:
        evidence.require(project, draft)
    if "model" in fields:
        shapes.require_reason_for_model(draft.fields)
    # A rule that gives up a part says so, or `check` would take it for a rewritten one.
    lost = [name for name in BLOCKING if set(record.all(name)) - set(draft.all(name))]
    if lost and record.is_rule:
        fields["amended"] = [*record.all("amended"), f"{today}, no longer: {', '.join(lost)}"]
    warn_of_secrets(fields)
    return shapes.after_set(project, writer.update(project, record, fields), fields)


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


def _add_existing_values(
    record: Record, args: argparse.Namespace, fields: dict[str, list[str]]
) -> None:
    """Put the record's own values before the new ones, in the fields that `set` adds to.

    A field that was given an empty value starts afresh.
    """
    growing = [name for name in FIELDS if fields.get(name) and "" not in getattr(args, name)]
    for name in _GROWING:
        if name in growing:
            items = record.items(name) + fields[name][0].split(", ")
            fields[name] = [", ".join(dict.fromkeys(items))]
    # What a rule in force forbids is never taken back by accident.
    if record.status != "proposed":
        for name in BLOCKING:
            if name in growing:
                fields[name] = list(dict.fromkeys(record.all(name) + fields[name]))


def _refuse_new_flaws(record: Record, changed: Record) -> None:
    """A typed rule with two flaws can be mended one at a time."""
    if set(language.flaws(changed)) - set(language.flaws(record)):
        _refuse_flaws(changed)


# What `add` and `set` share


def _add_field_flags(parser: argparse.ArgumentParser) -> None:
    for name, purpose in FIELDS.items():
        metavar = "ID" if name in LINKS else "TEXT"
        parser.add_argument(_flag(name), dest=name, action="append", metavar=metavar, help=purpose)
    parser.add_argument("--pin", action=argparse.BooleanOptionalAction, help="always in the brief")


def _flag(field: str) -> str:
    return "--" + field.replace(" ", "-")


def _with_dashed_values_joined(arguments: list[str]) -> list[str]:
    """`--unless --frozen` as `--unless=--frozen`, without which argparse sees two flags."""
    takes_exact_text = {_flag(name) for name in RULE_FIELDS}
    ours = {*map(_flag, FIELDS), *_OTHER_FLAGS}
    joined: list[str] = []
    for word in arguments:
        if joined and joined[-1] in takes_exact_text and word.startswith("-") and word not in ours:
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined


def _read_fields(args: argparse.Namespace, project: Project, kind: str) -> dict[str, list[str]]:
    """The fields that the flags give, checked and in the form in which they are written."""
    fields = {name: getattr(args, name) for name in FIELDS if getattr(args, name)}
    # An empty value stands for no value, which is how `set` removes a field.
    fields = {name: [value for value in values if value] for name, values in fields.items()}
    if fields.get("status"):
        fields["status"] = [_checked_status(kind, fields["status"][-1])]
    if fields.get("level"):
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
        if fields.get(name):
            fields[name] = [", ".join(fields[name])]
    if args.pin is not None:
        fields["pin"] = ["yes"] if args.pin else []
    return fields


def _checked_status(kind: str, typed: str) -> str:
    status, allowed = status_word(kind, typed), KINDS[kind].statuses
    if status not in allowed or not typed.strip():
        raise UsageError(f"A {kind}'s status is one of: {', '.join(allowed)}.")
    return status


def _checked_links(project: Project, field: str, targets: list[str]) -> list[str]:
    for target in targets:
        must_exist = field in _LINKS_TO_RECORDS or ID.fullmatch(target)
        if must_exist and not store.load(project).named(target):
            raise Refusal(f'{_flag(field)}: no record is called "{target}".')
    return targets


def _refuse_flaws(draft: Record) -> None:
    if flaws := language.flaws(draft):
        _, problem, remedy = flaws[0]
        raise Refusal(f"The rule cannot be used: {problem}. {remedy}.")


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


def keep_personal_apart(project: Project, draft: Record) -> None:
    if draft.personal:
        ended = [r for name in _ENDING_LINKS for r in store.load(project).targets(draft, name)]
        if shared := next((record for record in ended if not record.personal), None):
            raise Refusal(
                f"{shared.id} holds for the whole team, so a personal rule cannot replace it. "
                f"`allow {shared.id}` lifts it for one session."
            )
        return
    texts = [draft.title, draft.body, *(draft.get(name) for name in draft.fields)]
    names = re.findall(rf"\b{PERSONAL_OWNER}(?:DEC|LES)-\d+", " ".join(texts))
    for name in (*names, *(target for link in LINKS for target in draft.links(link))):
        found = store.load(project).named(name)
        if found and all(record.personal for record in found):
            raise Refusal(
                f"{found[0].id} is personal, so a record that goes into git cannot name it. "
                f"To share it, add it without --personal and `set {found[0].id} --status retired`."
            )


def warn_of_secrets(fields: dict[str, list[str]]) -> None:
    if any(redact_field(name, text) != text for name in fields for text in fields[name]):
        print("A secret in it was replaced by [REDACTED].", file=sys.stderr)


def _as_one_result(results: list[Result]) -> Result:
    """The JSON of one record is an object, and that of several is a list of them."""
    if len(results) == 1:
        return results[0]
    return Result("\n".join(one.text for one in results), [one.data for one in results])


# `list` and `show`


class ListVerb(Verb):
    """List the records that are in force or open; with --all, those that have ended too.

    `list inbox` shows the rules that the user stated and nobody recorded.
    """

    example = "list decision --since 30d"

    def configure(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("kind", nargs="?", type=_singular, choices=[*KINDS, "rule", "inbox"])
        parser.add_argument("--all", action="store_true", help="include what has ended")
        parser.add_argument(
            "--since",
            metavar="WHEN",
            help="recorded on or after a date, or in the last 7d, 2w or 6m",
        )

    def run(self, args: argparse.Namespace, project: Project) -> Result:
        if args.kind == "inbox":
            return _list_inbox(project, "" if args.since is None else _first_day(args.since))
        kinds = _kinds_to_list(args)
        records = [record for kind in kinds for record in reversed(store.load(project).of(kind))]
        if args.kind == "rule" and not args.all:
            records = [record for record in records if record.is_rule]
        elif not args.all:
            records = [record for record in records if record.status not in _ENDED]
        undated = 0
        if args.since is not None:
            first_day = _first_day(args.since)
            undated = sum(not record.date for record in records)
            records = [record for record in records if record.date >= first_day]
        lines = [_list_line(record) for record in records] or ["No records."]
        if undated:
            lines.append(f"Left out, as they have no date: {undated}.")
        if problems := store.load(project).problems(*kinds):
            lines.append(f"{len(problems)} more could not be read in full: see `check`.")
        return Result("\n".join(lines), [record.as_json() for record in records])


def _singular(word: str) -> str:
    singular = word.lower().removesuffix("s")
    return singular if singular in (*KINDS, "rule", "inbox") else word


def _kinds_to_list(args: argparse.Namespace) -> list[str]:
    if args.kind == "rule":
        return list(RULE_KINDS)
    if args.kind:
        return [args.kind]
    return [kind for kind in KINDS if args.all or kind not in _HISTORY_KINDS]


def _first_day(when: str) -> str:
    when = when.strip().lower()
    when = {"today": "0d", "yesterday": "1d"}.get(when, when)
    if span := re.fullmatch(r"(\d{1,4}) ?(d|days?|w|weeks?|m|months?)(?: ago)?", when):
        days = int(span[1]) * _DAYS_IN[span[2][0]]
        return (date.today() - timedelta(days)).isoformat()
    day, rest = split_date(when)
    if not day or rest.strip():
        raise UsageError("--since takes a date such as 2026-12-31, or a span such as 7d, 2w or 6m.")
    return day


def _list_inbox(project: Project, first_day: str) -> Result:
    entries = [
        {"msg": each["msg"], "text": each["text"], "date": each["date"], "why": each["why"]}
        for each in Inbox(project).waiting()
        if each["date"] >= first_day
    ]
    lines = [
        f'msg {each["msg"]}  {each["date"]}  "{one_line(str(each["text"]))}"' for each in entries
    ]
    return Result("\n".join(lines) or "The inbox is empty.", entries)


def _list_line(record: Record) -> str:
    return f"{record.id:9} {record.kind:11} {record.status:10} {clip(record.title, 200)}"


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
        record = store.load(project).get(args.id)
        footer = f"{record.path}:{record.line} · {record.status}"
        if record.successors:
            footer += f" by {', '.join(later.id for later in record.successors)}"
        return Result(f"{record.text}\n\n{footer}", {**record.as_json(), "text": record.text})


# Upkeep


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
        warn_of_secrets({"text": [args.text]})
        entry = shapes.add_gotcha(project, runbook, args.text)
        data = {"id": runbook.id, "path": runbook.path, "gotcha": entry.removeprefix("- ")}
        return Result(f"Added to {runbook.path}:\n{entry}", data)


class ArchiveVerb(Verb):
    """Move the journal's past years to archive/, a file for each. They stay searchable."""

    example = "archive"

    def run(self, args: argparse.Namespace, project: Project) -> Result:
        from ..records import moves

        moved, lines = {}, []
        for home, count in moves.archive(project).items():
            path = f"{project.memory_dir}/{home}"
            moved[path] = count
            lines.append(f"Moved {count} {'entries' if count > 1 else 'entry'} to {path}.")
        text = "\n".join(lines) or "The journal has no entry of a past year."
        return Result(text, {"moved": moved})


class LayoutVerb(Verb):
    """Move the numbered records, word for word, to the layout that `record_layout` names.

    Change that answer with `throughline update --data record_layout=files` (or `ledger`).
    """

    example = "layout"

    def run(self, args: argparse.Namespace, project: Project) -> Result:
        from ..records import moves

        name = project.settings.get("record_layout", "ledger")
        moved, left = moves.to_layout(project)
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
