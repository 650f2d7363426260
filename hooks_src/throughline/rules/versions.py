"""What a branch has done to the rules, by comparing the records with those of a commit."""

from __future__ import annotations

import functools
import os
import tempfile
from dataclasses import dataclass, field

from ..base import Refusal, files, git, globs
from ..project import adr_places, kinds
from ..project.project import SETTINGS, Project
from ..records import store
from ..records.record import Record
from . import language
from .allowances import ALLOWANCES, read_allowances

#: The kinds of record that `versions` pairs.
COMPARED = (*kinds.RULE_KINDS, "requirement", "failure")


@dataclass
class RuleChange:
    #: "added", "ended", "weakened" or "lifted".
    how: str
    #: The rule as it now is or, if it was deleted, as it was.
    rule: Record
    #: What it now blocks, how it ended, what it has stopped blocking, or why it was lifted.
    detail: str
    #: The rule at the base, for one that was ended or weakened.
    earlier: Record | None = None
    #: The decisions that supersede it, where it has ended.
    successors: list[Record] = field(default_factory=list)


def fork_point(project: Project, ref: str) -> str:
    root = project.root
    if not project.checkout:
        raise Refusal("Comparing with a commit needs a git repository, and this is not in one.")
    if not ref.startswith("-") and (named := git.commit(root, ref)):
        return git.ask(root, "merge-base", named, "HEAD") or named
    if ref == "HEAD":
        # Before the first commit everything is new, so compare with the empty tree.
        return git.ask(root, "hash-object", "-t", "tree", "--stdin")
    raise Refusal(f'"{ref}" names no commit here. Check the spelling, or fetch it first.')


def rule_changes(project: Project, base: str) -> list[RuleChange]:
    """What has happened to the team's rules since a commit."""
    now = [record for record in store.load(project).of(*kinds.RULE_KINDS) if not record.personal]
    pairs = {old: new for old, new in versions(project, base).items() if old.is_rule}
    found = []
    for old, new in pairs.items():
        if not (new and new.is_rule):
            found += _ending(old, new, now)
        elif phrases := lost(old, new):
            found.append(RuleChange("weakened", new, f"no longer {'; '.join(phrases)}", old))
    kept, lifted = set(pairs.values()), lifted_since(project, base)
    added = [rule for rule in now if rule.is_rule and rule not in kept]
    found += [RuleChange("added", rule, "; ".join(language.phrases(rule))) for rule in added]
    found += [RuleChange("lifted", rule, lifted[rule.id]) for rule in now if rule.id in lifted]
    return found


def versions(project: Project, base: str) -> dict[Record, Record | None]:
    """Each of the team's records at a commit, with what it now is; None if it was deleted."""
    now = [record for record in store.load(project).of(*COMPARED) if not record.personal]
    by_uid = {record.uid: record for record in now if record.uid}
    by_id = {record.id: record for record in now}
    found: dict[Record, Record | None] = {}
    for old in state_at(project, base)[0]:
        new = by_uid.get(old.uid) or by_id.get(old.id)
        id_has_gone_to_another = new and new.uid and old.uid and new.uid != old.uid
        found[old] = None if id_has_gone_to_another else new
    return found


def lifted_since(project: Project, base: str) -> dict[str, str]:
    """Why each rule was lifted, by its id."""
    path = f"{project.memory_dir}/{ALLOWANCES}"
    earlier = read_allowances(git.texts_at(project.root, base, [path]).get(path, ""))
    now = read_allowances(files.read_text(project.path(ALLOWANCES)))
    return {each["rule"]: each["why"] for each in now if each not in earlier}


def lost(old: Record, new: Record) -> list[str]:
    """The phrases of a rule that no longer hold in full, once it has been edited into `new`."""
    names = [name for name in language.fields_of(old) if language.shown(old, name)]
    return [language.phrase(old, name) for name in names if _is_weaker(old, new, name)]


def _is_weaker(old: Record, new: Record, name: str) -> bool:
    """Values are compared as they are written, so a rewording that blocks as much may count."""
    exceptions = language.exceptions(old)
    if (
        (name in language.QUALIFIED and any(w not in exceptions for w in language.exceptions(new)))
        or (name in language.SCOPED and _covers_less(language.scope(old), language.scope(new)))
        or (name == "require" and set(language.moments(old)).difference(language.moments(new)))
    ):
        return True
    was, now = language.shown(old, name), language.shown(new, name)
    if name == "also change":
        # Any one file meets the rule, so it is a new one that weakens it.
        return not now or _covers_less(now, was)
    if name in language.PATH_FIELDS:
        return _covers_less(was, now)
    if name in ("forbid command", "ask command"):
        # `npm` still covers `npm install`, and to forbid is more than to ask.
        openings = tuple(f"{each} " for each in now + language.shown(new, "forbid command"))
        return not all(f"{each} ".startswith(openings) for each in was)
    return not set(was).issubset(now)


def _covers_less(old: list[str], new: list[str]) -> bool:
    if any(pattern.startswith("!") and pattern not in old for pattern in new):
        return True
    # Read as a path, `src/api/**` is covered by `src/**`.
    return not all(p[0] == "!" or p in new or globs.covers(new, p.strip("/")) for p in old)


def _ending(old: Record, new: Record | None, now: list[Record]) -> list[RuleChange]:
    """Nothing, for a rule that only this person's own has superseded."""
    naming = [each for each in now if each.is_rule and old.id in each.links("supersedes")]
    successors = [later for later in new.successors if not later.personal] if new else naming
    if new and new.written_status == "active" and not successors:
        return []
    by = ", ".join(later.id for later in successors)
    detail = f"superseded by {by}" if by else new.status if new else "deleted"
    return [RuleChange("ended", new or old, detail, old, successors)]


@functools.lru_cache(maxsize=1)
def state_at(project: Project, base: str) -> tuple[list[Record], str]:
    """A commit's numbered records, read from a copy of their files, and its `enforcement`."""
    with tempfile.TemporaryDirectory() as copy:

        def fetch(*places: str) -> None:
            listed = git.rows(project.root, "ls-tree", "-rz", "--name-only", base, "--", *places)
            wanted = [
                p for p in listed if p == SETTINGS or p.lower().endswith(kinds.PROSE_SUFFIXES)
            ]
            for path, text in git.texts_at(project.root, base, wanted).items():
                if ".." not in path.split("/"):
                    files.write(os.path.join(copy, path), text)

        fetch(SETTINGS)
        try:
            earlier = Project(copy)
            places_table = earlier.path(adr_places.TABLE)
        except (Refusal, PermissionError):
            # With such settings, no rule held there.
            return [], "off"
        adrs = [record.path for record in store.load(project).of("decision") if record.foreign]
        # An ADR that has been deleted since stood beside those that remain, or in a known place.
        places = [*adr_places.USUAL, *adr_places.named(earlier)]
        places += {os.path.dirname(path) or path for path in adrs}
        fetch(
            earlier.memory_dir, *(each for each in places if each and ".." not in each.split("/"))
        )
        files.write(places_table, files.read_text(project.path(adr_places.TABLE)))
        return store.load(earlier).of(*COMPARED), earlier.enforcement if earlier.settings else "off"
