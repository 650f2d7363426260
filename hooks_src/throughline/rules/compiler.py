"""Turning records into the rows of the rule index, which `index.py` reads."""

from __future__ import annotations

import re
from collections import defaultdict
from typing import Any

from ..base import globs
from ..base.secrets import redact
from ..base.text import clip, one_line, size
from ..history.receipts import used_lately
from ..project.kinds import RULE_KINDS
from ..project.project import Project
from ..records import store
from ..records.record import Record
from ..shell.checks import check_of
from ..shell.options import MAIN_NAMES
from ..shell.programs import calls
from . import language, matching, regexes
from .terms import term_rows

Rows = dict[str, Any]

_LONGEST_LINE = 700
_MOST_LISTED = 60
#: So many all fit in a brief, and their use need not be looked up.
_FEW_RULES = 20
#: The subcommands of git on which a field bears.
_COMMITTING = ["commit", "push", "merge", "cherry-pick", "revert", "am"]
#: A test, a build or a linter is taken to be for code, unless its name says otherwise.
_READS_PROSE = r"\bmd|markdown|doc(?!ker)|spell|prettier|pre-commit|prek"
#: By these words, or by a wildcard, a line reaches a file without naming it.
_UNNAMING = {
    "forbid path": ("rm ", "mv ", "git clean", "trash ", "rimraf ", "rd ", "rmdir ", "move"),
    "forbid read": ("grep -", "git grep", "rg "),
}


def build(project: Project) -> Rows:
    """The rows that every tool event may need."""
    rules = {rule.digest: rule for rule in ranked(project)}
    rows = blocking_rows(store.load(project).of(*RULE_KINDS))
    rows["digests"] = list(rules)
    # Many rules have the same `Affects`, which then needs reading and matching only once.
    by_affects = defaultdict(list)
    for digest, rule in _worth_reminding(rules).items():
        by_affects[rule.get("affects")].append(digest)
    for digests in by_affects.values():
        patterns = rules[digests[0]].globs()
        for anchor in {globs.anchor(each) for each in patterns if not each.startswith("!")}:
            rows[f"affects {anchor}"].append([patterns, digests[:_MOST_LISTED]])
    return dict(rows)


def build_reminders(project: Project) -> Rows:
    """The rules' own words, which are most of the bytes and which few tool events need."""
    rules = {rule.digest: rule for rule in ranked(project)}
    listed = _worth_reminding(rules)
    rows: Rows = term_rows(listed)
    rows["important"] = list(listed)[:_MOST_LISTED]
    rows["pinned"] = [digest for digest in rows["important"] if rules[digest].pinned]
    for digest, rule in rules.items():
        # Secrets are replaced in the few lines that are used, which is far quicker than in all.
        rows[f"line {digest}"] = _line_as_written(rule)
        rows.setdefault(f"id {rule.id.lower()}", []).append(digest)
    return rows


def _worth_reminding(rules: dict[str, Record]) -> dict[str, Record]:
    """The client loads a rulebook itself, so what came from one needs no reminder."""
    return {d: rule for d, rule in rules.items() if rule.pinned or not rule.all("imported from")}


def ranked(project: Project) -> list[Record]:
    """The active rules, those that matter most first.

    That is the pinned, then by what the user said, what blocks and what is used, then the newest.
    """
    rules = store.load(project).rules()
    used = used_lately(project) if len(rules) > _FEW_RULES else set()

    def rank(rule: Record) -> tuple[bool, bool, int, bool, str, int]:
        merits = 2 * language.blocks(rule) + (rule.id in used) + (rule.kind == "lesson")
        is_users = rule.is_quoted_from_user or rule.personal
        return rule.pinned, is_users, merits, not rule.foreign, rule.date, rule.number

    return sorted(rules, key=rank, reverse=True)


def line(record: Record) -> str:
    """A rule in one line, fit to be quoted."""
    prose, blocked = _line_as_written(record)
    return redact(prose) + blocked


def _line_as_written(record: Record) -> tuple[str, str]:
    """The prose, and what the rule blocks, in which nothing may be taken for a secret.

    A rule too long to quote whole is named instead.
    """
    title = f"{record.id} {clip(record.title, 300)}"
    if record.foreign:
        return f"- {title} ({record.path})", ""
    parts = [title]
    reason = next((name for name in ("why", "context") if record.all(name)), "quote")
    for name in ("chosen", reason, "rejected", "affects", "instead", "until"):
        if name in record.fields and (value := record.get(name).removesuffix(".")):
            parts.append(f"{name}: {value}")
    blocked = "".join(f" | {phrase}" for phrase in language.phrases(record))
    if record.body and (record.kind == "lesson" or (len(parts) == 1 and not blocked)):
        parts.append(record.body)
    text = one_line(" | ".join(parts))
    if size(text + blocked) > _LONGEST_LINE:
        return f"- {title} (long: `show {record.id}`)", ""
    return f"- {text}", blocked


