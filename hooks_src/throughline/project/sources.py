"""Which files are the project's own, and which of those are code. Paths start at its root."""

from __future__ import annotations

import os

from .. import clients
from ..base import globs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from .project import Project

#: Files and folders that running a program leaves behind.
_LEFTOVERS = """node_modules __pycache__ .venv venv .tox .coverage .DS_Store .pytest_cache
.mypy_cache .ruff_cache .hypothesis""".split()
_NOT_CODE_ENDINGS = (".md", ".mdx", ".markdown", ".rst", ".adoc", ".log", ".pyc")
_DOCUMENTS = ("readme", "license", "licence", "changelog", "notice", "authors", "notes", "todo")
#: Pictures, data, what programs put out, and settings that no test reads.
_UNTESTABLE = """.txt .png .jpg .jpeg .gif .svg .webp .ico .pdf .csv .tsv .jsonl .db .sqlite
.sqlite3 .out .pid .bak .tmp .zip .gz .tgz .whl coverage.xml ignore .gitattributes .gitkeep
.editorconfig codeowners .mailmap .example .sample .patch .diff""".split()
_PROSE_FOLDERS = ("docs/", "doc/", ".github/ISSUE_TEMPLATE/")
#: Filled by `_tool_names` on first use, since that reads a file.
_tool_names_found: set[str] = set()


def is_leftover(path: str) -> bool:
    """Whether a path is what running a program leaves behind."""
    return path.endswith(".log") or not set(path.split("/")).isdisjoint(_LEFTOVERS)


def is_project_work(project: Project, path: str) -> bool:
    """Whether a path is the project's own, and neither its memory nor a tool's."""
    return not project.in_memory(path) and _tool_names().isdisjoint(path.split("/"))


def is_in_scope(project: Project, patterns: list[str], path: str) -> bool:
    """Whether a rule's `Affects` covers a path. Without one, `*` is the project's own files."""
    covered = is_project_work(project, path) if patterns == ["*"] else globs.covers(patterns, path)
    return covered and not is_leftover(path)


def is_code(project: Project, path: str) -> bool:
    name = path.rpartition("/")[2].lower()
    is_prose = name.endswith(_NOT_CODE_ENDINGS) or name.removesuffix(".txt") in _DOCUMENTS
    return not is_prose and is_project_work(project, path)


def needs_test(project: Project, path: str) -> bool:
    is_untestable = path.lower().endswith(tuple(_UNTESTABLE)) or path.startswith(_PROSE_FOLDERS)
    return not is_untestable and is_code(project, path)


def walk(project: Project, tops: list[str]) -> Iterator[str]:
    """The project's own files at or under these paths, shallowest first, without asking git."""
    queue = list(tops)
    for top in queue:
        try:
            with os.scandir(os.path.join(project.root, top)) as entries:
                for entry in entries:
                    path = f"{top}/{entry.name}".lstrip("/")
                    if entry.name in _tool_names() or path == project.memory_dir:
                        continue
                    if entry.is_dir(follow_symlinks=False):
                        queue.append(path)
                    else:
                        yield path
        except NotADirectoryError:
            yield top
        except OSError:
            continue


def _tool_names() -> set[str]:
    """The names of what belongs to git, to the hooks, to a client or to another tool."""
    if not _tool_names_found:
        client_folders = [row["folder"] for row in clients.facts().values()]
        _tool_names_found.update(_LEFTOVERS, client_folders, (".git", ".agents"))
    return _tool_names_found
