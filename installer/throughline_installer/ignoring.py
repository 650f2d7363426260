"""Our marked lines in the ignore files that keep private files out of what the project packs."""

from __future__ import annotations

from .plan import Plan
from .vendored import packaging

#: Files in the memory folder that can hold the user's words.
_WITH_MESSAGES = ("_raw/[!.]*", "_raw/[!.]*/*", "decision_tree*.txt", "report.html")


def add_lines(plan: Plan, memory_dir: str) -> None:
    # The root's .gitignore gets its lines unasked, for a build tool that is adopted later. Below
    # the repository's top none is made for that: hatchling would stop reading the one above.
    at_top = packaging.up_to_top(plan.root) == [plan.root]
    for file in packaging.ignore_files(plan.root, memory_dir):
        in_advance = file.name == ".gitignore" and (at_top or file.path.is_file())
        if in_advance or file.needs_block():
            plan.write_or_remove(file.name, file.with_block(), "append")
        elif file.has_block():
            _take_out(plan, file.name, file.without_block())


def remove_lines(plan: Plan, memory_dir: str) -> None:
    """Lines stay only where they keep the messages that remain out of a package."""
    memory = plan.root / memory_dir
    has_messages = any(path.is_file() for name in _WITH_MESSAGES for path in memory.glob(name))
    for file in packaging.ignore_files(plan.root, memory_dir):
        if has_messages and file.needs_block():
            plan.write_or_remove(file.name, file.with_block(), "append")
            plan.notes.append(f"{file.name} keeps your messages out of {file.packed_into}")
        elif file.has_block():
            _take_out(plan, file.name, file.without_block())


def _take_out(plan: Plan, name: str, rest: bytes) -> None:
    plan.write_or_remove(name, rest or None, "trim")
