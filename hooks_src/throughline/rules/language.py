"""The fields of a rule: what each value means, how to say it, and why one cannot be used."""

from __future__ import annotations

import functools
import re
import shlex
import sys
import warnings
from collections import namedtuple

from ..base import globs
from ..base.globs import Searcher
from ..base.text import clip
from ..shell import programs, syntax

if sys.version_info >= (3, 11):
    from re import _parser as regex_parser  # type: ignore[attr-defined]
else:
    import sre_parse as regex_parser

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from ..records.record import Record

#: What each field that blocks does. `{}` is its values, `{where}` its `Affects`.
FIELDS = {
    "forbid command": "forbids {}",
    "forbid command pattern": "forbids commands that match {}",
    "ask command": "asks the user before {}",
    "forbid path": "forbids changing {}",
    "forbid edit": "forbids editing {} by hand",
    "forbid read": "forbids reading {}",
    "forbid text": "forbids adding {}{where}",
    "forbid pattern": "forbids adding text that matches {}{where}",
    "also change": "requires a change to {} with any change{where}",
    "require": "requires {} to pass before {before}{when}",
    "require message": "requires commit messages to match {}",
    "forbid message": "forbids commit messages that match {}",
    "protect branch": "forbids commits on and pushes to {}",
}
#: The steps that `Before` can name, and how each is said.
STEPS = {"commit": "a commit", "push": "a push", "done": "the work is called done"}

_COMMAND_FIELDS = ("forbid command", "ask command", "require")
_PATTERN_FIELDS = ("forbid command pattern", "forbid pattern", "require message", "forbid message")
_PATH_FIELDS = ("forbid path", "forbid edit", "forbid read", "also change")
#: `Unless` qualifies these, and `Affects` limits the others.
_QUALIFIED = ("forbid command", "forbid command pattern", "ask command")
_SCOPED = ("forbid text", "forbid pattern", "also change", "require")

#: What people type to leave a field empty.
_FILLER = ("", "-", "none", "n/a", "N/A")
_EVERYWHERE = ("all", "all files", "all code", "everything", "everywhere", "the whole project")
_PROSE_WORDS = frozenset("a an the it is are of on in to by for from when you we one two".split())
_STEP_WORDS = {"commit": "commit", "push": "push", "done": "done|finish|complet"}
_STRAIGHT_QUOTES = str.maketrans("“”„‘’", '"""\'\'')
#: What parts one command from the next in a list, and a command from a remark about it.
_BETWEEN_COMMANDS = r",? (?:or|and|nor) |, | / "
_REMARK = r" \(| [—–] | <!--"
_SHELL_SIGN = r"""[\s;&|<>()'"#]"""
_QUOTED = r"""("[^"]*"|'[^']*'|`[^`]*`)"""
#: With these, `*` is an argument that people really type, and no attempt at a wildcard.
_GIVEN_A_STAR = "rm del shred cat cp mv chmod chown ls".split()
_GIT_GIVEN_A_STAR = "add rm checkout restore".split()
_PATH_REMEDY = "Give a gitignore pattern from the project's root, such as `src/**`"
#: A pattern that backtracks without end does so on a run of one of these, or of its own words.
_PROBE_UNITS = ("a", "A", "1", " ", "a ", "a.", "a/", "a,", "a-")
_PROBE_LENGTH = 50

Flaw = namedtuple("Flaw", ("field", "problem", "remedy"))  # noqa: PYI024


def blocks(rule: Record) -> bool:
    """Whether a record has any field that blocks."""
    if FIELDS.keys().isdisjoint(rule.fields):
        return False
    return any(map(rule.fields.get, fields_of(rule)))


def fields_of(rule: Record) -> list[str]:
    """Those of `FIELDS` that a record has."""
    return [name for name in FIELDS if name in rule.fields and not _is_prose(rule, name)]


def _is_prose(rule: Record, name: str) -> bool:
    """Whether a saved line only opens with a field's word, as "Require: two approvals" does."""
    if not rule.id or name not in ("require", "unless", "also change"):
        return False
    if name == "require" and steps(rule):
        return False
    text = rule.get(name).lower().removesuffix(".")
    return set("/*`.=").isdisjoint(text) and not _PROSE_WORDS.isdisjoint(text.split())


def phrases(rule: Record) -> list[str]:
    """What a record denies or requires, in a phrase for each field: "forbids `npm install`"."""
    return list(_phrases(rule).values())


