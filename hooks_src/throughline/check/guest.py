"""MOVED: to base/marked.py and check/packaging.py."""

from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace

from ..base.marked import Marked as Marked  # MOVED
from .packaging import ignore_files as ignore_files  # MOVED
from .packaging import leaks
from .packaging import up_to_top as up_to_top  # MOVED


def forced_in(root: Path, memory_dir: str) -> Iterator[SimpleNamespace]:  # MOVED
    for name, problem, _ in leaks(root, memory_dir, ""):
        key, packs, path = problem.partition(",")[0].partition(" packs ")
        if packs:
            yield SimpleNamespace(name=name, key=key, private_file=path)
