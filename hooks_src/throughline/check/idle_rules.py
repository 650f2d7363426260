"""Rules that guard nothing: their files have gone, or a line of theirs cannot be used."""

from __future__ import annotations

from ..base.searcher import Searcher
from ..base.secrets import redact
from ..base.text import clip
from ..project.kinds import RULE_KINDS
from ..project.project import Project
from ..project.table import Built, Table
from ..records import store
from ..records.codebase import Codebase
from ..rules import language
from ..rules.flaws import flaws
from . import moved_files

#: A start looks this far back for a rename. `check` looks further.
_COMMITS = 200


def table(project: Project) -> Built:
    """The row `idle` has each rule's id, what is wrong with the remedy, and whether it blocks.

    It holds until a rule changes, or a file that stands for one of their patterns comes or goes.
    """
    code, last = Codebase(project, commits=_COMMITS), Table(project, "idle_rules")
    # While no file has come or gone, only the patterns that are new need a look.
    watched = last.watched()
    sound = set(last.get("sound", ()) if watched else ())
    code.sought.update(watched.sought if watched else ())
    named = [each for each in moved_files.patterns(project, RULE_KINDS) if each[2] not in sound]
    lost = list(moved_files.lost_patterns(code, named))
    sound |= {pattern for _, _, pattern in named} - {each.pattern for each in lost}
    found = [(each.record, each.finding()) for each in lost]
    searcher = Searcher()
    for rule in filter(language.blocks, store.load(project).rules()):
        for flaw in flaws(rule, searcher):
            found.append((rule, rule.finding(f"cannot be used: {flaw.problem}", flaw.remedy)))
    idle = [
        (rule.id, clip(redact(f"{fault.problem}. {fault.remedy}."), 300), language.blocks(rule))
        for rule, fault in found
    ]
    idle.sort(key=lambda row: not row[2])
    return Built({"idle": idle, "sound": sorted(sound)}, sought=code.sought)
