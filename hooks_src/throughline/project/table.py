"""The one cache: tables derived from the memory, so that a hook need not parse every record.

A table's file is a header and then sorted lines of `"key"<tab>value`, both JSON. It is searched by
bisection, so its cost hardly grows with the memory, and it is rebuilt whenever it is out of date
or damaged. Nothing in it is executable.
"""

from __future__ import annotations

import os
import zlib

from ..base import files, jsonio

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

    from .project import Project

#: Each watched file is looked at whenever its table is opened.
_MOST_WATCHED = 1000
_LARGEST = 4 * files.MAX_FILE
#: The key of the row that lists a table's watched files. No word or path can be mistaken for it.
_WATCHED = "\0watched"


class Built:
    """What a builder returns in place of plain rows, if they rest on more than the stamp covers.

    The table is out of date once a file in `opened` changes, or one in `sought` comes or goes.
    Paths are from the project's root. Rows that are not `complete` are used but never saved.
    """

    def __init__(
        self,
        rows: dict[str, Any],
        opened: Iterable[str] = (),
        sought: Iterable[str] = (),
        complete: bool = True,
    ) -> None:
        self.rows = rows
        self.opened = sorted(opened)[:_MOST_WATCHED]
        self.sought = sorted(sought)[:_MOST_WATCHED]
        self.complete = complete


class Table:
    """`.cache/<name>.table` as it was last saved, current or not. A damaged one is empty."""

    def __init__(self, project: Project, name: str) -> None:
        self._project = project
        self._name = name
        self._file = f".cache/{name}.table"
        self.stamp = ""
        self._lines = b""
        try:
            header, _, lines = files.read_from(project.path(self._file), -_LARGEST).partition(b"\n")
        except OSError:
            return
        saved_stamp, _, checksum = header.decode("ascii", "replace").rpartition(" ")
        if checksum == str(zlib.crc32(lines)):
            self.stamp, self._lines = saved_stamp, lines

    def raw(self, key: str) -> bytes:
        """The value's JSON, or nothing."""
        wanted, lines = f"{jsonio.dumps(key)}\t".encode(), self._lines
        low, high = 0, len(lines)
        while low < high:
            middle = (low + high) // 2
            start = max(low, lines.rfind(b"\n", low, middle) + 1)
            end = lines.find(b"\n", start) + 1 or len(lines)
            found = lines[start : start + len(wanted)]
            if found == wanted:
                return lines[start + len(wanted) : end]
            if found < wanted:
                low = end
            else:
                high = start
        return b""

    def get(self, key: str, default: Any = None) -> Any:
        raw = self.raw(key)
        return jsonio.loads(raw.decode()) if raw else default

    def watched(self) -> Built | None:
        """The files that the table watches, or None if one of them has changed."""
        row = self.get(_WATCHED)
        if row is None:
            return Built({})
        known = Built({}, row["opened"], row["sought"])
        return known if self._state_of(known) == row["state"] else None

    def discard(self) -> None:
        """Have it built anew when it is next opened."""
        self._project.tables.pop(self._name, None)
        files.remove(self._project.path(self._file))

    def _state_of(self, built: Built) -> int:
        root = self._project.root
        present = tuple(os.access(f"{root}/{path}", os.F_OK) for path in built.sought)
        return files.state_of([os.path.join(root, path) for path in built.opened], present)


class Derived(Table):
    """A table that is current: `build` is called unless it was made for this `stamp`.

    `build` takes the project and returns the rows, or a `Built`. Given as "module:function", it
    is imported only when it is needed.
    """

    def __init__(
        self,
        project: Project,
        name: str,
        stamp: str,
        build: str | Callable[[Project], dict[str, Any] | Built],
    ) -> None:
        self._build = build
        opened_stamp, lines = project.tables.get(name, (None, b""))
        if opened_stamp == stamp:
            self._project, self._name, self._file = project, name, f".cache/{name}.table"
            self.stamp, self._lines = stamp, lines
            return
        super().__init__(project, name)
        if self.stamp != stamp or self.watched() is None:
            self.stamp = stamp
            self.rebuild()
        project.tables[name] = stamp, self._lines

    def rebuild(self) -> None:
        build = _imported(self._build) if isinstance(self._build, str) else self._build
        result = build(self._project)
        built = result if isinstance(result, Built) else Built(result)
        rows = built.rows
        if built.opened or built.sought:
            state = self._state_of(built)
            rows[_WATCHED] = {"opened": built.opened, "sought": built.sought, "state": state}
        lines = [f"{jsonio.dumps(key)}\t{jsonio.dumps(value)}\n" for key, value in rows.items()]
        self._lines = "".join(sorted(lines)).encode()
        self._project.tables[self._name] = self.stamp, self._lines
        if not built.complete:
            return
        header = f"{self.stamp} {zlib.crc32(self._lines)}\n".encode()
        try:
            files.write(self._project.path(self._file), header + self._lines)
        except OSError:
            self._project.log_error(f"saving {self._file}")


def _imported(name: str) -> Any:
    module, _, function = name.partition(":")
    package = __name__.partition(".")[0]
    return getattr(__import__(f"{package}.{module}", fromlist=[function]), function)
