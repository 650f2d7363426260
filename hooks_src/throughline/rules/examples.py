"""Judging an action that no tool is about to take: for `try`, and for a rule not yet recorded."""

from __future__ import annotations

import os

from ..base import UsageError
from ..clients import Edit
from ..shell.programs import calls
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
) -> list[Verdict]:
    """A `command`, an edit that adds `text` to `path`, or a `read`, from `cwd` or the root."""
    cwd = cwd or rules.project.root
    place = os.path.normpath(os.path.join(cwd, os.path.expanduser(read or path or "")))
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
