"""The verb `set`: it changes a record's fields, and never rewrites a decision's history."""

from __future__ import annotations

import argparse
import copy
import time

from ..base import Refusal, UsageError
from ..project.kinds import BLOCKING, RULE_FIELDS
from ..project.project import Project
from ..proof import evidence
from ..records import shapes, store, writer
from ..records.record import LINKS, Fields, Record, unsaved
from ..rules.examples import refuse_own_advice
from . import Result, Verb, fields

#: Fields that `set` adds to, and does not replace.
_GROWING = ("tags", "entity", *(link for link in LINKS if link != "parent"))
#: Fields that a decision keeps for good, once it is more than proposed.
_SUBSTANCE = ("why", "chosen", "rejected", "quote")


class SetVerb(Verb):
    """Change the status, tags, links or other fields of one record, or of several alike.

    An empty value removes the field. `--status retired --why TEXT` ends a rule with no successor.
    """

    example = "set REQ-002 REQ-003 --status satisfied"

    def configure(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("ids", nargs="+", metavar="ID")
        fields.add_flags(parser)

    def parse(self, parser: argparse.ArgumentParser, arguments: list[str]) -> argparse.Namespace:
        return parser.parse_intermixed_args(fields.with_dashed_values_joined(arguments))

    def run(self, args: argparse.Namespace, project: Project) -> Result:
        with writer.all_or_none(project):
            records = [_set(store.load(project).get(name), args, project) for name in args.ids]
        fields.warn_of_quote(records if args.quote else [], args.json)
        results = [Result(f"Updated {r.id} ({r.status}): {r.title}", r.as_json()) for r in records]
        return fields.as_one_result(results)


def _set(record: Record, args: argparse.Namespace, project: Project) -> Record:
    given, today = fields.read(args, project, record.kind), time.strftime("%Y-%m-%d")
    if not given:
        raise UsageError("Nothing to set. Give --status, or another field's flag.")
    if given.get("status") == ["retired"]:
        # The record's own `Why` is history; this one says why it ends.
        given["status"] = [f"retired on {today}: {' '.join(given.pop('why', ()))}".rstrip(": ")]
    _refuse_rewriting_history(record, given)
    _add_existing_values(record, args, given)
    draft, changed = copy.copy(record), unsaved(record.kind, given)
    draft.fields = {name: values for name, values in {**record.fields, **given}.items() if values}
    changed.personal = record.personal
    if given.keys() & {*RULE_FIELDS, "affects", "instead"}:
        fields.refuse_flaws(draft, before=record)
        refuse_own_advice(project, draft)
    fields.keep_personal_apart(project, changed)
    if "status" in given:
        evidence.require(project, draft)
    if "model" in given:
        fields.require_reason_for_model(draft.fields)
    # A rule that gives up a part says so, or `check` would take it for a rewritten one.
    lost = [name for name in BLOCKING if set(record.all(name)) - set(draft.all(name))]
    if lost and record.is_rule:
        given["amended"] = [*record.all("amended"), f"{today}, no longer: {', '.join(lost)}"]
    fields.warn_of_secrets(given)
    return shapes.after_set(project, writer.update(project, record, given), given)


def _refuse_rewriting_history(record: Record, given: Fields) -> None:
    if record.successors and given.get("status", ["superseded"]) != ["superseded"]:
        later = record.successors[-1].id
        raise Refusal(f"{later} supersedes {record.id}. To go back, supersede {later} in turn.")
    if record.expired and given.get("status") == ["active"] and "until" not in given:
        raise Refusal(f'{record.id} has ended, as {record.expired}. Give a new --until, or "".')
    rewritten = [name for name in _SUBSTANCE if name in given and record.all(name)]
    if rewritten and record.kind == "decision" and record.status != "proposed":
        raise Refusal(
            f"A decision is superseded, never rewritten, and {record.id} already has its "
            f"`{rewritten[0].capitalize()}`. Use `add decision \u2026 --supersedes {record.id}`."
        )


def _add_existing_values(record: Record, args: argparse.Namespace, given: Fields) -> None:
    """Put the record's own values before the new ones, unless an empty value cleared the field."""
    for name in [name for name in fields.FIELDS if given.get(name) and "" not in vars(args)[name]]:
        if name in _GROWING:
            items = record.items(name) + given[name][0].split(", ")
            given[name] = [", ".join(dict.fromkeys(items))]
        # What a rule in force forbids is never taken back by accident.
        elif name in BLOCKING and record.status != "proposed":
            given[name] = list(dict.fromkeys(record.all(name) + given[name]))
