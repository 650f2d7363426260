"""The verbs `list` and `show`."""

from __future__ import annotations

import argparse
import re
from datetime import date, timedelta

from ..base import Refusal, UsageError
from ..base.text import clip, one_line
from ..history.inbox import Inbox
from ..history.transcript import Transcript
from ..project.kinds import KINDS, RULE_KINDS
from ..project.project import Project
from ..records import store
from ..records.dates import split_date
from ..records.status import ENDED
from . import Result, Verb

#: What `list` leaves out unless it is asked.
_ENDED = (*ENDED, "satisfied", "fixed", "done", "dropped", "resumed")
_HISTORY_KINDS = ("journal", "run", "change")
_DAYS_IN = {"d": 1, "w": 7, "m": 31}


class ListVerb(Verb):
    """List the records that are in force or open; with --all, those that have ended too.

    `list inbox` shows the rules that the user stated and nobody recorded.
    """

    example = "list decision --since 30d"

    def configure(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("kind", nargs="?", type=_singular, choices=[*KINDS, "rule", "inbox"])
        parser.add_argument("--all", action="store_true", help="include what has ended")
        since = "recorded on or after a date, or in the last 7d, 2w or 6m"
        parser.add_argument("--since", metavar="WHEN", help=since)

    def run(self, args: argparse.Namespace, project: Project) -> Result:
        if args.kind == "inbox":
            return _list_inbox(project, "" if args.since is None else _first_day(args.since))
        usual = [kind for kind in KINDS if args.all or kind not in _HISTORY_KINDS]
        kinds = RULE_KINDS if args.kind == "rule" else [args.kind] if args.kind else usual
        records = [record for kind in kinds for record in reversed(store.load(project).of(kind))]
        if not args.all:
            records = [r for r in records if r.is_rule or args.kind != "rule"]
            records = [record for record in records if record.status not in _ENDED]
        undated = 0
        if args.since is not None:
            first_day = _first_day(args.since)
            undated = sum(not record.date for record in records)
            records = [record for record in records if record.date >= first_day]
        lines = [f"{r.id:9} {r.kind:11} {r.status:10} {clip(r.title, 200)}" for r in records]
        lines = lines or ["No records."]
        if undated:
            lines.append(f"Left out, as they have no date: {undated}.")
        if problems := store.load(project).problems(*kinds):
            lines.append(f"{len(problems)} more could not be read in full: see `check`.")
        return Result("\n".join(lines), [record.as_json() for record in records])


def _singular(word: str) -> str:
    singular = word.lower().removesuffix("s")
    return singular if singular in (*KINDS, "rule", "inbox") else word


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
        footer = f"{record.path}:{record.line} \xb7 {record.status}"
        if record.successors:
            footer += f" by {', '.join(later.id for later in record.successors)}"
        elif record.expired:
            footer += f", as {record.expired}"
        return Result(f"{record.text}\n\n{footer}", {**record.as_json(), "text": record.text})
