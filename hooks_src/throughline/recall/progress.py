"""A progress bar on standard error."""

from __future__ import annotations

import sys


class Bar:
    def __init__(self, label: str) -> None:
        self._label, self._drawn = label, -1

    def __call__(self, done: int, total: int) -> None:
        live = sys.stderr.isatty()
        # Where it cannot be redrawn, as in an agent's shell, five lines are enough.
        step = done * (100 if live else 4) // total
        if step != self._drawn:
            self._drawn, filled = step, done * 24 // total
            line = f"{self._label} [{'#' * filled:-<24}] {done * 100 // total}% {done:,}/{total:,}"
            print(line, end="\r" if live and done < total else "\n", file=sys.stderr, flush=True)
