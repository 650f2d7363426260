"""Turning records into the rows of the rule index, and saying why a rule cannot be used."""

from __future__ import annotations

from collections import defaultdict, namedtuple

from ..base import globs
from ..base.secrets import redact
from ..base.text import clip, one_line, size
from ..base.words import EVERYDAY, distinct_terms, terms
from ..memory.kinds import RULE_KINDS
from ..shell import programs, syntax

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    from ..memory.project import Project
    from ..memory.record import Record

    Rows = dict[str, Any]


#: What people type to leave a field empty.
_FILLER = ("", "-", "none", "n/a", "N/A")
_EVERYWHERE = ("all", "all files", "all code", "everything", "everywhere", "the whole project")
#: With these, `*` is an argument that people really type, and no attempt at a wildcard.
_GIVEN_A_STAR = ("rm", "del", "shred", "cat")
_PATTERN_REMEDY = "Give a gitignore pattern from the project's root, such as `src/**`"

_LONGEST_LINE = 700
_MOST_LISTED = 60

# How strongly a term points to a rule. A prompt needs a total of 1 to bring the rule up.
#: A term of a short phrase is much of its meaning; one of a sentence, or of the reason, is less.
_IN_PHRASE, _IN_SENTENCE, _IN_REASON = 1.0, 0.6, 0.25
_LONGEST_PHRASE = 3
_MOST_REASON_TERMS = 30
_EVERYDAY_FACTOR = 0.4
#: A term counts for less once more rules share it than the first figure, and for nothing past
#: the second, as it tells none of them apart.
_FEW_SHARING, _MOST_SHARING = 3, 24

Flaw = namedtuple("Flaw", ("field", "problem", "remedy"))  # noqa: PYI024


class Field:
    """A field that makes a rule block. `FIELDS`, at the end of this file, lists them."""

    def __init__(
        self,
        name: str,
        add_rows: Callable[[Rows, Record, str], None],
        find_flaws: Callable[[Record], Iterator[Flaw]],
    ) -> None:
        self.name = name
        #: Files the field in the index, under the rule's key.
        self.add_rows = add_rows
        #: Says which of its values can match nothing.
        self.find_flaws = find_flaws


def build(project: Project) -> Rows:
    """The rows that `index.RuleIndex` reads."""
    rules = {rule.digest: rule for rule in ranked(project)}
    rows: Rows = {"programs": [], "texts": [], "guarded": []}
    blocking = _add_blocking(rows, project)
    rows["standing"] = {"digests": list(rules), "blocking": blocking}
    rows["important"] = list(rules)[:_MOST_LISTED]
    rows["pinned"] = [digest for digest, rule in rules.items() if rule.pinned][:_MOST_LISTED]
    for digest, rule in rules.items():
        # Secrets are replaced in the few lines that are used, which is far quicker than in all.
        rows[f"line {digest}"] = _line_as_written(rule)
        rows.setdefault(f"id {rule.id.lower()}", []).append(digest)
    _add_affects(rows, rules)
    _add_terms(rows, rules)
    return rows


def blocks(rule: Record) -> bool:
    """Whether a record has any field that blocks."""
    return any(map(rule.fields.get, FIELDS))


def ranked(project: Project) -> list[Record]:
    """The active rules, those that matter most first: pinned, then blocking, then the newest."""

    def rank(rule: Record) -> tuple[bool, bool, bool, str, int]:
        return rule.pinned, blocks(rule), not rule.foreign, rule.date, rule.number

    return sorted(project.records.rules(), key=rank, reverse=True)


def line(record: Record) -> str:
    """A rule in one line, fit to be quoted."""
    return redact(_line_as_written(record))


def _line_as_written(record: Record) -> str:
    """One too long to quote whole is named instead."""
    title = f"{record.id} {clip(record.title, 300)}"
    if record.foreign:
        return f"- {title} ({record.path})"
    parts = [title]
    reason = "why" if record.all("why") else "context"
    for name in ("chosen", reason, "rejected", "affects", *FIELDS):
        if name in record.fields and (value := record.get(name).removesuffix(".")):
            parts.append(f"{name}: {value}")
    if record.body and (record.kind == "lesson" or len(parts) == 1):
        parts.append(record.body)
    text = one_line(" | ".join(parts))
    if size(text) > _LONGEST_LINE:
        return f"- {title} (long: `show {record.id}`)"
    return f"- {text}"


def flaws(rule: Record) -> list[Flaw]:
    """Each `Forbid` line that can match nothing."""
    found = []
    for name in FIELDS:
        if name in rule.fields and "".join(rule.all(name)).strip() in _FILLER:
            problem = f"its `{name.capitalize()}` is empty"
            found.append(Flaw(name, problem, "Fill it in, or remove the line"))
    for name in rule.fields:
        if name.partition(" ")[0] == "forbid" and name not in FIELDS and rule.get(name):
            *others, last = (f"`{known.capitalize()}`" for known in FIELDS)
            problem = f"`{name.capitalize()}` is no kind of rule"
            found.append(Flaw(name, problem, f"Write {', '.join(others)} or {last}"))
    for field in FIELDS.values():
        if rule.all(field.name):
            found += field.find_flaws(rule)
    return found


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
    phrases = [*rejected, *rule.all("chosen"), *rule.all("forbid command"), *rule.items("tags")]
    for phrase in (*phrases, rule.title):
        found = set(terms(phrase[:300]))
        is_short = len(found - EVERYDAY) <= _LONGEST_PHRASE
        for term in found:
            if is_short:
                weights[term] = _IN_PHRASE
            elif weights.get(term) != _IN_PHRASE:
                weights[term] = _IN_SENTENCE
    return weights


# What rules forbid


