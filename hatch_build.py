"""Puts a snapshot of the template into the wheel, and into the sdist for wheels built from it."""

from __future__ import annotations

import runpy
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


# The number of type parameters differs between versions of hatchling.
class SnapshotHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return
        root = Path(self.root).resolve()
        bundled = root / "bundled"
        if not bundled.is_dir():
            self.scratch = tempfile.TemporaryDirectory()
            bundled = Path(self.scratch.name)
            snapshot = runpy.run_path(str(root / "installer/throughline_installer/snapshot.py"))
            snapshot["take"](root, bundled)
        inside = "bundled" if self.target_name == "sdist" else "throughline_installer/bundled"
        build_data["force_include"][str(bundled)] = inside
