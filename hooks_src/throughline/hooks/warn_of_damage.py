"""Tells the user if the vendored code is damaged."""

from __future__ import annotations

from ..session.hook import Hook


def on_start(hook: Hook) -> None:
    from ..check import manifest

    manifest.warn_of_damage(hook)