def _phrases(rule: Record) -> dict[str, str]:
    if not blocks(rule):
        return {}
    names = fields_of(rule)
    is_limited = any(name in _SCOPED for name in names) and scope(rule) != ["*"]
    limits = rule.items("affects") if is_limited else []
    affected = _listed(limits, "or")
    parts = {
        "where": f" in {affected}" if limits else "",
        "when": f", if {affected} changed" if limits else "",
        "before": " or ".join(STEPS[step] for step in steps(rule)),
    }
    unless = _listed([" ".join(words) for words in exceptions(rule)], "or")
    found = {}
    for name in names:
        if shown := _shown(rule, name):
            needs_all = name in ("require", "require message")
            phrase = FIELDS[name].format(_listed(shown, "and" if needs_all else "or"), **parts)
            if unless and name in _QUALIFIED:
                phrase += f", unless it has {unless}"
            found[name] = phrase
    return found


def lost(old: Record, new: Record) -> list[str]:
    """The phrases of a rule that no longer hold in full, once it has been edited into `new`."""
    return [phrase for name, phrase in _phrases(old).items() if _is_weaker(old, new, name)]


def flaws(rule: Record, searcher: Searcher | None = None) -> list[Flaw]:
    """Each line of a rule that can match nothing, or cannot mean what it seems to.

    Many rules can share a `searcher`, which limits the time spent on finding slow patterns.
    """
    found = []
    for name in fields_of(rule):
        if not values(rule, name):
            found.append(Flaw(name, f"its {_label(name)} is empty", "Fill it in, or remove it"))
        elif name in _COMMAND_FIELDS:
            found += _command_flaws(rule, name)
        elif name in _PATTERN_FIELDS:
            found += _pattern_flaws(rule, name, searcher or Searcher())
        elif name in _PATH_FIELDS:
            found += _path_flaws(rule, name)
        elif name == "protect branch":
            found += _branch_flaws(rule)
    for name in rule.fields:
        if name.partition(" ")[0] == "forbid" and name not in FIELDS and rule.get(name):
            known = ", ".join(_label(each) for each in FIELDS if each.startswith("forbid"))
            found.append(Flaw(name, f"{_label(name)} is no kind of rule", f"Write one of {known}"))
    return [*found, *_qualifier_flaws(rule)]


# What the values mean


def values(rule: Record, name: str) -> list[str]:
    return [value for value in rule.all(name) if value.strip() not in _FILLER]


def commands(rule: Record, name: str) -> list[list[str]]:
    """The words of each command that a field names."""
    return [words for value in values(rule, name) for words in _commands_in(value, name)]


def spelled(words: list[str]) -> str:
    """A command as it would be typed."""
    return " ".join(shlex.quote(each) if re.search(_SHELL_SIGN, each) else each for each in words)


def exceptions(rule: Record) -> list[list[str]]:
    """The sets of words in `Unless`. A command that has all of one set passes."""
    unquoted = str.maketrans("", "", "`'\"")
    return [text.translate(unquoted).split() for text in _command_texts(rule, "unless")]


def patterns(rule: Record, name: str) -> list[str]:
    """The regular expressions in a field that can be used."""
    return [pattern for pattern in values(rule, name) if not _fault_in(pattern, name)]


def needles(pattern: str) -> list[str]:
    """Words in lower case, one of which is in any text that the pattern matches. "" is in all."""
    return _needles_of(regex_parser.parse(pattern))


def paths(rule: Record, name: str) -> list[str]:
    return [each for pattern in rule.globs(name) for each in globs.expand(pattern)]


def scope(rule: Record) -> list[str]:
    """The patterns of the files that a rule is limited to."""
    if not rule.items("affects") or rule.get("affects").lower().strip(". ") in _EVERYWHERE:
        return ["*"]
    found = paths(rule, "affects")
    if found and all(pattern.startswith("!") for pattern in found):
        return ["*", *found]
    return found


def steps(rule: Record) -> list[str]:
    """The keys of `STEPS` that `Before` names."""
    typed = rule.get("before").lower()
    if not typed:
        return []
    return [step for step, words in _STEP_WORDS.items() if re.search(rf"\b(?:{words})", typed)]


def branches(rule: Record) -> list[str]:
    texts = _command_texts(rule, "protect branch")
    names = [name.strip("`'\" ") for text in texts for name in text.split(",")]
    return [name.removeprefix("refs/heads/").removeprefix("origin/") for name in names if name]


def can_match(pattern: str) -> bool:
    """Whether a pattern can cover any file in the project."""
    has_drive = pattern[1:3] in (":/", ":\\")
    if has_drive or pattern.startswith(("~", "!")) or ".." in pattern.split("/"):
        return False
    return bool(pattern.strip("./"))


def _command_texts(rule: Record, name: str) -> list[str]:
    """Each command in a field, out of the list, the quotes and the remark that people add."""
    return [text for value in values(rule, name) for text in _texts_in(value)]


