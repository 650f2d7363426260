"""Which options a prompt proposes that a record has ruled out. It reads only a derived table."""

from __future__ import annotations

from ..base.words import split, terms
from ..project import derived
from ..project.project import Project
from ..project.table import Derived
from . import gate, tuning

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .options import Option

#: The rest of a clause is what the user does not want, unless they ask "why not".
_REMOVING = {"remove", "drop", "delete", "replace", "uninstall", "rid"}
_AGAINST = _REMOVING | {"not", "no", "never", "dont", "without", "avoid", "stop", "off", "away"}
_AGAINST |= {"instead of", "rather than"}
#: A name alone may be only mentioned. With one of these, it is put forward.
_FOR = "use using try add install switch move migrate back with in to via put set"
_FOR += " lets should could would maybe about instead why"


def proposed(project: Project, prompt: str) -> list[Option]:
    """The best match first."""
    table = Derived(project, "settled", derived.stamp(project, ("decision",)), _build)
    found: list[tuple[float, Option]] = []
    for sentence in gate.request(prompt) if table.get("any") else ():
        wanted = set(terms(_wanted_in(sentence)))
        numbers = sorted({number for term in wanted for number in table.get(f"term {term}", ())})
        # A question about the past is recall's to answer.
        if numbers and not gate.only_asks(sentence):
            is_put_forward = not set(_FOR.split()).isdisjoint(gate.padded(sentence).split())
            options = (table.get(f"option {number}") for number in numbers)
            found += [(_weight(option, wanted, is_put_forward), option) for option in options]
    return [option for weight, option in sorted(found, key=lambda pair: -pair[0]) if weight]


def _build(project: Project) -> dict[str, Any]:
    from .options import rows

    return rows(project)


def _wanted_in(sentence: str) -> str:
    """A sentence without what it speaks against. In "replace X with Y", Y is wanted again."""
    kept = []
    for clause in sentence.replace(";", ",").split(","):
        typed = split(clause.replace("'", "").replace("\u2019", ""))
        said, against = [word.lower() for word in typed], ""
        for word, before, now in zip(typed, ["", *said], said):
            if before != "why" and (now in _AGAINST or f"{before} {now}" in _AGAINST):
                against = now
            elif now == "but" or (now in ("and", "with") and against in _REMOVING):
                against = ""
            elif not against:
                kept.append(word)
    return " ".join(kept)


def _weight(option: Option, wanted: set[str], is_put_forward: bool) -> float:
    """How much of an option the wanted terms have; 0 if that is too little to be sure."""
    weights = option["terms"]
    shared = [weights[term] for term in wanted & weights.keys()]
    if is_put_forward and option["name"] and wanted.issuperset(option["name"]):
        return sum(shared)
    if is_put_forward and not wanted.isdisjoint(option["subject"]):
        shared.append(tuning.SUBJECT_OF_OPTION)
    # A rare word weighs more, but is still only one of the option's words.
    share = sum(min(1, each) for each in shared) / sum(min(1, each) for each in weights.values())
    # A long sentence has a few words of any option by chance.
    needed = max(tuning.WEIGHT_OF_OPTION, len(wanted) * tuning.SHARE_OF_SENTENCE)
    return sum(shared) if share >= tuning.SHARE_OF_OPTION and sum(shared) >= needed else 0
