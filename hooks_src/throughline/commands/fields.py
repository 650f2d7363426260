"""The flags that give a record's fields, which `add` and `set` share, and the checks on them."""

from __future__ import annotations

import argparse
import re
import sys

from ..base import Refusal, UsageError
from ..base.secrets import redact, redact_field
from ..base.words import is_unspaced, words
from ..history.transcript import Transcript
from ..project.kinds import KINDS, RULE_FIELDS, RULE_KINDS
from ..project.project import Project
from ..records import store, until
from ..records.record import ID, LINKS, PERSONAL_OWNER, Fields, Record, unsaved
from ..records.status import status_word
from ..rules.flaws import flaws
from . import Result

#: In the order in which a record shows them.
FIELDS = {
    "status": "one of the kind's statuses; a decision that is `rejected` records a dead end",
    "until": "plan:NAME or a date: the rule ends with that plan, or after that day",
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
    "affects": "a gitignore pattern for the files concerned; it limits --forbid-text, "
    "--forbid-pattern, --require and --also-change, and !PATTERN takes files out; repeatable",
    "forbid command": "a program with any subcommands and options; it matches a command that has "
    "them all, in any usual spelling and with any further arguments (see `try --help`); repeatable",
    "forbid command pattern": "a Python regex that no command may match; repeatable",
    "ask command": "a command that needs the user's consent; repeatable",
    "unless": "words that together let a forbidden command pass, such as --frozen; repeatable",
    "forbid path": "a pattern for files that must not be edited; repeatable",
    "forbid edit": "a pattern for files that only a generator may change; repeatable",
    "forbid read": "a pattern for files that must not be read; repeatable",
    "forbid text": "text that must not be added; repeatable",
    "forbid pattern": "a Python regex that added text must not match; repeatable",
    "require": "a command that must have passed; give --before too; repeatable",
    "before": "commit, push or done: the step that waits for --require; repeatable",
    "also change": "a pattern for files that must change when those of --affects do; repeatable",
    "require message": "a Python regex that a commit message must match; repeatable",
    "forbid message": "a Python regex that a commit message must not match; repeatable",
    "protect branch": "a branch that takes no commit and no push; repeatable",
    "instead": "the way forward, which a denial gives",
    "quote": "the user's own words",
    "imported from": "FILE:LINE, the line of a rulebook that the rule enforces",
    "tags": "comma-separated",
    "entity": "a thing that the record is about; repeatable",
    **dict.fromkeys(LINKS, "another record's id; repeatable"),
}
#: Fields whose values are written on one line, with commas between them.
_ON_ONE_LINE = ("affects", "tags", "entity", *LINKS)
_ENDING_LINKS = ("supersedes", "restores")
_OTHER_FLAGS = ("--json", "--help", "--pin", "--no-pin", "--personal", "--body", "--name")


def add_flags(parser: argparse.ArgumentParser) -> None:
    for name, purpose in FIELDS.items():
        metavar = "ID" if name in LINKS else "TEXT"
        parser.add_argument(flag(name), dest=name, action="append", metavar=metavar, help=purpose)
    parser.add_argument("--pin", action=argparse.BooleanOptionalAction, help="always in the brief")


def flag(field: str) -> str:
    return "--" + field.replace(" ", "-")


def with_dashed_values_joined(arguments: list[str]) -> list[str]:
    """`--unless --frozen` as `--unless=--frozen`, without which argparse sees two flags."""
    takes_exact_text, ours = set(map(flag, RULE_FIELDS)), {*map(flag, FIELDS), *_OTHER_FLAGS}
    joined: list[str] = []
    for word in arguments:
        if joined and joined[-1] in takes_exact_text and word.startswith("-") and word not in ours:
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined


