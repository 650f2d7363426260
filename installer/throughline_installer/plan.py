"""Changes to a project, gathered first so that they can be shown and made all or not at all."""

from __future__ import annotations

import contextlib
import os
import shutil
from pathlib import Path
from typing import NamedTuple

from .layout import MANIFEST, VENDORED
from .vendored import Refusal

_MOST_LISTED = 5


class Change(NamedTuple):
    label: str
    #: None removes the file.
    content: bytes | None


class Plan:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.changes: dict[str, Change] = {}
        self.notes: list[str] = []

    def read(self, name: str) -> bytes | None:
        path = self.root / name
        return path.read_bytes() if path.is_file() else None

    def outcome(self, name: str) -> bytes | None:
        """What the file will hold once the plan is applied."""
        return self.changes[name].content if name in self.changes else self.read(name)

    def is_inside(self, name: str) -> bool:
        return (self.root / name).resolve().is_relative_to(self.root)

    def same_file(self, name: str, other: str) -> bool:
        return (self.root / name).resolve() == (self.root / other).resolve()

    def write(self, name: str, content: bytes, label: str = "update") -> None:
        before = self.read(name)
        if content == before:
            return
        if not self.is_inside(name):
            raise Refusal(
                f"{name} leads outside the project through a link, and only the project is "
                "written to. Put the real file or folder in the link's place and try again."
            )
        self.changes[name] = Change("add" if before is None else label, content)

    def write_or_remove(self, name: str, content: bytes | None, label: str) -> None:
        """For another tool's file with a block of ours. It may be above the project's root."""
        before = self.read(name)
        if content == before:
            return
        if before and b"\0" in before:
            self.notes.append(f"{name} is not UTF-8 text, so it lacks our lines. Save it as UTF-8")
        elif content is None and (self.root / name).is_symlink():
            self.changes[name] = Change(label, b"")
        elif content is None:
            self.changes[name] = Change("remove", None)
        else:
            self.changes[name] = Change("add" if before is None else label, content)

    def remove(self, name: str) -> None:
        if os.path.lexists(self.root / name) and self.is_inside(os.path.dirname(name)):
            self.changes[name] = Change("remove", None)

    def labelled(self, label: str) -> list[str]:
        return [name for name, change in self.changes.items() if change.label == label]

    def show(self) -> None:
        for label in sorted({change.label for change in self.changes.values()}):
            names = sorted(self.labelled(label))
            code = [name for name in names if name.startswith(VENDORED)]
            if len(code) > _MOST_LISTED:
                others = [name for name in names if name not in code]
                names = [f"{VENDORED}/ ({len(code)} files)", *others]
            for name in names:
                print(f"  {label:<8} {name}")
        for note in self.notes:
            print(f"  {'note':<8} {note}")

    def apply(self) -> None:
        done: list[tuple[str, bytes | None]] = []
        # Until the manifest is written the new code differs from it, which every session's start
        # reports. So an update that is killed midway is noticed.
        in_order = sorted(self.changes.items(), key=lambda item: item[0] == MANIFEST)
        try:
            for name, change in in_order:
                done.append((name, self.read(name)))
                self._put(name, change.content)
        except BaseException:
            for name, before in reversed(done):
                with contextlib.suppress(OSError):
                    self._put(name, before)
            raise

    def _put(self, name: str, content: bytes | None) -> None:
        path = self.root / name
        if content is None:
            path.unlink(missing_ok=True)
            # Folders that this leaves empty go too; the first that is not empty ends it.
            with contextlib.suppress(OSError):
                for folder in path.relative_to(self.root).parents[:-1]:
                    (self.root / folder).rmdir()
            return
        path = path.resolve()  # a linked rulebook stays a link
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{path.name}.tmp")
        try:
            draft.write_bytes(content)
            if path.exists():
                shutil.copymode(path, draft)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
