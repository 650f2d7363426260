"""A derived look-up table, so that a hook reads a few lines instead of parsing every record.

The file is a header and then sorted lines of `"key"<tab>value`, both JSON. It is searched by
bisection, so its cost hardly grows with the memory, and it is rebuilt whenever it is out of date
or damaged. Nothing in it is executable.
"""

from __future__ import annotations

from ..base import files, jsonio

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