def blocking_rows(records: list[Record]) -> Rows:
    rows: Rows = defaultdict(list)
    for number, record in enumerate(records, 1):
        if not language.blocks(record):
            continue
        key = record.id or f"NEW-{number}"
        name = f"{key} ({clip(record.title, 120)})"
        if not record.is_rule:
            successor = f" by {record.successors[-1].id}" if record.successors else ""
            rows[f"ended {key}"] = f"{name} is {record.status}{successor}"
            continue
        rows["blocking"].append(key)
        if f"reason {key}" in rows:
            # Two branches gave one id to two rules, and each must show its own reason.
            key = f"{key}#{record.uid or record.line}"
        instead = clip(one_line(record.get("instead")), 200).rstrip(".")
        rows[f"reason {key}"] = [f"{name}: {_reason(record)}", instead]
        common: Rows = {"key": key, "home": record.path, "text": "", "literals": [], "advised": []}
        common.update(patterns=language.scope(record), unless=language.exceptions(record))
        for field in language.fields_of(record):
            for rule in _rules(record, field):
                _file(rows, {**common, "field": field, **rule})
    for name in ("cues", "file cues", "git cues", "required cues"):
        rows[name] = sorted(set(rows[name]))
    # `am` is in too many words.
    rows["cues"] += [cue if cue != "am" else "git am" for cue in rows["git cues"]]
    return rows


def _reason(rule: Record) -> str:
    why = clip(one_line(rule.get("why") or rule.body), 300).rstrip(".")
    origin = clip(rule.get("imported from"), 120)
    said = clip(one_line(rule.get("quote")), 200).strip('"')
    why = why or (origin and f"{origin} says so") or (said and f'the user said "{said}"')
    chosen = clip(rule.get("chosen"), 150).rstrip(".")
    return f"{why or 'no reason is given'}." + (f" Chosen: {chosen}." if chosen else "")


def _rules(record: Record, field: str) -> list[Rows]:
    """The attributes of each `index.Rule` that one field makes."""
    if field == "require":
        return [_step(record, line) for line in language.shown(record, field)]
    if field in language.COMMAND_FIELDS:
        named = language.commands(record, field)
        return [{"text": " ".join(w), "words": w, "advised": _advised(record, w)} for w in named]
    if field in language.PATTERN_FIELDS:
        patterns = language.patterns(record, field)
        return [{"text": each, "literals": regexes.literals(each)} for each in patterns]
    if field == "forbid text":
        return [{"text": text} for text in language.values(record, field)]
    if field == "protect branch":
        return [{"patterns": language.branches(record)}]
    paths = language.paths(record, field)
    if field == "also change":
        return [{"also": paths}] if any(map(language.can_match, paths)) else []
    return [{"patterns": paths}]


def _step(record: Record, line: str) -> Rows:
    # What must pass is the program that the command comes down to.
    call = calls(line)[-1]
    is_for_code = check_of(call) and not (record.all("affects") or re.search(_READS_PROSE, line))
    before = language.moments(record)
    return {"text": line, "words": call.words, "before": before, "is_for_code": bool(is_for_code)}


def _file(rows: Rows, rule: Rows) -> None:
    """File a rule where it is looked up, with the cues: words without which a line is not read."""
    field = rule["field"]
    names = [field]
    if field in language.COMMAND_FIELDS:
        main = matching.as_call(rule["words"]).main
        cues = [main, *(other for other, name in MAIN_NAMES.items() if name == main)]
        rows["required cues" if field == "require" else "cues"] += cues
        rows["git cues"] += rule.get("before", [])
        names = names if field == "require" else [f"program {main}"]
    elif field == "forbid command pattern":
        rows["cues"] += rule["literals"]
    elif field in ("protect branch", "require message", "forbid message"):
        rows["git cues"] += _COMMITTING if field == "protect branch" else ["commit"]
    elif field in ("forbid path", "forbid edit", "forbid read"):
        included = [each.removeprefix("~/") for each in rule["patterns"] if each[0] != "!"]
        rows["file cues"] += [*map(globs.literal, included), *_UNNAMING.get(field, ()), "*"]
    if field in ("forbid path", "forbid text", "forbid pattern"):
        anchors = {globs.anchor(each) for each in rule["patterns"] if language.can_match(each)}
        names = [f"file {anchor}" for anchor in anchors] + ["texts" if rule["text"] else field]
    if field in ("forbid path", "forbid edit", "forbid text", "forbid pattern"):
        rows["guards files"] = True
    for name in names:
        rows[name].append(rule)


def _advised(record: Record, words: list[str]) -> list[list[str]]:
    """The name, folder, launcher or options with which a record says to run the very same command.

    The way forward must be open, as `python3` is under a rule against `python` that advises it.
    """
    in_title = re.findall(r"(?i)^(?:always |only )?(?:use|prefer) ([^,;]*)", record.title)
    found = []
    for advice in [*record.all("instead"), *record.all("chosen"), *in_title]:
        lines = re.findall(r"`([^`]+)`", advice) or [re.sub(r"(?i)^(?:use|run) ", "", advice)]
        for call in (call for line in lines for call in calls(line.rstrip(".,"))):
            found.append(matching.additions(words, call))
    return [added for added in found if added]
