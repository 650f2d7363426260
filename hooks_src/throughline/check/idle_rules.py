"""Rules that guard nothing: their files have gone, or a line of theirs cannot be used."""

from __future__ import annotations

from ..base.globs import Searcher
from ..base.secrets import redact
from ..base.text import clip
from ..project.kinds import RULE_KINDS
from ..project.project import Project
from ..project.table import Built
from ..records import store
from ..records.codebase import Codebase
from ..rules import language
from .moved_files import lost_patterns

#: A start looks this far back for a rename. `check` looks further.
_COMMITS = 200


def table(project: Project) -> Built:
    """The row `idle` has each rule's id, what is wrong with the remedy, and whether it blocks.

    It holds until a rule changes, or a file that stands for one of their patterns comes or goes.
    """
    rules, code = store.load(project).rules(), Codebase(project, commits=_COMMITS)
    found = [(lost.record, lost.finding()) for lost in lost_patterns(code, *RULE_KINDS)]
    searcher = Searcher()
    for rule in filter(language.blocks, rules):
        for flaw in language.flaws(rule, searcher):
            found.append((rule, rule.finding(f"cannot be used: {flaw.problem}", flaw.remedy)))
    idle = [
        (rule.id, clip(redact(f"{fault.problem}. {fault.remedy}."), 300), language.blocks(rule))
        for rule, fault in found
    ]
    return Built({"idle": sorted(idle, key=lambda row: not row[2])}, sought=code.sought)
