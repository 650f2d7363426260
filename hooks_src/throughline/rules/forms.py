"""Which passages of a rulebook may be rules, and the few sentences that are compiled unread.

Listing is generous, since the agent reads each listed line and skips what it must. Compiling is
strict, since one wrong block costs more than a miss: a passage must open with one of the forms
below, and nothing in it, above it or elsewhere in the file may limit it. Add no form for a
sentence that can mean two things.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass

from ..records.record import Fields
from .passages import Passage
from .rulebooks import Rulebook

#: It must fit a title.
_LONGEST_COMPILED = 300
#: The headings of the working agreement that Throughline writes.
_AGREEMENT = r".*: working agreement( > (Record in the same turn|Keep it true|Work))?"
#: Its last section, below whose lines people add their own.
_AGREEMENT_END = r".*: working agreement > Hand off and go back"

# Listing

_NEVER = r"(?:never(?: ever)?|do not(?: ever)?|don't|must not|must never)"
_PROHIBITS = (
    rf"\b(?:{_NEVER}|(?:should|may|shall) ?n[o']t|cannot|avoid\w*|forbid\w*|prohibit\w*|ban(?:ned)?"
    r"|disallow\w*|not (?:be|allowed|permitted)|instead|rather than|off.limits|read.only|don'ts"
    r"|ask (?:\w+ ){0,3}(?:first|before)|nunca|jamais|niemals)\b|(?:^|[:.;,-] )no "
    r"|[\u274c\u26d4\U0001f6ab\u2717]"
)
_IS_DUE = r"\b(?:before|after|prior to|pre-?commit)\b.{0,30}(?:commit|push|pr\b|chang|done|check)"
_OBLIGES = (
    rf"{_IS_DUE}|\b(?:always|must|only|required?|mandatory|conventional commits?)\b"
    r"|\b(?:use|prefer)\b.*\b(?:not|over)\b"
)
#: These make a rule only of a line that names something.
_ADVISES = (
    r"\b(?:use[sd]?|prefer\w*|should|not|no|keep|put|preserve|update|needs?|ensure|make sure"
    r"|before|after|when(?:ever)?|if|every|generated|deprecated|manager)\b|(?:^|[.:] )run "
)
_NAMES_SOMETHING = r"`|\w[./_]\w|\w\(|\b(?:commits?|branch|push|p?npm|yarn|bun|uv|pip|poetry)\b"
#: Only English has cues here. The agent reads any language.
_OTHER_SCRIPT = r"[^\W\x00-\x7f]"

# Compiling

_SPAN = r"`[^`]+`"
_MANAGERS = "npm npx pnpm yarn bun pip pip3 pipenv poetry conda uv".split()
_MANAGER = rf"`?\b(?:{'|'.join(_MANAGERS)})\b`?"
#: After "use", any other word in backticks may as well be code.
_PROGRAMS = (*_MANAGERS, "git", "gh", "sudo", "docker", "docker-compose", "cargo", "rm")
_COMMAND = r"(?:\./[\w./-]+|[a-z][a-z\d-]*)(?: (?!\.\.\.$)[\w.:/@=+~^-]+)*"
_BRANCH = r"(?:the )?`?(?:main|master)\b`?(?: branch)?"
_COMMIT_TO = r"(?:commit|push|commit or push)(?: directly)? (?:to|on)"
_NOT = r"(?:,? \(?(?:not|never)| instead of| rather than)(?: use)?"
_BEFORE = r"before (?:every |each |any |you )?(?P<before>commit|push)(?:s|ting|ing)?"
_CHANGES = r"(?: (?:any )?changes| code)?"
#: A name with no slash may be code, as `process.env` is. A new migration is no edit of an old one.
_PATH = r"(?![^`]*migrat)\w[\w.-]*/[\w./*-]*"
_OPENING = r"(?:(?:important|critical|note): )?(?:(?:please|you|always|only|must(?! n)) )*"
#: What may follow a form: nothing, a reason or the way forward.
_ENDING = (
    r"(?: directly)?(?P<rest>(?:[.!;:](?= |$)| ?[\u2013\u2014]| --? | \(| because |, use ).*|)"
)
#: Words by which the rest of a passage may limit its rule, or add another.
_LIMITS = (
    rf"\b(?:{_NEVER}|no|unless|except\w*|only|if|when\w*|while|until|during|without|outside|but|for"
    r"|in|on|ok|okay|fine|allowed|may|can|ask|skip|must|full|whole|entire|all|example|e\.g"
    r"|wait|told|tell|approv\w*|permission|confirm|first|exempt|specify|pass|add|single|stage)\b"
)
#: Under a heading of these words alone, a rule holds for everyone, everywhere and always.
_GENERAL_WORDS = """a absolute agent ai always and basic before best boundaries branch branches
build change check checklist code coding command commit committing common constraint contributing
control convention core critical default dependencies dev development do don't dont environment
essential etiquette for general git global golden gotcha guardrail guideline hard hygiene important
instruction key lint linting management manager mandatory must never not note of operation overview
package policy pr practice preference principle project quality quick reference reminder repo
repository required requirement rule safety setup stack standard start style tech test testing the
to tool tooling usage use validation verification version work workflow working""".split()


@dataclass(eq=False)
class Rule:
    passage: Passage
    title: str
    fields: Fields


def may_be_rule(passage: Passage) -> bool:
    is_at_end = re.fullmatch(_AGREEMENT_END, passage.heading)
    if re.fullmatch(_AGREEMENT, passage.heading) or (
        is_at_end and _has("handoff|rollback", passage.text)
    ):
        return False
    text = _plain(passage.text)
    prose = re.sub(_SPAN, "`", text)
    label = [*passage.headings.values(), *passage.leads][-1:]
    is_under_order = _has(f"{_PROHIBITS}|{_IS_DUE}", _plain("".join(label)))
    if passage.is_code:
        return is_under_order
    names_something = _has(_NAMES_SOMETHING, prose)
    if passage.is_heading:
        return names_something and _has(_PROHIBITS, prose)
    if names_something and _has(f"{_ADVISES}|{_OTHER_SCRIPT}", prose):
        return True
    return is_under_order or _has(f"{_PROHIBITS}|{_OBLIGES}", prose)


def compiled(book: Rulebook) -> dict[Passage, Rule]:
    """The rule of each passage that is plain."""
    if not book.always_holds:
        return {}
    rules = [rule for rule in map(_rule_of, book.passages) if rule and _is_general(rule.passage)]
    introducing = {lead for passage in book.passages for lead in passage.leads}
    advised = {
        " ".join(words[:count])
        for passage in book.passages
        if not _has(rf"{_PROHIBITS}|\bnot\b", _plain(passage.text))
        for words in map(str.split, re.findall(r"`([^`]{1,200})`", passage.text))
        for count in range(1, len(words) + 1)
    }
    return {
        rule.passage: rule
        for rule in rules
        # Nested items may hold exceptions, and so does a line that gives the command as right.
        if rule.passage.text not in introducing
        and advised.isdisjoint(rule.fields.get("forbid command", ()))
    }


def _rule_of(passage: Passage) -> Rule | None:
    if passage.is_code or len(passage.text) > _LONGEST_COMPILED:
        return None
    text = re.sub(r"^[^\w`]+", "", _plain(passage.text))
    for form, field, read in _FORMS:
        found = re.fullmatch(f"(?i){_OPENING}{form}{_ENDING}", text)
        if not found or _has(_LIMITS, re.sub(_SPAN, "`", found["rest"])):
            continue
        parts, values, rest = found.groupdict(), read(found["list"]), found["rest"]
        # "Never run `make test`. Run `make test ONLY=name`" forbids less than it says.
        if values and not any(f"`{value}" in rest for value in values):
            instead = re.findall(rf"(?i)(?<!\w )\b(?:use|run) {_SPAN}", rest)
            fields = {field: values, "before": parts.get("before", "").lower().split()}
            fields["instead"] = [parts["instead"]] if "instead" in parts else instead[:1]
            given = {name: values for name, values in fields.items() if values}
            return Rule(passage, text.removesuffix(rest), given)
    return None


def _is_general(passage: Passage) -> bool:
    """Whether nothing above a passage ties it to some part, person or occasion."""
    if re.fullmatch(f"{_AGREEMENT}|{_AGREEMENT_END}", passage.heading):
        return not passage.leads
    # The title is mostly the project's name.
    labels = [text for level, text in passage.headings.items() if level > 1 or _has(_LIMITS, text)]
    above = _plain(" ".join([*labels, *passage.leads])).lower()
    if _has(_PROHIBITS, above) and not _has(_NEVER, _plain(passage.text)):
        return False
    words = re.findall(r"[^\W\d_][\w']*", above)
    return all(word in _GENERAL_WORDS or word.removesuffix("s") in _GENERAL_WORDS for word in words)


def _commands(listed: str) -> list[str]:
    """The commands in a list; none unless each is one simple command."""
    found = [each.strip("`") for each in re.findall(rf"{_SPAN}|\b(?!n?or\b|and\b)\w+", listed)]
    return found if all(re.fullmatch(_COMMAND, each) for each in found) else []


def _programs(listed: str) -> list[str]:
    found = _commands(listed)
    return found if all(each.split()[0] in _PROGRAMS for each in found) else []


def _branches(listed: str) -> list[str]:
    return re.findall("main|master", listed.lower())


def _list_of(item: str, joint: str = ",? (?:or|and|nor) |, | ?/ ?") -> str:
    return rf"(?P<list>(?:{item})(?:(?:{joint})(?:{item}))*)"


#: Each form of sentence, with the field that takes its `list`, and how that is read.
_FORMS: list[tuple[str, str, Callable[[str], list[str]]]] = [
    (rf"{_NEVER} run:? {_list_of(_SPAN)}", "forbid command", _commands),
    (rf"{_NEVER} (?:use|run) {_list_of(f'{_SPAN}|{_MANAGER}|sudo')}", "forbid command", _programs),
    (rf"(?P<instead>use {_MANAGER}){_NOT} {_list_of(_MANAGER)}\)?", "forbid command", _programs),
    (rf"{_NEVER} (?P<list>force[- ]push)", "forbid command", lambda _: ["git push --force"]),
    (rf"run (?!.*watch){_list_of(_SPAN, ',? and |, ')} {_BEFORE}{_CHANGES}", "require", _commands),
    (rf"{_NEVER} {_COMMIT_TO} {_list_of(_BRANCH)}", "protect branch", _branches),
    (
        rf"{_NEVER} (?:edit|modify) `(?P<list>{_PATH})`(?: by hand| manually)?",
        "forbid edit",
        str.split,
    ),
]


def _plain(markdown: str) -> str:
    """Without emphasis, comments and the targets of links. Code spans stay as they are."""
    markup = rf"({_SPAN})|\*+|(?<!\w)_+|_+(?!\w)|\[|\](?:\([^()]*\))?| ?<!--.{{0,300}}?-->"
    return re.sub(markup, lambda found: found[1] or "", markdown).replace("\u2019", "'").strip()


def _has(pattern: str, text: str) -> bool:
    return bool(re.search(pattern, text, re.IGNORECASE))
