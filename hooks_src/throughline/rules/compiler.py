"""Turning records into the rows of the rule index."""

from __future__ import annotations

import re
from collections import defaultdict

from ..base import globs
from ..base.secrets import redact
from ..base.text import clip, one_line, size
from ..base.words import EVERYDAY, distinct_terms, terms
from ..history.receipts import used_lately
from ..project.kinds import RULE_KINDS
from ..records import store
from ..shell import programs
from . import language, matching
from .index import RuleIndex

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

    from ..project.project import Project
    from ..records.record import Record

    Rows = dict[str, Any]

_LONGEST_LINE = 700
_MOST_LISTED = 60
#: So many all fit in a brief, and their use need not be looked up.
_FEW_RULES = 20

# How strongly a term points to a rule. A prompt needs a total of 1 to bring the rule up.
#: A term of a short phrase is much of its meaning; one of a sentence, or of the reason, is less.
_IN_PHRASE, _IN_SENTENCE, _IN_REASON = 1.0, 0.6, 0.25
_LONGEST_PHRASE = 3
_MOST_REASON_TERMS = 30
_EVERYDAY_FACTOR = 0.4
#: A term counts for less once more rules share it than the first figure, and for nothing past
#: the second, as it tells none of them apart.
_FEW_SHARING, _MOST_SHARING = 3, 24


def build(project: Project) -> Rows:
    """The rows that `index.RuleIndex` reads."""
    rules = {rule.digest: rule for rule in ranked(project)}
    rows = _blocking_rows(store.load(project).of(*RULE_KINDS))
    rows["standing"] = {"digests": list(rules), "blocking": rows.pop("blocking")}
    for digest, rule in rules.items():
        # Secrets are replaced in the few lines that are used, which is far quicker than in all.
        rows[f"line {digest}"] = _line_as_written(rule)
        rows.setdefault(f"id {rule.id.lower()}", []).append(digest)
    # The client loads a rulebook itself, so what came from one needs no reminder.
    rules = {digest: rule for digest, rule in rules.items() if rule.pinned or not _origin(rule)}
    rows["important"] = list(rules)[:_MOST_LISTED]
    rows["pinned"] = [digest for digest, rule in rules.items() if rule.pinned][:_MOST_LISTED]
    _add_affects(rows, rules)
    _add_terms(rows, rules)
    return rows


def index_of(project: Project, records: Iterable[Record]) -> RuleIndex:
    """An index of what just these records block, saved or not. It touches no file."""
    return RuleIndex(project, _blocking_rows(records))


def ranked(project: Project) -> list[Record]:
    """The active rules, those that matter most first.

    That is the pinned, then by what the user said, what blocks and what is used, then the newest.
    """
    rules = store.load(project).rules()
    used = used_lately(project) if len(rules) > _FEW_RULES else set()

    def rank(rule: Record) -> tuple[bool, int, bool, str, int]:
        is_users = rule.is_quoted_from_user or rule.personal
        merits = sum([rule.id in used, rule.kind == "lesson"])
        if language.blocks(rule):
            merits += 2
        if is_users:
            merits += 4
        return rule.pinned, merits, not rule.foreign, rule.date, rule.number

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
    for name in ("chosen", reason, "rejected", "affects", "instead"):
        if name in record.fields and (value := record.get(name).removesuffix(".")):
            parts.append(f"{name}: {value}")
    blocked = "".join(f" | {phrase}" for phrase in language.phrases(record))
    if record.body and (record.kind == "lesson" or (len(parts) == 1 and not blocked)):
        parts.append(record.body)
    text = one_line(" | ".join(parts))
    if size(text + blocked) > _LONGEST_LINE:
        return f"- {title} (long: `show {record.id}`)", ""
    return f"- {text}", blocked


def _origin(rule: Record) -> str:
    return rule.get("imported from")


# What rules are found by, for reminders


def _add_affects(rows: Rows, rules: dict[str, Record]) -> None:
    # Many rules have the same patterns, which then need reading and matching only once.
    by_affects: dict[str, list[str]] = {}
    for digest, rule in rules.items():
        by_affects.setdefault(rule.get("affects"), []).append(digest)
    for digests in by_affects.values():
        patterns = rules[digests[0]].globs()
        group = {"patterns": patterns, "digests": digests[:_MOST_LISTED]}
        for anchor in {globs.anchor(each) for each in patterns if not each.startswith("!")}:
            rows.setdefault(f"affects {anchor}", []).append(group)