def _texts_in(value: str) -> list[str]:
    value = _split_outside_quotes(_REMARK, value.translate(_STRAIGHT_QUOTES))[0].strip()
    if re.search(r"[^\W\d_]\.$|[`'\"]\.$", value):
        value = value.removesuffix(".")
    found = []
    for text in _split_outside_quotes(_BETWEEN_COMMANDS, value):
        text = text.strip()
        found.append(text[1:-1] if re.fullmatch(_QUOTED, text) else text)
    return [text.removeprefix("$ ") for text in found if text.strip()]


@functools.cache
def _commands_in(value: str, name: str) -> list[list[str]]:
    return [words for text in _texts_in(value) for words in _read(text, name)]


def _split_outside_quotes(separator: str, text: str) -> list[str]:
    masked = re.sub(_QUOTED, lambda match: "_" * len(match[0]), text)
    pieces, start = [], 0
    for match in re.finditer(separator, masked):
        # In `rm -rf / --no-preserve-root`, what follows is no command.
        if match[0] != " / " or text[match.end() :][:1].isalpha():
            pieces.append(text[start : match.start()])
            start = match.end()
    return [*pieces, text[start:]]


def _read(text: str, name: str) -> list[list[str]]:
    """The words of the one simple command in a text. `Require` may join several with `&&`."""
    try:
        read = syntax.read(text)
    except ValueError:
        return []
    if name == "require":
        found = [each.words[programs.assignments(each.words) :] for each in read]
        found = [words for words in found if words[:1] != ["cd"]]
    else:
        found = [each.words for each in read] if len(read) == 1 else []
    if any(each.writes or each.masked for each in read) or not all(map(_is_command, found)):
        return []
    return found


def _is_command(words: list[str]) -> bool:
    if not words or words[0].startswith(("-", "$", "*")) or "=" in words[0]:
        return False
    return bool(programs.program(words[0]))


def _needles_of(items: Any) -> list[str]:
    """Of the parts that every match must have, the one that rules out most texts."""
    choices, literal = [[""]], ""
    for operation, argument in items:
        kind = str(operation)
        literal += chr(argument) if kind == "LITERAL" else " "
        if kind == "SUBPATTERN" or (kind in ("MAX_REPEAT", "MIN_REPEAT") and argument[0]):
            choices.append(_needles_of(argument[-1]))
        elif kind == "BRANCH":
            choices.append([word for branch in argument[1] for word in _needles_of(branch)])
    choices += [[word] for word in literal.lower().split()]
    return max(choices, key=lambda words: min(map(len, words)))


# Whether an edit has weakened them


def _is_weaker(old: Record, new: Record, name: str) -> bool:
    """Values are compared as they are written, so a rewording that blocks as much may count."""
    if name in _QUALIFIED and any(words not in exceptions(old) for words in exceptions(new)):
        return True
    if name in _SCOPED and _covers_less(scope(old), scope(new)):
        return True
    if name == "require" and not set(steps(old)).issubset(steps(new)):
        return True
    if name == "also change":
        # Any one of these meets the rule, so it is a new one that weakens it.
        return not paths(new, name) or _covers_less(paths(new, name), paths(old, name))
    if name in _PATH_FIELDS:
        return _covers_less(paths(old, name), paths(new, name))
    if name in ("forbid command", "ask command"):
        # `npm` still covers `npm install`, and to forbid is more than to ask.
        now = commands(new, name) + commands(new, "forbid command")
        return not all(any(was[: len(each)] == each for each in now) for was in commands(old, name))
    return not set(_shown(old, name)).issubset(_shown(new, name))


def _covers_less(old: list[str], new: list[str]) -> bool:
    if any(pattern.startswith("!") and pattern not in old for pattern in new):
        return True
    # Read as a path, `src/api/**` is covered by `src/**`.
    kept = [pattern for pattern in old if not pattern.startswith("!")]
    return not all(pattern in new or globs.covers(new, pattern.strip("/")) for pattern in kept)


# How they are said


def _shown(rule: Record, name: str) -> list[str]:
    if name not in rule.fields:
        return []
    if name in _COMMAND_FIELDS:
        return [spelled(words) for words in commands(rule, name)]
    if name in _PATH_FIELDS:
        return rule.items(name)
    return branches(rule) if name == "protect branch" else values(rule, name)


def _listed(texts: list[str], joint: str) -> str:
    spans = [f"`{text}`" for text in texts]
    if len(spans) < 2:
        return "".join(spans)
    return f"{', '.join(spans[:-1])} {joint} {spans[-1]}"


def _label(name: str) -> str:
    return f"`{name.capitalize()}`"


# Why one cannot be used


