"""Our marked lines in the project's own ignore files."""

from __future__ import annotations

import glob
import os
import re
from pathlib import Path
from typing import NamedTuple

from .layout import VENDORED
from .plan import Plan
from .source import Files
from .vendored import Marked, packaging


class StyleTool(NamedTuple):
    ignore_file: str
    #: Globs for the files that show a project to use it.
    settings: tuple[str, ...]
    #: A regular expression for its name in a list of the project's tools.
    package: bytes


_STYLE_TOOLS = (
    StyleTool(".prettierignore", (".prettier*", "prettier.config.*"), rb"prettier"),
    # Unlike markdownlint-cli2, this one does not read the settings in the memory folder.
    StyleTool(
        ".markdownlintignore",
        (".markdownlint.*", ".markdownlintrc", ".markdownlintignore"),
        rb"markdownlint-cli\b",
    ),
)
_LISTS_OF_TOOLS = ("package.json", ".pre-commit-config.yaml")
#: Files in the memory folder that can hold the user's words.
_WITH_MESSAGES = ("_raw/[!.]*", "_raw/[!.]*/*", "decision_tree*.txt", "report.html")


def add_lines(plan: Plan, memory_dir: str, files: Files) -> None:
    # The root's .gitignore gets its lines unasked, for a build tool that is adopted later. Below
    # the repository's top none is made for that: hatchling would stop reading the one above.
    at_top = packaging.up_to_top(plan.root) == [plan.root]
    for file in packaging.ignore_files(plan.root, memory_dir):
        in_advance = file.name == ".gitignore" and (at_top or file.path.is_file())
        if in_advance or file.needs_block():
            plan.write_or_remove(file.name, file.with_block(), "append")
        elif file.has_block():
            _take_out(plan, file.name, file.without_block())
    for tool in _STYLE_TOOLS:
        _hide_from(tool, plan, memory_dir, files)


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
    for folder in packaging.up_to_top(plan.root):
        for tool in _STYLE_TOOLS:
            name, marked = _block_for(tool, plan, folder)
            if marked.body is not None:
                _take_out(plan, name, marked.without_block())


def _take_out(plan: Plan, name: str, rest: bytes) -> None:
    plan.write_or_remove(name, rest or None, "trim")


def _hide_from(tool: StyleTool, plan: Plan, memory_dir: str, files: Files) -> None:
    """Our files suit the tool's defaults. No one text suits every option that a project may set."""
    folders = (VENDORED + "/", memory_dir + "/")
    names = [VENDORED, memory_dir, *sorted(name for name in files if not name.startswith(folders))]
    for folder in packaging.up_to_top(plan.root):
        # A linked ignore file is another tool's too, such as git's.
        if _is_used(tool, folder) and not (folder / tool.ignore_file).is_symlink():
            paths = [(plan.root / name).relative_to(folder).as_posix() for name in names]
            body = "".join(f"/{glob.escape(path)}\n" for path in paths)
            name, marked = _block_for(tool, plan, folder)
            plan.write_or_remove(name, marked.with_block(body.encode()), "append")


def _block_for(tool: StyleTool, plan: Plan, folder: Path) -> tuple[str, Marked]:
    name = Path(os.path.relpath(folder / tool.ignore_file, plan.root)).as_posix()
    tag = "" if folder == plan.root else plan.root.relative_to(folder).as_posix()
    return name, Marked(name, plan.read(name) or b"", tag)


def _is_used(tool: StyleTool, folder: Path) -> bool:
    if any(any(folder.glob(pattern)) for pattern in tool.settings):
        return True
    lists = [folder / name for name in _LISTS_OF_TOOLS if (folder / name).is_file()]
    return any(re.search(tool.package, path.read_bytes()) for path in lists)
