"""Changes to a project, gathered first so that they can be shown and made all or not at all."""

from __future__ import annotations

import contextlib
import os
import shutil
from pathlib import Path

from .errors import Refusal
from .layout import VENDORED


class Plan:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.changes: dict[str, tuple[str, bytes | None]] = {}
        self.notes: list[str] = []

    def read(self, name: str) -> bytes | None:
        path = self.root / name
        return path.read_bytes() if path.is_file() else None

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
        self.changes[name] = ("add" if before is None else label, content)

    def remove(self, name: str) -> None:
        if os.path.lexists(self.root / name) and self.is_inside(os.path.dirname(name)):
            self.changes[name] = ("remove", None)

    def labelled(self, label: str) -> list[str]:
        return [name for name, change in self.changes.items() if change[0] == label]

    def show(self) -> None:
        for label in sorted({label for label, _ in self.changes.values()}):
            names = sorted(self.labelled(label))
            code = [name for name in names if name.startswith(VENDORED)]
            if len(code) > 5 and label != "conflict":
                names = [f"{VENDORED}/ ({len(code)} files)", *(n for n in names if n not in code)]
            for name in names:
                print(f"  {label:<8} {name}")
        for note in self.notes:
            print(f"  {'note':<8} {note}")

    def apply(self) -> None:
        done: list[tuple[str, bytes | None]] = []
        try:
            for name, (_, content) in self.changes.items():
                done.append((name, self.read(name)))
                self._put(name, content)
        except BaseException:
            for name, before in reversed(done):
                with contextlib.suppress(OSError):
                    self._put(name, before)
            raise

    def _put(self, name: str, content: bytes | None) -> None:
        path = self.root / name
        if content is None:
            path.unlink(missing_ok=True)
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