def _command_flaws(rule: Record, name: str) -> Iterator[Flaw]:
    for text in _command_texts(rule, name):
        found, shown = _read(text, name), f'"{clip(text, 60)}"'
        if not found:
            remedy = "Give one program and its arguments, with no pipe, list or redirection"
            if name == "forbid command":
                remedy += ", or a regular expression in `Forbid command pattern`"
            yield Flaw(name, f"{shown} is not one command", remedy)
        elif any(map(_has_wildcard, found)):
            remedy = "Leave the wildcard out: a rule already covers any further arguments"
            if name == "forbid command":
                remedy += ". For a regular expression, use `Forbid command pattern`"
            yield Flaw(name, f"{shown} is read as typed", remedy)


def _has_wildcard(words: list[str]) -> bool:
    """Whether a command was written as a pattern, like `npm *` or `git push.*--force`."""
    if any(".*-" in word for word in words):
        return True
    takes_files = words[0] == "git" and not set(words[1:2]).isdisjoint(_GIT_GIVEN_A_STAR)
    if takes_files or words[0] in _GIVEN_A_STAR:
        return False
    return any(re.fullmatch(r"[\w=-]*[:.]?\*|\.\.\.|…", word) for word in words)


def _pattern_flaws(rule: Record, name: str, searcher: Searcher) -> Iterator[Flaw]:
    for pattern in values(rule, name):
        shown = f'"{clip(pattern, 60)}"'
        if fault := _fault_in(pattern, name):
            remedy = "Give a Python regular expression, with `\\` before a sign that is meant as is"
            yield Flaw(name, f"{shown} {fault}", remedy)
        elif _is_slow(pattern, searcher):
            remedy = "Do not repeat a group that can match one text in several ways, as `(a+)+` can"
            yield Flaw(name, f"{shown} takes too long on some texts", remedy)


def _fault_in(pattern: str, name: str) -> str:
    try:
        with warnings.catch_warnings():
            # What only draws a warning, such as `[[:alpha:]]`, does not mean what it seems to.
            warnings.simplefilter("error")
            regex_parser.parse(pattern)
            compiled = re.compile(pattern)
    except (re.error, Warning, OverflowError, RecursionError) as error:
        return f"is no regular expression ({error})"
    if not name.endswith("message") and all(map(compiled.search, ("", "x"))):
        return "matches everything"
    return ""


def _is_slow(pattern: str, searcher: Searcher) -> bool:
    # Only a repeated group can backtrack without end.
    if not re.search(r"\)[*+{]", pattern):
        return False
    unescaped = re.sub(r"\\(\W)", r"\1", re.sub(r"\\\w", " ", pattern.partition("(")[0]))
    openings = {"", unescaped.lstrip("^")}
    units = {*_PROBE_UNITS, *re.findall(r"\w+", pattern)}
    for opening in openings:
        for unit in units:
            if searcher.seconds_left > 0:
                searcher.find(pattern, f"{opening}{unit * _PROBE_LENGTH}\0")
    return pattern in searcher.too_slow


def _path_flaws(rule: Record, name: str) -> Iterator[Flaw]:
    found = [each for each in paths(rule, name) if not each.startswith("!")]
    if name == "forbid read":
        # Only this field can name a file in the user's home.
        found = [each.removeprefix("~/") for each in found]
    lost = [each for each in found if not can_match(each)]
    if lost or not found:
        named = clip(lost[0] if lost else rule.get(name), 60)
        yield Flaw(name, f'"{named}" can match no file in the project', _PATH_REMEDY)


def _branch_flaws(rule: Record) -> Iterator[Flaw]:
    for name in branches(rule):
        if re.search(r"[\s~^:\\|]|\.\.|^-", name):
            remedy = "Give its name, such as `main` or `release/*`"
            yield Flaw("protect branch", f'"{clip(name, 60)}" is not the name of a branch', remedy)


def _qualifier_flaws(rule: Record) -> Iterator[Flaw]:
    """`Before` and `Unless` are also plain words, with which a record's prose may open a line."""
    if rule.all("require") and not (steps(rule) or _is_prose(rule, "require")):
        remedy = "Add `Before`, with commit, push or done"
        yield Flaw("require", "its `Require` does not say before what", remedy)
    if rule.get("before").lower() in STEPS and not rule.all("require"):
        yield Flaw("before", "its `Before` requires nothing", "Add `Require`, with a command")
    is_meant = blocks(rule) and not _is_prose(rule, "unless")
    is_meant = is_meant or rule.get("unless").startswith("-")
    if rule.all("unless") and is_meant and not any(map(rule.all, _QUALIFIED)):
        remedy = "Add `Forbid command` or `Ask command`, or remove the line"
        yield Flaw("unless", "its `Unless` has no command to qualify", remedy)
    scoped = [name for name in fields_of(rule) if name in _SCOPED and rule.all(name)]
    if scoped and not any(map(can_match, scope(rule))):
        yield Flaw("affects", f"its `Affects` names no file for {_label(scoped[0])}", _PATH_REMEDY)
