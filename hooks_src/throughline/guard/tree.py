"""The project's files: which are code, and which are there."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from ..memory.project import Project

_LEFTOVERS = {
    *("node_modules", "__pycache__", ".venv", "venv", ".tox", ".coverage", ".DS_Store"),
    *(".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis"),
}
_BY_PRODUCTS = {*_LEFTOVERS, ".git", ".agents", ".claude", ".codex"}
#: Pictures, data and what programs put out.
_UNTESTABLE = """
.txt .png .jpg .jpeg .gif .svg .webp .ico .pdf .csv .tsv .jsonl .db .sqlite .sqlite3 .out .pid .bak
.tmp .zip .gz .tgz .whl coverage.xml ignore .gitattributes .gitkeep .editorconfig codeowners
.mailmap .example .sample .patch .diff
"""
_PROSE_FOLDERS = ("docs/", "doc/", ".github/ISSUE_TEMPLATE/")
_NOT_CODE = (".md", ".mdx", ".markdown", ".rst", ".adoc", ".log", ".pyc")
_PAPERS = ("readme", "license", "licence", "changelog", "notice", "authors", "notes", "todo")


def is_leftover(path: str) -> bool:
    """Whether a path is what running a program leaves behind."""
    return path.endswith(".log") or not _LEFTOVERS.isdisjoint(path.split("/"))


def is_own(project: Project, path: str) -> bool:
    """Whether a path is the project's work, and not its memory or what tools leave behind."""
    return not project.in_memory(path) and _BY_PRODUCTS.isdisjoint(path.split("/"))


def is_code(project: Project, path: str) -> bool:
    name = path.rpartition("/")[2].lower()
    paper = name.endswith(_NOT_CODE) or name.removesuffix(".txt") in _PAPERS
    return not paper and is_own(project, path)


def needs_test(project: Project, path: str) -> bool:
    prose = path.lower().endswith(tuple(_UNTESTABLE.split())) or path.startswith(_PROSE_FOLDERS)
    return not prose and is_code(project, path)


def walk(project: Project, tops: list[str]) -> Iterator[str]:
    """The files at or under these paths, shallowest first, without asking git."""
    queue = list(tops)
    for top in queue:
        try:
            with os.scandir(os.path.join(project.root, top)) as entries:
                for entry in entries:
                    path = f"{top}/{entry.name}".lstrip("/")
                    if entry.name in _BY_PRODUCTS or path == project.memory_dir:
                        continue
                    if entry.is_dir(follow_symlinks=False):
                        queue.append(path)
                    else:
                        yield path
        except NotADirectoryError:
            yield top
        except OSError:
            continue
