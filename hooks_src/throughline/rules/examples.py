"""Judging an action that no tool is about to take: for `try`, and for a rule not yet recorded."""

from __future__ import annotations

import os
import re

from ..base import Refusal, UsageError
from ..clients import Edit
from ..project.project import Project
from ..records.record import Record
from ..shell.programs import calls
from . import language, required
from .index import RuleIndex
from .judge import broken_by_calls
from .on_files import broken_by_edits, broken_by_read
from .verdict import Verdict


def broken_by(
    rules: RuleIndex,
    command: str = "",
    path: str = "",
    text: str = "",
    read: str = "",
    cwd: str = "",
    before: str = "",
) -> list[Verdict]:
    """A `command`, an edit that adds `text` to `path`, or a `read`, from `cwd` or the root.

    With `before`, it is that moment: after a change to `path`, or to any file.
    """
    cwd = cwd or rules.project.root
    place = os.path.normpath(os.path.join(cwd, os.path.expanduser(read or path or "")))
    if before:
        return _due(rules, before, [rules.name_of(place)] if path else [])
    if not command:
        return broken_by_read(rules, place) if read else broken_by_edits(rules, [Edit(place, text)])
    if not (line := calls(command)):
        raise UsageError("That line cannot be read as a shell's, so the hooks would let it pass.")
    return broken_by_calls(rules, line, cwd)


def broken_by_line(rules: RuleIndex, line: str, branch: str = "") -> list[Verdict]:
    """A line of sh as the hooks take it, in the root. `branch` stands in for the current one."""
    root = rules.project.root
    return (
        broken_by_calls(rules, calls(line), root, branch) if rules.may_bear_on(line, root) else []
    )


def refuse_own_advice(project: Project, draft: Record) -> None:
    """Refuse a rule that denies the command with which its `Instead` opens."""
    advice = re.sub(r"(?i)^(?:use|run) ", "", draft.get("instead")).rstrip(".")
    spans = re.findall("^`([^`]+)`", advice)
    if not spans and language.PROSE_WORDS.intersection(advice.split()):
        return
    rules = RuleIndex(project, [draft])
    line = spans[0] if spans else advice
    for verdict in broken_by_line(rules, line):
        if verdict.rule.field.startswith("forbid command"):
            raise Refusal(
                f"The rule {verdict.what}, and so denies its own way forward, `{line}`. "
                "Name what tells the two apart with --unless, or change --instead."
            )


def _due(rules: RuleIndex, moment: str, changed: list[str]) -> list[Verdict]:
    project = rules.project
    due = [rule for rule in rules.of("require") if moment in rule.before]
    due = [rule for rule in due if not changed or required.in_scope(project, rule, changed)]
    said = language.MOMENTS[moment]
    verdicts = [
        required.unmet(rule, said) for rule in due if not required.has_passed(project, rule)
    ]
    return verdicts + (required.left_unchanged(rules, changed, []) if moment == "done" else [])
