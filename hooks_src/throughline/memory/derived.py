"""A derived look-up table, so that a hook reads a few lines instead of parsing every record.

The file is a header and then sorted lines of `"key"<tab>value`, both JSON. It is searched by
bisection, so its cost hardly grows with the memory, and it is rebuilt whenever it is out of date
or damaged. Nothing in it is executable.
"""

from __future__ import annotations

import os

from ..base import files, jsonio
from .kinds import KINDS, adr_folders

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from .project import Project


class Derived:
    def __init__(
        self, project: Project, name: str, stamp: str, build: Callable[[Project], dict[str, Any]]
    ) -> None:
        """Open `.cache/<name>.table`, calling `build` unless it was made for this `stamp`."""
        self.stamp = stamp
        self._project, self._name, self._build = project, f".cache/{name}.table", build
        try:
            with open(project.path(self._name), "rb") as file:
                header, self._lines = file.readline(200), file.read(4 * files.MAX_FILE)
            if header == self._header():
                return
        except OSError:
            pass
        self._rebuild()

    def _header(self) -> bytes:
        return f"{self.stamp} {len(self._lines)}\n".encode()

    def _rebuild(self) -> None:
        rows = self._build(self._project).items()
        lines = sorted(f"{jsonio.dumps(key)}\t{jsonio.dumps(value)}\n" for key, value in rows)
        self._lines = "".join(lines).encode()
        try:
            files.write(self._project.path(self._name), self._header() + self._lines)
        except OSError:
            self._project.log_error(f"saving {self._name}")

    def raw(self, key: str) -> bytes:
        """The value's JSON, or nothing."""
        wanted, lines = f"{jsonio.dumps(key)}\t".encode(), self._lines
        low, high = 0, len(lines)
        while low < high:
            start = max(low, lines.rfind(b"\n", low, (low + high) // 2) + 1)
            end = lines.find(b"\n", start) + 1 or len(lines)
            found = lines[start : start + len(wanted)]
            if found == wanted:
                return lines[start + len(wanted) : end]
            low, high = (end, high) if found < wanted else (low, start)
        return b""

    def get(self, key: str, default: Any = None) -> Any:
        raw = self.raw(key)
        try:
            return jsonio.loads(raw.decode()) if raw else default
        except ValueError:
            self._rebuild()
            return self.get(key, default)


def stamp(project: Project, kinds: tuple[str, ...], extra: tuple[str, ...] = ()) -> str:
    """A value that changes with any file of these kinds, or `extra` in the memory, or an update."""
    memory = project.path() + os.sep
    paths = [os.path.join(project.root, ".agents/throughline/settings.json")]
    paths += [memory + KINDS[kind].ledger for kind in kinds if KINDS[kind].ledger]
    paths += [memory + name for name in extra]
    folders = [memory + KINDS[kind].folder for kind in kinds if KINDS[kind].folder]
    if "decision" in kinds:
        folders += [os.path.join(project.root, folder) for folder in adr_folders(project)]
    marks = project.folder_marks
    for folder in folders:
        if folder not in marks:
            marks[folder] = files.state_of(
                [f"{folder}/{name}" for name in files.names(folder, ".md")]
            )
    return f"{files.state_of(paths, tuple(marks[folder] for folder in folders)):x}"
