"""The lines of a rule that can match nothing, or cannot mean what they seem to."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..base.searcher import Searcher
from ..base.text import clip
from ..records.record import Record
from . import language, regexes

#: With these, `*` is an argument that people really type, and no attempt at a wildcard.
_GIVEN_A_STAR = r"(?:rm|del|shred|cat|cp|mv|chmod|chown|ls|git (?:add|rm|checkout|restore)) "
_WILDCARD = r"(?:^| )(?:[\w=-]*[:.]?\*|\.\.\.|\u2026)(?: |$)"
_PATH_REMEDY = "Give a gitignore pattern from the project's root, such as `src/**`"
#: A pattern that backtracks without end does so on a run of one of these, or of its own words.
_PROBE_UNITS, _PROBE_LENGTH = ("a", "A", "1", " ", "a ", "a.", "a/", "a,", "a-"), 50

#: What is wrong, and what to write.
_Faults = Iterator[tuple[str, str]]


class Flaw(NamedTuple):
    field: str
    problem: str
    remedy: str


def flaws(rule: Record, searcher: Searcher | None = None) -> list[Flaw]:
    """Many rules can share a `searcher`, which limits the time spent on finding slow patterns."""
    found = []
    for name in language.fields_of(rule):
        found += [Flaw(name, *fault) for fault in _faults(rule, name, searcher or Searcher())]
    for name in rule.fields:
        if name.partition(" ")[0] == "forbid" and name not in language.FIELDS and rule.get(name):
            known = ", ".join(_label(each) for each in language.FIELDS if "forbid" in each)
            found.append(Flaw(name, f"{_label(name)} is no kind of rule", f"Write one of {known}"))
    return [*found, *_qualifier_flaws(rule)]


def _faults(rule: Record, name: str, searcher: Searcher) -> _Faults:
    if not language.values(rule, name):
        yield f"its {_label(name)} is empty", "Fill it in, or remove it"
    elif name in language.COMMAND_FIELDS:
        yield from _command_faults(rule, name)
    elif name in language.PATTERN_FIELDS:
        yield from _pattern_faults(rule, name, searcher)
    elif name in language.PATH_FIELDS:
        # Only `Forbid read` can name a file in the user's home.
        home = "~/" if name == "forbid read" else ""
        named = [each for each in language.paths(rule, name) if not each.startswith("!")]
        lost = [each for each in named if not language.can_match(each.removeprefix(home))]
        for each in lost[:1] if named else [rule.get(name)]:
            yield f'"{clip(each, 60)}" can match no file in the project', _PATH_REMEDY
    elif name == "protect branch":
        remedy = "Give its name, such as `main` or `release/*`"
        for each in filter(re.compile(r"[\s~^:\\|]|\.\.|^-").search, language.branches(rule)):
            yield f'"{clip(each, 60)}" is not the name of a branch', remedy


def _command_faults(rule: Record, name: str) -> _Faults:
    other_way = (
        ". For a regular expression, use `Forbid command pattern`" if "forbid" in name else ""
    )
    for text in language.command_texts(rule, name):
        lines = [" ".join(words) for words in language.read_command(text, name)]
        if not lines:
            remedy = "Give one program and its arguments, with no pipe, list or redirection"
            yield f'"{clip(text, 60)}" is not one command', remedy + other_way
        elif any(map(_has_wildcard, lines)):
            remedy = "Leave the wildcard out: a rule already covers any further arguments"
            yield f'"{clip(text, 60)}" is read as typed', remedy + other_way


def _has_wildcard(line: str) -> bool:
    """Whether a command was written as a pattern, like `npm *` or `git push.*--force`."""
    return ".*-" in line or bool(re.search(_WILDCARD, line) and not re.match(_GIVEN_A_STAR, line))


def _pattern_faults(rule: Record, name: str, searcher: Searcher) -> _Faults:
    for pattern in language.values(rule, name):
        if fault := regexes.fault_in(pattern, "message" in name):
            remedy = "Give a Python regular expression, with `\\` before a sign that is meant as is"
            yield f'"{clip(pattern, 60)}" {fault}', remedy
        elif part := regexes.newer_syntax(pattern):
            yield f"Python 3.9 cannot read the `{part}` in its pattern", "Write it in another way"
        # Only a repeated group can backtrack without end.
        elif re.search(r"\)[*+{]", pattern) and _is_slow(pattern, searcher):
            remedy = "Do not repeat a group that can match one text in several ways, as `(a+)+` can"
            yield f'"{clip(pattern, 60)}" takes too long on some texts', remedy


def _is_slow(pattern: str, searcher: Searcher) -> bool:
    unescaped = re.sub(r"\\(\W)", r"\1", re.sub(r"\\\w", " ", pattern.partition("(")[0]))
    for opening in {"", unescaped.lstrip("^")}:
        for unit in {*_PROBE_UNITS, *re.findall(r"\w+", pattern)}:
            if searcher.seconds_left > 0:
                searcher.find(pattern, f"{opening}{unit * _PROBE_LENGTH}\0")
    return pattern in searcher.too_slow


def _qualifier_flaws(rule: Record) -> Iterator[Flaw]:
    """`Before` and `Unless` are also plain words, with which a record's prose may open a line."""
    names = [name for name in language.fields_of(rule) if rule.all(name)]
    if "require" in names and not language.moments(rule):
        remedy = "Add `Before`, with commit, push or done"
        yield Flaw("require", "its `Require` does not say before what", remedy)
    if rule.get("before").lower() in language.MOMENTS and not rule.all("require"):
        yield Flaw("before", "its `Before` requires nothing", "Add `Require`, with a command")
    is_meant = rule.get("unless")[:1] == "-" or (names and not language.is_prose(rule, "unless"))
    if rule.all("unless") and is_meant and set(names).isdisjoint(language.QUALIFIED):
        remedy = "Add `Forbid command` or `Ask command`, or remove the line"
        yield Flaw("unless", "its `Unless` has no command to qualify", remedy)
    scoped = [name for name in names if name in language.SCOPED]
    if scoped and not any(map(language.can_match, language.scope(rule))):
        yield Flaw("affects", f"its `Affects` names no file for {_label(scoped[0])}", _PATH_REMEDY)


def _label(name: str) -> str:
    return f"`{name.capitalize()}`"
