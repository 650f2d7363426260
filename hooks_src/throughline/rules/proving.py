"""`add --denies` and `--allows`: a new rule is judged on its own examples, by the hooks' judges."""

from __future__ import annotations

from ..base import UsageError
from ..base.text import clip
from ..project.project import Project
from ..records.record import Record, unsaved
from ..shell.programs import calls
from . import language, required
from .examples import broken_by
from .index import RuleIndex
from .judge import broken_by_calls
from .verdict import Verdict

SPELLINGS = "a shell line, edit:PATH, edit:PATH:TEXT, read:PATH or done:PATH,PATH"


def mistakes(project: Project, rule: Record, denies: list[str], allows: list[str]) -> list[str]:
    """What the rule, taken alone, gets wrong."""
    if (denies or allows) and not language.blocks(rule):
        raise UsageError("--denies and --allows need a rule that forbids or requires something.")
    found = [f"it does not deny `{clip(a, 200)}`" for a in denies if not _judge(project, rule, a)]
    for action in allows:
        for verdict in _judge(project, rule, action)[:1]:
            found.append(f"it denies `{clip(action, 200)}`, as it {verdict.what}")
    return found


def _broken_by_finishing(rules: RuleIndex, paths: list[str]) -> list[Verdict]:
    """Work that changed just these files, and ran no step."""
    due = [rule for rule in rules.of("require") if required.in_scope(rules.project, rule, paths)]
    steps = [required.unmet(rule, language.MOMENTS[rule.before[0]]) for rule in due if rule.before]
    return steps + required.left_unchanged(rules, paths, [])


def _judge(project: Project, rule: Record, action: str) -> list[Verdict]:
    kind, colon, rest = action.partition(":")
    path, _, text = rest.strip().partition(":") if kind == "edit" else (rest.strip(), "", "")
    is_on_files = colon and kind in ("edit", "read", "done")
    if not (path if is_on_files else calls(action)):
        raise UsageError(f'"{clip(action, 60)}" is no action. Give {SPELLINGS}.')
    if not is_on_files:
        # The verdict must not depend on what is staged or checked out today.
        fields = {name: values for name, values in rule.fields.items() if name != "affects"}
        rules = RuleIndex(project, [unsaved(rule.kind, fields, rule.title)])
        branch = "".join(language.branches(rule)[:1])
        return broken_by_calls(rules, calls(action), project.root, branch)
    rules = RuleIndex(project, [rule])
    if kind == "done":
        return _broken_by_finishing(rules, [each.strip() for each in path.split(",")])
    return broken_by(rules, read=path) if kind == "read" else broken_by(rules, path=path, text=text)
