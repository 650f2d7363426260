"""The options that decisions have ruled out, as the rows of the table that `settled.py` reads."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, TypedDict

from ..base.secrets import redact
from ..base.text import clip, one_line
from ..base.words import EVERYDAY, likeness, split, terms
from ..project.project import Project
from ..records import store
from ..records.markdown import sections
from ..records.record import Record
from . import tuning
from .vocabulary import LIGHT

#: An option is written "NAME - why not", or with its reason after one of these.
_DASH = r"\s[-\u2013]+\s|\u2014"
_BEFORE_REASON = r"[:;]\s|\s\(|,?\s(?:because|since|as it|which|too)\s"
#: What a title or a choice speaks against: "Postgres, not MongoDB", "Move from MongoDB to ...".
_AGAINST = (
    r"(?i)\b(?:not?|never|don.t|avoid|instead of|over|drop|replace|off)\b.*?(?=\bwith\b|[,;]|$)"
    r"|\bfrom\b.*?\bto\b"
)
#: Of the options that have one term, so many of the newest can be found by it.
_MOST_FOR_A_TERM = 12
_LONGEST_NAME, _LONGEST_REASON = 90, 170


class Option(TypedDict):
    #: The record that rules it out, and the line that says so.
    id: str
    line: str
    #: What each of its terms weighs, and the other terms of its record's title.
    terms: dict[str, float]
    subject: list[str]
    #: The terms that alone are a sign of it. There are none if it is in use for something else.
    name: list[str]


def rows(project: Project) -> dict[str, Any]:
    decisions = store.load(project).of("decision")
    in_use = {term for record in decisions if record.is_rule for term in _chosen(record)}
    found: dict[str, Any] = {}
    filed: dict[str, list[int]] = {}
    for record in reversed(decisions):
        standing = _standing_for(record)
        # The words of what holds now do not tell the option from it.
        shared = {t for each in (standing or [record]) if each.is_rule for t in _chosen(each)}
        for name, verdict, reason, source in _ruled_out(record, standing):
            for named in map(_whole_terms, re.split(r" / | or ", name.partition(" (")[0])):
                telling = named - EVERYDAY - LIGHT
                for term in (telling or named) - shared:
                    filed.setdefault(f"term {term}", []).append(len(found))
                found[f"option {len(found)}"] = Option(
                    id=source.id,
                    line=_line(record, name, verdict, reason),
                    terms={term: _weight(term, term in telling) for term in named},
                    subject=sorted(_whole_terms(record.title) - named - EVERYDAY - LIGHT),
                    name=sorted(named - shared) if telling - in_use else [],
                )
    found |= {key: numbers[:_MOST_FOR_A_TERM] for key, numbers in filed.items()}
    return {**found, "any": bool(filed)}


def _weight(term: str, is_telling: bool) -> float:
    """A long word is a rare one, and says more."""
    if not is_telling:
        return tuning.EVERYDAY_IN_OPTION
    return tuning.WEIGHT_OF_OPTION if len(term) >= tuning.LONG_TERM else 1


def _whole_terms(text: str) -> set[str]:
    """One for each word, so that "MongoDB" weighs no more than "mongodb"."""
    return {found[-1] for word in split(text) if (found := terms(word))}


def _ruled_out(record: Record, standing: list[Record]) -> Iterator[tuple[str, str, str, Record]]:
    """Each option: its name, what became of it, why, and the record that says so."""
    why = record.get("why") or record.get("chosen")
    names = [] if record.foreign else record.all("chosen")[:1]
    if record.written_status == "rejected" and not standing:
        for name in (*names, record.title):
            yield name, "was rejected, or tried and given up", why, record
        return
    if not (record.is_rule or record.status == "superseded"):
        return
    for option in record.all("rejected") or _considered(record):
        separator = _DASH if re.search(_DASH, option) else _BEFORE_REASON
        name, *reason = re.split(separator, option, maxsplit=1)
        # A rollback's note gives the reason once, for all that it undid.
        own = "" if record.get("rollback") else "".join(reason)
        yield name, "was rejected", own or why, record
    if standing and not re.match(_AGAINST, record.title):
        later = standing[-1]
        verdict = f"was chosen, and replaced by {later.id} ({_quoted(later.title, _LONGEST_NAME)})"
        name = "".join(names) or record.title
        yield _in_favour(name), verdict, later.get("why") or later.get("chosen"), later


def _considered(record: Record) -> list[str]:
    """The options that an ADR in MADR's form lists, but for the one that it chose."""
    section = sections(record.body).get("considered options", "")
    listed = re.findall(r"(?m)^(?:[-*+]|\d+\.) (.+)", section)
    chosen = _chosen(record)
    return sorted(listed, key=lambda option: likeness(_whole_terms(option), chosen))[:-1]


def _standing_for(record: Record) -> list[Record]:
    """The records that now stand in its place."""
    chain = [record]
    # The chain grows as it is walked.
    for old in chain:
        chain += [later for later in old.successors if later not in chain]
    return [later for later in chain[1:] if not later.successors]


def _chosen(record: Record) -> set[str]:
    """The terms of what a decision is for. A rollback's note is for nothing."""
    choice = re.split(r"\bbecause\b", record.get("chosen"))[0][:_LONGEST_NAME]
    text = f"{record.title}, {choice}" if record.foreign else choice or record.title
    return set() if record.get("rollback") else _whole_terms(_in_favour(text))


def _in_favour(text: str) -> str:
    return re.sub(_AGAINST, " ", text[:_LONGEST_REASON])


def _line(record: Record, name: str, verdict: str, reason: str) -> str:
    about = "" if name == record.title else f" ({_quoted(record.title, _LONGEST_NAME)})"
    because = f": {_quoted(reason, _LONGEST_REASON)}" if reason else ""
    return f"{record.id}{about}: {_quoted(name, _LONGEST_NAME)} {verdict}{because}"


def _quoted(text: str, limit: int) -> str:
    return '"' + clip(one_line(redact(text)).replace('"', "'"), limit) + '"'