def read(args: argparse.Namespace, project: Project, kind: str) -> Fields:
    """The fields that the flags give, checked and in the form in which they are written."""
    # An empty value stands for no value, which is how `set` removes a field.
    fields = {name: list(filter(None, vars(args)[name])) for name in FIELDS if vars(args)[name]}
    if kind not in RULE_KINDS and fields.keys() & {*RULE_FIELDS, "until"}:
        raise UsageError("Only a decision or a lesson can forbid something, or take --until.")
    for name in [name for name in fields if fields[name]]:
        if name in _CHECKS:
            fields[name] = [_CHECKS[name](project, kind, fields[name][-1].strip())]
        elif name in _ON_ONE_LINE:
            values = _checked_links(project, name, fields) if name in LINKS else fields[name]
            fields[name] = [", ".join(values)] if values else []
    if "quote" in fields:
        fields["source"] = [_quote_source(project, quote) for quote in fields["quote"]]
    if args.pin is not None:
        fields["pin"] = ["yes"] if args.pin else []
    return fields


def _checked_status(_project: Project, kind: str, typed: str) -> str:
    status, allowed = status_word(kind, typed), KINDS[kind].statuses
    if status not in allowed or not typed:
        raise UsageError(f"A {kind}'s status is one of: {', '.join(allowed)}.")
    return status


def _checked_level(_project: Project, _kind: str, typed: str) -> str:
    if not re.fullmatch("[Ee][0-5]", typed):
        raise UsageError("An evidence level is one of E0 to E5.")
    return typed.upper()


def _checked_until(project: Project, _kind: str, typed: str) -> str:
    plan, day = until.parse(typed)
    if not (plan or day):
        raise UsageError(f"--until takes {until.USAGE}.")
    return day or f"plan:{store.load(project).get(f'plan:{plan}').id}"


_CHECKS = {"status": _checked_status, "level": _checked_level, "until": _checked_until}


def _checked_links(project: Project, field: str, fields: Fields) -> list[str]:
    targets = unsaved("", fields).links(field)
    for target in targets:
        # The other links may name any thing, such as "the release".
        must_exist = field in ("parent", *_ENDING_LINKS) or ID.fullmatch(target)
        if must_exist and not store.load(project).named(target):
            raise Refusal(f'{flag(field)}: no record is called "{target}".')
    return targets


def refuse_flaws(draft: Record, before: Record | None = None) -> None:
    """Only new flaws count, so that a typed rule with two can be mended one at a time."""
    old = flaws(before) if before else []
    for _, problem, remedy in (flaw for flaw in flaws(draft) if flaw not in old):
        raise Refusal(f"The rule cannot be used: {problem}. {remedy}.")


def require_reason_for_model(fields: Fields) -> None:
    if any(fields.get("model", ())) and not any(fields.get("why", ())):
        raise UsageError("A pinned model needs its reason: give --why too.")


def _quote_source(project: Project, quote: str) -> str:
    """Whether the user said it. Letter case, spacing and punctuation do not count."""
    if not project.keeps_transcript:
        return "unchecked (no transcript is kept)"
    if wanted := " ".join(words(redact(quote))):
        # Only whole words match, in a script that has spaces between them.
        if not any(map(is_unspaced, wanted)):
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


def warn_of_secrets(fields: Fields) -> None:
    if any(redact_field(name, text) != text for name in fields for text in fields[name]):
        print("A secret in it was replaced by [REDACTED].", file=sys.stderr)


def warn_of_quote(records: list[Record], as_json: bool) -> None:
    """The user's words are private until a record quotes them."""
    if any(record.all("quote") and not record.personal for record in records):
        remedy = "To keep the user's words out of git, use --why, or add it with --personal"
        notice = f"The quote will be committed with the record. {remedy}."
        print(notice, file=sys.stderr if as_json else sys.stdout)


def as_one_result(results: list[Result]) -> Result:
    """The JSON of one record is an object, and that of several is a list of them."""
    if len(results) == 1:
        return results[0]
    return Result("\n".join(one.text for one in results), [one.data for one in results])