def _add_terms(rows: Rows, rules: dict[str, Record]) -> None:
    by_term: dict[str, dict[str, float]] = defaultdict(dict)
    for digest, rule in rules.items():
        for term, weight in _term_weights(rule).items():
            by_term[term][digest] = weight
    for term, weights in by_term.items():
        central = {digest: weight for digest, weight in weights.items() if weight > _IN_REASON}
        kept = weights if len(weights) <= _MOST_SHARING else central
        if not kept or len(kept) > _MOST_SHARING:
            continue
        rarity = (_FEW_SHARING / max(_FEW_SHARING, len(central))) ** 0.5
        if term in EVERYDAY:
            rarity *= _EVERYDAY_FACTOR
        rows[f"term {term}"] = {digest: round(kept[digest] * rarity, 2) for digest in kept}


def _term_weights(rule: Record) -> dict[str, float]:
    reason = distinct_terms(clip(f"{rule.get('why')} {rule.body}", 600))
    weights = dict.fromkeys(reason[:_MOST_REASON_TERMS], _IN_REASON)
    # A rejected option is written "NAME — why not".
    rejected = [option.partition(" — ")[0].partition(" - ")[0] for option in rule.all("rejected")]
    subjects = [*rejected, *rule.all("chosen"), *rule.all("forbid command"), *rule.items("tags")]
    for phrase in (*subjects, rule.title):
        found = set(terms(phrase[:300]))
        is_short = len(found - EVERYDAY) <= _LONGEST_PHRASE
        for term in found:
            if is_short:
                weights[term] = _IN_PHRASE
            elif weights.get(term) != _IN_PHRASE:
                weights[term] = _IN_SENTENCE
    return weights


# What rules block


def _blocking_rows(records: Iterable[Record]) -> Rows:
    rows: Rows = {"blocking": [], "cues": [], "file cues": [], "guarded": [], "texts": {}}
    for number, rule in enumerate(records, 1):
        if not language.blocks(rule):
            continue
        key = rule.id or f"NEW-{number}"
        name = f"{key} ({clip(rule.title, 120)})"
        if not rule.is_rule:
            successor = f" by {rule.successors[-1].id}" if rule.successors else ""
            rows[f"ended {key}"] = f"{name} is {rule.status}{successor}"
            continue
        rows["blocking"].append(key)
        if f"reason {key}" in rows:
            # Two branches gave one id to two rules, and each must show its own reason.
            key = f"{key}#{rule.uid or rule.line}"
        rows[f"reason {key}"] = f"{name}: {_reason(rule)}"
        if instead := rule.get("instead"):
            rows[f"instead {key}"] = clip(one_line(instead), 200).rstrip(".")
        for field in language.fields_of(rule):
            if rule.all(field):
                _ADD_ROWS[field](rows, rule, field, key)
    for name in ("cues", "file cues", "guarded", "required names"):
        rows[name] = sorted(set(rows.get(name, ())))
    return rows


def _reason(rule: Record) -> str:
    why = clip(one_line(rule.get("why") or rule.body), 300).rstrip(".")
    if not why and _origin(rule):
        why = f"{clip(_origin(rule), 120)} says so"
    if not why and rule.get("quote"):
        said = clip(one_line(rule.get("quote")), 200).strip('"')
        why = f'the user said "{said}"'
    why = why or "no reason is given"
    chosen = clip(rule.get("chosen"), 150).rstrip(".")
    return f"{why}. Chosen: {chosen}." if chosen else f"{why}."


def _add_commands(rows: Rows, rule: Record, field: str, key: str) -> None:
    for words in language.commands(rule, field):
        entry = {
            "key": key,
            "words": words,
            "asks": field == "ask command",
            "unless": language.exceptions(rule),
            "spared": _advised_spellings(rule, words),
            "advised": _advised_additions(rule, words),
        }
        for name in {programs.program(each[0]) for each in matching.spellings_of_rule(words)}:
            rows["cues"] += matching.names_of(name)
            rows.setdefault(f"program {name}", []).append(entry)


def _advised_spellings(rule: Record, words: list[str]) -> list[str]:
    """`python3`, for a rule against `python` that says to use it. The way forward must be open."""
    if len(words) == 1 and matching.main_spelling(words) != words:
        # A rule against `docker-compose` covers no other name in the first place.
        return []
    in_title = re.match(r"(?i)(?:always |only )?(?:use|prefer) ([^,;]*)", rule.title)
    advice = [rule.get("instead"), rule.get("chosen"), in_title[1] if in_title else ""]
    own = programs.program(words[0])
    found = []
    for text in filter(None, advice):
        opening = re.sub(r"(?i)^(?:use|run) ", "", text).replace("`", "").split()[:3]
        for call in programs.calls(" ".join(opening).rstrip(".,"))[:1]:
            if call.name != own and matching.matches(matching.main_spelling(words[:1]), call):
                main = programs.program(matching.main_spelling(call.words)[0])
                found.append(call.name if main == own else main)
    return found