def _add_blocking(rows: Rows, project: Project) -> list[str]:
    """Add the rows of the rules that block, and return their ids."""
    ids = []
    for rule in filter(blocks, project.records.of(*RULE_KINDS)):
        name = f"{rule.id} ({clip(rule.title, 120)})"
        if not rule.is_rule:
            successor = f" by {rule.successors[-1].id}" if rule.successors else ""
            rows[f"ended {rule.id}"] = f"{name} is {rule.status}{successor}"
            continue
        ids.append(rule.id)
        key = rule.id
        if f"reason {key}" in rows:
            # Two branches gave one id to two rules, and each must show its own reason.
            key = f"{rule.id}#{rule.uid or rule.line}"
        rows[f"reason {key}"] = f"{name}: {_reason(rule)}"
        for field in FIELDS.values():
            if rule.all(field.name):
                field.add_rows(rows, rule, key)
    for name in ("programs", "texts", "guarded"):
        rows[name] = sorted(set(rows[name]))
    return ids


def _reason(rule: Record) -> str:
    why = clip(one_line(rule.get("why") or rule.body), 300).rstrip(".") or "no reason is given"
    chosen = clip(rule.get("chosen"), 150).rstrip(".")
    return f"{why}. Chosen: {chosen}." if chosen else f"{why}."


def _add_commands(rows: Rows, rule: Record, key: str) -> None:
    for text in _commands(rule):
        if words := _command_words(text):
            name = programs.program(words[0])
            rows["programs"].append(name)
            rows.setdefault(f"program {name}", []).append({"key": key, "words": words})


def _command_flaws(rule: Record) -> Iterator[Flaw]:
    for text in _commands(rule):
        words = _command_words(text)
        if not words:
            remedy = "Give one program and its arguments, with no pipe, list or redirection"
            yield Flaw("forbid command", f'"{clip(text, 60)}" is not one command', remedy)
        elif _has_wildcard(words):
            remedy = "Leave the wildcard out: a rule already covers any further arguments"
            yield Flaw("forbid command", f'"{clip(text, 60)}" is read as typed', remedy)


def _commands(rule: Record) -> list[str]:
    values = rule.all("forbid command")
    return [part for value in values for part in value.split(", ") if part.strip()]


def _command_words(text: str) -> list[str]:
    """The words of the one simple command that a rule names; none if it is anything else."""
    # People add a remark after the command, or a full stop.
    for opening in (" (", " — ", " – "):
        text = text.partition(opening)[0]
    text = text.strip()
    if text[-2:-1].isalpha() or text.endswith("`."):
        text = text.removesuffix(".")
    if text.startswith("`") and text.endswith("`"):
        text = text[1:-1]
    try:
        commands = syntax.read(text.removeprefix("$ "))
    except ValueError:
        return []
    if len(commands) != 1 or commands[0].writes:
        return []
    words = commands[0].words
    if len(words) == 1:
        # The whole command may have been put in quotes.
        words = words[0].split()
    if not words or words[0].startswith(("-", "$", "*")) or "=" in words[0]:
        return []
    return words if programs.program(words[0]) else []


def _has_wildcard(words: list[str]) -> bool:
    """Whether a command was written as a pattern, like `npm *` or `git push.*--force`."""
    if words[1:] == ["*"] and words[0] not in _GIVEN_A_STAR:
        return True
    return any(".*-" in word for word in words)


def _add_paths(rows: Rows, rule: Record, key: str) -> None:
    _add_file_rule(rows, rule, key, rule.globs("forbid path"), text="")


def _path_flaws(rule: Record) -> Iterator[Flaw]:
    patterns = rule.globs("forbid path")
    lost = [each for each in patterns if not each.startswith("!") and not _can_match(each)]
    if lost or (rule.items("forbid path") and not any(map(_can_match, patterns))):
        named = clip(lost[0] if lost else rule.get("forbid path"), 60)
        yield Flaw("forbid path", f'"{named}" can match no file in the project', _PATTERN_REMEDY)


def _add_texts(rows: Rows, rule: Record, key: str) -> None:
    for text in rule.all("forbid text"):
        if text not in _FILLER:
            rows["texts"].append(text)
            _add_file_rule(rows, rule, key, _scope(rule), text)


def _text_flaws(rule: Record) -> Iterator[Flaw]:
    if not any(map(_can_match, _scope(rule))):
        yield Flaw("affects", "its `Affects` names no file for `Forbid text`", _PATTERN_REMEDY)


def _scope(rule: Record) -> list[str]:
    """The patterns of the files in which a rule's text is forbidden."""
    if not rule.items("affects") or rule.get("affects").lower().strip(". ") in _EVERYWHERE:
        return ["*"]
    patterns = rule.globs()
    if patterns and all(pattern.startswith("!") for pattern in patterns):
        return ["*", *patterns]
    return patterns


def _add_file_rule(rows: Rows, rule: Record, key: str, patterns: list[str], text: str) -> None:
    file_rule = {"key": key, "patterns": patterns, "text": text, "home": rule.path}
    usable = [pattern for pattern in patterns if _can_match(pattern)]
    rows["guarded"] += [globs.top(pattern) for pattern in usable]
    for anchor in {globs.anchor(pattern) for pattern in usable}:
        rows.setdefault(f"file {anchor}", []).append(file_rule)


def _can_match(pattern: str) -> bool:
    """Whether a pattern can cover any file in the project."""
    has_drive = pattern[1:3] in (":/", ":\\")
    if has_drive or pattern.startswith(("~", "!")) or ".." in pattern.split("/"):
        return False
    return bool(pattern.strip("./"))


FIELDS = {
    field.name: field
    for field in (
        Field("forbid command", _add_commands, _command_flaws),
        Field("forbid path", _add_paths, _path_flaws),
        Field("forbid text", _add_texts, _text_flaws),
    )
}
