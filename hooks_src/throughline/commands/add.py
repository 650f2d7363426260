"""The verb `add`. Its arguments are checked here, and `records/` does the writing."""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from itertools import takewhile

from ..base import Refusal, UsageError
from ..base.secrets import redact
from ..project.kinds import RULE_FIELDS, RULE_KINDS
from ..project.project import Project
from ..proof import evidence
from ..records import shapes, store, writer
from ..records.record import Record, unsaved
from ..rules import importing, language, proving
from ..rules.examples import refuse_own_advice
from ..rules.trial import Outcome
from . import Result, Verb, fields

_KINDS = "decision requirement failure lesson fact runbook plan flow change".split()
#: Between two records of one `add`. No shell gives it a meaning.
_SEPARATOR = "+"
#: The fields that decide what a rule blocks.
_OF_A_RULE = (*RULE_FIELDS, "affects", "instead", "chosen", "imported from")


class AddVerb(Verb):
    """Record something. It takes its id, date, message number and commit by itself.

    For several records at once, all or none, put a lone + before each further kind and title.
    A decision needs no --why if its --quote is found among the user's messages.

    A command rule matches the same program with the same subcommands and all of its options, in
    any order, in their usual other spellings and behind wrappers such as sudo, npx or bundle exec.
    Further arguments make no difference. Patterns are Python regular expressions, and paths are
    gitignore patterns. --affects limits a rule on text, a required step and --also-change to some
    files, and one that starts with ! leaves files out.

    With --denies and --allows, a rule that gets an example wrong is refused. An ACTION is one of:
      'npm install'         a shell line, run on the protected branch and with no step passed yet
      edit:PATH[:TEXT]      an edit, which adds TEXT
      read:PATH             a read
      done:PATH[,PATH]...   work that changed just these files, finished with no step run
    """

    example = (
        'add decision "pnpm only" --why "two lockfiles drifted" --forbid-command "npm install" '
        '+ decision "No commits on main" --quote "never commit to main" --protect-branch main'
    )

    def configure(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("kind", type=str.lower, choices=_KINDS)
        parser.add_argument("title")
        parser.add_argument("--body", default="", metavar="TEXT", help="prose, steps or items")
        parser.add_argument("--name", default="", help="the file's name, if not from the title")
        parser.add_argument(
            "--personal",
            action="store_true",
            help="keep a decision or lesson out of git; before the first kind, it covers them all",
        )
        fields.add_flags(parser)
        for flag, does in (("--denies", "deny, or ask about"), ("--allows", "let pass")):
            purpose = f"an example that the rule must {does}; repeatable"
            parser.add_argument(flag, action="append", default=[], metavar="ACTION", help=purpose)

    def parse(self, parser: argparse.ArgumentParser, arguments: list[str]) -> argparse.Namespace:
        groups = _split_at_separators(fields.with_dashed_values_joined(arguments))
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
        vetted = _vetted(args.records, project)
        with writer.all_or_none(project) if count > 1 else nullcontext():
            for number, one in enumerate(args.records, 1):
                with _naming_record(number, count):
                    records.append(_add(one, project, vetted[number - 1][0]))
        fields.warn_of_quote(records, args.json)
        outcomes = [outcome for _, outcome in vetted]
        return fields.as_one_result([_announce(project, *each) for each in zip(records, outcomes)])


def _vetted(records: list[argparse.Namespace], project: Project) -> list[tuple[Record, Outcome]]:
    """The rule in each record, judged on its examples and tried on the repository."""
    drafts, wrong = [], []
    for number, args in enumerate(records, 1):
        given = {name: list(filter(None, vars(args)[name] or ())) for name in _OF_A_RULE}
        rule = unsaved(args.kind, {name: given[name] for name in given if given[name]}, args.title)
        drafts.append(rule)
        with _naming_record(number, len(records)):
            fields.refuse_flaws(rule)
            if rule.all("imported from"):
                importing.tie(project, rule)
            mistakes = proving.mistakes(project, rule, args.denies, args.allows)
        wrong += [f'\n  Record {number}, "{rule.title}": {mistake}.' for mistake in mistakes]
    if wrong:
        raise Refusal(f"Nothing was recorded. Mend the rule or its example:{''.join(wrong)}")
    return list(zip(drafts, importing.vet(project, drafts)))


def _split_at_separators(arguments: list[str]) -> list[list[str]]:
    """The arguments of each record. A `+` that is a flag's value, or a title, separates nothing."""
    takes_a_value = {*map(fields.flag, fields.FIELDS), "--body", "--name", "--denies", "--allows"}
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


def _add(args: argparse.Namespace, project: Project, vetted: Record) -> Record:
    given = fields.read(args, project, args.kind)
    if vetted.all("imported from"):
        # A rule that is given as ended stays so.
        is_ended = given.get("status", ["active"]) != ["active"]
        given |= {n: vetted.all(n) for n in vetted.fields if n != "status" or not is_ended}
    if empty := [name for name in RULE_FIELDS if given.get(name) == []]:
        raise Refusal(f"The rule cannot be used: its `{empty[0].capitalize()}` is empty.")
    given = {name: values for name, values in given.items() if values}
    draft = unsaved(args.kind, given, args.title)
    draft.body, draft.personal = args.body, args.personal
    fields.refuse_flaws(draft)
    refuse_own_advice(project, draft)
    if missing := draft.missing_field:
        unverified = " Its --quote is not in the user's messages." if draft.all("quote") else ""
        raise UsageError(f"A {args.kind} needs --{missing}.{unverified}")
    if args.personal and args.kind not in RULE_KINDS:
        raise UsageError("Only a decision or a lesson can be personal. Record it as a lesson.")
    fields.require_reason_for_model(given)
    fields.keep_personal_apart(project, draft)
    evidence.require(project, draft)
    fields.warn_of_secrets({**given, "text": [args.title, args.body]})
    if args.personal:
        return writer.add(project, args.kind, args.title, given, args.body, personal=True)
    return shapes.add(project, args.kind, args.title, given, args.body, redact(args.name))


def _announce(project: Project, record: Record, outcome: Outcome) -> Result:
    if record.all("until"):
        record = store.load(project).get(record.uid)
    lines, data = [f"Recorded {record.id} in {record.path}: {record.title}"], record.as_json()
    lines += [f"Source: {source}" for source in record.all("source")]
    if record.expired:
        lines.append(f"It has ended already, as {record.expired}.")
    elif language.blocks(record):
        lines += outcome.lines(record.id)
        data |= {"reach": outcome.data, "doubts": outcome.doubts}
    return Result("\n".join(lines), data)