def _advised_additions(rule: Record, words: list[str]) -> list[list[str]]:
    """The folder, wrapper or options with which `Instead` says to run the very same command."""
    advice = rule.get("instead")
    if not advice:
        return []
    lines = re.findall(r"`([^`]+)`", advice) or [re.sub(r"(?i)^(?:use|run) ", "", advice)]
    found = []
    for line in lines:
        for call in programs.calls(line.rstrip(".")):
            if matching.matches(words, call):
                typed = call.source.words
                opening = typed[: len(typed) - len(call.args)]
                options = [word.partition("=")[0] for word in call.args if word.startswith("-")]
                added = [word for word in opening if word != call.name] + options
                found.append([word.removeprefix("./") for word in added if word not in words])
    return [added for added in found if added]


def _add_patterns(rows: Rows, rule: Record, field: str, key: str) -> None:
    for pattern in language.patterns(rule, field):
        needles, unless = language.needles(pattern), language.exceptions(rule)
        rows["cues"] += ["commit"] if field.endswith("message") else needles
        entry = {"key": key, "pattern": pattern, "needles": needles, "unless": unless}
        rows.setdefault(field, []).append(entry)


def _add_branches(rows: Rows, rule: Record, field: str, key: str) -> None:
    rows["cues"] += ["commit", "push", "merge", "cherry-pick", "revert", "git am"]
    patterns = [f"/{name}" for name in language.branches(rule)]
    rows.setdefault(field, []).append({"key": key, "patterns": patterns})


def _add_requirements(rows: Rows, rule: Record, field: str, key: str) -> None:
    before = language.steps(rule)
    rows["cues"] += [step for step in before if step != "done"]
    for words in language.commands(rule, field):
        command = language.spelled(words)
        innermost = next(reversed(programs.calls(command)), None)
        if not innermost or not innermost.words:
            continue
        for spelling in matching.spellings_of_rule(innermost.words):
            names = matching.names_of(programs.program(spelling[0]))
            rows.setdefault("required names", []).extend(names)
        entry = {
            "key": key,
            "command": command,
            "words": innermost.words,
            "before": before,
            "patterns": language.scope(rule),
        }
        rows.setdefault(field, []).append(entry)


def _add_companions(rows: Rows, rule: Record, field: str, key: str) -> None:
    also = language.paths(rule, field)
    if any(map(language.can_match, also)):
        entry = {"key": key, "patterns": language.scope(rule), "also": also}
        rows.setdefault(field, []).append(entry)


def _add_uses(rows: Rows, rule: Record, field: str, key: str) -> None:
    patterns = language.paths(rule, field)
    included = [each.removeprefix("~/") for each in patterns if not each.startswith("!")]
    rows["file cues"] += map(globs.needle, included)
    rows.setdefault(field, []).append({"key": key, "patterns": patterns})


def _add_paths(rows: Rows, rule: Record, field: str, key: str) -> None:
    _add_file_rule(rows, rule, key, language.paths(rule, field), text="")


def _add_texts(rows: Rows, rule: Record, field: str, key: str) -> None:
    for text in language.values(rule, field):
        _add_file_rule(rows, rule, key, language.scope(rule), text)


def _add_text_patterns(rows: Rows, rule: Record, field: str, key: str) -> None:
    for pattern in language.patterns(rule, field):
        _add_file_rule(rows, rule, key, language.scope(rule), pattern, language.needles(pattern))


def _add_file_rule(
    rows: Rows, rule: Record, key: str, patterns: list[str], text: str, needles: Iterable[str] = ()
) -> None:
    entry = {"key": key, "patterns": patterns, "text": text, "needles": [*needles]}
    entry["home"] = rule.path
    if text:
        rows["texts"][text] = entry["needles"]
    usable = [pattern for pattern in patterns if language.can_match(pattern)]
    rows["guarded"] += [globs.top(pattern) for pattern in usable]
    for anchor in {globs.anchor(pattern) for pattern in usable}:
        rows.setdefault(f"file {anchor}", []).append(entry)


#: How each of `language.FIELDS` is filed, under its rule's key.
_ADD_ROWS: dict[str, Callable[[Rows, Record, str, str], None]] = {
    "forbid command": _add_commands,
    "forbid command pattern": _add_patterns,
    "ask command": _add_commands,
    "forbid path": _add_paths,
    "forbid edit": _add_uses,
    "forbid read": _add_uses,
    "forbid text": _add_texts,
    "forbid pattern": _add_text_patterns,
    "also change": _add_companions,
    "require": _add_requirements,
    "require message": _add_patterns,
    "forbid message": _add_patterns,
    "protect branch": _add_branches,
}
