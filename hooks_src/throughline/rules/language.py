"""The fields of a rule: what each value means, however it was typed, and how to say it."""

from __future__ import annotations

import re
import shlex

from ..base import globs
from ..records.record import Record
from ..shell import programs, syntax
from . import regexes

#: What each field that blocks does. `{}` is its values, `{where}` its `Affects`.
FIELDS = {
    "forbid command": "forbids {}{unless}",
    "forbid command pattern": "forbids commands that match {}{unless}",
    "ask command": "asks the user before {}{unless}",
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
#: The moments that `Before` can name, and how each is said.
MOMENTS = {"commit": "a commit", "push": "a push", "done": "the work is called done"}

COMMAND_FIELDS = ("forbid command", "ask command", "require")
PATTERN_FIELDS = ("forbid command pattern", "forbid pattern", "require message", "forbid message")
PATH_FIELDS = ("forbid path", "forbid edit", "forbid read", "also change")
#: `Unless` qualifies these, and `Affects` limits the others.
QUALIFIED = ("forbid command", "forbid command pattern", "ask command")
SCOPED = ("forbid text", "forbid pattern", "also change", "require")

#: What people type to leave a field empty.
_FILLER = ("", "-", "none", "n/a", "N/A")
_EVERYWHERE = ("all", "all files", "all code", "everything", "everywhere", "the whole project")
PROSE_WORDS = frozenset("a an the it is are of on in to by for from when you we one two".split())
_STRAIGHT_QUOTES = str.maketrans("\u201c\u201d\u201e\u2018\u2019", '"""\'\'')
_QUOTED = r"""("[^"]*"|'[^']*'|`[^`]*`)"""
#: A remark about a command, and what parts one command from the next in a list. In `rm -rf / -v`,
#: what follows the slash is no command.
_REMARK = r" \(| [\u2014\u2013] | <!--"
_BETWEEN_COMMANDS = r",? (?:or|and|nor) |, | / (?=[^\W\d_])"


def blocks(rule: Record) -> bool:
    """Whether a record has any field that blocks."""
    return not FIELDS.keys().isdisjoint(rule.fields) and any(map(rule.all, fields_of(rule)))


def fields_of(rule: Record) -> list[str]:
    """Those of `FIELDS` that a record has."""
    return [name for name in FIELDS if name in rule.fields and not is_prose(rule, name)]


def is_prose(rule: Record, name: str) -> bool:
    """Whether a saved line only opens with a field's word, as "Require: two approvals" does."""
    may_be = name in ("unless", "also change") or (name == "require" and not moments(rule))
    text = rule.get(name).lower().removesuffix(".") if rule.id and may_be else ""
    return set("/*`.=").isdisjoint(text) and not PROSE_WORDS.isdisjoint(text.split())


def phrases(rule: Record) -> list[str]:
    """What a record denies or requires, in a phrase for each field: "forbids `npm install`"."""
    return [phrase(rule, name) for name in fields_of(rule) if shown(rule, name)]


def phrase(rule: Record, name: str) -> str:
    affected = name in SCOPED and scope(rule) != ["*"] and _listed(rule.items("affects"), "or")
    unless = _listed([" ".join(words) for words in exceptions(rule)], "or")
    return FIELDS[name].format(
        _listed(shown(rule, name), "and" if name.startswith("require") else "or"),
        where=f" in {affected}" if affected else "",
        when=f", if {affected} changed" if affected else "",
        unless=unless and f", unless it has {unless}",
        before=" or ".join(MOMENTS[moment] for moment in moments(rule)),
    )


def shown(rule: Record, name: str) -> list[str]:
    if name in COMMAND_FIELDS:
        return [spelled(words) for words in commands(rule, name)]
    if name in PATH_FIELDS:
        return rule.items(name)
    return branches(rule) if name == "protect branch" else values(rule, name)


def values(rule: Record, name: str) -> list[str]:
    return [value for value in rule.all(name) if value.strip() not in _FILLER]


def commands(rule: Record, name: str) -> list[list[str]]:
    """The words of each command that a field names."""
    return [words for text in command_texts(rule, name) for words in read_command(text, name)]


def spelled(words: list[str]) -> str:
    """A command as it would be typed."""
    return " ".join(shlex.quote(w) if re.search(r"""[\s;&|<>()'"#]""", w) else w for w in words)


def exceptions(rule: Record) -> list[list[str]]:
    """The sets of words in `Unless`. A command that has all of one set passes."""
    return [re.sub("[`'\"]", "", text).split() for text in command_texts(rule, "unless")]


def patterns(rule: Record, name: str) -> list[str]:
    """The regular expressions in a field that can be used."""
    return [each for each in values(rule, name) if not regexes.fault_in(each, "message" in name)]


def paths(rule: Record, name: str) -> list[str]:
    return [each for pattern in rule.globs(name) for each in globs.expand(pattern)]


def scope(rule: Record) -> list[str]:
    """The patterns of the files that a rule is limited to."""
    if not rule.items("affects") or rule.get("affects").lower().strip(". ") in _EVERYWHERE:
        return ["*"]
    found = paths(rule, "affects")
    return ["*", *found] if found and all(each.startswith("!") for each in found) else found


def moments(rule: Record) -> list[str]:
    """The keys of `MOMENTS` that `Before` names."""
    typed = re.sub(r"\b(?:finish|complet)", "done", rule.get("before").lower())
    return [moment for moment in MOMENTS if re.search(rf"\b{moment}", typed)]


def branches(rule: Record) -> list[str]:
    texts = command_texts(rule, "protect branch")
    names = [name.strip("`'\" ") for text in texts for name in text.split(",")]
    return [name.removeprefix("refs/heads/").removeprefix("origin/") for name in names if name]


def can_match(pattern: str) -> bool:
    """Whether a pattern can cover any file in the project."""
    return not re.match(r"[~!]|.:[/\\]|[./]*$", pattern) and ".." not in pattern.split("/")


def command_texts(rule: Record, name: str) -> list[str]:
    """Each command in a field, out of the list, the quotes and the remark that people add."""
    found = []
    for value in values(rule, name):
        value = _split_outside_quotes(_REMARK, value.translate(_STRAIGHT_QUOTES))[0]
        value = re.sub(r"([^\W\d_]|[`'\"])\.$", r"\1", value)
        for text in _split_outside_quotes(_BETWEEN_COMMANDS, value):
            found.append(text[1:-1] if re.fullmatch(_QUOTED, text) else text)
    return [text.removeprefix("$ ") for text in found if text.strip()]


def read_command(text: str, name: str) -> list[list[str]]:
    """The words of the one simple command in a text. `Require` may join several with `&&`."""
    try:
        read = syntax.read(text)
    except ValueError:
        return []
    found = [each.words for each in read]
    if name == "require":
        found = [words[programs.assignments(words) :] for words in found if words[:1] != ["cd"]]
    is_simple = not any(each.writes or each.masked for each in read)
    are_commands = all(words and re.fullmatch(r"[^-$*=][^=]*(?<!/)", words[0]) for words in found)
    return found if is_simple and are_commands and (name == "require" or len(read) == 1) else []


def _split_outside_quotes(separator: str, text: str) -> list[str]:
    masked = re.sub(_QUOTED, lambda match: "_" * len(match[0]), text)
    cuts = [0, *(at for match in re.finditer(separator, masked) for at in match.span()), len(text)]
    return [text[start:end].strip() for start, end in zip(cuts[::2], cuts[1::2])]


def _listed(texts: list[str], joint: str) -> str:
    spans = [f"`{text}`" for text in texts]
    return f" {joint} ".join(filter(None, [", ".join(spans[:-1]), *spans[-1:]]))
