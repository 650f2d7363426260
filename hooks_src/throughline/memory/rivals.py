"""Rules in force that say different things of one subject, and so may contradict each other.

Each short statement is read as a subject and a value: "The timeout is 30 seconds", "Use Redis for
sessions", "Never commit lockfiles". Only the wording is compared, so a pair is a warning at most.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..base.text import clip
from ..base.words import terms
from .record import ANY_ID, LINKS, Finding, Record, canonical_id

Terms = frozenset[str]

#: A longer title or `Chosen` is prose, which has no one subject.
_LONGEST_STATEMENT = 200
_MOST_TERMS_IN_VALUE = 3
_MOST_COMPARED = 20
#: Words that say only that something was chosen.
_LIGHT = frozenset(
    terms(
        "adopt choose prefer pick switch move migrate standardise standardize set make keep store "
        "live run stay become default change increase raise lower reduce allow enable require"
    )
)
_NUMBER_WORDS = "zero one two three four five six seven eight nine ten".split()
_NUMBER = rf"(?<![\w.-])(?:v?(\d[\d,_]*(?:\.\d+)*)|({'|'.join(_NUMBER_WORDS)})\b)"
_UNIT = (
    r"(ms|milliseconds?|s|sec(?:ond)?s?|m|min(?:ute)?s?|h|hours?|hrs?|d|days?|weeks?|months?"
    r"|years?|[kmgt]i?b|bytes?|%|percent|px|times|char(?:acter)?s?|columns?)"
)
_QUANTITY = re.compile(rf"{_NUMBER}(?:[ -]?{_UNIT})?(?!\w)")
_SECONDS = {"ms": 0.001, "mil": 0.001, "s": 1, "sec": 1, "min": 60, "h": 3600, "hou": 3600}
#: A number behind one of these names a thing, and is no value.
_NUMBERED_THING = re.compile(r"(?:\b(?:phase|step|stage|part|tier|rule|decision|issue|adr) |#)\d")
_NEGATION = re.compile(
    r"\b(?:never|not|no|\w+n['’]t|cannot|avoid|stop|drop|remove|disabled?|disallow(?:ed)?"
    r"|ban(?:ned)?|forbid(?:den)?)\b"
)
#: What is added in one place can be added in another too.
_ADDING = ("add ", "support ", "offer ", "expose ", "also ")
_PASSED_OVER = re.compile(r"(?: instead of| rather than|[,;] (?:not|never)) (.+?)(?= for |$)")
_CHOOSING = r"(?:use|adopt|choose|prefer|pick|(?:switch|move|migrate) to|standardi[sz]e on)"
#: The ways of saying which value a subject has. The first that fits counts.
_FRAMES = [
    re.compile(frame)
    for frame in (
        rf"(?:.*\b)?{_CHOOSING} (?P<value>.+?) (?:for|as|to) (?P<subject>.+)",
        r"(?P<subject>.+?)(?::| =| uses?) (?P<value>.+)",
        r"(?P<subject>.+) (?P<link>in|on|to|with|via|as|by) (?P<value>.+)",
        r"(?P<subject>.+?) (?P<link>is|are|be) (?P<value>.+)(?<!ed)",
        r"(?P<value>\S+) for (?P<subject>.+)",
    )
]
#: What follows an option in `Rejected` is the reason.
_REASON = re.compile(r" [-—–] |[:;,(]| because | as | since ")


class _Claim(NamedTuple):
    """`form` is what kind of value it gives. Only claims of one form can be at odds."""

    form: str
    subject: Terms
    value: Terms
    #: The word between the two, as "in" or "with".
    link: str = ""


def pairs(rules: list[Record]) -> list[tuple[Record, Record]]:
    """Each rule that seems to contradict an earlier one, with the latest such, until linked.

    Claims are looked up by their subject, so the time grows in line with the number of rules.
    """
    by_subject: dict[tuple[str, Terms], list[tuple[Record, _Claim]]] = {}
    found = []
    for rule in rules:
        claims = list(_claims(rule))
        rivals = (
            other
            for claim in claims
            for key in _keys_sought(claim)
            for other, theirs in reversed(by_subject.get(key, [])[-_MOST_COMPARED:])
            if _are_at_odds(claim, theirs) and not _are_apart(rule, other)
        )
        if rival := next(rivals, None):
            found.append((rule, rival))
        for claim in claims:
            for key in _keys_filed(claim):
                by_subject.setdefault(key, []).append((rule, claim))
    return found


def warnings(rules: list[Record]) -> list[Finding]:
    found = []
    for later, earlier in pairs(rules):
        # The link goes into a record that can take it: a personal one, else one written here.
        one, other = sorted(
            (later, earlier), key=lambda rule: (not rule.personal, rule.foreign or bool(rule.pack))
        )
        problem = f'"{clip(one.title, 80)}" may contradict {other.id} "{clip(other.title, 80)}"'
        found.append(one.finding(problem, remedy(one, other)))
    return found


def remedy(one: Record, other: Record) -> str:
    if one.id == other.id and one.number:
        return "Give them two ids with `check --fix`, then supersede one or link them"
    if one.foreign or one.pack:
        return "Supersede one or, if both hold, name one in the other's text"
    if one.personal != other.personal:
        mine, shared = (one, other) if one.personal else (other, one)
        return f"Retire {mine.id} or, if both hold, `set {mine.id} --relates-to {shared.id}`"
    return (
        f"If it replaces that, `set {one.id} --supersedes {other.id}`; "
        f"if both hold, `set {one.id} --relates-to {other.id}`"
    )


def _claims(rule: Record) -> Iterator[_Claim]:
    title = rule.title.lower().rstrip(".")
    chosen = rule.get("chosen").lower().rstrip(".")
    if len(title) > _LONGEST_STATEMENT:
        return
    yield from _claims_in(title)
    if 0 < len(chosen) <= _LONGEST_STATEMENT:
        # "Database", with `Chosen: Postgres`, says "Database: Postgres".
        if option := _terms(_REASON.split(chosen)[0]) - _terms(title):
            yield _Claim("chosen", _terms(title), option)
        yield from (claim for claim in _claims_in(chosen) if claim.form == "quantity")
    for rejected in rule.all("rejected"):
        yield _stance(_REASON.split(rejected.lower())[0], is_against=True)


def _claims_in(statement: str) -> Iterator[_Claim]:
    if passed_over := _PASSED_OVER.search(statement):
        before, after = statement[: passed_over.start()], statement[passed_over.end() :]
        yield _stance(passed_over[1] + after, is_against=True)
        statement = before + after
    is_against = bool(_NEGATION.search(statement))
    statement = _NEGATION.sub("", statement)
    yield _stance(statement, is_against)
    if statement.startswith(_ADDING) or _NUMBERED_THING.search(statement):
        return
    if quantities := frozenset(map(_amount, _QUANTITY.findall(statement))):
        yield _Claim("quantity", _terms(_QUANTITY.sub(" ", statement)), quantities)
    elif not is_against:
        frame = next(filter(None, (frame.fullmatch(statement) for frame in _FRAMES)), None)
        if frame and 0 < len(value := _terms(frame["value"])) <= _MOST_TERMS_IN_VALUE:
            yield _Claim(
                "choice", _terms(frame["subject"]), value, frame.groupdict().get("link", "")
            )


def _stance(statement: str, is_against: bool) -> _Claim:
    return _Claim("stance", _terms(statement), frozenset(["against" if is_against else "for"]))


def _terms(text: str) -> Terms:
    return frozenset(terms(text)) - _LIGHT


def _amount(quantity: tuple[str, str, str]) -> str:
    """Equal for two spellings of one amount, such as "60s" and "one minute"."""
    digits, word, unit = quantity
    number = re.sub("[,_]", "", digits) or str(_NUMBER_WORDS.index(word))
    if unit[:3] in _SECONDS and number.count(".") < 2:
        return f"{float(number) * _SECONDS[unit[:3]]:g}"
    return number + unit[:1]


def _shortened(claim: _Claim) -> list[Terms]:
    """The subject without one of its words, as "HTTP client timeout" is "HTTP timeout" too."""
    if claim.form != "quantity" or len(claim.subject) < 3:
        return []
    return [claim.subject - {term} for term in sorted(claim.subject)]


def _keys_filed(claim: _Claim) -> list[tuple[str, Terms]]:
    return [(claim.form, claim.subject), *(("longer", subject) for subject in _shortened(claim))]


def _keys_sought(claim: _Claim) -> list[tuple[str, Terms]]:
    if not claim.subject:
        return []
    keys = [(claim.form, subject) for subject in (claim.subject, *_shortened(claim))]
    return [*keys, ("longer", claim.subject)] if claim.form == "quantity" else keys


def _are_at_odds(one: _Claim, other: _Claim) -> bool:
    # "Deploy on Fridays" and "Deploy with Ansible" answer different questions.
    if one.link and other.link and one.link != other.link:
        return False
    # A value that only adds to the other says it more exactly.
    return not (one.value <= other.value or other.value <= one.value)


def _are_apart(one: Record, other: Record) -> bool:
    """They are if one names the other, if they govern different files, or are of one pack."""
    if _names(one, other) or _names(other, one) or (one.pack and one.pack == other.pack):
        return True
    ours, theirs = _folders(one), _folders(other)
    overlaps = any(a.startswith(b) or b.startswith(a) for a in ours for b in theirs)
    return bool(ours and theirs) and not overlaps


def _names(source: Record, target: Record) -> bool:
    # A record that was renumbered after a merge once had the id of its rival.
    own_ids = {source.id, *source.links("formerly")}
    names = {canonical_id(match[0]) for match in re.finditer(ANY_ID, source.text)} - own_ids
    names.update(name for field in LINKS for name in source.links(field))
    is_linked_adr = target.foreign and target.path.rpartition("/")[2] in source.text
    return is_linked_adr or target.uid in source.refs or target.id in names


def _folders(rule: Record) -> list[str]:
    """Each pattern of `Affects` up to its first wildcard or, if it starts with one, all of it."""
    patterns = [pattern.removeprefix("**/").lstrip("/") for pattern in rule.globs()]
    return [pattern.partition("*")[0] or pattern for pattern in patterns]
